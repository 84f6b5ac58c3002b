import type { EntryFields, PodEntryKind } from '../entry.js';
import type { PodVersion } from '../observation.js';
import { secondsBetween, type Timestamp } from '../time.js';
import { noteEvictedStatus } from './disruptions.js';
import {
  addPendingEntry,
  pendingEntryOfKind,
  isKnownLater,
  moveAhead,
  support,
  type Evidence,
} from './pending-entries.js';
import { attribute } from './requests.js';
import { clusterTime, kubeletTime, unsureIf } from './time-evidence.js';
import { dropScaleUpsSinceBind } from './scale-ups.js';
import type { PendingEntry, PodState } from './state.js';
import type { VersionStep } from './steps.js';

const MAX_START_BLOCKS = 16;
/** To take readiness away and give it back, a probe needs this many seconds: at its fastest, and by default. */
const [FASTEST_RELAPSE, USUAL_RELAPSE] = [2, 30];
const REJECTION_PREFIX = 'Pod was rejected';

/** The list is open, so a Pod's status is also judged by its message. */
const ADMISSION_REASONS = new Set([
  'NodeAffinity',
  'NodeName',
  'NodePorts',
  'TaintToleration',
  'UnexpectedAdmissionError',
  'PodFeatureUnsupported',
  'TopologyAffinityError',
  'SMTAlignmentError',
  'PodOSNotSupported',
  'PodOSSelectorNodeLabelDoesNotMatch',
  'SupplementalGroupsPolicyNotSupported',
  'PodLevelResourcesNotSupported',
  'VolumeAttachmentLimitExceeded',
  'AppArmor',
  'InvalidNodeInfo',
]);

export function isRejection(reason = '', message = ''): boolean {
  if (ADMISSION_REASONS.has(reason) || reason.startsWith('OutOf') || message.startsWith(REJECTION_PREFIX)) return true;
  return reason === 'Evicted' && message.startsWith('The node had condition');
}

const hasEnded = ({ made }: PodState): boolean => !!(made.Finished || made.Rejected);

export function noteStartBlock(
  state: PodState,
  reason: string,
  evidence: Evidence,
  message?: string,
): PendingEntry | undefined {
  const { startBlocks } = state;
  if (state.made.Started || hasEnded(state)) return undefined;
  if (startBlocks.includes(reason) || startBlocks.length >= MAX_START_BLOCKS) return undefined;
  startBlocks.push(reason);
  return addPendingEntry(state, 'StartBlocked', message ? { reason, message } : { reason }, evidence, reason);
}

export function noteRejection(
  state: PodState,
  { reason, message }: EntryFields,
  evidence: Evidence,
): PendingEntry | undefined {
  const pendingEntry = hasEnded(state)
    ? pendingEntryOfKind(state, 'Rejected')
    : addPendingEntry(state, 'Rejected', {}, evidence);
  if (!pendingEntry) return undefined;
  support(pendingEntry, evidence);
  if (reason) pendingEntry.fields.reason = reason;
  if (message && !pendingEntry.fields.message?.startsWith(REJECTION_PREFIX)) pendingEntry.fields.message = message;
  return pendingEntry;
}

function evidenceOf(step: VersionStep, time?: Timestamp, doubt = false): Evidence {
  const writer = step.pod.writers?.phase;
  const own = kubeletTime(time);
  const written = clusterTime(writer?.at);
  // The kubelet cannot have reported a thing before it happened, whatever its clock says.
  const timeEvidence = own && !(written && written.at < own.at) ? own : (written ?? step.observed);
  return { observations: step.ids, timeEvidence: unsureIf(doubt, timeEvidence), writer };
}

function addProgress(
  state: PodState,
  step: VersionStep,
  kind: PodEntryKind,
  time: Timestamp | undefined,
  doubt: boolean,
): PendingEntry {
  const evidence = evidenceOf(step, time, doubt);
  // Whoever ended the Pod owns its phase by now.
  const pendingEntry = addPendingEntry(
    state,
    kind,
    {},
    isFinal(step.pod) && step.pod.ready ? { ...evidence, writer: undefined } : evidence,
  );
  attribute(state, pendingEntry, step.request);
  moveAhead(
    state,
    (other) =>
      !!other.reported &&
      (other.kind === 'Preempted' || other.kind === 'Evicted') &&
      !other.whileUnbound &&
      !isKnownLater(pendingEntry, other),
  );
  return pendingEntry;
}

