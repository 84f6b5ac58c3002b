import { groupBy } from '../collections.js';
import type { AuditedRequest, Recorded } from '../observation.js';
import { compareText, compareVersions } from '../order.js';
import { succeeded } from '../pod/steps.js';
import { earlier, type Instant, instant } from '../time.js';
import type { ObjectRecord, PlainObject } from './model.js';
import { writtenAt } from './times.js';

export type Request = Recorded<AuditedRequest>;

/** One version, in all its forms. */
export interface Sighting {
  object: PlainObject;
  observations: string[];
  watchedAt?: Instant;
  listedAt?: Instant;
  /** It was made up from the version before it and a write to the scale. */
  inferred?: true;
}

const richness = ({ observation }: Recorded<PlainObject>): number => Object.keys(observation).length;

function sightingOf(forms: Recorded<PlainObject>[]): Sighting {
  forms.sort((a, b) => richness(a) - richness(b) || compareText(a.id, b.id));
  const seenVia = (via: string): Instant | undefined =>
    forms.flatMap(({ seen }) => (seen.via === via ? seen.at : [])).sort()[0];
  return {
    // One form may have the writers, and another the fields that an earlier release left out.
    object: Object.assign({}, ...forms.map(({ observation }) => observation)) as PlainObject,
    observations: [...new Set(forms.map(({ id }) => id))].sort(),
    watchedAt: seenVia('watch'),
    listedAt: seenVia('list'),
  };
}

function compareSightings(
  { object: a, observations: [ofA] }: Sighting,
  { object: b, observations: [ofB] }: Sighting,
): number {
  return (
    Number(a.removed ?? false) - Number(b.removed ?? false) ||
    compareVersions(a.rv, b.rv) ||
    compareText(writtenAt(a), writtenAt(b)) ||
    compareText(ofA!, ofB!)
  );
}

/** A write to the scale returns no object, but it changes only the number of replicas. */
function withScalings(life: Sighting[], requests: readonly Request[]): Sighting[] {
  for (const { observation } of requests) {
    const { uid, rv, replicas } = observation;
    if (replicas === undefined || !rv) continue;
    const place = life.findLastIndex(({ object }) => !object.removed && compareVersions(object.rv, rv) <= 0);
    const before = life[place]?.object;
    if (!before || before.uid !== uid || before.rv === rv || !('desired' in before) || before.desired === replicas)
      continue;
    const { writers, generation, ...rest } = before;
    const object = { ...rest, rv, desired: replicas, ...(generation && { generation: generation + 1 }) };
    life.splice(place + 1, 0, { object, observations: [], inferred: true });
  }
  return life;
}

/** The writes that took effect, oldest first. */
export function requestsIn(records: readonly Recorded<ObjectRecord>[]): Request[] {
  const requests = records.filter(
    (record): record is Request => record.observation.type === 'request' && succeeded(record.observation),
  );
  const timeOf = ({ observation }: Request): Instant => instant(observation.receivedAt);
  return requests.sort((a, b) => compareText(timeOf(a), timeOf(b)) || compareText(a.id, b.id));
}

export const bornAt = (object: PlainObject): Instant =>
  object.created ? earlier(instant(object.created), writtenAt(object)) : writtenAt(object);

/** The versions of each object that has had the name, oldest first. A removal is the last of its life. */
export function livesOf(records: readonly Recorded<ObjectRecord>[], requests: readonly Request[]): Sighting[][] {
  const versions = records.filter((record): record is Recorded<PlainObject> => record.observation.type !== 'request');
  const lives = [...groupBy(versions, ({ observation }) => observation.uid).values()].map((own) => {
    const forms = groupBy(own, ({ id, observation: { rv, removed } }) => `${rv === '0' ? id : rv} ${removed}`);
    const life = [...forms.values()].map(sightingOf).sort(compareSightings);
    // An audited delete returns the state that it found, and a watch gives the removal a version of its own.
    const removals = life.filter(({ object }) => object.removed);
    const last = removals.at(-1);
    if (last) last.observations = removals.flatMap(({ observations }) => observations);
    return withScalings(
      life.filter((each) => !each.object.removed || each === last),
      requests,
    );
  });
  return lives.sort(([a], [b]) => {
    const [one, other] = [a!.object, b!.object];
    return (
      compareText(bornAt(one), bornAt(other)) || compareVersions(one.rv, other.rv) || compareText(one.uid, other.uid)
    );
  });
}
