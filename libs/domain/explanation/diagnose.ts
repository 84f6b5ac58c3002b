import { unitsHeldBy } from '../replay/amounts.js';
import { checkOf } from '../replay/check.js';
import type { Candidate, ClusterState, NodeVerdict, Tenant } from '../replay/model.js';
import { replay } from '../replay/replay.js';
import { countedAsVolcano, isPlacedByVolcano } from '../replay/volcano.js';
import {
  type Failure,
  gatedCause,
  mayLack,
  NO_NODES,
  noSchedulerCause,
  provisioningCause,
  refusalCause,
  saidCause,
} from './causes/before-nodes.js';
import { funnelOf, type Stage } from './funnel.js';
import { lastStepCause } from './causes/last-step.js';
import { fullOfUnseenPods } from './causes/unseen-tenants.js';
import { causeWith, type Check, type Difference, type FunnelStep, type PodCause } from './model.js';
import { obstaclesAt } from './steps.js';
import { distinct } from './terms.js';
import { traitOf } from './traits.js';

/** What the record says of the scheduler at that moment. */
export interface Said {
  /** Null if the moment is not one of a failure. */
  failure: Failure | null;
  /** False only if the record shows that the scheduler which the Pod names never acted. */
  schedulerActs?: boolean;
}

export interface Diagnosis {
  check: Check;
  differences: Difference[];
  /** Null if nothing kept it from a node. */
  cause: PodCause | null;
  /** Whether the cause is the replay's own. If not, the nodes' obstacles may not be what the scheduler saw. */
  replayed: boolean;
  /** The Pods that stood in its way on the cause's node. */
  inTheWay: Tenant[];
  funnel: FunnelStep[];
  /** Closest first. */
  verdicts: NodeVerdict[];
  notReplayed: string[];
}

/** These failures are not about any node, so full nodes beside them are not their cause. */
const NOT_OF_NODES = ['Quota', 'BindError'];

/**
 * Counts often differ by a node that was just joining or leaving. The cause stands only if the difference cannot touch
 * it: both sides saw the same kinds of obstacle, the same on the nodes that decide, and no node is missing that might match.
 */
function leavesCauseAlone(differences: readonly Difference[], deciding: readonly NodeVerdict[]): boolean {
  const categories = new Set(deciding.map(({ obstacles }) => obstacles[0]?.category));
  const counted = differences.filter(({ category }) => category !== null);
  return (
    counted.length > 0 &&
    counted.every(
      ({ category, scheduler, replay }) =>
        scheduler > 0 &&
        replay > 0 &&
        !categories.has(category!) &&
        (scheduler < replay || category === 'NodeAffinity'),
    )
  );
}

/**
 * The scheduler looks at cordons and taints before the selector. So when a node of another pool is closed or opened, as
 * often happens between a failure and a dump, it only moves from one count to the other.
 */
function movesOnlyStrangers(differences: readonly Difference[], verdicts: readonly NodeVerdict[]): boolean {
  const unmatched = differences.find(({ category }) => category === 'NodeAffinity');
  const closed = differences.find(({ category }) => category === 'Taint' || category === 'NodeUnschedulable');
  if (differences.length !== 2 || !unmatched || !closed) return false;
  const moved = closed.replay - closed.scheduler;
  const strangers = verdicts.filter(
    ({ obstacles }) =>
      obstacles[0]?.category === closed.category && obstacles.some(({ category }) => category === 'NodeAffinity'),
  );
  return unmatched.scheduler - unmatched.replay === moved && moved <= strangers.length;
}

function tenantsInTheWay({ step, dropped }: Stage, { node, resource }: PodCause): Tenant[] {
  const verdict = dropped.find((each) => each.node.name === node)!;
  if (step !== 'Full') return distinct(obstaclesAt(verdict, step).flatMap(({ tenants = [] }) => tenants));
  const share = (tenant: Tenant): number => unitsHeldBy([tenant], resource!);
  return verdict.node.tenants.filter(share).sort((a, b) => share(b) - share(a));
}

/** Why a Pod had no node, as far as the replay and the scheduler's own words bear each other out. */
export function diagnose(pod: Candidate, state: ClusterState, { failure, schedulerActs }: Said): Diagnosis {
  const replayed = replay(pod, state);
  const { refusals, notReplayed } = replayed;
  const { check, differences } = checkOf(
    failure && isPlacedByVolcano(pod) ? countedAsVolcano(replayed, failure.reasons ?? []) : replayed,
    failure && { reasons: failure.reasons ?? [], totalNodes: failure.totalNodes ?? null },
  );
  const { verdicts, stages } = funnelOf(replayed.verdicts);
  const funnel: FunnelStep[] = [
    { kind: null, nodes: verdicts.length, text: 'in all' },
    ...stages.map((stage) => ({
      kind: stage.step,
      nodes: stage.left.length,
      text: traitOf(stage, pod, stage.left.length, 'present'),
    })),
  ];
  const found = (cause: PodCause | null, own = true, inTheWay: Tenant[] = []): Diagnosis => ({
    check,
    differences,
    cause,
    replayed: own,
    inTheWay,
    funnel,
    verdicts,
    notReplayed,
  });
  const said = (failure: Failure): Diagnosis => found(saidCause(failure, pod, state), false);

  if (pod.gates && !failure) return found(gatedCause(pod.gates));
  if (schedulerActs === false && !failure) return found(noSchedulerCause(pod.scheduler ?? 'default-scheduler'));
  const last = stages.at(-1)?.left.length === 0 ? stages.at(-1) : undefined;
  if (failure && check !== 'agrees') {
    const stands =
      check === 'differs'
        ? last &&
          refusals.length === 0 &&
          (leavesCauseAlone(differences, last.dropped) || movesOnlyStrangers(differences, verdicts))
        : !NOT_OF_NODES.includes(failure.blocker?.category ?? '') && !mayLack(state, 'nodes');
    if (!stands) {
      const full = refusals.length === 0 && fullOfUnseenPods(pod, verdicts, stages, differences);
      return full ? found(full, false) : said(failure);
    }
  }
  if (refusals[0]) return found(refusalCause(refusals[0], state));
  if (verdicts.length === 0) {
    if (!mayLack(state, 'nodes')) return found(NO_NODES);
    return failure ? said(failure) : found(causeWith('Other', 'no node is on record for that time'), false);
  }
  if (!last) return failure ? said(failure) : found((pod.uid && provisioningCause(pod, state)) || null);
  const cause = lastStepCause(stages, pod, state);
  return found(cause, true, tenantsInTheWay(last, cause));
}
