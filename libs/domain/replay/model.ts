import type { ReasonCategory } from '../entry.js';
import type { NodeState } from '../node/model.js';
import type { Labels, ObservationOf, PodVersion } from '../observation.js';
import type { Instant } from '../time.js';

/** What the filters read of the Pod that is to be placed. A manifest has no uid. */
export type Candidate = Omit<PodVersion, 'uid' | 'rv'> & { uid?: string };

/** What the filters read of a Pod that is in the way. The Pods of one template may share one. */
export interface TenantShape extends Pick<PodVersion, 'namespace' | 'labels' | 'requests' | 'priority' | 'affinity'> {
  /** `Kind/name`, as in a Pod's summary. */
  workload: string | null;
  /** The name of its controller, which tells one revision of a Deployment from another. */
  owner: string | null;
  /** Null if the release that recorded it kept none. */
  hostPorts: string[] | null;
}

export interface PodRef {
  uid: string;
  namespace: string;
  name: string;
}

/** A Pod that holds a node, or is nominated to it. */
export interface Tenant {
  shape: TenantShape;
  terminating: boolean;
  /** A member of the candidate's gang, which only the replay has put there. */
  onTrial?: true;
  /** The claims that it mounts. Needed only in the candidate's namespace, if one of its claims is `ReadWriteOncePod`. */
  claims?: string[];
  /** Filled in only for the nodes that an answer shows, since no filter needs it. */
  pod?: PodRef;
}

export interface NodeInfo extends Pick<
  NodeState,
  'name' | 'labels' | 'taints' | 'cordoned' | 'ready' | 'allocatable' | 'declaredFeatures'
> {
  tenants: Tenant[];
  /** Of any priority. */
  nominated: Tenant[];
}

/** A part of the cluster's state that the replay reads. */
export type StatePart =
  'nodes' | 'pods' | 'hostPorts' | 'namespaces' | 'claims' | 'volumes' | 'storageClasses' | 'resourceClaims';

/** Something that the record does not give for the instant. With `LaterVersion`, a later state stands in. */
export interface Lack {
  part: StatePart;
  reason: 'NotRecorded' | 'Gap' | 'LaterVersion';
}

/** The cluster as the scheduler saw it, without the Pod that is to be placed. Nothing changes one once it is made. */
export interface ClusterState {
  at: Instant;
  nodes: NodeInfo[];
  /** Their labels, by name. One whose labels were not recorded is left out. */
  namespaces: ReadonlyMap<string, Labels>;
  /** The candidate's own, by name. An object is known not to exist only if its part is not in `lacks`. */
  claims: ReadonlyMap<string, ObservationOf<'claim'>>;
  resourceClaims: ReadonlyMap<string, ObservationOf<'resourceClaim'>>;
  /** At least those that the candidate's claims are bound to, or could be. */
  volumes: ReadonlyMap<string, ObservationOf<'volume'>>;
  storageClasses: ReadonlyMap<string, ObservationOf<'storageClass'>>;
  lacks: Lack[];
  /** How many of the tenants are on trial. */
  onTrial?: number;
}

/** One thing that keeps a Pod off a node. Which facts it has depends on its category. */
export interface ObstacleFacts {
  category: ReasonCategory;
  /** For `InsufficientResource`: which, with `pods` for a Pod slot. */
  resource: string | null;
  requested?: number;
  /** Below zero on a node that is overcommitted. */
  free?: number;
  allocatable?: number;
  /** As `key=value:effect`. */
  taint?: string;
  /** A label's, a taint's or a topology's. */
  key?: string;
  /** The requirement or the rule's selector, written as a label selector is; or a node's name. */
  wanted?: string;
  /** The node's value for `key`; null if it has no such label. */
  found?: string | null;
  claim?: string;
  volume?: string;
  port?: string;
  feature?: string;
  /** For `TopologySpread`: the skew that placing it here would give, and the most that the rule allows. */
  skew?: number;
  maxSkew?: number;
  /** For `PodAntiAffinity`: the rule belongs to the Pods in the way, not to the candidate. */
  theirs?: boolean;
}

export interface Obstacle extends ObstacleFacts {
  /** The Pods in the way, which may be on other nodes of the same topology. For a resource, see the node's tenants. */
  tenants?: readonly Tenant[];
}

/** What a scheduler's message counts a node under. */
export interface Clause extends Pick<ObstacleFacts, 'category' | 'resource'> {
  /** Tells apart the wordings of one category. For a taint it is the key, which older schedulers name. */
  detail: string | null;
}

export interface NodeVerdict {
  node: NodeInfo;
  /** All of them, in the scheduler's filter order. */
  obstacles: Obstacle[];
  /** The reasons of the first plugin that would reject it. */
  clauses: Clause[];
}

/** What stops a Pod before the scheduler looks at any node. */
export interface Refusal {
  reason: 'ClaimMissing' | 'ClaimUnbound' | 'ClaimDeleted' | 'ClaimLost' | 'DeviceClaimMissing';
  claim: string;
}

export interface Replay {
  refusals: Refusal[];
  /** In the order of the state's nodes, even if there are refusals. */
  verdicts: NodeVerdict[];
  /** By the scheduler's names, the filters that bear on this Pod and were not replayed. */
  notReplayed: string[];
}
