import type { NodeEntry } from '../node/model.js';
import { addSeconds, type Instant, NEVER } from '../time.js';
import type { Impairment, Outage } from './model.js';

/** The changes that can begin or end an outage. */
export const OUTAGE_ENTRY_KINDS = [
  'NodeAdded',
  'NodeRemoved',
  'Cordoned',
  'Uncordoned',
  'TaintsChanged',
  'ReadinessChanged',
] as const;

const DRAINERS = new Map([
  ['ToBeDeletedByClusterAutoscaler', 'the cluster autoscaler'],
  ['karpenter.sh/disrupted', 'Karpenter'],
  ['karpenter.sh/disruption', 'Karpenter'],
]);

/** Kubernetes adds these to a node that is not ready, so they are no reason of their own. */
const FOLLOWS_READINESS = /^node\.kubernetes\.io\/(?:not-ready|unreachable)[=:]/;

/** The garbage collector waits 40 s before it deletes the Pods of a node that is gone, and looks every 20 s. */
const COLLECTED_WITHIN_SECONDS = 180;

/** Who drains a node by this taint. */
export const drainerOf = (taint: string): string | undefined => DRAINERS.get(taint.split(/[=:]/)[0]!);

export const isEvicting = (taint: string): boolean => taint.endsWith(':NoExecute') && !FOLLOWS_READINESS.test(taint);

function taintImpairments(taints: readonly string[] = []): [string, Impairment][] {
  return taints.flatMap((taint): [string, Impairment][] =>
    drainerOf(taint) ? [[taint, 'Cordoned']] : isEvicting(taint) ? [[taint, 'Tainted']] : [],
  );
}

/** What an entry brings, each under the key by which a later one lifts it. */
function brought({ kind, ready, added, firstState }: NodeEntry): [string, Impairment][] {
  const found = kind === 'TaintsChanged' ? taintImpairments(added) : [];
  if (kind === 'Cordoned' || firstState?.cordoned) found.push(['cordon', 'Cordoned']);
  if ((kind === 'ReadinessChanged' && ready === false) || firstState?.ready === false) found.push(['ready', 'Down']);
  return found;
}

function lifted({ kind, ready, removed = [] }: NodeEntry): readonly string[] {
  if (kind === 'Uncordoned') return ['cordon'];
  return kind === 'TaintsChanged' ? removed : kind === 'ReadinessChanged' && ready ? ['ready'] : [];
}

/** `entries` are one node's, in order. */
export function outagesOf(cluster: string, node: string, entries: readonly NodeEntry[]): Outage[] {
  const outages: Outage[] = [];
  const standing = new Map<string, Impairment>();
  for (const entry of entries) {
    const gone = entry.kind === 'NodeRemoved';
    const impairments = gone && standing.size === 0 ? [['', 'Removed'] as const] : brought(entry);
    if (standing.size === 0) {
      if (impairments.length === 0) continue;
      outages.push({
        cluster,
        node,
        from: entry.firstState?.since ?? entry.at,
        to: null,
        impairments: [],
        entries: [],
      });
    }
    const outage = outages.at(-1)!;
    outage.entries.push(entry);
    for (const [key, kind] of impairments) {
      if (![...standing.values()].includes(kind)) outage.impairments.push({ kind, entry, liftedBy: null });
      standing.set(key, kind);
    }
    for (const key of lifted(entry)) standing.delete(key);
    if (gone) standing.clear();
    for (const each of outage.impairments) if (![...standing.values()].includes(each.kind)) each.liftedBy ??= entry;
    if (standing.size === 0) outage.to = entry.at;
  }
  return outages;
}

export const impairmentOf = ({ impairments }: Outage, kind: Impairment): NodeEntry | undefined =>
  impairments.find((each) => each.kind === kind)?.entry;

/** The first stretch in which it was not ready. With `unseen`, that may have begun earlier. */
export function downtimeOf({
  impairments,
}: Outage): { from: Instant; to: Instant | null; unseen: boolean } | undefined {
  const { entry, liftedBy } = impairments.find(({ kind }) => kind === 'Down') ?? {};
  return (
    entry && { from: entry.firstState?.since ?? entry.at, to: liftedBy?.at ?? null, unseen: entry.kind === 'NodeAdded' }
  );
}

export const endedByRemoval = ({ entries }: Outage): boolean => entries.at(-1)!.kind === 'NodeRemoved';

/** Pods are dated in whole seconds. */
export const wholeSecond = (at: Instant): Instant => `${at.slice(0, 19)}.000000Z`;

/** Until when what happens to the node's Pods is its doing. */
export function reachOf(outage: Outage): Instant {
  if (outage.to === null) return NEVER;
  return endedByRemoval(outage) ? addSeconds(outage.to, COLLECTED_WITHIN_SECONDS) : outage.to;
}

export const isWithin = (outage: Outage, at: Instant): boolean =>
  at >= wholeSecond(outage.from) && at <= reachOf(outage);
