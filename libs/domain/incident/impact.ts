import { groupBy } from '../collections.js';
import type { Group } from '../group/responses.js';
import { downtimeOf } from '../outage/outages.js';
import { downFor, kindOfOutage, overstayWords, ownerPhrase } from '../outage/words.js';
import { isOutOfSight } from '../pod/wait.js';
import type { Pod } from '../responses.js';
import { isWorthTelling } from '../story/outcome-counts.js';
import { capital, joined, lasting, listed, nodeLink, type Part, type Phrase, say } from '../story/words.js';
import { plural } from '../text.js';
import { NEVER, secondsBetween } from '../time.js';
import type { Shortfall } from '../workload/model.js';
import { workloadName } from '../workload/names.js';
import type { Case } from './cases.js';
import { groupImpact } from './groups.js';
import { groupPhrase } from '../story/group-name.js';
import { podLossesAmong, podWaitsAmong } from './members.js';
import { ofType, type Trouble } from './trouble.js';
import { topWorkload } from './troubles.js';

const MAX_SUFFERERS = 5;

/** A workload, a group or a Pod that has neither, with its troubles. */
export interface Sufferer {
  name: Phrase;
  troubles: Trouble[];
}

function suffererOf(trouble: Trouble, groups: ReadonlyMap<string, Group>): Phrase | undefined {
  if ('course' in trouble) return say`${workloadName(trouble.course.workload)}`;
  if ('group' in trouble) return trouble.notable ? groupPhrase(trouble.group) : undefined;
  if (trouble.type === 'wait' && !isWorthTelling(trouble.pod)) return undefined;
  const ids = trouble.type === 'wait' ? trouble.pod.groupIds : trouble.type === 'loss' ? trouble.groupIds : [];
  const group = ids.map((id) => groups.get(id)).find(Boolean);
  if (group) return groupPhrase(group);
  const pod = trouble.type === 'overstay' ? trouble.overstay : 'pod' in trouble ? trouble.pod : undefined;
  return pod && ownerPhrase({ ...pod, workload: topWorkload(pod) });
}

/** Those that suffered longest first. */
export function sufferersOf({ troubles, now }: Case): Sufferer[] {
  const groups = new Map(
    troubles.flatMap((each) => ('group' in each && each.notable ? [[each.group.id, each.group]] : [])),
  );
  const named = troubles.flatMap((trouble) => {
    const name = suffererOf(trouble, groups);
    return name ? { name, trouble } : [];
  });
  const longest = (own: readonly Trouble[]): number =>
    own.reduce((most, { from, to }) => Math.max(most, secondsBetween(from, to ?? now)), 0);
  return [...groupBy(named, ({ name }) => name.text).values()]
    .map((own) => ({ name: own[0]!.name, troubles: own.map(({ trouble }) => trouble) }))
    .sort((a, b) => Math.round(longest(b.troubles)) - Math.round(longest(a.troubles)));
}

/** Nobody counts a Job's ready Pods. */
export const keepsReplicas = ({ course }: Trouble<'shortfall'>): boolean => !course.workload.kind.endsWith('Job');

function shortWords(shortfalls: readonly Shortfall[]): Part {
  const worst = shortfalls.toSorted(
    (a, b) => b.missing * b.standstill.seconds - a.missing * a.standstill.seconds || b.seconds - a.seconds,
  )[0];
  if (!worst || worst.desired === null) return undefined;
  const { missing, ready, desired, standstill, rollout } = worst;
  const span = `${standstill.to === null ? 'at least ' : ''}${lasting(standstill.seconds)}`;
  if (missing > 0) return `had ${ready} of ${plural(desired, 'Pod')} ready for ${span}`;
  return rollout && `was stuck in a rollout for ${span} while its old Pods served`;
}

function waitWords(pods: readonly Pod[], bare: boolean): Part {
  const [longest] = pods.toSorted((a, b) => b.minWaitSeconds - a.minWaitSeconds);
  if (!longest) return undefined;
  const fates = [
    [pods.filter((pod) => pod.outcome === 'Pending' && !isOutOfSight(pod)), 'still pending'],
    [pods.filter(isOutOfSight), 'pending when last seen'],
    [pods.filter(({ outcome }) => outcome === 'Cancelled'), 'deleted with no node'],
  ] as const;
  const notes = fates.map(
    ([some, words]) => some.length > 0 && say`${some.length < pods.length && `${some.length} `}${words}`,
  );
  const bound = pods.length > 1 ? 'up to ' : longest.waitSeconds === null ? 'at least ' : '';
  const note = joined(notes, ', ').text;
  return say`${!bare && `${plural(pods.length, 'Pod')} `}waited ${bound}${lasting(longest.minWaitSeconds)} for a node${note && ` (${note})`}`;
}

