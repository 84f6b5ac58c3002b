// A piece is a stretch in which a Pod held its node with the same requests and the same key, cut to the window.
import { UNDATED } from '../../domain/coverage/model.js';
import type { Access, Window } from '../../domain/responses.js';
import { UNKNOWN_KEY } from '../../domain/stats/responses.js';
import type { UsageDimension } from '../../domain/usage/responses.js';
import { checkedWindow } from '../../domain/window.js';
import type { Select } from '../../db/select.js';
import type { Sql } from '../../db/sql.js';
import { tenanciesReaching } from '../../projections/state/read-tenants.js';
import type { Place } from '../access.js';
import { runningLostAt } from '../../projections/last-seen.js';
import { visiblePods } from '../pod-filters.js';
import { selectLabels } from '../selector.js';
import { keyOf, OWNER_KEY, POD_KEYS } from '../stats/figures.js';
import { poolSpans } from '../stats/pools.js';

export interface UsageAsk extends Place, Window {
  labelSelector?: string;
  groupBy?: UsageDimension;
  label?: string;
  poolLabel?: string;
}

/** Those that `pods p` had during `tenancies t`. */
const LABELS = `(coalesce(t.detail -> 'labels', p.summary -> 'labels', '{}') || coalesce(t.individual -> 'labels', '{}'))`;

/** That of the generation in which the Pod was bound. Under Kueue and another system, Kueue's holds the quota. */
const QUEUE = `(
  SELECT queue FROM (
    SELECT g.id, g.system, coalesce((
      SELECT w.queue FROM group_generations w WHERE w.group_id = g.id AND w.queued_at <= p.bound_at
      ORDER BY w.generation DESC LIMIT 1), g.queue) AS queue
    FROM group_members m JOIN groups g ON g.id = m.group_id WHERE m.pod = p.subject) queued
  WHERE queue IS NOT NULL ORDER BY system <> 'kueue', id LIMIT 1)`;

function keyIn(qb: Select, { groupBy, label }: UsageAsk): string | undefined {
  // These are read from the Pod itself, so nothing is known of them if only Events tell of it.
  const ifSeen = (value: string): string => `CASE WHEN t.shape IS NULL THEN '${UNKNOWN_KEY}' ELSE ${value} END`;
  switch (groupBy) {
    case 'owner':
      return ifSeen(OWNER_KEY);
    case 'label':
      return ifSeen(`${LABELS} ->> ${qb.bind(label)}`);
    case 'queue':
      return ifSeen(QUEUE);
    case 'pool':
      return `coalesce(placed.pool, '${UNKNOWN_KEY}')`;
    default:
      return groupBy && POD_KEYS[groupBy];
  }
}

const isEstimate = (time: string): string => `coalesce(p.summary -> 'estimated' ? '${time}', false)`;

/** The statement for the pieces, and the builder that has its parameters. */
export function piecesOf(sql: Sql, access: Access, ask: UsageAsk): { qb: Select; pieces: string } {
  const window = checkedWindow(ask);
  const qb = visiblePods(sql, access, { cluster: ask.cluster, namespace: ask.namespace });
  const [since, until] = [window.since ?? '-infinity', window.until ?? 'infinity'].map((time) =>
    qb.bind(time, 'timestamptz'),
  ) as [string, string];
  selectLabels(qb, LABELS, ask.labelSelector);
  // One namespace's Pods are found sooner by its own index.
  const tenancies = window.since && !ask.namespace ? tenanciesReaching('c.name', since, until) : 'tenancies';
  const byPool = ask.groupBy === 'pool';
  const pools = `LEFT JOIN ${poolSpans(qb, ask.poolLabel)} placed ON placed.cluster = t.cluster AND placed.name = t.node
    AND placed.since < placed.until AND placed.until > t.from_at AND placed.since <= coalesce(t.to_at, 'infinity')`;
  const held = `
    SELECT ${keyOf(keyIn(qb, ask))} AS key, p.subject, p.cluster, p.namespace, p.bound_at, p.ended_at, t.seen_at,
      greatest(t.from_at, ${since}${byPool ? ', placed.since' : ''}) AS from_at,
      least(coalesce(least(t.to_at, p.ended_at), c.now), c.now, ${until}${byPool ? ', placed.until' : ''}) AS end_at,
      CASE WHEN t.to_at IS NULL THEN ${runningLostAt('greatest(t.from_at, t.seen_at)')} END AS lost_at,
      t.shape IS NOT NULL AND p.bound_at > '${UNDATED}' AS measured,
      coalesce(t.detail -> 'requests', p.summary -> 'requests') AS requests, t.individual -> 'deviceClaims' AS claims,
      ${isEstimate('endedAt')} OR CASE WHEN ${isEstimate('boundAt')} THEN t.from_at >= ${since} ELSE t.from_loose END
        OR (t.to_loose AND coalesce(t.to_at < coalesce(p.ended_at, 'infinity'), false))
        ${byPool ? `OR (placed.estimated AND placed.since > greatest(t.from_at, ${since}))` : ''} AS loose,
      ${byPool ? 'placed.assumed' : 'false'} AS pool_assumed
    FROM clusters c, ${tenancies} t JOIN pods p ON p.subject = t.subject ${byPool ? pools : ''}
    WHERE t.cluster = c.name AND t.role = 'bound' AND t.from_at < ${until} AND coalesce(t.to_at, 'infinity') >= ${since}
      AND p.created_at < ${until} AND ${qb.whereSql} OFFSET 0`;
  const pieces = `
    SELECT key, subject, cluster, namespace, bound_at, ended_at, from_at, to_at, measured, requests, claims, pool_assumed,
      loose OR lost_at < end_at AS estimated, seen_at > from_at AS assumed
    FROM (${held}) held, LATERAL (SELECT greatest(from_at, least(end_at, lost_at)) AS to_at) cut
    WHERE least(end_at, lost_at) > from_at OR (from_at = bound_at AND from_at <= end_at AND from_at < ${until})`;
  return { qb, pieces };
}
