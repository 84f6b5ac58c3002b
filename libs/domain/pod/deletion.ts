import type { PodVersion } from '../observation.js';
import { addSeconds, type Instant, instant } from '../time.js';
import { addPendingEntry, pendingEntryOfKind, isKnownLater, moveAhead } from './pending-entries.js';
import { asksDeletion, attribute, credit } from './requests.js';
import { Basis, isClearlyAfter, unsureIf } from './time-evidence.js';
import type { PendingEntry, PodState } from './state.js';
import { deletionAskedAt, FIRST, latestTimeIn, type VersionStep } from './steps.js';

/** The kubelet ends a deletion by deleting again without grace, which overwrites the grace and the time first asked for. */
function mayBeOverwritten({ pod, request }: VersionStep, previous?: PodVersion): boolean {
  if (!pod.node || pod.deletion?.grace !== 0) return false;
  if (!previous || previous.phase !== pod.phase || (pod.removed && !request)) return true;
  return pod.disruption?.at !== undefined && isClearlyAfter(pod.deletion.deadline, pod.disruption.at);
}

/** A deletion follows its disruption at once, and precedes the end of the containers. */
function askedBefore({ disruption, finishedAt }: PodVersion): Instant | undefined {
  return disruption?.at ? addSeconds(disruption.at, 2) : finishedAt && instant(finishedAt);
}

/** The version that is removed may have lost the finalizer that held it until then. */
function noteFinalizers(asked: PendingEntry | undefined, { deletion, removed }: PodVersion): void {
  if (!asked || removed) return;
  if (deletion?.finalizers) asked.fields.finalizers = deletion.finalizers;
  else delete asked.fields.finalizers;
}

export function noteDeletion(state: PodState, step: VersionStep, previous?: PodVersion): void {
  const { pod } = step;
  const kind = pod.node ? 'Terminating' : 'Cancelled';
  if (!state.made[kind] && (pod.deletion || (pod.removed && !pod.node))) {
    if (!pod.node) state.bindReport = undefined;
    const at = deletionAskedAt(pod);
    const overwritten = mayBeOverwritten(step, previous);
    const grace = overwritten ? undefined : pod.deletion?.grace;
    const timeEvidence = at ? unsureIf(overwritten, { at, basis: Basis.seconds }) : step.observed;
    const pendingEntry = addPendingEntry(state, kind, grace === undefined ? {} : { gracePeriodSeconds: grace }, {
      observations: step.ids,
      timeEvidence,
    });
    const before = overwritten ? askedBefore(pod) : undefined;
    if (before) pendingEntry.askedBefore = before;
    attribute(state, pendingEntry, before ? undefined : step.request);
    moveAhead(
      state,
      (other) =>
        (other.reported
          ? other.kind !== 'Preempted' && other.kind !== 'Evicted'
          : other.rv === step.rv && other.kind === 'Finished') && isKnownLater(other, pendingEntry),
    );
  } else if (pod.removed && step.request) {
    // A deletion without grace writes two versions, and returns the second.
    const asked = pendingEntryOfKind(state, kind);
    if (asked && !asked.fields.gracePeriodSeconds && !asked.timeEvidence?.unsure) attribute(state, asked, step.request);
  }
  if (pod.deletion?.finalizers ?? previous?.deletion?.finalizers) noteFinalizers(pendingEntryOfKind(state, kind), pod);
  if (pod.removed && !state.made.Deleted) {
    // A removal leaves no time of its own.
    const written = step.observed ? FIRST : latestTimeIn(pod);
    const timeEvidence = written === FIRST ? step.observed : { at: written, basis: Basis.guess };
    const pendingEntry = addPendingEntry(state, 'Deleted', {}, { observations: step.ids, timeEvidence });
    if (pod.node && pod.deletion && pendingEntryOfKind(state, kind)?.fields.gracePeriodSeconds !== 0)
      pendingEntry.graceful = true;
    if (previous?.deletion?.grace === 0 && previous.deletion.finalizers) pendingEntry.released = true;
    attribute(state, pendingEntry, step.request);
  }
}

/** An audit log may hold a delete and not its result: it kept no bodies, or a whole collection was deleted. */
export function acceptDeleteRequest(state: PodState): void {
  const { made, pod } = state;
  if (made.Cancelled || made.Terminating || made.Deleted) return;
  const request = state.requests.find(({ observation }) => asksDeletion(observation));
  if (!request) return;
  // A later version without a deadline shows that the request did not reach this Pod.
  const written = pod ? latestTimeIn(pod) : FIRST;
  if (written !== FIRST && isClearlyAfter(written, request.observation.receivedAt)) return;
  const placed = made.Bound || (!pod && (made.Preempted || made.Evicted));
  const pendingEntry = addPendingEntry(state, placed ? 'Terminating' : 'Cancelled', {}, { observations: [] });
  pendingEntry.inferred = true;
  if (!pod && !made.Bound) pendingEntry.blind = true;
  credit(pendingEntry, request);
}
