// A story from `kubectl describe pod` or a table of Events. It gives ages, since no time of day is known.
import { secondsIn } from '../duration.js';
import { blockerOf, parseFailure } from '../messages/index.js';
import { nominationIn } from '../messages/autoscalers.js';
import { isRejection } from '../pod/kubelet.js';
import { assignedNodeIn, imageTroubleOf } from '../pod/events.js';
import { causeOf, countedCauseOf, explainFailure, type Failure } from '../story/blockers.js';
import { evictorOf, exitWords, noScaleUpWords, scaleUpWords } from '../story/causes.js';
import type { Story, StoryLine } from '../story/responses.js';
import {
  capital,
  joined,
  line,
  listed,
  type Part,
  type Phrase,
  quoted,
  say,
  section,
  shortened,
  stopped,
} from '../story/words.js';
import type { EntryFields } from '../entry.js';
import { type Course, courseOf, isEnding, isOnNode, isWaiting, type Step } from './course.js';
import { BETTER_COMMAND, type Printed } from './model.js';

const MAX_LINES = 30;
const UNTOLD = ['Pulling', 'Pulled', 'Created'];

const saying = (message: string | undefined): Part => message && `: ${quoted(message)}`;
const last = ({ own }: Course, meaning: Step['meaning']): Step | undefined =>
  own.findLast((step) => step.meaning === meaning);

function failureIn({ message }: Step): Failure {
  const { reasons, totalNodes, preemption } = parseFailure(message);
  const blocker = blockerOf(reasons) ?? undefined;
  return { reasons, blocker, totalNodes: totalNodes ?? undefined, preemption: preemption ?? undefined, message };
}

function scaleUpIn({ meaning, message }: Step): EntryFields {
  if (meaning !== 'nomination') return { triggered: meaning === 'scaleUp', message };
  const { node } = nominationIn(message);
  return node === undefined ? { triggered: true, message } : { triggered: false, reason: 'ExistingNode', message };
}

const lastScaleUp = ({ own }: Course): Step | undefined =>
  own.findLast((step) => isWaiting(step) && step.meaning !== 'failure');

const troubleOf = ({ reason, message }: Step): string => imageTroubleOf(reason, message) ?? reason;

/** To follow the object's name. */
function did(step: Step): Phrase {
  const { reason, message, reporter } = step;
  switch (step.meaning) {
    case 'failure':
      return say`was blocked by ${countedCauseOf(failureIn(step))}`;
    case 'scaleUp':
    case 'noScaleUp':
    case 'nomination':
      return scaleUpWords(scaleUpIn(step), undefined);
    case 'bind':
      return boundTo(assignedNodeIn(message));
    case 'preemption':
      return say`was preempted${saying(message)}`;
    case 'eviction':
      return say`was evicted${evictorOf(step) ?? saying(message)}`;
    case 'evictionIntent':
      return say`was marked for eviction${evictorOf(step) ?? saying(message)}`;
    case 'rejection':
      return say`was rejected by the kubelet (${reason})${saying(message)}`;
    case 'startBlock':
      return say`could not start (${troubleOf(step)})${saying(message)}`;
    case 'containerStart':
      return say`had a container started`;
    default:
      if (reason === 'Killing') return say`had a container stopped`;
      return say`was reported as ${reason}${reporter && ` by ${reporter}`}${saying(message)}`;
  }
}

const boundTo = (node: string | undefined): Phrase => say`was bound${node && ` to ${node}`}`;

function stepLine(step: Step): StoryLine {
  const { age, firstAge, count = 1 } = step;
  const repeats = count > 1 && say` (${count} times${firstAge && `, first at age ${firstAge}`})`;
  const { text, links } = did(step);
  return line(say`Age ${age ?? 'unknown'}${repeats}: ${{ text: text.replace(/^was /, ''), links }}`);
}

/** The age of the oldest sign that it waited. */
function waitedSince({ own }: Course): string | undefined {
  const ages = own.filter(isWaiting).flatMap(({ age, firstAge }) => firstAge ?? age ?? []);
  const [oldest] = ages.sort((a, b) => (secondsIn(b) ?? 0) - (secondsIn(a) ?? 0));
  return oldest === '0s' ? undefined : oldest;
}

function unbound({ description }: Printed, course: Course): Phrase {
  const [failure, scaleUp, since] = [last(course, 'failure'), lastScaleUp(course), waitedSince(course)];
  const cause = failure && `blocked by ${causeOf(failureIn(failure))}`;
  const autoscaler = noScaleUpWords(scaleUp && scaleUpIn(scaleUp));
  if (!description) {
    const latest = failure ?? course.own.at(-1);
    if (!latest) return say`has no Event here that tells of scheduling`;
    return say`${failure ? say`was ${cause}${autoscaler}` : did(latest)}; no bind is among these Events`;
  }
  if (description.status !== 'Pending') return say`was ${description.status ?? 'described'}, and had no node`;
  const lead = since ? `had been pending for at least ${since}` : 'was pending';
  return say`${lead} when this was printed, ${cause ?? 'and no Event says why'}${autoscaler}`;
}

