import { withoutTimesToCome } from '../clocks.js';
import { acrossEditions, withLaterEdition } from '../kinds/pod-editions.js';
import type { AuditedRequest, EventVersion, PodVersion, Recorded } from '../observation.js';
import { compareText, compareVersions } from '../order.js';
import { addSeconds, instant, type Instant } from '../time.js';
import type { PodObservation } from './model.js';
import { bestTime, observedTime, type TimeEvidence } from './time-evidence.js';

/** One version of the Pod, in all its forms, with the audited request that made it. */
export interface VersionStep {
  type: 'version';
  rv: string;
  tie: string;
  pod: PodVersion;
  ids: string[];
  observed?: TimeEvidence;
  request?: Recorded<AuditedRequest>;
}

/** One Event. Its earliest version speaks; the latest only says how often it has recurred. */
export interface EventStep {
  type: 'event';
  rv?: string;
  tie: string;
  first: Recorded<EventVersion>;
  last: Recorded<EventVersion>;
}

/** A request that returned no known version. */
export interface RequestStep {
  type: 'request';
  rv?: string;
  tie: string;
  request: Recorded<AuditedRequest>;
}

/** A step with `rv` is anchored to that version, and `tie` orders it there. One without floats, and `tie` is its time. */
export type Step = VersionStep | EventStep | RequestStep;

const NO_VERSION = '0';
/** As text, these sort before and after every time. */
export const FIRST = '0';
export const LAST = '9';

export const succeeded = ({ code }: AuditedRequest): boolean => code >= 200 && code < 300;

export function deletionAskedAt({ deletion }: PodVersion): Instant | undefined {
  return deletion && (deletion.grace ? addSeconds(deletion.deadline, -deletion.grace) : instant(deletion.deadline));
}

/** The latest time written in a version. It was made then or later. */
export function latestTimeIn(pod: PodVersion): Instant {
  const times = [pod.created, pod.scheduled?.at, pod.disruption?.at, pod.startedAt, pod.ready?.at, pod.finishedAt];
  times.push(deletionAskedAt(pod), ...Object.values(pod.writers ?? {}).map(({ at }) => at));
  return times.reduce<Instant>((latest, time) => (time && instant(time) > latest ? instant(time) : latest), FIRST);
}

export function eventTime(recorded: Recorded<EventVersion>): Instant | undefined {
  const time = recorded.observation.firstAt ?? recorded.observation.lastAt;
  return time === undefined ? observedTime(recorded)?.at : instant(time);
}

export const countOf = ({ observation }: Recorded<EventVersion>): number => observation.count ?? 1;

function compareEventVersions(a: Recorded<EventVersion>, b: Recorded<EventVersion>): number {
  return (
    countOf(a) - countOf(b) ||
    compareText(a.observation.lastAt ?? '', b.observation.lastAt ?? '') ||
    compareText(a.id, b.id)
  );
}

const richness = (form: PodObservation): number => ('writers' in form ? 1000 : 0) + Object.keys(form).length;

function compareForms(a: Recorded<PodObservation>, b: Recorded<PodObservation>): number {
  return richness(b.observation) - richness(a.observation) || compareText(a.id, b.id);
}

function compareRequests(a: Recorded<AuditedRequest>, b: Recorded<AuditedRequest>): number {
  return compareText(instant(a.observation.receivedAt), instant(b.observation.receivedAt)) || compareForms(a, b);
}

/** Versions without a resourceVersion can only be ordered by how far the Pod had come. */
function progressOf({ id, observation: pod }: Recorded<PodVersion>): string {
  const { removed, deletion, phase, node, gates, scheduled, nominated, ready, blocked, disruption } = pod;
  const bits = (...marks: unknown[]): string => marks.map((mark) => (mark ? 1 : 0)).join('');
  const lasting = bits(removed, deletion, phase && phase !== 'Running', phase, node, !gates);
  // These can be taken back, so they count only where the times do not tell.
  const passing = bits(disruption, ready, blocked, scheduled, scheduled?.reason !== 'SchedulingGated', nominated);
  return `${FIRST}${lasting}${latestTimeIn(pod)} ${passing}${id}`;
}

function versionStep(forms: Recorded<PodVersion>[]): VersionStep {
  const richest = (forms.length > 1 ? forms.sort(compareForms) : forms)[0]!;
  const { rv } = richest.observation;
  const tie = rv === NO_VERSION ? progressOf(richest) : '';
  const step: VersionStep = { type: 'version', rv, tie, pod: richest.observation, ids: [] };
  for (const form of forms) {
    step.ids.push(form.id);
    step.observed = bestTime(step.observed, observedTime(form));
    step.pod = withLaterEdition(step.pod, form.observation);
    // These two come from how a form was seen, so the poorer form may be the one that has them.
    if (form.observation.removed && !step.pod.removed) step.pod = { ...step.pod, removed: true };
    if (form.observation.createdBound && !step.pod.createdBound) step.pod = { ...step.pod, createdBound: true };
  }
  return step;
}

