import type { ReasonCategory } from '../entry.js';
import type { NodeVerdict, ObstacleFacts } from '../replay/model.js';
import { parseTaint } from '../replay/tolerations.js';
import type { CauseKind } from './model.js';

/** The funnel's steps: first what would take the most to change, and last what passes by itself. */
export const STEPS = [
  'NoMatchingNode',
  'TooLarge',
  'VolumeUnreachable',
  'DeviceClaim',
  'FeatureMissing',
  'NodeDown',
  'Cordoned',
  'Tainted',
  'PodAffinity',
  'PodAntiAffinity',
  'Spread',
  'PortTaken',
  'Full',
] as const satisfies readonly CauseKind[];

export type Step = (typeof STEPS)[number];

const STEP_OF: Partial<Record<ReasonCategory, Step>> = {
  NodeName: 'NoMatchingNode',
  NodeAffinity: 'NoMatchingNode',
  Volume: 'VolumeUnreachable',
  DeviceClaim: 'DeviceClaim',
  DeclaredFeature: 'FeatureMissing',
  NodeCondition: 'NodeDown',
  NodeUnschedulable: 'Cordoned',
  Taint: 'Tainted',
  PodAffinity: 'PodAffinity',
  PodAntiAffinity: 'PodAntiAffinity',
  TopologySpread: 'Spread',
  HostPort: 'PortTaken',
};

/** Kubernetes adds these itself, to a node that is down or cordoned. */
const STEP_OF_TAINT = new Map<string, Step>([
  ['node.kubernetes.io/not-ready', 'NodeDown'],
  ['node.kubernetes.io/unreachable', 'NodeDown'],
  ['node.kubernetes.io/unschedulable', 'Cordoned'],
]);

/** Autoscalers put these on a node that they are about to remove. */
export const FAREWELLS: readonly string[] = ['ToBeDeletedByClusterAutoscaler', 'karpenter.sh/disrupted'];

export const taintKey = (taint: string): string => parseTaint(taint).key;

export const stepOfTaint = (taint: string): Step => STEP_OF_TAINT.get(taintKey(taint)) ?? 'Tainted';

export function stepOf({ category, taint, requested = 0, allocatable = 0 }: ObstacleFacts): Step {
  if (taint !== undefined) return stepOfTaint(taint);
  return STEP_OF[category] ?? (requested > allocatable ? 'TooLarge' : 'Full');
}

export const obstaclesAt = ({ obstacles }: NodeVerdict, step: Step): NodeVerdict['obstacles'] =>
  obstacles.filter((obstacle) => stepOf(obstacle) === step);
