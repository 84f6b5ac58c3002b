import { groupBy } from '../collections.js';
import { compareText } from '../order.js';
import { secondsWithin, touches } from '../wait/main-blocker.js';
import { UNCLAIMED_AFTER } from '../wait/main-cause.js';
import { PROMPT } from '../wait/model.js';
import { isRefusal } from './controller-holdups.js';
import { FOR_GANG, type Holdup, UNTRIED } from './holdups.js';
import type { WorkloadCause } from './model.js';
import { quotaUsesIn, refusalCause } from './refusals.js';
import { overlaps, runsOf } from './runs.js';
import type { Span } from './shortfalls.js';

const MAX_CAUSES = 10;

/** A moment in the scheduler's queue, or one failed attempt while a volume is made, is how Pods start. */
export function isNotable(holdup: Holdup, { now }: Pick<Span, 'now'>): boolean {
  const seconds = secondsWithin([holdup], {}, now);
  if (holdup.key === UNTRIED || holdup.kind === 'NoScheduler' || holdup.kind === 'Terminating')
    return seconds >= UNCLAIMED_AFTER;
  return holdup.to === null || isRefusal(holdup) || seconds >= PROMPT;
}

/** One for each distinct cause within the window, the longest first. */
export function causesOf(holdups: readonly Holdup[], { window, now }: Span): WorkloadCause[] {
  const within = holdups.filter((holdup) => touches(holdup, window));
  const definite = within.filter(({ kind }) => kind !== 'NotReady');
  const told = within.filter((each) => each.kind !== 'NotReady' || !definite.some((other) => overlaps(each, other)));
  const causes = [...groupBy(told, ({ kind, key }) => `${kind} ${key}`)].map(([key, same]) => {
    const runs = runsOf(same, 0);
    const lengths = same.map((holdup) => ({ holdup, seconds: secondsWithin([holdup], window, now) }));
    const [{ holdup: typical }] = lengths.sort(
      (a, b) =>
        b.seconds - a.seconds || compareText(a.holdup.podUid ?? a.holdup.message, b.holdup.podUid ?? b.holdup.message),
    ) as [(typeof lengths)[number]];
    const cause: WorkloadCause = {
      kind: typical.kind,
      message: isRefusal(typical) ? refusalCause(typical.message).message : typical.message,
      from: runs[0]!.from,
      to: runs.at(-1)!.to,
      pods: new Set(same.flatMap(({ podUid }) => podUid ?? [])).size,
      podUid: typical.podUid,
      quotas: typical.kind === 'Quota' ? quotaUsesIn(typical.message) : [],
    };
    // Members that wait for their gang wait for whatever holds the others, so that leads unless it was much shorter.
    const weight = typical.key === FOR_GANG ? 1 / 2 : 1;
    return { key, cause, seconds: secondsWithin(runs, window, now) * weight };
  });
  return causes
    .sort((a, b) => b.seconds - a.seconds || compareText(a.key, b.key))
    .slice(0, MAX_CAUSES)
    .map(({ cause }) => cause);
}
