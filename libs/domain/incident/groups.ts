// What an incident says of its groups.
import { groupBy } from '../collections.js';
import type { Explanation } from '../explanation/responses.js';
import type { GroupCause } from '../gang/causes.js';
import type { ResourceHours } from '../group/model.js';
import type { Group } from '../group/responses.js';
import { ownerPhrase } from '../outage/words.js';
import type { Pod } from '../responses.js';
import { exitWords, preemptorOf } from '../story/causes.js';
import { endingWords, hoursOf } from '../story/generations.js';
import { leadingCause } from '../story/group-headline.js';
import { groupPhrase } from '../story/group-name.js';
import type { StoryLine } from '../story/responses.js';
import { groupCause } from '../story/sentences.js';
import { capital, joined, lasting, line, type Part, type Phrase, say, timed } from '../story/words.js';
import { plural } from '../text.js';
import { secondsBetween } from '../time.js';
import { PROMPT } from '../wait/model.js';
import { runsAsJob } from '../workload/job-groups.js';
import { type Case, MAX_SENTENCES } from './cases.js';
import { isOpenEnded } from './group-troubles.js';
import type { Insight } from './insight.js';
import { isPartOf, podLossesAmong } from './members.js';
import type { IncidentWorkload } from './model.js';
import { NOTABLE_SECONDS, ofType, type Trouble } from './trouble.js';

/** Each may cost a replay of the cluster. */
const MAX_EXPLAINED = 3;
const MAX_CLAUSE_LENGTH = 120;
/** Kueue says "reclamation" of its victim, and Volcano "reclaim" of each Pod. */
const RECLAIM = /reclamation within the cohort|because of reclaim/;

export function jobOf({ job, namespace }: Group): IncidentWorkload | undefined {
  return job && runsAsJob(job.kind) ? { namespace, kind: job.kind, name: job.name } : undefined;
}

const notable = <Type extends 'group' | 'stop'>(troubles: readonly Trouble[], type: Type): Trouble<Type>[] =>
  ofType(troubles, type).filter((each) => each.notable);

/** The root's, and then the longest of other groups. A preemptor's wait is told by its preemption. */
export function waitsToExplain({ troubles, root }: Case): Trouble<'group'>[] {
  const preemptors = new Set(ofType(troubles, 'stop').flatMap(({ ending }) => ending.preemptedBy?.uid ?? []));
  const ofPods = ofType(troubles, 'wait').flatMap(({ pod }) => (preemptors.has(pod.uid) ? pod.groupIds : []));
  const rank = (each: Trouble<'group'>): number => (each === root ? Infinity : each.generation.queueLatencySeconds);
  const waits = notable(troubles, 'group')
    .filter((each) => each === root || !(preemptors.has(each.group.uid ?? '') || ofPods.includes(each.group.id)))
    .sort((a, b) => rank(b) - rank(a));
  const chosen = [...groupBy(waits, ({ group }) => group.id).values()]
    .slice(0, MAX_EXPLAINED)
    .map(([longest]) => longest);
  return ofType(troubles, 'group').filter((each) => chosen.includes(each));
}

/** Whether what is said of its group says why this Pod waited. */
export function isToldByGroup(pod: Pod | undefined, found: Case, told: Insight['groupExplanations']): boolean {
  const own = ofType(found.troubles, 'wait').find((each) => each.pod === pod);
  const waits = notable(found.troubles, 'group').filter(({ group }) => pod?.groupIds.includes(group.id));
  if (!own || !waits.some((wait) => isPartOf(own, wait))) return false;
  const explained = waits.flatMap(({ id }) => told.get(id) ?? []);
  return explained.length === 0 ? found.root.type === 'stop' : explained.some(leadingCause);
}

/** KAI names its preemptor only in words. */
function preemptorPhrase({ ending }: Trouble<'stop'>, { preemptors, nameLookup }: Insight): Phrase | undefined {
  const known = preemptors.get(ending.preemptedBy?.uid ?? '');
  if (known) return 'groupIds' in known ? ownerPhrase(known) : groupPhrase(known);
  const named =
    !ending.preemptedBy &&
    ending.reason === 'Preempted' &&
    preemptorOf({ message: ending.message ?? undefined }, nameLookup);
  return named ? say`${named}` : undefined;
}

function isReclaim({ ending, group }: Trouble<'stop'>, troubles: readonly Trouble[]): boolean {
  const own = ofType(troubles, 'loss').filter(({ groupIds }) => groupIds.includes(group.id));
  return [ending.message, ...own.map(({ entry }) => entry.message)].some((message) => RECLAIM.test(message ?? ''));
}

/** To follow the group's name, without its preemptor. */
function stopped({ ending, generation: { failedMember, state }, retry }: Trouble<'stop'>): Phrase {
  const member = failedMember ? `its member ${failedMember.name}` : 'a member';
  if (ending.reason === 'MemberFailed')
    return retry ? say`had ${member} fail` : say`failed${failedMember && ` with ${member}`}`;
  if (ending.reason === 'Deleted') return say`${failedMember && state === 'Failed' ? `had ${member}` : 'was'} deleted`;
  return endingWords({ ...ending, preemptedBy: null }, null, new Map());
}

