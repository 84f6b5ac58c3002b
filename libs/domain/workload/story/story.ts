import { WORKLOAD_TYPES } from '../../kinds/workloads.js';
import { findingSection, gapSection } from '../../story/caveats.js';
import { ROUTINE_KINDS } from '../../story/folding.js';
import { inOrder, type PodFold, podFoldLine } from '../../story/folds.js';
import { groupSection } from '../../story/group.js';
import { preemptionChains } from '../../story/preemptions.js';
import type { Story, StoryLine, StorySection } from '../../story/responses.js';
import {
  capital,
  dated,
  isLaterSecond,
  joined,
  lasting,
  line,
  link,
  nodeLink,
  type Part,
  type Phrase,
  say,
  section,
  shortened,
  timed,
} from '../../story/words.js';
import { plural } from '../../text.js';
import type { Instant } from '../../time.js';
import { changeWords } from '../changes.js';
import type { LostPod, Shortfall } from '../model.js';
import type { WorkloadFacts } from './facts.js';
import { census, failureOfJob, headline, lossWords, runs, standing } from './headline.js';
import { remarkWords } from './remarks.js';
import { whySections } from './why.js';

const MAX_TIMELINE_LINES = 30;
const MAX_CALM_LINES = 12;
const MAX_LINES = 6;

const isTroubled = (facts: WorkloadFacts): boolean => !!(facts.shortfall ?? facts.cause ?? failureOfJob(facts));

function shortfallWords(shortfall: Shortfall, { now, course, window }: WorkloadFacts): Phrase {
  const { from, to, estimated, seconds, shortSeconds, missing, desired, rollout } = shortfall;
  const start = say`${estimated && 'at least '}${dated(from)}`;
  const when = to ? say`from ${start} to ${timed(to, from)}` : say`from ${start}, and still was at ${timed(now, from)}`;
  if (desired === null || course.workload.kind.endsWith('Job')) return say`It was held up ${when}`;
  if (!rollout || missing > 0) return say`It was short of Pods ${when}`;
  const isWhole = to !== null && window.since === undefined && window.until === undefined;
  const took = isWhole ? say`The rollout took ${lasting(seconds)}, ${when}` : say`It was rolling out ${when}`;
  if (shortSeconds < 1) return say`${took}. It had its ${plural(desired, 'Pod')} ready throughout`;
  const fewer =
    shortfall.mostMissing === 1
      ? `only ${desired - 1} of its ${desired} Pods were`
      : `fewer than its ${desired} Pods were`;
  return say`${took}. For ${lasting(shortSeconds)} of that, ${fewer} ready`;
}

function impactSection(facts: WorkloadFacts): StorySection[] {
  const { course, shortfall } = facts;
  const [told, others] = [failureOfJob(facts), course.shortfalls.filter((each) => !each.routine && each !== shortfall)];
  const failures = course.endings.filter((ending) => ending.failed && ending !== told).slice(-MAX_LINES);
  const seconds = others.reduce((sum, each) => sum + each.seconds, 0);
  return [
    ...section('replicas', 'Impact', [
      shortfall && shortfallWords(shortfall, facts),
      shortfall &&
        others.length > 0 &&
        `It was held up or short of Pods ${plural(others.length, 'more time')}, for ${lasting(seconds)} in all`,
    ]),
    ...section(
      'ending',
      course.workload.kind === 'Deployment' ? 'Deadline' : 'Failed',
      failures.map(({ job, at, message }) => say`${job ? `Job ${job}` : 'It'} ${message}, at ${timed(at, facts.now)}`),
    ),
  ];
}

function lostLine({ uid, name, how, node, replacement, seconds }: LostPod): Phrase {
  const loss = say`${link('pod', uid, name)} was ${lossWords(how, [node])}`;
  if (!replacement) return say`${loss}. No replacement is on record`;
  const next =
    replacement.name === name
      ? say`It was ${link('pod', replacement.uid, 'made anew')}`
      : say`${link('pod', replacement.uid, replacement.name)} took its place`;
  const where = replacement.node && say` on ${nodeLink(replacement.node)}`;
  if (seconds === null) return say`${loss}. ${next}${where}, but was not seen to become ready`;
  return say`${loss}. ${next}, and was ready${where} ${lasting(seconds)} later`;
}

/** Unless the explanation of the Pod that replaced a victim has just told them. */
function preemptionSection({ preemptions, nameLookup, typical, cause }: WorkloadFacts): StorySection[] {
  const { began, ended } = typical.get(cause?.podUid ?? '')?.explanation ?? {};
  const told = [began, ended].filter((turn) => turn?.kind === 'Preemption').length;
  const preemptors = new Set(preemptions.map(({ preemptorUid }) => preemptorUid)).size;
  return section('preemption', 'Preemption', preemptors > told ? preemptionChains(preemptions, nameLookup) : []);
}

