// The sections that say why a workload was held up, what began that and what ended it.
import { groupBy } from '../../collections.js';
import type { Trigger } from '../../explanation/responses.js';
import type { WorkloadVersion } from '../../kinds/workloads.js';
import { compareText } from '../../order.js';
import { explainFailure } from '../../story/blockers.js';
import { podLink } from '../../story/name-lookup.js';
import { blockerLines, slowestLines } from '../../story/outcome-counts.js';
import type { StorySection } from '../../story/responses.js';
import { mainFailure } from '../../story/waits.js';
import {
  amount,
  capital,
  lasting,
  line,
  listed,
  type Part,
  type Phrase,
  say,
  section,
  timed,
} from '../../story/words.js';
import { plural } from '../../text.js';
import { addSeconds, type Instant, later, NEVER, secondsBetween } from '../../time.js';
import { isRefusal } from '../controller-holdups.js';
import { levelsOf } from '../levels.js';
import type { WorkloadCause, WorkloadChange } from '../model.js';
import { ownerName } from '../names.js';
import { requestCountedBy } from '../quotas.js';
import type { QuotaHolder, WorkloadFacts } from './facts.js';

/** In seconds. A change that came longer than this before the trouble is not taken to have begun it. */
const TRIGGER_WITHIN = 60;
/** In seconds: the longest that a controller backs off, and so the longest that a remedy can take to show. */
const REMEDY_WITHIN = 1000;
const NOTED_WITHIN = 4;

function holderWords({ resource, workload, pods, amount: held }: QuotaHolder): Phrase {
  const counted = requestCountedBy(resource);
  const who = workload ? workload.replace('/', ' ') : 'Pods without an owner';
  if (held === null || !counted || counted === 'pods') return say`${who} had ${plural(pods, 'Pod')}`;
  return say`${who} asked for ${amount(counted, held)} ${counted} in ${plural(pods, 'Pod')}`;
}

function quotaSection({ quotaHolders }: WorkloadFacts): StorySection[] {
  const lines = [...groupBy(quotaHolders, ({ resource }) => resource).values()].map(
    (own) => listed(own.map(holderWords)).text,
  );
  return section('refusals', 'Used by', [...new Set(lines)]);
}

const apart = (from: Instant, to: Instant, word: string): Part =>
  secondsBetween(from, to) >= 1 && `, ${lasting(secondsBetween(from, to))} ${word}`;

const unstopped = (sentence: string): string => sentence.replace(/\.$/, '');

function mayRelieve(change: WorkloadChange | Trigger): boolean {
  if (!('fields' in change)) return true;
  const [{ from, to } = { from: null, to: null }] = change.fields;
  return change.kind === 'Scaled' ? Number(to) < Number(from) : change.kind !== 'Created' && change.kind !== 'Resumed';
}

/** For a cause that no Pod's explanation tells of, the nearest change is taken to have opened or closed it. */
function turns(cause: WorkloadCause, { course, quotaChanges, lostPods }: WorkloadFacts): StorySection[] {
  const { from, to } = cause;
  const changes = [...(cause.kind === 'Quota' ? quotaChanges : []), ...course.changes].sort((a, b) =>
    compareText(a.at, b.at),
  );
  const isSameSecond = (at: Instant, edge: Instant): boolean => at.slice(0, 19) <= edge.slice(0, 19);
  const last = changes.findLast(({ at }) => isSameSecond(at, from) && at >= addSeconds(from, -TRIGGER_WITHIN));
  // A Pod that replaces a lost one owes nothing to the change before.
  const began = last && !lostPods.some(({ at }) => at > last.at && isSameSecond(at, from)) && last;
  const during = to ? changes.filter((each) => each !== last && each.at > from && isSameSecond(each.at, to)) : [];
  const ended = during.findLast((each) => mayRelieve(each) && each.at >= addSeconds(to!, -REMEDY_WITHIN));
  const retried = ended?.kind === 'QuotaChanged' && secondsBetween(ended.at, to!) >= 1;
  const then =
    retried && `. The controller, which had backed off, tried again ${lasting(secondsBetween(ended.at, to!))} later`;
  const told = cause.kind !== 'NodeDown' && cause.kind !== 'Terminating';
  return [
    ...section('began', 'Began', [
      told && began && say`${unstopped(began.message)}${apart(began.at, from, 'earlier')}`,
    ]),
    ...section('ended', 'Ended', [told && ended && say`${unstopped(ended.message)}${then}`]),
  ];
}

/** A percentage of the replicas is rounded down. */
function mayBeUnavailable({ maxUnavailable = '25%', desired = 0 }: WorkloadVersion): number {
  return maxUnavailable.endsWith('%')
    ? Math.floor((parseFloat(maxUnavailable) * desired) / 100)
    : Number(maxUnavailable);
}

type Stall = Pick<WorkloadFacts, 'course' | 'shortfall' | 'cause' | 'history' | 'serving' | 'typical'>;

/** Whether it is mainly its own old Pods that are in the way of the new one. */
function isDeadlock({ cause, typical, course }: Stall): boolean {
  const [first] = typical.get(cause?.podUid ?? '')?.explanation?.holders ?? [];
  const { workload } = course;
  return !!first?.replicaSet && first.namespace === workload.namespace && first.workload === ownerName(workload);
}

