// Findings, groups and nodes as they stand, in the form in which the feed compares them.
import { settledTo } from '../../domain/coverage/answer.js';
import type { NodeRef } from '../../domain/node/fold.js';
import type { Instant } from '../../domain/time.js';
import type { Select } from '../../db/select.js';
import type { Sql } from '../../db/sql.js';
import { BREACH_RULE } from '../breaches/suspects.js';
import { nodeKey } from '../nodes/history.js';
import { stateAt } from '../nodes/rows.js';
import { type ClusterRecord, isDue, isSettled } from '../standing.js';
import type { Item } from './items.js';

const digestOf = (columns: string): string => `md5(ROW(${columns})::text)::uuid AS digest`;

/** A finding that rests on nothing happening is derived ahead of time, and what disproves it may still be in the queue. */
function isCaughtUp(qb: Select, records: readonly ClusterRecord[]): string {
  const lagging = records.filter(({ derivedTo }) => derivedTo);
  const ends = Object.fromEntries(lagging.map((record) => [record.cluster, settledTo(record) ?? '-infinity']));
  const end = `(${qb.bind(JSON.stringify(ends), 'jsonb')} ->> f.cluster)::timestamptz`;
  return `(f.quiet_from IS NULL OR coalesce(f.at <= ${end}, true))`;
}

/**
 * A builder on `findings f` with `feed_items i`, and the condition that the finding stands. Each import and heartbeat
 * unsettles a stretch until it is derived. That holds a new finding back, but is no reason to withdraw one.
 */
function judged(sql: Sql, records: readonly ClusterRecord[], clock: Instant): [Select, string] {
  const qb = sql.select('findings', 'f').leftJoin('feed_items', 'i', `i.type = 'finding' AND i.key = f.id`);
  const derived = records.map((record) => ({ ...record, derivedTo: null }));
  const mayBeRaised = `${isSettled(qb, 'f', records)} AND ${isCaughtUp(qb, records)}`;
  const settled = `(${mayBeRaised}) OR (i.digest IS NOT NULL AND ${isSettled(qb, 'f', derived)})`;
  return [qb, `coalesce((${settled}) AND ${isDue(qb, 'f', records, clock)}, false)`];
}

/** Oldest first. */
export function standingFindings(
  sql: Sql,
  ids: readonly string[],
  records: readonly ClusterRecord[],
  clock: Instant,
): Promise<Item[]> {
  const [qb, stands] = judged(sql, records, clock);
  const shown = 'f.kind, f.severity, f.at, f.message, f.namespace, f.pod_uid, f.group_id, f.node, f.observations';
  return qb
    .select(
      `f.id AS key, f.cluster, f.namespace, coalesce(f.born_at, f.at) AS "bornAt", f.kind, ${digestOf(`${shown}, f.born_at`)}`,
    )
    .among('f.id', ids)
    .andWhere(stands)
    .orderBy('f.at, f.id')
    .rows<Item>();
}

/** The ids of the findings that have begun or ceased to stand although their rows are as they were. */
export async function turnedFindings(sql: Sql, records: readonly ClusterRecord[], clock: Instant): Promise<string[]> {
  const [qb, stands] = judged(sql, records, clock);
  const rows = await qb
    .select('f.id AS id')
    .andWhere(`(f.quiet_from IS NOT NULL OR f.rule = '${BREACH_RULE}')`)
    .andWhere(`${stands} <> (i.digest IS NOT NULL)`)
    .rows<{ id: string }>();
  return rows.map(({ id }) => id);
}

export function standingGroups(sql: Sql, ids: readonly string[]): Promise<Item[]> {
  return sql.query(
    `SELECT id AS key, cluster, namespace, created_at AS "bornAt", ${digestOf('summary, figures')}
     FROM groups WHERE id = ANY($1::uuid[]) ORDER BY created_at, id`,
    [ids],
  );
}

/** The last state of each node that the arrays $1 and $2 name, as `s`, if the node itself was ever seen. */
export const LAST_STATES = `unnest($1::text[], $2::text[]) AS n (cluster, name)
  JOIN LATERAL ${stateAt('n.cluster', 'n.name', `'infinity'`)} s ON s.labels IS NOT NULL`;

export async function standingNodes(sql: Sql, nodes: readonly NodeRef[]): Promise<Item<string>[]> {
  const rows = await sql.query<NodeRef & { digest: string }>(
    `SELECT n.cluster, n.name, ${digestOf('s.at, s.estimated, s.removed, s.labels, s.state')} FROM ${LAST_STATES} ORDER BY 1, 2`,
    [nodes.map(({ cluster }) => cluster), nodes.map(({ name }) => name)],
  );
  const unowned = { namespace: null, bornAt: null, kind: null, pruned: false };
  return rows.map(({ cluster, name, digest }) => ({
    key: nodeKey({ cluster, name }),
    cluster,
    detail: name,
    digest,
    ...unowned,
  }));
}
