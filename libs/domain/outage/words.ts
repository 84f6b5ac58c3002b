import { groupBy } from '../collections.js';
import type { NodeEntry } from '../node/model.js';
import { compareText } from '../order.js';
import { heldFor } from '../story/cause-counts.js';
import { podLink } from '../story/name-lookup.js';
import { isWorthTelling } from '../story/outcome-counts.js';
import { by } from '../story/sentences.js';
import { lasting, link, listed, nodeLink, type Part, type Phrase, quoted, say, timed } from '../story/words.js';
import type { Pod } from '../responses.js';
import { plural } from '../text.js';
import { type Instant, NEVER, secondsBetween } from '../time.js';
import type { BudgetChange, BudgetHold, Move, OutageAccount, Suspect, Veto } from './account.js';
import { isDrain } from './fates.js';
import type { Impairment, Overstay } from './model.js';
import { downtimeOf, drainerOf, impairmentOf, isEvicting } from './outages.js';
import { overstayCause } from './overstays.js';

const MAX_IMPAIRMENTS = 5;

/** "Deployment shop/web", or the Pod itself if nothing owns it. */
export const ownerPhrase = (pod: Pick<Pod, 'uid' | 'namespace' | 'name' | 'workload'>): Phrase =>
  pod.workload ? say`${pod.workload.replace('/', ` ${pod.namespace}/`)}` : say`Pod ${podLink(pod)}`;

const shortLink = ({ uid, name }: Pick<Pod, 'uid' | 'name'>): Phrase => link('pod', uid, name);

const nearly = ({ timeSource }: NodeEntry): Part => timeSource === 'estimated' && 'about ';

function cordoner({ actor, added = [] }: NodeEntry): Part {
  const drainer = added.map(drainerOf).find(Boolean);
  return drainer ? ` by ${drainer}` : by(actor);
}

/** To follow the node's name. */
export function impairedWords(kind: Impairment, entry: NodeEntry): Phrase {
  if (entry.kind === 'NodeAdded')
    return say`${kind === 'Down' ? 'was not ready when it was first seen' : 'was cordoned, since a time not on record'}`;
  if (kind === 'Down')
    return say`stopped being ready${entry.message ? ` (${quoted(entry.message)})` : entry.reason && ` (${entry.reason})`}`;
  if (kind === 'Removed') return say`was removed from the cluster${by(entry.actor)}`;
  if (kind === 'Tainted') return say`got the taint ${listed(entry.added!.filter(isEvicting))}${by(entry.actor)}`;
  return say`was ${entry.kind === 'Cordoned' ? 'cordoned' : 'marked for removal'}${cordoner(entry)}`;
}

/** Whoever asked for the evictions, else whoever cordoned. */
export function drainedBy({ outage, fates }: OutageAccount): Part {
  const cordon = impairmentOf(outage, 'Cordoned')!;
  const asker = [...fates.refusals, ...fates.displaced].find(({ entry }) => entry.actor?.user)?.entry.actor;
  return cordon.kind === 'TaintsChanged' || !asker ? cordoner(cordon) : by(asker);
}

/** "ann began to drain node a". */
export function drainStartWords(account: OutageAccount): Phrase {
  const [node, { text }] = [nodeLink(account.outage.node), say`${drainedBy(account)}`];
  if (!text.startsWith(' by ')) return say`The drain of node ${node} began${text && `,${text}`}`;
  return say`${text.slice(' by '.length).replace(/^the /, 'The ')} began to drain node ${node}`;
}

export function downFor({ outage, now }: OutageAccount): string {
  const { from, to, unseen } = downtimeOf(outage)!;
  return `${to === null || unseen ? 'at least ' : ''}${lasting(secondsBetween(from, to ?? now))}`;
}

export type OutageKind = 'Drain' | Impairment;

/** What it was at heart. A node that goes down once it is drained was drained; one that is drained because it is down, down. */
export function kindOfOutage({ outage, fates }: OutageAccount): OutageKind {
  const first = outage.impairments[0]!.kind;
  if (first === 'Down' || !isDrain(outage, fates)) return impairmentOf(outage, 'Down') ? 'Down' : first;
  return 'Drain';
}

