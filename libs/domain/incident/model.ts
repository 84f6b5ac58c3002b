import type { CauseKind } from '../explanation/model.js';
import type { Severity } from '../findings/model.js';
import type { Instant } from '../time.js';

/** What sort of trouble an incident was. */
export type IncidentKind =
  | 'Wait'
  | 'Preemption'
  | 'Drain'
  | 'NodeDown'
  | 'Eviction'
  | 'StuckTerminating'
  | 'CreateRefused'
  | 'WorkloadFailed'
  | 'WorkloadShort'
  | 'Group'
  | 'Finding';

/** A workload that an incident touched. */
export interface IncidentWorkload {
  namespace: string;
  kind: string;
  name: string;
}

/** A Pod that an incident touched. */
export interface IncidentPod {
  uid: string;
  namespace: string;
  name: string;
}

/** A group that an incident touched. */
export interface IncidentGroup {
  id: string;
  namespace: string;
  name: string;
}

/** An incident, less its words. */
export interface IncidentFacts {
  /** The same for as long as what began it stays the same. */
  id: string;
  cluster: string;
  /** What is at its root. */
  kind: IncidentKind;
  /** Why its Pods had no node, if some waited. */
  causeKind: CauseKind | null;
  severity: Severity;
  from: Instant;
  /** Null if it was not over by the end of the record. */
  to: Instant | null;
  /** How many Pods waited or were displaced. */
  podCount: number;
  /** The first few of each. */
  workloads: IncidentWorkload[];
  pods: IncidentPod[];
  groups: IncidentGroup[];
  nodes: string[];
  findingIds: string[];
}
