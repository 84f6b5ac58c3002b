// The other groups of a queue: who held its quota, and who waited ahead.
import type { GenerationEnding, GroupJob, GroupState } from '../group/model.js';
import type { GroupVersion, Resources } from '../observation.js';
import { compareText } from '../order.js';
import type { QueueStatus } from '../queue/model.js';
import type { Instant } from '../time.js';
import { totalOf } from './quota.js';
import type { QuotaHolder, QuotaShortfall, Rival } from './responses.js';

const MAX_RIVALS_NAMED = 20;

/** One generation of a group in a queue. */
export interface Contender {
  id: string;
  namespace: string;
  name: string;
  job: GroupJob | null;
  queue: string;
  /** The caller may see it. */
  visible: boolean;
  priority: number;
  createdAt: Instant;
  queuedAt: Instant;
  /** The system's word for how its previous generation ended. */
  requeuedFor: string | null;
  state: GroupState;
  endedAt: Instant | null;
  ending: GenerationEnding | null;
}

export interface Occupant extends Contender {
  /** Its object at that instant, unless that was gone. */
  version: GroupVersion | undefined;
  /** What its bound members asked for. */
  running: Resources;
}

/** Kueue holds all that it reserved until the Workload finishes. The others count bound Pods, and what is promised. */
export function heldBy({ version, running }: Occupant, { flavor, resource }: QuotaShortfall): number {
  if (version?.system !== 'kueue') {
    const promised = version?.phase === 'Inqueue' ? (version.minResources?.[resource] ?? 0) : 0;
    return flavor === null ? Math.max(promised, running[resource] ?? 0) : 0;
  }
  const sets = version.phase ? [] : (version.reserved ?? []).filter(({ flavors }) => flavors?.[resource] === flavor);
  return totalOf(sets.map(({ usage }) => ({ count: 1, requests: usage })))[resource] ?? 0;
}

const named = ({ id, namespace, name, job, queue }: Contender): Rival => ({
  id,
  namespace,
  name,
  job,
  queue,
  count: 1,
});

const unnamed = (count: number): Rival => ({ id: null, namespace: null, name: null, job: null, queue: null, count });

/** `cohort` has the queues of the shortfall's cohort. */
export function holdersOf(
  shortfall: QuotaShortfall,
  occupants: readonly Occupant[],
  cohort: readonly QueueStatus[],
  waiter?: Pick<Contender, 'priority' | 'queuedAt'>,
): QuotaHolder[] {
  const { queue: own, flavor, resource } = shortfall;
  const borrowedBy = (queue: string): number => {
    const quotas = queue === own ? [] : (cohort.find(({ name }) => name === queue)?.quotas ?? []);
    return quotas.find((row) => row.flavor === flavor && row.resource === resource)?.borrowed ?? 0;
  };
  const heldIn = new Map<string, number>();
  for (const each of occupants) heldIn.set(each.queue, (heldIn.get(each.queue) ?? 0) + heldBy(each, shortfall));
  const overtook = ({ queue, priority, createdAt }: Contender): boolean =>
    !!waiter && queue === own && priority <= waiter.priority && createdAt > waiter.queuedAt;
  const holding = occupants
    .map((occupant) => {
      const queueBorrowed = borrowedBy(occupant.queue);
      const borrowing = queueBorrowed > 0 && queueBorrowed >= heldIn.get(occupant.queue)!;
      return { occupant, amount: heldBy(occupant, shortfall), borrowing, queueBorrowed };
    })
    .filter(({ amount }) => amount > 0)
    // Its own queue and those that borrow stand in its way before those that only use their own share.
    .sort(
      (a, b) =>
        Number(b.queueBorrowed > 0 || b.occupant.queue === own) -
          Number(a.queueBorrowed > 0 || a.occupant.queue === own) ||
        b.amount - a.amount ||
        compareText(a.occupant.id, b.occupant.id),
    );
  const seen = holding.filter(({ occupant }) => occupant.visible).slice(0, MAX_RIVALS_NAMED);
  const rest = holding.filter((each) => !seen.includes(each));
  const sum = totalOf(rest.map(({ amount }) => ({ count: 1, requests: { [resource]: amount } })))[resource] ?? 0;
  return [
    ...seen.map(({ occupant, ...share }) => ({ ...named(occupant), ...share, overtook: overtook(occupant) })),
    ...(rest.length > 0
      ? [
          {
            ...unnamed(rest.length),
            amount: sum,
            borrowing: rest.every((each) => each.borrowing),
            queueBorrowed: null,
            overtook: false,
          },
        ]
      : []),
  ];
}

/** Kueue keeps a Workload's place through a preemption, but not after these. */
const LOSES_ITS_PLACE: readonly (string | null)[] = ['PodsReadyTimeout', 'AdmissionCheck'];

const stampOf = ({ requeuedFor, queuedAt, createdAt }: Contender): Instant =>
  LOSES_ITS_PLACE.includes(requeuedFor) ? queuedAt : createdAt;

/** Kueue's order is by priority and then by age. That of the others rests on plugins, so only age is told. */
export function aheadOf(own: Contender, waiting: readonly Contender[], isKueue: boolean): Rival[] {
  const inOrder = (a: Contender, b: Contender): number =>
    isKueue ? b.priority - a.priority || compareText(stampOf(a), stampOf(b)) : compareText(a.queuedAt, b.queuedAt);
  const ahead = waiting
    .filter((other) => other.id !== own.id && inOrder(other, own) < 0)
    .sort((a, b) => inOrder(a, b) || compareText(a.id, b.id));
  const seen = ahead.filter(({ visible }) => visible).slice(0, MAX_RIVALS_NAMED);
  return [...seen.map(named), ...(ahead.length > seen.length ? [unnamed(ahead.length - seen.length)] : [])];
}
