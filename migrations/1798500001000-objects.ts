import { sqlMigration } from './sql-migration.js';

export const objects = sqlMigration(
  'Objects1798500001000',
  `
-- Derived: one row for each version of a workload, claim, quota or the like, and for each audited write to one.
-- born is when the object was made, and gone says that a watch saw it go at that time.
CREATE TABLE object_records (
  subject uuid,
  at timestamptz,
  born timestamptz,
  gone boolean NOT NULL,
  rv numeric,
  observation bytea,
  cluster text NOT NULL,
  type text NOT NULL,
  namespace text NOT NULL,
  name text NOT NULL,
  PRIMARY KEY (subject, at, rv, observation)
);
CREATE INDEX object_records_by_name ON object_records (cluster, type, namespace, name);
`,
);
