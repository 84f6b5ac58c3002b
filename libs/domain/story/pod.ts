import type { Entry, EntryKind } from '../entry.js';
import type { Explanation } from '../explanation/responses.js';
import type { Finding } from '../finding.js';
import { overstayCause } from '../outage/overstays.js';
import { plural } from '../text.js';
import { secondsBetween } from '../time.js';
import { PROMPT } from '../wait/model.js';
import type { Story, StorySection } from './responses.js';
import { causeOf, countedCauseOf, explainFailure } from './blockers.js';
import { nameOf, rankedNameOf } from './name-lookup.js';
import { predecessorSection, sameNameSection } from './namesakes.js';
import { preemptorOf } from './causes.js';
import { findingSection, gapSection } from './caveats.js';
import { groupSection } from './group.js';
import type { PodFacts } from './pod-facts.js';
import { otherCauses } from './other-causes.js';
import { endingOf, isRoutineEnd } from './pod-ending.js';
import { podHeadline } from './pod-headline.js';
import { timelineLines } from './pod-timeline.js';
import { victimsOf } from './preemptions.js';
import { told } from './sentences.js';
import { leads } from './wait-headline.js';
import { failureOf, mainFailure, phaseTotals, phaseWords } from './waits.js';
import { capital, dated, detail, isLaterSecond, joined, lasting, listed, nodeLink } from './words.js';
import { say, section, timed } from './words.js';

const ofKind = (entries: readonly Entry[], ...kinds: EntryKind[]): Entry[] =>
  entries.filter(({ kind }) => kinds.includes(kind));

function summary({ pod }: PodFacts): StorySection[] {
  const { uid, workload, priority, scheduler, cluster } = pod;
  const facts = [
    workload,
    !!priority && `priority ${priority}`,
    scheduler !== 'default-scheduler' && scheduler && `scheduler ${scheduler}`,
  ];
  return section('summary', 'Pod', [joined([`uid ${uid}`, ...facts, `cluster ${cluster}`], ', ')]);
}

function wait({ pod, entries }: PodFacts): StorySection[] {
  if (pod.waitSeconds === null && pod.minWaitSeconds < 1)
    return section('wait', 'Waited', ['How long is not on record']);
  if (pod.via === 'nodeName' || (pod.outcome === 'Bound' && pod.minWaitSeconds < PROMPT && !failureOf(entries)))
    return [];
  const phases = phaseTotals(pod, entries).filter(
    ({ phase, seconds }) => seconds >= 1 || (phase !== 'queued' && phase !== 'unknown' && phase !== 'group'),
  );
  const end = pod.waitEndedAt ? ` to ${timed(pod.waitEndedAt, pod.createdAt)}` : '';
  const extent = pod.waitSeconds === null ? 'At least ' : '';
  // The headline has said it already, if one blocker fills the wait.
  const plain = phases.length === 1 && phases[0]!.phase === 'blocked' && phases[0]!.seconds + 1 > pod.minWaitSeconds;
  return section('wait', 'Waited', [
    say`${extent}${lasting(pod.minWaitSeconds)}${!end && ' so far'}, from ${dated(pod.createdAt)}${end}`,
    ...(plain ? [] : phases).map((total) => detail(say`${lasting(total.seconds)} ${phaseWords(total, entries)}`)),
    pod.phases.some(({ phase, inferred }) => inferred && phase !== 'starting' && phase !== 'queued') &&
      'The record shows only moments of this wait: what held it between them is inferred',
  ]);
}

/** Its main blocker, and for a Pod that still waits also what blocks it now. */
function blocker({ pod, entries, needs, nameLookup }: PodFacts): StorySection[] {
  const main = mainFailure(pod, entries);
  const last = pod.outcome === 'Pending' ? failureOf(entries, pod.lastBlocker ?? undefined) : undefined;
  const current = last && main && causeOf(last) !== causeOf(main) && last;
  const others = new Set(ofKind(entries, 'FilterFailed').map(causeOf));
  for (const shown of [main, current]) if (shown) others.delete(causeOf(shown));
  // While its victims leave, the scheduler says that it may not preempt.
  const preemption =
    pod.nomination?.source === 'preemption' && main?.preemption === 'NotEligible' ? null : main?.preemption;
  const scaleUp = ofKind(entries, 'ScaleUp').at(-1);
  return section('blocker', 'Blocked by', [
    ...(main
      ? explainFailure({ ...main, preemption }, { ...needs, requests: pod.requests, features: pod.features })
      : []),
    pod.failedAttempts > 1 && say`At least ${pod.failedAttempts} attempts failed`,
    current && say`Since ${dated(current.at)}: ${countedCauseOf(current)}`,
    others.size > 0 && say`At other times: ${joined([...others].slice(0, 5), '; ')}`,
    scaleUp && told(scaleUp, nameLookup),
  ]);
}

