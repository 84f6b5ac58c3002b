import { sqlMigration } from './sql-migration.js';

export const groupCourses = sqlMigration(
  'GroupCourses1798600001000',
  `
-- All derived. queue is the cluster-wide one. job_name is that of the Job or other owner that the group stands for.
ALTER TABLE groups ADD queue text, ADD job_kind text, ADD job_name text COLLATE "C";
CREATE INDEX groups_by_job_name ON groups (job_name) WHERE job_name IS NOT NULL;

-- ended_at is when it reached a final state or, failing that, when the next began.
ALTER TABLE group_generations ADD queue text, ADD admitted_at timestamptz, ADD ended_at timestamptz,
  ADD ending jsonb, ADD lost jsonb NOT NULL DEFAULT '{"gpuHours": 0, "coreHours": 0}';
CREATE INDEX group_generations_by_queue ON group_generations (cluster, queue, queued_at) WHERE queue IS NOT NULL;
`,
);
