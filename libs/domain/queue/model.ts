import { resourceName } from '../kinds/kind.js';
import type { ObjectOf } from '../objects/model.js';
import { QUEUE_RESOURCES } from './resources.js';

export const QUEUE_SYSTEMS = ['kueue', 'volcano', 'kai'] as const;
/** The system that a queue belongs to. */
export type QueueSystem = (typeof QUEUE_SYSTEMS)[number];

/** The type of each system's cluster-wide queue. */
export const QUEUE_TYPES = { kueue: 'clusterQueue', volcano: 'volcanoQueue', kai: 'kaiQueue' } as const;
export type QueueType = (typeof QUEUE_TYPES)[QueueSystem];
export type QueueObject = ObjectOf<QueueType>;
export type StoredQuota = NonNullable<QueueObject['quotas']>[number];
export type StoredUse = NonNullable<QueueObject['usage']>[number];

export const hasQueues = (system: string): system is QueueSystem => Object.hasOwn(QUEUE_TYPES, system);

/** As coverage names a system's cluster-wide queues. */
export const queueResourceOf = (system: QueueSystem): string => resourceName(QUEUE_RESOURCES[system]);

/**
 * Only an `Open` queue admits. `Held` lets what it has admitted run on, and `Draining` evicts it. `Closed` is
 * Volcano's `Closing` or `Closed`, or a queue that is being deleted. `Inactive` is a fault, such as a missing flavor.
 */
export type QueueState = 'Open' | 'Held' | 'Draining' | 'Closed' | 'Inactive';

/** One resource of one flavor, in the units of a Pod's requests. */
export interface QueueQuota {
  /** Only Kueue has flavors. */
  flavor: string | null;
  resource: string;
  /** Its own share: Kueue's `nominalQuota`, Volcano's `deserved` or KAI's `quota`. Null if it has none, or no bound. */
  nominal: number | null;
  /** The most that it may use, with what it borrows. Null if the queue itself sets no such limit. */
  limit: number | null;
  borrowingLimit: number | null;
  lendingLimit: number | null;
  /** As the queue reports it, with the queues below it. Null if it has not reported. */
  used: number | null;
  /** The part of `used` that is beyond `nominal`. */
  borrowed: number | null;
}

/** A cluster-wide queue of any system, at one time. */
export interface QueueStatus {
  system: QueueSystem;
  name: string;
  /** Kueue's cohort, or the queue above it. */
  parent: string | null;
  state: QueueState;
  /** The system's own word for why it is not open, such as `HoldAndDrain`, `Closing` or `FlavorNotFound`. */
  reason: string | null;
  message: string | null;
  /** The system's own word, such as `StrictFIFO`. */
  strategy: string | null;
  /** Flavors are in the order in which they are tried. */
  quotas: QueueQuota[];
  /** The queue's own counts. Null if it reports none. */
  pending: number | null;
  admitted: number | null;
}
