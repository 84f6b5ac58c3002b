// Places a workload's Pods one after another, as the scheduler would.
import { stepOf } from '../explanation/steps.js';
import type { Json } from '../observation.js';
import { workloadOf } from '../pod/summary.js';
import { freeUnits, unitsHeldBy, unitsOf } from '../replay/amounts.js';
import { claimsOf } from '../replay/claims.js';
import type { Candidate, ClusterState, NodeInfo, Tenant } from '../replay/model.js';
import { podTermsOf } from '../replay/pod-terms.js';
import { nominatedAhead, replay } from '../replay/replay.js';
import { fieldsOf } from '../replay/rules.js';

export interface Placed {
  /** How many Pods it asks for. */
  wanted: number;
  fitting: number;
  /** It stopped counting, so more may fit. */
  cutShort: boolean;
  /** With those that fit on their nodes. */
  after: ClusterState;
  /** For a DaemonSet, a node that it should run on and cannot. */
  missedNode?: string;
}

/** These keep a DaemonSet's controller from making a Pod for a node at all. */
const NOT_ITS_NODE: readonly string[] = ['NoMatchingNode', 'NodeDown', 'Cordoned', 'Tainted'];

function tenantOf(pod: Candidate): Tenant {
  const { namespace, labels, requests, priority, affinity, hostPorts = [], owners, volumeClaims } = pod;
  const shape = {
    namespace,
    labels,
    requests,
    priority,
    affinity,
    hostPorts,
    workload: workloadOf(pod),
    owner: owners?.[0]?.name ?? null,
  };
  return { shape, terminating: false, claims: volumeClaims };
}

/** How many more of these Pods a node has the resources for. */
function roomOn(node: NodeInfo, pod: Candidate): number {
  const needs = Object.entries({ ...pod.requests, pods: 1 }).filter(([, amount]) => amount > 0);
  const counts = needs.map(([resource, amount]) => {
    const free = freeUnits(node, resource) - unitsHeldBy(nominatedAhead(pod, node), resource);
    return Math.floor(free / unitsOf({ [resource]: amount }, resource));
  });
  // The replay has let one in, even if the node does not say how many Pods it takes.
  return Math.max(1, Math.min(...counts));
}

function withPods(state: ClusterState, tenant: Tenant, counts: ReadonlyMap<NodeInfo, number>): ClusterState {
  const nodes = state.nodes.map((node) => {
    const added = Array.from({ length: counts.get(node) ?? 0 }, () => ({ ...tenant }));
    return added.length > 0 ? { ...node, tenants: [...node.tenants, ...added] } : node;
  });
  return { ...state, nodes };
}

function openNodes(pod: Candidate, state: ClusterState): NodeInfo[] {
  const { refusals, verdicts } = replay(pod, state);
  if (refusals.length > 0 || pod.gates) return [];
  return verdicts.flatMap(({ node, obstacles }) => (obstacles.length === 0 ? node : []));
}

/** Whether one of its Pods can close a node to the next, other than by filling it. */
function isSociable(pod: Candidate, state: ClusterState): boolean {
  const terms = (['podAffinity', 'podAntiAffinity'] as const).flatMap((kind) => podTermsOf(pod, kind));
  const exclusive = claimsOf(pod, state).some(({ accessModes }) => accessModes?.includes('ReadWriteOncePod'));
  return (
    terms.length > 0 ||
    exclusive ||
    pod.hostPorts !== undefined ||
    JSON.stringify(pod.spread ?? '').includes('DoNotSchedule')
  );
}

/** The emptiest nodes first, one Pod each in turn. */
function spreadOver(nodes: readonly NodeInfo[], pod: Candidate, wanted: number): Map<NodeInfo, number> {
  let open = nodes.map((node) => ({ node, room: roomOn(node, pod) })).sort((a, b) => b.room - a.room);
  const counts = new Map<NodeInfo, number>();
  for (let round = 1, left = wanted; left > 0 && open.length > 0; round++) {
    for (const { node } of open.slice(0, left)) counts.set(node, round);
    left -= open.length;
    open = open.filter(({ room }) => room > round);
  }
  return counts;
}

/** As its controller makes it for one node. */
export function daemonFor(pod: Candidate, node: string): Candidate {
  const nodeSelectorTerms = [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [node] }] }];
  const nodeAffinity = { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } };
  return { ...pod, affinity: { ...(fieldsOf(pod.affinity) as Record<string, Json>), nodeAffinity } };
}

function placeDaemons(pod: Candidate, state: ClusterState): Placed {
  const own = replay(pod, state).verdicts.filter(
    ({ obstacles }) => !obstacles.some((one) => NOT_ITS_NODE.includes(stepOf(one))),
  );
  const open = new Set(openNodes(pod, state));
  const after = withPods(state, tenantOf(pod), new Map([...open].map((node) => [node, 1])));
  const missedNode = own.find(({ node }) => !open.has(node))?.node.name;
  return { wanted: own.length, fitting: open.size, cutShort: false, after, missedNode };
}

/** One replay. `wanted` is null for a DaemonSet. Of Pods that have rules about each other it places one, and is then cut short. */
export function placeReplicas(
  pod: Candidate,
  state: ClusterState,
  wanted: number | null,
  mark: Pick<Tenant, 'onTrial'> = {},
): Placed {
  if (wanted === null) return placeDaemons(pod, state);
  const sociable = isSociable(pod, state);
  const counts = spreadOver(openNodes(pod, state), pod, sociable ? Math.min(1, wanted) : wanted);
  const fitting = [...counts.values()].reduce((sum, count) => sum + count, 0);
  const cutShort = sociable && fitting > 0 && fitting < wanted;
  return { wanted, fitting, cutShort, after: withPods(state, { ...tenantOf(pod), ...mark }, counts) };
}

/** How many rules of affinity and spread it has. Each is tried on every Pod of the cluster. */
export function termCount(pod: Candidate): number {
  const terms = (['podAffinity', 'podAntiAffinity'] as const).flatMap((kind) => podTermsOf(pod, kind));
  return terms.length + (Array.isArray(pod.spread) ? pod.spread.length : 0);
}
