// What set an incident off, what ended it, and what happened in between.
import { groupBy } from '../collections.js';
import type { Trigger, Turn } from '../explanation/responses.js';
import { compareText } from '../order.js';
import * as outages from '../outage/words.js';
import type { Pod } from '../responses.js';
import { inOrder } from '../story/folds.js';
import { podLink } from '../story/name-lookup.js';
import type { StoryLine } from '../story/responses.js';
import { podDid, when } from '../story/sentences.js';
import { capital, joined, line, nodeLink, type Part, say, shortened, timed } from '../story/words.js';
import { plural } from '../text.js';
import { addSeconds, earlier, type Instant } from '../time.js';
import type { WorkloadChange } from '../workload/model.js';
import { workloadName } from '../workload/names.js';
import type { Case } from './cases.js';
import { groupOutcome, groupWaitLines, stopWords, unplacedOf } from './groups.js';
import { podLossesAmong, podWaitsAmong } from './members.js';
import type { Insight } from './insight.js';
import { keepsReplicas, sufferersOf } from './impact.js';
import { ofType, type Trouble } from './trouble.js';

const MAX_TIMELINE_LINES = 14;
const MAX_CHANGES = 3;
/** A change of a workload this soon before its trouble is taken to have set it off. */
const JUST_BEFORE_SECONDS = 60;

type Change = Pick<Trigger | WorkloadChange, 'at' | 'estimated' | 'message'>;

const lineOf = ({ at, estimated, message }: Change): StoryLine => line(message, { at, estimated });

/** The incident's cause tells of its own preemptions and evictions. A turn's "It" is the Pod that was explained. */
function turnLines({ troubles }: Case, pod: Pod | undefined, turn: Turn | null | undefined): StoryLine[] {
  const told = troubles.some(({ type }) => type === 'loss' || type === 'stop') ? ['Preemption', 'Eviction'] : [];
  // That is only how Kueue admits and evicts a Job.
  if (troubles.some((each) => 'group' in each && each.group.system === 'kueue')) told.push('Suspended', 'Resumed');
  return (turn ? [turn, ...turn.related] : [])
    .filter(({ kind }) => !told.includes(kind))
    .map((change) =>
      lineOf({
        ...change,
        message: change.message.replace(/^(?:The Pod|It(s?)) /, (said, own = '') =>
          pod ? `${podLink(pod).text}${own && "'s"} ` : said,
        ),
      }),
    );
}

const distinct = (lines: readonly StoryLine[]): StoryLine[] => [
  ...new Map(lines.map((each) => [each.text, each])).values(),
];

/** The changes of the workload whose own trouble is at the root. */
const changesOf = ({ root }: Case): WorkloadChange[] => ('course' in root ? root.course.changes : []);

function outageBeginnings({ account }: Trouble<'outage'>): StoryLine[] {
  const { node, impairments } = account.outage;
  const drained = outages.kindOfOutage(account) === 'Drain';
  return impairments
    .filter(({ kind, entry }) => outages.isDated(kind, entry))
    .map(({ kind, entry }) => {
      const begins = drained && kind === 'Cordoned' && entry.kind !== 'NodeAdded';
      const words = begins
        ? outages.drainStartWords(account)
        : say`Node ${nodeLink(node)} ${outages.impairedWords(kind, { ...entry, message: undefined, reason: undefined })}`;
      return line(words, { ...when(entry), at: entry.firstState?.since ?? entry.at });
    });
}

export function triggersOf(found: Case, insight: Insight): StoryLine[] {
  const { explanation = unplacedOf(found, insight), bystanderExplanation } = insight;
  const { root } = found;
  if (root.type === 'outage') return outageBeginnings(root).slice(0, 1);
  if (explanation?.began && !('course' in root)) {
    const others = turnLines(found, found.bystander, bystanderExplanation?.began).slice(0, 1);
    return distinct([...turnLines(found, found.witness, explanation.began), ...others]);
  }
  if (root.type === 'failure') return [];
  const since = addSeconds(root.from, -JUST_BEFORE_SECONDS);
  const before = changesOf(found).findLast(({ at }) => at >= since && at <= addSeconds(root.from, 1));
  return before ? [lineOf(before)] : [];
}

