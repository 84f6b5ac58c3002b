// Why a queue has not admitted a group, where only a message says so.
import type { GroupVersion } from '../observation.js';
import type { Instant } from '../time.js';
import type { GroupEntry, GroupReason } from './model.js';
import type { QueueView } from './queues.js';

/** Volcano's plugins `proportion` and `capacity`, then `resourcequota`, then `overcommit`. */
const OVER_CAPABILITY = /queue resource quota insufficient(?:: (.{1,1000}))?/;
const OVER_RESOURCE_QUOTA = /resource quota insufficient, requested/;
const OVER_CLUSTER = /resource in cluster is overused/;
/** Kueue's topology-aware scheduling finds no nodes for it. */
const NO_TOPOLOGY = /topology "[^"]{0,253}" (?:doesn't allow to fit|allows to fit only)/;

function reasonIn(message: string, { limited }: Pick<QueueView, 'limited'>): GroupReason | undefined {
  if (OVER_RESOURCE_QUOTA.test(message)) return 'Quota';
  if (OVER_CLUSTER.test(message) || NO_TOPOLOGY.test(message)) return 'InsufficientResource';
  const [found, resources] = OVER_CAPABILITY.exec(message) ?? [];
  if (!found) return undefined;
  // Volcano says the same of a queue without a capability, whose limit is the size of the cluster.
  const short = resources?.split(/[, ]+/);
  return !limited || limited.some((resource) => short?.includes(resource) ?? true) ? 'Quota' : 'InsufficientResource';
}

/** Keeps the latest Event that gives a reason. Volcano's routine one, that the gang is not ready, gives none. */
export class Refusals {
  private latest: { message: string; lastAt: Instant } | undefined;

  note({ message = '', at, lastAt = at }: GroupEntry): void {
    if (reasonIn(message, {})) this.latest = { message, lastAt };
  }

  /** An Event that recurs later is placed only where it first occurred, so it is kept. */
  forget(at: Instant): void {
    if (this.latest && this.latest.lastAt <= at) this.latest = undefined;
  }

  reasonFor({ admission, conditions }: GroupVersion, queue: QueueView): GroupReason {
    if (!queue.open) return 'Queued';
    if (admission === 'Quota') return 'Quota';
    return reasonIn(conditions?.[0]?.message ?? '', queue) ?? reasonIn(this.latest?.message ?? '', queue) ?? 'Queued';
  }
}
