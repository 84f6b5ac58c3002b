import type { BindRoute, NominationResult, NominationSource, PlacedEntry, Reason, ReasonCategory } from '../entry.js';
import type { PodCause } from '../explanation/model.js';
import type { DerivedFinding } from '../findings/model.js';
import type { GroupLink } from '../group/observation.js';
import type { AuditedRequest, EventVersion, Json, Labels, Owner, PodVersion, Resources } from '../observation.js';
import type { Tenancy } from '../state/model.js';
import type { Instant } from '../time.js';
import type { BlockerSpan, CauseSpan, DiagnosedRun } from '../wait/model.js';

/** Raise this whenever the same observations would give another timeline. A store then derives everything again. */
export const RULES_VERSION = 2;

export type PodObservation = PodVersion | EventVersion | AuditedRequest;

export const OUTCOMES = ['Bound', 'Cancelled', 'Pending', 'Unknown'] as const;
/** How a Pod's wait for a node ended, or that it has not. */
export type Outcome = (typeof OUTCOMES)[number];

/** `queued` is before the first attempt. In `unknown`, the cause is not on record. `starting` follows the bind. */
export type WaitPhase = 'unknown' | 'queued' | 'gated' | 'group' | 'blocked' | 'victims' | 'autoscaler' | 'starting';

/** A stretch of a Pod's life in one phase. */
export interface PhaseSpan {
  phase: WaitPhase;
  /** The blocker, for the phase `blocked`. */
  category?: ReasonCategory;
  resource?: string;
  from: Instant;
  /** Null while it lasts. */
  to: Instant | null;
  /** It sums several stretches from the middle of a long wait: its length is exact, but not its place. */
  regrouped?: boolean;
  /** The cause was seen in only a part of it, and is assumed for the rest. */
  inferred?: boolean;
}

/** A Pod's nominations, leaving out those whose source is `binding`. */
export interface NominationSummary {
  /** Source, node, algorithm and time are those of the last one. */
  source: NominationSource;
  node: string;
  algorithm: string | null;
  at: Instant;
  firstAt: Instant;
  writes: number;
  clears: number;
  /** Audited 409s on the Pod's status. */
  conflicts: number;
  /** Failed attempts while a nomination stood, less the attempt that made it. A lower bound. */
  failures: number;
  /** Null until it is bound. */
  result: NominationResult | null;
}

/** A field of a Pod that holds a time. */
export type PodTime = 'createdAt' | 'boundAt' | 'waitEndedAt' | 'endedAt' | 'deletedAt';

/** What a Pod's timeline comes to, without the figures that depend on the time of asking. */
export interface PodSummary {
  uid: string;
  cluster: string;
  namespace: string;
  name: string;
  outcome: Outcome;
  node: string | null;
  via: BindRoute | null;
  /** What the scheduler's messages alone suggest. Its main one: that which lasted longest in the window asked about. */
  blocker: Reason | null;
  /** What the replay of the filters found. Its main one, likewise. */
  cause: PodCause | null;
  /** Every category that ever ruled out a node for it. */
  reasons: ReasonCategory[];
  createdAt: Instant;
  boundAt: Instant | null;
  /** When it was bound, cancelled or last known of; null only while its outcome is `Pending` and the record follows it. */
  waitEndedAt: Instant | null;
  /**
   * When it finished, was rejected or was gone, whichever came first; failing those, for a bound Pod of which no version
   * was seen, when it was last known of. From then on it holds no node.
   */
  endedAt: Instant | null;
  deletedAt: Instant | null;
  /** Those of its times that are not on record, and stand for the nearest that is. */
  estimated: PodTime[];
  /** Null, like `priority`, if no version of the Pod was seen. */
  scheduler: string | null;
  priority: number | null;
  owner: Owner | null;
  /** `Kind/name` of what a person would call its owner: a ReplicaSet's Pod belongs to its Deployment. */
  workload: string | null;
  labels: Labels;
  requests: Resources;
  features: string[];
  groups: GroupLink[];
  phases: PhaseSpan[];
  nomination: NominationSummary | null;
  /** The blocker of its last failure. */
  lastBlocker: Reason | null;
  /** Which blocker stood when. */
  blockers: BlockerSpan[];
  /** Which cause stood when. */
  causes: CauseSpan[];
  /** A lower bound. */
  failedAttempts: number;
  /** While it waits or starts, the latest time at which its own records show that. */
  lastSignAt: Instant | null;
}

/** A queue's eviction of a Pod's group. */
export interface QueueEviction {
  preempted: boolean;
  /** The queue's own word for why. */
  cause?: string;
  message?: string;
  preemptorUid?: string;
  observations: string[];
}

/** What only other objects can tell about a Pod. An async projection works it out. */
export interface PodContext {
  /** It was gone by then: a complete list lacked it, or another Pod had its name. A recorded removal outranks this. */
  vanished?: { at: Instant; observations: string[] };
  /** By the id of a `NominationCleared` entry, the uid of the Pod that displaced it. */
  displacedBy?: Record<string, string>;
  /** It was live when this happened, which explains its deletion. */
  eviction?: QueueEviction;
  /** The uid of the Pod that was nominated to its node when it was preempted. */
  preemptedFor?: string;
  /** By the name of a NodeClaim that Karpenter made for it, why that was never launched. */
  launchFailures?: Record<string, { reason: string; message: string; observation: string }>;
  /** Of the users that placed or nominated it, those that the cluster's setting names as schedulers. */
  schedulerUsers?: string[];
  /** Those of its runs of failures that were replayed, in order. */
  diagnosed?: DiagnosedRun[];
  /** The scheduler that it names acted on no Pod on record. */
  unclaimed?: true;
}

export interface PodFold {
  pod: PodSummary;
  /** The lowest resourceVersion known of it, from a version or an Event's anchor; null if there is none. */
  firstRv: string | null;
  /** Whether a removal was seen, not inferred. */
  removed: boolean;
  /** Only of a Pod that needs features and has no node: a rollout asks in which pools it could land. */
  nodeSelector?: Labels;
  /** How many entries come before `entries`. The checkpoint that was passed in has settled those. */
  firstOrdinal: number;
  entries: PlacedEntry[];
  /** All of them, with or without a checkpoint. */
  tenancies: Tenancy[];
  /** Those that its own observations prove. */
  findings: DerivedFinding[];
  /** Only for a long history: a state to resume from, and the ids of the observations that it does not yet hold. */
  checkpoint?: { state: Json; tail: string[] };
}
