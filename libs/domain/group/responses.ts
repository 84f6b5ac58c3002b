import type { Coverage } from '../coverage/model.js';
import type { Reason } from '../entry.js';
import type { PodCause } from '../explanation/model.js';
import type { Outcome, PhaseSpan } from '../pod/model.js';
import type { Instant } from '../time.js';
import type {
  GenerationEnding,
  GroupEntry,
  GroupReason,
  GroupState,
  GroupSummary,
  Holdout,
  ProgressPoint,
} from './model.js';
import type { Ending } from './member-set.js';

/** Whatever still lasts is measured up to the cluster's now. */
export interface Group extends GroupSummary {
  /** From `queuedAt` until it was bound or cancelled or, while it waits, until now. */
  queueLatencySeconds: number;
  /** Null unless the record lost sight of it before it ended. Its state and figures are then those of this time. */
  lastSeenAt: Instant | null;
  /** Pods that were preempted for it or for one of its members, and Workloads that Kueue preempted for it. */
  preemptionsCaused: number;
  timeInState: { state: GroupState; seconds: number }[];
  /** The members that hold it back, the largest kind first. Empty unless it waits. */
  holdouts: Holdout[];
  /** What bound members held while the gang was below `minCount`. */
  idle: { gpuHours: number; coreHours: number };
}

/** One attempt of a group, as it ended or as it stands. */
export interface GroupGeneration extends Pick<
  Group,
  | 'generation'
  | 'state'
  | 'reason'
  | 'queue'
  | 'queuedAt'
  | 'boundAt'
  | 'queueLatencySeconds'
  | 'lost'
  | 'inferred'
  | 'estimated'
> {
  /** When its queue gave it quota. Null if it never did, or does not say. */
  admittedAt: Instant | null;
  /** When it reached a final state or, failing that, when the next generation began. */
  endedAt: Instant | null;
  /** Null while it lasts, and if it succeeded. One that was evicted before it was bound has this, and no final state. */
  ending: GenerationEnding | null;
  /** The member whose ending failed it. */
  failedMember: { uid: string; name: string } | null;
}

export const MAX_GENERATIONS_LISTED = 200;

/** A group, with one page of what happened to it. */
export interface GroupTimeline {
  group: Group;
  entries: GroupEntry[];
  /** Placed members against `minCount` over its whole life, thinned to a few hundred points. */
  progress: ProgressPoint[];
  /** The latest 200, oldest first. */
  generations: GroupGeneration[];
  coverage: Coverage;
  nextCursor: string | null;
}

/** Enough to draw one row for a member. They are listed in the order in which they joined. */
export interface GroupMember {
  uid: string;
  name: string;
  /** The generation in which it joined. */
  generation: number;
  outcome: Outcome;
  node: string | null;
  blocker: Reason | null;
  cause: PodCause | null;
  createdAt: Instant;
  boundAt: Instant | null;
  endedAt: Instant | null;
  /** How and when it stopped counting as a member. Null while it does. */
  ending: { reason: Ending; at: Instant } | null;
  phases: PhaseSpan[];
}

export const GROUP_DIMENSIONS = ['tenant', 'queue', 'size', 'priority', 'system'] as const;
export type GroupDimension = (typeof GROUP_DIMENSIONS)[number];

/** Counts and percentiles of groups' waits. */
export interface GroupFigures {
  groups: number;
  /** Generations: a group that was retried once counts twice. The next four count these. */
  count: number;
  bound: number;
  waiting: number;
  failed: number;
  cancelled: number;
  /** Those of the bound whose wait is an estimate. */
  unmeasured: number;
  /** Seconds until `Bound`, of those that got there and were measured; null if none was. */
  p50: number | null;
  p90: number | null;
  p95: number | null;
  p99: number | null;
  max: number | null;
  /** The longest wait that still lasts. */
  longestWaitingSeconds: number | null;
  /** Why generations failed or were cancelled, the commonest first. */
  failures: { state: GroupState; reason: GroupReason; count: number }[];
}

/** Figures on groups' waits within one window. */
export interface GroupStatsWindow {
  total: GroupFigures;
  /** One for each value of `groupBy`, the largest first. Sizes are `1`, `2-8`, `9-64`, `65-512` and `513+`. */
  items: (GroupFigures & { key: string })[];
  /** Whether there were more values than are listed. */
  truncated: boolean;
  coverage: Coverage;
}

/** Figures on groups' waits, and on a second window if one was asked for. */
export interface GroupStats extends GroupStatsWindow {
  /** The same for the second window, if one was asked for. */
  comparison: GroupStatsWindow | null;
}
