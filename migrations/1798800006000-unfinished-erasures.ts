import { sqlMigration } from './sql-migration.js';

export const unfinishedErasures = sqlMigration(
  'UnfinishedErasures1798800006000',
  `
-- Erasures that the feed and the alerts have yet to follow. marked is what rested on the body, as the feed last told it.
CREATE TABLE unfinished_erasures (id text PRIMARY KEY, cluster text NOT NULL, namespace text, marked jsonb NOT NULL);
`,
);
