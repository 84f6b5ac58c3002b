import type { Obstacle } from '../replay/model.js';
import { parseSelector } from '../selector.js';
import { by } from '../story/sentences.js';
import { listed, nodeLink, say } from '../story/words.js';
import { addSeconds } from '../time.js';
import { stepOf } from './steps.js';
import { joining, openedBy } from './turns-nodes.js';
import { arrival, departure, neighbourName, removedBy } from './turns-pods.js';
import { suppliedBy } from './turns-storage.js';
import {
  type ChangeOfNode,
  type Happening,
  happening,
  type Happenings,
  isBy,
  latest,
  type Neighbour,
  type Pasts,
  type StorageChange,
  type Wait,
} from './turns.js';

export interface EndedFacts extends Wait {
  /** Those of the node that it was bound to, oldest first. */
  nodeChanges: readonly ChangeOfNode[];
  /** The Pods that left that node, or stopped standing in its way there, while it waited. */
  departures: readonly Neighbour[];
  /** The Pods of its namespace that were bound meanwhile, if one of its rules asks for company. */
  company: readonly Neighbour[];
  storage: readonly StorageChange[];
  pasts: Pasts;
}

/** In seconds. Of the Pods that left this close together, the largest made the room. */
const TOGETHER = 30;

/** What kept it off the node that it got in the end. Where the replay is silent, a resource that it last lacked. */
export function obstaclesOvercome({ pod, verdicts }: Wait): Obstacle[] {
  const known = verdicts.find(({ node }) => node.name === pod.node)?.obstacles ?? [];
  const { category, resource } = pod.lastBlocker ?? {};
  const lastLacked = category === 'InsufficientResource' && resource && !known.some((own) => own.resource === resource);
  return lastLacked ? [...known, { category, resource }] : known;
}

function roomMade(obstacle: Obstacle, { pod, departures, pasts }: EndedFacts): Happening | undefined {
  const { resource, tenants = [] } = obstacle;
  const inTheWay = new Set(tenants.map((tenant) => tenant.pod?.uid));
  const share = ({ uid, node, requests }: Neighbour): number => {
    if (stepOf(obstacle) !== 'Full') return Number(inTheWay.has(uid));
    return node !== pod.node ? 0 : resource === 'pods' ? 1 : (requests[resource!] ?? 0);
  };
  const gone = departures.filter((other) => share(other) > 0 && isBy(other.endedAt!, pod.boundAt!));
  const last = latest(gone.map((other) => ({ at: other.endedAt! })));
  const together = gone.filter(({ endedAt }) => endedAt! >= addSeconds(last!.at, -TOGETHER));
  const [largest] = together.sort((a, b) => share(b) - share(a));
  return largest && departure(largest, pasts);
}

/** A Pod that its affinity asks for came to its domain, or one that its spread rule counts came to another. */
function companyCame(obstacle: Obstacle, { company, verdicts }: EndedFacts): Happening | undefined {
  const { category, key, found, wanted } = obstacle;
  if ((category !== 'PodAffinity' && category !== 'TopologySpread') || !key || !found || !wanted) return undefined;
  const domains = new Map(verdicts.map(({ node }) => [node.name, node.labels[key]]));
  const came = company
    .filter(({ node }) => (domains.get(node!) === found) === (category === 'PodAffinity'))
    .filter(({ labels }) => isSelected(wanted, labels))
    .map(arrival);
  return latest(came);
}

export function isSelected(selector: string, labels: Neighbour['labels']): boolean {
  try {
    return parseSelector(selector).every(
      ({ key, values, negated }) =>
        (Object.hasOwn(labels, key) && (values?.includes(labels[key]!) ?? true)) !== negated,
    );
  } catch {
    // The rule came from a file, and the API server would have refused it.
    return false;
  }
}

function preemption({ pod, departures }: EndedFacts): Happening | undefined {
  const victims = departures.filter(({ end }) => end?.kind === 'Preempted' && end.preemptorUid === pod.uid);
  const last = latest(victims.map(({ end }) => end));
  const shown = victims.filter(({ hidden }) => !hidden);
  const whom =
    shown.length > 0
      ? listed(shown.map(neighbourName), victims.length)
      : victims.length > 1
        ? 'Pods that you may not see'
        : 'a Pod that you may not see';
  return last && happening('Preemption', last, say`It preempted ${whom} on ${nodeLink(pod.node!)}`, { node: pod.node });
}

function letIn(facts: EndedFacts): Happenings {
  const { pod, at, cause, entries, verdicts } = facts;
  const during = (change: { at: string }): boolean => isBy(at, change.at) && isBy(change.at, pod.boundAt!);
  const nodeChanges = facts.nodeChanges.filter(during);
  const wasThere = verdicts.some(({ node }) => node.name === pod.node);
  const joined = nodeChanges.findLast((change) => change.kind === 'NodeAdded' && (!wasThere || change.at > at));
  const ungated = entries.findLast(({ kind }) => kind === 'Ungated');
  const obstacles = obstaclesOvercome(facts);
  const cleared = obstacles.flatMap((obstacle) => [roomMade(obstacle, facts) ?? companyCame(obstacle, facts)]);
  const onNode =
    preemption(facts) ?? (joined ? joining(joined) : latest([openedBy(obstacles, nodeChanges), ...cleared]));
  const early =
    cause.kind === 'Gated' && ungated
      ? [happening('Ungated', ungated, say`Its last gate was removed${by(ungated.actor)}`)]
      : suppliedBy(facts.storage.filter(during), pod);
  // A node that happened to join while a gate or a claim held the Pod did not let it in.
  if (!onNode || (early[0] && onNode.at < early[0].at && cause.node === null)) return early;
  return early[0] && early[0].at > onNode.at ? [...early, onNode] : [onNode, ...early];
}

/** What closed the wait: the last change that cleared its way to its node, or that for which it was deleted. */
export function endedBy(facts: EndedFacts): Happenings {
  const { pod, entries, pasts } = facts;
  if (pod.outcome === 'Bound') return pod.via === 'external' || !pod.node ? [] : letIn(facts);
  const cancelled = entries.find(({ kind }) => kind === 'Cancelled');
  const change = cancelled && removedBy(pod, pasts, cancelled.at);
  return change ? [change] : [];
}
