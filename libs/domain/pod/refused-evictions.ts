import type { AuditedRequest } from '../observation.js';
import { instant, secondsBetween } from '../time.js';
import { addPendingEntry, cite, findPendingEntry, recur } from './pending-entries.js';
import { actorOf, requestEvidence } from './requests.js';
import type { KnownRequest, PodState } from './state.js';

const TOO_MANY_REQUESTS = 429;
/** kubectl tries every 5 s, and controllers back off for minutes. After a longer pause it is another attempt. */
const LONGEST_PAUSE_SECONDS = 600;

/** A budget that is broken answers 403, and two budgets for one Pod answer 500. */
export function isRefusedEviction({ subresource, code, budget, message }: AuditedRequest): boolean {
  if (subresource !== 'eviction') return false;
  return code === TOO_MANY_REQUESTS || budget !== undefined || !!message?.includes('more than one PodDisruptionBudget');
}

/** One entry stands for all that one user asked for in a row. It has the words of the first refusal that gave figures. */
export function noteRefusedEviction(state: PodState, request: KnownRequest): void {
  const { user, budget, budgetState, message, receivedAt } = request.observation;
  const at = instant(receivedAt);
  let run = findPendingEntry(
    state,
    ({ kind, actor, fields, last }) =>
      kind === 'EvictionRefused' &&
      actor?.user === user &&
      fields.budget === budget &&
      secondsBetween(last!.at, at) <= LONGEST_PAUSE_SECONDS,
  );
  if (!run) {
    run = addPendingEntry(state, 'EvictionRefused', budget ? { budget } : {}, requestEvidence(request), request.id);
    run.actor = actorOf(request.observation);
    run.reported = true;
  }
  const words = budget ? budgetState : message;
  if (words) run.fields.message ??= words;
  run.fields.count = (run.fields.count ?? 0) + 1;
  cite(run.observations, [request.id]);
  recur(run, at, request.id);
}
