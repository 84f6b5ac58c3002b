import { UNDATED } from '../coverage/model.js';
import type { Actor } from '../entry.js';
import { endOf } from '../node/edits.js';
import type { AuditedRequest, Recorded, Writer } from '../observation.js';
import { firstSignOfAbsence, type Vanishing } from '../related/absence.js';
import { CLOSE_SECONDS, knownVersion } from '../state/moment.js';
import { earlier, type Instant, instant, later, NEVER, secondsBetween } from '../time.js';
import { changeFrom, roleOf, writersOf } from './changes.js';
import { bornAt, livesOf, type Request, requestsIn, type Sighting } from './lives.js';
import type { DatedObject, ObjectRecord, PlainObject } from './model.js';
import { writtenAt } from './times.js';

type Change = Pick<DatedObject, 'change' | 'changed'>;
type Dating = Pick<DatedObject, 'at' | 'timeSource' | 'loose'>;

const isClose = (a: Instant, b: Instant): boolean => Math.abs(secondsBetween(a, b)) < CLOSE_SECONDS;
const isDelete = ({ observation }: Request): boolean => observation.verb.startsWith('delete');

const userOf = ({ user, impersonatedBy }: AuditedRequest): Actor => ({
  user,
  ...(impersonatedBy && { impersonatedBy }),
});

function isNewborn({ object, watchedAt }: Sighting, returned?: Request): boolean {
  if (returned?.observation.verb === 'create') return true;
  const { spec, status } = writersOf(object);
  if (status || ('generation' in object && object.generation! > 1)) return false;
  const seenAt = watchedAt ?? (spec?.at && instant(spec.at));
  return !!seenAt && !!object.created && isClose(bornAt(object), seenAt);
}

/** A write that changes nothing returns the version that it found, so it must fit what changed, and when. */
function hasMade({ observation: request }: Request, { change }: Change, { object, watchedAt }: Sighting): boolean {
  if (request.verb === 'create') return true;
  if (change === 'found' || (change === 'status') !== (request.subresource === 'status')) return false;
  const stamped = writersOf(object).spec?.at && request.subresource !== 'scale' ? writtenAt(object) : undefined;
  return secondsBetween(watchedAt ?? stamped ?? request.receivedAt, request.receivedAt) < CLOSE_SECONDS;
}

/** A write that only removes a field stamps nobody, so a writer counts only if something shows that it wrote anew. */
function writerOf(change: Change, { object, watchedAt }: Sighting, previous?: PlainObject): Writer | undefined {
  const role = roleOf(change) ?? '';
  const [writer, before] = [writersOf(object)[role], writersOf(previous)[role]];
  if (!writer?.at || role === 'status' || change.change === 'created') return writer;
  if (watchedAt) return isClose(instant(writer.at), watchedAt) ? writer : undefined;
  const isNew = writer.at !== before?.at || writer.manager !== before.manager;
  return isNew && instant(writer.at) >= writtenAt(previous!) ? writer : undefined;
}

function datingOf(change: Change, sighting: Sighting, writer?: Writer, next?: Sighting): Dating {
  const { object, watchedAt, listedAt } = sighting;
  if (watchedAt) return { at: watchedAt, timeSource: 'observed' };
  const written = writtenAt(object);
  const stamped = change.change === 'found' ? Object.values(writersOf(object)).some((each) => each?.at) : writer?.at;
  if (stamped) return { at: written, timeSource: change.change === 'found' ? 'estimated' : 'cluster' };
  // Its controller answers a new generation at once, and that write has a time.
  const answer = next?.object;
  const answered = answer && 'observedGeneration' in answer && 'generation' in object && change.change === 'spec';
  const answeredAt = answered && answer.observedGeneration === object.generation && writersOf(answer).status?.at;
  if (answeredAt) return { at: instant(answeredAt), timeSource: 'estimated' };
  if (listedAt && change.change !== 'found') return { at: listedAt, timeSource: 'estimated' };
  return { at: written, timeSource: 'estimated', loose: true };
}

/** At the level `Metadata` a request names no version. It is taken for a write if no other user's was as near. */
function nearRequest(requests: readonly Request[], { change, at, timeSource }: DatedObject): Request | undefined {
  if (timeSource === 'estimated' || (change !== 'spec' && change !== 'created')) return undefined;
  const near = requests.filter(
    ({ observation: { rv, verb, subresource, receivedAt } }) =>
      !rv &&
      subresource !== 'status' &&
      (verb === 'create') === (change === 'created') &&
      isClose(instant(receivedAt), at),
  );
  return new Set(near.map(({ observation }) => observation.user)).size === 1 ? near[0] : undefined;
}

