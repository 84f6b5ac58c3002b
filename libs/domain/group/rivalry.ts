import type { Refusal } from '../gang/refusals.js';
import type { ObjectOf } from '../objects/model.js';
import type { Labels } from '../observation.js';
import { hasQueues, type QueueObject } from '../queue/model.js';
import type { Candidate } from '../replay/model.js';
import { requiredNodesOf, selectsNode } from '../replay/selectors.js';
import { repels } from '../replay/tolerations.js';
import { addSeconds, type Instant, NEVER } from '../time.js';
import type { GroupReason } from './model.js';
import type { GroupSystem } from './observation.js';

/** One generation of a group, as it competes with others. */
export interface Contender {
  groupId: string;
  gang: boolean;
  priority: number;
  queuedAt: Instant;
  boundAt: Instant | null;
  /** While it lacked only room or admission. `to` is null while that lasts. */
  from: Instant | null;
  to: Instant | null;
  /** The groups that share a Pod with it. A job that Kueue admits and another system places is two groups. */
  twins?: readonly string[];
}

/** Whether a gang competed for room past the limit, or will have if nothing changes. */
export function waitsLong({ gang, from, to }: Contender, limitAt: (start: Instant) => number): boolean {
  return gang && from !== null && (to ?? NEVER) > addSeconds(from, limitAt(from));
}

/** Whether a younger gang of no higher priority was bound while another competed for room, wherever that was. */
export function overtakes(rival: Contender, { groupId, twins, priority, queuedAt, from, to }: Contender): boolean {
  const { boundAt } = rival;
  if (boundAt === null || from === null || boundAt < from || boundAt >= (to ?? NEVER)) return false;
  const same = rival.groupId === groupId || twins?.includes(rival.groupId);
  return rival.gang && !same && rival.queuedAt > queuedAt && rival.priority <= priority;
}

/** What two gangs both wanted. `name` is the queue's, the cohort's or parent queue's, or the node's. */
export interface Stake {
  kind: 'queue' | 'cohort' | 'parent' | 'node';
  name: string;
}

/**
 * What a waiting gang lacked at a time. One that its queue keeps out for another reason, such as being closed, has no
 * rival: nobody's leaving would let it in.
 */
export function lackAt(
  { system, admittedAt }: { system: GroupSystem; admittedAt: Instant | null },
  turns: readonly { at: Instant; reason: GroupReason | null }[],
  at: Instant,
): 'quota' | 'nodes' | undefined {
  const reason = turns.findLast((turn) => turn.at <= at)?.reason;
  if (reason === 'Quota') return 'quota';
  const isKeptOut = (admittedAt ?? NEVER) > at && (system === 'kueue' || (hasQueues(system) && reason === 'Queued'));
  return isKeptOut ? undefined : 'nodes';
}

/** A resource that a gang asks for or holds. `flavor` is null if it has none, or that is not known. */
export interface Claim {
  resource: string;
  flavor: string | null;
}

/**
 * Whether what a rival took is what a queue refused a gang. Nobody takes a flavor that could never hold the gang, nor
 * another namespace's ResourceQuota. If the queue names no resource, the rival must have taken all that the gang `asks`.
 */
export function tookQuota(refusal: Refusal | undefined, asks: readonly Claim[], taken: readonly Claim[]): boolean {
  if (refusal?.ofNamespace) return false;
  const isTaken = ({ resource, flavor }: Claim): boolean =>
    taken.some((each) => each.resource === resource && (!flavor || !each.flavor || each.flavor === flavor));
  const shortfalls = refusal?.shortfalls ?? [];
  if (shortfalls.length === 0)
    return asks.length > 0 && asks.every(({ resource }) => isTaken({ resource, flavor: null }));
  const tooSmall = shortfalls.filter(({ most }) => most !== null).map(({ flavor }) => flavor);
  return shortfalls.some((shortfall) => !tooSmall.includes(shortfall.flavor) && isTaken(shortfall));
}

/** A queue, and then the cohorts or queues above it, as far as they are on record. */
export type Lineage = readonly (QueueObject | ObjectOf<'cohort'>)[];

/** Volcano files every queue under `root`, and a parent without a limit only sorts its queues. */
function poolsOf(lineage: Lineage): string[] {
  if (lineage[0]?.type === 'clusterQueue') return lineage.flatMap(({ parent }) => parent ?? []);
  const limited = lineage.filter(({ quotas }) => quotas?.some(({ limit }) => limit !== undefined));
  return limited.flatMap(({ type, name }) => (type === 'volcanoQueue' && name === 'root' ? [] : name));
}

/** The nearest quota on which two different queues of one system both draw. */
export function sharedPool(ours: Lineage, theirs: Lineage): Stake | undefined {
  const others = poolsOf(theirs);
  const name = poolsOf(ours).find((pool) => others.includes(pool));
  return name === undefined ? undefined : { kind: ours[0]!.type === 'clusterQueue' ? 'cohort' : 'parent', name };
}

/** `labels` is null if the node was not on record. */
export interface TakenNode {
  name: string;
  labels: Labels | null;
  taints: readonly string[];
}

export type Wishes = Pick<Candidate, 'nodeSelector' | 'affinity' | 'tolerations' | 'usualTolerations'>;

/** Gives a test of whether a Pod's selector, node affinity and tolerations allow a node. */
export function mayUse(pod: Wishes): (node: TakenNode) => boolean {
  const [selector, isRepelled] = [requiredNodesOf(pod), repels(pod)];
  const goesAnywhere = selector.always.length === 0 && selector.terms === null;
  return ({ name, labels, taints }) =>
    labels ? selectsNode(selector, { name, labels }) && !taints.some(isRepelled) : goesAnywhere;
}