function lackedWords({ course, jobs, volcanoJob }: WorkloadFacts): Part {
  const { kind } = course.workload;
  if (course.recorded) return undefined;
  if (volcanoJob) return 'Its PodGroup is not on record, and only that says why Volcano kept a job waiting';
  const missing = WORKLOAD_TYPES.has(kind)
    ? `The ${kind} itself is not on record`
    : `podtrail does not record a ${kind} itself`;
  return say`${missing}, so ${jobs.size === 0 && 'how many Pods it wanted and '}its changes are unknown. This is what its ${jobs.size > 0 ? 'Jobs' : 'Pods and Events'} show`;
}

/** A Pod's explanation may have said what it lacked too. */
function withLacks(sections: readonly StorySection[], facts: WorkloadFacts): StorySection[] {
  const lines = sections.flatMap((each) => (each.topic === 'lacks' ? each.lines : []));
  return [
    ...sections.filter(({ topic }) => topic !== 'lacks'),
    ...section('lacks', 'Lacked', [lackedWords(facts), ...lines]),
  ];
}

const UNTOLD = [...ROUTINE_KINDS, 'WriteConflict', 'UpdateRejected'];

const isNews = ({ entry }: PodFold): boolean => !UNTOLD.includes(entry.kind) || entry.phase === 'Failed';

/** An Event is dated in whole seconds, so it can seem to come before the change that led to it. */
const afterChanges = (at: Instant, { course }: WorkloadFacts): Instant =>
  course.changes.findLast((change) => change.at > at && !isLaterSecond(change.at, at))?.at ?? at;

function timeline(facts: WorkloadFacts): StoryLine[] {
  const { course, folds, nameLookup, quotaChanges, shortfall } = facts;
  const { kind } = course.workload;
  const changes = course.changes.map((change) =>
    line(say`The ${kind} ${changeWords(change, kind)}`, { at: change.at, estimated: change.estimated }),
  );
  const endings = course.endings
    .filter(({ reason, job, failed }) => (job ? failed : reason !== 'Deleted'))
    .map(({ job, at, message }) => line(say`${job ? `Job ${job}` : `The ${kind}`} ${message}`, { at }));
  const quotas = quotaChanges.map(({ at, estimated, message }) => line(message, { at, estimated }));
  const refusals = course.causes
    .filter(({ podUid, kind: held }) => podUid === null && held !== 'NotReady')
    .map(({ from }) => line('Its controller was first refused a Pod', { at: afterChanges(from, facts) }));
  const after = shortfall?.to && course.replicas.find(({ at }) => at === shortfall.to);
  const recovery =
    after && after.desired
      ? [
          line(`It had ${Math.min(after.ready, after.desired ?? Infinity)} of ${after.desired} Pods ready`, {
            at: after.at,
          }),
        ]
      : [];
  const told = !course.recorded ? folds : isTroubled(facts) ? folds.filter(isNews) : [];
  const lines = inOrder([
    ...quotas,
    ...changes,
    ...refusals,
    ...endings,
    ...told.map((fold) => podFoldLine(fold, nameLookup)),
    ...recovery,
  ]);
  return shortened(lines, isTroubled(facts) || !course.recorded ? MAX_TIMELINE_LINES : MAX_CALM_LINES);
}

function summary(facts: WorkloadFacts): Part[] {
  const { course, jobs, shortfall } = facts;
  const troubled = isTroubled(facts);
  const isOver = course.recorded && shortfall?.to !== null && !failureOfJob(facts) && (troubled || jobs.size > 0);
  return [
    troubled && jobs.size > 0 && say`It started ${runs(facts)}`,
    (troubled || course.recorded || jobs.size > 0) && capital(census(facts)),
    isOver && say`It ${standing(facts)}`,
  ];
}

export function workloadStory(facts: WorkloadFacts): Story {
  const { coverage, lostPods } = facts;
  // The story has just told what a finding on being stuck would repeat.
  const findings = facts.findings.filter(({ kind }) => kind !== 'WorkloadStuck');
  const told = [
    ...impactSection(facts),
    ...whySections(facts),
    ...section('refusals', 'Reported', facts.remarks.map(remarkWords)),
    ...section(
      'ending',
      'Lost',
      shortened(
        lostPods.map((lost) => line(lostLine(lost))),
        MAX_LINES,
      ),
    ),
    ...preemptionSection(facts),
    ...groupSection(facts.groups, coverage),
    ...section('summary', 'In all', [joined(summary(facts), '. ')]),
    ...findingSection(findings),
  ];
  return {
    headline: headline(facts),
    sections: [...withLacks(told, facts), ...gapSection(coverage), ...section('timeline', 'Timeline', timeline(facts))],
  };
}
