import type { Instant } from '../time.js';
import type { QueueObject, QueueSystem } from './model.js';
import { countsAt, groupOf, longestWaitAt, type Passage } from './passage.js';
import type { Queue } from './responses.js';
import { queueStatusOf } from './status.js';

export interface QueueName {
  cluster: string;
  system: QueueSystem;
  name: string;
}

const UNRECORDED = { parent: null, state: null, reason: null, message: null, strategy: null };

/** A queue at an instant, from the state that it had then, if one is on record, and its groups. */
export function queueAt(
  { cluster, system, name }: QueueName,
  held: { object: QueueObject; standsIn: boolean } | undefined,
  passages: readonly Passage[],
  at: Instant,
): Queue {
  const longest = longestWaitAt(passages, at);
  // How much was in use, and how many waited, is not known from a later state.
  const object = held?.standsIn
    ? { ...held.object, usage: undefined, pending: undefined, admitted: undefined }
    : held?.object;
  return {
    cluster,
    ...(object ? queueStatusOf(object) : { system, name, ...UNRECORDED, quotas: [], pending: null, admitted: null }),
    inferred: held?.standsIn ?? false,
    groups: countsAt(passages, at),
    longestWaitSeconds: longest?.seconds ?? null,
    longestWaiting: longest?.passage.visible ? groupOf(longest.passage) : null,
  };
}
