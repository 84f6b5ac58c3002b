import { hasHappened, type Moment } from '../state/moment.js';
import type { Window } from '../responses.js';
import { bornAt } from './lives.js';
import type { DatedObject, HeldObject, PlainObject } from './model.js';

/** The state of the object that had the name at a moment, if one had. */
export function heldAt<Kept extends PlainObject>(
  versions: readonly DatedObject<Kept>[],
  moment: Moment,
): HeldObject<Kept> | undefined {
  const place = versions.findLastIndex((version, index) => hasHappened(version, moment, versions[index - 1]));
  const [last, next] = [versions[place], versions[place + 1]];
  if (last && !last.removed) return { ...last, standsIn: false };
  const existed = next && next.change !== 'created' && bornAt(next.object) <= moment.at;
  return existed ? { ...next, standsIn: true } : undefined;
}

/** The states that began within a window, after the one that held as it opened. */
export function statesWithin<Version extends DatedObject>(
  versions: readonly Version[],
  { since, until }: Window,
): Version[] {
  const opening = since === undefined ? -1 : versions.findLastIndex(({ at }) => at < since);
  // A removal that has only an earliest time may well lie within the window.
  const { removed, loose } = versions[opening] ?? {};
  const first = !removed ? Math.max(opening, 0) : loose ? Math.max(opening - 1, 0) : opening + 1;
  return versions
    .slice(first)
    .filter(({ at, change, object }) => until === undefined || (change === 'found' ? bornAt(object) : at) <= until);
}