/** A saved node holds the time at which its readiness changed, but none for its cordon. */
export const isDated = (kind: Impairment, entry: NodeEntry): boolean => entry.kind !== 'NodeAdded' || kind === 'Down';

export function beginnings({ outage }: OutageAccount): Phrase[] {
  return outage.impairments
    .slice(0, MAX_IMPAIRMENTS)
    .map(
      ({ kind, entry }, index) =>
        say`${index === 0 ? say`Node ${nodeLink(outage.node)}` : 'It'} ${impairedWords(kind, entry)}${isDated(kind, entry) && say`${entry.kind === 'NodeAdded' && ','} at ${nearly(entry)}${timed(entry.firstState?.since ?? entry.at, outage.from)}`}`,
    );
}

/** Why Pods left that no one asked to. */
export function expulsionWords({ outage, moves }: OutageAccount): Part {
  const first = moves.find(({ entry }) => /TaintManager|PodGC/.test(entry.reason ?? ''))?.entry;
  if (!first) return undefined;
  const why =
    first.reason === 'DeletionByPodGC'
      ? 'to delete its Pods'
      : 'to evict the Pods that did not, or no longer, tolerate that';
  return `Kubernetes began ${why} at ${timed(first.at, outage.from)}`;
}

export function refuser({ namespace, budget, inferred, rule }: BudgetHold & { inferred?: boolean }): Phrase {
  if (budget === null) return say`the API server`;
  const notes = [rule, inferred && 'inferred from its selector'].filter(Boolean).join('; ');
  return say`the disruption budget ${namespace}/${budget}${notes && ` (${notes})`}`;
}

export function vetoWords(veto: Veto): Phrase {
  const { refusals, budget, inferred } = veto;
  const pods = [...new Map(refusals.map(({ pod }) => [pod.uid, pod])).values()];
  const times = refusals.reduce((sum, { entry }) => sum + entry.count!, 0);
  const span = times > 1 && say` ${times} times in ${lasting(secondsBetween(veto.from, veto.to))}`;
  const { message } = refusals[0]!.entry;
  const figures = message?.replace(
    /^needs (\d+) healthy pods and has (\d+) currently$/,
    (_, needed: string, had: string) => `it needed ${plural(Number(needed), 'healthy Pod')} and had ${had}`,
  );
  const why = message && !inferred && `: ${budget ? figures : quoted(message)}`;
  return say`${refuser(veto)} refused the eviction of ${listed(pods.map(podLink))}${span}${why}`;
}

export const budgetChangeWords = ({ namespace, budget }: BudgetHold, { rule, actor }: BudgetChange): Phrase =>
  say`The budget ${namespace}/${budget} was ${rule ? `changed to ${rule}` : 'deleted'}${by(actor)}`;

export function suspectWords({ outage, fates }: OutageAccount, suspect: Suspect): Phrase {
  const effect = isDrain(outage, fates)
    ? `, which probably held up the drain for ${lasting(secondsBetween(suspect.from, suspect.to))}`
    : ', so a drain would have been refused';
  return say`${refuser(suspect)} allowed no disruption of ${listed(suspect.pods.map(podLink))}${effect}`;
}

function replacementWords(replacements: readonly Pod[], one: boolean): Phrase {
  const slowest = replacements.reduce((a, b) => (b.minWaitSeconds > a.minWaitSeconds ? b : a));
  const nodes = [...new Set(replacements.flatMap(({ node }) => node ?? []))].sort();
  const wait =
    isWorthTelling(slowest) &&
    `waited ${replacements.length > 1 ? 'up to ' : ''}${lasting(slowest.minWaitSeconds)}${heldFor(slowest)}`;
  const went = nodes.length > 0 && say`went to ${listed(nodes.map(nodeLink))}`;
  if (one) {
    const end = went || (slowest.outcome === 'Pending' ? 'still had no node' : 'never got a node');
    return say`Its replacement ${shortLink(slowest)} ${wait && `${wait}, and `}${end}`;
  }
  const unbound = replacements.filter(({ node }) => node === null).length;
  const end =
    unbound === 0
      ? went
      : say`${went && say`${replacements.length - unbound} ${went} and `}${went ? unbound : 'all'} got no node`;
  return say`${plural(replacements.length, 'replacement')} ${wait ? `${wait}${unbound ? '; ' : ', and '}` : unbound > 0 && 'followed: '}${end}`;
}

