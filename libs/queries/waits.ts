import type { Window } from '../domain/responses.js';
import { chunksOf, groupBy, admits, listOf, type OneOrMore } from '../domain/collections.js';
import type { PodContext, PodSummary } from '../domain/pod/model.js';
import { mainBlocker, needsOrder, touches } from '../domain/wait/main-blocker.js';
import { type BlockerCount, type BlockerKind, isSameBlocker } from '../domain/wait/model.js';
import { replayWait, type WaitSpans } from '../domain/wait/replay.js';
import { checkedWindow } from '../domain/window.js';
import type { Select } from '../db/select.js';
import { entryOf, type EntryRow, podOf, type PodRow } from '../projections/rows.js';
import type { Sql } from '../db/sql.js';
import type { Scope } from './coverage.js';
import { POD_LOST_AT } from '../projections/last-seen.js';

// A Pod's row holds the main blocker of its whole wait, and at most 64 spans. For a window that is enough for nearly
// every Pod. The domain's functions work out the few others, and a statement takes the results as a parameter.

const PODS_A_REPLAY = 100;
const MAX_BLOCKERS = 20;

// These are on `pods p`.
export const EVER_FAILED = 'p.reasons IS NOT NULL';
const REGROUPED = `p.summary -> 'phases' @> '[{"regrouped": true}]'`;

const WHOLE_TIMELINES = `
  SELECT subject, id, kind, at, time_source AS "timeSource", node, ''::bytea AS observations, detail - 'reasons' - 'message' AS detail
  FROM entries WHERE subject = ANY($1::uuid[]) ORDER BY subject, ordinal`;

const CONTEXTS = 'SELECT subject, context FROM pods WHERE subject = ANY($1::uuid[])';

/** By subject, every span of these Pods in its place. */
async function replayedSpans(sql: Sql, rows: readonly PodRow[]): Promise<Map<string, WaitSpans>> {
  const spans = new Map<string, WaitSpans>();
  for (const chunk of chunksOf(rows, PODS_A_REPLAY)) {
    const subjects = chunk.map(({ subject }) => subject);
    const entries = await sql.query<EntryRow & { subject: string }>(WHOLE_TIMELINES, [subjects]);
    const timelines = groupBy(entries, ({ subject }) => subject);
    const stored = await sql.query<{ subject: string; context: PodContext | null }>(CONTEXTS, [subjects]);
    const contexts = new Map(stored.map(({ subject, context }) => [subject, context]));
    for (const row of chunk) {
      spans.set(
        row.subject,
        replayWait(podOf(row), (timelines.get(row.subject) ?? []).map(entryOf), contexts.get(row.subject) ?? {}),
      );
    }
  }
  return spans;
}

/** The same, for those of them that the window cannot do without. */
export function spansForWindow(sql: Sql, rows: readonly PodRow[], window: Window): Promise<Map<string, WaitSpans>> {
  return replayedSpans(
    sql,
    rows.filter((row) => needsOrder(podOf(row), window)),
  );
}

/** The window begins or ends in the Pod's wait. */
export function cutBy(qb: Select, { since, until }: Window): string {
  const edges = [since, until].flatMap((edge) => (edge ? qb.bind(edge, 'timestamptz') : []));
  const cuts = edges.map((edge) => `p.created_at < ${edge} AND coalesce(p.wait_ended_at, 'infinity') >= ${edge}`);
  return cuts.join(' OR ') || 'false';
}

/** Gives SQL for a jsonb value of `pods p`, and binds the parameter that it needs. */
export type PodValue = (qb: Select) => string;

export function amended(field: keyof PodSummary, amendments: ReadonlyMap<string, unknown>): PodValue {
  const stored = `p.summary -> '${field}'`;
  if (amendments.size === 0) return () => stored;
  const values = JSON.stringify(Object.fromEntries(amendments));
  return (qb) => `coalesce(${qb.bind(values, 'jsonb')} -> replace(p.subject::text, '-', ''), ${stored})`;
}