export function stopWords(stop: Trouble<'stop'>, insight: Insight): Phrase {
  const preemptor = preemptorPhrase(stop, insight);
  return say`${groupPhrase(stop.group)} ${stopped(stop)}${preemptor && say` by ${preemptor}`}`;
}

function preemptionCause(stop: Trouble<'stop'>, { troubles }: Case, insight: Insight): Phrase {
  const { group, ending, generation } = stop;
  const known = insight.preemptors.get(ending.preemptedBy?.uid ?? '');
  const who =
    preemptorPhrase(stop, insight) ?? (ending.preemptedBy && 'a workload that is not on record or not yours to see');
  const reclaim = isReclaim(stop, troubles);
  const ranked =
    !reclaim && typeof known?.priority === 'number' && group.priority !== null && known.priority > group.priority;
  const lender = known && 'queue' in known && known.queue;
  const why = reclaim
    ? say`, to take back the quota that ${generation.queue ? `its queue ${generation.queue}` : 'it'} had borrowed${lender && ` from queue ${lender}`}`
    : ranked && `, whose priority is ${known.priority} against its ${group.priority}`;
  const inferred = ending.preemptedBy?.inferred && ' (inferred from a nomination to its node)';
  return say`${capital(groupPhrase(group))} was preempted${who && say` by ${who}`}${why}${inferred}`;
}

function stopCause(stop: Trouble<'stop'>, found: Case, insight: Insight): Part {
  const { ending, generation, group } = stop;
  if (ending.reason === 'Preempted') return preemptionCause(stop, found, insight);
  // A member's eviction is told with its evictor, and a Job's failure by the Job.
  if (ending.reason === 'Evicted' && podLossesAmong(found.troubles).some(({ groupIds }) => groupIds.includes(group.id)))
    return undefined;
  if (found.root.type === 'failure' && !stop.retry) return undefined;
  const { lastFailure } = insight;
  const exit = lastFailure && lastFailure.pod.uid === generation.failedMember?.uid && exitWords(lastFailure.entry);
  return say`${capital(stopWords(stop, insight))}${exit && ` (${exit})`}`;
}

function waitCause({ id, group, reason }: Trouble<'group'>, found: Case, { groupExplanations }: Insight): Part {
  const told = groupExplanations.get(id);
  // Where the group's explanation has nothing better, that of a member follows.
  const { witness } = found;
  const byMember = witness?.groupIds.includes(group.id) && witness.blocker && witness.minWaitSeconds >= NOTABLE_SECONDS;
  const cause = leadingCause(told)?.message ?? (!byMember && (told?.cause?.message ?? (reason && groupCause(reason))));
  return cause && say`${capital(groupPhrase(group))} waited: ${cause}`;
}

/** Of the member that the nodes could not take, if the incident begins with its group's wait for them. */
export function unplacedOf({ root }: Case, { groupExplanations }: Insight): Explanation | undefined {
  const told = root.type === 'group' ? groupExplanations.get(root.id) : undefined;
  return leadingCause(told)?.kind === 'Nodes' ? told!.placement?.next : undefined;
}

/** In the order in which they happened, each once. */
export function groupCauses(found: Case, insight: Insight): Phrase[] {
  const stops = notable(found.troubles, 'stop').slice(0, MAX_SENTENCES);
  const waits = waitsToExplain(found);
  const closest = unplacedOf(found, insight)?.story.sections.find(({ topic }) => topic === 'closest');
  const told = found.troubles.flatMap((each): Part[] => {
    if (each.type === 'stop') return [stops.includes(each) && stopCause(each, found, insight)];
    if (each.type !== 'group' || !waits.includes(each)) return [];
    return [waitCause(each, found, insight), each === found.root && closest?.lines.at(-1)];
  });
  const sentences = told.flatMap((part) => (part ? say`${part}` : []));
  return [...new Map(sentences.map((each) => [each.text, each])).values()];
}

/** To follow "waited". */
export function shortCause({ kind, queue, message }: GroupCause): string {
  const where = queue ? `queue ${queue}` : 'its queue';
  if (kind === 'QuotaInUse') return ` for quota in ${where}`;
  if (kind === 'OverQuota') return ` for more quota than ${where} can give`;
  if (kind === 'Behind') return ` behind others in ${where}`;
  if (message.length <= MAX_CLAUSE_LENGTH) return `: ${message}`;
  return kind === 'Nodes' || kind === 'ClusterFull' ? ' for room on the nodes' : '';
}

function named(troubles: readonly Trouble<'group' | 'stop'>[]): Phrase {
  const [first, ...others] = new Map(
    troubles.map(({ group }) => [groupPhrase(group).text, groupPhrase(group)]),
  ).values();
  return say`${first}${others.length > 0 && ` and ${plural(others.length, 'other')}`}`;
}