/** Its object as it was once its controller had taken note of the trouble. */
function stateIn({ shortfall, cause, history }: Stall): { object: WorkloadVersion; rolling: boolean } | undefined {
  if (!shortfall || !cause) return undefined;
  const noted = later(shortfall.standstill.from, addSeconds(cause.from, NOTED_WITHIN));
  const index = history.findLastIndex(({ at }) => at <= noted && at < (shortfall.to ?? NEVER));
  return history[index] && { object: history[index].object, rolling: levelsOf(history)[index]!.rolling };
}

/** Why one Pod that is held up holds up the rest. */
export function mechanism(facts: Stall): Part {
  const { shortfall, cause, history, serving } = facts;
  if (!shortfall || !cause) return undefined;
  const [state, owners] = [stateIn(facts), listed(serving.map(({ owner }) => owner))];
  if (!state) return serving.length > 0 && !isDeadlock(facts) && say`The old Pods were those of ReplicaSet ${owners}`;
  const { object } = state;
  const { type, maxUnavailable, desired = 0, current = 0, ordered, concurrencyPolicy } = object;
  if (type === 'cronJob') {
    const most = history.reduce((peak, each) => Math.max(peak, each.object.current ?? 0), 0);
    return (
      concurrencyPolicy === 'Allow' &&
      most > 1 &&
      `With concurrencyPolicy Allow, it started each Job while earlier ones still ran: up to ${most} at once`
    );
  }
  if (type === 'statefulSet' && ordered && current < desired && !isRefusal(cause))
    return `A StatefulSet makes its Pods in order, so ${desired - current} more had to wait to be created`;
  if (!state.rolling || object.strategy !== 'RollingUpdate') return undefined;
  if (type === 'statefulSet') return 'A StatefulSet replaces its next Pod only once the last is ready';
  if (type === 'daemonSet')
    return `With maxUnavailable ${maxUnavailable ?? 1}, it replaces no further Pod until a new one is ready`;
  const allowed = mayBeUnavailable(object);
  const setting = `maxUnavailable ${maxUnavailable}${maxUnavailable?.endsWith('%') ? ` (${allowed} of ${desired})` : ''}`;
  const old = serving.length > 0 ? say`Pod of ReplicaSet ${owners}` : 'old Pod';
  const way = allowed === 0 && '. With maxUnavailable 1, an old Pod would make way first';
  return say`With ${setting}, no ${allowed > 0 && 'further '}${old} could leave until a new one was ready${isDeadlock(facts) && say`, so each waited for the other${way}`}`;
}

/** Where only the scheduler's words tell why. */
function blockerSections({ unexplained, outcomeCounts }: WorkloadFacts): StorySection[] {
  const failure = unexplained && mainFailure(unexplained.pod, unexplained.entries);
  const { pod, needs } = unexplained ?? {};
  const [lead, ...rest] =
    failure && pod ? explainFailure(failure, { ...needs, requests: pod.requests, features: pod.features }) : [];
  return [
    ...section('blocker', 'Blocked by', [
      ...blockerLines(outcomeCounts),
      pod && lead && line(say`For ${podLink(pod)}: ${lead}`),
      ...rest,
    ]),
    ...section('wait', 'Longest waits', slowestLines(outcomeCounts)),
  ];
}

function otherCause(cause: WorkloadCause, { typical, now }: WorkloadFacts): Phrase {
  const { pod, explanation } = typical.get(cause.podUid ?? '') ?? {};
  const who = pod
    ? say`${podLink(pod)}${cause.pods > 1 && ` and ${cause.pods - 1} more`}`
    : cause.pods > 0 && plural(cause.pods, 'Pod');
  const when = `from ${timed(cause.from, now)}${cause.to ? ` to ${timed(cause.to, cause.from)}` : ' on'}`;
  // A Pod with two causes is explained for the first.
  const ended = explanation?.cause?.kind === cause.kind && explanation.ended && say`. ${explanation.ended.message}`;
  return say`${capital(say`${when}`)}${who && say`, for ${who}`}: ${cause.message}${ended}`;
}

function leadingCause(cause: WorkloadCause, facts: WorkloadFacts): StorySection[] {
  const { pod, explanation } = facts.typical.get(cause.podUid ?? '') ?? {};
  if (facts.unexplained) return [...blockerSections(facts), ...turns(cause, facts)];
  const among = cause.pods > 1 && say`, held up longest of the ${plural(cause.pods, 'Pod')} with this cause`;
  const which = section('blocker', 'Pod', [pod && say`${podLink(pod)}${among}`]);
  if (!explanation) return [...which, ...quotaSection(facts), ...turns(cause, facts)];
  return [...which, ...explanation.story.sections.filter(({ topic }) => topic !== 'gaps')];
}

export function whySections(facts: WorkloadFacts): StorySection[] {
  const { cause, course } = facts;
  if (!cause) return course.recorded ? [] : blockerSections(facts);
  const state = stateIn(facts);
  const isOrder = state?.object.type === 'statefulSet' && !state.rolling;
  const title = course.workload.kind === 'CronJob' ? 'Overlap' : isOrder ? 'Order' : 'Rollout';
  const others = course.causes.filter((each) => each !== cause && !(facts.unexplained && each.kind === 'Other'));
  return [
    ...section('replicas', title, [mechanism(facts)]),
    ...leadingCause(cause, facts),
    ...section(
      'blocker',
      'Also',
      others.map((each) => otherCause(each, facts)),
    ),
  ];
}
