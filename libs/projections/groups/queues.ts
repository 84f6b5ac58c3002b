import { fieldsOf } from '../../db/bulk.js';
import type { Sql } from '../../db/sql.js';
import { groupBy } from '../../domain/collections.js';
import { type AnyQueue, type QueueCourses, queuesOf, type QueueStep, queueStepsOf } from '../../domain/group/queues.js';
import type { GroupVersion, Recorded } from '../../domain/observation.js';
import { earlier, type Instant } from '../../domain/time.js';
import { observationsById } from '../../eventstore/observations.js';
import { DerivedTable } from '../derived-table.js';

interface QueueRow {
  subject: string;
  ordinal: number;
  at: Instant;
  step: QueueStep;
}

export const QUEUE_STEPS = new DerivedTable<QueueRow, Pick<QueueRow, 'subject' | 'at'>>(
  'group_queues',
  ['subject', 'ordinal'],
  fieldsOf({ subject: 'uuid', ordinal: 'integer', at: 'timestamptz', step: 'jsonb' }),
  ['at'],
);

// A queue has a new version for each change in its use, so only the few that matter here are read.
const TURNS = `
  SELECT subject, encode(observation, 'hex') AS id FROM (
    SELECT subject, observation, gist, lag(gist) OVER own AS before, row_number() OVER own AS place FROM object_records
    WHERE subject = ANY($1::uuid[]) AND gist IS NOT NULL
    WINDOW own AS (PARTITION BY subject ORDER BY born, gone, rv, observation)) r
  WHERE gist IS DISTINCT FROM before ORDER BY subject, place`;

const AFFECTED = `
  SELECT subject FROM groups WHERE queue_subjects && $1::text[] AND (ended_at IS NULL OR ended_at >= $2)`;

/** Notes how these queues' specs and states have changed, and gives the subjects of the groups that this may concern. */
export async function indexQueues(tx: Sql, subjects: readonly string[]): Promise<string[]> {
  if (subjects.length === 0) return [];
  const turns = await tx.query<{ subject: string; id: string }>(TURNS, [subjects]);
  const records = (await observationsById(
    tx,
    turns.map(({ id }) => id),
  )) as Recorded<AnyQueue>[];
  const byId = new Map(records.map((record) => [record.id, record]));
  const rows = [...groupBy(turns, ({ subject }) => subject)].flatMap(([subject, own]) =>
    queueStepsOf(own.flatMap(({ id }) => byId.get(id) ?? [])).map((step, ordinal) => ({
      subject,
      ordinal,
      at: step.at,
      step,
    })),
  );
  const changed = await QUEUE_STEPS.replaceAndReport(tx, subjects, rows);
  if (changed.length === 0) return [];
  const params = [[...new Set(changed.map(({ subject }) => subject))], changed.map(({ at }) => at).reduce(earlier)];
  return (await tx.query<{ subject: string }>(AFFECTED, params)).map(({ subject }) => subject);
}

/** The courses of the queues of these groups' objects. */
export async function queueCoursesOf(
  tx: Sql,
  groups: readonly { versions: readonly Recorded<GroupVersion>[] }[],
): Promise<QueueCourses> {
  const courses = new Map<string, QueueStep[]>();
  const asked = new Set<string>();
  // Only a LocalQueue's course says which ClusterQueue to ask for.
  for (;;) {
    const keys = [...new Set(groups.flatMap(({ versions }) => queuesOf(versions, courses)))].filter(
      (key) => !asked.has(key),
    );
    if (keys.length === 0) return courses;
    for (const key of keys) asked.add(key);
    const rows = await tx.query<Pick<QueueRow, 'subject' | 'step'>>(
      'SELECT subject, step FROM group_queues WHERE subject = ANY($1::uuid[]) ORDER BY ordinal',
      [keys],
    );
    for (const [subject, own] of groupBy(rows, (row) => row.subject))
      courses.set(
        subject,
        own.map(({ step }) => step),
      );
  }
}
