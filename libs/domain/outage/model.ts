import type { Entry } from '../entry.js';
import type { NodeEntry } from '../node/model.js';
import type { PodSummary } from '../pod/model.js';
import type { Instant } from '../time.js';

/** What puts a node out of service. An autoscaler's taint counts as a cordon; `Tainted` is any other with `NoExecute`. */
export type Impairment = 'Cordoned' | 'Down' | 'Tainted' | 'Removed';

/** A stretch in which a node was out of service, for one reason or for several that overlapped. */
export interface Outage {
  cluster: string;
  node: string;
  from: Instant;
  /** Null while it lasts. */
  to: Instant | null;
  /** Each with the change that brought it, in order. For `NodeAdded`, the node was in that state when it was first seen. */
  impairments: { kind: Impairment; entry: NodeEntry; liftedBy: NodeEntry | null }[];
  /** The node's changes in it, with the first and the last. */
  entries: NodeEntry[];
}

export const RESIDENT_ENTRY_KINDS = ['EvictionRefused', 'Evicted', 'Terminating'] as const;

/** A Pod that was on the node during an outage, with its entries of those kinds. */
export interface Resident {
  pod: PodSummary;
  entries: Entry[];
}

export interface PodEvent {
  pod: PodSummary;
  entry: Entry;
}

export interface RefusedEviction extends PodEvent {
  /** When the Pod went after all. */
  leftAt: Instant | null;
}

/** What an outage did to the node's Pods. */
export interface Fates {
  /** Evicted, or deleted by whoever cordoned the node, oldest first. */
  displaced: PodEvent[];
  refusals: RefusedEviction[];
  /** Those that a drain would have to move, with when each was told to stop or ended. */
  movable: { pod: PodSummary; leftAt: Instant | null }[];
}

/** A Pod that outlived its grace period. */
export interface Overstay {
  uid: string;
  namespace: string;
  name: string;
  createdAt: Instant;
  workload: string | null;
  node: string | null;
  /** Its node was not ready when the limit ran out. */
  nodeDown: boolean;
  askedAt: Instant;
  /** When the limit runs out. */
  dueAt: Instant;
  goneAt: Instant | null;
  /** Who forced it out, or took its last finalizer off. */
  remover: string | null;
  finalizers: string[];
  observations: string[];
}
