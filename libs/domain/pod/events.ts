import { extended } from '../collections.js';
import { NOMINATION } from '../messages/autoscalers.js';
import { isDescheduling } from '../messages/evictors.js';
import type { EventVersion, Recorded } from '../observation.js';
import { instant } from '../time.js';
import { inferBind, noteBindReport } from './binding.js';
import { dropUnfulfilledIntent, noteContainerStart, noteEvictionEvent, notePreemptedEvent } from './disruptions.js';
import { recur } from './pending-entries.js';
import { noteFailureEvent } from './failures.js';
import { isRejection, noteRejection, noteStartBlock } from './kubelet.js';
import type { PodContext } from './model.js';
import { dropNominationsOfEvicted, isPastBind, noteKarpenterNomination, noteScaleUp } from './scale-ups.js';
import { clusterTime, kubeletTime, observedTime } from './time-evidence.js';
import type { PendingEntry, PodState } from './state.js';
import { countOf, eventTime, type EventStep } from './steps.js';

export type Meaning =
  | 'failure'
  | 'scaleUp'
  | 'noScaleUp'
  | 'nomination'
  | 'bind'
  | 'preemption'
  | 'eviction'
  | 'evictionIntent'
  | 'evictionFailure'
  | 'startBlock'
  | 'containerStart'
  | 'rejection';

const MEANINGS = new Map<string, Meaning>([
  ['FailedScheduling', 'failure'],
  // KAI and YuniKorn have reasons of their own.
  ['Unschedulable', 'failure'],
  ['PodUnschedulable', 'failure'],
  ['BindingError', 'failure'],
  ['FailedBinding', 'failure'],
  // The scheduler does not try a Pod whose claim is missing, so nothing else tells why it waits.
  ['FailedResourceClaimCreation', 'failure'],
  ['Bound', 'bind'],
  ['PodBindSuccessful', 'bind'],
  ['Scheduled', 'bind'],
  ['TriggeredScaleUp', 'scaleUp'],
  ['NotTriggerScaleUp', 'noScaleUp'],
  ['FailedScaleUp', 'noScaleUp'],
  ['Preempted', 'preemption'],
  ['Evicted', 'eviction'],
  ['EvictedByVPA', 'eviction'],
  ['Preempting', 'eviction'],
  // These are written before the request, which may fail.
  ['Evict', 'evictionIntent'],
  ['Disrupted', 'evictionIntent'],
  ['ScaleDown', 'evictionIntent'],
  ['TaintManagerEviction', 'evictionIntent'],
  ['DeviceTaintManagerEviction', 'evictionIntent'],
  ['ScaleDownFailed', 'evictionFailure'],
  ['Started', 'containerStart'],
  ['FailedMount', 'startBlock'],
  ['FailedAttachVolume', 'startBlock'],
  ['FailedMapVolume', 'startBlock'],
  ['FailedCreatePodSandBox', 'startBlock'],
  ['NetworkNotReady', 'startBlock'],
  ['FailedPrepareDynamicResources', 'startBlock'],
]);

/** The kubelet's Events about images, under the reasons that the Pod's status gives for the same trouble. */
const IMAGE_TROUBLES: readonly (readonly [RegExp, string])[] = [
  [/Back-off pulling image|ImagePullBackOff/, 'ImagePullBackOff'],
  [/ErrImageNeverPull|with pull policy of Never/, 'ErrImageNeverPull'],
  [/InvalidImageName|Failed to apply default image tag/, 'InvalidImageName'],
  [/Failed to pull image|ErrImagePull/, 'ErrImagePull'],
];
const IMAGE_REASONS = ['Failed', 'BackOff', 'ErrImageNeverPull', 'InspectFailed'];

export function imageTroubleOf(reason: string, message: string): string | undefined {
  return IMAGE_REASONS.includes(reason) ? IMAGE_TROUBLES.find(([words]) => words.test(message))?.[1] : undefined;
}

/** The taint controllers cancel a timer, and do so too after they have deleted the Pod. */
const NO_NEWS = /^(?:\(combined from similar events\): )?(?:skip schedule deleting pod|Cancelling deletion)/;
const KARPENTER_FAILURE = /^(?:Failed to|Could not) schedule pod, /;
const ASSIGNED = / to (?:node )?(\S{1,253})(?: at node-pool .{0,253})?$/;

