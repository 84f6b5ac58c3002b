import { sqlMigration } from './sql-migration.js';

export const overstays = sqlMigration(
  'Overstays1798500005000',
  `
-- Derived. The Pods that are terminating, or that went long after their grace period. From at on, one has overstayed.
CREATE TABLE overstays (
  subject uuid PRIMARY KEY,
  owner uuid NOT NULL,
  digest uuid,
  at timestamptz NOT NULL,
  gone_at timestamptz,
  cluster text NOT NULL,
  namespace text COLLATE "C" NOT NULL,
  node text,
  overstay jsonb NOT NULL
);
CREATE INDEX overstays_by_owner ON overstays (owner);
CREATE INDEX overstays_by_node ON overstays (node);
`,
);
