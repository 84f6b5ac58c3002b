// What held a group at an instant, from its own state, its system's words and its queues.
import type { GroupReason, GroupState } from '../group/model.js';
import { holdsQuota, isInQueue } from '../group/reports.js';
import type { GroupVersion, Resources } from '../observation.js';
import type { QueueStatus } from '../queue/model.js';
import { type QueuesAt, wideKindOf } from './queues.js';
import { closestFirst, requestsOf, shortfallOf, shortfallsAgainst } from './quota.js';
import { refusalIn, type SaidShortfall } from './refusals.js';
import type { GroupCauseKind } from './causes.js';
import type { QuotaShortfall, ShutQueue } from './responses.js';

/** How a group stood between two of its entries. */
export interface Stage {
  state: GroupState;
  reason: GroupReason | null;
  /** Undefined in a system that admits nothing. */
  admitted: boolean | undefined;
  /** How many of its members were bound. */
  bound: number;
  version: GroupVersion | undefined;
  /** Its system's latest words that were more than routine, since it was last admitted or evicted. */
  said: string | null;
  /** Its scheduler has written nothing at all about it. */
  ignored: boolean;
  /** Some Event about it is on record. */
  hasEvents: boolean;
}

export interface Hold {
  kind: GroupCauseKind;
  reason: GroupReason | null;
  queue: string | null;
  /** Closest first. */
  shortfalls: QuotaShortfall[];
  shutQueue: ShutQueue | null;
  said: string | null;
  checks: string[];
  /** For `Members`, and for a queue that held back its Pods: it had been admitted. */
  admitted: boolean;
  /** It is how every group spends a few seconds, and tells nothing unless it lasts. */
  routine: boolean;
}

const NO_FACTS = {
  reason: null,
  queue: null,
  shortfalls: [],
  shutQueue: null,
  said: null,
  checks: [],
  admitted: false,
  routine: false,
};

export const holdWith = (kind: GroupCauseKind, facts: Partial<Hold> = {}): Hold => ({ ...NO_FACTS, kind, ...facts });

const shutBy = (shutQueue: ShutQueue, queue: string | null): Hold =>
  holdWith(shutQueue.state === 'Missing' ? 'QueueMissing' : 'QueueStopped', { queue, shutQueue });

function shortOf(all: readonly QuotaShortfall[], queue: string | null, said: string | null): Hold {
  const shortfalls = closestFirst(all);
  return holdWith((shortfalls[0]?.most ?? null) === null ? 'QuotaInUse' : 'OverQuota', { queue, shortfalls, said });
}

/** Kueue's figure is that of its last try. Where one Pod set has one limit, the queue gives the present one. */
function upToDate(
  said: SaidShortfall,
  queue: string | null,
  status: QueueStatus | undefined,
  version: GroupVersion | undefined,
): QuotaShortfall {
  const requests = requestsOf(version);
  const isPlain = said.most === null && version?.podSets?.length === 1 && status?.parent === null;
  const counted = isPlain ? shortfallOf({ ...said, short: null }, queue, status, requests) : undefined;
  return counted?.short && counted.most === null ? counted : shortfallOf(said, queue, status, requests);
}

/** What the queue alone shows to keep out Pods with these requests. */
export function heldByQueue({ name, status, shut }: QueuesAt, requests: Resources | undefined): Hold | undefined {
  if (shut) return shutBy(shut, name);
  const shortfalls = status && requests ? shortfallsAgainst(status, requests) : [];
  return shortfalls.length > 0 ? shortOf(shortfalls, name, null) : undefined;
}

