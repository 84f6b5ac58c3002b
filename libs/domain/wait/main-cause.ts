import type { PodCause } from '../explanation/model.js';
import type { PodSummary } from '../pod/model.js';
import type { Window } from '../responses.js';
import type { Instant } from '../time.js';
import { longestBy, secondsWithin, touches } from './main-blocker.js';
import { causeKey, type CauseSpan } from './model.js';

/** In seconds. A Pod that no scheduler has tried for less than this may only be waiting its turn. */
export const UNCLAIMED_AFTER = 10;

export type CausedWait = Pick<PodSummary, 'causes'>;

/** Its spans, less those that have not yet lasted long enough to be believed. */
export function causesBy({ causes }: CausedWait, now: Instant): CauseSpan[] {
  return causes.filter((span) => span.kind !== 'NoScheduler' || secondsWithin([span], {}, now) >= UNCLAIMED_AFTER);
}

/** The first span, within the window, of the cause that lasted longest within it. */
export function mainCauseSpan(pod: CausedWait, window: Window, now: Instant): CauseSpan | undefined {
  const spans = causesBy(pod, now).filter((span) => touches(span, window));
  return spans.length > 0 ? longestBy(spans, causeKey, window, now)[0] : undefined;
}

/** The cause that lasted longest within the window, in the words of its first failure there. Null if none stood in it. */
export function mainCause(pod: CausedWait, window: Window, now: Instant): PodCause | null {
  const span = mainCauseSpan(pod, window, now);
  if (!span) return null;
  const { kind, message, node, resource, key, claim } = span;
  return { kind, message, node, resource, key, claim };
}

/** The instant that a Pod's explanation is about: the first failure of its main cause. Null if it has no cause. */
export function explainedAt(pod: CausedWait, window: Window, now: Instant): Instant | null {
  return mainCauseSpan(pod, window, now)?.at ?? null;
}
