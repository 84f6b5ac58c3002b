// Puts a Pod's printed Events in order, as far as their ages allow.
import { secondsIn } from '../duration.js';
import { meaningOf, type Meaning } from '../pod/events.js';
import { type Printed, type PrintedEvent, SIGNS_OF_LIFE } from './model.js';

export interface Step extends PrintedEvent {
  meaning?: Meaning;
  /** Its age. One that kubectl could not tell counts as the oldest. */
  seconds: number;
}

export interface Course {
  /** Oldest first. */
  steps: Step[];
  /** Those that are surely of the latest Pod of this name. */
  own: Step[];
  /** The steps may be of several Pods. */
  reused: boolean;
}

const WAITING: readonly unknown[] = ['failure', 'scaleUp', 'noScaleUp', 'nomination'];
const ENDING: readonly unknown[] = ['preemption', 'eviction', 'evictionIntent', 'evictionFailure', 'rejection'];
const ON_NODE: readonly unknown[] = ['bind', 'startBlock', 'rejection', 'preemption'];
const UNKNOWN_AGE = Number.MAX_SAFE_INTEGER;

export const isWaiting = ({ meaning }: Step): boolean => WAITING.includes(meaning);
export const isOnNode = ({ meaning, reason }: Step): boolean => ON_NODE.includes(meaning) || SIGNS_OF_LIFE.has(reason);
export const isEnding = ({ meaning }: Step): boolean => ENDING.includes(meaning);

const isPastWait = (step: Step): boolean => isOnNode(step) || isEnding(step);

/** Ages are coarse, so many are equal. A Pod's life then gives the order. */
function stageOf(step: Step): number {
  if (isWaiting(step)) return 0;
  if (step.meaning === 'bind') return 1;
  return isEnding(step) ? 3 : step.reason === 'Killing' ? 4 : 2;
}

/** A table has the Events of every Pod that had the name, as each of a StatefulSet's does. */
function latestLife(steps: readonly Step[]): Step[] {
  const start = steps.findLast(({ meaning }) => meaning === 'bind' || meaning === 'failure');
  if (!start) return [...steps];
  const earlier = steps.findLast((step) => step !== start && step.seconds > start.seconds && isPastWait(step));
  return steps.filter((step) => {
    if (isWaiting(step)) return !earlier || step.seconds < earlier.seconds;
    // What is as old as the new Pod's first step may be the old one's last.
    return step === start || step.seconds < start.seconds;
  });
}

export function courseOf({ name = '', description, events }: Printed): Course {
  const steps = events
    .map((event): Step => ({ ...event, meaning: meaningOf(event), seconds: secondsIn(event.age ?? '') ?? UNKNOWN_AGE }))
    .sort((a, b) => b.seconds - a.seconds || stageOf(a) - stageOf(b));
  const binds = steps.filter(({ reason }) => reason === 'Scheduled').length;
  const placed = steps.findIndex(isPastWait);
  const lastStart = steps.findLastIndex(({ meaning }) => meaning === 'failure' || meaning === 'bind');
  const beganAgain = placed >= 0 && lastStart > placed && steps[lastStart]!.seconds < steps[placed]!.seconds;
  // A StatefulSet's Pod may have ended and come back within one age.
  const ordinal =
    /-\d{1,4}$/.test(name) && lastStart >= 0 && steps.some((step) => step.reason === 'Killing' || isEnding(step));
  const reused = !description && (binds > 1 || beganAgain || ordinal);
  return { steps, own: reused ? latestLife(steps) : steps, reused };
}
