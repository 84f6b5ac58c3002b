import type { EntryBase, EntryFields, PodEntryKind, ReasonCategory } from '../entry.js';
import type { Instant } from '../time.js';
import type { Admission, GroupLink, GroupPolicy, GroupSystem } from './observation.js';

export const GROUP_STATES = [
  'PendingGroup',
  'WaitingCapacity',
  'Feasible',
  'Bound',
  'Running',
  'Succeeded',
  'Failed',
  'Cancelled',
] as const;
/** How far a group has come, or how it ended. */
export type GroupState = (typeof GROUP_STATES)[number];

/** Why a group is in its state. */
export type GroupReason =
  | 'MemberFailed'
  | 'MemberLost'
  | 'Preempted'
  | 'Evicted'
  | 'Deleted'
  | 'DeadlineExceeded'
  | 'Deactivated'
  | 'Queued'
  | 'GroupMissing'
  | 'GroupNotSeen'
  | 'TooFewMembers'
  | 'MembersGated'
  | ReasonCategory;

export function isWaiting(state: GroupState): boolean {
  return state === 'PendingGroup' || state === 'WaitingCapacity' || state === 'Feasible';
}

export function hasEnded(state: GroupState): boolean {
  return state === 'Succeeded' || state === 'Failed' || state === 'Cancelled';
}

/** `GroupEvent` is an Event on the group's object. */
export type GroupEntryKind =
  'StateChanged' | 'GroupCreated' | 'GroupUpdated' | 'GroupDeleting' | 'GroupDeleted' | 'GroupEvent';

/** A line of a group's timeline: its own, or a member's, which has `podUid`. */
export interface GroupEntry extends EntryBase, EntryFields {
  kind: GroupEntryKind | PodEntryKind;
  podUid?: string;
  podName?: string;
  state?: GroupState;
  generation?: number;
  minCount?: number;
  previousMinCount?: number;
  queue?: string;
  admission?: Admission;
  deadline?: Instant;
  /** On the change to `Failed`, the member whose ending caused it. */
  failedMember?: { uid: string; name: string };
}

/** Members of the current generation. Those that succeeded count as feasible, bound and running. */
export interface MemberCounts {
  /** Ended ones too. */
  total: number;
  live: number;
  gated: number;
  /** Bound, nominated, or said by their scheduler to fit. */
  feasible: number;
  bound: number;
  running: number;
  succeeded: number;
}

/** Waiting members that are held up by the same thing. */
export interface Holdout {
  /** `Gated`, or the category of their blocker. */
  reason: ReasonCategory | 'Gated';
  resource: string | null;
  /** The gates, or the scheduler's words for one of them. */
  text: string;
  count: number;
  /** The first few. */
  pods: { uid: string; name: string }[];
}

/** From `at` until the next point. */
export interface ProgressPoint {
  at: Instant;
  minCount: number | null;
  live: number;
  feasible: number;
  bound: number;
}

export interface GroupIdentity {
  id: string;
  cluster: string;
  system: GroupSystem;
  namespace: string;
  /** For Kubernetes 1.35, `workload/podGroup` or `workload/podGroup/replicaKey`. */
  name: string;
}

/** The Job or other owner that a group stands for. */
export interface GroupJob {
  kind: string;
  /** `batch` for Kubernetes' Job and `batch.volcano.sh` for Volcano's. Null if it is not on record. */
  apiGroup: string | null;
  name: string;
  uid: string | null;
}

/** Resources multiplied by the hours for which they were held. */
export interface ResourceHours {
  gpuHours: number;
  coreHours: number;
}

/** What preempted a group. */
export interface GroupPreemptor {
  /** Of a Kueue Workload or another group's object, or of a Pod. */
  uid: string;
  /** Its system did not say so: it follows from a nomination. */
  inferred: boolean;
}

/** The `cause` of an ending that is the work of `podtrail guard`. */
export const BY_GUARD = 'Guard';

/** Why a generation ended otherwise than by succeeding. */
export interface GenerationEnding {
  at: Instant;
  reason: GroupReason;
  /** The system's own word, such as `PodsReadyTimeout`, `BackoffLimitExceeded` or `Aborted`. */
  cause: string | null;
  message: string | null;
  preemptedBy: GroupPreemptor | null;
}

/** A field of a group whose value is an estimate. */
export type GroupEstimate = 'boundAt' | 'queueLatencySeconds';

export interface GroupSummary extends GroupIdentity {
  /** Of its latest object. */
  uid: string | null;
  policy: GroupPolicy;
  /** Null if neither an object nor a member has said. */
  minCount: number | null;
  /** Its queue, else its namespace. */
  tenant: string;
  /** The cluster-wide queue: Kueue's ClusterQueue, or Volcano's or KAI's queue. Null if it has none on record. */
  queue: string | null;
  job: GroupJob | null;
  /** Its object's, else the highest among its members. */
  priority: number | null;
  state: GroupState;
  reason: GroupReason | null;
  /** Whether `state` and `reason` are deduced from a record that lacks its beginning, its object or its members. */
  inferred: boolean;
  /** The figures that rest on such a record, or on a time that is not on record. */
  estimated: GroupEstimate[];
  /** What its system last said of it. */
  message: string | null;
  generation: number;
  members: MemberCounts;
  createdAt: Instant;
  stateSince: Instant;
  /** When the current generation began, and when it was first `Bound`. */
  queuedAt: Instant;
  boundAt: Instant | null;
  /** When it had ended and no member was live. */
  endedAt: Instant | null;
  deadline: Instant | null;
  /** Times that an autoscaler asked for nodes for it. One that names several members at once counts once. */
  scaleUps: number;
  /** Members that were preempted, over all generations. */
  preemptionsSuffered: number;
  /** Who last preempted it. */
  preemptedBy: GroupPreemptor | null;
  /** What its members had run for when preemption, eviction or a restart ended them, over all generations. */
  lost: ResourceHours;
}

/** With no `minCount` on record a group cannot become `Bound`. But if none of its members waits, neither does it. */
export function isPlacedWithoutSize({
  state,
  minCount,
  members,
}: Pick<GroupSummary, 'state' | 'minCount' | 'members'>): boolean {
  return (
    isWaiting(state) && minCount === null && members.total > 0 && members.live + members.succeeded === members.bound
  );
}

export function groupName({ name, gang, replica }: Pick<GroupLink, 'name' | 'gang' | 'replica'>): string {
  return [name, gang, replica].filter(Boolean).join('/');
}