const LOST = { Preempted: 'preempted', Rejected: 'rejected by the kubelet', Terminating: 'deleted' } as Record<
  string,
  string
>;

function failureWords({ ending: { job, reason } }: Trouble<'failure'>): string {
  if (reason === 'ProgressDeadlineExceeded') return `reported ${reason}`;
  return job ? `had a Job fail with ${reason}` : `failed with ${reason}, and left its work undone`;
}

function suffering({ name, troubles }: Sufferer, { root }: Case): Phrase | undefined {
  const bare = name.links[0]?.type === 'pod';
  const losses = groupBy(podLossesAmong(troubles), ({ entry }) => LOST[entry.kind] ?? 'evicted');
  const refused = ofType(troubles, 'holdup').find(({ cause }) => cause.pods === 0);
  const unstarted = ofType(troubles, 'holdup').find(({ cause }) => cause.pods > 0);
  const short = shortWords(
    ofType(troubles, 'shortfall')
      .filter(keepsReplicas)
      .map(({ shortfall }) => shortfall),
  );
  // Where they are not the root, one sentence tells of all that were stuck.
  const stuck = root.type === 'overstay' ? ofType(troubles, 'overstay').length : 0;
  const [first, ...others] = [
    listed([...losses].map(([how, { length }]) => (bare ? `was ${how}` : `had ${plural(length, 'Pod')} ${how}`))).text,
    short,
    !short && refused && 'could not create Pods',
    !short && unstarted && `had ${plural(unstarted.cause.pods, 'Pod')} that did not get ready`,
    stuck > 0 && (bare ? 'was stuck terminating' : `had ${plural(stuck, 'Pod')} stuck terminating`),
    ...groupImpact(troubles),
    ...new Set(ofType(troubles, 'failure').map(failureWords)),
  ].filter(Boolean);
  const waits = waitWords(
    podWaitsAmong(troubles).map(({ pod }) => pod),
    bare,
  );
  if (!first) return waits ? capital(say`${name}${bare ? '' : ':'} ${waits}`) : undefined;
  const clauses = [first, ...others.map((clause) => say`it ${clause}`), waits && say`${bare && 'it '}${waits}`];
  return say`${capital(name)} ${joined(clauses, '; ')}`;
}

function outageImpact({ account }: Trouble<'outage'>): Part {
  const { outage, fates, vetoes } = account;
  const down = downtimeOf(outage);
  const held = Math.max(0, ...vetoes.map(({ from, to }) => secondsBetween(from, to)));
  if (!down || kindOfOutage(account) === 'Drain')
    return held >= 1 && say`The drain of ${nodeLink(outage.node)} was held up for ${lasting(held)}`;
  const there = fates.movable.filter(({ leftAt }) => (leftAt ?? NEVER) > down.from).length;
  return say`Node ${nodeLink(outage.node)} was down for ${downFor(account)}${there > 0 && `, with ${plural(there, 'Pod')} on it`}`;
}

/** Sentences, with no full stops. */
export function impactOf(found: Case): Part[] {
  const { troubles, now } = found;
  const outages = ofType(troubles, 'outage').map(outageImpact).filter(Boolean);
  const suffered = sufferersOf(found).flatMap((sufferer) => suffering(sufferer, found) ?? []);
  const overstays = ofType(troubles, 'overstay').map(({ overstay }) => overstay);
  const more = (count: number, noun: string): Part =>
    count > 0 && `${plural(count, `more ${noun}`)} ${count > 1 ? 'were' : 'was'} affected too`;
  return [
    ...outages.slice(0, MAX_SUFFERERS),
    more(outages.length - MAX_SUFFERERS, 'node'),
    ...suffered.slice(0, MAX_SUFFERERS),
    more(suffered.length - MAX_SUFFERERS, 'workload'),
    overstays.length > 0 && found.root.type !== 'overstay' && overstayWords(overstays, now),
  ].filter(Boolean);
}
