import type { PodCause } from '../explanation/model.js';
import { isOutOfSight } from '../pod/wait.js';
import { plural } from '../text.js';
import { NEVER, secondsBetween } from '../time.js';
import { PROMPT } from '../wait/model.js';
import { causeOf } from './blockers.js';
import { nameOf, podLink } from './name-lookup.js';
import { evictorOf, exitWords, noScaleUpWords, preemptorOf } from './causes.js';
import { endingOf, isRoutineEnd } from './pod-ending.js';
import type { PodFacts } from './pod-facts.js';
import { by } from './sentences.js';
import { pendingLead, waitedFor } from './wait-headline.js';
import { earlierHold, failureOf, mainHold, phaseWords, waitWords } from './waits.js';
import { lasting, listed, type Part, type Phrase, say, stopped } from './words.js';

const heldBy = ({ pod, entries }: PodFacts): string => mainHold(pod, entries);

function preempted({ victims, nameLookup }: PodFacts): Part {
  const uids = [...new Set(victims.map(({ victimUid }) => victimUid))];
  if (uids.length === 0) return undefined;
  return uids.length > 2 ? plural(uids.length, 'Pod') : listed(uids.map((uid) => nameOf(nameLookup, uid)));
}

/** A start that takes this many seconds is part of why the Pod was late. */
const SLOW_START = 60;

/** What came between the bind and the start, if that is worth a place in the headline. */
function lateStart({ entries }: PodFacts): Part {
  const [bound, started] = ['Bound', 'Started'].map((kind) => entries.find((entry) => entry.kind === kind));
  const blocks = entries.filter(({ kind }) => kind === 'StartBlocked');
  const reasons = blocks.length > 0 && say` (${listed(blocks.map(({ reason }) => reason))})`;
  if (!started) return !endingOf(entries) && reasons && say`, but could not start${reasons}`;
  if (!bound || bound.timeSource === 'estimated' || started.timeSource === 'estimated') return undefined;
  const seconds = secondsBetween(bound.at, started.at);
  return seconds >= SLOW_START && say`, but took ${lasting(seconds)} to start${reasons}`;
}

function sequel({ pod, entries, nameLookup }: PodFacts, late: boolean): Part {
  const end = endingOf(entries);
  if (!end) return undefined;
  const timed = end.timeSource !== 'estimated' && !pod.estimated.includes('boundAt');
  const later =
    timed && ` ${lasting(secondsBetween(pod.boundAt ?? end.at, end.at))} ${late ? 'after the bind' : 'later'}`;
  const reason = end.reason && ` (${end.reason})`;
  const unsure = end.inferred && 'probably ';
  switch (end.kind) {
    case 'Preempted': {
      const preemptor = preemptorOf(end, nameLookup);
      return say`, and was ${unsure}preempted${later}${preemptor && say` by ${preemptor}`}`;
    }
    case 'Evicted':
      return say`, and was ${unsure}evicted${later}${evictorOf(end) ?? reason}`;
    case 'Rejected':
      return say`, but the kubelet rejected it${reason}`;
    case 'Finished':
      return end.phase === 'Succeeded'
        ? say`, and succeeded${later}`
        : say`, and failed${later}${exitWords(end) && ` (${exitWords(end)})`}`;
    default:
      return end.inferred ? ', and later vanished unseen' : say`, and was deleted${later}`;
  }
}

/** "waited 23s, blocked by insufficient cpu, preempted batch/etl". */
function waited(facts: PodFacts): Phrase {
  const victims = preempted(facts);
  return say`waited ${waitWords(facts.pod)}${heldBy(facts)}${victims && say`, preempted ${victims}`}`;
}

function boundWords({ pod, entries }: PodFacts): Phrase {
  const bind = entries.find(({ kind }) => kind === 'Bound');
  return say`was bound${pod.node && ` to ${pod.node}`}${pod.via === 'external' && say`${by(bind?.actor)}, bypassing the scheduler`}`;
}

