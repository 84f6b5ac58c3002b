import type { Coverage } from '../coverage/model.js';
import type { Actor } from '../entry.js';
import type { Resources } from '../observation.js';
import type { Lack, ObstacleFacts, PodRef } from '../replay/model.js';
import type { Story } from '../story/responses.js';
import type { Instant } from '../time.js';
import type { Cause, Check, Difference, FunnelStep, Remedy } from './model.js';

/** Some Pods of one workload, or one Pod that has none. Those that the caller may not see are one, with no names. */
export interface Holder {
  namespace: string | null;
  /** `Kind/name`. */
  workload: string | null;
  count: number;
  /** The first few. */
  pods: PodRef[];
  /** Of all of them together. */
  requests: Resources;
}

export interface ShownObstacle extends ObstacleFacts {
  /** A clause about the node: "has the taint gpu=true:NoSchedule". */
  message: string;
  /** The Pods in the way. For a resource, they are the node's `holders`. */
  holders?: Holder[];
}

export interface ExplainedNode {
  node: string;
  /** All of them, in the scheduler's filter order. */
  obstacles: ShownObstacle[];
  allocatable: Resources;
  /** Who held it, largest first. */
  holders: Holder[];
}

/** A change that opened or closed a wait. */
export interface Turn {
  at: Instant;
  /** A sentence. */
  message: string;
  actor: Actor | null;
  node: string | null;
  /** `Kind/name`, in `namespace`. */
  workload: string | null;
  namespace: string | null;
  inferred: boolean;
}

export interface Explanation {
  at: Instant;
  check: Check;
  differences: Difference[];
  /** Null if nothing kept it from a node. */
  cause: Cause | null;
  funnel: FunnelStep[];
  remedies: Remedy[];
  began: Turn | null;
  ended: Turn | null;
  /** What the Pod asked for. */
  requests: Resources;
  /** A page of all nodes, closest first. */
  nodes: ExplainedNode[];
  nextCursor: string | null;
  /** By the scheduler's names, the filters that bear on this Pod and were not replayed. */
  notReplayed: string[];
  lacks: Lack[];
  /** All of this in words. */
  story: Story;
  coverage: Coverage;
}
