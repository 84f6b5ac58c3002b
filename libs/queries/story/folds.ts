import { MASKING } from '../../domain/story/blockers.js';
import { ENDED_BY, LIKE_FIELDS, ROUTINE_KINDS, TOLD, WORDED_CATEGORIES } from '../../domain/story/folding.js';
import { type PodFold, TROUBLE_KINDS } from '../../domain/story/folds.js';
import { isOneOf } from '../../db/sql.js';
import type { Select } from '../../db/select.js';
import { Entries } from '../../db/entities.js';
import { identityOf, tells } from '../causes.js';
import { entryOf, type EntryRow } from '../../projections/rows.js';

const MAX_FOLDS = 150;
/** Of each of the two classes below. */
const MAX_ENTRIES_READ = 250_000;

const TROUBLE = `NOT ${isOneOf('e.kind', ROUTINE_KINDS)}`;

const ROUTINE = `${isOneOf('e.kind', TOLD.always)} OR (${isOneOf('e.kind', TOLD.ifInferred)} AND e.detail ? 'inferred')
  OR (${isOneOf('e.kind', TOLD.ifFirstEnding)} AND NOT EXISTS (
    SELECT FROM entries cause WHERE cause.subject = e.subject AND cause.id <> e.id
      AND (${isOneOf('cause.kind', ENDED_BY.anywhere)} OR (${isOneOf('cause.kind', ENDED_BY.earlier)} AND cause.ordinal < e.ordinal))))`;

const CATEGORY = `e.detail -> 'blocker' ->> 'category'`;
const MASKS = Object.keys(MASKING.by).map((category) => `e.detail -> 'reasons' @> '[{"category": "${category}"}]'`);

const LIKENESS = `concat_ws(' ', ${CATEGORY}, e.detail -> 'blocker' ->> 'resource',
  CASE WHEN ${isOneOf(CATEGORY, WORDED_CATEGORIES)} THEN e.detail -> 'blocker' ->> 'text'
    WHEN ${CATEGORY} = '${MASKING.blocker}' THEN concat(${MASKS.join()}) END,
  ${LIKE_FIELDS.map((field) => `e.detail ->> '${field}'`).join()}, ${isOneOf('e.kind', TOLD.always)} AND p.reasons IS NOT NULL)`;

/** What stood behind a failure, where that says more than its blocker. */
const CAUSE = `CASE WHEN e.kind = 'FilterFailed' THEN (
  SELECT ${identityOf('span')} FROM jsonb_array_elements(p.summary -> 'causes') span
  WHERE ${tells('span')} AND NOT span ? 'regrouped' AND span ->> 'kind' <> 'Gated' AND (span ->> 'from')::timestamptz <= e.at
    AND coalesce((span ->> 'to')::timestamptz, 'infinity') > e.at LIMIT 1) END`;

const agree = (column: string): string => `min(${column}) = max(${column})`;

interface Row
  extends
    EntryRow,
    Pick<PodFold, 'workload' | 'stem' | 'pods' | 'entries' | 'count' | 'nodes' | 'same' | 'lastAt' | 'cause'> {
  uid: string;
  namespace: string;
  name: string;
  cut: boolean;
}

/**
 * Folds like entries of like Pods, in the database. If there are too many folds, the first trouble, then
 * other trouble and the largest come first.
 * `qb` is on `entries e` and `pods p`. `episode` is SQL for what else keeps entries apart.
 */
export async function foldsWhere(qb: Select, episode = '0'): Promise<{ folds: PodFold[]; cut: boolean }> {
  const read = (routine: boolean): string => `(
    SELECT ${routine} AS routine, e.subject, e.id, e.at, e.ordinal, e.kind, e.node, p.cluster, p.namespace, p.workload, p.name,
      CASE WHEN p.workload IS NULL THEN rtrim(p.name, '0123456789') ELSE '' END AS stem,
      coalesce((e.detail -> 'count')::bigint, 1) AS count, coalesce((e.detail ->> 'lastAt')::timestamptz, e.at) AS last_at,
      ${LIKENESS} AS likeness, ${CAUSE} AS cause, ${episode} AS episode, coalesce(e.detail ->> 'actor', '') COLLATE "C" AS actor,
      coalesce(e.detail ->> 'preemptorUid', e.detail ->> 'displacedByUid', '') COLLATE "C" AS rival,
      coalesce(e.detail ->> 'message', '') COLLATE "C" AS message
    FROM entries e JOIN pods p ON p.subject = e.subject
    WHERE (${routine ? ROUTINE : TROUBLE}) AND ${qb.whereSql} ORDER BY e.at LIMIT ${MAX_ENTRIES_READ})`;
  const rows = await qb.rows<Row>(
    `WITH fold AS (
       SELECT routine, kind, cause, workload, stem, count(*) AS entries, count(DISTINCT subject) AS pods,
         count(DISTINCT node COLLATE "C") AS nodes, sum(count)::bigint AS count, min(at) AS first_at, max(last_at) AS last_at,
         right(min((at AT TIME ZONE 'UTC')::text || ' ' || name || ' ' || subject::text || id::text COLLATE "C"), 72) AS earliest,
         jsonb_build_object('actor', ${agree('actor')}, 'rival', ${agree('rival')}, 'message', ${agree('message')}) AS same,
         sum(count(*)) OVER (PARTITION BY routine) >= ${MAX_ENTRIES_READ} AS exhausted
       FROM (${read(false)} UNION ALL ${read(true)}) entry
       GROUP BY routine, cluster, namespace, workload, stem, kind, likeness, cause, episode),
     chosen AS (
       SELECT *, bool_or(exhausted) OVER () OR count(*) OVER () > ${MAX_FOLDS} AS cut FROM fold
       ORDER BY first_at IS DISTINCT FROM min(first_at) FILTER (WHERE ${isOneOf('kind', TROUBLE_KINDS)}) OVER (),
         routine, pods DESC, last_at, earliest LIMIT ${MAX_FOLDS})
     SELECT ${Entries.select('e')}, p.uid, p.namespace, p.name,
       f.workload, f.stem, f.pods, f.entries, f.count, f.nodes, f.last_at AS "lastAt", f.same, f.cause, f.cut
     FROM chosen f JOIN entries e ON e.subject = left(f.earliest, 36)::uuid AND e.id = right(f.earliest, 36)::uuid
     JOIN pods p ON p.subject = e.subject
     ORDER BY e.at, p.namespace, p.name, e.ordinal`,
  );
  const folds = rows.map((row) => {
    const { uid, namespace, name, workload, stem, pods, entries, count, nodes, same, lastAt, cause } = row;
    const pod = { uid, namespace, name };
    return { entry: entryOf(row), pod, workload, stem, pods, entries, count, nodes, same, lastAt, cause };
  });
  return { folds, cut: rows[0]?.cut ?? false };
}
