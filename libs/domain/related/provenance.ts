import { isVersion, type Version } from '../kinds/index.js';
import type { Envelope, Observation, Recorded, Seen } from '../observation.js';
import { compareVersions } from '../order.js';
import { type Instant, instant } from '../time.js';

/** The objects that end when another takes their name. Earlier releases listed no Jobs, so their record cannot tell. */
export type NamedVersion = Exclude<Version, { type: 'job' }>;

export function isNamedVersion(observation: Observation): observation is NamedVersion {
  return isVersion(observation) && observation.type !== 'job';
}

export const isWatched = ({ via }: Seen): boolean => via === 'watch' || via === 'list';

const kindOf = (version: NamedVersion): string => (version.type === 'group' ? version.system : version.type);

/** Of the objects that have had `version`'s name, the last one that a collector saw, unless its removal is on record. */
export function lastWatched(version: NamedVersion, records: readonly Recorded[]): NamedVersion | undefined {
  let last: NamedVersion | undefined;
  const removed = new Set<string>();
  for (const { observation, seen } of records) {
    if (!isNamedVersion(observation) || kindOf(observation) !== kindOf(version)) continue;
    if (observation.removed) removed.add(observation.uid);
    if (isWatched(seen) && (!last || compareVersions(observation.rv, last.rv) > 0)) last = observation;
  }
  return last && !removed.has(last.uid) ? last : undefined;
}

/** How far a collector has followed a cluster. */
export interface Watch {
  until: Instant;
  running: boolean;
}

/** Whether a file's version would end `present` at a time when the collector would have seen that happen. */
export function endsUnseen(version: NamedVersion, present: NamedVersion, watch: Watch): boolean {
  if (version.uid === present.uid) return version.removed === true && watch.running;
  if (!version.created || !present.created) return watch.running && compareVersions(version.rv, present.rv) > 0;
  const created = instant(version.created);
  return created >= instant(present.created) && (watch.running || created < watch.until);
}

/**
 * Passes a file's batches on, or throws `BAD_INPUT` if the file is from another cluster. `named` says that a person
 * chose the cluster; otherwise the file has to show that it belongs there.
 */
export type ImportCheck = <Batch extends { envelopes: Envelope[] }>(
  batches: AsyncIterable<Batch>,
  into: { cluster: string; named: boolean },
) => AsyncIterable<Batch>;
