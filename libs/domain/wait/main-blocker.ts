import type { Window } from '../responses.js';
import { groupBy } from '../collections.js';
import type { Reason } from '../entry.js';
import { compareText } from '../order.js';
import type { PodSummary, WaitPhase } from '../pod/model.js';
import { earlier, type Instant, later, toMicros } from '../time.js';
import { blockerKey } from './model.js';
import type { Stretch } from './spans.js';

export type Wait = Pick<PodSummary, 'createdAt' | 'waitEndedAt'>;
export type BlockedWait = Wait & Pick<PodSummary, 'blockers' | 'lastBlocker'>;

// In all of these, `now` is the cluster's: whatever still lasts is measured up to it.

/** In whole microseconds, so that sums are exact and a tie is one however they are ordered. */
function microsWithin({ from, to }: Stretch, { since, until }: Window, now: Instant): number {
  const end = to ?? now;
  return Math.max(0, toMicros(earlier(end, until ?? end)) - toMicros(later(from, since ?? from)));
}

export function secondsWithin(spans: readonly Stretch[], window: Window, now: Instant): number {
  return spans.reduce((sum, span) => sum + microsWithin(span, window, now), 0) / 1e6;
}

/** How much of a Pod's wait lies in the window. */
export function waitWithin({ createdAt, waitEndedAt }: Wait, window: Window, now: Instant): number {
  return secondsWithin([{ from: createdAt, to: waitEndedAt }], window, now);
}

/** A window with no length is an instant, and a stretch with none lies in the window that holds its start. */
export function touches({ from, to }: Stretch, { since, until }: Window): boolean {
  if (from === since) return true;
  return (until === undefined || from < until) && (since === undefined || from > since || to === null || to > since);
}

/** Ties go by the key, since the order of a long wait's spans is not kept. */
export function longestBy<Span extends Stretch>(
  spans: readonly Span[],
  keyOf: (span: Span) => string,
  window: Window,
  now: Instant,
): Span[] {
  const totals = [...groupBy(spans, keyOf)].map(([key, same]) => ({
    key,
    same,
    seconds: secondsWithin(same, window, now),
  }));
  return totals.sort((a, b) => b.seconds - a.seconds || compareText(a.key, b.key))[0]!.same;
}

/**
 * The blocker that lasted longest within the window, by category and resource, in the wording that lasted longest.
 * Null if none stood in it. Where `needsOrder` holds, give it the spans of `replayWait`.
 */
export function mainBlocker(pod: BlockedWait, window: Window, now: Instant): Reason | null {
  if (pod.blockers.length === 0) {
    // Its failures have the time of the end of its wait.
    const end = pod.waitEndedAt ?? now;
    return touches({ from: end, to: end }, window) ? pod.lastBlocker : null;
  }
  const spans = pod.blockers.filter((span) => touches(span, window));
  if (spans.length === 0) return null;
  const kind = longestBy(spans, blockerKey, window, now);
  const { from, to, regrouped, inferred, ...reason } = longestBy(kind, ({ text }) => text, window, now).at(-1)!;
  return reason;
}

/** Whether the window begins or ends in the middle of a wait whose spans are regrouped. */
export function needsOrder(
  pod: Wait & Pick<PodSummary, 'blockers' | 'phases' | 'causes'>,
  { since, until }: Window,
): boolean {
  const cuts = (edge?: Instant): boolean =>
    edge !== undefined && edge > pod.createdAt && (pod.waitEndedAt === null || edge < pod.waitEndedAt);
  return (
    (cuts(since) || cuts(until)) && [...pod.blockers, ...pod.phases, ...pod.causes].some(({ regrouped }) => regrouped)
  );
}

/** Waits that no failure stands behind. Time in the queue explains nothing. */
const OWN_CAUSES: WaitPhase[] = ['gated', 'group', 'unknown'];

/** The longest other kind of wait within the window, if that took longer than all blockers together. */
export function outlastingPhase(
  { phases, blocker, blockers }: Pick<PodSummary, 'phases' | 'blocker' | 'blockers'>,
  window: Window,
  now: Instant,
): WaitPhase | undefined {
  const spans = groupBy(phases, ({ phase }) => phase);
  const secondsOf = (phase: WaitPhase): number => secondsWithin(spans.get(phase) ?? [], window, now);
  // The blocker `Gang` already says that it waited for its group.
  return OWN_CAUSES.filter((phase) => phase !== 'group' || blocker?.category !== 'Gang')
    .filter((phase) => secondsOf(phase) > secondsWithin(blockers, window, now))
    .sort((a, b) => secondsOf(b) - secondsOf(a))[0];
}
