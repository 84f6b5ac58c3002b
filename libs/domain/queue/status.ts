import {
  QUEUE_SYSTEMS,
  QUEUE_TYPES,
  type QueueObject,
  type QueueQuota,
  type QueueStatus,
  type StoredQuota,
} from './model.js';
import type { Queue } from './responses.js';

type Standing = Pick<QueueStatus, 'state' | 'reason' | 'message'>;

/** What was asked for comes first: the controller's condition follows a moment later, both ways. */
export function standingOf({
  stopPolicy,
  terminating,
  inactive,
  phase,
}: Pick<QueueObject, 'stopPolicy' | 'terminating' | 'inactive' | 'phase'>): Standing {
  if (terminating) return { state: 'Closed', reason: 'Terminating', message: null };
  if (stopPolicy) return { state: stopPolicy === 'Hold' ? 'Held' : 'Draining', reason: stopPolicy, message: null };
  if (inactive && inactive.reason !== 'Stopped')
    return { state: 'Inactive', reason: inactive.reason ?? null, message: inactive.message ?? null };
  if (phase === undefined || phase === 'Open') return { state: 'Open', reason: null, message: null };
  return { state: phase === 'Closing' || phase === 'Closed' ? 'Closed' : 'Inactive', reason: phase, message: null };
}

/** Tells the quotas of one queue apart. */
export const quotaKey = ({ flavor, resource }: { flavor?: string | null; resource: string }): string =>
  JSON.stringify([flavor ?? null, resource]);

/** Quantities are whole thousandths, which sums of floats are not. */
const exact = (amount: number): number => Math.round(amount * 1000) / 1000;

function limitOf({ type, parent }: QueueObject, { nominal, limit, borrowingLimit }: StoredQuota): number | null {
  if (type !== 'clusterQueue') return limit ?? null;
  const borrowable = parent === undefined ? 0 : borrowingLimit;
  return nominal === undefined || borrowable === undefined ? null : exact(nominal + borrowable);
}

function quotasOf(object: QueueObject): QueueQuota[] {
  const { type, parent, quotas = [], usage, truncated } = object;
  const uses = new Map(usage?.map((use) => [quotaKey(use), use.used]));
  const rows = new Map<string, StoredQuota>(quotas.map((quota) => [quotaKey(quota), quota]));
  for (const use of usage ?? []) if (!rows.has(quotaKey(use))) rows.set(quotaKey(use), use);
  // Outside a cohort, use beyond a quota that was lowered is borrowed from nobody.
  const borrows = type !== 'clusterQueue' || parent !== undefined;
  return [...rows].map(([key, quota]) => {
    const used = uses.get(key) ?? (usage && !truncated ? 0 : null);
    const beyond = used === null || quota.nominal === undefined ? null : exact(Math.max(0, used - quota.nominal));
    return {
      flavor: quota.flavor ?? null,
      resource: quota.resource,
      nominal: quota.nominal ?? null,
      limit: limitOf(object, quota),
      borrowingLimit: quota.borrowingLimit ?? null,
      lendingLimit: quota.lendingLimit ?? null,
      used,
      borrowed: borrows ? beyond : beyond && 0,
    };
  });
}

export function queueStatusOf(object: QueueObject): QueueStatus {
  return {
    system: QUEUE_SYSTEMS.find((system) => QUEUE_TYPES[system] === object.type)!,
    name: object.name,
    parent: object.parent ?? null,
    ...standingOf(object),
    strategy: object.strategy ?? null,
    quotas: quotasOf(object),
    pending: object.pending ?? null,
    admitted: object.admitted ?? null,
  };
}

/** The quota that says most at a glance: one that is borrowed, else the fullest, else a device's before cpu's. */
export function tightestOf(quotas: readonly QueueQuota[]): QueueQuota | undefined {
  const share = ({ used, nominal, limit }: QueueQuota): number => (used ? used / (nominal ?? limit ?? Infinity) : 0);
  const isDevice = ({ resource }: QueueQuota): number => Number(resource.includes('/'));
  const isBounded = ({ nominal, limit }: QueueQuota): number => Number((nominal ?? limit) !== null);
  // Two shares of no quota at all are both infinite, and their difference is not a number.
  return quotas.toSorted((a, b) => share(b) - share(a) || isBounded(b) - isBounded(a) || isDevice(b) - isDevice(a))[0];
}

/** The queue's own count, where that is not podtrail's. A queue does not count those that a LocalQueue keeps from it. */
export function otherCount({ pending, groups }: Pick<Queue, 'pending' | 'groups'>): number | undefined {
  return pending === null || pending === groups.waiting - groups.held ? undefined : pending;
}