export const assignedNodeIn = (message: string): string | undefined => ASSIGNED.exec(message.slice(-600))?.[1];

/** A reason alone says little: Karpenter uses the scheduler's, and a scheduler reports under any name. */
export function meaningOf({
  reason,
  message,
  reporter = '',
}: Pick<EventVersion, 'reason' | 'message' | 'reporter'>): Meaning | undefined {
  if (NO_NEWS.test(message)) return undefined;
  const karpenter = reporter.includes('karpenter') || reporter === 'eks-auto-mode/compute';
  if (reason === 'Nominated') return message.includes(NOMINATION) ? 'nomination' : undefined;
  if (isDescheduling(message)) return 'eviction';
  if (reason === 'FailedScheduling' && (karpenter || KARPENTER_FAILURE.test(message))) return 'noScaleUp';
  if (imageTroubleOf(reason, message)) return 'startBlock';
  const meaning = MEANINGS.get(reason);
  return (!meaning || meaning === 'eviction') && isRejection(reason, message) ? 'rejection' : meaning;
}

/** Brings a run up to a later version of one of its Events, of which it has counted `counted` occurrences. */
export function noteRepeats(run: PendingEntry, counted: number, latest: Recorded<EventVersion>): void {
  run.fields.count! += Math.max(0, countOf(latest) - counted);
  const { lastAt } = latest.observation;
  recur(run, lastAt ? instant(lastAt) : eventTime(latest), latest.id);
}

function noteOccurrence(state: PodState, { first, rv }: EventStep, context: PodContext): PendingEntry | undefined {
  const event = first.observation;
  const { reason, message } = event;
  const meaning = meaningOf(event);
  const byKubelet = meaning === 'startBlock' || meaning === 'rejection' || event.reporter === 'kubelet';
  const timeEvidence = (byKubelet ? kubeletTime : clusterTime)(event.firstAt ?? event.lastAt) ?? observedTime(first);
  const evidence = { observations: [first.id], timeEvidence };
  if (byKubelet) inferBind(state, evidence, event.node);
  switch (meaning) {
    case 'failure':
      if (reason === 'FailedResourceClaimCreation' && state.pod?.node) {
        noteStartBlock(state, reason, evidence, message);
        break;
      }
      // A running Pod whose resize does not fit goes through the scheduler too.
      if (rv !== undefined && state.pod?.node && isPastBind(state, evidence, true)) break;
      return noteFailureEvent(state, message, evidence);
    case 'scaleUp':
    case 'noScaleUp':
      return noteScaleUp(state, { triggered: meaning === 'scaleUp', message }, evidence, rv !== undefined);
    case 'nomination':
      return noteKarpenterNomination(state, message, evidence, rv !== undefined, context);
    case 'bind': {
      const node = assignedNodeIn(message);
      noteBindReport(
        state,
        extended(evidence, { node, event: message.includes(' at node-pool ') ? 'tentative' : 'certain' } as const),
      );
      break;
    }
    case 'preemption':
      notePreemptedEvent(state, event, evidence);
      break;
    case 'eviction':
    case 'evictionIntent':
      dropNominationsOfEvicted(state);
      noteEvictionEvent(state, event, evidence, meaning === 'evictionIntent');
      break;
    case 'evictionFailure':
      dropUnfulfilledIntent(state);
      break;
    case 'startBlock':
      noteStartBlock(state, imageTroubleOf(reason, message) ?? reason, evidence, message);
      break;
    case 'containerStart':
      noteContainerStart(state, evidence);
      break;
    case 'rejection':
      noteRejection(state, { reason, message }, evidence);
      break;
    case undefined:
  }
  return undefined;
}

/** Returns the run that counts this Event's repeats, if there is one. */
export function applyEvent(state: PodState, step: EventStep, context: PodContext): PendingEntry | undefined {
  const run = noteOccurrence(state, step, context);
  if (run) noteRepeats(run, 1, step.last);
  return run;
}
