import type { Coverage } from '../coverage/model.js';
import type { Outcome } from '../pod/model.js';
import type { Percentiles } from '../stats/percentiles.js';
import type { Instant } from '../time.js';

/** The limits that a rollout was judged by. */
export interface RolloutThresholds {
  /** Nodes in scope that may lack the feature. */
  maxMissing: number;
  /** Nodes in scope whose report may be stale. */
  maxStale: number;
  /** Dependent Pods that must have been bound in scope. */
  minBound: number;
  /** Dependent Pods that may be waiting because nodes lack a declared feature. Null: any number. */
  maxRejections: number | null;
  /** Updates that may have been refused for lack of the feature. Null: any number. */
  maxUpdateRejections: number | null;
  /** Findings about declarations that may stand in scope. Null: any number. */
  maxFindings: number | null;
  /** Seconds by which the 95th percentile of waits may exceed the baseline's. Null: not judged. */
  maxLatencyIncrease: number | null;
}

/** Whether a rollout may go on. `unknown` if the evidence is not enough. */
export type RolloutVerdict = 'go' | 'stop' | 'unknown';

/** What a check of a rollout looks at. */
export type RolloutCheckName =
  | 'Nodes'
  | 'Declared'
  | 'Fresh'
  | 'Gates'
  | 'Findings'
  | 'DependentBound'
  | 'Rejections'
  | 'UpdateRejections'
  | 'Latency'
  | 'LiveDependents'
  | 'Coverage';

/** The result of one check of a rollout. */
export interface RolloutCheck {
  name: RolloutCheckName;
  /** A `note` is worth knowing and decides nothing. */
  result: 'go' | 'stop' | 'unknown' | 'note';
  message: string;
}

/** How many nodes declare a feature, and how many do not. */
export interface NodeCounts {
  nodes: number;
  declaring: number;
  missing: number;
  /** Their kubelets have stopped reporting, so what they declare may be out of date. */
  stale: number;
}

/** The counts of a rollout for the nodes of one pool and kubelet version. */
export interface RolloutPool extends NodeCounts {
  /** `(none)` for nodes without a pool label. */
  pool: string;
  kubeletVersion: string | null;
  /** The first few by name. */
  missingNodes: string[];
  staleNodes: string[];
}

/** A Pod that needs a node feature. */
export interface DependentPod {
  uid: string;
  namespace: string;
  name: string;
  outcome: Outcome;
  node: string | null;
}

/** The Pods that need a node feature. */
export interface Dependents {
  /** Bound in scope and not ended, or waiting with a `nodeSelector` that allows a node in scope. */
  live: number;
  /** Bound in scope to a node that declared the feature, and not rejected by its kubelet. */
  bound: number;
  /** The first of the live ones, by namespace and name. */
  pods: DependentPod[];
}

/** The latest fingerprint of one API server, scheduler or kubelet. */
export interface GateReading {
  component: string;
  instance: string;
  at: Instant;
  /** Null if its gates could not be read. */
  digest: string | null;
  /** Of the gates that bear on this feature, those that it has on and off. */
  enabled: string[];
  disabled: string[];
}

/** Whether the components' feature gates agree. */
export interface RolloutGates {
  /** `unread`: one could not be read. `unknown`: none was ever attempted, as with imported files. */
  state: 'match' | 'mismatch' | 'unread' | 'unknown';
  /** The gates on which components disagree. */
  mismatched: string[];
  readings: GateReading[];
}

/** From creation to bind, of all Pods bound in scope. */
export interface RolloutLatency {
  current: Percentiles;
  /** Where `current` starts: `since`, else the first declaration in scope, but at most a day ago. */
  since: Instant | null;
  baseline: Percentiles;
  baselineSince: Instant | null;
  baselineUntil: Instant | null;
  /** Of the baseline's window; null without one. */
  baselineCoverage: Coverage | null;
}

/** Whether a node feature's rollout may go on, and the evidence. */
export interface Rollout {
  verdict: RolloutVerdict;
  /** The messages of the checks that decided it. */
  reasons: string[];
  checks: RolloutCheck[];
  feature: string;
  pool: string | null;
  rollback: boolean;
  /** Null, like `asOf`, if nothing is on record. */
  cluster: string | null;
  /** The last thing recorded. */
  asOf: Instant | null;
  /** Where the counted window starts; null for the start of the record. */
  since: Instant | null;
  thresholds: RolloutThresholds;
  total: NodeCounts;
  pools: RolloutPool[];
  /** Whether there were more rows than `pools` lists. */
  truncated: boolean;
  /** Dependent Pods that a scheduler kept off a node for lack of a declared feature, and those of them that still wait. */
  schedulingRejections: number;
  rejectedWaiting: number;
  /** Null without an audit log. */
  updateRejections: number | null;
  /** `BoundOnUndeclaredNode`, `DeclarationTampered` and `FeatureWithdrawn`, on nodes in scope. */
  findings: number;
  latency: RolloutLatency;
  dependents: Dependents;
  gates: RolloutGates;
  coverage: Coverage;
}

/** A node feature, and how many nodes declare it. */
export interface FeatureOnRecord {
  name: string;
  /** Nodes that declare it now, out of `nodes`. */
  declaring: number;
  nodes: number;
  /** What a node must declare it for; `unknown` if podtrail has no rule for it. */
  neededFor: 'scheduling' | 'update' | 'never' | 'unknown';
}

/** A pool of nodes, and the label that names it. */
export interface PoolOnRecord {
  name: string;
  /** The node label that gave the name; null for `(none)`. */
  label: string | null;
  nodes: number;
}

/** The node features and pools on record. */
export interface FeatureList {
  /** Every feature that a node has declared or a Pod has needed, by name. */
  items: FeatureOnRecord[];
  pools: PoolOnRecord[];
  /** The label that names a pool; null for the well-known ones. */
  poolLabel: string | null;
  coverage: Coverage;
}
