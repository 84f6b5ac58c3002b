import type { Actor, Entry } from '../entry.js';
import { compareText } from '../order.js';
import { addSeconds, earlier, type Instant, later, NEVER } from '../time.js';
import type { Outage, Overstay } from './model.js';
import { isWithin } from './outages.js';

/** How long after its grace period a Pod may take to go: the kubelet has yet to unmount and to report. */
export const CLEANUP_SECONDS = 30;

type Deletion = Pick<Entry, 'at' | 'gracePeriodSeconds'>;

/** Kueue keeps a group's Pod, once it has ended, until another takes its place. */
export const isKeptOnPurpose = (finalizers: readonly string[] = []): boolean =>
  finalizers.length === 1 && finalizers[0] === 'kueue.x-k8s.io/managed';

/** From when on a Pod that is still there has overstayed. */
export const overdueAt = ({ at, gracePeriodSeconds = 0 }: Deletion, limit: number): Instant =>
  addSeconds(at, gracePeriodSeconds + Math.min(limit, CLEANUP_SECONDS));

/** It is stuck once it has been terminating for the limit, but never while a longer grace period runs. */
export const stuckAt = (deletion: Deletion, limit: number): Instant =>
  later(addSeconds(deletion.at, limit), overdueAt(deletion, limit));

/** Runs of Pods that were stuck at the same time, each with the first to fall due at its head. */
export function stuckTogether(overstays: readonly Overstay[]): Overstay[][] {
  const stuck = overstays.filter(({ dueAt, goneAt }) => (goneAt ?? NEVER) > dueAt);
  const runs: Overstay[][] = [];
  let until = '';
  for (const each of stuck.sort((a, b) => compareText(a.dueAt, b.dueAt) || compareText(a.uid, b.uid))) {
    if (each.askedAt > until) runs.push([]);
    runs.at(-1)!.push(each);
    until = later(until, each.goneAt ?? NEVER);
  }
  return runs;
}

/** Of the actor of a removal. A kubelet or a controller only finishes what another began. */
export const removerOf = ({ user }: Actor = {}): string | null => (user && !user.startsWith('system:') ? user : null);

/** What kept these Pods from going, as a clause. Null if the record does not say. */
export function overstayCause(overstays: readonly Overstay[]): string | null {
  const [{ node, nodeDown, finalizers }, several] = [overstays[0]!, overstays.length > 1];
  const down = overstays.every((each) => each.node === node) ? `node ${node} was` : 'their nodes were';
  const forced = overstays.find(({ remover }) => remover);
  const end = forced ? `; ${forced.remover} forced ${several ? forced.name : 'it'} out in the end` : '';
  if (nodeDown) return `${down} down, so no kubelet could confirm that ${several ? 'they' : 'it'} had stopped${end}`;
  if (finalizers.length === 0) return null;
  return `the finalizer${finalizers.length > 1 ? 's' : ''} ${finalizers.join(', ')} had not been removed${forced ? `, until ${forced.remover} did so` : ''}`;
}

/** Whether the outage is why it was deleted, or why it could not go. */
export const overstayedIn = (outage: Outage, { askedAt, dueAt, nodeDown, goneAt }: Overstay): boolean =>
  isWithin(outage, askedAt) || (nodeDown && isWithin(outage, earlier(dueAt, goneAt ?? NEVER)));
