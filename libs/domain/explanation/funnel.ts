import { groupBy } from '../collections.js';
import { compareText } from '../order.js';
import type { NodeVerdict, Obstacle } from '../replay/model.js';
import { type Step, stepOf, STEPS } from './steps.js';

/** A step that ruled out nodes. Both lists are closest first. */
export interface Stage {
  step: Step;
  dropped: NodeVerdict[];
  left: NodeVerdict[];
}

export interface Funnel {
  /** Closest first. */
  verdicts: NodeVerdict[];
  stages: Stage[];
}

/** How far one obstacle is from being none, from 0 to 1. */
function distanceOf(obstacle: Obstacle, step: Step): number {
  const { requested, allocatable = 0, free = 0, found, tenants } = obstacle;
  if (requested) return 1 - Math.max(0, step === 'TooLarge' ? allocatable : free) / requested;
  if (tenants?.length) return 1 - 1 / (1 + tenants.length);
  // A label with another value is nearer than no such label.
  return found ? 0.5 : 1;
}

interface Measured {
  verdict: NodeVerdict;
  /** How many steps it passed. */
  passed: number;
  /** At the step that stopped it. */
  distance: number;
}

function measured(verdict: NodeVerdict): Measured {
  let [passed, distance]: [number, number] = [STEPS.length, 0];
  for (const obstacle of verdict.obstacles) {
    const step = stepOf(obstacle);
    const place = STEPS.indexOf(step);
    if (place < passed) [passed, distance] = [place, 0];
    if (place === passed) distance += distanceOf(obstacle, step);
  }
  return { verdict, passed, distance };
}

const byCloseness = (a: Measured, b: Measured): number =>
  b.passed - a.passed ||
  a.distance - b.distance ||
  a.verdict.obstacles.length - b.verdict.obstacles.length ||
  compareText(a.verdict.node.name, b.verdict.node.name);

export function funnelOf(all: readonly NodeVerdict[]): Funnel {
  const ranked = all.map(measured).sort(byCloseness);
  const verdicts = ranked.map(({ verdict }) => verdict);
  const stopped = groupBy(ranked, ({ passed }) => passed);
  let remaining = verdicts.length;
  const stages = STEPS.flatMap((step, place): Stage[] => {
    const dropped = stopped.get(place)?.map(({ verdict }) => verdict) ?? [];
    remaining -= dropped.length;
    return dropped.length > 0 ? [{ step, dropped, left: verdicts.slice(0, remaining) }] : [];
  });
  return { verdicts, stages };
}
