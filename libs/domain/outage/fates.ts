import type { Entry } from '../entry.js';
import { compareText } from '../order.js';
import type { PodSummary } from '../pod/model.js';
import type { Fates, Outage, PodEvent, Resident } from './model.js';
import { endedByRemoval, impairmentOf, isWithin, wholeSecond } from './outages.js';

/** A drain leaves these where they are. A static Pod is owned by its node. */
export const staysWithNode = ({ owner }: PodSummary): boolean => owner?.kind === 'DaemonSet' || owner?.kind === 'Node';

const oldestFirst = (a: PodEvent, b: PodEvent): number =>
  compareText(a.entry.at, b.entry.at) || compareText(a.pod.uid, b.pod.uid);

export function fatesIn(outage: Outage, residents: readonly Resident[]): Fates {
  const drainer = impairmentOf(outage, 'Cordoned')?.actor?.user;
  // With --disable-eviction, kubectl drains by deleting.
  const displaces = ({ kind, actor }: Entry): boolean =>
    kind === 'Evicted' || (kind === 'Terminating' && drainer !== undefined && actor?.user === drainer);
  const fates: Fates = { displaced: [], refusals: [], movable: [] };
  for (const { pod, entries } of residents) {
    const leftAt = entries.find(({ kind }) => kind !== 'EvictionRefused')?.at ?? pod.endedAt;
    if (leftAt !== null && leftAt < wholeSecond(outage.from)) continue;
    const own = entries.filter(({ at }) => isWithin(outage, at));
    const departure = own.find(displaces);
    // A DaemonSet's Pod has nowhere else to go, so it is not missed once its node is gone.
    if (departure && !(staysWithNode(pod) && endedByRemoval(outage))) fates.displaced.push({ pod, entry: departure });
    for (const entry of own) if (entry.kind === 'EvictionRefused') fates.refusals.push({ pod, entry, leftAt });
    if (!staysWithNode(pod) && pod.boundAt! <= outage.from) fates.movable.push({ pod, leftAt });
  }
  fates.displaced.sort(oldestFirst);
  fates.refusals.sort(oldestFirst);
  fates.movable.sort((a, b) => compareText(a.pod.uid, b.pod.uid));
  return fates;
}

/** These evict without anyone draining: the kubelet, the taint manager and the garbage collector. */
const UNASKED = [
  'Evicted',
  'TerminationByKubelet',
  'DeletionByTaintManager',
  'TaintManagerEviction',
  'DeletionByPodGC',
];

export const wasAskedFor = ({ reason = '' }: Entry): boolean => !UNASKED.includes(reason);

/** A cordon alone is no drain. */
export function isDrain(outage: Outage, { displaced, refusals }: Fates): boolean {
  const asked = refusals.length > 0 || displaced.some(({ entry }) => wasAskedFor(entry));
  return asked && impairmentOf(outage, 'Cordoned') !== undefined;
}