function nominations({ pod, entries, nameLookup }: PodFacts): StorySection[] {
  const { nomination } = pod;
  if (!nomination) return [];
  const { writes, clears, conflicts, result } = nomination;
  const last = ofKind(entries, 'Nominated').findLast(({ source }) => source !== 'binding');
  const cleared = last && ofKind(entries.slice(entries.indexOf(last)), 'NominationCleared')[0];
  const outcome = {
    hit: 'It was bound there',
    miss: say`It was bound to ${pod.node && nodeLink(pod.node)} instead`,
    none: '',
    unknown: '',
  };
  return section('nominations', 'Nomination', [
    writes > 1 &&
      say`Nominated ${writes} times${clears > 0 && say`, and cleared ${plural(clears, 'time')}`}; the last time:`,
    last && told(last, nameLookup),
    cleared
      ? told(cleared, nameLookup)
      : result
        ? outcome[result]
        : pod.outcome === 'Pending' && 'That is a hint, not a binding',
    conflicts > 0 && `${plural(conflicts, 'write')} to its status met a conflict`,
  ]);
}

function preemption({ pod, entries, victims, displaced, nameLookup }: PodFacts): StorySection[] {
  const suffered = ofKind(entries, 'Preempted').map((entry) => {
    const { preemptorUid, node } = entry;
    const named = preemptorUid ? rankedNameOf(nameLookup, preemptorUid) : preemptorOf(entry, nameLookup);
    const who = named ?? 'a preemptor that is not on record';
    const basis = entry.preemptorInferred && ', as inferred from its nomination to that node';
    return say`It was preempted${node && say` on ${nodeLink(node)}`} by ${who}${basis}${pod.priority !== null && `; its own priority is ${pod.priority}`}`;
  });
  return section('preemption', 'Preemption', [
    victims.length > 0 && say`It preempted ${victimsOf(victims, nameLookup)}`,
    displaced.length > 0 &&
      say`It took the nomination of ${listed(displaced.map((uid) => nameOf(nameLookup, uid)))} (inferred)`,
    ...suffered,
  ]);
}

function placement({ entries, nameLookup }: PodFacts): StorySection[] {
  const [bind] = ofKind(entries, 'Bound');
  if (!bind) return [];
  const [started, ready] = (['Started', 'Ready'] as const).map((kind) => {
    const [entry] = ofKind(entries, kind);
    if (entry?.timeSource === 'estimated') return 'at a time not on record';
    if (bind.timeSource === 'estimated') return entry && `at ${timed(entry.at, bind.at)}`;
    return entry && `${lasting(secondsBetween(bind.at, entry.at))} later`;
  });
  const start =
    started === ready
      ? started && `Started and was ready ${started}`
      : joined([started && `started ${started}`, ready && `was ready ${ready}`], ' and ').text;
  return section('placement', 'Placed', [
    say`${told(bind, nameLookup)}${bind.via === 'unknown' && '; by whom is not on record'}`,
    ...ofKind(entries, 'StartBlocked').map((entry) => told(entry, nameLookup)),
    capital(say`${start}`),
  ]);
}

function ending({ pod, entries, nameLookup, explanation }: PodFacts): StorySection[] {
  const end = pod.outcome === 'Bound' ? endingOf(entries) : ofKind(entries, 'Cancelled', 'Deleted')[0];
  if (!end || (explanation?.ended && pod.outcome === 'Cancelled')) return [];
  const gone = end.kind !== 'Deleted' && ofKind(entries, 'Deleted')[0];
  const seen =
    gone &&
    isLaterSecond(gone.at, end.at) &&
    `It was gone ${gone.timeSource === 'estimated' ? 'no sooner than' : 'by'} ${timed(gone.at, end.at)}`;
  const removal = gone && gone.inferred ? 'Its removal was not seen' : seen;
  const estimate = end.timeSource === 'estimated' ? 'about ' : '';
  const title = explanation?.ended ? 'Later' : 'Ended';
  return section('ending', title, [say`At ${estimate}${dated(end.at)}: ${told(end, nameLookup)}`, removal]);
}

