import { groupBy } from '../collections.js';
import { workloadOf } from '../pod/summary.js';
import type { Candidate, ClusterState, NodeInfo, NodeVerdict, Tenant } from '../replay/model.js';
import { replay } from '../replay/replay.js';
import { mayLack } from './causes/before-nodes.js';
import { addNode, type Change, PROPOSERS } from './changes.js';
import type { Diagnosis } from './diagnose.js';
import type { CauseKind, Remedy } from './model.js';
import { type Step, stepOf, STEPS } from './steps.js';
import { allOf } from './terms.js';

/** `tenants` are the Pods to remove. Which of them may be named depends on the caller. */
export type FoundRemedy = Remedy & { tenants?: Tenant[] };

const MOST_REMEDIES = 4;
/** Each is a replay. */
const MOST_TRIALS = 6;

/** To change what a Pod selects or how large it is helps only where that was the trouble. Else it would be another Pod. */
const ONLY_AS_CAUSE: readonly Step[] = ['NoMatchingNode', 'TooLarge'];

const HELPED_BY_A_NODE: readonly CauseKind[] = [
  'NodeDown',
  'Cordoned',
  'PodAntiAffinity',
  'PortTaken',
  'Full',
  'Fragmented',
];

function changed(state: ClusterState, { node, added, without }: Change): ClusterState {
  const stays = (tenant: Tenant): boolean => !without!.includes(tenant);
  const after = (before: NodeInfo): NodeInfo => {
    if (before.name === node?.name) return node;
    if (!without || (before.tenants.every(stays) && before.nominated.every(stays))) return before;
    return { ...before, tenants: before.tenants.filter(stays), nominated: before.nominated.filter(stays) };
  };
  return node || added || without ? { ...state, nodes: [...state.nodes.map(after), ...(added ? [added] : [])] } : state;
}

function fits(pod: Candidate, state: ClusterState, name: string): boolean {
  const { refusals, verdicts } = replay(
    pod,
    state,
    state.nodes.filter((node) => node.name === name),
  );
  return refusals.length === 0 && verdicts.some(({ obstacles }) => obstacles.length === 0);
}

/** For each step, the closest node that nothing else stops. */
function* changesOfNodes(
  pod: Candidate,
  verdicts: readonly NodeVerdict[],
  kind: CauseKind,
): Generator<[NodeInfo, Change]> {
  for (const step of STEPS.toReversed()) {
    if (ONLY_AS_CAUSE.includes(step) && step !== kind) continue;
    // A request that is too large for one resource may be short of another too, and the same change mends both.
    const isOwn = (own: Step): boolean => own === step || (step === 'TooLarge' && own === 'Full');
    const stopped = verdicts.filter(({ obstacles }) => obstacles.length > 0 && obstacles.map(stepOf).every(isOwn));
    // Different taints have different owners, and either may be the one to give way.
    const alike = groupBy(stopped, ({ obstacles }) => step === kind && step === 'Tainted' && obstacles[0]!.taint);
    for (const [{ node, obstacles }] of [...alike.values()] as [NodeVerdict][]) {
      for (const change of PROPOSERS[step].flatMap((propose) => propose(obstacles, pod, node)))
        if (change) yield [node, change];
    }
  }
  if (HELPED_BY_A_NODE.includes(kind)) yield [verdicts[0]!.node, addNode(verdicts[0]!.node)];
}

function changeBeforeNodes(
  pod: Candidate,
  state: ClusterState,
  { kind, claim }: NonNullable<Diagnosis['cause']>,
): Change | undefined {
  if (pod.gates?.includes(KUEUE_GATE)) return undefined;
  if (kind === 'Gated')
    return { remedy: { kind: 'RemoveGates', message: `remove the gate ${allOf(pod.gates ?? [])}` } };
  if (kind !== 'ClaimUnbound' || !claim) return undefined;
  const volumeClaims = pod.volumeClaims?.filter((name) => name !== claim);
  const isMissing = !state.claims.has(claim) && !mayLack(state, 'claims');
  const message = isMissing ? `create the claim ${claim}` : `give the claim ${claim} a volume`;
  return {
    remedy: { kind: 'BindClaim', message, claim },
    pod: { ...pod, volumeClaims },
  };
}

/** Only Kueue may lift it. */
export const KUEUE_GATE = 'kueue.x-k8s.io/admission';

function isFilledByItsGang(pod: Candidate, { tenants }: NodeInfo, resource: string | null): boolean {
  const workload = pod.groups && workloadOf(pod);
  const holders = resource === null ? [] : tenants.filter(({ shape }) => shape.requests?.[resource]);
  return (
    !!workload &&
    holders.length > 0 &&
    holders.every(({ shape }) => shape.namespace === pod.namespace && shape.workload === workload)
  );
}

/** Its fellow members would take the room that these make, or are themselves what is in the way. */
const UNDONE_BY_ITS_GANG: readonly string[] = ['LowerRequest', 'FreeRoom', 'RemovePods'];

/** None where the scheduler saw things otherwise, since the replay could then show nothing. */
export function remediesOf(pod: Candidate, state: ClusterState, diagnosis: Diagnosis): FoundRemedy[] {
  const { cause, check, replayed, verdicts } = diagnosis;
  if (!cause || !replayed || check === 'differs' || verdicts.length === 0) return [];
  const early = changeBeforeNodes(pod, state, cause);
  if (!early && cause.node === null) return [];
  const changes: Iterable<[NodeInfo, Change]> = early
    ? [[verdicts[0]!.node, early]]
    : changesOfNodes(pod, verdicts, cause.kind);
  const remedies: FoundRemedy[] = [];
  let trials = 0;
  for (const [node, change] of changes) {
    if (
      UNDONE_BY_ITS_GANG.includes(change.remedy.kind) &&
      (state.onTrial || isFilledByItsGang(pod, node, cause.resource))
    )
      continue;
    if (fits(change.pod ?? pod, changed(state, change), (change.added ?? node).name))
      remedies.push({ ...change.remedy, node: node.name, ...(change.without && { tenants: change.without }) });
    if (++trials === MOST_TRIALS || remedies.length === MOST_REMEDIES) break;
  }
  return remedies;
}
