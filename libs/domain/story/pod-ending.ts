import type { Entry } from '../entry.js';
import { secondsBetween } from '../time.js';

/** An evictor's Event can follow the deletion that it asked for by this many seconds. */
const REPORTING_LAG = 10;

/** The first thing that ended it after the bind. */
export function endingOf(entries: readonly Entry[]): Entry | undefined {
  const after = entries.slice(entries.findIndex(({ kind }) => kind === 'Bound') + 1);
  const disruption = after.find(({ kind }) => kind === 'Preempted' || kind === 'Evicted');
  const first = after.find(
    (entry) => entry === disruption || ['Rejected', 'Finished', 'Terminating', 'Deleted'].includes(entry.kind),
  );
  const deleted = first?.kind === 'Terminating' || first?.kind === 'Deleted';
  return deleted && disruption && secondsBetween(first.at, disruption.at) <= REPORTING_LAG ? disruption : first;
}

export const isRoutineEnd = (end: Entry | undefined): boolean =>
  !end || end.kind === 'Terminating' || end.kind === 'Deleted' || end.phase === 'Succeeded';