function outageEndings({ account }: Trouble<'outage'>, end: Instant): StoryLine[] {
  // Removing a node ends nothing, but for the Pods that were stuck on it.
  const freed = outages.kindOfOutage(account) === 'Down' || account.overstays.length > 0;
  const restorations = outages
    .restorations(account)
    .filter(({ kind, at }) => at <= addSeconds(end, 1) && (kind !== 'NodeRemoved' || freed));
  return [
    ...[...account.vetoes, ...account.suspects].flatMap((hold) =>
      hold.changes.map((change) => line(outages.budgetChangeWords(hold, change), { at: change.at })),
    ),
    ...restorations.map((entry) =>
      line(say`Node ${nodeLink(account.outage.node)} ${outages.restoredWords(entry)}`, when(entry)),
    ),
  ];
}

/** The changes that ended it, or a part of it. */
export function resolutionsOf(found: Case, insight: Insight): StoryLine[] {
  const { explanation, bystanderExplanation, quotaChanges, groupExplanations } = insight;
  const { root, troubles, to, witness, bystander } = found;
  const during = ({ at }: Change): boolean =>
    at > addSeconds(root.from, 1) && at <= addSeconds(root.to ?? root.from, 1);
  const ofNodes = ofType(troubles, 'outage').flatMap((each) => outageEndings(each, to ?? found.now));
  const ofWait = (pod: Pod | undefined, ended: Turn | null | undefined): StoryLine[] =>
    ofNodes.length > 0 && ['Uncordoned', 'NodeUp', 'Untainted'].includes(ended?.kind ?? '')
      ? []
      : turnLines(found, pod, ended);
  const quotas = quotaChanges.filter(during);
  const own = root.type === 'holdup' ? (quotas.length > 0 ? quotas : changesOf(found).filter(during)).slice(-1) : [];
  const ofWaits = [...ofWait(witness, explanation?.ended), ...ofWait(bystander, bystanderExplanation?.ended)];
  const ofGroups = ofType(troubles, 'group').flatMap(({ id, generation }) =>
    generation.boundAt ? ofWait(undefined, groupExplanations.get(id)?.ended) : [],
  );
  return inOrder(distinct([...ofNodes.slice(0, MAX_CHANGES), ...ofWaits, ...ofGroups, ...own.map(lineOf)]));
}

/** What became of those that waited, where no change is known to have ended it. */
export function outcomeOf(found: Case, { explanation }: Insight): Part {
  const { to, witness, root } = found;
  if (to === null) {
    const remedies = witness?.outcome === 'Pending' ? (explanation?.remedies ?? []).map(({ message }) => message) : [];
    return say`It was not over by the end of the record${remedies.length > 0 && say`. To place ${podLink(witness!)}: ${joined(remedies.slice(0, MAX_CHANGES), '; or ')}`}`;
  }
  if (root.type === 'failure')
    return root.ending.reason !== 'ProgressDeadlineExceeded' && 'None. A Job that has failed does not try again';
  if ('group' in root) return groupOutcome(found, root.group);
  if (root.type === 'overstay') return say`${podLink(root.overstay)} was gone by ${timed(root.to!, root.from)}`;
  if (witness?.outcome === 'Cancelled') return say`${podLink(witness)} was deleted without getting a node`;
  return (
    witness?.node &&
    root.type === 'wait' &&
    say`${podLink(witness)} was bound to ${nodeLink(witness.node)}; what let it in is not on record`
  );
}

function waitLines(name: Part, waits: readonly Trouble<'wait'>[]): StoryLine[] {
  if (waits.length === 0) return [];
  const who = (which: string, some: readonly Trouble<'wait'>[]): Part =>
    some.length > 1 ? say`The ${which} of ${plural(some.length, 'Pod')} of ${name}` : podLink(some[0]!.pod);
  const ends = [
    ...groupBy(
      waits.filter(({ pod }) => pod.outcome === 'Bound' || pod.outcome === 'Cancelled'),
      ({ pod }) => pod.outcome,
    ),
  ].map(([outcome, some]) => {
    const { pod, to } = some.reduce((a, b) => (b.to! > a.to! ? b : a));
    const fate = outcome === 'Bound' ? say`bound${pod.node && say` to ${nodeLink(pod.node)}`}` : 'deleted with no node';
    const estimated = pod.estimated.includes('waitEndedAt');
    return line(say`${who('last', some)} was ${fate}`, { at: to, estimated });
  });
  const first = say`${who('first', waits)} began to wait`;
  return [
    line(first, {
      at: waits.map(({ from }) => from).reduce(earlier),
      estimated: waits[0]!.pod.estimated.includes('createdAt'),
    }),
    ...ends,
  ];
}

