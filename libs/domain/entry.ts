import type { Instant } from './time.js';

/** In the order that entries born of one version take. */
export const POD_ENTRY_KINDS = [
  'Created',
  'Gated',
  'Ungated',
  'FilterFailed',
  'Nominated',
  'NominationCleared',
  'ScaleUp',
  'Bound',
  'StartBlocked',
  'Started',
  'Ready',
  'Preempted',
  'Evicted',
  'Finished',
  'Rejected',
  'Cancelled',
  'Terminating',
  'Deleted',
  'WriteConflict',
  'UpdateRejected',
  'EvictionRefused',
] as const;

/** What an entry about a Pod tells of. */
export type PodEntryKind = (typeof POD_ENTRY_KINDS)[number];

export const ENTRY_KINDS = [...POD_ENTRY_KINDS, 'CreateRefused'] as const;

/** What an entry tells of. */
export type EntryKind = (typeof ENTRY_KINDS)[number];

export const REASON_CATEGORIES = [
  'NodeUnschedulable',
  'NodeName',
  'NodeCondition',
  'Taint',
  'NodeAffinity',
  'HostPort',
  'InsufficientResource',
  'Volume',
  'TopologySpread',
  'PodAffinity',
  'PodAntiAffinity',
  'DeviceClaim',
  'DeclaredFeature',
  'Quota',
  'Gang',
  'NoNodes',
  'BindError',
  'Other',
] as const;

/** The kind of filter or fault that a scheduler's message names. */
export type ReasonCategory = (typeof REASON_CATEGORIES)[number];

/** One clause of a scheduler's failure message. */
export interface Reason {
  category: ReasonCategory;
  /** How many nodes it ruled out, if the message says. */
  nodes: number | null;
  resource?: string | null;
  text: string;
}

/** What came of the scheduler's search for victims. */
export type PreemptionResult = 'NotEligible' | 'Found' | 'NotHelpful' | 'NoVictims' | 'Mixed';
/** Where a time comes from: the cluster wrote it, a collector saw it happen, or it was deduced. */
export type TimeSource = 'cluster' | 'observed' | 'estimated';
/** What made a nomination. */
export type NominationSource = 'preemption' | 'binding' | 'external' | 'unknown';
/** How a Pod came to its node. */
export type BindRoute = 'scheduler' | 'external' | 'nodeName' | 'unknown';
/** Whether a Pod was bound to the node that it was nominated for. */
export type NominationResult = 'hit' | 'miss' | 'none' | 'unknown';

/** Who made a write. */
export interface Actor {
  /** The field manager. Its writer chooses this name, so it proves nothing. */
  manager?: string;
  /** From an audit log. */
  user?: string;
  /** Who really authenticated, if `user` was impersonated. */
  impersonatedBy?: string;
}

/** What an outside nominator said of its choice, in the `podtrail/nomination-*` annotations. */
export interface NominationDecision {
  id?: string;
  reason?: string;
  algorithm?: string;
  expires?: Instant;
}

/** What every line of every timeline has. */
export interface EntryBase {
  id: string;
  at: Instant;
  timeSource: TimeSource;
  /** The ids of the observations behind it. A long run keeps its first and last few. */
  observations: string[];
  actor?: Actor;
  inferred?: boolean;
}

/** The fields that only some kinds of entry have. */
export interface EntryFields {
  gates?: string[];
  message?: string;
  reasons?: Reason[];
  blocker?: Reason | null;
  totalNodes?: number | null;
  preemption?: PreemptionResult | null;
  /** A lower bound. */
  count?: number;
  lastAt?: Instant;
  node?: string;
  previousNode?: string;
  source?: NominationSource;
  decision?: NominationDecision;
  displacedByUid?: string;
  triggered?: boolean;
  via?: BindRoute;
  nomination?: NominationResult;
  reason?: string;
  preemptorUid?: string;
  /** Its scheduler names no preemptor, so `preemptorUid` follows from a nomination to its node. */
  preemptorInferred?: boolean;
  phase?: string;
  exitCode?: number;
  gracePeriodSeconds?: number;
  /** Of a deletion: those that the Pod had when it was last seen. */
  finalizers?: string[];
  /** The name of a PodDisruptionBudget. */
  budget?: string;
}

/** One thing that happened to a Pod. Its `kind` decides which of the optional fields it has. */
export interface Entry extends EntryBase, EntryFields {
  kind: EntryKind;
}

/** An entry with its place in the Pod's history, which groups need in order to merge their members' entries. */
export interface PlacedEntry {
  entry: Entry;
  /** The Pod version that it was born of or sits after; "0" if none is known. It never decreases along a timeline. */
  rv: string;
}
