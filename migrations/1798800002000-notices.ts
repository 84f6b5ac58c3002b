import { sqlMigration } from './sql-migration.js';

export const notices = sqlMigration(
  'Notices1798800002000',
  `
ALTER TABLE findings ADD ongoing boolean;

-- A target is known here only by its name: its URL may be a secret. One process at a time, the holder, sends to it.
CREATE TABLE notice_targets (
  name text PRIMARY KEY,
  since timestamptz NOT NULL,
  cursor text NOT NULL,
  holder text,
  held_until timestamptz,
  not_before timestamptz
);

-- What waits for a target, and what it was told of findings that may yet be withdrawn or end.
CREATE TABLE notices (
  place bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  target text NOT NULL,
  id uuid NOT NULL,
  change text NOT NULL,
  noticed_at timestamptz NOT NULL,
  finding_id uuid NOT NULL,
  finding jsonb NOT NULL,
  lasting boolean NOT NULL,
  refused_at timestamptz,
  sent_at timestamptz,
  renewed_at timestamptz,
  firing boolean NOT NULL DEFAULT false
);
CREATE INDEX notices_by_finding ON notices (target, finding_id, place);
CREATE INDEX notices_waiting ON notices (target, place) WHERE sent_at IS NULL;
`,
);