function datedLife(life: readonly Sighting[], requests: readonly Request[], deletion?: Request): DatedObject[] {
  const returned = new Map(
    requests.toReversed().map((each) => [`${each.observation.uid} ${each.observation.rv}`, each]),
  );
  const unplaced = requests.filter((request) => !request.observation.rv && !isDelete(request));
  const dated: DatedObject[] = [];
  for (const [index, sighting] of life.entries()) {
    const { object, observations, inferred } = sighting;
    const [previous, own] = [life[index - 1]?.object, returned.get(`${object.uid} ${object.rv}`)];
    const change = changeFrom(previous, object);
    if (change.change === 'status' && change.changed.length === 0) continue;
    if (!previous && !object.removed && isNewborn(sighting, own)) change.change = 'created';
    const writer = writerOf(change, sighting, previous);
    // With a finalizer, an object outlives the request to delete it.
    const ended = previous && 'terminating' in previous ? undefined : deletion;
    const made = object.removed ? ended : own && hasMade(own, change, sighting) ? own : undefined;
    const dating: Dating = made
      ? { at: endOf(made.observation), timeSource: 'cluster' }
      : datingOf(change, sighting, writer, life[index + 1]);
    const removed = object.removed ?? false;
    const rv = removed && object.rv === previous?.rv ? null : knownVersion(object.rv);
    const version: DatedObject = {
      object,
      ...change,
      removed,
      rv,
      ...dating,
      observations,
      ...(inferred && { inferred }),
    };
    const request = made ?? (removed ? deletion : nearRequest(unplaced, version));
    if (writer || request)
      version.actor = { ...(writer && { manager: writer.manager }), ...(request && userOf(request.observation)) };
    if (request) version.observations = [...observations, request.id];
    dated.push(version);
  }
  return dated;
}

/** An object that was not seen to go is gone once it was deleted, a complete list lacks it, or another has its name. */
function unseenRemoval(last: DatedObject, deletion?: Request, absence?: Vanishing): DatedObject | undefined {
  const end = {
    object: { ...last.object, removed: true as const },
    change: 'removed' as const,
    changed: [],
    removed: true,
    rv: null,
  };
  if (deletion && !('terminating' in last.object) && endOf(deletion.observation) >= last.at) {
    const { id, observation } = deletion;
    return {
      ...end,
      at: endOf(observation),
      timeSource: 'cluster',
      inferred: true,
      actor: userOf(observation),
      observations: [id],
    };
  }
  return absence && { ...end, ...absence, timeSource: 'estimated', inferred: true };
}

/** An estimate gives way to the next time that is known, and then no time may lie before the one before it. */
export function inOrder<Version extends Dating>(versions: readonly Version[]): Version[] {
  let [cap, floor] = [NEVER, UNDATED];
  const capped = versions.toReversed().map((version) => {
    if (version.timeSource !== 'estimated') cap = version.at;
    return { ...version, at: earlier(version.at, cap) };
  });
  return capped.reverse().map((version) => ({ ...version, at: (floor = later(floor, version.at)) }));
}

/** The history of one name, from its records in any order. `vanished` is by uid. */
export function foldObject(
  records: readonly Recorded<ObjectRecord>[],
  vanished: ReadonlyMap<string, Vanishing> = new Map(),
): DatedObject[] {
  const requests = requestsIn(records);
  const lives = livesOf(records, requests);
  const versions = lives.flatMap((life, index) => {
    const [{ object }, heir] = [life[0]!, lives[index + 1]?.[0]];
    const replaced = heir && { at: bornAt(heir.object), observations: heir.observations };
    const isOwn = ({ observation: { uid, receivedAt } }: Request): boolean =>
      uid ? uid === object.uid : instant(receivedAt) >= bornAt(object) && instant(receivedAt) < (replaced?.at ?? NEVER);
    const own = requests.filter(isOwn);
    const deletion = own.find(isDelete);
    const dated = datedLife(life, own, deletion);
    const last = dated.at(-1)!;
    const removal = last.removed
      ? undefined
      : unseenRemoval(last, deletion, firstSignOfAbsence(vanished.get(object.uid), replaced));
    return removal ? [...dated, removal] : dated;
  });
  return inOrder(versions);
}
