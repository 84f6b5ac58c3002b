import type { CauseKind, Overview, Pod, PodCause, Reason, Window } from '../../../libs/client/api.js';
import type { Failure } from '../../../libs/domain/story/blockers.js';
import { fromMillis } from '../../../libs/domain/time.js';
import { outlastingPhase } from '../../../libs/domain/wait/main-blocker.js';
import { causesBy } from '../../../libs/domain/wait/main-cause.js';
import { causeKey, isTelling } from '../../../libs/domain/wait/model.js';
import { CAUSES, type Look, lookOf, REASONS } from './palette.js';
import { toMs } from './time.js';

export function lookOfBlocker({ category, resource }: Pick<Reason, 'category' | 'resource'>): Look {
  const look = REASONS[category];
  return category === 'InsufficientResource' && resource ? { ...look, label: `Not enough ${resource}` } : look;
}

export function lookOfCause({ kind, resource }: Pick<PodCause, 'kind' | 'resource'>): Look {
  const look = CAUSES[kind];
  return resource ? { ...look, label: `${look.label} (${resource})` } : look;
}

/** The main cause that the server names for the window, else its blocker, after any other kind of wait that took longer there. */
export function heldUpBy(
  pod: Pick<Pod, 'phases' | 'blocker' | 'blockers' | 'cause'>,
  { since, until }: Window,
  nowMs: number,
): Look[] {
  const [from, to] = [since, until].map((time) => time && fromMillis(toMs(time)));
  const phase = outlastingPhase(pod, { since: from, until: to }, fromMillis(nowMs));
  const main = isTelling(pod.cause) ? lookOfCause(pod.cause) : pod.blocker && lookOfBlocker(pod.blocker);
  const other = phase && lookOf({ phase });
  return [...(other && other.label !== main?.label ? [other] : []), ...(main ? [main] : [])];
}

/** The first span of each cause. */
export function distinctCauses(pod: Pick<Pod, 'causes'>, nowMs: number): Pod['causes'] {
  const spans = causesBy(pod, fromMillis(nowMs));
  return spans.filter((span, index) => spans.findIndex((other) => causeKey(other) === causeKey(span)) === index);
}

/** Summed over resources, keys and claims, as a list of Pods is filtered. The commonest comes first. */
export function podsByCause(causes: Overview['causes']): { kind: CauseKind; pods: number }[] {
  const sums = new Map<CauseKind, number>();
  for (const { kind, pods } of causes) sums.set(kind, (sums.get(kind) ?? 0) + pods);
  return [...sums].map(([kind, pods]) => ({ kind, pods })).sort((a, b) => b.pods - a.pods);
}

export interface RuledOut extends Reason {
  isBlocker: boolean;
  /** Of all nodes; null if the scheduler gave no count. */
  share: number | null;
}

/** The blocker first, then the largest count. */
export function ruledOut({ reasons = [], blocker, totalNodes }: Failure): RuledOut[] {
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
