import { lastTimeOf } from './endings.js';
import { isVersion, isWatchedKind } from './kinds/index.js';
import { objectTypeOf } from './objects/model.js';
import type { Observation, Recorded } from './observation.js';
import { compareVersions } from './order.js';
import { addSeconds, earlier, type Instant, instant, later } from './time.js';

const PREFIX = 'erased/';

/** It holds what a cluster's users or controllers wrote. A namespace has only labels, and access rests on its date. */
export const isErasable = (observation: Observation): boolean =>
  observation.type === 'request' || (isWatchedKind(observation) && observation.type !== 'namespace');

/** An erasure is recorded as a setting, since those are never pruned. */
export const erasureName = (id: string): string => PREFIX + id;

export interface RecordedErasure {
  id: string;
  position: number;
  at: Instant;
}

export function erasureIn(observation: Observation): RecordedErasure | undefined {
  if (observation.type !== 'setting' || !observation.name.startsWith(PREFIX)) return undefined;
  const { position } = (observation.value ?? {}) as { position?: unknown };
  if (!Number.isSafeInteger(position)) return undefined;
  return { id: observation.name.slice(PREFIX.length), position: position as number, at: observation.at };
}

function messagesIn(value: unknown): string[] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]: [string, unknown]) =>
    key === 'message' && typeof inner === 'string' && inner ? inner : messagesIn(inner),
  );
}

/** Each repeat of an Event, and each version of an object, is an observation of its own with the same words. */
export function sharesText(erased: Observation, other: Observation): boolean {
  const theirs = messagesIn(other);
  return messagesIn(erased).some((text) => theirs.some((their) => their.includes(text)));
}

/** `text` without the observation's messages, be they plain or as JSON quotes them. */
export function withoutText(text: string, erased: Observation): string {
  return messagesIn(erased)
    .flatMap((message) => [JSON.stringify(message).slice(1, -1), message])
    .reduce((rest, form) => rest.replaceAll(form, '[erased]'), text);
}

/** The same object's versions before it, for a `side` of -1, or after it, for 1. */
function versionsBeside(own: Observation, neighbours: readonly Recorded[], side: number): Recorded[] {
  if (!isVersion(own)) return [];
  return neighbours.filter(
    ({ observation: other }) =>
      isVersion(other) && other.uid === own.uid && Math.sign(compareVersions(other.rv, own.rv)) === side,
  );
}

/** The time about which answers may change. A version tells what happened since the one before, and holds until the next. */
export function erasedStretch(
  erased: Recorded,
  neighbours: readonly Recorded[],
  now: Instant,
): { from: Instant; to: Instant } {
  const own = erased.observation;
  const at = lastTimeOf(erased);
  // The cluster rounds its times down to seconds.
  const stretch = (from: Instant | undefined, to = at): { from: Instant; to: Instant } => ({
    from: addSeconds(earlier(from ?? at, at), -1),
    to: addSeconds(later(to, at), 1),
  });
  if (own.type === 'event') return stretch(own.firstAt && instant(own.firstAt));
  if (own.type === 'request') return stretch(instant(own.receivedAt));
  const timesOf = (side: number): Instant[] => versionsBeside(own, neighbours, side).map(lastTimeOf).sort();
  const created = 'created' in own && own.created ? instant(own.created) : undefined;
  return stretch(timesOf(-1).at(-1) ?? created, timesOf(1)[0] ?? now);
}

/** What says which object it is and how it ended. None of it is free text. */
const OUTLINE = new Set(
  'v type cluster system namespace name uid rv created removed node phase startedAt finishedAt deletion'.split(' '),
);

/**
 * What stands in for an object's last version, without which an older state would hold for ever: a Pod that was deleted
 * would run on. It has the outline, and what another version repeats anyway, but no message.
 */
export function remainderOf({ observation: own }: Recorded, neighbours: readonly Recorded[]): Observation | undefined {
  const older = versionsBeside(own, neighbours, -1);
  if (older.length === 0 || versionsBeside(own, neighbours, 1).length > 0) return undefined;
  const textOf = (value: unknown): string =>
    JSON.stringify(value, (key, inner: unknown) => (key === 'message' ? undefined : inner));
  const fieldsOf = (version: Observation): string[] =>
    Object.entries(version).map(([key, value]: [string, unknown]) => textOf({ [key]: value }));
  const repeated = new Set(older.flatMap(({ observation }) => fieldsOf(observation)));
  // A workload's count that is left out reads as 0.
  const isCount = (value: unknown): boolean => !!objectTypeOf(own) && (typeof value === 'number' || value === true);
  const kept = Object.entries(own).filter(
    ([key, value]: [string, unknown]) => OUTLINE.has(key) || isCount(value) || repeated.has(textOf({ [key]: value })),
  );
  return JSON.parse(textOf(Object.fromEntries(kept))) as Observation;
}
