import { groupBy } from '../../collections.js';
import { recordHasStopped } from '../../story/caveats.js';
import { outcomes } from '../../story/outcome-counts.js';
import {
  capital,
  dated,
  isLaterSecond,
  joined,
  lasting,
  listed,
  nodeLink,
  type Part,
  type Phrase,
  say,
  stopped,
} from '../../story/words.js';
import { plural } from '../../text.js';
import { secondsBetween } from '../../time.js';
import { secondsWithin } from '../../wait/main-blocker.js';
import type { Stretch } from '../../wait/spans.js';
import { isRefusal } from '../controller-holdups.js';
import type { LostPod, Shortfall, WorkloadCause, WorkloadEnding } from '../model.js';
import { workloadName } from '../names.js';
import { overlaps } from '../runs.js';
import type { WorkloadFacts } from './facts.js';

const LOSSES: Record<LostPod['how'], string> = {
  Preempted: 'preempted on',
  Evicted: 'evicted from',
  NodeLost: 'lost with',
};

export const lossWords = (how: LostPod['how'], nodes: readonly (string | null)[]): Phrase =>
  say`${LOSSES[how]} ${listed([...new Set(nodes)].map((node) => (node ? nodeLink(node) : 'a node')))}`;

/** Whether it lasts as far as anyone can know. */
const isLive = ({ to }: Stretch, { coverage, window }: WorkloadFacts): boolean =>
  to === null && window.until === undefined && !recordHasStopped(coverage);

function lastingWords(stretch: Stretch, seconds: number, facts: WorkloadFacts): Phrase {
  const unended = stretch.to === null && !isLive(stretch, facts) && facts.window.until === undefined;
  if (seconds < 1 && stretch.to === null) return say`${unended && ' when the record ends'}`;
  return say` for ${lasting(seconds)}${unended && ', up to the end of the record'}`;
}

/** With the cause not seen to begin, the Pods still say how long they have been held up. */
function lengthOf(shortfall: Shortfall, facts: WorkloadFacts): [Stretch, number] {
  const { cause, window, now } = facts;
  if (shortfall.estimated && shortfall.standstill.from === shortfall.from)
    return [shortfall.standstill, cause ? secondsWithin([cause], window, now) : 0];
  return [shortfall.standstill, shortfall.standstill.seconds];
}

export function revisionDuring({ standstill }: Shortfall, { course }: WorkloadFacts): string | null {
  const isRevision = ({ kind }: { kind: string }): boolean => kind === 'Revised' || kind === 'RolledBack';
  return course.changes.findLast((change) => isRevision(change) && change.at <= standstill.from)?.revision ?? null;
}

function heldUp(shortfall: Shortfall, facts: WorkloadFacts): Phrase {
  const { course, serving } = facts;
  const name = workloadName(course.workload);
  const live = isLive(shortfall, facts);
  const length = lastingWords(shortfall, shortfall.seconds, facts);
  const pods = plural(shortfall.missing, 'Pod');
  if (serving.length === 0) return say`${name} ${live ? 'has had' : 'had'} ${pods} held up${length}`;
  const old = serving.reduce((sum, each) => sum + each.pods, 0);
  return say`The rollout of ${name} ${live ? 'has been' : 'was'} held up${length}, while ${plural(old, 'old Pod')} ran`;
}

function impact(shortfall: Shortfall, facts: WorkloadFacts): Phrase {
  const { desired, ready, missing, mostMissing, rollout, standstill, seconds, shortSeconds } = shortfall;
  const { workload } = facts.course;
  if (desired === null || ready === null) return heldUp(shortfall, facts);
  const name = workloadName(workload);
  const { cause, outcomeCounts, window, now } = facts;
  if (workload.kind === 'CronJob' && cause && cause.pods > 0) {
    const held = `${cause.pods} of its ${plural(outcomeCounts.counts.total, 'Pod')} held up`;
    const had = isLive(cause, facts) ? 'has had' : 'had';
    return say`${name} ${had} ${held}${lastingWords(cause, secondsWithin([cause], window, now), facts)}`;
  }
  const stoodStill = standstill.seconds >= seconds / 2 || standstill.to === null;
  if (!stoodStill && shortSeconds > 0) {
    const was = isLive(shortfall, facts) ? 'has been' : 'was';
    const by = mostMissing > 1 ? `up to ${plural(mostMissing, 'Pod')}` : '1 Pod';
    return say`${name} ${was} ${by} short${lastingWords(shortfall, shortSeconds, facts)}`;
  }
  const [stretch, length] = lengthOf(shortfall, facts);
  const [live, during] = [isLive(stretch, facts), lastingWords(stretch, length, facts)];
  if (rollout && missing === 0) {
    const revision = revisionDuring(shortfall, facts);
    const served = ready === 1 ? 'its old Pod' : `its ${ready} old Pods`;
    const whileServed =
      facts.serving.reduce((sum, { pods }) => sum + pods, 0) === ready ? served : `${plural(ready, 'Pod')} still`;
    return say`The rollout of ${name}${revision && ` to revision ${revision}`} ${live ? 'has been' : 'was'} stuck${during}, while ${whileServed} served`;
  }
  if (workload.kind === 'Job' && ready === 0) return say`${name} ${live ? 'has had' : 'had'} no Pod running${during}`;
  const state = workload.kind.endsWith('Job') ? 'running' : 'ready';
  return say`${name} ${live ? 'has had' : 'had'} ${ready} of ${desired} Pods ${state}${during}`;
}

