import type { Actor } from '../entry.js';
import { CAUSE_KINDS } from '../explanation/model.js';
import type { Instant } from '../time.js';

export interface WorkloadRef {
  cluster: string;
  namespace: string;
  kind: string;
  name: string;
}

/** It holds until the next. For a Job, `desired` is how many Pods it would run at once. */
export interface ReplicaPoint {
  at: Instant;
  /** Null if only its Pods are on record. */
  desired: number | null;
  ready: number;
  /** How many Pods are of the newest revision. Null for a Job, and if only its Pods are on record. */
  updated: number | null;
}

/** A stretch in which it had too few Pods ready, or was rolling out. If only its Pods are on record: in which some were held up. */
export interface Shortfall {
  from: Instant;
  /** Null while it lasts. */
  to: Instant | null;
  /** Its beginning was not seen, and may lie earlier. */
  estimated: boolean;
  /** All lengths are of the part that lies within the window. */
  seconds: number;
  /** The part of `seconds` in which fewer were ready than desired. */
  shortSeconds: number;
  /** The longest part of it in which the numbers desired and ready stood still. */
  standstill: { from: Instant; to: Instant | null; seconds: number };
  /** These three are of the standstill. Without `desired`, `missing` is the most Pods that were held up at once. */
  desired: number | null;
  ready: number | null;
  missing: number;
  /** The most that were missing at once, however briefly. */
  mostMissing: number;
  /** A rollout was under way in it. With `missing` 0, the old Pods served meanwhile. */
  rollout: boolean;
  /** Nothing held it up: Pods were only starting, or being replaced by a rollout. */
  routine: boolean;
}

/** What changed about a workload. */
export type WorkloadChangeKind =
  'Created' | 'Revised' | 'RolledBack' | 'Scaled' | 'StrategyChanged' | 'Paused' | 'Resumed' | 'Deleted';

/** A value is null where the field was not set. */
export interface FieldChange {
  /** Such as `replicas`, `maxUnavailable`, `requests.memory` or `nodeSelector.disktype`. */
  field: string;
  from: string | null;
  to: string | null;
}

/** One change to a workload, and who made it. */
export interface WorkloadChange {
  at: Instant;
  /** Whether that time was taken from a neighbour. */
  estimated: boolean;
  kind: WorkloadChangeKind;
  /** The revision that it made, where the kind numbers them. */
  revision: string | null;
  /** Of a revision, only the fields that bear on scheduling. */
  fields: FieldChange[];
  actor: Actor | null;
  /** A sentence that names the workload, and who did it. */
  message: string;
}

/** How it ended, or that its controller called it stalled. */
export interface WorkloadEnding {
  at: Instant;
  /** `Complete`, `Deleted`, or the controller's: `BackoffLimitExceeded`, `DeadlineExceeded`, `ProgressDeadlineExceeded` and others. */
  reason: string;
  failed: boolean;
  /** Of a CronJob, the Job that ended. */
  job: string | null;
  /** A clause to follow the workload's name, or the Job's: "failed with DeadlineExceeded after 45s". */
  message: string;
}

/** A Pod that was taken from its workload. Nothing links it to its replacement, so that is inferred. */
export interface LostPod {
  uid: string;
  name: string;
  at: Instant;
  how: 'Preempted' | 'Evicted' | 'NodeLost';
  node: string | null;
  replacement: { uid: string; name: string; node: string | null; readyAt: Instant | null } | null;
  /** From the loss until its replacement was ready. Null if it never was, or is not yet. */
  seconds: number | null;
}

/** Besides a Pod's causes: Pods could not be made, or could not start, or an old one would not go. */
export const HOLDUP_KINDS = [...CAUSE_KINDS, 'Quota', 'Refused', 'StartBlocked', 'NotReady', 'Terminating'] as const;

/** What held a workload up. */
export type HoldupKind = (typeof HOLDUP_KINDS)[number];

/** One resource of a quota, when it refused a Pod. Amounts are as the API server wrote them. */
export interface QuotaUse {
  quota: string;
  resource: string;
  requested: string;
  used: string;
  limit: string;
}

/** One distinct thing that held it up, over all the Pods that it held. */
export interface WorkloadCause {
  kind: HoldupKind;
  /** A clause with no full stop. */
  message: string;
  from: Instant;
  /** Null while it lasts. */
  to: Instant | null;
  /** How many Pods it held; 0 if they were never made. */
  pods: number;
  /** A typical one, whose explanation has the rest. */
  podUid: string | null;
  quotas: QuotaUse[];
}

/** What became of a workload within a window. */
export interface WorkloadCourse {
  workload: WorkloadRef;
  /** Whether its own object is on record. If not, all this is what its Pods and Events show. */
  recorded: boolean;
  /** At most 500, oldest first. Where there were more, each is the worst of its neighbours. */
  replicas: ReplicaPoint[];
  /** These three are the latest 100, oldest first. */
  shortfalls: Shortfall[];
  changes: WorkloadChange[];
  endings: WorkloadEnding[];
  /** The longest first. */
  causes: WorkloadCause[];
}
