import type { Coverage } from '../coverage/model.js';
import type { ReasonCategory } from '../entry.js';
import type { WaitPhase } from '../pod/model.js';
import type { Instant } from '../time.js';
import type { BlockerCount, CauseCount } from '../wait/model.js';
import type { Percentiles } from './percentiles.js';

/** The key of whatever has no value to be grouped by. */
export const NO_KEY = '(none)';
/** The key of whatever has a value that is not on record. */
export const UNKNOWN_KEY = '(unknown)';

/** A 95% confidence interval. */
export interface Interval {
  low: number;
  high: number;
}

/** One figure on both sides of a comparison. */
export interface Difference {
  figure: 'hitRate' | 'fallbackRate' | 'shareWithin' | 'medianWait';
  value: number | null;
  samples: number;
  comparedValue: number | null;
  comparedSamples: number;
  /** `value` less `comparedValue`. */
  difference: number | null;
  /** Of the difference; null if there are too few. */
  interval: Interval | null;
  /** How `value` stands to `comparedValue`. `unclear`: the interval includes zero. */
  verdict: 'higher' | 'lower' | 'unclear' | 'tooFew';
}

export interface ComparedWindow {
  compareSince?: Instant;
  compareUntil?: Instant;
}

export const WAIT_DIMENSIONS = [
  'cluster',
  'namespace',
  'owner',
  'priority',
  'scheduler',
  'pool',
  'blocker',
  'cause',
] as const;
export type WaitDimension = (typeof WAIT_DIMENSIONS)[number];

export const DEFAULT_WAIT_THRESHOLD = 60;

/** The time that Pods spent in one phase, summed. */
export interface PhaseTime {
  phase: WaitPhase;
  /** The blocker, for the phase `blocked`. */
  category: ReasonCategory | null;
  pods: number;
  seconds: number;
}

/** Counts and percentiles of Pods' waits. */
export interface WaitFigures {
  /** Pods. The next four count them by outcome. */
  count: number;
  bound: number;
  waiting: number;
  cancelled: number;
  unknown: number;
  /** Those of the bound whose wait is not on record. */
  unmeasured: number;
  /** By pool: those bound before their node was first seen, which count under the pool that it had then. */
  poolAssumed: number;
  /** Seconds from creation to bind, of the others that were bound; null if there is none. */
  p50: number | null;
  p90: number | null;
  p95: number | null;
  p99: number | null;
  max: number | null;
  /** A 95% interval for `p50`; null with fewer than six. */
  medianInterval: Interval | null;
  /** The longest wait that still lasts. */
  longestWaitingSeconds: number | null;
  /** Bound within the threshold. */
  within: number;
  /** Waited longer than the threshold, whether bound since or not. */
  beyond: number;
  /** `within / (within + beyond)`. */
  shareWithin: number | null;
  /** Where the time went within the window, the largest first. */
  phases: PhaseTime[];
  /** Pods by their main blocker within the window, the commonest first. */
  blockers: BlockerCount[];
  /** The same by their main cause. */
  causes: CauseCount[];
}

/** The figures on waits for one value of `groupBy`. */
export interface WaitGroup extends WaitFigures {
  /** `(none)` for Pods that have no such value. An owner is `namespace/Kind/name`. */
  key: string;
}

/** Figures on the waits of the Pods created within one window. */
export interface WaitStatsWindow {
  total: WaitFigures;
  /** One for each value of `groupBy`, the largest first. */
  items: WaitGroup[];
  /** Whether there were more values than are listed. */
  truncated: boolean;
  coverage: Coverage;
}

/** Figures on Pods' waits, and on a second window if one was asked for. */
export interface WaitStats extends WaitStatsWindow {
  threshold: number;
  /** The same for the second window, if one was asked for. */
  comparison: WaitStatsWindow | null;
  /** Between the two totals; empty without a comparison. */
  differences: Difference[];
}

