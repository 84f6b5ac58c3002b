import { compareVersions } from '../order.js';
import { secondsBetween, type Instant } from '../time.js';

/** A place in a cluster's history. Objects are dated in whole seconds, so the resourceVersion says more than the time. */
export interface Moment {
  at: Instant;
  /** Of the write that was made at this moment. Null if that very write is not on record. */
  rv: string | null;
}

/** The moment at which an object changed. */
export interface Change extends Moment {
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
  if (change.rv === null || moment.rv === null || change.rv === moment.rv) return byTime;
  const byVersion = compareVersions(change.rv, moment.rv) < 0;
  if (byVersion === byTime) return byTime;
  if (!change.loose && Math.abs(secondsBetween(change.at, moment.at)) >= CLOSE_SECONDS) return byTime;
  return previous && isOfAnotherOrder(previous, moment) ? byTime : byVersion;
}

function isOfAnotherOrder({ at, rv, loose }: Change, moment: Moment): boolean {
  return !loose && rv !== null && compareVersions(rv, moment.rv!) > 0 && secondsBetween(at, moment.at) >= CLOSE_SECONDS;
}

/** Of one object's changes in their order, the last before `index` whose time can be trusted. */
export function anchorOf(versions: readonly Change[], index: number): Change | undefined {
  while (versions[--index]?.loose);
  return versions[index];
}

/** Of one object's changes in their order, the last that was made by a moment. */
export function lastBy<Version extends Change>(versions: readonly Version[], moment: Moment): Version | undefined {
  return versions.findLast((version, index) => hasHappened(version, moment, anchorOf(versions, index)));
}
