import { compareVersions } from '../order.js';
import { secondsBetween, type Instant } from '../time.js';

/** A place in a cluster's history. Objects are dated in whole seconds, so the resourceVersion says more than the time. */
export interface Moment {
  at: Instant;
  /** Of the write that was made at this moment. Null if that very write is not on record. */
  rv: string | null;
  /** Without `rv`: that of some write which came later, and so did every write with a higher one. */
  laterRv?: string;
  /** The write nominated a Pod that had failed. What its preemption did to that node came after the version `sinceRv`. */
  preempted?: { node: string; sinceRv: string };
}

/** The moment at which an object changed. */
export interface Change extends Pick<Moment, 'at' | 'rv'> {
  /** `at` is a guess or by a kubelet's clock, and may be far off. Only a change with an `rv` is loose. */
  loose?: boolean;
}

/** Times that are closer than this cannot be ordered: each may be cut to the second, and a write takes a moment. */
export const CLOSE_SECONDS = 2;

/** Stored rows say "0" for a resourceVersion that is not known. */
export const knownVersion = (rv: string | null | undefined): string | null => (rv && rv !== '0' ? rv : null);

/**
 * Whether another object's change was made by a moment. Where the times cannot tell, the versions do, unless they are
 * not of one order: two objects have the same version, or `previous`, an earlier change of that object, came clearly
 * before the moment and yet has a higher version. A split etcd, a replaced cluster and made-up versions look like that.
 */
export function hasHappened(change: Change, moment: Moment, previous?: Change): boolean {
  const byTime = change.at <= moment.at;
  const rv = moment.rv ?? (change.loose && byTime ? moment.laterRv : undefined);
  if (change.rv === null || rv === undefined || change.rv === rv) return byTime;
  const byVersion = compareVersions(change.rv, rv) < 0;
  if (byVersion === byTime) return byTime;
  if (!change.loose && Math.abs(secondsBetween(change.at, moment.at)) >= CLOSE_SECONDS) return byTime;
  return previous && isOfAnotherOrder(previous, moment.at, rv) ? byTime : byVersion;
}

function isOfAnotherOrder(previous: Change, at: Instant, rv: string): boolean {
  if (previous.loose || previous.rv === null) return false;
  return compareVersions(previous.rv, rv) > 0 && secondsBetween(previous.at, at) >= CLOSE_SECONDS;
}

/** Of one object's changes in their order, the last before `index` whose time can be trusted. */
export function anchorOf(versions: readonly Change[], index: number): Change | undefined {
  while (versions[--index]?.loose);
  return versions[index];
}