/** Only the explanation of a Pod knows that it was its group's queue that held it. */
function causeWords(cause: WorkloadCause, { typical }: WorkloadFacts): string {
  const explanation = typical.get(cause.podUid ?? '')?.explanation;
  return (explanation?.queued && explanation.cause?.message) ?? cause.message;
}

function reason(shortfall: Shortfall, facts: WorkloadFacts): Part {
  const { cause, lostPods, course } = facts;
  if (cause) return causeWords(cause, facts);
  const lost = lostPods.filter(
    ({ at }) => overlaps({ from: at, to: null }, shortfall) && at.slice(0, 19) >= shortfall.from.slice(0, 19),
  );
  const losses = [...groupBy(lost, ({ how }) => how)].map(
    ([how, same]) =>
      say`${plural(same.length, 'Pod')} ${same.length > 1 ? 'were' : 'was'} ${lossWords(
        how,
        same.map(({ node }) => node),
      )}`,
  );
  if (losses.length > 0) return listed(losses);
  return course.recorded && 'nothing on record kept its Pods from being created or placed, so check their readiness';
}

/** How the first Pod that failed ended. */
function exit({ folds }: WorkloadFacts): Part {
  const failed = folds.find(({ entry }) => entry.kind === 'Finished' && entry.phase === 'Failed');
  if (!failed?.entry.exitCode) return undefined;
  const { exitCode, reason: why } = failed.entry;
  return say`; the first exited with code ${exitCode}${why && ` (${why})`}`;
}

function failure(ending: WorkloadEnding, facts: WorkloadFacts): Phrase {
  const { course, outcomeCounts } = facts;
  const failed = say`${workloadName(course.workload)} ${ending.message}`;
  const cause = course.causes.find(({ from, to }) => from < ending.at && (to === null || to >= ending.at));
  if (cause) return say`${failed}, while it was still held up: ${cause.message}`;
  if (ending.reason !== 'DeadlineExceeded') return say`${failed}${exit(facts)}`;
  const ran = course.replicas.findLast(({ at }) => at < ending.at)?.ready;
  return say`${failed}${!!ran && outcomeCounts.counts.total > 0 && `, with ${plural(ran, 'Pod')} still running`}`;
}

export function census({ outcomeCounts }: WorkloadFacts): Phrase {
  const { counts, unseen } = outcomeCounts;
  if (counts.total === 0) return say`no Pods on record`;
  const guessed = unseen > 0 && say`; ${unseen} known only from Events, and inferred from the name to belong to it`;
  return say`${plural(counts.total, 'Pod')} on record: ${outcomes(outcomeCounts)}${guessed}`;
}

/** "3 Jobs: 2 completed and 1 failed". */
export function runs({ jobs, course }: WorkloadFacts): Phrase {
  const ends = new Map(course.endings.map((ending) => [ending.job, ending]));
  const fates = groupBy(jobs.keys(), (job) => {
    const ending = ends.get(job);
    if (!ending) return jobs.get(job)!.some(({ object }) => object.conditions || object.removed) ? '' : 'not finished';
    return ending.failed ? 'failed' : ending.reason === 'Deleted' ? 'deleted unfinished' : 'completed';
  });
  const counts = [...fates].flatMap(([fate, same]) => (fate ? `${same.length} ${fate}` : []));
  return say`${plural(jobs.size, 'Job')}${counts.length > 0 && say`: ${listed(counts)}`}`;
}

