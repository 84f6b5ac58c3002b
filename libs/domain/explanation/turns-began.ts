import { groupBy } from '../collections.js';
import type { NodeState } from '../node/model.js';
import type { Candidate, ClusterState, NodeVerdict } from '../replay/model.js';
import { replay } from '../replay/replay.js';
import { podLink } from '../story/name-lookup.js';
import { say } from '../story/words.js';
import { secondsBetween } from '../time.js';
import { FAREWELLS, obstaclesAt, type Step, stepOf, stepOfTaint, taintKey } from './steps.js';
import { isSelected } from './turns-ended.js';
import { closedBy, nodeHappening } from './turns-nodes.js';
import { departure, isDeletion, type Loss, lossOf, madeBy, removedBy } from './turns-pods.js';
import { storageHappening } from './turns-storage.js';
import {
  type ChangeOfNode,
  type Happening,
  type Happenings,
  isBy,
  isJustBefore,
  latest,
  type Neighbour,
  pastKey,
  type Pasts,
  RECENT,
  type StorageChange,
  type Wait,
} from './turns.js';

export interface BeganFacts extends Wait {
  /** Oldest first. */
  nodeChanges: readonly ChangeOfNode[];
  /** The removals of nodes that would have taken it, had they been there and empty. */
  removals: readonly ChangeOfNode[];
  /** The Pods that had lately come to stand in its way. */
  arrivals: readonly Neighbour[];
  /** The Pods of its namespace that had lately left their nodes, the latest first, if its Pod affinity is the cause. */
  departures: readonly Neighbour[];
  /** The Pod that it replaced; then the one that that Pod's preemptor replaced, and so on. */
  losses: readonly Loss[];
  storage: readonly StorageChange[];
  pasts: Pasts;
}

const CLOSED: readonly string[] = ['NodeDown', 'Cordoned', 'Tainted'] satisfies Step[];

const LED_BY_A_CLOSING = [...CLOSED, 'NoMatchingNode', 'VolumeUnreachable', 'FeatureMissing', 'PodAffinity'];

export const isClosure = (kind: string): boolean => CLOSED.includes(kind);

/** With only those obstacles that a change of the node could have brought, the nodes that might have taken it before. */
function suspects({ cause, verdicts, finalists }: Wait): NodeVerdict[] {
  if (isClosure(cause.kind))
    return finalists.map((verdict) => ({ ...verdict, obstacles: obstaclesAt(verdict, cause.kind as Step) }));
  // A node with a second kind of obstacle would not have taken it anyway.
  return verdicts.filter(({ obstacles }) => {
    const steps = new Set(obstacles.map(stepOf).map((step) => (isClosure(step) ? 'closed' : step)));
    return steps.size === 1 && !steps.has('Full');
  });
}

/** Of some nodes that are gone, those that would have taken it as they were before they were drained or died. */
export function wouldHaveTaken(pod: Candidate, state: ClusterState, gone: readonly NodeState[]): string[] {
  if (gone.length === 0) return [];
  const restored = gone.map((node) => {
    const taints = node.taints.filter(
      (taint) => stepOfTaint(taint) === 'Tainted' && !FAREWELLS.includes(taintKey(taint)),
    );
    return { ...node, taints, cordoned: false, ready: true, tenants: [], nominated: [] };
  });
  const { verdicts } = replay(pod, { ...state, nodes: [...restored, ...state.nodes] });
  return verdicts.slice(0, gone.length).flatMap(({ node, obstacles }) => (obstacles.length === 0 ? node.name : []));
}

function nodeSide(facts: BeganFacts): Happening | undefined {
  const { at, cause, removals } = facts;
  const changes = groupBy(
    facts.nodeChanges.filter((change) => isBy(change.at, at)),
    ({ node }) => node,
  );
  const closings = suspects(facts).flatMap((verdict) => closedBy(verdict, changes.get(verdict.node.name) ?? []) ?? []);
  if (isClosure(cause.kind)) return latest(closings);
  // The Pod that it replaced may still hold the room there, so that node need not be among the suspects.
  const former = facts.verdicts.find(({ node }) => node.name === facts.losses[0]?.lost.node);
  const obstacles = former?.obstacles.filter((obstacle) => isClosure(stepOf(obstacle))) ?? [];
  const expulsion = former && closedBy({ ...former, obstacles }, changes.get(former.node.name) ?? []);
  if (expulsion) return expulsion;
  const all = [...closings, ...removals.map((change) => nodeHappening('NodeRemoved', change))];
  return latest(all.filter((each) => isJustBefore(each.at, at, RECENT)));
}

