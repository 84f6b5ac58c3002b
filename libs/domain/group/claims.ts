// A Kueue Workload has no link from its Pods. It claims those that have a uid as their own, their owner's or their Job's owner's.
import type { GroupVersion, Recorded } from '../observation.js';
import { compareText } from '../order.js';
import { addSeconds, earlier, fromMillis, type Instant, instant } from '../time.js';
import type { GroupLink } from './observation.js';

/** A Workload comes before its Pods, or just after. The bound keeps the search for them to recent Pods. */
export const CLAIM_LOOKBACK_SECONDS = 3600;

export interface Claim {
  uid: string;
  namespace: string;
  /** The Workload's. */
  name: string;
  since: Instant;
}

/** From the versions of the objects that have had one name. */
export function claimsIn(versions: readonly Recorded<GroupVersion>[]): Claim[] {
  const claims = new Map<string, Claim>();
  for (const { observation } of versions) {
    const { namespace, name, created } = observation;
    const born = created ? instant(created) : fromMillis(1);
    for (const uid of observation.claims ?? [])
      claims.set(uid, { uid, namespace, name, since: earlier(born, claims.get(uid)?.since ?? born) });
  }
  return [...claims.values()];
}

/**
 * A Pod's own links, and one to the Workload that stands for it. Of several `claims` on it, that is the last that was
 * made before the Pod, else the first.
 */
export function linksOf(
  { namespace, createdAt, groups }: { namespace: string; createdAt: Instant; groups: GroupLink[] },
  claims: readonly Claim[],
): GroupLink[] {
  if (claims.length === 0 || groups.some(({ system }) => system === 'kueue')) return groups;
  const latest = addSeconds(createdAt, CLAIM_LOOKBACK_SECONDS);
  const ordered = claims
    .filter((claim) => claim.namespace === namespace && claim.since <= latest)
    .sort((a, b) => compareText(a.since, b.since) || compareText(a.name, b.name));
  const since = (ordered.findLast((claim) => claim.since <= createdAt) ?? ordered[0])?.since;
  const claim = ordered.find((each) => each.since === since);
  return claim ? [...groups, { system: 'kueue', name: claim.name }] : groups;
}
