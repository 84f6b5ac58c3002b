import type { PodVersion } from '../observation.js';
import { noteBoundVersion } from './binding.js';
import { noteDeletion } from './deletion.js';
import { noteDisruptionCondition } from './disruptions.js';
import { addPendingEntry, moveAhead, support } from './pending-entries.js';
import { failureOf, noteFailureCondition } from './failures.js';
import { noteEnd, noteStart } from './kubelet.js';
import { noteNomination } from './nominations.js';
import { attribute } from './requests.js';
import { noteShape } from './shapes.js';
import { clusterTime, isClearlyAfter } from './time-evidence.js';
import type { PodState } from './state.js';
import type { VersionStep } from './steps.js';

function noteCreation(state: PodState, step: VersionStep): void {
  // The first version completes `Created`, however many Events came before it.
  const created = state.pendingEntries[0]!;
  if (created.inferred) created.observations = [];
  created.inferred = false;
  const timeEvidence = clusterTime(step.pod.created) ?? (state.pendingEntries.length === 1 ? step.observed : undefined);
  support(created, { observations: step.ids, timeEvidence, writer: step.pod.writers?.spec });
  attribute(state, created, step.request);
}

function noteGates(state: PodState, step: VersionStep, previous?: PodVersion): void {
  const { gates, created, writers } = step.pod;
  if (!gates === !previous?.gates) return;
  // Gates can only be set at creation.
  const pendingEntry = gates
    ? addPendingEntry(
        state,
        'Gated',
        { gates },
        { observations: step.ids, timeEvidence: clusterTime(created), writer: writers?.gates },
      )
    : addPendingEntry(
        state,
        'Ungated',
        { gates: previous?.gates },
        { observations: step.ids, timeEvidence: step.observed },
      );
  attribute(state, pendingEntry, step.request);
  // No scheduler tries a gated Pod.
  if (!gates) moveAhead(state, ({ kind }) => kind === 'FilterFailed' || kind === 'ScaleUp' || kind === 'Bound');
}

/** A first version that shows more than a new Pod does may have had any number of versions before it. */
function noteLateStart({ pendingEntries }: PodState, pod: PodVersion): void {
  if (!pod.node && !pod.nominated && !pod.deletion && (pod.gates || !pod.scheduled)) return;
  for (const pendingEntry of pendingEntries) pendingEntry.unwatched = true;
  const failed = failureOf(pod)?.at;
  // A gate would have dated the condition at the creation.
  if (failed && pod.created && isClearlyAfter(failed, pod.created)) pendingEntries[0]!.untriedAtFirst = true;
}

/** Adds what differs from the previous version, in the order of the entry kinds. */
export function applyVersion(state: PodState, step: VersionStep): void {
  const { pod } = step;
  const previous = state.pod;
  // A bind cannot be undone, so such a version is out of place. Only a restored etcd or a made-up file has one.
  if (previous?.node && !pod.node && !pod.removed) return;
  state.pod = pod;
  if (!previous) noteCreation(state, step);
  noteGates(state, step, previous);
  noteShape(state, step, previous);
  if (!pod.node) {
    state.sawUnbound = true;
    noteNomination(state, step, noteFailureCondition(state, step, previous), !previous);
  } else {
    if (!previous?.node) noteBoundVersion(state, step, pod.node);
    noteStart(state, step, previous);
  }
  noteDisruptionCondition(state, step, previous);
  noteEnd(state, step, previous);
  noteDeletion(state, step, previous);
  if (!previous) noteLateStart(state, pod);
}
