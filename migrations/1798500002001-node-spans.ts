import { sqlMigration } from './sql-migration.js';

export const nodeSpans = sqlMigration(
  'NodeSpans1798500002001',
  `
-- The times of a name's first state and, if its last is a removal, of that one. An autoscaled cluster has had far more
-- nodes than it has at any instant. gone_rv is set where gone_at is only an estimate.
ALTER TABLE nodes ADD first_at timestamptz, ADD gone_at timestamptz, ADD gone_rv numeric;
`,
);
