import { sqlMigration } from './sql-migration.js';

export const workloads = sqlMigration(
  'Workloads1798500004000',
  `
-- Derived: what held workloads up, and the failures of Jobs. An ordinary Pod has no row.
-- subject is a Pod's or a controller's. owner is Kind/name, and so is workload, but with a CronJob in place of its Job.
CREATE TABLE workload_troubles (
  subject uuid,
  ordinal integer,
  from_at timestamptz NOT NULL,
  to_at timestamptz,
  born_at timestamptz NOT NULL,
  cluster text NOT NULL,
  namespace text COLLATE "C" NOT NULL,
  owner text NOT NULL,
  workload text NOT NULL,
  holdup jsonb,
  digest uuid,
  PRIMARY KEY (subject, ordinal)
);
CREATE INDEX workload_troubles_by_workload ON workload_troubles (namespace, workload);
CREATE INDEX workload_troubles_by_end ON workload_troubles (coalesce(to_at, 'infinity'));

-- The version has a condition that tells of trouble, so a healthy workload's history need never be read.
ALTER TABLE object_records ADD troubled boolean NOT NULL DEFAULT false;
CREATE INDEX object_records_troubled ON object_records (subject, at) WHERE troubled;
`,
);
