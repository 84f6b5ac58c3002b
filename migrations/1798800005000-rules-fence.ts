import { sqlMigration } from './sql-migration.js';

export const rulesFence = sqlMigration(
  'RulesFence1798800005000',
  `
-- In a rolling upgrade, a replica with older rules would write timelines that the newer ones never mend. A session names
-- its rules in a setting. The first release names none, which is why the database has to check.
CREATE FUNCTION refuse_older_rules() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  own integer := coalesce(nullif(current_setting('podtrail.rules', true), ''), '1');
  wanted integer := (SELECT rules_version FROM derivation);
BEGIN
  IF own < wanted THEN
    RAISE EXCEPTION 'This store''s timelines follow newer rules (version %). Upgrade podtrail to write to it.', wanted
      USING ERRCODE = 'object_not_in_prerequisite_state';
  END IF;
  RETURN NULL;
END $$;
CREATE TRIGGER keep_rules BEFORE UPDATE OF size ON head FOR EACH STATEMENT EXECUTE FUNCTION refuse_older_rules();
CREATE TRIGGER keep_rules BEFORE DELETE ON dirty FOR EACH STATEMENT EXECUTE FUNCTION refuse_older_rules();
`,
);
