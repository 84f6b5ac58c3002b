import { ENTRY_KINDS, type EntryBase, type EntryFields } from '../entry.js';
import type { Labels, Resources } from '../observation.js';
import type { Instant } from '../time.js';

/** A node as it was from one change until the next. */
export interface NodeState {
  name: string;
  uid: string;
  /** When it took this state or, for its first, when it was first seen. */
  since: Instant;
  /** Whether `since` is an estimate. */
  estimated: boolean;
  removed: boolean;
  labels: Labels;
  taints: string[];
  cordoned: boolean;
  /** Null if it reports no `Ready` condition. */
  ready: boolean | null;
  allocatable: Resources;
  kubeletVersion: string | null;
  declaredFeatures: string[];
  /** Whether its kubelet was still reporting. */
  report: 'fresh' | 'stale' | 'unknown';
}

/** A node from its creation until it was first seen. */
export type UnseenNode = Pick<NodeState, 'name' | 'uid' | 'since'>;

export const NODE_CHANGE_KINDS = [
  'NodeAdded',
  'NodeRemoved',
  'Cordoned',
  'Uncordoned',
  'TaintsChanged',
  'LabelsChanged',
  'ReadinessChanged',
  'AllocatableChanged',
  'VersionChanged',
  'FeaturesChanged',
  'ReportStale',
  'ReportFresh',
  'NodeEvent',
] as const;

/** What changed about a node. */
export type NodeChangeKind = (typeof NODE_CHANGE_KINDS)[number];

/** The entries of Pods that name a node. */
export const VISIT_KINDS = ['Nominated', 'NominationCleared', 'Bound', 'Preempted'] as const;
/** Those that happen on the node to which the Pod is bound. */
export const EXPULSION_KINDS = ['Evicted', 'Rejected'] as const;

export const NODE_ENTRY_KINDS = [...NODE_CHANGE_KINDS, ...VISIT_KINDS, ...EXPULSION_KINDS] as const;

/** Those of the list of entries across Pods and nodes. */
export const LISTED_KINDS = [...ENTRY_KINDS, ...NODE_CHANGE_KINDS] as const;

/** What an entry about a Pod or a node tells of. */
export type ListedKind = (typeof LISTED_KINDS)[number];

/** The fields that only a node's own changes have. */
export interface NodeChangeFields {
  added?: string[];
  removed?: string[];
  /** Of the whole set of declared features. */
  digest?: string;
  kubeletVersion?: string;
  /** What its readiness changed to. */
  ready?: boolean | null;
  /** Of `NodeAdded`: its first state on record. That is the one it joined in, unless `since` is later. */
  firstState?: NodeState;
}

/** A change of the node, or an entry of a Pod that was nominated to it, bound to it or put off it. */
export interface NodeEntry extends EntryBase, EntryFields, NodeChangeFields {
  kind: NodeChangeKind | 'Nominated' | 'NominationCleared' | 'Bound' | 'Preempted' | 'Evicted' | 'Rejected';
  podUid?: string;
  podName?: string;
  namespace?: string;
}

/** A node at an instant. What is not on record for that instant is null. */
export interface NodeAt {
  cluster: string;
  name: string;
  /** False before it was first seen, and if only its Pods tell of it. */
  onRecord: boolean;
  uid: string | null;
  since: Instant | null;
  /** Whether it is an estimate that it had this state at the instant. */
  estimated: boolean;
  removed: boolean;
  labels: Labels | null;
  taints: string[] | null;
  cordoned: boolean | null;
  ready: boolean | null;
  allocatable: Resources | null;
  kubeletVersion: string | null;
  declaredFeatures: string[] | null;
  report: 'fresh' | 'stale' | 'unknown';
  /** By all its Pods. */
  requested: Resources;
  /** The part of that which belongs to Pods that the caller may not see. */
  requestedByOthers: Resources;
  pods: NodeHolder[];
}

/** A Pod that held room on a node. */
export interface NodeHolder {
  uid: string;
  namespace: string;
  name: string;
  requests: Resources;
}
