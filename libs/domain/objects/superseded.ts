import { groupBy } from '../collections.js';
import { lastTimeOf } from '../endings.js';
import type { EventVersion, Recorded } from '../observation.js';
import { compareText, compareVersions } from '../order.js';
import type { Vanishing } from '../related/absence.js';
import type { Instant } from '../time.js';
import { foldObject } from './history.js';
import { type DatedObject, type ObjectRecord, type ObjectType, objectTypeOf } from './model.js';
import { roughTimeOf } from './times.js';

/** These change only a few times, and a Pod that has run for long is explained by how they were when it waited, as a gang is by its Volcano job's past. */
const KEPT_WHOLE: readonly ObjectType[] = [
  'claim',
  'volume',
  'resourceClaim',
  'storageClass',
  'namespace',
  'volcanoJob',
];

/** The place of the oldest state that is still needed to tell how things stood from `before` on. */
function firstNeeded(versions: readonly DatedObject[], before: Instant): number {
  const last = versions.findLastIndex(({ at }) => at < before);
  const held = versions[last];
  if (!held || held.removed) return last + 1;
  const { type, uid } = held.object;
  if (KEPT_WHOLE.includes(type)) return versions.findIndex(({ object }) => object.uid === uid);
  return versions.findLastIndex(({ inferred }, index) => index <= last && !inferred);
}

export interface Superseded {
  ids: string[];
  /** From this time on the history is as it was. */
  until: Instant;
}

/** Of one name's records, those that tell only of the time before `before`. */
export function supersededVersions(
  all: readonly Recorded[],
  before: Instant,
  vanished?: ReadonlyMap<string, Vanishing>,
): Superseded {
  const records = all.filter((record): record is Recorded<ObjectRecord> => !!objectTypeOf(record.observation));
  const versions = foldObject(records, vanished);
  const first = firstNeeded(versions, before);
  const kept = versions.slice(first);
  const cited = new Set(kept.flatMap(({ observations }) => observations));
  const oldest = new Map(kept.toReversed().map(({ object }) => [object.uid, object.rv]));
  const going = records.filter((record) => {
    const { type, uid = '', rv = '0' } = record.observation;
    if (cited.has(record.id) || roughTimeOf(record) >= before) return false;
    return type === 'request' || !oldest.has(uid) || compareVersions(rv, oldest.get(uid)!) < 0;
  });
  const edge = versions[first - 1]?.removed ? versions[first - 1] : first > 0 ? kept[0] : undefined;
  return { ids: going.map(({ id }) => id), until: edge?.at ?? '' };
}

/**
 * An Event recurs for as long as its cause lasts, and each time is a record. Of those before `before`, the last of each
 * reason stays. A refusal to create a Pod is an entry, which goes only with its whole timeline.
 */
export function supersededEvents(all: readonly Recorded[], before: Instant): string[] {
  const events = all
    .filter((record): record is Recorded<EventVersion> => record.observation.type === 'event')
    .filter((record) => record.observation.reason !== 'FailedCreate' && lastTimeOf(record) < before)
    .sort((a, b) => compareText(lastTimeOf(a), lastTimeOf(b)) || compareText(a.id, b.id));
  const alike = groupBy(events, ({ observation: { regarding, reason } }) => `${regarding.kind} ${reason}`);
  return [...alike.values()].flatMap((own) => own.slice(0, -1).map(({ id }) => id));
}
