import { groupBy } from '../collections.js';
import type { DatedObject } from '../objects/model.js';
import { compareText } from '../order.js';
import { type Instant, later, secondsBetween } from '../time.js';
import type { QueueObject, QueueQuota } from './model.js';
import { type Passage, STAGES, stagesOf, type Stretch } from './passage.js';
import { MAX_QUEUE_POINTS, type QueueCountPoint, type QuotaPoint, type QuotaSeries } from './responses.js';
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

/** `versions` are those that held within the window, which opens at `since`. */
export function quotaSeriesOf(versions: readonly DatedObject<QueueObject>[], since: Instant): QuotaSeries[] {
  const series = new Map<string, QuotaSeries>();
  for (const version of versions) {
    const quotas: QueueQuota[] = version.removed ? [] : queueStatusOf(version.object).quotas;
    const current = new Map(quotas.map((quota) => [quotaKey(quota), quota]));
    for (const [key, { flavor, resource }] of current) {
      if (!series.has(key)) series.set(key, { flavor, resource, points: [] });
    }
    // Volcano and KAI leave out what is not in use.
    const unused = version.removed || version.object.type === 'clusterQueue' || !version.object.usage ? null : 0;
    for (const [key, { points }] of series) {
      const { nominal = null, limit = null, used = unused, borrowed = null } = current.get(key) ?? {};
      step<QuotaPoint>(points, { at: later(version.at, since), nominal, limit, used, borrowed });
    }
  }
  return [...series.values()].map((each) => ({ ...each, points: thinned(each.points, ({ used }) => used ?? 0) }));
}

export function countSeriesOf(
  passages: readonly Passage[],
  versions: readonly DatedObject<QueueObject>[],
  [since, until]: Stretch,
): QueueCountPoint[] {
  const moves = passages.flatMap((passage) => {
    const stages = stagesOf(passage);
    return STAGES.filter((stage) => stages[stage][0] < stages[stage][1]).flatMap((stage) =>
      stages[stage].map((at, end) => ({ at, apply: (point: QueueCountPoint) => (point[stage] += end ? -1 : 1) })),
    );
  });
  const reports = versions.map(({ at, removed, object }) => ({
    at,
    apply: (point: QueueCountPoint) => (point.pending = removed ? null : (object.pending ?? null)),
  }));
  const current: QueueCountPoint = { at: since, waiting: 0, unplaced: 0, running: 0, pending: null };
  const points = [{ ...current }];
  for (const { at, apply } of [...moves, ...reports].sort((a, b) => compareText(a.at, b.at))) {
    if (at >= until && at > since) break;
    apply(current);
    step(points, { ...current, at: later(at, since) });
  }
  return thinned(points, ({ waiting }) => waiting);
}