function ownLines(trouble: Trouble, insight: Insight): StoryLine[] {
  switch (trouble.type) {
    case 'outage': {
      const refusals = trouble.account.vetoes.map(({ refusals: [first] }) =>
        line(say`The eviction of ${podLink(first!.pod)} was first refused`, when(first!.entry)),
      );
      return [...outageBeginnings(trouble), ...refusals];
    }
    case 'overstay': {
      const { overstay, from, to } = trouble;
      return [
        line(say`${podLink(overstay)} was deleted`, { at: from }),
        ...(to ? [line(say`${podLink(overstay)} was gone`, { at: to })] : []),
      ];
    }
    case 'holdup':
      return [
        line(
          say`${workloadName(trouble.course.workload)} ${trouble.cause.pods === 0 ? 'was first refused a Pod' : 'had a Pod that did not get ready'}`,
          { at: trouble.from },
        ),
      ];
    case 'failure':
      return [
        line(
          say`${trouble.ending.job ? `Job ${trouble.ending.job}` : workloadName(trouble.course.workload)} ${trouble.ending.message}`,
          { at: trouble.from },
        ),
      ];
    case 'group':
      return groupWaitLines(trouble);
    case 'stop':
      return [line(capital(stopWords(trouble, insight)), { at: trouble.from })];
    case 'finding':
      return [line(say`${trouble.finding.kind} was raised`, { at: trouble.from })];
    default:
      return [];
  }
}

function recoveryLines({ to, course, shortfall }: Trouble<'shortfall'>): StoryLine[] {
  const then = course.replicas.findLast(({ at }) => at <= (to ?? ''));
  if (!then?.desired || then.ready < then.desired || course.endings.some(({ at }) => at === to)) return [];
  return [
    line(say`${workloadName(course.workload)} had all its Pods ready${shortfall.rollout && ' and up to date'}`, {
      at: to,
    }),
  ];
}

function lossLines(losses: readonly Trouble<'loss'>[], { nameLookup }: Insight): StoryLine[] {
  return [
    ...groupBy(
      losses,
      ({ entry, pod }) => `${entry.kind} ${entry.preemptorUid} ${pod.node} ${entry.at.slice(0, 16)}`,
    ).values(),
  ].map(([first, ...others]) => {
    const words = podDid({ ...first!.entry, message: undefined, reason: undefined }, nameLookup);
    const more = others.length > 0 && `, as ${others.length > 1 ? 'were' : 'was'} ${plural(others.length, 'more Pod')}`;
    return line(say`${podLink(first!.pod)} ${words}${more}`, when(first!.entry));
  });
}

export function timelineOf(found: Case, insight: Insight): StoryLine[] {
  const waits = sufferersOf(found).flatMap(({ name, troubles }) => waitLines(name, podWaitsAmong(troubles)));
  const ofPods = [...lossLines(podLossesAmong(found.troubles), insight), ...waits];
  const own = found.troubles
    .filter((each) => each.type !== 'overstay' || each === found.root)
    .flatMap((trouble) => ownLines(trouble, insight));
  const recovered = ofType(found.troubles, 'shortfall')
    .filter(keepsReplicas)
    .flatMap(recoveryLines)
    .sort((a, b) => compareText(a.at!, b.at!))
    .slice(-1);
  const lines = distinct([
    ...triggersOf(found, insight),
    ...resolutionsOf(found, insight),
    ...own,
    ...ofPods,
    ...recovered,
  ]);
  // Pods are dated in whole seconds, so within one a change comes before what followed from it.
  const bySecond = (each: StoryLine): string => each.at?.slice(0, 19) ?? '';
  return shortened(
    lines.toSorted((a, b) => compareText(bySecond(a), bySecond(b))),
    MAX_TIMELINE_LINES,
  );
}
