// What a group's object says of its course. It is read from the conditions, which every stored version has.
import type { GroupCondition, GroupVersion } from '../observation.js';
import type { GroupReason } from './model.js';

/** A turn in a group's course, in the word of its object or its job. */
export interface Report {
  what: 'succeeded' | 'failed' | 'evicted' | 'suspended' | 'resumed' | 'restarted' | 'deleted';
  /** Left out where its members tell it better. */
  reason?: GroupReason;
  /** The system's own word. */
  cause?: string;
  message?: string;
  preemptorUid?: string;
  /** The job's policy does this when a Pod is deleted, so a deletion may be its cause and not its effect. */
  onEviction?: true;
}

const DEADLINE = /longer than specified deadline|maximum execution time/;
/** Kueue finishes a group of plain Pods as `Succeeded` even if some failed. */
const TALLY = /^Pods succeeded: (\d{1,9})\/(\d{1,9})/;
/** A Workload that is finished for these reasons was dropped, whatever became of its job. */
const DROPPED = ['OutOfSync', 'OwnerNotFound'];
const BACKING_OFF = ['PodsReadyTimeout', 'AdmissionCheck'];

function conditionOf({ system, conditions }: GroupVersion, type: string, status: string): GroupCondition | undefined {
  return system === 'kueue' ? conditions?.find((each) => each.type === type && each.status === status) : undefined;
}

export const wasDropped = (version: GroupVersion): boolean =>
  DROPPED.includes(conditionOf(version, 'Finished', 'True')?.reason ?? '');

/** Kueue's, for a StatefulSet that was scaled to zero. */
const isOnHold = (version: GroupVersion): boolean =>
  conditionOf(version, 'QuotaReserved', 'False')?.reason === 'OnHold';

/** Kueue reserves quota before its admission checks pass, and keeps it until an evicted job's Pods have gone. */
export const holdsQuota = (version: GroupVersion): boolean =>
  version.admission === 'Admitted' || !!conditionOf(version, 'QuotaReserved', 'True');

/** It has given its quota back, and sits out no backoff. */
export function isInQueue(version: GroupVersion): boolean {
  const backingOff = BACKING_OFF.includes(conditionOf(version, 'Requeued', 'False')?.reason ?? '');
  return version.admission !== undefined && !holdsQuota(version) && !backingOff;
}

function endIn(version: GroupVersion): Report | undefined {
  const { reason: cause, message = '' } = conditionOf(version, 'Finished', 'True') ?? {};
  const [, succeeded, total] = TALLY.exec(message) ?? [];
  // An elastic job that is resized goes on under a new Workload.
  if ((cause === 'Succeeded' && succeeded === total) || cause === 'WorkloadSliceReplaced') return { what: 'succeeded' };
  if (cause === 'FailedToStart') return { what: 'failed', reason: 'Other', cause, message };
  if (cause !== 'Failed' && cause !== 'Succeeded') return undefined;
  return { what: 'failed', reason: DEADLINE.test(message) ? 'DeadlineExceeded' : undefined, message };
}

function evictionIn(version: GroupVersion, previous?: GroupVersion): Report | undefined {
  const { evicted, preemptorUid } = version;
  const { reason: cause, message, at } = conditionOf(version, 'Evicted', 'True') ?? {};
  // The versions between two evictions may be missing.
  if (!evicted || (previous?.evicted && at === conditionOf(previous, 'Evicted', 'True')?.at)) return undefined;
  const reason = DEADLINE.test(message ?? '') ? 'DeadlineExceeded' : evicted;
  return { what: 'evicted', reason, cause, message, preemptorUid };
}

/** What a version says that the one before it did not. */
export function reportsIn(version: GroupVersion, previous?: GroupVersion): Report[] {
  const [held, wasHeld] = [isOnHold(version), !!previous && isOnHold(previous)];
  const reports: (Report | false | undefined)[] = [
    evictionIn(version, previous),
    held && !wasHeld && { what: 'suspended', cause: 'OnHold' },
    ((wasHeld && !held) || (previous?.deactivated && !version.deactivated)) && { what: 'resumed' },
    !(previous && endIn(previous)) && endIn(version),
  ];
  return reports.filter((report) => !!report);
}