/** How it stands at the end of the window, to follow its name. */
export function standing(facts: WorkloadFacts): Phrase {
  const { course, history, window } = facts;
  const { kind } = course.workload;
  const last = history.findLast(({ at }) => window.until === undefined || at < window.until);
  const ending = course.endings.findLast(({ job, reason: why }) => job === null && why !== 'ProgressDeadlineExceeded');
  const live = isLive({ from: facts.now, to: null }, facts);
  if (ending && (!last || last.removed || last.object.terminating || last.object.conditions))
    return say`${ending.message}${ending.reason === 'Deleted' && ` at ${course.changes.at(-1)?.estimated ? 'about ' : ''}${dated(ending.at)}`}`;
  if (last?.removed) return say`had been deleted by then`;
  if (last?.object.suspended) return say`${live ? 'is' : 'was'} ${kind.endsWith('Job') ? 'suspended' : 'paused'}`;
  if (kind === 'CronJob') return say`${live ? 'runs' : 'ran'} on the schedule "${last?.object.schedule}"`;
  const { desired = null, ready = 0 } = course.replicas.at(-1) ?? {};
  const of = desired === null ? plural(ready, 'Pod') : `${ready} of ${desired} Pods`;
  return say`${live ? 'has' : 'had'} ${of} ${kind === 'Job' ? 'running' : 'ready'}${!live && ' when last seen'}`;
}

function calm(facts: WorkloadFacts): Phrase {
  const { course, jobs, coverage, lostPods } = facts;
  const name = workloadName(course.workload);
  const [remark] = facts.remarks;
  if (remark) return say`${name} ${remark.did}${jobs.size > 0 && say`; it started ${runs(facts)}`}`;
  if (jobs.size > 0) return say`${name} started ${runs(facts)}`;
  const { phase, queue } = facts.volcanoJob ?? {};
  if (phase) return say`${name} was ${phase}${queue && ` in queue ${queue}`} when last seen, with ${census(facts)}`;
  if (!course.recorded) return say`${name} has ${census(facts)}`;
  const stalled = course.endings.some(({ failed }) => failed);
  if (stalled || facts.history.at(-1)?.object.suspended) return say`${name} ${standing(facts)}`;
  const nothing = say`nothing${!coverage.complete && ' on record'}`;
  if (lostPods.length === 0) return say`${capital(nothing)} held up ${name}, which ${standing(facts)}`;
  return say`${name} lost ${plural(lostPods.length, 'Pod')}, but ${nothing} held it up, and it ${standing(facts)}`;
}

/** The ending that the headline tells, if it is one. */
export const failureOfJob = ({ course }: WorkloadFacts): WorkloadEnding | undefined =>
  course.workload.kind === 'Job' && course.endings.at(-1)?.failed ? course.endings.at(-1) : undefined;

const causeAlone = (cause: WorkloadCause, facts: WorkloadFacts): Phrase =>
  say`${workloadName(facts.course.workload)} was held up${lastingWords(cause, secondsWithin([cause], facts.window, facts.now), facts)}: ${causeWords(cause, facts)}`;

/** Without its object, nothing says that a refusal has ended. So it is told with its time, and with what followed it. */
function lastRefusal({ from, to, message }: WorkloadCause, { course, newestAt }: WorkloadFacts): Phrase {
  const [name, last] = [workloadName(course.workload), to ?? from];
  if (newestAt && isLaterSecond(newestAt, last))
    return say`${name} has created Pods since it was last refused one, at ${dated(last)}: ${message}`;
  const since = isLaterSecond(last, from) && ` for at least ${lasting(secondsBetween(from, last))}`;
  return say`${name} could not create ${newestAt && 'more '}Pods${since}, last at ${dated(last)}: ${message}`;
}

/** The impact, then its cause. */
export function headline(facts: WorkloadFacts): string {
  const { shortfall, cause } = facts;
  const failed = failureOfJob(facts);
  if (failed) return stopped(failure(failed, facts)).text;
  const isCounted = (shortfall?.desired ?? null) !== null;
  if (cause && isRefusal(cause) && !isCounted) return stopped(lastRefusal(cause, facts)).text;
  if (shortfall) return stopped(joined([impact(shortfall, facts), reason(shortfall, facts)], ': ')).text;
  return stopped(cause ? causeAlone(cause, facts) : calm(facts)).text;
}
