import { recordedTimes } from '../clocks.js';
import { UNDATED } from '../coverage/model.js';
import { endOf } from '../node/edits.js';
import type { Recorded } from '../observation.js';
import { type Instant, later, NEVER } from '../time.js';
import type { ObjectRecord, PlainObject } from './model.js';

/** The latest time that is written in a version. It was made then or later. */
export const writtenAt = (object: PlainObject): Instant =>
  recordedTimes(object, NEVER).controlPlane.reduce(later, UNDATED);

/** A record's time as far as it tells it alone, which is near enough to find it by. */
export function roughTimeOf({ observation, seen }: Recorded<ObjectRecord>): Instant {
  if (observation.type === 'request') return endOf(observation);
  return seen.via === 'watch' ? seen.at : writtenAt(observation);
}
