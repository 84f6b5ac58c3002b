import type { ReplicaPoint, Shortfall, WorkloadCourse } from '../../../libs/client/api.js';
import type { Stretch } from './geometry.js';
import { held, type Layer } from './layers.js';
import { GROUP_STATES, REASONS } from './palette.js';
import { type Range, toMs, UNIT_MS } from './time.js';

type Course = Pick<WorkloadCourse, 'replicas' | 'shortfalls' | 'changes' | 'endings'>;

/** From its first change to a little past its last, so that days of quiet running do not squeeze them out of sight. */
export function courseRange({ replicas, shortfalls, changes, endings }: Course, endMs: number): Range | undefined {
  const times = [
    ...[...replicas, ...changes, ...endings].map(({ at }) => toMs(at)),
    ...shortfalls.map(({ to }) => toMs(to ?? endMs)),
  ];
  if (replicas.length === 0) return undefined;
  const [fromMs, lastMs] = [Math.min(...times), Math.max(...times)];
  const marginMs = Math.max((lastMs - fromMs) * 0.08, UNIT_MS.s);
  return { fromMs: fromMs - marginMs / 4, toMs: lastMs + marginMs };
}

/** A line that is unknown throughout is left out, and so is that of the newest revision if there was no rollout. */
export function replicaLayers({ replicas, shortfalls }: Course, endMs: number): Layer[] {
  const pointsOf = (field: Exclude<keyof ReplicaPoint, 'at'>): Layer['points'] =>
    held(
      replicas.map((point) => [toMs(point.at), point[field]]),
      endMs,
    );
  const updated = shortfalls.some(({ rollout }) => rollout) ? pointsOf('updated') : [];
  const layers: Layer[] = [
    { label: 'Ready', colour: GROUP_STATES.Bound.colour, style: 'area', points: pointsOf('ready') },
    { label: 'Of the newest revision', colour: REASONS.NodeAffinity.colour, style: 'line', points: updated },
    { label: 'Desired', colour: REASONS.NodeUnschedulable.colour, style: 'dashed', points: pointsOf('desired') },
  ];
  return layers.filter(({ points }) => points.some(([, value]) => value !== null));
}

function labelOf({ missing, rollout }: Shortfall): string {
  if (missing > 0) return 'Short of Pods';
  return rollout ? 'Rollout held up' : 'Held up';
}

/** The stretches in which something held it up. */
export function shortStretches({ shortfalls }: Pick<Course, 'shortfalls'>, endMs: number): Stretch[] {
  return shortfalls
    .filter(({ routine }) => !routine)
    .map((shortfall) => ({
      label: labelOf(shortfall),
      colour: shortfall.missing > 0 ? GROUP_STATES.Failed.colour : GROUP_STATES.WaitingCapacity.colour,
      fromMs: toMs(shortfall.from),
      toMs: toMs(shortfall.to ?? endMs),
    }));
}

export interface Pin {
  /** Its place among them, from 1. */
  number: number;
  at: string;
  estimated: boolean;
  text: string;
}

/** Its changes, and an end that no change tells, in order of time. */
export function pinsOf({ changes, endings }: Pick<Course, 'changes' | 'endings'>): Pin[] {
  const ends = endings
    .filter(({ reason, job, failed }) => failed || (reason !== 'Deleted' && !job))
    .map(({ at, job, message }) => ({ at, estimated: false, text: `${job ? `Job ${job}` : 'It'} ${message}.` }));
  return [...changes.map(({ at, estimated, message }) => ({ at, estimated, text: message })), ...ends]
    .sort((a, b) => toMs(a.at) - toMs(b.at))
    .map((pin, index) => ({ ...pin, number: index + 1 }));
}

/** Pins too close to be told apart share one mark, such as "2–4". */
export function marksOf(pins: readonly Pin[], view: Range): { ms: number; label: string }[] {
  const apartMs = (view.toMs - view.fromMs) / 40;
  const marks: { ms: number; first: number; last: number }[] = [];
  for (const { at, number } of pins) {
    const [ms, mark] = [toMs(at), marks.at(-1)];
    if (ms < view.fromMs || ms > view.toMs) continue;
    if (mark && ms - mark.ms < apartMs) mark.last = number;
    else marks.push({ ms, first: number, last: number });
  }
  return marks.map(({ ms, first, last }) => ({ ms, label: first === last ? `${first}` : `${first}–${last}` }));
}
