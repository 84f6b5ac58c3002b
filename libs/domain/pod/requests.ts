import type { Actor, PodEntryKind } from '../entry.js';
import type { AuditedRequest } from '../observation.js';
import { instant } from '../time.js';
import { addPendingEntry, findPendingEntry, support, type Evidence } from './pending-entries.js';
import { isKnownScheduler } from './schedulers.js';
import { Basis, clusterTime, isClearlyAfter, isSameAct } from './time-evidence.js';
import { remember, type PendingEntry, type KnownRequest, type PodState } from './state.js';

const MAX_WAITING_REQUESTS = 4;
const CONFLICT = 409;
const REFUSALS = [400, 403, 422];

const KUBELET_KINDS: readonly PodEntryKind[] = ['StartBlocked', 'Started', 'Ready', 'Finished', 'Rejected'];
const STATUS_KINDS: readonly PodEntryKind[] = [
  'FilterFailed',
  'Nominated',
  'NominationCleared',
  'Preempted',
  'Evicted',
  ...KUBELET_KINDS,
];

export function actorOf({ user, impersonatedBy }: AuditedRequest): Actor {
  return impersonatedBy ? { user, impersonatedBy } : { user };
}

export function requestEvidence({ id, observation }: KnownRequest): Evidence {
  return { observations: [id], timeEvidence: clusterTime(observation.receivedAt) };
}

export function credit(pendingEntry: PendingEntry, request: KnownRequest): void {
  support(pendingEntry, requestEvidence(request));
  pendingEntry.actor = { ...pendingEntry.actor, ...actorOf(request.observation) };
}

const isUpdate = ({ verb }: AuditedRequest): boolean => verb === 'update' || verb === 'patch';
const isDelete = ({ verb }: AuditedRequest): boolean => verb.startsWith('delete');
const isCreate = ({ verb, subresource }: AuditedRequest): boolean => verb === 'create' && !subresource;

/** A node only ever ends a deletion that someone else asked for. */
export function asksDeletion(request: AuditedRequest): boolean {
  return isDelete(request) && !request.user.startsWith('system:node:');
}

/** Whether the request itself says that it did this. */
function names(request: AuditedRequest, { kind, fields }: PendingEntry): boolean {
  switch (kind) {
    case 'Created':
      return isCreate(request);
    case 'Nominated':
      return request.nominated === fields.node;
    case 'NominationCleared':
      return request.nominated === '';
    case 'Cancelled':
    case 'Terminating':
      return request.subresource === 'eviction' || asksDeletion(request);
    default:
      return false;
  }
}

/** Several programs write a Pod's status within a second or two, so the time alone would blame the wrong one. */
function fitsRole(
  { user, nominated }: AuditedRequest,
  { kind, fields, actor }: PendingEntry,
  returned: boolean,
): boolean {
  const [node, scheduler] = [user.startsWith('system:node:'), isKnownScheduler(user)];
  if (KUBELET_KINDS.includes(kind))
    return node || (returned && !scheduler && nominated === undefined && actor?.manager !== 'kubelet');
  if (kind === 'Evicted')
    return (
      fields.reason !== 'EvictionByEvictionAPI' && (returned || node === (fields.reason === 'TerminationByKubelet'))
    );
  return scheduler || (returned && !node && (nominated === undefined || kind !== 'FilterFailed'));
}

function couldMake(request: AuditedRequest, pendingEntry: PendingEntry, returned = false): boolean {
  const { kind, fields } = pendingEntry;
  if (kind === 'Gated' || (kind === 'Bound' && fields.via === 'nodeName')) return isCreate(request);
  if (kind === 'Ungated') return isUpdate(request) && !request.subresource;
  if (pendingEntry.released) {
    const isLate = !isClearlyAfter(pendingEntry.timeEvidence?.at ?? request.receivedAt, request.receivedAt);
    return isUpdate(request) && !request.subresource && isLate;
  }
  if (kind === 'Deleted') return isDelete(request) && (returned || !pendingEntry.graceful || !asksDeletion(request));
  if (kind === 'Nominated' || kind === 'NominationCleared') {
    // A patch would have named the field.
    if (request.verb !== 'update' || request.nominated !== undefined) return false;
  }
  return (
    request.subresource === 'status' &&
    STATUS_KINDS.includes(kind) &&
    !pendingEntry.timeEvidence?.unsure &&
    fitsRole(request, pendingEntry, returned)
  );
}

