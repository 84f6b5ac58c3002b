import type { GroupReason } from '../group/model.js';
import { compareText } from '../order.js';
import { earlier, type Instant, later, NEVER, secondsBetween } from '../time.js';
import type { QueueCounts, QueuedGroup, QueueWait } from './responses.js';

/** One generation of a group, on its way through a queue. */
export interface Passage extends QueuedGroup {
  generation: number;
  priority: number;
  /** When its LocalQueue was stopped or missing. They do not overlap. */
  holds: readonly Stretch[];
  queuedAt: Instant;
  /** While it lacked only admission or room. Before that its queue does not know it: it may have no object yet. */
  from: Instant | null;
  to: Instant | null;
  admittedAt: Instant | null;
  boundAt: Instant | null;
  waitEndedAt: Instant | null;
  endedAt: Instant | null;
  /** What has not ended is measured up to here: the cluster's now, or when the record lost sight of it. */
  seenTo: Instant;
  estimated: boolean;
  /** Whether the caller may see it. */
  visible: boolean;
}

/** `to` is `NEVER` while it lasts. */
export type Stretch = readonly [from: Instant, to: Instant];

const STAGES = ['waiting', 'unplaced', 'running'] as const;
type Stage = (typeof STAGES)[number];

const firstOf = (...times: (Instant | null)[]): Instant => times.map((time) => time ?? NEVER).reduce(earlier);

/** They never overlap. A stage that it skipped is empty. */
function stagesOf({ from, to, admittedAt, boundAt, waitEndedAt, endedAt }: Passage): Record<Stage, Stretch> {
  const placed = firstOf(boundAt, waitEndedAt, endedAt);
  return {
    waiting: [from ?? NEVER, firstOf(admittedAt, to, placed)],
    unplaced: [admittedAt ?? NEVER, placed],
    running: [boundAt ?? NEVER, endedAt ?? NEVER],
  };
}

export function stageAt(passage: Passage, at: Instant): Stage | undefined {
  const stages = stagesOf(passage);
  return STAGES.find((stage) => stages[stage][0] <= at && at < stages[stage][1]);
}

/** When it adds to each count. */
export function countedStretches(passage: Passage): [keyof QueueCounts, Stretch][] {
  const stages = stagesOf(passage);
  const [from, to] = stages.waiting;
  const all = [
    ...STAGES.map((stage): [keyof QueueCounts, Stretch] => [stage, stages[stage]]),
    ...passage.holds.map(([start, end]): [keyof QueueCounts, Stretch] => [
      'held',
      [later(from, start), earlier(to, end)],
    ]),
  ];
  return all.filter(([, [start, end]]) => start < end);
}

export function countsAt(passages: readonly Passage[], at: Instant): QueueCounts {
  const counts = { waiting: 0, held: 0, unplaced: 0, running: 0 };
  for (const [count, [from, to]] of passages.flatMap(countedStretches)) if (from <= at && at < to) counts[count]++;
  return counts;
}

const lengthOf = ([from, to]: Stretch, seenTo: Instant): number => {
  const end = to === NEVER ? seenTo : to;
  return from < end ? secondsBetween(from, end) : 0;
};

export const groupOf = ({ id, namespace, name }: Passage): QueuedGroup => ({ id, namespace, name });

const inOrderOfArrival = (a: Passage, b: Passage): number =>
  compareText(a.queuedAt, b.queuedAt) || compareText(a.id, b.id) || a.generation - b.generation;

export function longestWaitAt(
  passages: readonly Passage[],
  at: Instant,
): { passage: Passage; seconds: number } | undefined {
  return passages
    .filter((passage) => (stageAt(passage, at) ?? 'running') !== 'running')
    .sort(inOrderOfArrival)
    .map((passage) => ({ passage, seconds: lengthOf([passage.queuedAt, NEVER], earlier(at, passage.seenTo)) }))
    .sort((a, b) => b.seconds - a.seconds)[0];
}

const waitOf = ({ queuedAt, waitEndedAt, endedAt }: Passage): Stretch => [queuedAt, firstOf(waitEndedAt, endedAt)];

export const waitSecondsOf = (passage: Passage): number => lengthOf(waitOf(passage), passage.seenTo);

/** Objects are dated to the second, so a shorter wait cannot be told from none. Longest first. */
export function waitingWithin(passages: readonly Passage[], [since, until]: Stretch): Passage[] {
  return passages
    .filter((passage) => passage.queuedAt < until && waitOf(passage)[1] > since && waitSecondsOf(passage) >= 1)
    .sort((a, b) => waitSecondsOf(b) - waitSecondsOf(a) || inOrderOfArrival(a, b));
}

/** How much of a stretch lies in any of some others, which may overlap. */
function secondsWithin([from, to]: Stretch, others: readonly Stretch[], seenTo: Instant): number {
  let [reached, seconds] = [from, 0];
  for (const [start, end] of others.toSorted(([a], [b]) => compareText(a, b))) {
    seconds += lengthOf([later(reached, start), earlier(to, end)], seenTo);
    reached = later(reached, end);
  }
  return seconds;
}

/** A change of a generation's state. */
export interface Turn {
  at: Instant;
  reason: GroupReason | null;
}

function lastingReason(passage: Passage, turns: readonly Turn[]): GroupReason | null {
  const [, end] = waitOf(passage);
  const seconds = new Map<GroupReason, number>();
  for (const [index, { at, reason }] of turns.entries()) {
    const length = lengthOf([at, firstOf(turns[index + 1]?.at ?? null, end)], passage.seenTo);
    if (reason && length > 0) seconds.set(reason, (seconds.get(reason) ?? 0) + length);
  }
  return [...seconds].sort(([, a], [, b]) => b - a)[0]?.[0] ?? null;
}

/** `turns` are in order. `stops` are when its queue admitted nothing. */
export function queueWaitOf(passage: Passage, turns: readonly Turn[], stops: readonly Stretch[]): QueueWait {
  const { generation, priority, queuedAt, admittedAt, boundAt, seenTo, estimated } = passage;
  const [{ waiting }, [, end]] = [stagesOf(passage), waitOf(passage)];
  return {
    group: groupOf(passage),
    generation,
    priority,
    queuedAt,
    admittedAt,
    endedAt: end === NEVER ? null : end,
    outcome: end === NEVER ? 'Waiting' : boundAt ? 'Bound' : 'Ended',
    seconds: waitSecondsOf(passage),
    queueSeconds: lengthOf(waiting, seenTo),
    stoppedSeconds: secondsWithin(waiting, [...stops, ...passage.holds], seenTo),
    reason: lastingReason(passage, turns),
    estimated,
  };
}
