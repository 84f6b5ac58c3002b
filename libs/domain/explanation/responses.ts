import type { Coverage } from '../coverage/model.js';
import type { Actor, Entry } from '../entry.js';
import type { GroupCause } from '../gang/causes.js';
import type { Resources } from '../observation.js';
import type { Lack, ObstacleFacts } from '../replay/model.js';
import type { PodTimeline } from '../responses.js';
import type { Story } from '../story/responses.js';
import type { Instant } from '../time.js';
import type { Cause, Check, Difference, FunnelStep, Remedy } from './model.js';

/** A Pod that was in the way on a node. */
export interface HeldPod {
  uid: string;
  namespace: string;
  name: string;
}

/** Some Pods of one workload, or one Pod that has none. Those that the caller may not see are one, with no names. */
export interface Holder {
  namespace: string | null;
  /** `Kind/name`. A CronJob's Jobs are one. */
  workload: string | null;
  /** Only for Pods of the explained Pod's own Deployment that are of another ReplicaSet: its name. */
  replicaSet: string | null;
  count: number;
  /** How many of them were being deleted. */
  terminating: number;
  /** How many of them were only nominated to the node, and counted as if they were on it. */
  nominated: number;
  /** They are members of its own gang, which had these places only on trial. */
  onTrial?: boolean;
  /** The first few. */
  pods: HeldPod[];
  /** Of all of them together. */
  requests: Resources;
}

/** One thing that kept a Pod off a node, with its facts. */
export interface ShownObstacle extends ObstacleFacts {
  /** A clause about the node: "has the taint gpu=true:NoSchedule". */
  message: string;
  /** The Pods in the way. For a resource, they are the node's `holders`. */
  holders?: Holder[];
}

/** A node, with all that kept the Pod off it. */
export interface ExplainedNode {
  node: string;
  /** All of them, in the scheduler's filter order. */
  obstacles: ShownObstacle[];
  allocatable: Resources;
  /** Who held it, largest first. */
  holders: Holder[];
}

/** A count in which the replay and the scheduler disagree. */
export interface CountDifference extends Difference {
  /** A clause: "the scheduler counted 3 nodes in all, and the replay 2". */
  message: string;
}

/** The sort of change that began or ended a wait. */
export type TriggerKind =
  | 'WorkloadCreated'
  | 'Rollout'
  | 'Rollback'
  | 'ScaledUp'
  | 'ScaledDown'
  | 'Suspended'
  | 'Resumed'
  | 'WorkloadChanged'
  | 'WorkloadFailed'
  | 'WorkloadDeleted'
  | 'NodeJoined'
  | 'NodeRemoved'
  | 'NodeDown'
  | 'NodeUp'
  | 'Cordoned'
  | 'Uncordoned'
  | 'Tainted'
  | 'Untainted'
  | 'NodeChanged'
  | 'Preemption'
  | 'Eviction'
  | 'PodBound'
  | 'PodFinished'
  | 'PodDeleted'
  | 'Ungated'
  | 'StorageChanged'
  | 'QuotaChanged'
  | 'QuotaFreed'
  | 'QueueChanged';

/** A change that bears on a wait. */
export interface Trigger {
  kind: TriggerKind;
  at: Instant;
  /** Whether that time was taken from a neighbour. */
  estimated: boolean;
  /** A sentence. */
  message: string;
  actor: Actor | null;
  node: string | null;
  /** `Kind/name`, in `namespace`. */
  workload: string | null;
  namespace: string | null;
}

/** The change that opened or closed a wait. */
export interface Turn extends Trigger {
  /** Others that had a part in it, such as another workload's scale-up or the preemption before. */
  related: Trigger[];
  /** That the change happened is on record. That it opened or closed the wait is deduced. */
  inferred: boolean;
}

/** Why a Pod had no node at an instant, and what would have let it in. */
export interface Explanation {
  at: Instant;
  check: Check;
  differences: CountDifference[];
  /** Null if nothing kept it from a node. */
  cause: Cause | null;
  /** False if the cause rests on the scheduler's words, and the nodes' obstacles may not be what it saw. */
  replayed: boolean;
  /** Who held the room or stood in the way, on all the nodes that reached the last step; largest first. */
  holders: Holder[];
  funnel: FunnelStep[];
  remedies: Remedy[];
  began: Turn | null;
  ended: Turn | null;
  /** What the Pod asked for. */
  requests: Resources;
  /** A page of all nodes, closest first. */
  nodes: ExplainedNode[];
  nextCursor: string | null;
  /** By the scheduler's names, the filters that bear on this Pod and were not replayed. */
  notReplayed: string[];
  lacks: Lack[];
  /** Set if it was its group's queue that held it back, and no node. `cause` then says so too. */
  queued: GroupCause | null;
  /** All of this in words. */
  story: Story;
  coverage: Coverage;
}

/** Of a manifest's Pod or workload. It explains the first Pod that would not fit or, if all would, the first of all. */
export interface Fit extends Explanation {
  kind: string;
  namespace: string;
  name: string;
  /** How many Pods it asks for at once; for a DaemonSet, how many nodes it would run on. */
  replicas: number;
  /** How many of them would get a node. */
  fitting: number;
  /** Null if the record is too thin to tell. */
  fits: boolean | null;
}

/** Whether the Pods of a manifest would get nodes. */
export interface FitAnswer {
  /** Whether all of them would. */
  fits: boolean | null;
  /** In the manifest's order. Each is placed among the Pods of those before it. */
  items: Fit[];
}

/** A page of the timeline, with the story of all of it. */
export interface PodStory extends PodTimeline {
  story: Story;
  /** With the ten closest nodes. Null with `explain=false`. */
  explanation: Explanation | null;
  /** The failure that the story explains: the latest with the Pod's main blocker, on whichever page it is. */
  failure: Entry | null;
  /** One for each of `entries`, in the same order, such as "Bound to node-1 by the scheduler." */
  sentences: string[];
}