/** Undefined if the pending entry has no time to compare with. */
function coincides(request: AuditedRequest, { timeEvidence }: PendingEntry): boolean | undefined {
  if (!timeEvidence || timeEvidence.basis === Basis.guess) return undefined;
  return (
    isSameAct(timeEvidence.at, request.receivedAt) ||
    isSameAct(timeEvidence.at, request.completedAt ?? request.receivedAt)
  );
}

/** For a request that returned no version, time is the only link. */
function matches(request: AuditedRequest, pendingEntry: PendingEntry): boolean {
  if (pendingEntry.actor?.user) return false;
  if (pendingEntry.askedBefore)
    return names(request, pendingEntry) && instant(request.receivedAt) < pendingEntry.askedBefore;
  if (names(request, pendingEntry)) return coincides(request, pendingEntry) ?? true;
  return couldMake(request, pendingEntry) && (coincides(request, pendingEntry) ?? pendingEntry.kind === 'Deleted');
}

/**
 * Says who made an entry that a version showed. The request that returned the version may only have found it so: an
 * audit log has no version for a binding or an eviction, and may lack other writes too.
 */
export function attribute(state: PodState, pendingEntry: PendingEntry, returnedBy: KnownRequest | undefined): void {
  if (pendingEntry.actor?.user) return;
  const isDeletion = pendingEntry.kind === 'Cancelled' || pendingEntry.kind === 'Terminating';
  const waiting = state.requests.findLast(({ observation }) => matches(observation, pendingEntry));
  if (returnedBy && !(isDeletion && waiting)) {
    const request = returnedBy.observation;
    const byClock =
      (pendingEntry.timeEvidence?.basis === Basis.observed && pendingEntry.rv === state.rv) ||
      coincides(request, pendingEntry) !== false;
    const certain = names(request, pendingEntry) ? !isDeletion : pendingEntry.kind === 'Deleted';
    if (certain || (byClock && (names(request, pendingEntry) || couldMake(request, pendingEntry, true))))
      return credit(pendingEntry, returnedBy);
  }
  if (waiting) credit(pendingEntry, waiting);
}

/** Finds the entry that a successful request made, or keeps the request for an entry that is still to come. */
export function joinByTime(state: PodState, { id, observation }: KnownRequest): void {
  const request = { id, observation };
  let joined = false;
  // One request can make several entries.
  for (
    let pendingEntry;
    (pendingEntry = findPendingEntry(state, (other) => matches(observation, other)));
    joined = true
  ) {
    credit(pendingEntry, request);
    if (pendingEntry.kind !== 'Gated' && pendingEntry.kind !== 'Bound' && pendingEntry.kind !== 'Deleted') return;
  }
  if (!joined) remember(state.requests, request, MAX_WAITING_REQUESTS);
}

export function noteRefusal(state: PodState, request: KnownRequest): void {
  const { code, message, subresource } = request.observation;
  let kind: PodEntryKind;
  // A create that conflicts was meant for another Pod of this name.
  if (code === CONFLICT && !isCreate(request.observation)) kind = 'WriteConflict';
  else if (REFUSALS.includes(code) && isUpdate(request.observation)) kind = 'UpdateRejected';
  else return;
  const pendingEntry = addPendingEntry(state, kind, message ? { message } : {}, requestEvidence(request), request.id);
  pendingEntry.actor = actorOf(request.observation);
  pendingEntry.reported = true;
  if (subresource === 'status') pendingEntry.onStatus = true;
}
