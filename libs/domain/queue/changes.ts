import { UNDATED } from '../coverage/model.js';
import type { DatedObject, ObjectOf } from '../objects/model.js';
import { orderedJson } from '../order.js';
import { amount, line, listed, type Part, repeated, say } from '../story/words.js';
import { NEVER } from '../time.js';
import type { QueueObject, StoredQuota } from './model.js';
import type { Stretch } from './passage.js';
import type { QueueChange, QueueChangeKind } from './responses.js';
import { quotaKey, standingOf } from './status.js';

export type LocalQueue = ObjectOf<'localQueue'>;
type Told = [QueueChangeKind, Part];

/** How a queue stands, to follow "is". */
export function standingWords({ state, reason, message }: ReturnType<typeof standingOf>): string {
  if (state === 'Open') return 'open';
  if (state === 'Held') return 'on hold: it admits nothing';
  if (state === 'Draining') return 'draining: it admits nothing, and evicts what it had admitted';
  if (state === 'Closed') return `${reason === 'Terminating' ? 'being deleted' : 'closed'}: it admits nothing`;
  return `inactive: ${repeated(message ?? reason ?? 'it gives no reason')}`;
}

const AMOUNTS = {
  nominal: 'quota',
  limit: 'limit',
  guarantee: 'guarantee',
  borrowingLimit: 'borrowing limit',
  lendingLimit: 'lending limit',
} as const;

export const quotaName = ({ flavor, resource }: { flavor?: string | null; resource: string }): string =>
  flavor ? `${resource} in ${flavor}` : resource;

function quotaChanges(before: readonly StoredQuota[] = [], after: readonly StoredQuota[] = []): string[] {
  const [old, now] = [before, after].map((quotas) => new Map(quotas.map((quota) => [quotaKey(quota), quota])));
  return [...new Map([...now!, ...old!])].flatMap(([key, quota]) =>
    (Object.keys(AMOUNTS) as (keyof typeof AMOUNTS)[]).flatMap((field) => {
      const [from, to] = [old!.get(key)?.[field], now!.get(key)?.[field]];
      const spelt = (value: number): string => amount(quota.resource, value);
      const what = `the ${AMOUNTS[field]} of ${quotaName(quota)}`;
      if (from === to) return [];
      if (to === undefined) return `${what}, ${spelt(from!)}, was removed`;
      return from === undefined
        ? `${what} was set to ${spelt(to)}`
        : `${what} went from ${spelt(from)} to ${spelt(to)}`;
    }),
  );
}

function settingChanges(before: QueueObject, after: QueueObject): Part[] {
  const above = after.type === 'clusterQueue' ? 'cohort' : 'parent queue';
  // Volcano's controller files a new queue under the root.
  const filed = after.type === 'volcanoQueue' && before.parent === undefined && after.parent === 'root';
  return [
    before.parent !== after.parent &&
      !filed &&
      (after.parent ? `it joined the ${above} ${after.parent}` : `it left the ${above} ${before.parent}`),
    before.strategy !== after.strategy && `its strategy became ${after.strategy ?? 'the default'}`,
    orderedJson(before.preemption) !== orderedJson(after.preemption) && 'its rules for preemption changed',
  ].filter(Boolean);
}

function stateChange(before: QueueObject | LocalQueue, after: QueueObject | LocalQueue, subject: string): Told[] {
  const [was, is] = [standingOf(before), standingOf(after)];
  const isSame = was.state === is.state && (is.state !== 'Inactive' || was.reason === is.reason);
  return isSame ? [] : [['StateChanged', `${subject} is ${is.state === 'Open' ? 'open again' : standingWords(is)}`]];
}

function changesIn<Kept extends QueueObject | LocalQueue>(
  versions: readonly DatedObject<Kept>[],
  subject: string,
  between: (before: Kept, after: Kept) => Told[],
): QueueChange[] {
  return versions.flatMap(({ object, change, removed, at, timeSource, actor, observations }, index) => {
    const before: Kept | undefined = versions[index - 1]?.object;
    const standing = standingOf(object);
    const stopped = standing.state !== 'Open' && `, and is ${standingWords(standing)}`;
    const told: Told[] = removed
      ? [['Deleted', `${subject} was deleted`]]
      : change === 'created'
        ? [['Created', say`${subject} was created${stopped}`]]
        : change === 'found'
          ? [['Found', say`${subject} was first seen${stopped}`]]
          : before
            ? [...stateChange(before, object, subject), ...between(before, object)]
            : [];
    return told.map(([kind, words]) => ({
      at,
      timeSource,
      kind,
      localQueue: object.type === 'localQueue' ? `${object.namespace}/${object.name}` : null,
      state: removed ? null : standing.state,
      text: line(words).text.replace(/^./, (first) => first.toUpperCase()),
      // A controller that reports a state, as Volcano's does for `vcctl queue operate`, did not choose it.
      actor: change === 'status' || change === 'found' ? null : (actor ?? null),
      observations,
    }));
  });
}

export function queueChangesOf(versions: readonly DatedObject<QueueObject>[]): QueueChange[] {
  return changesIn(versions, 'the queue', (before, after) => {
    // What was cut off is not known to have changed.
    const quotas = (before.truncated ?? after.truncated) ? [] : quotaChanges(before.quotas, after.quotas);
    const parts: [QueueChangeKind, Part[]][] = [
      ['QuotaChanged', quotas],
      ['Reconfigured', settingChanges(before, after)],
    ];
    return parts.filter(([, some]) => some.length > 0).map(([kind, some]) => [kind, listed(some)]);
  });
}

/** Of one LocalQueue, while it fed this ClusterQueue. It cannot be pointed at another, only made anew. */
export function localQueueChangesOf(versions: readonly DatedObject<LocalQueue>[], queue: string): QueueChange[] {
  const own = versions.filter(({ object }) => object.clusterQueue === queue);
  return own[0] ? changesIn(own, `LocalQueue ${own[0].object.namespace}/${own[0].object.name}`, () => []) : [];
}

/** When it admitted nothing, or is known not to have existed. */
export function stopsOf(versions: readonly DatedObject<QueueObject | LocalQueue>[]): Stretch[] {
  const stops = versions.flatMap(({ object, removed, at }, index): Stretch[] =>
    removed || standingOf(object).state !== 'Open' ? [[at, versions[index + 1]?.at ?? NEVER]] : [],
  );
  return versions[0]?.change === 'created' ? [[UNDATED, versions[0].at], ...stops] : stops;
}
