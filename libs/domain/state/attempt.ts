import { UNDATED } from '../coverage/model.js';
import type { Entry } from '../entry.js';
import { parseFailure } from '../messages/parse.js';
import type { PodVersion, Recorded } from '../observation.js';
import { compareVersions } from '../order.js';
import { failureOf } from '../pod/failures.js';
import { UNKNOWN_MANAGER } from '../pod/managers.js';
import type { PodObservation } from '../pod/model.js';
import { sequence } from '../pod/sequence.js';
import { isMadeByBind } from '../pod/shapes.js';
import { eventTime, type EventStep, idsOf, latestTimeIn, type Step, stepsOf, type VersionStep } from '../pod/steps.js';
import { isClearlyAfter, isSameAct } from '../pod/time-evidence.js';
import type { Candidate } from '../replay/model.js';
import { instant, type Instant, later } from '../time.js';
import type { Attempt, KnownCandidate } from './model.js';
import { knownVersion, type Moment } from './moment.js';

const isVersion = (step: Step): step is VersionStep => step.type === 'version';

function writtenAt({ pod, request, observed }: VersionStep): Instant {
  return request ? instant(request.observation.receivedAt) : (observed?.at ?? latestTimeIn(pod));
}

const cameWithNode = ({ node, createdBound, mirror, writers }: PodVersion): boolean =>
  !!node && (!!createdBound || !!mirror || (!!writers?.node && writers.node.manager !== UNKNOWN_MANAGER));

/** A node that the Pod was given, and did not come with, is no wish of its own. */
function asCandidate(pod: PodVersion, { pod: first }: VersionStep): Candidate {
  if (!pod.node || cameWithNode(first)) return pod;
  const { node, ...unbound } = pod;
  return unbound;
}

/** It shows more than a new Pod does, so there were versions before it. */
const isLate = ({ node, createdBound, nominated, deletion, gates, scheduled }: PodVersion): boolean =>
  (!!node && !createdBound) || !!nominated || !!deletion || (!node && !gates && !!scheduled);

/** The last version before a moment or, if none is that early, the first. Undefined if none is on record. */
export function candidateOf(steps: readonly Step[], moment: Moment): KnownCandidate | undefined {
  const versions = steps.filter(isVersion);
  const [first] = versions;
  if (!first) return undefined;
  const isMade = (step: VersionStep): boolean =>
    moment.rv !== null && step.rv !== '0' ? compareVersions(step.rv, moment.rv) < 0 : writtenAt(step) <= moment.at;
  const step = versions.findLast(isMade) ?? first;
  const candidate = asCandidate(step.pod, first);
  const standsIn = step === first && isLate(first.pod) && !isClearlyAfter(moment.at, later(writtenAt(first), UNDATED));
  return standsIn ? { ...candidate, standsIn } : candidate;
}

/** A Pod's observations in order, from which any number of its attempts can be told. */
export const historyOf = (records: readonly Recorded[]): Step[] =>
  sequence(stepsOf(records as Recorded<PodObservation>[]));

/**
 * A run of failures has the time of its first attempt and the words of its last. This finds the words of the first, and
 * the version that wrote them. A dump's condition is the last attempt's, so its version marks no earlier one.
 */
function firstFailure(steps: readonly Step[], entry: Entry): { message: string; rv: string | null } {
  const cited = steps.filter((step) => idsOf(step).some((id) => entry.observations.includes(id)));
  const event = cited.find((step): step is EventStep => step.type === 'event' && eventTime(step.first) === entry.at);
  const version = cited.filter(isVersion).find(({ pod }) => failureOf(pod));
  const condition = version && failureOf(version.pod)?.message;
  const said = event?.first.observation.message;
  // An Event's text may be cut short.
  const agree = said === undefined || condition?.startsWith(said.replace(/ \.\.\.$/, ''));
  const message = (agree ? condition : said) ?? entry.message ?? '';
  if (!version || !agree) return { message, rv: null };
  const isFirstSeen = steps.find(isVersion) === version;
  const written = version.request?.observation.receivedAt ?? version.pod.writers?.scheduled?.at;
  const isThatWrite = written ? isSameAct(written, entry.at) && (!isFirstSeen || !!version.observed) : !isFirstSeen;
  return { message, rv: isThatWrite ? knownVersion(version.rv) : null };
}

function bindVersion(steps: readonly Step[]): string | null {
  const versions = steps.filter(isVersion);
  const index = versions.findIndex(({ pod }) => pod.node);
  const bound = versions[index];
  return bound && isMadeByBind(bound.pod, versions[index - 1]?.pod) ? knownVersion(bound.rv) : null;
}

/** A failure that keeps the nomination of the one before it preempts nothing. */
function preemptionAt(steps: readonly Step[], rv: string): Moment['preempted'] {
  const versions = steps.filter(isVersion);
  const index = versions.findIndex((step) => step.rv === rv);
  const [before, node] = [versions[index - 1], versions[index]?.pod.nominated];
  if (!before || !node || (before.pod.nominated === node && failureOf(before.pod))) return undefined;
  return { node, sinceRv: before.rv };
}

/** For a `FilterFailed` entry its first attempt, and for `Bound` the moment before the bind. */
export function attemptOf(steps: readonly Step[], entry: Entry): Attempt | undefined {
  const failed = entry.kind === 'FilterFailed' ? firstFailure(steps, entry) : undefined;
  const moment: Moment = { at: entry.at, rv: failed ? failed.rv : entry.kind === 'Bound' ? bindVersion(steps) : null };
  const preempted = failed?.rv && preemptionAt(steps, failed.rv);
  if (preempted) moment.preempted = preempted;
  const candidate = candidateOf(steps, moment);
  const node = entry.kind === 'Bound' ? (entry.node ?? null) : null;
  return candidate && { moment, candidate, failure: failed ? parseFailure(failed.message) : null, node };
}
