import type { ClusterInfo } from '../../domain/responses.js';
import { FINDING_KINDS } from '../../domain/finding.js';
import type { Severity } from '../../domain/findings/model.js';
import { NO_KEY } from '../../domain/stats/responses.js';
import type { Percentiles } from '../../domain/stats/percentiles.js';
import { proportion } from '../../domain/stats/inference.js';
import { addSeconds, type Instant, later } from '../../domain/time.js';
import { type Scope, scopeOf } from '../coverage.js';
import { shownFindings } from '../findings.js';
import { POD_LOST_AT } from '../../projections/last-seen.js';
import type { Sql } from '../../db/sql.js';
import { countsAgainst, WAITED, waitPercentiles, waitWindow } from './waits.js';

const WINDOW_SECONDS = 3600;
/** In a busier cluster the window shrinks, so that a scrape's cost has a bound. */
const MAX_RECENT_PODS = 20_000;
const THRESHOLDS = [1, 5, 30, 60, 300, 900];
const QUANTILES = { p50: '0.5', p90: '0.9', p95: '0.95', p99: '0.99' } as const;
const SEVERITIES: readonly Severity[] = ['info', 'warning', 'critical'];

/** Each with what it reads when there is nothing to measure. Anyone may read /metrics, so no label names a tenant. */
export const GAUGES = {
  podtrail_wait_seconds: ['Creation to bind, of recent Pods.', NaN],
  podtrail_wait_by_blocker_seconds: ['Creation to bind, of recent Pods, by their main blocker.', NaN],
  podtrail_wait_by_cause_seconds: ['Creation to bind, of recent Pods, by their main cause.', NaN],
  podtrail_wait_within_ratio: ['The share of recent Pods that were bound within the threshold, in seconds.', NaN],
  podtrail_wait_phase_seconds: ['Time that recent Pods have spent in each phase, summed.', 0],
  podtrail_recent_pods: [`Pods created in the last hour, up to about ${MAX_RECENT_PODS}.`, 0],
  podtrail_waiting_pods: ['Pods that wait for a node now.', 0],
  podtrail_oldest_waiting_pod_seconds: ['The longest wait that still lasts.', 0],
  podtrail_findings: ['Findings on record.', 0],
} as const;

export interface Sample {
  gauge: keyof typeof GAUGES;
  labels: Record<string, string>;
  value: number | null;
}

const labelOf = (key: string | null): string => (key === null || key === NO_KEY ? 'none' : key);

const NTH_NEWEST = `
  SELECT created_at FROM pods WHERE cluster = $1 AND created_at >= $2 ORDER BY created_at DESC OFFSET ${MAX_RECENT_PODS - 1} LIMIT 1`;

const SHARES = `
  SELECT threshold, ${countsAgainst('threshold')}
  FROM (SELECT p.outcome, p.wait_known, ${WAITED} AS waited FROM pods p JOIN clusters c ON c.name = p.cluster
    WHERE p.cluster = $1 AND p.created_at >= $2 OFFSET 0) pod, unnest($3::float8[]) AS threshold
  GROUP BY threshold`;

