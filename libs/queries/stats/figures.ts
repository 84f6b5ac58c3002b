import type { Window } from '../../domain/responses.js';
import { type ComparedWindow, NO_KEY } from '../../domain/stats/responses.js';
import { Z_95 } from '../../domain/stats/inference.js';
import { checkedWindow } from '../../domain/window.js';
import { POD_LOST_AT } from '../../projections/last-seen.js';
import type { Sql } from '../../db/sql.js';

// Pieces of SQL that the statistics share. Conditions are on `pods p`.

export const MAX_STATS_ITEMS = 1000;

export const POD_KEYS = {
  cluster: 'p.cluster',
  namespace: 'p.namespace',
  priority: 'p.priority::text',
  scheduler: 'p.scheduler',
};

export const OWNER_KEY = `p.namespace || '/' || p.workload`;

export const keyOf = (expression = 'NULL'): string => `coalesce(${expression}, '${NO_KEY}') COLLATE "C"`;

/** date_part gives a float, which is several times faster than extract's numeric. */
export const seconds = (from: string, to: string): string => `date_part('epoch', (${to}) - (${from}))`;

/** A Pod's phases, as `span`. */
export const spansIn = (phases: string): string =>
  `jsonb_to_recordset(${phases}) AS span(phase text, category text, "from" timestamptz, "to" timestamptz)`;

/** A phase that lasts is measured up to the now of `clusters c`, or the last sight of its Pod. */
export const SPAN_END = `coalesce(span."to", greatest(coalesce(${POD_LOST_AT}, c.now), span."from"))`;

/** An aggregate: one sort that serves every rank. */
export const sorted = (value: string, condition = 'true'): string =>
  `array_agg(${value} ORDER BY ${value}) FILTER (WHERE ${value} IS NOT NULL AND ${condition})`;

export function percentilesIn(list: string): string {
  const ranks = [50, 90, 95, 99].map((rank) => `'p${rank}', ${list}[ceil(cardinality(${list}) * 0.${rank})]`);
  return `jsonb_build_object('count', coalesce(cardinality(${list}), 0), ${ranks.join(', ')}, 'max', ${list}[cardinality(${list})])`;
}

/** The ranks between which the median lies, whatever the distribution. Under six values there are none. */
export function medianIntervalIn(list: string): string {
  const rank = `round((cardinality(${list}) - ${Z_95} * sqrt(cardinality(${list}))) / 2)::integer`;
  return `CASE WHEN ${rank} >= 1 THEN jsonb_build_object('low', ${list}[${rank}], 'high', ${list}[cardinality(${list}) + 1 - ${rank}]) END`;
}

interface Grouping {
  /** The select list's first item. It is null in the total. */
  key: string;
  sets: string;
  /** Keeps the total, the largest groups and one more. */
  tail: string;
  order: (size: string) => string;
}

/** The clauses that aggregate rows with a `key`. */
export function totalAndGroups(grouped: boolean): Grouping {
  const order = (size: string): string => `ORDER BY key IS NOT NULL, ${size} DESC, key`;
  if (!grouped) return { key: 'NULL::text AS key', sets: '', tail: '', order };
  const sets = 'GROUP BY GROUPING SETS ((), (key))';
  return { key: 'key', sets, tail: `${sets} ${order('count(*)')} LIMIT ${MAX_STATS_ITEMS + 2}`, order };
}

export function splitTotal<Row extends { key: string }>(
  rows: readonly Row[],
): { total: Omit<Row, 'key'>; items: Row[]; truncated: boolean } {
  const [first, ...rest] = rows;
  const { key, ...total } = first!;
  return { total, items: rest.slice(0, MAX_STATS_ITEMS), truncated: rest.length > MAX_STATS_ITEMS };
}

/** A second window, such as that of `compareSince` and `compareUntil`. Undefined if neither is given. */
export function secondWindow(prefix: string, from: string | undefined, to: string | undefined): Window | undefined {
  const { since, until } = checkedWindow({ since: from, until: to }, [`${prefix}Since`, `${prefix}Until`]);
  return (since ?? until) ? { since, until } : undefined;
}

export const comparedWindow = ({ compareSince, compareUntil }: ComparedWindow): Window | undefined =>
  secondWindow('compare', compareSince, compareUntil);

/** Those of the clusters that have an audit log for any of the window. */
export async function auditedClusters(
  sql: Sql,
  clusters: readonly string[],
  { since, until }: Window,
): Promise<string[]> {
  const rows = await sql.query<{ cluster: string }>(
    `SELECT DISTINCT cluster FROM coverage_spans WHERE cluster = ANY($1::text[]) AND resource = 'audit'
       AND state IN ('Watched', 'Imported') AND to_at >= $2::timestamptz AND from_at < $3::timestamptz`,
    [clusters, since ?? '-infinity', until ?? 'infinity'],
  );
  return rows.map(({ cluster }) => cluster);
}
