import { sqlMigration } from './sql-migration.js';

export const queueTurns = sqlMigration(
  'QueueTurns1798600001002',
  `
-- Leads from one change in a queue's gist to the next, past the versions between.
CREATE INDEX object_records_by_gist ON object_records (subject, gist, coalesce(born, '-infinity'), gone, rv, observation)
  WHERE gist IS NOT NULL;
`,
);