function beforeAdmission(stage: Stage, queues: QueuesAt, recorded: boolean): Hold {
  const { version, said, reason, ignored } = stage;
  const { name: queue, status, shut, open } = queues;
  if (version && holdsQuota(version)) {
    const { evicted, checks = [] } = version;
    return evicted ? holdWith('Backoff', { queue, routine: true }) : holdWith('AdmissionCheck', { queue, checks });
  }
  if (shut) return shutBy(shut, queue);
  if (version?.system === 'kueue' && !isInQueue(version)) return holdWith('Backoff', { queue, routine: true });
  const [refusal, requests] = [said === null ? undefined : refusalIn(said), requestsOf(version)];
  // Kueue leaves these words in place until the Workload is next tried, which in a strict queue can be long.
  if (refusal?.shut && !open.includes(refusal.shut.kind))
    return { ...shutBy({ ...refusal.shut, since: null, actor: null }, queue), said };
  if (refusal?.ofNamespace) return holdWith('Refused', { queue, said });
  if (refusal && !refusal.shut) {
    // Volcano speaks of a queue's quota even if the queue has none, and only the cluster's size limits it.
    if (!refusal.ofCluster && (version?.system !== 'volcano' || reason === 'Quota'))
      return shortOf(
        refusal.shortfalls.map((one) => upToDate(one, queue, status, version)),
        queue,
        said,
      );
    // Volcano tests the cluster first, so its words can hide a quota that is short too.
    const alsoShort = refusal.ofCluster && heldByQueue(queues, requests);
    if (alsoShort) return { ...alsoShort, said };
    const shortfalls = refusal.shortfalls.map((one) => shortfallOf(one, null, undefined, requests));
    return holdWith('ClusterFull', { queue, shortfalls, said });
  }
  // Volcano passes over a job whose queue does not exist, without a word.
  if (version?.system === 'volcano' && recorded && ignored && queue !== null && !queues.born)
    return shutBy({ kind: wideKindOf('volcano'), name: queue, state: 'Missing', since: null, actor: null }, queue);
  if (said !== null && !refusal && reason !== 'Quota') return holdWith('Refused', { queue, said });
  // Only the head of a strict queue is tried, so of the others Kueue says nothing.
  if (status?.strategy === 'StrictFIFO' && (status.pending ?? 0) > 1) return holdWith('Behind', { queue });
  // A queue's figures lag, and can count the group itself. They speak only where a refusal may have gone unrecorded.
  const mayBeUnheard = version?.system !== 'kueue' && !stage.hasEvents;
  const byQueue = (reason === 'Quota' || mayBeUnheard) && heldByQueue(queues, requests);
  if (byQueue) return { ...byQueue, said: refusal ? null : said };
  return reason === 'Quota' ? shortOf([], queue, said) : holdWith('NotAdmitted', { queue, routine: true });
}

/** `queues` is undefined in a system that has none. `recorded` says that some queue of its system is on record. */
export function holdOf(stage: Stage, queues: QueuesAt | undefined, recorded: boolean): Hold {
  const { state, reason, admitted, bound, version, said } = stage;
  const queue = queues?.name ?? null;
  if (state === 'PendingGroup')
    return holdWith('Members', { reason, queue, admitted: admitted === true, routine: queues !== undefined });
  if (state === 'Feasible') return holdWith('Scheduler', { queue, routine: true });
  if (queues && admitted === false) return beforeAdmission(stage, queues, recorded);
  if (reason !== null && reason !== 'Queued' && reason !== 'Gang' && reason !== 'Quota')
    return holdWith('Nodes', { reason, queue });
  // Volcano and KAI test the queue again for each Pod, and skip one that fails without saying so.
  const byQueue =
    queues && version?.system !== 'kueue' && heldByQueue(queues, bound === 0 ? requestsOf(version) : undefined);
  if (byQueue) return { ...byQueue, admitted: true };
  return reason === 'Quota' ? shortOf([], queue, said) : holdWith('Scheduler', { reason, queue, routine: true });
}

/** What is left to say where a queue's figures suggested a cause that its groups do not bear out. */
export const unfounded = ({ queue, admitted }: Hold): Hold =>
  holdWith(admitted ? 'Scheduler' : 'NotAdmitted', { queue, reason: admitted ? 'Queued' : null, routine: true });
