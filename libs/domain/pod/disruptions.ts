import type { PodEntryKind } from '../entry.js';
import {
  isVolcanoPreemption,
  kaiPreemptionIn,
  kueuePreemptorIn,
  PREEMPTED_FROM_OUTSIDE,
} from '../messages/evictors.js';
import type { EventVersion, PodVersion } from '../observation.js';
import { earlier, instant, type Instant, later, secondsBetween } from '../time.js';
import { acceptBindReport } from './binding.js';
import {
  addPendingEntry,
  cite,
  pendingEntryById,
  pendingEntryOfKind,
  findPendingEntry,
  isKnownLater,
  moveAhead,
  nextId,
} from './pending-entries.js';
import { support, type Evidence } from './pending-entries.js';
import { attribute, credit, requestEvidence } from './requests.js';
import { Basis, clusterTime, unsureIf } from './time-evidence.js';
import { remember, type PendingEntry, type KnownRequest, type PodState } from './state.js';
import { deletionAskedAt, FIRST, latestTimeIn, type VersionStep } from './steps.js';

const MAX_PREEMPTORS = 16;
/** With a slash it is a namespace and a name, which is no uid and may be hidden from the victim's tenant. */
const PREEMPTOR = /^Preempted by (pod|podgroup|compositepodgroup) ([^\s/]{1,253}) on node /i;
const VICTIM_NODE = / on node (\S{1,253}?)(?:[.,]?(?: |$))/;
const IN_MEMORY = 'in kube-scheduler memory';
const EVICTION_API = 'EvictionByEvictionAPI';
const PREEMPTIONS = ['PreemptionByScheduler', 'WorkloadEvictedDueToPreempted'];
const POD_GC = 'DeletionByPodGC';
const ENDINGS: readonly PodEntryKind[] = ['Terminating', 'Cancelled', 'Finished', 'Deleted'];
/** The cluster autoscaler, the most patient evictor, tries for two minutes after its Event. */
const PATIENCE_SECONDS = 300;

const isLongAfter = (at: Instant | undefined, { timeEvidence }: PendingEntry): boolean =>
  at !== undefined &&
  !!timeEvidence &&
  timeEvidence.basis > Basis.guess &&
  secondsBetween(timeEvidence.at, at) > PATIENCE_SECONDS;

/** From the least telling: who cleared it away, that it was evicted, then by which route. Any other reason says by whom or why. */
const PLAIN_REASONS = [undefined, POD_GC, 'Evict', 'Evicted', EVICTION_API];

function betterReason(known: string | undefined, other: string): string | undefined {
  const rankOf = (reason?: string): number =>
    PLAIN_REASONS.includes(reason) ? PLAIN_REASONS.indexOf(reason) : PLAIN_REASONS.length;
  return rankOf(other) > rankOf(known) ? other : known;
}

function nodeOf(state: PodState): string | undefined {
  return state.pod?.node ?? findPendingEntry(state, ({ kind }) => kind === 'Bound')?.fields.node;
}

function begin(state: PodState, kind: 'Preempted' | 'Evicted', evidence: Evidence): PendingEntry {
  const pendingEntry = addPendingEntry(state, kind, {}, evidence);
  pendingEntry.reported = true;
  state.disruption = pendingEntry.id;
  return pendingEntry;
}

export function notePreemptedEvent(state: PodState, { message, relatedUid }: EventVersion, evidence: Evidence): void {
  const [, preemptorKind = 'pod', named] = PREEMPTOR.exec(message) ?? [];
  const preemptorUid = relatedUid ?? named;
  const preemptor = preemptorUid ?? '';
  if (state.preemptors.includes(preemptor)) {
    const known = findPendingEntry(
      state,
      ({ kind, fields }) => kind === 'Preempted' && fields.preemptorUid === preemptorUid,
    );
    // Having gone back to the queue, it can be preempted by the same Pod again, this time for good.
    if (!known?.whileUnbound || message.includes(IN_MEMORY)) return known && support(known, evidence);
  } else {
    remember(state.preemptors, preemptor, MAX_PREEMPTORS);
  }

  let pendingEntry: PendingEntry | undefined;
  if (message.includes(IN_MEMORY)) {
    pendingEntry = addPendingEntry(state, 'Preempted', {}, evidence);
    pendingEntry.reported = pendingEntry.whileUnbound = true;
  } else {
    acceptBindReport(state);
    pendingEntry = pendingEntryById(state, state.disruption);
    if (pendingEntry?.kind === 'Preempted' && !pendingEntry.reported && !pendingEntry.fields.preemptorUid)
      support(pendingEntry, evidence);
    else pendingEntry = begin(state, 'Preempted', evidence);
  }
  // When a group preempts, the text has the fixed word "cluster" in place of a node.
  const saidNode = preemptorKind.toLowerCase() === 'pod' ? VICTIM_NODE.exec(message)?.[1] : undefined;
  const node = nodeOf(state) ?? saidNode ?? state.nomination?.node;
  if (node) pendingEntry.fields.node = node;
  if (preemptorUid) pendingEntry.fields.preemptorUid = preemptorUid;
  if (message) pendingEntry.fields.message = message;
}

