import type { Entry, PhaseSpan, Pod, Reason, WaitPhase } from '../../../libs/client/api.js';
import { phaseStretches, totalsOf } from './geometry.js';
import { lookOf } from './palette.js';

/** What holds a waiting Pod up now; of any other, what held it up longest. Time in the queue explains nothing. */
export function mainWait(
  { outcome, phases }: Pick<Pod, 'outcome' | 'phases'>,
  only?: WaitPhase,
): PhaseSpan | undefined {
  const waits = phases.filter(({ phase }) => (only ? phase === only : phase !== 'queued' && phase !== 'starting'));
  if (outcome === 'Pending') return waits.at(-1);
  const [longest] = totalsOf(phaseStretches(waits, 0)).sort((a, b) => b.seconds - a.seconds);
  return waits.find((wait) => lookOf(wait).label === longest?.label);
}

/** The failure that the Pod's story explains. */
export function mainFailure(pod: Pick<Pod, 'outcome' | 'phases'>, entries: readonly Entry[]): Entry | undefined {
  const failures = entries.filter(({ kind }) => kind === 'FilterFailed');
  const category = pod.outcome === 'Pending' ? undefined : mainWait(pod, 'blocked')?.category;
  return failures.findLast(({ blocker }) => category && blocker?.category === category) ?? failures.at(-1);
}

export interface RuledOut extends Reason {
  isBlocker: boolean;
  /** Of all nodes; null if the scheduler gave no count. */
  share: number | null;
}

/** The blocker first, then the largest count. */
export function ruledOut({
  reasons = [],
  blocker,
  totalNodes,
}: Pick<Entry, 'reasons' | 'blocker' | 'totalNodes'>): RuledOut[] {
  const all = Math.max(totalNodes ?? 0, ...reasons.map(({ nodes }) => nodes ?? 0), 1);
  const blockerAt = reasons.findIndex(({ category, text }) => category === blocker?.category && text === blocker.text);
  return reasons
    .map((reason, index) => ({
      ...reason,
      isBlocker: index === blockerAt,
      share: reason.nodes === null ? null : reason.nodes / all,
    }))
    .sort((a, b) => Number(b.isBlocker) - Number(a.isBlocker) || (b.nodes ?? 0) - (a.nodes ?? 0));
}