async function recentSamples(sql: Sql, scope: Scope, cluster: string, now: Instant): Promise<Sample[]> {
  const hourAgo = later(addSeconds(now, -WINDOW_SECONDS), '1970-01-02T00:00:00.000000Z');
  const since = (await sql.query<{ created_at: Instant }>(NTH_NEWEST, [cluster, hourAgo]))[0]?.created_at ?? hourAgo;
  const { total, items } = await waitWindow(sql, 'all', scope, { cluster, since, groupBy: 'blocker' });
  const byCause = await waitPercentiles(sql, 'all', scope, { cluster, since, groupBy: 'cause' });
  type Share = { threshold: number; within: number; beyond: number };
  const shares = await sql.query<Share>(SHARES, [cluster, since, THRESHOLDS]);
  const quantiles = (gauge: Sample['gauge'], figures: Percentiles, labels = {}): Sample[] =>
    Object.entries(QUANTILES).map(([field, quantile]) => ({
      gauge,
      labels: { ...labels, quantile },
      value: figures[field as keyof typeof QUANTILES],
    }));
  return [
    { gauge: 'podtrail_recent_pods', labels: {}, value: total.count },
    ...quantiles('podtrail_wait_seconds', total),
    ...items.flatMap((item) => quantiles('podtrail_wait_by_blocker_seconds', item, { blocker: labelOf(item.key) })),
    ...byCause.flatMap((item) => quantiles('podtrail_wait_by_cause_seconds', item, { cause: labelOf(item.key) })),
    ...shares.map(({ threshold, within, beyond }): Sample => ({
      gauge: 'podtrail_wait_within_ratio',
      labels: { threshold: String(threshold) },
      value: proportion(within, within + beyond).value,
    })),
    ...total.phases.map(({ phase, category, seconds }): Sample => ({
      gauge: 'podtrail_wait_phase_seconds',
      labels: { phase, blocker: labelOf(category) },
      value: seconds,
    })),
  ];
}

const WAITING = `
  SELECT p.summary -> 'phases' -> -1 ->> 'phase' AS phase, p.summary -> 'phases' -> -1 ->> 'category' AS category,
    count(*) AS pods, max(${WAITED}) AS longest
  FROM pods p JOIN clusters c ON c.name = p.cluster
  WHERE p.cluster = $1 AND p.outcome = 'Pending' AND ${POD_LOST_AT} IS NULL GROUP BY 1, 2`;

async function waitingSamples(sql: Sql, cluster: string): Promise<Sample[]> {
  type Row = { phase: string; category: string | null; pods: number; longest: number };
  const rows = await sql.query<Row>(WAITING, [cluster]);
  // One series is always there, so that a sum over a quiet cluster is 0 and not absent.
  if (!rows.some(({ phase }) => phase === 'queued'))
    rows.push({ phase: 'queued', category: null, pods: 0, longest: 0 });
  const oldest = Math.max(...rows.map(({ longest }) => longest));
  return [
    { gauge: 'podtrail_oldest_waiting_pod_seconds', labels: {}, value: oldest },
    ...rows.map(({ phase, category, pods }): Sample => ({
      gauge: 'podtrail_waiting_pods',
      labels: { phase, blocker: labelOf(category) },
      value: pods,
    })),
  ];
}

/** Every kind is there from the start, so that an alert on a rise sees the first finding. */
async function findingSamples(sql: Sql, scope: Scope, cluster: string): Promise<Sample[]> {
  const rows = await shownFindings(sql, 'all', scope, { cluster })
    .select('kind, severity, count(*) AS count')
    .groupBy('kind, severity')
    .rows<{ kind: string; severity: Severity; count: number }>();
  return FINDING_KINDS.flatMap((kind) =>
    SEVERITIES.map((severity): Sample => ({
      gauge: 'podtrail_findings',
      labels: { kind, severity },
      value: rows.find((row) => row.kind === kind && row.severity === severity)?.count ?? 0,
    })),
  );
}

async function clusterSamples(sql: Sql, scope: Scope, { name: cluster, now }: ClusterInfo): Promise<Sample[]> {
  const samples = [
    ...(now ? await recentSamples(sql, scope, cluster, now) : []),
    ...(await waitingSamples(sql, cluster)),
    ...(await findingSamples(sql, scope, cluster)),
  ];
  return samples.map((sample) => ({ ...sample, labels: { cluster, ...sample.labels } }));
}

export async function readSamples(sql: Sql): Promise<Sample[]> {
  const scope = await scopeOf(sql, 'all');
  const samples: Sample[] = [];
  for (const cluster of scope.clusters) samples.push(...(await clusterSamples(sql, scope, cluster)));
  return samples;
}
