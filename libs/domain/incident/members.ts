// What befell a group befell its members too, and is told once.
import { addSeconds } from '../time.js';
import { NOTABLE_SECONDS, ofType, type Trouble } from './trouble.js';

/** A member beyond `minCount` can go on waiting after its group is bound. */
export function isPartOf({ pod, to }: Trouble<'wait'>, wait: Trouble<'group'>): boolean {
  const endsWith = wait.to === null || (to !== null && to <= addSeconds(wait.to, NOTABLE_SECONDS));
  return endsWith && pod.groupIds.includes(wait.group.id);
}

/** The Pods' waits that are not told as their group's. */
export function podWaitsAmong(troubles: readonly Trouble[]): Trouble<'wait'>[] {
  const groups = ofType(troubles, 'group');
  return ofType(troubles, 'wait').filter(
    (own) => !groups.some((wait) => (wait.notable || !own.notable) && isPartOf(own, wait)),
  );
}

/** Kueue evicts a group as a whole, and that decides whether it was trouble. */
export const isQueueEviction = ({ entry }: Pick<Trouble<'loss'>, 'entry'>): boolean =>
  entry.kind === 'Evicted' && !!entry.reason?.startsWith('WorkloadEvicted');

/** The Pods' losses that are not told as their group's preemption, or its eviction by its queue. */
export function podLossesAmong(troubles: readonly Trouble[]): Trouble<'loss'>[] {
  const stops = ofType(troubles, 'stop');
  return ofType(troubles, 'loss').filter((loss) => {
    const own = stops.filter(({ group }) => loss.groupIds.includes(group.id));
    if (loss.entry.kind === 'Preempted') return !own.some(({ ending }) => ending.reason === 'Preempted');
    return !(isQueueEviction(loss) && own.length > 0);
  });
}
