import { groupBy } from '../collections.js';
import type { DatedObject } from '../objects/model.js';
import { compareText } from '../order.js';
import { type Instant, later, secondsBetween } from '../time.js';
import type { QueueObject, QueueQuota } from './model.js';
import { countedStretches, type Passage, type Stretch } from './passage.js';
import {
  MAX_QUEUE_POINTS,
  MAX_QUEUE_SERIES,
  type QueueCountPoint,
  type QuotaPoint,
  type QuotaSeries,
} from './responses.js';
import { queueStatusOf, quotaKey } from './status.js';

interface Point {
  at: Instant;
}

const isRepeat = (a: Point, b: Point): boolean =>
  Object.entries(a).every(([key, value]) => key === 'at' || value === b[key as keyof Point]);

/** Adds a point to steps that are in order. The last of one instant speaks, and a repeat says nothing. */
function step<Step extends Point>(points: Step[], point: Step): void {
  if (points.at(-1)?.at === point.at) points.pop();
  const last = points.at(-1);
  if (!last || !isRepeat(last, point)) points.push(point);
}

/** Of each equal slice of time, the highest point and the last, so that a peak neither vanishes nor seems to last. */
export function thinned<Step extends Point>(points: readonly Step[], height: (point: Step) => number): Step[] {
  if (points.length <= MAX_QUEUE_POINTS) return [...points];
  const [first, ...rest] = points as [Step, ...Step[]];
  const slices = Math.floor((MAX_QUEUE_POINTS - 1) / 2);
  const length = secondsBetween(first.at, rest.at(-1)!.at);
  const sliceOf = ({ at }: Step): number =>
    Math.min(slices - 1, Math.floor((secondsBetween(first.at, at) / length) * slices));
  const kept = [...groupBy(rest, sliceOf).values()].flatMap((slice) => {
    const peak = slice.reduce((highest, point) => (height(point) > height(highest) ? point : highest));
    return peak === slice.at(-1) ? peak : [peak, slice.at(-1)!];
  });
  return [first, ...kept];
}

/** `versions` are those that held within the window, which opens at `since`. One series too many shows that there are more. */
export function quotaSeriesOf(versions: readonly DatedObject<QueueObject>[], since: Instant): QuotaSeries[] {
  const states = versions.map((version) => {
    const quotas: QueueQuota[] = version.removed ? [] : queueStatusOf(version.object).quotas;
    return { ...version, quotas: new Map(quotas.map((quota) => [quotaKey(quota), quota])) };
  });
  const known = new Map(states.flatMap(({ quotas }) => [...quotas]));
  return [...known].slice(0, MAX_QUEUE_SERIES + 1).map(([key, { flavor, resource }]) => {
    const points: QuotaPoint[] = [];
    for (const { at, removed, object, quotas } of states) {
      // Volcano and KAI leave out what is not in use.
      const unused = removed || object.type === 'clusterQueue' || !object.usage || object.truncated ? null : 0;
      const { nominal = null, limit = null, used = unused, borrowed = null } = quotas.get(key) ?? {};
      step(points, { at: later(at, since), nominal, limit, used, borrowed });
    }
    return { flavor, resource, points: thinned(points, ({ used }) => used ?? 0) };
  });
}

export function countSeriesOf(
  passages: readonly Passage[],
  versions: readonly DatedObject<QueueObject>[],
  [since, until]: Stretch,
): QueueCountPoint[] {
  const moves = passages
    .flatMap(countedStretches)
    .flatMap(([count, stretch]) =>
      stretch.map((at, end) => ({ at, apply: (point: QueueCountPoint) => (point[count] += end ? -1 : 1) })),
    );
  const reports = versions.map(({ at, removed, object }) => ({
    at,
    apply: (point: QueueCountPoint) => (point.pending = removed ? null : (object.pending ?? null)),
  }));
  const current: QueueCountPoint = { at: since, waiting: 0, held: 0, unplaced: 0, running: 0, pending: null };
  const points = [{ ...current }];
  for (const { at, apply } of [...moves, ...reports].sort((a, b) => compareText(a.at, b.at))) {
    if (at >= until && at > since) break;
    apply(current);
    step(points, { ...current, at: later(at, since) });
  }
  return thinned(points, ({ waiting }) => waiting);
}