function boundStory(facts: PodFacts): Phrase {
  const { pod, victims } = facts;
  if (pod.via === 'nodeName') return say`was created on ${pod.node}, bypassing the scheduler`;
  const bound = boundWords(facts);
  if (heldBy(facts) || victims.length > 0 || pod.minWaitSeconds >= PROMPT) {
    return say`${waited(facts)}, then ${bound}`;
  }
  return pod.waitSeconds === null || pod.via === 'external' ? bound : say`${bound} at once`;
}

function pendingStory(facts: PodFacts): Phrase {
  const { pod, entries } = facts;
  const lead = pendingLead(pod, facts.coverage);
  const now = pod.phases.at(-1);
  const gates = entries.findLast(({ kind }) => kind === 'Gated')?.gates ?? [];
  const failure = failureOf(entries);
  if (now?.phase === 'gated')
    return say`${lead}, held by the scheduling gate${gates.length > 1 && 's'} ${listed(gates)}`;
  const before = earlierHold(pod, entries);
  if (now?.phase === 'blocked' && !before) return say`${lead}, ${phaseWords(now, entries)}`;
  if (now && now.phase !== 'queued')
    return say`${lead}${before}, ${isOutOfSight(pod) ? 'by then' : 'now'} ${phaseWords(now, entries)}`;
  return say`${lead}${before}, ${failure ? `last blocked by ${causeOf(failure)}` : `with no attempt by ${pod.scheduler} on record`}`;
}

function predicateOf(facts: PodFacts): Phrase {
  switch (facts.pod.outcome) {
    case 'Bound': {
      const late = lateStart(facts);
      return say`${boundStory(facts)}${late}${sequel(facts, !!late)}`;
    }
    case 'Pending':
      return say`${pendingStory(facts)}${noScaleUpWords(facts.entries.findLast(({ kind }) => kind === 'ScaleUp'))}`;
    case 'Cancelled':
      return say`${waited(facts)}, and was deleted without ever being bound`;
    case 'Unknown': {
      const fate = facts.entries[0]?.inferred ? 'is known only from Events' : 'vanished unseen';
      return say`${heldBy(facts) && say`${waited(facts)}, and `}${fate}; whether it was ever bound is not on record`;
    }
  }
}

/** The wait and its cause. What came after has a place only if it was not routine. */
function causedStory(facts: PodFacts, cause: PodCause): Phrase {
  const { pod, entries, coverage } = facts;
  const wait = waitedFor(pod, cause, coverage);
  if (pod.outcome === 'Pending')
    return say`${wait}${noScaleUpWords(entries.findLast(({ kind }) => kind === 'ScaleUp'))}`;
  if (pod.outcome === 'Unknown') return say`${wait}; whether it was ever bound is not on record`;
  if (pod.outcome === 'Cancelled') return wait;
  const [late, end, victims] = [lateStart(facts), endingOf(entries), preempted(facts)];
  const isRoutine = isRoutineEnd(end);
  if (!late && !victims && isRoutine && pod.via !== 'external') return wait;
  const bound = say`${victims && say`preempted ${victims} and `}${boundWords(facts)}`;
  return say`${wait}; it then ${bound}${late}${!isRoutine && sequel(facts, !!late)}`;
}

function aftermath({ pod, entries, overstay, strandings = [] }: PodFacts): Part {
  if (overstay) return say`; it got stuck terminating${overstay.nodeDown && say`, with ${pod.node} down`}`;
  const isLost = strandings.some(({ to }) => (to ?? NEVER) >= (endingOf(entries)?.at ?? NEVER));
  return isLost && say`; ${pod.node} went down under it`;
}

/** `cause` is the replay's, if that is to lead. */
export function podHeadline(facts: PodFacts, cause?: PodCause | null): string {
  const { cause: found, check, replayed } = facts.explanation ?? {};
  const second = check === 'differs' && replayed && found && say`; the replay finds that ${found.message}`;
  const story = cause ? causedStory(facts, cause) : say`${predicateOf(facts)}${second}`;
  return stopped(say`${podLink(facts.pod)} ${story}${aftermath(facts)}`).text;
}
