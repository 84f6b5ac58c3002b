import { compareText } from '../order.js';
import type { Window } from '../responses.js';
import { addSeconds, earlier, type Instant, later, NEVER } from '../time.js';
import { causesOf, isNotable } from './causes.js';
import { changesIn } from './changes.js';
import { endingsIn } from './endings.js';
import { type Holdup, STRANDED, withDeadNode } from './holdups.js';
import {
  condensed,
  type DatedWorkload,
  isSettled,
  type Level,
  levelsOf,
  levelsWithin,
  pointsOf,
  summed,
} from './levels.js';
import type { WorkloadCourse, WorkloadEnding, WorkloadRef } from './model.js';
import type { Loss } from './replacements.js';
import { overlaps } from './runs.js';
import { shortfallsOf, shortRuns, shortfallsShownBy, type Span } from './shortfalls.js';

export const MAX_LISTED = 100;
/** In seconds: how late a workload's status may show that it has lost a Pod. */
const LOSS_LAG = 5;

export interface CourseFacts extends Span {
  workload: WorkloadRef;
  history: readonly DatedWorkload[];
  /** Of a CronJob, its Jobs' histories by name. */
  jobs: ReadonlyMap<string, readonly DatedWorkload[]>;
  holdups: readonly Holdup[];
  losses: readonly Loss[];
  /** These two stand in where its object is not on record. */
  levelsOfPods: readonly Level[];
  reported: readonly WorkloadEnding[];
}

export const liesIn = ({ since, until }: Window, at: Instant): boolean =>
  at >= (since ?? at) && (until === undefined || at < until);

export function endingsOfAll({ history, jobs }: Pick<CourseFacts, 'history' | 'jobs'>): WorkloadEnding[] {
  const ofJobs = [...jobs].flatMap(([job, own]) => endingsIn(own).map((ending) => ({ ...ending, job })));
  return [...ofJobs, ...endingsIn(history)].sort((a, b) => compareText(a.at, b.at));
}

/** The latest, but routine gives way to trouble. */
function latest<Item>(items: readonly Item[], matters: (item: Item) => boolean): Item[] {
  const ranked = [...items.filter((item) => !matters(item)), ...items.filter(matters)];
  const kept = new Set(ranked.slice(-MAX_LISTED));
  return items.filter((item) => kept.has(item));
}

/**
 * A state that a dump or a list found is dated by its last trace, which may be its creation months ago. That it was short
 * is known only from when the trouble began that it was found in.
 */
function sinceItsTrouble(levels: readonly Level[], { history, holdups }: CourseFacts): readonly Level[] {
  const [first, next] = levels;
  if (!first || isSettled(first) || history[0]?.change !== 'found') return levels;
  const open = holdups.filter(({ from, to }) =>
    next ? from < next.at && (to ?? NEVER) >= addSeconds(next.at, -LOSS_LAG) : to === null,
  );
  if (open.length === 0) return levels;
  return [{ ...first, at: later(first.at, open.map(({ from }) => from).reduce(earlier)) }, ...levels.slice(1)];
}

export function courseFrom(facts: CourseFacts): WorkloadCourse {
  const { workload, history, jobs, window } = facts;
  const counted = workload.kind === 'CronJob' ? [...jobs.values()] : history.length > 0 ? [history] : [];
  const parts = counted.map(levelsOf);
  const levels = sinceItsTrouble(condensed(parts.length > 1 ? summed(parts) : (parts[0] ?? facts.levelsOfPods)), facts);
  const short = shortRuns(levels);
  // A node may be taken for down, or be removed, a moment before its Pods are, with no harm done.
  const didHarm = (holdup: Holdup): boolean =>
    holdup.key !== STRANDED || parts.length === 0 || short.some((run) => overlaps(run, holdup));
  const holdups = facts.holdups
    .filter((holdup) => isNotable(holdup, facts) && didHarm(holdup))
    .map((holdup) => withDeadNode(holdup, facts.holdups));
  const setbacks = facts.losses.map(({ at }) => ({ from: at, to: addSeconds(at, LOSS_LAG) }));
  const countedFrom = parts.length > 0 ? levels[0]!.at : NEVER;
  const uncounted = holdups.filter(({ to }) => parts.length === 0 || (to !== null && to < countedFrom));
  const shortfalls = [
    ...shortfallsShownBy(uncounted, facts),
    ...(parts.length > 0 ? shortfallsOf(levels, [...holdups, ...setbacks], workload.kind.endsWith('Job'), facts) : []),
  ];
  const inWindow = ({ at }: { at: Instant }): boolean => liesIn(window, at);
  const endings = [...(history.length > 0 ? [] : facts.reported), ...endingsOfAll(facts)];
  return {
    workload,
    recorded: history.length > 0,
    replicas: pointsOf(levelsWithin(levels, window)),
    shortfalls: latest(shortfalls, ({ routine }) => !routine),
    changes: changesIn(workload, history).filter(inWindow).slice(-MAX_LISTED),
    endings: latest(endings.filter(inWindow), ({ failed }) => failed),
    causes: causesOf(holdups, facts),
  };
}
