// What a controller reports only in Events: runs that it did not start, and Pods that it could not keep.
import { groupBy } from '../../collections.js';
import type { EventVersion } from '../../observation.js';
import { compareText } from '../../order.js';
import type { Window } from '../../responses.js';
import { dated, type Phrase, quoted, say } from '../../story/words.js';
import { instant, type Instant } from '../../time.js';

const DID = new Map([
  ['MissSchedule', 'missed a run'],
  ['TooManyMissedTimes', 'missed many runs'],
  ['JobAlreadyActive', 'held a run back, since the one before had not finished'],
  ['UnparseableSchedule', 'could not read its schedule'],
  ['InvalidSchedule', 'could not use its schedule'],
  ['UnknownTimeZone', 'did not know its time zone'],
  ['FailedPlacement', 'could not place a Pod'],
  ['FailedDaemonPod', 'replaced a Pod that had failed'],
  ['RecreatingFailedPod', 'replaced a Pod that had failed'],
]);

/** The latest Event of one reason. */
export interface Remark {
  /** To follow "it". */
  did: string;
  message: string;
  lastAt: Instant;
}

/** One for each reason that was reported within the window, the latest first. */
export function remarksIn(events: readonly EventVersion[], { since, until }: Window): Remark[] {
  const remarks = events.flatMap(({ reason, message, firstAt, lastAt = firstAt }) => {
    const did = DID.get(reason);
    if (!did || !lastAt) return [];
    const [first, last] = [instant(firstAt ?? lastAt), instant(lastAt)];
    return last >= (since ?? last) && (until === undefined || first < until) ? { did, message, lastAt: last } : [];
  });
  remarks.sort((a, b) => compareText(b.lastAt, a.lastAt) || compareText(a.message, b.message));
  return [...groupBy(remarks, ({ did }) => did).values()].map((same) => same[0]!);
}

export const remarkWords = ({ did, message, lastAt }: Remark): Phrase =>
  say`It ${did}, last at ${dated(lastAt)}${message && `: ${quoted(message)}`}`;
