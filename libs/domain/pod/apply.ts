import { instant, later } from '../time.js';
import { inferBind, noteBindReport } from './binding.js';
import { noteEvictionRequest } from './disruptions.js';
import { addPendingEntry } from './pending-entries.js';
import { applyEvent } from './events.js';
import type { PodContext } from './model.js';
import { isRefusedEviction, noteRefusedEviction } from './refused-evictions.js';
import { joinByTime, noteRefusal, requestEvidence } from './requests.js';
import type { PendingEntry, KnownRequest, PodState } from './state.js';
import { type EventStep, eventTime, idsOf, succeeded, type Step } from './steps.js';
import { applyVersion } from './versions.js';

function applyRequest(state: PodState, request: KnownRequest): void {
  const { observation } = request;
  if (isRefusedEviction(observation)) return noteRefusedEviction(state, request);
  if (!succeeded(observation)) return noteRefusal(state, request);
  const { verb, subresource, node } = observation;
  if (subresource === 'binding' || (verb === 'create' && !subresource && node)) {
    noteBindReport(state, {
      node,
      observations: [request.id],
      timeEvidence: requestEvidence(request).timeEvidence,
      request: observation,
    });
  }
  if (subresource === 'status' && observation.user.startsWith('system:node:'))
    inferBind(state, { observations: [request.id] });
  if (subresource === 'eviction') noteEvictionRequest(state, request);
  if (subresource !== 'binding') joinByTime(state, request);
}

export function noteSignOfLife(state: PodState, { last }: EventStep): void {
  const at = last.observation.lastAt ?? eventTime(last);
  if (at) state.lastEventAt = later(instant(at), state.lastEventAt ?? '');
}

/** Moves the state on by one step. For an Event, it returns the run that counts its repeats. */
export function applyStep(state: PodState, step: Step, context: PodContext): PendingEntry | undefined {
  if (step.rv !== undefined) {
    state.rv = step.rv;
    if (step.rv !== '0') state.firstRv ??= step.rv;
  }
  if (!state.made.Created) {
    addPendingEntry(state, 'Created', {}, { observations: idsOf(step).slice(0, 1) }).inferred = true;
  }
  if (step.type === 'event') noteSignOfLife(state, step);
  if (step.type === 'event') return applyEvent(state, step, context);
  if (step.type === 'version') applyVersion(state, step);
  else applyRequest(state, step.request);
  return undefined;
}