function stay({ pod, overstay, strandings = [] }: PodFacts): StorySection[] {
  const [last] = strandings;
  const cause = overstay && overstayCause([overstay]);
  const stuck = overstay?.goneAt
    ? `It was terminating for ${lasting(secondsBetween(overstay.askedAt, overstay.goneAt))}`
    : 'It was still terminating when last seen';
  return [
    ...section('ending', 'Node', [
      last && say`${nodeLink(pod.node!)} stopped being ready under it at ${dated(last.from)}`,
    ]),
    ...section('ending', 'Stuck', [overstay && say`${stuck}${cause && `: ${cause}`}`]),
  ];
}

/** The scheduler's words first, and then what the replay can add. Of a Pod that nothing held, only its choice of nodes. */
function asSaid(facts: PodFacts): StorySection[] {
  const { explanation, pod } = facts;
  const sections = explanation?.story.sections ?? [];
  const isSure = pod.outcome === 'Bound' && explanation?.lacks.length === 0;
  const replayed =
    explanation?.cause && pod.failedAttempts > 0
      ? sections
      : sections.filter(
          ({ topic }) => isSure && (topic === 'check' || (topic === 'funnel' && pod.via === 'scheduler')),
        );
  return [
    ...wait(facts),
    ...blocker(facts),
    ...replayed,
    ...nominations(facts),
    ...preemption(facts),
    ...placement(facts),
    ...ending(facts),
  ];
}

/** The explanation, and then only what it has not said and is not routine. */
function asExplained(facts: PodFacts, { story, check, ended, queued }: Explanation): StorySection[] {
  const { pod, entries, nameLookup } = facts;
  const scaleUp = ofKind(entries, 'ScaleUp').at(-1);
  // The other phases are told by their causes.
  const phases = phaseTotals(pod, entries).filter(
    ({ phase, seconds }) =>
      ['victims', 'autoscaler', ...(queued ? [] : ['group']), 'unknown'].includes(phase) && seconds >= PROMPT,
  );
  const madeRoom = ended?.kind === 'Preemption' && facts.victims.length > 0;
  const isPlacedPlainly = ended && pod.via === 'scheduler' && ofKind(entries, 'StartBlocked').length === 0;
  return [
    ...story.sections,
    ...otherCauses(pod),
    ...section(
      'wait',
      'Waited',
      phases.map((total) => say`${lasting(total.seconds)} ${phaseWords(total, entries)}`),
    ),
    ...(check === 'agrees' || queued
      ? section('blocker', 'Scale-up', [scaleUp && told(scaleUp, nameLookup)])
      : blocker(facts)),
    ...(madeRoom && pod.nomination?.writes === 1 ? [] : nominations(facts)),
    ...preemption(madeRoom ? { ...facts, victims: [] } : facts),
    ...(isPlacedPlainly ? [] : placement(facts)),
    ...(pod.outcome === 'Bound' && isRoutineEnd(endingOf(entries)) ? [] : ending(facts)),
  ];
}

/** The headline has told why. */
const withoutCause = (finding: Finding): Finding =>
  finding.kind === 'WorkloadStuck' ? { ...finding, message: finding.message.split('. ', 1)[0]! } : finding;

export function podStory(facts: PodFacts): Story {
  const { pod, explanation, groups } = facts;
  const verdict = explanation ?? { cause: pod.cause, check: 'unchecked', replayed: true };
  const cause = leads(pod, verdict) ? verdict.cause : null;
  return {
    headline: podHeadline(facts, cause),
    sections: [
      // If nothing held this Pod, the trouble that is asked about was most likely its predecessor's.
      ...(cause ? [] : predecessorSection(facts)),
      ...(explanation && cause ? asExplained(facts, explanation) : asSaid(facts)),
      ...(cause ? predecessorSection(facts) : []),
      ...stay(facts),
      ...groupSection(groups, facts.coverage),
      ...findingSection(cause ? facts.findings.map(withoutCause) : facts.findings),
      ...gapSection(facts.coverage),
      ...sameNameSection(facts),
      ...summary(facts),
      ...section('timeline', 'Timeline', timelineLines(facts, cause !== null)),
    ],
  };
}