/** What stood between the bind and the start, if it was not got over. */
function startTrouble({ description }: Printed, course: Course): Step | undefined {
  const [block, start] = [last(course, 'startBlock'), last(course, 'containerStart')];
  if (description) return description.status === 'Pending' ? block : undefined;
  return block && (!start || block.seconds < start.seconds) ? block : undefined;
}

function sequel(printed: Printed, course: Course): Part {
  const { status, reason, message, exit, waiting = [] } = printed.description ?? {};
  const endings = course.own.filter(isEnding);
  const end = endings.findLast(({ meaning }) => !meaning?.match(/Intent|Failure/)) ?? endings.at(-1);
  if (end && end.meaning !== 'evictionFailure') return say`, and then ${did(end)}`;
  if (status === 'Failed' && reason && isRejection(reason, message ?? ''))
    return say`, but the kubelet rejected it (${reason})${saying(message)}`;
  if (status === 'Failed' && reason === 'Evicted') return say`, and then was evicted${saying(message)}`;
  if (status === 'Failed') {
    const how = reason ?? (exit && exitWords(exit));
    return say`, and then failed${how && ` (${how})`}${saying(message)}`;
  }
  if (status === 'Succeeded') return ', and then succeeded';
  if (status === 'Terminating') return ', and was terminating when this was printed';
  const block = startTrouble(printed, course);
  const reasons = waiting.length > 0 ? waiting : block ? [troubleOf(block)] : [];
  if (status === 'Running')
    return reasons.length > 0 && say`, and ran, but a container was waiting (${listed(reasons)})`;
  if (reasons.length > 0) return say`, but could not start (${listed(reasons)})`;
  return status === 'Pending' && ', and had not started when this was printed';
}

const isBound = ({ description }: Printed, { own }: Course): boolean =>
  description ? description.node !== undefined : own.some(isOnNode);

function bound(printed: Printed, course: Course): Phrase {
  const [failure, bind] = [last(course, 'failure'), last(course, 'bind')];
  const node = printed.description?.node ?? (bind && assignedNodeIn(bind.message));
  // A running Pod whose resize does not fit goes through the scheduler too.
  const held =
    failure && failure.seconds >= (bind?.seconds ?? 0) && say`was blocked by ${causeOf(failureIn(failure))}, then `;
  const placed = (node ?? bind) ? boundTo(node) : 'was on a node that this does not name';
  return say`${held}${placed}${sequel(printed, course)}`;
}

function lacking({ name, description }: Printed, { reused, steps }: Course): Part[] {
  const silent = description?.status === 'Pending' && !description.node && !steps.some(isWaiting);
  return [
    name === undefined && 'These Events do not name their Pod. They are taken to be of the one that you asked about',
    reused && 'These Events may be of several Pods that had this name in turn. The first sentence is about the latest',
    silent &&
      'Events expire after an hour, and a description shows neither scheduling gates nor the name of the scheduler',
    "kubectl's text has ages, counted back from when it was printed, and neither times nor uids",
    `For those, and for what each node lacked, run "${BETTER_COMMAND}" and ask again with -f dump.json`,
  ];
}

/** `name` stands in where the text gives none. */
export function printedStory(printed: Printed, name: string): Story {
  const course = courseOf(printed);
  const { kind, namespace, description } = printed;
  const title = joined([namespace, kind !== 'Pod' && kind.toLowerCase(), printed.name ?? name], '/');
  const told = course.steps.filter(({ reason }) => !UNTOLD.includes(reason));
  // A timeline would have a column of times.
  const events = section('summary', 'Events', shortened(told.map(stepLine), MAX_LINES));
  const gaps = section('gaps', 'Not seen', lacking(printed, course));
  if (kind !== 'Pod') {
    const latest = course.steps.at(-1);
    const headline = say`${title} ${latest ? did(latest) : 'has no Event here that tells of scheduling'}`;
    return { headline: stopped(headline).text, sections: [...events, ...gaps] };
  }
  const [failure, scaleUp, block] = [last(course, 'failure'), lastScaleUp(course), startTrouble(printed, course)];
  const predicate = isBound(printed, course) ? bound(printed, course) : unbound(printed, course);
  return {
    headline: stopped(say`${title} ${predicate}`).text,
    sections: [
      ...section('blocker', 'Scheduler', failure ? explainFailure(failureIn(failure), description ?? {}) : []),
      ...section('nominations', 'Nominated', [
        description?.nominated && say`It was nominated to ${description.nominated}`,
      ]),
      ...section('wait', 'Autoscaler', [scaleUp && say`It ${did(scaleUp)}`]),
      ...section('placement', 'Start', [block && capital(did(block))]),
      ...events,
      ...gaps,
    ],
  };
}
