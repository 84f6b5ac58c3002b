import { wasReadOnce } from '../coverage/gaps.js';
import { exactly } from '../explanation/terms.js';
import { type Happening, turnOf } from '../explanation/turns.js';
import type { Coverage } from '../coverage/model.js';
import type { GroupCauseSpan, GroupExplanation, QuotaShortfall, ShutQueue } from '../gang/responses.js';
import { byCause, isTrivial, secondsOf, type Stretch } from '../gang/stretches.js';
import type { Group } from '../group/responses.js';
import type { GroupSystem } from '../group/observation.js';
import type { Instant } from '../time.js';
import { causeOf, causeWords, HOLDERS_IN_CAUSE, rivalName, shutWords, type Told, whoHeld } from './group-causes.js';
import { groupLink } from './name-lookup.js';
import type { StorySection } from './responses.js';
import { by } from './sentences.js';
import { capital, dated, lasting, link, listed, type Part, quoted, say, section, stopped, timed } from './words.js';

const MAX_SPANS = 100;
const MAX_LINES = 4;

export interface GroupExplanationFacts extends Omit<Told, 'hold' | 'own'> {
  group: Pick<Group, 'id' | 'namespace' | 'name' | 'system'>;
  generation: number;
  at: Instant;
  /** Undefined if it did not wait then. */
  hold: Told['hold'] | undefined;
  stretches: readonly Stretch[];
  /** The one that `at` lies in. */
  stretch: Stretch | undefined;
  lasts: boolean;
  partial?: GroupExplanation['partial'];
  ended: Happening | undefined;
  lacks: GroupExplanation['lacks'];
  coverage: Coverage;
}

const SYSTEMS: Partial<Record<GroupSystem, [name: string, queues: string]>> = {
  kueue: ['Kueue', 'clusterqueues,localqueues,cohorts.kueue.x-k8s.io'],
  volcano: ['Volcano', 'queues.scheduling.volcano.sh'],
  kai: ['KAI', 'queues.scheduling.run.ai'],
};

/** The cause has named the first holders of the closest. */
function quotaLine(shortfall: QuotaShortfall, own: string, isClosest: boolean): Part {
  const { queue, cohort, flavor, resource, requested, quota, used, most, holders } = shortfall;
  if (requested === null && quota === null && holders.length === 0) return undefined;
  const size = (value: number): string => exactly(resource, value).replace(` ${resource}`, '');
  const asked = requested !== null && say`it asked for ${size(requested)}`;
  const whose = queue === null ? 'the nodes had' : `queue ${queue} had`;
  const had =
    quota === null
      ? most !== null && say`${size(most)} was the most to be had`
      : say`${whose} ${most !== null && 'only '}${size(quota)}${cohort !== null ? ' of its own' : most !== null && ' in all'}${most === null && used !== null && say`, with ${size(used)} in use${queue === null && ', besides what Volcano had promised to other groups'}`}`;
  const figures = listed([asked, had].filter(Boolean));
  const held =
    holders.length > (isClosest ? HOLDERS_IN_CAUSE : 0) &&
    say`${figures.text && '. '}${capital(whoHeld(shortfall, own, MAX_LINES))}`;
  const passers = holders.filter(({ overtook }) => overtook).map(rivalName);
  const passed = passers.length > 0 && say`. It was overtaken by ${listed(passers)}`;
  return say`${resource}${flavor && ` in flavor ${flavor}`}: ${figures}${held}${passed}`;
}

function queueLine(shut: ShutQueue, at: Instant): Part {
  const { kind, name, state, since, actor } = shut;
  const became = state === 'Missing' ? 'deleted' : shutWords(shut);
  return since && say`${kind} ${name} was ${became}${by(actor ?? undefined)} at ${timed(since, at)}`;
}

function lackLines({ lacks, group, coverage }: GroupExplanationFacts): Part[] {
  const [system, queues] = SYSTEMS[group.system] ?? [];
  const supply = wasReadOnce(coverage)
    ? `It takes the right to list all ${queues}`
    : coverage.gaps.some(({ reason }) => reason === 'Imported')
      ? `Add the output of "kubectl get ${queues} -A -o json"`
      : `Let podtrail list and watch ${queues}`;
  return [
    lacks.includes('queues') &&
      `Its queue is not on record for that time, so this rests on what ${system} said. ${supply}`,
    lacks.includes('requests') &&
      'What Workloads asked for and held is not on record for that time, so not every holder is named',
  ];
}

