import type { Coverage } from '../coverage/model.js';
import type { Actor, TimeSource } from '../entry.js';
import type { GroupReason } from '../group/model.js';
import type { Instant } from '../time.js';
import type { QueueQuota, QueueState, QueueStatus } from './model.js';

/** podtrail's own count of a queue's groups, in all namespaces. Those of the queues below it are not counted. */
export interface QueueCounts {
  /** Not yet admitted; for KAI, not yet bound. Less `held`, this is what the queue's own `pending` counts. */
  waiting: number;
  /** Those of the waiting whose LocalQueue is stopped or missing. */
  held: number;
  /** Admitted, and not yet bound. */
  unplaced: number;
  /** Bound, and not yet ended. */
  running: number;
}

/** A group in a queue. */
export interface QueuedGroup {
  id: string;
  namespace: string;
  name: string;
}

/** A queue at an instant, with its quotas and its groups. */
export interface Queue extends Omit<QueueStatus, 'state'> {
  cluster: string;
  /** Null if no such queue was on record then, as when groups name one that is missing. */
  state: QueueState | null;
  /** Only a later state of the queue is on record, and that stands in. */
  inferred: boolean;
  groups: QueueCounts;
  /** How long the oldest of the waiting and the unplaced has waited. Null if there is none. */
  longestWaitSeconds: number | null;
  /** That group. Null too if the caller may not see it. */
  longestWaiting: QueuedGroup | null;
}

export const MAX_QUEUE_POINTS = 300;
export const MAX_QUEUE_SERIES = 64;
export const MAX_QUEUE_CHANGES = 200;
export const MAX_QUEUE_WAITS = 100;

/** From `at` until the next point. All are null while the queue, or this quota, did not exist. */
export interface QuotaPoint extends Pick<QueueQuota, 'nominal' | 'limit' | 'used' | 'borrowed'> {
  at: Instant;
}

/** The quota and use of one flavor's resource over time. */
export interface QuotaSeries extends Pick<QueueQuota, 'flavor' | 'resource'> {
  /** At most 300. Where there were more, the peaks of `used` are kept. */
  points: QuotaPoint[];
}

/** From `at` until the next point. */
export interface QueueCountPoint extends QueueCounts {
  at: Instant;
  /** The queue's own count. */
  pending: number | null;
}

/** `Found` is the first sight of a queue whose creation was not seen. */
export type QueueChangeKind = 'Created' | 'Found' | 'StateChanged' | 'QuotaChanged' | 'Reconfigured' | 'Deleted';

/** One change to a queue. */
export interface QueueChange {
  at: Instant;
  timeSource: TimeSource;
  kind: QueueChangeKind;
  /** `namespace/name`, if the change is to one of the LocalQueues that feed it. */
  localQueue: string | null;
  /** Of the queue or that LocalQueue, afterwards. Null once it is deleted. */
  state: QueueState | null;
  /** What changed, as a sentence. */
  text: string;
  /** Null if it is not known, or the caller may not read the whole cluster. */
  actor: Actor | null;
  observations: string[];
}

/** One generation of a group, from when it began to wait until it was bound or gave up. */
export interface QueueWait {
  group: QueuedGroup;
  generation: number;
  priority: number;
  queuedAt: Instant;
  admittedAt: Instant | null;
  /** Null while it waits. */
  endedAt: Instant | null;
  outcome: 'Waiting' | 'Bound' | 'Ended';
  /** The whole wait, also where it reaches beyond the window. */
  seconds: number;
  /** The part before it was admitted. */
  queueSeconds: number;
  /** The part of that in which its LocalQueue or, within the window, the queue was missing or admitted nothing. */
  stoppedSeconds: number;
  /** The reason that lasted longest. */
  reason: GroupReason | null;
  /** Whether its times rest on a partial record. */
  estimated: boolean;
}

/** One queue's quota, use and waits over time. */
export interface QueueTimeline {
  /** As it was at the window's end. */
  queue: Queue;
  /** The window that is told. It begins later than was asked if that held too much: see `truncated`. */
  since: Instant;
  until: Instant;
  /** Whether the window was shortened, or series or changes were left out. */
  truncated: boolean;
  series: QuotaSeries[];
  /** At most 300. Where there were more, the peaks of `waiting` are kept. */
  counts: QueueCountPoint[];
  /** The latest 200, oldest first. */
  changes: QueueChange[];
  /** The 100 longest that touch the window, longest first. A wait of under a second is none. */
  waits: QueueWait[];
  /** Those that are not listed, as one sum: the shorter ones, and those that the caller may not see. */
  otherWaits: { count: number; seconds: number };
  coverage: Coverage;
}
