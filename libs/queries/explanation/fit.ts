import { setImmediate } from 'node:timers/promises';
import { z } from 'zod';
import { PodtrailError } from '../../domain/errors.js';
import { diagnose, type Diagnosis } from '../../domain/explanation/diagnose.js';
import type { Fit, FitAnswer } from '../../domain/explanation/responses.js';
import { unlessUnsure } from '../../domain/explanation/unsure.js';
import type { Proposal, ProposedWorkload } from '../../domain/fit/model.js';
import { daemonFor, type Placed, placeReplicas, termCount } from '../../domain/fit/replicas.js';
import { withStorage } from '../../domain/fit/storage.js';
import type { Candidate, ClusterState } from '../../domain/replay/model.js';
import { podTermsOf } from '../../domain/replay/pod-terms.js';
import { explanationOf } from '../../domain/story/explanation.js';
import { assumptions, fitHeadline } from '../../domain/story/fit.js';
import { schedulerActs } from '../../projections/causes/schedulers.js';
import { objectsAt } from '../../projections/objects/read.js';
import { loadHistory } from '../../projections/state/history.js';
import { momentAt } from '../../projections/state/state.js';
import { grantedNamespaces } from '../access.js';
import { type Scope, scopeOf } from '../coverage.js';
import * as param from '../parameters.js';
import type { QueryContext } from '../query.js';
import { coverageOfReplay, positionOf, shownDiagnosis } from './shown.js';
import { refuseEarlierLife } from './viewpoint.js';

/** For one manifest: replays, times terms, times the cluster's Pods and nodes. A few seconds' work. */
const MAX_TRIALS = 40_000_000;
/** A node costs as much as this many Pods. */
const NODE_WEIGHT = 40;
const MAX_REPLAYS = 2000;
const MAX_TERMS = 32;

export const fitParameters = z.strictObject({
  cluster: param.cluster,
  namespace: param.text('For the objects that name none; `default` by default.').max(63).optional(),
  at: param.time("The instant to ask about; the cluster's now by default.").optional(),
  ...param.page,
});

export type FitParameters = z.output<typeof fitParameters>;

function theCluster({ clusters }: Scope): { name: string; now: string } {
  const [first, ...others] = clusters;
  if (others.length > 0) {
    const names = clusters.map(({ name }) => name).join(', ');
    throw new PodtrailError('BAD_INPUT', `Several clusters are on record. Set cluster to one of: ${names}.`);
  }
  if (!first?.now) throw new PodtrailError('NOT_FOUND', 'No cluster is on record. Import a dump of one, or watch one.');
  return { name: first.name, now: first.now };
}

/** A rule that looks into another namespace would tell, by fitting or not, which labels the Pods there have. */
function refuseForeign({ access }: QueryContext, pod: Candidate): void {
  const granted = grantedNamespaces(access, pod.cluster);
  if (granted === 'all') return;
  if (!granted.includes(pod.namespace))
    throw new PodtrailError('FORBIDDEN', `You may not read the namespace ${pod.namespace}. Name one of your own.`);
  const terms = (['podAffinity', 'podAntiAffinity'] as const).flatMap((kind) => podTermsOf(pod, kind));
  if (
    terms.some(
      ({ namespaces, namespaceSelector }) => namespaceSelector || namespaces.some((name) => !granted.includes(name)),
    )
  ) {
    const remedy = 'Name only your own, and leave out namespaceSelector.';
    throw new PodtrailError('FORBIDDEN', `Its Pod affinity reaches into namespaces that you may not read. ${remedy}`);
  }
}

/** Its controller would own it, and a Deployment would label it with a hash that no Pod has yet. */
function candidateOf({ kind, name, pod }: ProposedWorkload, cluster: string): Candidate {
  if (kind === 'Pod') return { ...pod, cluster };
  const labels = kind === 'Deployment' ? { ...pod.labels, 'pod-template-hash': 'new' } : pod.labels;
  return { ...pod, cluster, labels, owners: [{ kind, name }] };
}