/** The causes that the explanation is not about. */
function otherLines({ stretches, stretch, group, lasts }: GroupExplanationFacts): Part[] {
  const others = byCause(stretches).filter((same) => !isTrivial(same) && !same.includes(stretch!));
  return others.slice(0, MAX_LINES).map((same) => {
    const [first, last] = [same[0]!, same.at(-1)!];
    const words = causeWords({ hold: last.hold, own: group.id });
    return lasts && last === stretches.at(-1)
      ? say`Since ${timed(last.from, stretch!.from)}: ${words}`
      : say`For ${lasting(secondsOf(same))} from ${timed(first.from, stretch!.from)}: ${words}`;
  });
}

function sectionsOf(facts: GroupExplanationFacts): StorySection[] {
  const { group, at, hold, ahead = [], placement, ended } = facts;
  if (!hold) return [];
  const { kind, shortfalls, shutQueue, said } = hold;
  const [system] = SYSTEMS[group.system] ?? ['Its system'];
  const isBare = kind !== 'Refused' && (facts.lacks.length > 0 || kind === 'ClusterFull' || shortfalls.length === 0);
  const replay = placement?.next.story.sections ?? [];
  const verdict = replay.filter(({ topic }) => topic === 'remedies' || topic === 'check' || topic === 'lacks');
  const place = group.system === 'kueue' ? 'came before it' : 'had waited longer';
  return [
    ...section(
      'blocker',
      kind === 'ClusterFull' ? 'Cluster' : 'Quota',
      shortfalls.slice(0, MAX_LINES).map((one, index) => quotaLine(one, group.id, index === 0)),
    ),
    ...section('blocker', 'Queue', [shutQueue && queueLine(shutQueue, at)]),
    ...section('blocker', 'Ahead', [
      ahead.length > 0 && say`At ${timed(at, at)}, ${listed(ahead.map(rivalName))} ${place} in the queue`,
    ]),
    ...section('blocker', 'Said', [isBare && said && say`${system} said ${quoted(said)}`]),
    ...section('members', 'Next', [
      placement &&
        say`At ${timed(at, at)}, ${link('pod', placement.member.uid, placement.member.name)} got no node${placement.placed > 0 && say`, with ${placement.placed} of the gang already placed`}`,
    ]),
    ...replay.filter((each) => !verdict.includes(each)),
    ...section('ended', 'Ended', [ended && say`${ended.words}, at ${timed(ended.at, at)}`]),
    ...verdict.map((each) => (ended && each.topic === 'remedies' ? { ...each, title: 'Or' } : each)),
    ...section('wait', 'Also', otherLines(facts)),
    ...section('lacks', 'Lacked', lackLines(facts)),
  ];
}

function spansOf({ stretches, lasts, group }: GroupExplanationFacts): GroupCauseSpan[] {
  return stretches.slice(-MAX_SPANS).map((stretch) => ({
    ...causeOf({ hold: stretch.hold, own: group.id }),
    from: stretch.from,
    to: lasts && stretch === stretches.at(-1) ? null : stretch.to,
    seconds: secondsOf([stretch]),
  }));
}

/** The answer, with all of it in words. */
export function groupExplanationOf(facts: GroupExplanationFacts): GroupExplanation {
  const { group, generation, at, hold, ahead = [], placement = null, ended, lacks, coverage } = facts;
  const cause = hold ? causeOf({ hold, own: group.id, ahead, placement }) : null;
  const same = byCause(facts.stretches).find((each) => each.includes(facts.stretch!)) ?? [];
  const lead = say`At ${dated(at)}, ${groupLink(group)}`;
  const headline = stopped(cause ? say`${lead} was waiting: ${cause.message}` : say`${lead} was not waiting`).text;
  return {
    at,
    generation,
    cause,
    seconds: secondsOf(same),
    routine: same.length > 0 && isTrivial(same),
    causes: spansOf(facts),
    shortfalls: hold?.shortfalls ?? [],
    ahead: [...ahead],
    shutQueue: hold?.shutQueue ?? null,
    placement,
    partial: facts.partial ?? null,
    said: hold?.said ?? null,
    ended: placement?.next.ended ?? turnOf(ended ? [ended] : []),
    lacks,
    story: { headline, sections: sectionsOf(facts) },
    coverage,
  };
}
