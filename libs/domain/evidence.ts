import type { ClusterQuery, Window } from './responses.js';
import type { Coverage } from './coverage/model.js';
import type { Erasure } from './admin.js';
import type { Entry } from './entry.js';
import type { Json, Labels, Seen } from './observation.js';
import type { PodContext, PodSummary } from './pod/model.js';
import type { Instant } from './time.js';

/** An observation with all that ties it to a checkpoint. */
export interface ProvenObservation {
  /** SHA-256 of `canonical`, in hex. */
  id: string;
  /** Its place in the ledger. */
  index: number;
  seen: Seen;
  /** The stored bytes, as text. */
  canonical: string;
  /** The RFC 6962 inclusion proof, in base64. */
  proof: string[];
}

/** An observation, with the proof that it is in the ledger. */
export interface ObservationEvidence extends Omit<ProvenObservation, 'canonical'> {
  /** Null once it was pruned or erased, like `observation`, or if it names something that the caller may not see. */
  canonical: string | null;
  observation: Json;
  erasure: Erasure | null;
  /** The entry that is hashed into the tree. */
  leaf: string;
  /** The signed note that `proof` leads to. */
  checkpoint: string;
}

/** The ledger's size and root, with its signed checkpoint and keys. */
export interface LedgerStatus {
  origin: string;
  size: number;
  /** In base64. */
  root: string;
  /** A signed note of the three fields above. */
  checkpoint: string;
  /** The verifier key that signed it. Whoever checks it should get the key by another route. */
  key: string;
  /** That key, then the others in this server's key file: retired ones, and those of its peers. */
  keys: string[];
}

/** Shows that the ledger at one size is the beginning of the ledger at a later one. */
export interface ConsistencyProof {
  origin: string;
  from: number;
  to: number;
  /** The RFC 6962 consistency proof, in base64. */
  proof: string[];
  /** A signed note of the size `to`; null if `to` was given. */
  checkpoint: string | null;
}

/** One of `pod`, `group` and `namespace`. The window picks the namespace's Pods that existed at any time in it. */
export interface ExportQuery extends ClusterQuery, Window {
  pod?: string;
  group?: string;
  namespace?: string;
}

/** A Pod in a bundle, with its timeline and the observations behind it. */
export interface BundledPod {
  pod: PodSummary;
  entries: Entry[];
  context: PodContext;
  /** The ids of the observations that its timeline is derived from. */
  observations: string[];
  /** Those of them that the bundle leaves out, because they name something that its reader may not see. */
  withheld?: string[];
}

/** What only other objects can tell about a node. */
export interface NodeContext {
  /** By uid: a complete list lacked it. */
  vanished?: Record<string, { at: Instant; observations: string[] }>;
  /** By version that left no time of its own: when the last earlier write to a Pod or a node was. */
  witnesses?: Record<string, Instant>;
}

/** What a node's history is derived from. */
export interface NodeSources {
  context: NodeContext;
  observations: string[];
}

/** A node's labels, from `since` until the next of these. */
export interface NodeLabels {
  since: Instant;
  estimated: boolean;
  removed: boolean;
  /** Null from its creation until it was first seen. */
  labels: Labels | null;
}

/** A node's history in a bundle. */
export interface BundledNode {
  cluster: string;
  name: string;
  /** Empty if the node is not on record. */
  history: NodeLabels[];
  /** Null if its reader may not read the node's observations, or if they did not fit. */
  sources: NodeSources | null;
}

/** What a bundle's manifest signs. */
export interface BundleContent {
  query: ExportQuery;
  exportedAt: Instant;
  checkpoint: string;
  /** In the ledger's order. */
  observations: ProvenObservation[];
  pods: BundledPod[];
  /** Those that its Pods were bound to. A bundle of 0.1.0 lacks this. */
  nodes?: BundledNode[];
  /** Of a group's bundle: the group and its timeline, as the API gives them. */
  group: Json;
  coverage: Coverage;
}

/** Signed evidence that can be verified offline. */
export interface Bundle {
  format: 'podtrail-bundle';
  /** A signed note of the bundle's version, the version of the timeline rules and the hash of `content`. */
  manifest: string;
  content: BundleContent;
}

/** What a bundle says, before its observations are proven and it is signed. */
export type UnprovenBundle = Pick<BundleContent, 'query' | 'coverage' | 'pods' | 'nodes' | 'group'> & {
  observations: Omit<ProvenObservation, 'proof'>[];
};
