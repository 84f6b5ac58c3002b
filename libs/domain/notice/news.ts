import { instant, type Instant, secondsBetween } from '../time.js';

/** How long after the fact a finding is still worth a message. */
export const RECENT_SECONDS = 3600;

/** How long after it was raised, for a podtrail that was stopped before it got to the finding. */
const STALE_SECONDS = 86_400;

export interface Circumstances {
  /** When it happened, and when podtrail raised it. */
  at: Instant;
  raisedAt: Instant;
  /** When the target was first given to podtrail. */
  since: Instant;
  /** Some of its evidence came after `since`, and not in a list. */
  arrivedLate: boolean;
  /** When podtrail first watched its cluster. Null if never. */
  watchedFrom: Instant | null;
  /** The cluster time, if its trouble was still going on then. */
  ongoingAt: Instant | null;
}

/** The cluster rounds its times down to seconds. */
const precedes = (at: Instant, start: Instant): boolean => at < instant(`${start.slice(0, 19)}Z`);

/** Whether a finding is news, and not history that podtrail has only now read or derived. */
export function isNews(
  { at, raisedAt, since, arrivedLate, watchedFrom, ongoingAt }: Circumstances,
  now: Instant,
): boolean {
  const isRecent = (time: Instant | null): boolean => time !== null && secondsBetween(time, raisedAt) <= RECENT_SECONDS;
  if (secondsBetween(raisedAt, now) > STALE_SECONDS) return false;
  if (watchedFrom !== null && precedes(at, watchedFrom)) return false;
  if (precedes(at, since)) return arrivedLate && isRecent(at);
  // What began while podtrail was down for hours still matters if it goes on.
  return isRecent(at) || isRecent(ongoingAt);
}