/** Other requests are served between its replays. */
async function place(pod: Candidate, state: ClusterState, wanted: number | null, trials: number): Promise<Placed> {
  const size = state.nodes.reduce(
    (sum, { tenants }) => sum + NODE_WEIGHT + tenants.length,
    Math.min(wanted ?? 0, MAX_REPLAYS),
  );
  const replays = Math.min(MAX_REPLAYS, trials / size / Math.max(1, termCount(pod)));
  await setImmediate();
  let placed = placeReplicas(pod, state, wanted);
  while (placed.cutShort && placed.fitting < replays) {
    await setImmediate();
    const next = placeReplicas(pod, placed.after, placed.wanted - placed.fitting);
    placed = { ...next, wanted: placed.wanted, fitting: placed.fitting + next.fitting };
  }
  return placed;
}

/** A scheduler that never acted may be a typo, or one that is yet to be used. */
function verdictOf(
  { wanted, fitting, cutShort }: Placed,
  { cause, replayed }: Diagnosis,
  acts: boolean,
): boolean | null {
  if (cause) return replayed ? false : null;
  return cutShort || !acts ? null : fitting === wanted;
}

/** The workloads are placed in the manifest's order, each among the Pods of those before it. Nothing is stored. */
export async function fitProposal(context: QueryContext, proposal: Proposal, query: FitParameters): Promise<FitAnswer> {
  const { sql, access } = context;
  const scope = await scopeOf(sql, access, { cluster: query.cluster });
  const { name: cluster, now } = theCluster(scope);
  const moment = await momentAt(sql, cluster, query.at ?? positionOf(query).at ?? now);
  const workloads = proposal.workloads.map((workload) => ({ ...workload, pod: candidateOf(workload, cluster) }));
  for (const { pod } of workloads) {
    if (termCount(pod) > MAX_TERMS)
      throw new PodtrailError(
        'TOO_LARGE',
        `A Pod may have ${MAX_TERMS} rules of Pod affinity and spread. Leave some out.`,
      );
    refuseForeign(context, pod);
    await refuseEarlierLife(context, pod, moment.at);
  }
  const history = await loadHistory(
    sql,
    cluster,
    workloads.map(({ pod }) => ({ moment, candidate: pod })),
  );
  const bringsClaims = proposal.objects.some(({ type }) => type === 'claim');
  const volumes = bringsClaims
    ? (await objectsAt(sql, { cluster, type: 'volume' }, moment)).map(({ object }) => object)
    : [];
  const items: Fit[] = [];
  let nodes: ClusterState['nodes'] | undefined;
  for (const workload of workloads) {
    const { kind, name, replicas } = workload;
    const recorded = history.stateAt(moment, workload.pod);
    const stored = withStorage(workload, proposal.objects, { ...recorded, nodes: nodes ?? recorded.nodes }, volumes);
    const { pod } = stored;
    const acts = pod.scheduler === undefined || (await schedulerActs(sql, cluster, pod.scheduler));
    const placed = await place(pod, stored.state, replicas, MAX_TRIALS / workloads.length);
    const { wanted, fitting, missedNode, cutShort } = placed;
    // It is about the first Pod that would not fit or, if all would, the first of all.
    const candidate = missedNode ? daemonFor(pod, missedNode) : pod;
    const state = { ...(fitting < wanted && !cutShort ? placed.after : stored.state), source: recorded.source };
    const diagnosed = {
      candidate,
      state,
      diagnosis: unlessUnsure(diagnose(candidate, state, { failure: null }), state),
    };
    const { facts, page } = await shownDiagnosis(context, diagnosed, query);
    const when = moment.at === now ? { present: true } : { since: moment.at, until: moment.at };
    const coverage = coverageOfReplay(scope, diagnosed, { ...when, resources: [] });
    const fits = verdictOf(placed, diagnosed.diagnosis, acts);
    const outcome = { kind, namespace: pod.namespace, name, replicas: wanted, fitting, fits };
    const explanation = explanationOf({ ...facts, coverage }, fitHeadline({ ...facts, ...outcome }, pod.scheduler));
    explanation.story.sections.push(...assumptions(stored, facts, items.length));
    items.push({ ...outcome, ...explanation, ...page });
    nodes = placed.after.nodes;
  }
  const verdicts = items.map(({ fits }) => fits);
  return { fits: verdicts.includes(false) ? false : verdicts.includes(null) ? null : true, items };
}
