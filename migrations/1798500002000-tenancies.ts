import { sqlMigration } from './sql-migration.js';

export const tenancies = sqlMigration(
  'Tenancies1798500002000',
  `
-- Derived. When each Pod held a node or was nominated to it. The rows are narrow, since one answer reads those of a
-- whole cluster. Pods that the filters cannot tell apart have the same shape, which is a hash: any one of them says what
-- it stands for, through its summary in pods and whatever detail adds to that. It is null if no version was seen.
CREATE TABLE tenancies (
  from_at timestamptz NOT NULL,
  to_at timestamptz,
  terminating_at timestamptz,
  seen_at timestamptz,
  ordinal integer,
  subject uuid,
  shape uuid,
  digest uuid NOT NULL,
  from_loose boolean NOT NULL,
  to_loose boolean NOT NULL,
  from_rv numeric,
  to_rv numeric,
  terminating_rv numeric,
  cluster text COLLATE "C" NOT NULL,
  node text COLLATE "C" NOT NULL,
  role text COLLATE "C" NOT NULL,
  detail jsonb,
  individual jsonb,
  PRIMARY KEY (subject, ordinal)
);
-- Of those that lasted at most so long, only the ones that began that recently can hold at an instant.
CREATE INDEX tenancies_by_length ON tenancies (
  cluster,
  coalesce(width_bucket(extract(epoch FROM to_at - from_at), '{60,300,1200,3600,14400,57600,230400,921600,3686400}'::numeric[]), 9),
  from_at);
CREATE INDEX tenancies_loosely_ended ON tenancies (cluster, to_rv, to_at) WHERE to_loose;
`,
);