/** Takes back the disruption that was under way, since the Pod outlived it. */
function withdraw(state: PodState, pendingEntry: PendingEntry): void {
  state.pendingEntries.splice(state.pendingEntries.indexOf(pendingEntry), 1);
  state.made[pendingEntry.kind]!--;
  state.disruption = undefined;
}

/** Drops an eviction that was only announced. */
export function dropUnfulfilledIntent(state: PodState): void {
  const pendingEntry = pendingEntryById(state, state.disruption);
  if (pendingEntry?.inferred) withdraw(state, pendingEntry);
}

/** No kubelet starts a container of a Pod that is being deleted. */
export function noteContainerStart(state: PodState, { timeEvidence }: Evidence): void {
  const pendingEntry = pendingEntryById(state, state.disruption);
  if (pendingEntry && isLongAfter(timeEvidence?.at, pendingEntry)) dropUnfulfilledIntent(state);
}

/** At the end of what is known. An announcement stands only where no version says that the Pod lives on. */
export function settleDisruption(state: PodState, vanished: boolean): void {
  const { pod, made } = state;
  if (pod && !vanished && !made.Terminating && !made.Cancelled) dropUnfulfilledIntent(state);
}

/** The entry for the disruption that is under way, else a new one. */
function disruptionFor(state: PodState, kind: 'Preempted' | 'Evicted', evidence: Evidence): PendingEntry {
  acceptBindReport(state);
  const known = pendingEntryById(state, state.disruption);
  if (known && !(known.inferred && isLongAfter(evidence.timeEvidence?.at, known))) return known;
  if (known) withdraw(state, known);
  const pendingEntry = begin(state, kind, evidence);
  pendingEntry.inferred = true;
  // An Event without a version is placed by time, and so after the deletion that it caused in the same second.
  moveAhead(state, (other) => ENDINGS.includes(other.kind) && !isKnownLater(pendingEntry, other));
  return pendingEntry;
}

export function noteEvictionEvent(state: PodState, event: EventVersion, evidence: Evidence, intent: boolean): void {
  const { reason, message } = event;
  const leaving = pendingEntryOfKind(state, 'Terminating') ?? pendingEntryOfKind(state, 'Cancelled');
  // Evicting a Pod that is already on its way out does nothing.
  if (leaving && !state.disruption && isLongAfter(evidence.timeEvidence?.at, leaving)) return;
  const preemption = reason === 'Evict' ? kaiPreemptionIn(message) : undefined;
  const preempted = preemption !== undefined || (reason === 'Evict' && isVolcanoPreemption(message));
  const pendingEntry = disruptionFor(state, preempted ? 'Preempted' : 'Evicted', evidence);
  const { fields } = pendingEntry;
  // A later evictor found it evicted already.
  if (isLongAfter(evidence.timeEvidence?.at, pendingEntry))
    return cite(pendingEntry.observations, evidence.observations);
  support(pendingEntry, evidence);
  if (!intent || leaving) pendingEntry.inferred = false;
  if (pendingEntry.kind === 'Evicted') fields.reason = betterReason(fields.reason, reason);
  else if (nodeOf(state)) fields.node ??= nodeOf(state);
  // The victim's readers may not be allowed to know another namespace's workloads.
  if (preemption?.foreign) fields.message = PREEMPTED_FROM_OUTSIDE;
  else if (message && !fields.preemptorUid) fields.message = message;
}

export function noteEvictionRequest(state: PodState, request: KnownRequest): void {
  if (state.pod?.deletion && !state.disruption) return;
  const pendingEntry = disruptionFor(state, 'Evicted', requestEvidence(request));
  if (pendingEntry.kind !== 'Evicted' || pendingEntry.actor?.user) return;
  pendingEntry.inferred = false;
  if (pendingEntry.reported) pendingEntry.fields.reason = betterReason(pendingEntry.fields.reason, EVICTION_API);
  credit(pendingEntry, request);
}

const causeOf = (pod?: PodVersion): string | undefined =>
  pod?.disruption?.status === 'True' ? (pod.disruption.reason ?? '') : undefined;

