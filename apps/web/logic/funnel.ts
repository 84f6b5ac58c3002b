import type { FunnelStep } from '../../../libs/client/api.js';

export interface FunnelRow extends FunnelStep {
  /** How many nodes this step ruled out. */
  dropped: number;
  /** Both of all nodes. */
  leftPercent: number;
  droppedPercent: number;
  /** It is the step that left none. */
  isCause: boolean;
}

export function funnelRows(steps: readonly FunnelStep[]): FunnelRow[] {
  const all = Math.max(steps[0]?.nodes ?? 0, 1);
  return steps.map((step, index) => {
    const dropped = (steps[index - 1]?.nodes ?? step.nodes) - step.nodes;
    return {
      ...step,
      dropped,
      leftPercent: (100 * step.nodes) / all,
      droppedPercent: (100 * dropped) / all,
      isCause: step.nodes === 0 && dropped > 0,
    };
  });
}