/** The main blocker within the window. `pods` holds only Pods whose wait touches the window. */
export async function blockerWithin(sql: Sql, scope: Scope, pods: Select<PodRow>, asked: Window): Promise<PodValue> {
  const window = checkedWindow(asked);
  const qb = pods.clone().andWhere(EVER_FAILED);
  qb.andWhere(`${cutBy(qb, window)} OR (p.outcome = 'Pending' AND p.summary -> 'blockers' -> 1 IS NOT NULL)`);
  const rows = await qb.rows();
  const spans = await spansForWindow(sql, rows, window);
  const amendments = new Map<string, BlockerKind | null>();
  for (const row of rows) {
    const pod = { ...podOf(row), ...spans.get(row.subject) };
    const main = mainBlocker(pod, window, scope.nowOf(pod.cluster) ?? pod.createdAt);
    if (main && pod.blocker && isSameBlocker(main, pod.blocker)) continue;
    amendments.set(row.subject, main && { category: main.category, resource: main.resource });
  }
  return amended('blocker', amendments);
}

/** Phases that are right within the window: in their totals or, without a window, at every instant. */
export async function exactPhases(sql: Sql, pods: Select<PodRow>, window?: Window): Promise<PodValue> {
  const qb = pods.clone();
  qb.andWhere(window ? cutBy(qb, checkedWindow(window)) : 'true').andWhere(REGROUPED);
  const spans = await replayedSpans(sql, await qb.rows());
  return amended('phases', new Map([...spans].map(([subject, { phases }]) => [subject, phases])));
}

/** The condition that one of a Pod's spans has one of these values in a field. */
export function hasSpanWith(qb: Select, spans: keyof PodSummary, field: string, values: OneOrMore<string>): string {
  const wanted = listOf(values).map((value) => qb.bind(JSON.stringify([{ [field]: value }]), 'jsonb'));
  return wanted.map((span) => `p.summary -> '${spans}' @> ${span}`).join(' OR ');
}

/** Narrows `pods` to those that were in the phase `blocked`, with one of these categories, at some time in the window. */
export async function keepBlockedBy(
  sql: Sql,
  pods: Select<PodRow>,
  categories: OneOrMore<string>,
  asked: Window,
): Promise<void> {
  const window = checkedWindow(asked);
  pods.andWhere(`p.reasons ?| ${pods.bind(listOf(categories), 'text[]')}`);
  const rows = await pods.clone().andWhere(cutBy(pods, window)).rows();
  const spans = await spansForWindow(sql, rows, window);
  const outside = rows.filter((row) => {
    const { phases } = spans.get(row.subject) ?? podOf(row);
    return !phases.some((span) => span.category && admits(categories, span.category) && touches(span, window));
  });
  const subjects = outside.map(({ subject }) => subject);
  pods
    .andWhere(hasSpanWith(pods, 'phases', 'category', categories))
    .andWhere(`p.subject <> ALL(${pods.bind(subjects, 'uuid[]')})`);
}

export const STILL_WAITING = `CASE WHEN p.outcome = 'Pending' THEN ${POD_LOST_AT} IS NULL END`;

export const blockerColumns = (blocker: string): string =>
  `${blocker} ->> 'category' AS category, ${blocker} ->> 'resource' AS resource, ${STILL_WAITING} AS waiting`;

/** Aggregates over rows with the column `waiting`. */
export const POD_COUNTS = `count(*) AS pods, count(*) FILTER (WHERE waiting) AS pending`;

/** The commonest first. */
export function countBlockers(pods: Select<PodRow>, blocker: PodValue): Promise<BlockerCount[]> {
  const qb = pods.clone().andWhere(EVER_FAILED);
  return qb.rows<BlockerCount>(
    `SELECT category, resource, ${POD_COUNTS} FROM (SELECT ${blockerColumns(blocker(qb))} FROM pods p WHERE ${qb.whereSql}) pod
     WHERE category IS NOT NULL GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT ${MAX_BLOCKERS}`,
  );
}
