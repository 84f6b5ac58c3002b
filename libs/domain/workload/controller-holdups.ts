// What a workload's controller says has held it up, and how long its object shows that to have lasted.
import type { Entry } from '../entry.js';
import type { WorkloadVersion } from '../kinds/workloads.js';
import { addSeconds, earlier, instant, type Instant, later, NEVER } from '../time.js';
import type { Holdup } from './holdups.js';
import { conditionOf, type DatedWorkload, isSettled, levelOf, levelsOf } from './levels.js';
import { refusalCause } from './refusals.js';

const UNPASSED = { passed: false, queued: false, podUid: null };

export const isRefusal = ({ kind }: Pick<Holdup, 'kind'>): boolean => kind === 'Quota' || kind === 'Refused';

function refused(message: string, from: Instant, to: Instant | null, observations: string[]): Holdup {
  return { ...refusalCause(message), ...UNPASSED, message, from, to, observations };
}

/** Of a `CreateRefused` entry. It shows only that the refusals went on until its last. */
export const refusalHoldup = ({ message = '', at, lastAt = at, observations }: Entry): Holdup =>
  refused(message, at, lastAt, observations);

type Condition = NonNullable<ReturnType<typeof conditionOf>>;

/** Each stretch of a history in which `find` finds a condition. */
function spansOf(
  history: readonly DatedWorkload[],
  find: (object: WorkloadVersion) => Condition | false | undefined,
): { first: DatedWorkload; condition: Condition; from: Instant; to: Instant | null }[] {
  const spans: ReturnType<typeof spansOf> = [];
  for (const version of history) {
    const condition = !version.removed && !version.object.terminating && find(version.object);
    const open = spans.findLast(({ to }, index) => to === null && index === spans.length - 1);
    if (open && (!condition || open.first.object.uid !== version.object.uid)) open.to = later(open.from, version.at);
    if (condition && open?.to !== null)
      spans.push({ first: version, condition, from: condition.at ? instant(condition.at) : version.at, to: null });
  }
  return spans;
}

export function missedDeadlineOf(object: WorkloadVersion): Condition | undefined {
  const progress = conditionOf(object, 'Progressing');
  return progress?.reason === 'ProgressDeadlineExceeded' ? progress : undefined;
}

function failureToCreate(object: WorkloadVersion): Condition | false {
  const failure = conditionOf(object, 'ReplicaFailure');
  return failure?.status === 'True' && failure.reason === 'FailedCreate' && failure;
}

/** A Deployment's conditions outlast the Events, and tell of Pods that run but never become ready. */
export function conditionHoldups(history: readonly DatedWorkload[]): Holdup[] {
  const refusals = spansOf(history, failureToCreate).map(({ first, condition, from, to }) =>
    refused(condition.message ?? '', from, to, first.observations),
  );
  const stalls = spansOf(history, missedDeadlineOf).map(({ first, from, to }): Holdup => ({
    ...UNPASSED,
    kind: 'NotReady',
    key: '',
    message: 'its new Pods did not become ready within its progress deadline',
    from: addSeconds(from, -(first.object.progressDeadlineSeconds ?? 0)),
    to,
    observations: first.observations,
  }));
  return [...refusals, ...stalls];
}

/** Whether `conditionHoldups` or a failure could come of this version. */
export const tellsOfTrouble = (object: WorkloadVersion): boolean =>
  !!(
    failureToCreate(object) ||
    missedDeadlineOf(object) ||
    conditionOf(object, 'Failed') ||
    conditionOf(object, 'FailureTarget')
  );

const madeBy = ({ object: { current = 0, updated = 0, succeeded = 0, failed = 0 } }: DatedWorkload): number[] => [
  current + succeeded + failed,
  updated,
];

function madePods(version: DatedWorkload, before: DatedWorkload | undefined): boolean {
  const earlierCounts = before && madeBy(before);
  return !!earlierCounts && madeBy(version).some((count, index) => count > earlierCounts[index]!);
}

function lacksPods(version: DatedWorkload): boolean {
  const { desired, rolling } = levelOf(version);
  const { current = 0, updated = 0 } = version.object;
  return desired === null || current < desired || (rolling && updated < desired);
}

/** A controller backs off for many minutes, so a refusal stands until a Pod is made or none is wanted any more. */
function prolonged(holdup: Holdup, history: readonly DatedWorkload[]): Holdup {
  const { to } = holdup;
  if (to === null) return holdup;
  const index = history.findLastIndex(({ at }) => at.slice(0, 19) <= to.slice(0, 19));
  if (!history[index] || !lacksPods(history[index])) return holdup;
  const end = history.find((each, at) => at > index && (!lacksPods(each) || madePods(each, history[at - 1])));
  // Where it was not watched in between, a later state does not say how long the refusal lasted.
  return end?.timeSource === 'estimated' && !end.removed ? holdup : { ...holdup, to: end?.at ?? null };
}

/** An old Pod that will not go holds nothing up while no other is wanted in its place. */
function whileWanted(holdup: Holdup, history: readonly DatedWorkload[]): Holdup[] {
  const levels = levelsOf(history);
  const start = Math.max(
    0,
    levels.findLastIndex(({ at }) => at <= holdup.from),
  );
  const end = levels.slice(start).find(isSettled);
  if (!end) return [holdup];
  return end.at > holdup.from ? [{ ...holdup, to: earlier(end.at, holdup.to ?? NEVER) }] : [];
}

/** Whether `inLightOf` would change it. */
export const needsHistory = (holdup: Holdup): boolean => isRefusal(holdup) || holdup.kind === 'Terminating';

/** The holdups of one owner, with what its object adds. Each time that it made a Pod amid refusals counts as progress. */
export function inLightOf(holdups: readonly Holdup[], history: readonly DatedWorkload[]): Holdup[] {
  if (history.length === 0) return [...holdups];
  const progress = history.filter((version, index) => madePods(version, history[index - 1])).map(({ at }) => at);
  return holdups.flatMap((holdup) => {
    if (holdup.kind === 'Terminating') return whileWanted(holdup, history);
    if (!isRefusal(holdup)) return holdup;
    const whole = prolonged(holdup, history);
    const cuts = [...new Set(progress.filter((at) => at > whole.from && at < (whole.to ?? NEVER)))];
    return [whole.from, ...cuts].map((from, index) => ({
      ...whole,
      from,
      to: cuts[index] ?? whole.to,
      passed: index < cuts.length,
    }));
  });
}
