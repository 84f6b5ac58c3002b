// Which part of the past a change to each of the replay's sources revises. Too much only costs time; too little would
// leave a cause that depends on the order of arrival.
import { SILENCE_SECONDS } from '../../domain/coverage/gaps.js';
import { UNDATED } from '../../domain/coverage/model.js';
import { resourceOfType } from '../../domain/kinds/index.js';
import { objectTypeOf, type ObjectType } from '../../domain/objects/model.js';
import type { Recorded } from '../../domain/observation.js';
import { QUEUE_TYPES } from '../../domain/queue/model.js';
import type { Revision } from '../../domain/state/revision.js';
import { subjectKey, subjectOf } from '../../domain/subject.js';
import type { Instant } from '../../domain/time.js';
import type { Sql } from '../../db/sql.js';
import type { Changes } from '../async/projection.js';

const OF_CLAIMS: readonly ObjectType[] = ['claim', 'resourceClaim', 'volume', 'storageClass'];
const OF_QUEUES: readonly ObjectType[] = [...Object.values(QUEUE_TYPES), 'cohort'];
const READ: readonly (ObjectType | undefined)[] = [...OF_CLAIMS, ...OF_QUEUES, 'namespace'];

interface Row {
  cluster: string;
  type: ObjectType;
  from: Instant | null;
  to?: Instant;
  toRv?: string;
}

const revisionOf = ({ cluster, type, from, to, toRv }: Row): Revision => ({
  cluster,
  from: from ?? UNDATED,
  to: to ?? null,
  toRv,
  ...(OF_CLAIMS.includes(type) && { ofClaims: true }),
  ...(OF_QUEUES.includes(type) && { ofQueues: true }),
});

/** A watch dates a write itself. Any other lies after the record before it, and an object's first stands in from its birth. */
const ADDED = `
  SELECT r.cluster, r.type, min(CASE WHEN fresh.watched AND before.at IS NOT NULL THEN r.at - interval '5 seconds'
    ELSE coalesce(before.at, r.born, '${UNDATED}') END) AS "from"
  FROM unnest($1::uuid[], $2::text[], $3::boolean[]) AS fresh (subject, id, watched)
  JOIN object_records r ON r.subject = fresh.subject AND r.observation = decode(fresh.id, 'hex')
  LEFT JOIN LATERAL (
    SELECT at FROM object_records WHERE subject = r.subject AND at <= r.at AND born IS NOT NULL
      AND CASE WHEN r.born IS NULL THEN at < r.at - interval '5 seconds' ELSE born = r.born AND rv < r.rv END
    ORDER BY at DESC LIMIT 1) before ON true
  GROUP BY 1, 2`;

/** Call it once these records are indexed. */
export async function revisedByObjects(tx: Sql, records: readonly Recorded[]): Promise<Revision[]> {
  const read = records.filter(({ observation }) => READ.includes(objectTypeOf(observation)));
  if (read.length === 0) return [];
  const rows = await tx.query<Row>(ADDED, [
    read.map(({ observation }) => subjectKey(subjectOf(observation))),
    read.map(({ id }) => id),
    read.map(({ seen }) => seen.via === 'watch'),
  ]);
  return rows.map(revisionOf);
}

const DROPPED = `
  SELECT cluster, type, "from", "toRv", coalesce((SELECT min(at) FROM object_records WHERE subject = gone.subject AND at > last_at), last_at) AS "to"
  FROM (
    SELECT subject, cluster, type, least(min(born), min(at)) AS "from", max(at) AS last_at, max(rv) AS "toRv" FROM object_records r
    WHERE subject = ANY($1::uuid[]) AND type = ANY($2::text[])
      AND NOT EXISTS (SELECT FROM observations o WHERE o.id = r.observation AND o.body IS NOT NULL)
    GROUP BY 1, 2, 3) gone`;

/** Call it before the rows of these subjects' pruned or erased observations are dropped. */
export async function revisedByRemovals(tx: Sql, subjects: readonly string[]): Promise<Revision[]> {
  return (await tx.query<Row>(DROPPED, [subjects, READ])).map(revisionOf);
}

/** What a list lacks is gone from then on. */
export function revisedByLists({ lists }: Changes): Revision[] {
  return lists.flatMap(({ cluster, resource, at }) =>
    OF_CLAIMS.filter((type) => resourceOfType(type) === resource).map((type) =>
      revisionOf({ cluster, type, from: at }),
    ),
  );
}

const SILENCE = `interval '${SILENCE_SECONDS} seconds'`;
const SPAN_KEY = 'cluster, resource, namespace, state, from_at';
const alike = (alias: string): string =>
  `${alias}.cluster = s.cluster AND ${alias}.resource IN (s.resource, '*') AND ${alias}.namespace = s.namespace`;

/**
 * A watch is taken to go on for a while after its last heartbeat, so the next one revises nothing before that, unless
 * another span had said otherwise. What holds after the last span of its state depends on that span, and has no end.
 */
const CHANGED_SPANS = `
  WITH s AS (
    SELECT ${SPAN_KEY}, was.to_at AS was, is_now.to_at AS is_now
    FROM (SELECT * FROM diagnosed_spans WHERE cluster = ANY($1)) was
    FULL JOIN (SELECT * FROM coverage_spans WHERE cluster = ANY($1)) is_now USING (${SPAN_KEY})
    WHERE was.to_at IS DISTINCT FROM is_now.to_at),
  dropped AS (DELETE FROM diagnosed_spans WHERE (${SPAN_KEY}) IN (SELECT ${SPAN_KEY} FROM s WHERE is_now IS NULL)),
  noted AS (
    INSERT INTO diagnosed_spans SELECT ${SPAN_KEY}, is_now FROM s WHERE is_now IS NOT NULL
    ON CONFLICT (${SPAN_KEY}) DO UPDATE SET to_at = excluded.to_at)
  SELECT cluster,
    CASE WHEN was IS NULL OR is_now IS NULL THEN from_at
      WHEN state = 'Watched' AND is_now > was AND NOT EXISTS (
        SELECT FROM coverage_spans other WHERE ${alike('other')} AND other.state <> s.state AND other.to_at >= was) THEN was + ${SILENCE}
      ELSE least(was, is_now) END AS "from",
    CASE WHEN state IN ('Retention', 'Erased') OR (state <> 'Imported' AND is_now IS NULL AND EXISTS (
        SELECT FROM coverage_spans other WHERE ${alike('other')} AND other.state = 'Watched' AND other.from_at > s.from_at))
      THEN greatest(was, is_now) + ${SILENCE} END AS "to"
  FROM s`;

/** A gap decides whether a missing node or claim is known not to have existed. */
export async function revisedByCoverage(tx: Sql, { subjects }: Changes): Promise<Revision[]> {
  const clusters = subjects.flatMap(({ kind, name, cluster }) =>
    kind === 'cluster' && name === 'mark' ? cluster : [],
  );
  return clusters.length > 0 ? tx.query<Revision>(CHANGED_SPANS, [clusters]) : [];
}