/** The kubelet reports a volume that it cannot refresh as it does one that holds up the start. */
function dropBlocksSinceReady(state: PodState, { ready }: PodVersion): void {
  const since = { timeEvidence: kubeletTime(ready?.at) };
  state.pendingEntries = state.pendingEntries.filter(
    (pendingEntry) => pendingEntry.kind !== 'StartBlocked' || !isKnownLater(pendingEntry, since),
  );
}

/** The condition is dated at its latest change, so it tells of the first only if there was no time for another. */
function firstReadiness(
  { pendingEntries }: PodState,
  { ready, startedAt, restarted }: PodVersion,
  previous?: PodVersion,
): 'certain' | 'likely' | 'unknown' {
  const started = pendingEntries.findLast(({ kind }) => kind === 'Started');
  const watched = previous !== undefined && !started?.unwatched && !started?.timeEvidence?.unsure;
  if (watched && previous.phase === 'Running') return 'certain';
  const seconds = restarted || !ready?.at || !startedAt ? Infinity : secondsBetween(startedAt, ready.at);
  if (seconds >= USUAL_RELAPSE) return 'unknown';
  return watched || seconds < FASTEST_RELAPSE ? 'certain' : 'likely';
}

export function noteStart(state: PodState, step: VersionStep, previous?: PodVersion): void {
  const { pod } = step;
  if (!previous?.node) dropScaleUpsSinceBind(state);
  // Only Events can come before the first version, and nothing is settled until it has come.
  if (!previous && pod.ready) dropBlocksSinceReady(state, pod);
  for (const reason of pod.blocked ?? []) {
    const pendingEntry = noteStartBlock(state, reason, evidenceOf(step, undefined, !previous));
    if (pendingEntry) attribute(state, pendingEntry, step.request);
  }
  // A short Pod can finish without ever being seen to run.
  const ran =
    pod.phase === 'Running' || (isFinal(pod) && pod.startedAt !== undefined && !isRejection(pod.reason, pod.message));
  if (ran && !state.made.Started && !state.made.Finished)
    addProgress(state, step, 'Started', pod.startedAt, !!pod.restarted || (!pod.startedAt && !previous));
  if (!pod.ready || state.made.Ready || state.made.Finished) return;
  const first = firstReadiness(state, pod, previous);
  const pendingEntry = addProgress(state, step, 'Ready', pod.ready.at, first === 'unknown');
  if (first === 'likely') pendingEntry.inferred = true;
}

export const isFinal = (pod?: PodVersion): boolean => pod?.phase === 'Succeeded' || pod?.phase === 'Failed';

function exitOf({ phase, reason, exitCodes = {}, exitReasons = {} }: PodVersion): EntryFields {
  // By name, because a map's order does not survive every store.
  const names = Object.keys(exitCodes).sort();
  const failed = names.filter((name) => exitCodes[name] !== 0);
  const explained = failed.filter((name) => Object.hasOwn(exitReasons, name));
  const culprit = explained.find((name) => exitReasons[name] === 'OOMKilled') ?? explained[0];
  const fields: EntryFields = { phase };
  const cause = reason ?? (phase === 'Failed' && culprit !== undefined ? exitReasons[culprit] : undefined);
  if (cause) fields.reason = cause;
  if (names.length > 0) fields.exitCode = exitCodes[culprit ?? failed[0] ?? names[0]!];
  return fields;
}

export function noteEnd(state: PodState, step: VersionStep, previous?: PodVersion): void {
  const { pod } = step;
  if (!isFinal(pod) || isFinal(previous) || state.made.Finished) return;
  const evidence = evidenceOf(step, pod.finishedAt, !pod.finishedAt && !previous);
  let pendingEntry: PendingEntry | undefined;
  if (pod.phase === 'Failed' && !state.made.Started && isRejection(pod.reason, pod.message)) {
    pendingEntry = noteRejection(state, { reason: pod.reason, message: pod.message }, evidence);
  } else {
    if (pod.reason === 'Evicted') noteEvictedStatus(state, pod, evidence);
    pendingEntry = addPendingEntry(state, 'Finished', exitOf(pod), evidence);
  }
  if (pendingEntry) attribute(state, pendingEntry, step.request);
}