/** Whether it would have had the node, but for these Pods. */
function madeTheDifference(pods: readonly Neighbour[], { node, obstacles }: NodeVerdict): boolean {
  const uids = new Set(pods.map(({ uid }) => uid));
  const here = pods.filter((pod) => pod.node === node.name);
  return obstacles.every((obstacle) => {
    const { resource, requested = 0, free = 0, tenants = [] } = obstacle;
    if (stepOf(obstacle) !== 'Full') return tenants.length > 0 && tenants.every(({ pod }) => pod && uids.has(pod.uid));
    const taken = here.reduce((sum, { requests }) => sum + (resource === 'pods' ? 1 : (requests[resource!] ?? 0)), 0);
    return free + taken + 1e-6 >= requested;
  });
}

/** The latest change of another workload whose new Pods took its place. */
function holderSide({ pod, arrivals, finalists, pasts }: BeganFacts): Happening | undefined {
  const made = arrivals
    .filter((other) => !other.hidden && pastKey(other) !== pastKey(pod))
    .map((other) => ({ other, change: madeBy(other, pasts) }));
  const changes = [...groupBy(made, ({ other, change }) => `${pastKey(other)} ${change?.at}`).values()];
  return latest(
    changes.map((same) => {
      const pods = same.map(({ other }) => other);
      return finalists.some((verdict) => madeTheDifference(pods, verdict)) ? same[0]!.change : undefined;
    }),
  );
}

/** The last Pod to leave of those that would have met its affinity on one of these nodes. */
function companyLeft({ at, departures, finalists, verdicts, pasts }: BeganFacts): Happening | undefined {
  if (departures.length === 0) return undefined;
  const wants = finalists.flatMap((verdict) => obstaclesAt(verdict, 'PodAffinity'));
  const nodes = new Map(verdicts.map(({ node }) => [node.name, node]));
  const wasWanted = ({ node, labels }: Neighbour): boolean =>
    wants.some(
      ({ key = '', found, wanted }) => wanted && nodes.get(node!)?.labels[key] === found && isSelected(wanted, labels),
    );
  const last = departures.find((other) => isBy(other.endedAt!, at) && wasWanted(other));
  return last && departure(last, pasts);
}

/** A rollout or a scale-down deletes Pods as a matter of course. */
function isOwnDoing({ lost }: Loss, pasts: Pasts): boolean {
  const { at, actor } = lost.end!;
  return (
    isDeletion(lost.end) && (/-controller$/.test(actor?.user ?? '') || (!actor?.user && !!removedBy(lost, pasts, at)))
  );
}

/** Why there was a Pod to place. */
function origin({ pod, losses, pasts }: BeganFacts): Happenings {
  const made = madeBy(pod, pasts);
  const chain = losses.map((loss, index) => {
    const subject = losses[index - 1]?.preemptor;
    return lossOf(loss, subject ? say`Pod ${podLink(subject)} had itself` : say`The Pod`);
  });
  if (!chain[0] || isOwnDoing(losses[0]!, pasts) || (made && made.at > chain[0].at)) return made ? [made] : [];
  const first = losses.at(-1)!.preemptor;
  const root = first && !first.hidden ? madeBy(first, pasts) : undefined;
  return root ? [...chain, root] : chain;
}

/** What opened the wait: a change that closed a node, else what made the Pod, else what took its room. */
export function beganBy(facts: BeganFacts): Happenings {
  const { pod, at, storage } = facts;
  const deletion = latest(storage.filter((change) => change.what === 'deleted' && isBy(change.at, at)));
  const closed = companyLeft(facts) ?? nodeSide(facts) ?? (deletion && storageHappening(deletion, pod));
  const [own, holder] = [origin(facts), holderSide(facts)];
  const isNews = closed && (closed.kind !== 'Tainted' || secondsBetween(closed.at, pod.createdAt) <= RECENT);
  // Where room was short, another node's closing leads only if that is what put the Pod out, or came while it waited.
  const leads =
    isNews &&
    (LED_BY_A_CLOSING.includes(facts.cause.kind) || closed.node === own[0]?.node || closed.at > pod.createdAt);
  return (leads ? [closed, ...own, holder] : [...own, holder, closed]).filter((each) => each !== undefined);
}
