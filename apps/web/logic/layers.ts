import type { Overview, ProgressPoint } from '../../../libs/client/api.js';
import { GROUP_STATES, type Look, lookOf, REASONS } from './palette.js';
import { type Range, toMs } from './time.js';

export interface Layer extends Look {
  /** Each value holds from its time until the next point's. */
  points: [ms: number, value: number | null][];
  /** Areas are stacked. */
  style: 'area' | 'line' | 'dashed';
}

/** The last value is repeated at the end, or its step would have no width. */
export function held(points: Layer['points'], endMs: number): Layer['points'] {
  const last = points.at(-1);
  return last && last[0] < endMs ? [...points, [endMs, last[1]]] : points;
}

export function waitingLayers({ buckets, series }: Pick<Overview, 'buckets' | 'series'>, view: Range): Layer[] {
  return series.map((layer) => {
    const points: Layer['points'] = buckets.map((start, index) => [toMs(start), layer.average[index] ?? 0]);
    return { ...lookOf(layer), style: 'area', points: held(points, view.toMs) };
  });
}

export function progressLayers(progress: readonly ProgressPoint[], view: Range): Layer[] {
  const pointsOf = (field: Exclude<keyof ProgressPoint, 'at'>): Layer['points'] =>
    held(
      progress.map((point) => [toMs(point.at), point[field]]),
      view.toMs,
    );
  return [
    { label: 'Bound', colour: GROUP_STATES.Running.colour, style: 'area', points: pointsOf('bound') },
    { label: 'Feasible', colour: REASONS.NodeAffinity.colour, style: 'line', points: pointsOf('feasible') },
    { label: 'Live', colour: GROUP_STATES.Cancelled.colour, style: 'line', points: pointsOf('live') },
    { label: 'minCount', colour: GROUP_STATES.Failed.colour, style: 'dashed', points: pointsOf('minCount') },
  ];
}