/** Holds the disruption that is under way against a version: it is fulfilled, or it failed, or that is still open. */
function review(state: PodState, pendingEntry: PendingEntry, step: VersionStep, previous?: PodVersion): void {
  const { pod } = step;
  if (previous?.deletion || previous?.phase === 'Failed') return;
  const marked = causeOf(pod) !== undefined;
  const ending = pod.deletion !== undefined || pod.removed === true || pod.phase === 'Failed';
  // The condition is only an intent, and is taken back if no deletion follows.
  if (!pendingEntry.reported)
    return !marked && !ending && !pendingEntry.fields.preemptorUid ? withdraw(state, pendingEntry) : undefined;
  if (pendingEntry.kind === 'Preempted' && !pendingEntry.inferred) return;

  const signs = [deletionAskedAt(pod), marked ? pod.disruption!.at : undefined].flatMap((at) =>
    at ? instant(at) : [],
  );
  const alive = ending || marked ? undefined : later(latestTimeIn(pod), step.observed?.at ?? FIRST);
  const untouchedUntil = signs.length > 0 ? signs.reduce(earlier) : alive;
  if (untouchedUntil !== FIRST && isLongAfter(untouchedUntil, pendingEntry)) withdraw(state, pendingEntry);
  else if (ending || marked) pendingEntry.inferred = false;
}

export function noteDisruptionCondition(state: PodState, step: VersionStep, previous?: PodVersion): void {
  const { pod } = step;
  const standing = pendingEntryById(state, state.disruption);
  if (standing) review(state, standing, step, previous);
  const cause = causeOf(pod);
  const former = causeOf(previous);
  if (cause === former || cause === undefined) return;
  const kind = PREEMPTIONS.includes(cause) ? 'Preempted' : 'Evicted';
  let pendingEntry = pendingEntryById(state, state.disruption);
  // A Pod leaves once. The garbage collector and other evictors also mark one that is on its way out.
  if (kind === 'Evicted' && previous?.deletion && (cause === POD_GC || (pendingEntry && !pendingEntry.reported)))
    return;

  const { at, message } = pod.disruption!;
  const writer = pod.writers?.disruption;
  const timeEvidence = clusterTime(former === undefined ? (at ?? writer?.at) : writer?.at) ?? step.observed;
  // The garbage collector overwrites the reason of whoever deleted the Pod before it, and leaves their time.
  const overwritten = cause === POD_GC && pod.deletion !== undefined;
  const evidence = { observations: step.ids, timeEvidence: unsureIf(overwritten, timeEvidence), writer };
  if (pendingEntry?.reported && cause === POD_GC) {
    // A saved state shows only the last to mark it, and the Event tells of the first.
    pendingEntry.reported = false;
    return cite(pendingEntry.observations, step.ids);
  }
  // The version that showed its deletion may be missing.
  if (pendingEntry && !pendingEntry.reported && pendingEntry.kind === 'Evicted' && kind === 'Evicted') {
    return cite(pendingEntry.observations, step.ids);
  }
  if (
    pendingEntry?.reported &&
    kind === 'Preempted' &&
    pendingEntry.kind === 'Evicted' &&
    pendingEntry.fields.reason === 'Evict'
  ) {
    // Volcano and KAI call a preemption an eviction in their Events.
    state.made.Evicted!--;
    delete pendingEntry.fields.reason;
    pendingEntry.kind = kind;
    state.disruption = pendingEntry.id = nextId(state, kind);
  }
  if (pendingEntry?.reported && pendingEntry.kind === kind) support(pendingEntry, evidence);
  else pendingEntry = begin(state, kind, evidence);
  pendingEntry.reported = false;
  if (kind === 'Evicted' && cause) {
    pendingEntry.fields.reason = cause === EVICTION_API ? betterReason(pendingEntry.fields.reason, cause) : cause;
  }
  if (kind === 'Preempted' && pod.node) pendingEntry.fields.node = pod.node;
  const workload = kind === 'Preempted' ? kueuePreemptorIn(message) : undefined;
  if (workload) pendingEntry.fields.preemptorUid ??= workload;
  if (message) pendingEntry.fields.message ??= message;
  attribute(state, pendingEntry, step.request);
}

/** Older kubelets evict without setting the condition. */
export function noteEvictedStatus(state: PodState, { message }: PodVersion, evidence: Evidence): void {
  if (state.made.Evicted) return;
  addPendingEntry(state, 'Evicted', message ? { reason: 'Evicted', message } : { reason: 'Evicted' }, evidence);
}