export const NOMINATION_DIMENSIONS = ['cluster', 'namespace', 'priority', 'scheduler', 'source', 'algorithm'] as const;
export type NominationDimension = (typeof NOMINATION_DIMENSIONS)[number];

/** Nominations whose source is `binding` are left out. */
export interface NominationFigures {
  /** Pods, like the next five. */
  nominated: number;
  /** Bound to the nominated node. */
  hits: number;
  /** Bound to another node while a nomination stood. */
  misses: number;
  /** Had a nomination cleared at least once. */
  cleared: number;
  /** Bound other than by a hit: a miss, or after the nomination was cleared. */
  fallbacks: number;
  waiting: number;
  /** `hits / (hits + misses)`. */
  hitRate: number | null;
  hitRateInterval: Interval | null;
  /** `fallbacks / (hits + fallbacks)`. */
  fallbackRate: number | null;
  /** Times that a nomination was set or changed. */
  writes: number;
  clears: number;
  /** Audited 409s on these Pods' status; null without an audit log. */
  conflicts: number | null;
  /** Failed attempts while a nomination stood. A lower bound. */
  filterFailures: number;
  /** From creation to bind. */
  pendingToBind: Percentiles;
  /** A 95% interval for the median of that; null with fewer than six. */
  medianInterval: Interval | null;
  /** From the last nomination to the bind, of the fallbacks. */
  fallbackLatency: Percentiles;
  /** From a victim's preemption until it held the node no more. */
  victimTermination: Percentiles;
}

/** The figures on nominations for one value of `groupBy`. */
export interface NominationGroup extends NominationFigures {
  /** `(none)` for Pods that have no such value. */
  key: string;
}

/** Figures on the nominations first made within one window. */
export interface NominationStatsWindow {
  total: NominationFigures;
  /** One for each value of `groupBy`, the largest first. */
  items: NominationGroup[];
  truncated: boolean;
  coverage: Coverage;
}

/** Figures on nominations, and on a second window or algorithm if one was asked for. */
export interface NominationStats extends NominationStatsWindow {
  /** The same for the second window or algorithm, if one was asked for. */
  comparison: NominationStatsWindow | null;
  /** Between the two totals; empty without a comparison. */
  differences: Difference[];
}

/** One layer of the chart. Its lists have one number for each bucket. */
export interface OverviewSeries {
  /** The blocker's category for the phase `blocked`, else the phase. */
  reason: string;
  phase: WaitPhase;
  category: ReasonCategory | null;
  /** How many Pods waited for this reason, averaged over the bucket. These stack. */
  average: number[];
  /** How many waits for this reason touched the bucket, however briefly. */
  waits: number[];
}

/** Groups that waited in some time, leaving out those that were placed at once. */
export interface GroupCounts {
  total: number;
  /** Those that had no Pods for some of that wait, as a job has none until its queue admits it. */
  withoutPods: number;
  /** Those that still wait. */
  waiting: number;
}

/** The groups that waited within a range. */
export interface WaitingGroups extends GroupCounts {
  /** Groups, not Pods, while they had no Pods: `Quota`, and `queued` for any other reason. */
  series: OverviewSeries[];
}

/** Waiting Pods and groups over time, by reason. */
export interface Overview {
  /** The range that was used; null if nothing is on record and none was given. */
  since: Instant | null;
  until: Instant | null;
  bucketSeconds: number;
  /** When each bucket starts. The last one ends at `until`. */
  buckets: Instant[];
  /** Waits before the bind, the largest layer first. */
  series: OverviewSeries[];
  /** Pods that waited at any time in the range, leaving out those that were placed at once. */
  pods: number;
  /** Those Pods by their main blocker within the range, the commonest first. */
  blockers: BlockerCount[];
  /** The same by their main cause. */
  causes: CauseCount[];
  /** All zero if a `cause` was asked for, since only Pods have one. */
  waitingGroups: WaitingGroups;
  coverage: Coverage;
}
