import { sqlMigration } from './sql-migration.js';

export const groupSources = sqlMigration(
  'GroupSources1798600001001',
  `
-- All derived. group_jobs now holds Volcano's jobs too, and each Job that has reported an end or a suspension.
ALTER TABLE group_jobs ADD course jsonb;

-- Only of a queue: what its groups need of this version. Few versions differ in it.
ALTER TABLE object_records ADD gist text;

-- Those differences, in order. subject is the queue's.
CREATE TABLE group_queues (
  subject uuid,
  ordinal integer,
  digest uuid NOT NULL,
  at timestamptz NOT NULL,
  step jsonb NOT NULL,
  PRIMARY KEY (subject, ordinal)
);
ALTER TABLE groups ADD queue_subjects text[] NOT NULL DEFAULT '{}';
CREATE INDEX groups_by_queue_subject ON groups USING gin (queue_subjects);

-- The first few of the nodes on which its members were when it was bound.
ALTER TABLE group_generations ADD nodes text[] NOT NULL DEFAULT '{}';

-- The Pods that a queue evicted with their group. subject is the group's, and pod is pods.subject.
CREATE TABLE group_evictions (
  subject uuid,
  pod uuid,
  digest uuid NOT NULL,
  eviction jsonb NOT NULL,
  PRIMARY KEY (subject, pod)
);
CREATE INDEX group_evictions_by_pod ON group_evictions (pod);
`,
);
