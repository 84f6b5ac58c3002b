import type { ReasonCategory } from '../entry.js';

/** In the order of the funnel. */
export const CAUSE_KINDS = [
  'Gated',
  'ClaimUnbound',
  'DeviceClaim',
  'NoScheduler',
  'NoNodes',
  'NoMatchingNode',
  'TooLarge',
  'VolumeUnreachable',
  'FeatureMissing',
  'NodeDown',
  'Cordoned',
  'Tainted',
  'PodAffinity',
  'PodAntiAffinity',
  'Spread',
  'PortTaken',
  'Full',
  'Fragmented',
  'Other',
] as const;

/** What kept a Pod from every node. */
export type CauseKind = (typeof CAUSE_KINDS)[number];

/** Why a Pod had no node. It names nothing of another namespace, so whoever may see the Pod may see this. */
export interface PodCause {
  kind: CauseKind;
  /** A clause that can follow "it waited:", with no full stop. */
  message: string;
  /** The closest of the nodes that reached the step which left none. */
  node: string | null;
  resource: string | null;
  /** A label's, a taint's or a topology's. */
  key: string | null;
  claim: string | null;
}

/** Why a Pod had no node: the step of the funnel that left none. */
export interface Cause extends PodCause {
  /** The Pods in the way on that node, as far as the caller may see them. */
  podUids: string[];
}

/** A step that ruled out nodes. The first is all nodes, and has no `kind`. */
export interface FunnelStep {
  /** The cause that it would be if it left none. */
  kind: CauseKind | null;
  /** How many are left after it. */
  nodes: number;
  /** What those have in common, to follow their number: "match node-pool=shop". */
  text: string;
}

/** Whether the replay gives the scheduler's own counts of nodes. `unchecked` if its message has none. */
export type Check = 'agrees' | 'differs' | 'unchecked';

/** A count of nodes, by their first obstacle, on which the scheduler and the replay disagree. No category is all nodes. */
export interface Difference {
  category: ReasonCategory | null;
  resource: string | null;
  scheduler: number;
  replay: number;
}

/** What sort of change a remedy is. */
export type RemedyKind =
  | 'LowerRequest'
  | 'FreeRoom'
  | 'AddNode'
  | 'ChangeSelector'
  | 'LabelNode'
  | 'Tolerate'
  | 'RemoveTaint'
  | 'Uncordon'
  | 'RaiseMaxSkew'
  | 'RelaxRule'
  | 'RemovePods'
  | 'DropPort'
  | 'BindClaim'
  | 'RemoveGates';

/** A small change with which the replay leaves a node that fits. Which facts it has depends on its kind. */
export interface Remedy {
  kind: RemedyKind;
  /** An order with no full stop: "request 500m cpu or less". */
  message: string;
  /** A node that would then fit. For `AddNode`, the one to copy. */
  node: string;
  /** For `LowerRequest`, the most to ask for; for `FreeRoom`, how much to free. */
  amounts?: Record<string, number>;
  key?: string;
  value?: string;
  taints?: string[];
  maxSkew?: number;
  /** For `RelaxRule`, which of the Pod's own rules on `key` to make a preference. */
  rule?: 'PodAffinity' | 'PodAntiAffinity' | 'Spread';
  port?: string;
  claim?: string;
  /** For `RemovePods`, as far as the caller may see them. */
  podUids?: string[];
}

export function causeWith(kind: CauseKind, message: string, facts: Partial<PodCause> = {}): PodCause {
  return { kind, message, node: null, resource: null, key: null, claim: null, ...facts };
}
