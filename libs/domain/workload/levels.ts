// Desired against ready, from a workload's own object.
import type { WorkloadVersion } from '../kinds/workloads.js';
import type { DatedObject } from '../objects/model.js';
import { compareText } from '../order.js';
import type { Window } from '../responses.js';
import type { ReplicaPoint } from './model.js';

/** One state of a workload's object. A history is in order, and holds all the objects that have had the name. */
export type DatedWorkload = DatedObject<WorkloadVersion>;

export interface Level extends ReplicaPoint {
  /** Pods of an earlier revision are left, and the controller is to replace them. */
  rolling: boolean;
  /** When this state began is not on record. */
  estimated: boolean;
}

const MAX_POINTS = 500;

export const conditionOf = (
  { conditions }: WorkloadVersion,
  type: string,
): NonNullable<WorkloadVersion['conditions']>[number] | undefined => conditions?.find((each) => each.type === type);

function wantedByJob(job: WorkloadVersion): number {
  const { desired = 1, completions, succeeded = 0, current = 0, suspended } = job;
  if (suspended || ['Failed', 'FailureTarget', 'Complete'].some((type) => conditionOf(job, type))) return 0;
  // Without a number of completions, no Pod is made once one has succeeded.
  if (completions === undefined) return succeeded > 0 ? current : desired;
  return Math.max(0, Math.min(desired, completions - succeeded));
}

function isRolling(object: WorkloadVersion): boolean {
  const { type, desired = 0, current = 0, updated = 0, partition = 0, strategy, suspended } = object;
  if (type === 'job' || suspended || strategy === 'OnDelete') return false;
  return (type === 'statefulSet' ? Math.min(current, desired) : current) - partition > updated;
}

export function levelOf({ object, at, change, loose, removed }: DatedWorkload): Level {
  const gone = removed || object.terminating;
  const isJob = object.type === 'job';
  return {
    at,
    desired: gone ? 0 : isJob ? wantedByJob(object) : (object.desired ?? null),
    ready: removed ? 0 : (object.ready ?? 0),
    updated: isJob ? null : removed ? 0 : (object.updated ?? 0),
    rolling: !gone && isRolling(object),
    estimated: change === 'found' || !!loose,
  };
}

/** A StatefulSet counts a terminating Pod as present and not as updated. That is a rollout only after a new revision. */
export function levelsOf(history: readonly DatedWorkload[]): Level[] {
  let isRevised = false;
  return history.map((version, index) => {
    const [level, before] = [levelOf(version), history[index - 1]?.object];
    const { type, revisionName, desired = 0, ready = 0, updated = 0, partition = 0 } = version.object;
    if (type !== 'statefulSet') return level;
    if (before ? before.revisionName && before.revisionName !== revisionName : ready > updated + partition)
      isRevised = true;
    else if (updated + partition >= desired) isRevised = false;
    return { ...level, rolling: level.rolling && isRevised };
  });
}

export const missingAt = ({ desired, ready }: ReplicaPoint): number => Math.max(0, (desired ?? 0) - ready);

export const isSettled = (level: Level): boolean => missingAt(level) === 0 && !level.rolling;

const isSame = (a: Level, b: Level): boolean =>
  a.desired === b.desired && a.ready === b.ready && a.updated === b.updated && a.rolling === b.rolling;

/** Only the changes, and of several at one instant the last. */
export function condensed(levels: readonly Level[]): Level[] {
  return levels
    .filter(({ at }, index) => levels[index + 1]?.at !== at)
    .filter((level, index, all) => index === 0 || !isSame(level, all[index - 1]!));
}

/** Of several Jobs together. */
export function summed(parts: readonly (readonly Level[])[]): Level[] {
  const steps = parts.flatMap((levels) => levels.map((level, index) => ({ level, before: levels[index - 1] })));
  let [desired, ready] = [0, 0];
  return steps
    .sort((a, b) => compareText(a.level.at, b.level.at))
    .map(({ level, before }) => {
      desired += (level.desired ?? 0) - (before?.desired ?? 0);
      ready += level.ready - (before?.ready ?? 0);
      return { ...level, desired, ready };
    });
}

/** The one in force as the window opens comes first, dated then. */
export function levelsWithin(levels: readonly Level[], { since, until }: Window): Level[] {
  const before = until ? levels.filter(({ at }) => at < until) : [...levels];
  const first = since ? before.findLastIndex(({ at }) => at <= since) : -1;
  return first < 0 ? before : [{ ...before[first]!, at: since! }, ...before.slice(first + 1)];
}

/** Few enough to draw. Of each run of neighbours the worst stays, and the last, so that a recovery shows too. */
export function pointsOf(levels: readonly Level[]): ReplicaPoint[] {
  const size = levels.length <= MAX_POINTS ? 1 : Math.ceil(levels.length / (MAX_POINTS / 2));
  const kept: Level[] = [];
  for (let start = 0; start < levels.length; start += size) {
    const run = levels.slice(start, start + size);
    const worst = run.reduce((a, b) => (missingAt(b) > missingAt(a) ? b : a));
    kept.push(...new Set([worst, run.at(-1)!]));
  }
  return kept.map(({ at, desired, ready, updated }) => ({ at, desired, ready, updated }));
}
