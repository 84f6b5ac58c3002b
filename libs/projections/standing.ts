// When a row of `findings` shows. Queries and the feed both go by this.
import { type ClusterProgress, settledTo } from '../domain/coverage/answer.js';
import { blindGaps } from '../domain/coverage/gaps.js';
import type { Instant } from '../domain/time.js';
import type { Select } from '../db/select.js';
import type { Sql } from '../db/sql.js';
import { BREACH_RULE } from './breaches/suspects.js';
import { dueUnseen } from './last-seen.js';
import { PROGRESS, progressOf, type StoreProgress } from './progress.js';
import { readCoverage } from './read-coverage.js';
import { WORKLOAD_RULE } from './workloads/projection.js';

export type ClusterRecord = ClusterProgress & { readAt: Instant | null };

/** Every cluster's. */
export async function clusterRecords(sql: Sql): Promise<ClusterRecord[]> {
  const rows = await sql.query<{ name: string; now: Instant | null }>('SELECT name, now FROM clusters ORDER BY name');
  const spans = [];
  for (const { name, now } of rows) spans.push({ ...(await readCoverage(sql, name)), now });
  // After the spans, or a heartbeat that arrives in between would count without its barrier.
  const [row] = await sql.query<{ progress: StoreProgress }>(`SELECT json_build_object(${PROGRESS}) AS progress`);
  const onRecord = new Set(rows.map(({ name }) => name));
  return spans.map((record) => ({ ...record, ...progressOf(row!.progress, record.cluster, onRecord) }));
}

export const ofKeptHistories = <Known extends ClusterProgress>(record: Known): Known => ({
  ...record,
  spans: record.spans.filter(({ state }) => state !== 'Retention'),
});

/** A policy's finding waits for the heartbeat after it: until then, a gap or a slower watch may still clear it. */
export function isSettled(qb: Select, alias: string, records: readonly ClusterProgress[]): string {
  const settled = JSON.stringify(Object.fromEntries(records.map((one) => [one.cluster, settledTo(one)])));
  const isBefore = `${alias}.at <= (${qb.bind(settled, 'jsonb')} ->> ${alias}.cluster)::timestamptz`;
  return `(${alias}.rule <> '${BREACH_RULE}' OR coalesce(${isBefore}, false))`;
}

/**
 * A finding that rests on something not happening waits until the cluster's now has reached it, and never shows across a
 * gap or beyond the last sight of its subject. A workload's does show across a gap, since a Pod that is still pending
 * after one was pending all through it.
 */
export function isDue(qb: Select, alias: string, records: readonly ClusterProgress[], clock: Instant): string {
  const blind = records.map(ofKeptHistories).flatMap((record) => {
    const scoped = [...new Set(record.spans.flatMap((span) => span.namespace ?? []))];
    return [undefined, ...scoped].flatMap((namespace) =>
      blindGaps(record, namespace, clock).map(({ cluster, from, to }) => ({
        cluster,
        namespace,
        others: namespace === undefined ? scoped : [],
        since: from ?? '-infinity',
        // The cluster rounds its times down to seconds, so what follows a gap closely can seem to lie in it.
        until: to ? `${to.slice(0, 19)}Z` : 'infinity',
      })),
    );
  });
  return `(${alias}.quiet_from IS NULL OR (
    (${alias}.quiet_from > ${alias}.at OR ${alias}.at <= (SELECT known.now FROM clusters known WHERE known.name = ${alias}.cluster))
    AND NOT ${dueUnseen(alias)}
    AND NOT EXISTS (
      SELECT FROM jsonb_to_recordset(${qb.bind(JSON.stringify(blind), 'jsonb')})
        AS gap(cluster text, namespace text, others jsonb, since timestamptz, until timestamptz)
      WHERE ${alias}.rule <> '${WORKLOAD_RULE}' AND gap.cluster = ${alias}.cluster AND gap.since < greatest(${alias}.at, ${alias}.quiet_from)
        AND gap.until > least(${alias}.at, ${alias}.quiet_from)
        AND coalesce(gap.namespace = ${alias}.namespace, gap.namespace IS NULL)
        AND NOT gap.others ? coalesce(${alias}.namespace, ''))))`;
}
