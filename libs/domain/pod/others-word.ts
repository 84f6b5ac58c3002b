// What only other objects tell of a Pod's disruption.
import type { Entry, EntryFields } from '../entry.js';
import type { PodContext } from './model.js';
import { addPendingEntry, findPendingEntry, pendingEntryOfKind } from './pending-entries.js';
import type { PodState } from './state.js';

/** Kueue evicts a Job by suspending it, so its Pods show only a deletion. This puts the cause before that. */
export function noteQueueEviction(state: PodState, { eviction }: PodContext): void {
  const { made, pendingEntries } = state;
  if (!eviction || made.Preempted || made.Evicted) return;
  const leaving = (['Cancelled', 'Terminating', 'Deleted'] as const)
    .map((kind) => pendingEntryOfKind(state, kind))
    .find(Boolean);
  const place = leaving ? pendingEntries.indexOf(leaving) : -1;
  const finishedLater = findPendingEntry(state, (each) => each.kind === 'Finished' || each === leaving) !== leaving;
  if (!leaving || (made.Finished && !finishedLater)) return;
  const { preempted, cause, message, preemptorUid, observations } = eviction;
  const node = state.pod?.node;
  const fields: EntryFields = {
    ...(preempted ? node && { node } : { reason: `WorkloadEvicted${cause ? `DueTo${cause}` : ''}` }),
    ...(preemptorUid && { preemptorUid }),
    ...(message && { message }),
  };
  const evidence = { observations: [...observations, ...leaving.observations], timeEvidence: leaving.timeEvidence };
  const added = addPendingEntry(state, preempted ? 'Preempted' : 'Evicted', fields, evidence);
  added.rv = leaving.rv;
  pendingEntries.splice(pendingEntries.indexOf(added), 1);
  pendingEntries.splice(place, 0, added);
}

export function namePreemptor(entry: Entry, { preemptedFor }: PodContext): void {
  if (!preemptedFor || entry.kind !== 'Preempted' || entry.preemptorUid) return;
  entry.preemptorUid = preemptedFor;
  entry.preemptorInferred = true;
}
