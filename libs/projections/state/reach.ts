import { compareVersions } from '../../domain/order.js';
import { CLOSE_VERSIONS } from '../../domain/state/turnovers.js';
import { CLOSE_SECONDS, type Moment } from '../../domain/state/moment.js';
import { addSeconds, earlier, type Instant, later } from '../../domain/time.js';

/** Whatever changed outside it lies clearly before or after each of some moments. */
export interface Reach {
  from: Instant;
  to: Instant;
  /** These two are null if none of the moments has a version. */
  fromRv: string | null;
  toRv: string | null;
}

export function reachOf(moments: readonly Moment[]): Reach {
  const times = moments.map(({ at }) => at);
  const versions = moments.flatMap(({ rv, laterRv }) => rv ?? laterRv ?? []).sort(compareVersions);
  const [first, last] = [versions[0], versions.at(-1)];
  return {
    from: addSeconds(times.reduce(earlier), -CLOSE_SECONDS),
    to: addSeconds(times.reduce(later), CLOSE_SECONDS),
    fromRv: first ? String(BigInt(first) - CLOSE_VERSIONS) : null,
    toRv: last ? String(BigInt(last) + CLOSE_VERSIONS) : null,
  };
}