/** `ofMember` is what a member's explanation says, to follow "waited". */
export function groupWaitTitle(
  { troubles }: Case,
  root: Trouble<'group'>,
  { groupExplanations }: Insight,
  ofMember?: string,
): Phrase {
  const cause = leadingCause(groupExplanations.get(root.id));
  const why = cause ? shortCause(cause) : ofMember || (root.reason && `: ${groupCause(root.reason)}`);
  return say`${named([root, ...notable(troubles, 'group')])} waited${why}`;
}

export function stopTitle({ troubles }: Case, root: Trouble<'stop'>, insight: Insight): Phrase {
  const preemptor = preemptorPhrase(root, insight);
  const like = notable(troubles, 'stop').filter(
    ({ group, ending }) => group.id === root.group.id && ending.reason === root.ending.reason,
  );
  const times = like.length > 1 && `, after ${plural(like.length - 1, 'attempt')} that ended alike`;
  if (!preemptor || !root.ending.preemptedBy) return say`${stopWords(like.at(-1) ?? root, insight)}${times}`;
  const victims = notable(troubles, 'stop').filter((each) => preemptorPhrase(each, insight)?.text === preemptor.text);
  return say`${preemptor} ${isReclaim(root, troubles) ? 'reclaimed its quota from' : 'preempted'} ${named([root, ...victims])}`;
}

const hours = (all: ResourceHours): string => hoursOf(all.gpuHours > 0 ? { ...all, coreHours: 0 } : all).text;

/** Clauses to follow the name of one job or group, whose troubles these are. */
export function groupImpact(troubles: readonly Trouble[]): Part[] {
  const [waits, stops] = [notable(troubles, 'group'), notable(troubles, 'stop')];
  // A job that one system admits and another places waits in both groups at once.
  const sums = [...groupBy(waits, ({ group }) => group.id).values()].map((own) =>
    own.reduce((sum, { generation }) => sum + generation.queueLatencySeconds, 0),
  );
  const open = waits.some(
    ({ to, group, generation }) => to === null || group.lastSeenAt !== null || isOpenEnded(generation),
  );
  const longest = Math.max(0, ...sums);
  const span = open && longest < 1 ? 'for an unknown time' : `${open ? 'at least ' : ''}${lasting(longest)}`;
  const lost = (unit: keyof ResourceHours): number =>
    stops.reduce((sum, { generation }) => sum + generation.lost[unit], 0);
  const [work, idle] = [
    hours({ gpuHours: lost('gpuHours'), coreHours: lost('coreHours') }),
    stops[0] && hours(stops[0].group.idle),
  ];
  // The Job's own failure says more than its group's.
  const told = ofType(troubles, 'failure').length > 0 ? stops.filter(({ retry }) => retry) : stops;
  const fates = [
    ...groupBy(told, (stop) => stopped({ ...stop, generation: { ...stop.generation, failedMember: null } }).text),
  ];
  return [
    fates.length > 0 &&
      joined(
        fates.map(([fate, { length }]) => `${fate}${length > 1 ? ` (${length} times)` : ''}`),
        ', and then ',
      ),
    work && `lost ${work} of work`,
    waits.length > 0 && `waited ${span} to be placed`,
    idle && `held ${idle} idle in all while too few members had nodes`,
  ];
}

export function groupWaitLines({ group, generation, from, notable: long }: Trouble<'group'>): StoryLine[] {
  const { admittedAt, boundAt, estimated } = generation;
  const [who, again] = [capital(groupPhrase(group)), generation.generation > 1 && ' again'];
  const held = admittedAt && secondsBetween(from, admittedAt) >= PROMPT;
  return [
    ...(long ? [line(say`${who} began to wait${again}`, { at: from })] : []),
    ...(held ? [line(say`${who} was admitted${again}`, { at: admittedAt })] : []),
    ...(boundAt
      ? [line(say`${who} was bound${again}`, { at: boundAt, estimated: estimated.includes('boundAt') })]
      : []),
  ];
}

/** How the last of a group's troubles ended. */
export function groupOutcome({ troubles, from }: Case, group: Group): Part {
  const own = troubles.filter((each) => 'group' in each && each.group.id === group.id) as Trouble<'group' | 'stop'>[];
  const latest = Math.max(...own.map(({ generation }) => generation.generation));
  const last = own.filter(({ generation }) => generation.generation === latest);
  const [who, [stop]] = [capital(groupPhrase(group)), ofType(last, 'stop')];
  if (stop?.notable && !stop.retry) return 'None. No further attempt is on record';
  if (stop) return say`${who} ${stopped(stop)} (${timed(stop.from, from)})`;
  const { boundAt } = last[0]!.generation;
  return boundAt && say`${who} was bound${latest > 1 && ' again'} (${timed(boundAt, from)})`;
}
