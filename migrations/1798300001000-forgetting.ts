import { sqlMigration } from './sql-migration.js';

export const forgetting = sqlMigration(
  'Forgetting1798300001000',
  `
-- By cluster, the time before which nothing new is taken in. It repeats the newest record of type forgetting.
ALTER TABLE head ADD horizons jsonb NOT NULL DEFAULT '{}';

-- An index, not evidence: record is the position of the observation that lists the forgotten positions from
-- from_position up to the next row's, in that many runs.
CREATE TABLE forgotten (from_position bigint PRIMARY KEY, record bigint NOT NULL, runs integer NOT NULL);

-- A prune may delete a row that has lost its body, and the hashes under a stretch that has no rows left.
DROP TRIGGER keep_rows ON observations;
DROP TRIGGER keep_rows ON ledger_hashes;
CREATE TRIGGER keep_table BEFORE TRUNCATE ON observations EXECUTE FUNCTION refuse_change();
CREATE TRIGGER keep_table BEFORE UPDATE OR TRUNCATE ON ledger_hashes EXECUTE FUNCTION refuse_change();
CREATE TRIGGER keep_rows BEFORE DELETE ON observations FOR EACH ROW
  WHEN (current_setting('podtrail.pruning', true) IS DISTINCT FROM 'on' OR OLD.body IS NOT NULL)
  EXECUTE FUNCTION refuse_change();
CREATE TRIGGER keep_rows BEFORE DELETE ON ledger_hashes
  WHEN (current_setting('podtrail.pruning', true) IS DISTINCT FROM 'on')
  EXECUTE FUNCTION refuse_change();
`,
);