function eventStep(first: Recorded<EventVersion>, last: Recorded<EventVersion>): EventStep {
  const { regarding, uid } = first.observation;
  // Without a uid, the version may be that of another Pod of the name.
  const rv = regarding.rv === NO_VERSION || !regarding.uid ? undefined : regarding.rv;
  return { type: 'event', rv, tie: `${eventTime(first) ?? FIRST} ${uid}`, first, last };
}

/** The store keeps the first envelope. Given several, any rule will do that ignores their order. */
function distinct(observations: readonly Recorded<PodObservation>[]): Iterable<Recorded<PodObservation>> {
  const byId = new Map<string, Recorded<PodObservation>>();
  for (const recorded of observations) {
    const known = byId.get(recorded.id)?.seen;
    if (!known || (compareText(recorded.seen.at, known.at) || compareText(recorded.seen.via, known.via)) < 0) {
      byId.set(recorded.id, recorded);
    }
  }
  return [...byId.values()].map(withoutTimesToCome);
}

function collect<T>(groups: Map<string, T[]>, key: string, item: T): void {
  const group = groups.get(key);
  if (group) group.push(item);
  else groups.set(key, [item]);
}

/** A delete that races with another write returns the Pod without a resourceVersion. It is still the last version. */
function anchorRemovals(steps: readonly Step[]): void {
  for (const step of steps) {
    if (step.type !== 'version' || step.rv !== NO_VERSION || !step.pod.removed) continue;
    step.rv = steps.reduce(
      (newest, { rv = NO_VERSION }) => (compareVersions(rv, newest) > 0 ? rv : newest),
      NO_VERSION,
    );
    if (step.rv !== NO_VERSION) step.tie = LAST + step.tie;
  }
}

/** Gathers the observations that are about one act. The result has no order yet. */
export function stepsOf(observations: readonly Recorded<PodObservation>[]): Step[] {
  const versions = new Map<string, Recorded<PodVersion>[]>();
  const events = new Map<string, Recorded<EventVersion>[]>();
  const returned = new Map<string, Recorded<AuditedRequest>[]>();
  const floating = new Map<string, Recorded<AuditedRequest>[]>();
  for (const recorded of distinct(observations)) {
    const { observation } = recorded;
    if (observation.type === 'pod') {
      const key = observation.rv === NO_VERSION ? acrossEditions(observation) : observation.rv;
      collect(versions, key, recorded as Recorded<PodVersion>);
    } else if (observation.type === 'event') {
      collect(events, observation.uid, recorded as Recorded<EventVersion>);
    } else {
      const { subresource, receivedAt, auditId } = observation;
      const rv = (observation.uid && observation.rv) ?? NO_VERSION;
      const made =
        rv !== NO_VERSION && succeeded(observation) && subresource !== 'binding' && subresource !== 'eviction';
      const request = recorded as Recorded<AuditedRequest>;
      if (made) collect(returned, rv, request);
      else collect(floating, `${instant(receivedAt)} ${auditId}`, request);
    }
  }

  // A write that changes nothing returns the version that it found, so only the earliest can have made it.
  const earliest = (requests: Recorded<AuditedRequest>[]): Recorded<AuditedRequest> =>
    requests.sort(compareRequests)[0]!;
  const steps: Step[] = [];
  for (const [rv, forms] of versions) {
    const step = versionStep(forms);
    const requests = returned.get(rv);
    if (requests) step.request = earliest(requests);
    steps.push(step);
  }
  for (const [rv, requests] of returned) {
    if (!versions.has(rv)) steps.push({ type: 'request', rv, tie: '', request: earliest(requests) });
  }
  for (const [tie, requests] of floating) steps.push({ type: 'request', tie, request: earliest(requests) });
  for (const series of events.values()) {
    series.sort(compareEventVersions);
    steps.push(eventStep(series[0]!, series.at(-1)!));
  }
  anchorRemovals(steps);
  return steps;
}

/** The observations from which `stepsOf` would make this step again. */
export function idsOf(step: Step): string[] {
  if (step.type === 'event') return step.first === step.last ? [step.first.id] : [step.first.id, step.last.id];
  if (step.type === 'request') return [step.request.id];
  return step.request ? [...step.ids, step.request.id] : step.ids;
}

export function compareSteps(a: Pick<Step, 'rv' | 'tie'>, b: Pick<Step, 'rv' | 'tie'>): number {
  return compareVersions(a.rv ?? '', b.rv ?? '') || compareText(a.tie, b.tie);
}
