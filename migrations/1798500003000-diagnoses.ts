import { sqlMigration } from './sql-migration.js';

export const diagnoses = sqlMigration(
  'Diagnoses1798500003000',
  `
-- Derived. Which part of a cluster's history each replayed run of failures rests on; what was found is in the Pod's
-- context. A stale row is owed a replay. One whose entry is all zeros stands for a Pod whose own failures changed.
CREATE TABLE diagnoses (
  subject uuid,
  entry uuid,
  digest uuid,
  first_at timestamptz NOT NULL,
  last_at timestamptz NOT NULL,
  reads_claims boolean NOT NULL DEFAULT false,
  stale boolean NOT NULL,
  rv numeric,
  cluster text NOT NULL,
  PRIMARY KEY (subject, entry)
);
CREATE INDEX diagnoses_by_time ON diagnoses (cluster, last_at) WHERE NOT stale;
CREATE INDEX diagnoses_by_version ON diagnoses (cluster, rv) WHERE NOT stale;
CREATE INDEX diagnoses_owed ON diagnoses (cluster, first_at) WHERE stale;

CREATE INDEX pods_unclaimed ON pods (scheduler) WHERE context ? 'unclaimed';

-- Derived. coverage_spans as the diagnoses last took it into account.
CREATE TABLE diagnosed_spans (
  cluster text,
  resource text,
  namespace text,
  state text,
  from_at timestamptz,
  to_at timestamptz NOT NULL,
  PRIMARY KEY (cluster, resource, namespace, state, from_at)
);
`,
);
