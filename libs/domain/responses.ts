import type { Coverage } from './coverage/model.js';
import type { Entry, EntryBase, EntryFields } from './entry.js';
import type { ListedKind, NodeAt, NodeChangeFields, NodeEntry, NodeHolder, NodeState } from './node/model.js';
import type { Labels } from './observation.js';
import type { PodSummary } from './pod/model.js';
import type { Instant } from './time.js';

/** What a caller may see. `all` is an auditor. A grant without a namespace is its whole cluster. */
export type Access = 'all' | readonly { cluster: string; namespace?: string }[];

export interface ClusterQuery {
  cluster?: string;
}

export const DEFAULT_PAGE_SIZE = 100;
export const MAX_PAGE_SIZE = 1000;
/** In one filter. Beyond 100, Postgres no longer sees that a partial index serves the list. */
export const MAX_FILTER_VALUES = 50;

export interface PageQuery extends ClusterQuery {
  limit?: number;
  cursor?: string;
}

/** `since` is inclusive and `until` is not. */
export interface Window {
  since?: Instant;
  until?: Instant;
}

/** One page of a list. */
export interface Page<Item> {
  items: Item[];
  nextCursor: string | null;
  /** Whether a gap touches what was asked. */
  coverage: Coverage;
}

/** A Pod, with how long it waited and how that ended. */
export interface Pod extends PodSummary {
  /** From its creation until its wait ended or, while it waits, until the cluster's now. Null if either is not on record. */
  waitSeconds: number | null;
  /** It waited at least this long. It equals `waitSeconds` where that is known. */
  minWaitSeconds: number;
  /** The groups that it belongs to. */
  groupIds: string[];
  /** The part of `minWaitSeconds` that lies within the window asked about. */
  windowWaitSeconds: number;
}

/** One Pod, with the coverage of its life. */
export interface PodRecord extends Pod {
  coverage: Coverage;
}

export const POD_SORTS = [
  'createdAt',
  '-createdAt',
  'waitSeconds',
  '-waitSeconds',
  'name',
  '-name',
  'windowWaitSeconds',
  '-windowWaitSeconds',
] as const;

/** A Pod, with one page of what happened to it. */
export interface PodTimeline {
  pod: Pod;
  entries: Entry[];
  coverage: Coverage;
  nextCursor: string | null;
}

/** An entry outside its timeline. `CreateRefused` has an owner and no Pod; a node's change has an empty namespace. */
export interface ListedEntry extends EntryBase, EntryFields, NodeChangeFields {
  kind: ListedKind;
  cluster: string;
  namespace: string;
  podUid: string | null;
  podName: string | null;
  /** `Kind/name`. */
  owner: string | null;
  /** Its place, from 0, in the timeline of its Pod, owner or node. Times alone can tie, or come from clocks that differ. */
  ordinal: number;
}

export type { NodeAt, NodeHolder };

/** A node, with one page of what happened to it and on it. */
export interface NodeTimeline {
  /** Its last known state; null if only Pods ever named it. */
  node: NodeState | null;
  entries: NodeEntry[];
  coverage: Coverage;
  nextCursor: string | null;
}

/** A stretch in which a Pod held a node and the node's labels stayed the same. */
export interface Placement {
  cluster: string;
  namespace: string;
  podUid: string;
  podName: string;
  node: string;
  from: Instant;
  to: Instant | null;
  /** Null if the node was not on record then. */
  nodeLabels: Labels | null;
  /** Whether the time from which the node had those labels is an estimate. */
  estimated: boolean;
}

/** A cluster on record, and the span of its record. */
export interface ClusterInfo {
  name: string;
  /** The earliest time on record. */
  since: Instant | null;
  /** Its latest coverage heartbeat or, for files, its latest recorded time. */
  now: Instant | null;
}

/** The clusters on record. */
export interface ClusterList {
  items: ClusterInfo[];
  nextCursor: string | null;
}

export interface PodRef {
  cluster: string;
  uid: string;
}
