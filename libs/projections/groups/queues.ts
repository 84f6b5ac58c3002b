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

const ORDER = `coalesce(r.born, '-infinity'), r.gone, r.rv, r.observation`;

// A queue has a new version for each change in its use. So this lists its few gists, and leaps from each turn to the
// first later version that has another.
const TURNS = `
  WITH RECURSIVE gists (subject, gist) AS (
    SELECT unnest($1::uuid[]), ''::text
    UNION ALL SELECT g.subject, (SELECT min(gist) FROM object_records r WHERE r.subject = g.subject AND r.gist > g.gist)
    FROM gists g WHERE g.gist IS NOT NULL
  ), turns (subject, place, gist, born, gone, rv, observation) AS (
    SELECT unnest($1::uuid[]), 0, ''::text, '-infinity'::timestamptz, false, -1::numeric, ''::bytea
    UNION ALL SELECT t.subject, t.place + 1, n.* FROM turns t, LATERAL (
      SELECT f.* FROM gists g, LATERAL (
        SELECT r.gist, ${ORDER} FROM object_records r
        WHERE r.subject = g.subject AND r.gist = g.gist AND (${ORDER}) > (t.born, t.gone, t.rv, t.observation)
        ORDER BY ${ORDER} LIMIT 1) f
      WHERE g.subject = t.subject AND g.gist <> t.gist ORDER BY 2, 3, 4, 5 LIMIT 1) n)
  SELECT subject, encode(observation, 'hex') AS id FROM turns WHERE place > 0 ORDER BY subject, place`;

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
