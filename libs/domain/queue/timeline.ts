import { heldAt, statesWithin } from '../objects/held.js';
import type { DatedObject, ObjectHistory } from '../objects/model.js';
import { compareText } from '../order.js';
import { addSeconds } from '../time.js';
import { type LocalQueue, localQueueChangesOf, queueChangesOf, stopsOf } from './changes.js';
import type { QueueObject } from './model.js';
import { type Passage, queueWaitOf, type Stretch, type Turn, waitingWithin, waitSecondsOf } from './passage.js';
import { queueAt, type QueueName } from './queue.js';
import { MAX_QUEUE_CHANGES, MAX_QUEUE_SERIES, MAX_QUEUE_WAITS, type QueueTimeline } from './responses.js';
import { countSeriesOf, quotaSeriesOf } from './series.js';

export interface QueueSources {
  queue: QueueName;
  window: Stretch;
  /** Its states within the window, and some on each side. */
  versions: readonly DatedObject<QueueObject>[];
  /** Those that feed it, and that the caller may see. */
  localQueues: readonly ObjectHistory<LocalQueue>[];
  passages: readonly Passage[];
  /** Whether the caller may learn who edits the cluster's own objects. */
  showsActors: boolean;
}

/** The waits that a timeline lists. */
export const listedWaits = ({ passages, window }: QueueSources): Passage[] =>
  waitingWithin(passages, window)
    .filter(({ visible }) => visible)
    .slice(0, MAX_QUEUE_WAITS);

export function queueTimelineOf(
  sources: QueueSources,
  turnsOf: (passage: Passage) => readonly Turn[],
): Omit<QueueTimeline, 'since' | 'until' | 'coverage'> {
  const { queue, window, versions, localQueues, passages, showsActors } = sources;
  const [since, until] = window;
  const within = statesWithin(versions, { since, until }).filter(({ at }) => at < until || at === since);
  const series = quotaSeriesOf(within, since);
  const changes = [
    ...queueChangesOf(versions),
    ...localQueues.flatMap((local) => localQueueChangesOf(local.versions, queue.name)),
  ]
    .filter(({ at }) => at >= since && at < until)
    .sort((a, b) => compareText(a.at, b.at));

  const stops = stopsOf(within);
  const listed = new Set(listedWaits(sources));
  const others = waitingWithin(passages, window).filter((passage) => !listed.has(passage));
  const end = since < until ? addSeconds(until, -1e-6) : until;
  return {
    queue: queueAt(queue, heldAt(versions, { at: end, rv: null }), passages, end),
    truncated: series.length > MAX_QUEUE_SERIES || changes.length > MAX_QUEUE_CHANGES,
    series: series.slice(0, MAX_QUEUE_SERIES),
    counts: countSeriesOf(passages, within, window),
    changes: changes.slice(-MAX_QUEUE_CHANGES).map((change) => (showsActors ? change : { ...change, actor: null })),
    waits: [...listed].map((passage) => queueWaitOf(passage, turnsOf(passage), stops)),
    otherWaits: { count: others.length, seconds: others.reduce((sum, passage) => sum + waitSecondsOf(passage), 0) },
  };
}
