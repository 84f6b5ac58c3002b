import type { FeaturesQuery, RolloutQuery } from '../../../libs/client/api.js';
import type {
  DependentPod,
  FeatureOnRecord,
  PoolOnRecord,
  Rollout,
  RolloutPool,
  RolloutVerdict,
} from '../../../libs/domain/rollout/responses.js';
import type { Columns } from '../../../libs/text/columns.js';
import { queryOf, type QueryFlags } from '../ask/flags.js';
import { withBackend } from '../backend.js';
import { coverageNote, inZone, printResponse, span, table } from '../ask/text.js';
import { EXIT } from '../terminal.js';
import { required } from './flags.js';

export type GateFlags = QueryFlags & Partial<RolloutQuery>;
export type FeaturesFlags = QueryFlags & FeaturesQuery;

const VERDICTS: Record<RolloutVerdict, { words: string; exitCode: number }> = {
  go: { words: 'GO', exitCode: EXIT.yes },
  stop: { words: 'STOP', exitCode: EXIT.no },
  unknown: { words: 'NOT ENOUGH EVIDENCE', exitCode: EXIT.unknown },
};

const POOLS: Columns<RolloutPool> = {
  POOL: ({ pool }) => pool,
  KUBELET: ({ kubeletVersion }) => kubeletVersion,
  NODES: ({ nodes }) => nodes,
  DECLARING: ({ declaring }) => declaring,
  MISSING: ({ missing }) => missing,
  STALE: ({ stale }) => stale,
};

const DEPENDENTS: Columns<DependentPod> = {
  'DEPENDENT POD': ({ namespace, name }) => `${namespace}/${name}`,
  OUTCOME: ({ outcome }) => outcome,
  NODE: ({ node }) => node,
};

function headline({ verdict, rollback, feature, pool, asOf }: Rollout): string {
  const place = pool === null ? '' : ` in pool ${pool}`;
  const time = asOf === null ? '' : inZone(`, as of ${asOf.slice(0, 19)}Z`);
  return `${VERDICTS[verdict].words}: ${rollback ? 'rollback' : 'rollout'} of ${feature}${place}${time}`;
}

function measures({ schedulingRejections, updateRejections, latency: { current, baseline } }: Rollout): string {
  const waits = ({ p95, count }: typeof current): string => `${span(p95)} (n=${count})`;
  return [
    `Scheduling rejections: ${schedulingRejections}`,
    `Update rejections: ${updateRejections ?? 'unknown without an audit log'}`,
    `95th percentile of waits: ${waits(current)}, baseline ${waits(baseline)}`,
  ].join('\n');
}

export async function runGate(flags: GateFlags): Promise<void> {
  const query = { ...queryOf(flags), feature: required('feature', flags.feature) };
  const response = await withBackend(flags, (source) => source.rollout(query));
  const { checks, pools, dependents, rollback } = response;
  const { baselineCoverage } = response.latency;
  // Before the response: a reader that leaves early ends the process, and that must not read as a go.
  process.exitCode = VERDICTS[response.verdict].exitCode;
  printResponse(flags.output, response, () => [
    headline(response),
    checks.map(({ result, message }) => `  ${result.padEnd(7)}  ${message}`).join('\n'),
    pools.length > 0 && table(POOLS, pools),
    response.truncated && `Only the first ${pools.length} rows are listed.`,
    rollback ? dependents.live > 0 && table(DEPENDENTS, dependents.pods) : measures(response),
    rollback && dependents.live > dependents.pods.length && `And ${dependents.live - dependents.pods.length} more.`,
    coverageNote(response.coverage),
    !rollback && baselineCoverage !== null && coverageNote(baselineCoverage, 'in the baseline'),
  ]);
}

const FEATURES: Columns<FeatureOnRecord> = {
  FEATURE: ({ name }) => name,
  DECLARING: ({ declaring, nodes }) => `${declaring}/${nodes}`,
  'NEEDED FOR': ({ neededFor }) => neededFor,
};

const POOL_NAMES: Columns<PoolOnRecord> = {
  POOL: ({ name }) => name,
  LABEL: ({ label }) => label,
  NODES: ({ nodes }) => nodes,
};

export async function runFeatures(flags: FeaturesFlags): Promise<void> {
  const response = await withBackend(flags, (source) => source.features(queryOf(flags)));
  printResponse(flags.output, response, () => [
    response.items.length > 0
      ? table(FEATURES, response.items)
      : 'No node has declared a feature, and no Pod has needed one.',
    response.pools.length > 0 && table(POOL_NAMES, response.pools),
    coverageNote(response.coverage),
  ]);
}
