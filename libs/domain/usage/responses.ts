import type { Coverage } from '../coverage/model.js';

export const USAGE_DIMENSIONS = ['cluster', 'namespace', 'owner', 'label', 'pool', 'queue'] as const;
export type UsageDimension = (typeof USAGE_DIMENSIONS)[number];

/** A file has no total, so it is broken down like this unless something else is asked for. */
export const USAGE_ROWS = { groupBy: 'namespace' } as const;

/** The hours for which another resource was requested. */
export interface OtherHours {
  resource: string;
  hours: number;
}

/** The hours for which devices of one class were claimed. */
export interface DeviceHours {
  deviceClass: string;
  hours: number;
  /** Whether the class is one of whole GPUs, so that `gpuHours` includes these. */
  inGpuHours: boolean;
}

/** Why some of a claim's devices are in no figure. */
export type UncountedReason = 'NotOnRecord' | 'AllocationNotSeen' | 'PartOfDevice';

/** A ResourceClaim of which some devices are in no figure. */
export interface UncountedClaim {
  cluster: string;
  namespace: string;
  name: string;
  reason: UncountedReason;
}

/** What Pods requested, times the hours for which they held their nodes within the window. */
export interface UsageFigures {
  pods: number;
  coreHours: number;
  /** In GiB. */
  memoryGibHours: number;
  /** Of GPUs that were requested as a resource, or claimed through DRA. */
  gpuHours: number;
  /** Of the other extended resources, such as MIG slices and TPUs. */
  otherHours: OtherHours[];
  /** Of devices that were claimed through DRA. Pods that shared a claim have equal parts of it. */
  deviceHours: DeviceHours[];
  /** How many claims have devices that are in no figure. */
  uncountedClaims: number;
  /** The first of those claims, by name. */
  uncounted: UncountedClaim[];
  /** Pods whose bind, resize, move to another pool or end has an estimated time. */
  estimated: number;
  /** Pods for which later requests and labels stand in for earlier ones: they were first seen late, or changed often. */
  assumed: number;
  /** Pods whose requests or times are not on record. They add no hours. */
  unmeasured: number;
  /** By pool: Pods that ran before their node was first seen, and count under the pool that it had then. */
  poolAssumed: number;
}

interface UsageKey {
  /** `(none)` for Pods that have no such value, and `(unknown)` if it is not on record. An owner is `namespace/Kind/name`. */
  key: string;
}

// In this order, `key` is the first column of a CSV.
/** The requested hours for one value of `groupBy`. */
export interface UsageGroup extends UsageFigures, UsageKey {}

/** The hours that Pods requested within one window. */
export interface UsageStatsWindow {
  total: UsageFigures;
  /** One for each value of `groupBy`, the most core-hours first. A Pod whose value changed is in several. */
  items: UsageGroup[];
  /** Whether there were more values than are listed. */
  truncated: boolean;
  /** What the total leaves out or assumes, in sentences. */
  notes: string[];
  coverage: Coverage;
}

/** The hours that Pods requested, and those of a second window if one was asked for. */
export interface UsageStats extends UsageStatsWindow {
  /** The same for the second window, if one was asked for. */
  comparison: UsageStatsWindow | null;
}