/** One phrase for each workload, those whose replacements waited longest first. */
export function moveWords(moves: readonly Move[]): Phrase[] {
  const waited = (own: readonly Move[]): number =>
    Math.max(
      ...own.map(({ replacement }) => (replacement && isWorthTelling(replacement) ? replacement.minWaitSeconds : 0)),
    );
  return [...groupBy(moves, ({ pod }) => ownerPhrase(pod).text).values()]
    .sort((a, b) => waited(b) - waited(a))
    .map((own) => {
      const { pod } = own[0]!;
      if (!pod.workload) return say`${ownerPhrase(pod)}${pod.scheduler !== null && ' had no controller to replace it'}`;
      const replacements = own.flatMap(({ replacement }) => replacement ?? []);
      const lost = say`${ownerPhrase(pod)} lost ${own.length > 1 ? plural(own.length, 'Pod') : shortLink(pod)}`;
      return replacements.length > 0 ? say`${lost}. ${replacementWords(replacements, own.length === 1)}` : lost;
    });
}

export function overstayWords(overstays: readonly Overstay[], now: Instant): Phrase {
  const longest = Math.max(...overstays.map(({ askedAt, goneAt }) => secondsBetween(askedAt, goneAt ?? now)));
  const open = overstays.some(({ goneAt }) => goneAt === null);
  const cause = overstayCause(overstays);
  const span = `${overstays.length > 1 ? 'up to ' : ''}${lasting(longest)}`;
  return say`${listed(overstays.map(podLink))} ${open ? 'had' : ''}${open ? ' been' : overstays.length > 1 ? 'were' : 'was'} terminating for ${span}${open && ' when last seen'}${cause && `: ${cause}`}`;
}

/** Those that were still on the node when the outage ended, or are now. */
export const stayers = ({ outage, fates }: OutageAccount): OutageAccount['fates']['movable'] =>
  fates.movable.filter(
    ({ pod, leftAt }) =>
      (leftAt === null || leftAt > (outage.to ?? NEVER)) && !fates.displaced.some((each) => each.pod.uid === pod.uid),
  );

/** To follow the node's name: what a change that lifted an impairment did. */
export function restoredWords({ kind, actor, removed = [] }: NodeEntry): Phrase {
  if (kind === 'ReadinessChanged') return say`was ready again`;
  if (kind === 'TaintsChanged') return say`had the taint ${listed(removed)} removed${by(actor)}`;
  return say`was ${kind === 'NodeRemoved' ? 'removed from the cluster' : 'uncordoned'}${by(actor)}`;
}

/** The changes that lifted its impairments, oldest first. */
export function restorations({ outage: { impairments } }: OutageAccount): NodeEntry[] {
  const lifts = impairments
    .slice(0, MAX_IMPAIRMENTS)
    .flatMap(({ kind, liftedBy }) => (kind !== 'Removed' && liftedBy) || []);
  return [...new Map(lifts.map((entry) => [entry.id, entry])).values()].sort((a, b) => compareText(a.at, b.at));
}

export function endWords(account: OutageAccount): Part[] {
  const { node, from, to } = account.outage;
  const { kind, entry: first } = account.outage.impairments[0]!;
  const later = (at: Instant, before: string, after = ''): Part =>
    isDated(kind, first) && `, ${before}${lasting(secondsBetween(from, at))}${after}`;
  const ends = restorations(account).map(
    (entry) => say`${restoredWords(entry)} at ${nearly(entry)}${timed(entry.at, from)}${later(entry.at, 'after ')}`,
  );
  if (to === null) ends.push(say`was not back in service by the end of the record${later(account.now, '', ' later')}`);
  return ends.map((words, index) => say`${index === 0 ? say`Node ${nodeLink(node)}` : 'It'} ${words}`);
}
