import type { ExplainedNode, Explanation } from '../explanation/responses.js';
import { type Happening, type Happenings, turnOf } from '../explanation/turns.js';
import type { EventVersion } from '../observation.js';
import type { PodSummary } from '../pod/model.js';
import { type Instant, secondsBetween } from '../time.js';
import { closestLines, despiteLine } from './closest.js';
import { lackLines } from './lacks.js';
import type { StorySection } from './responses.js';
import { capital, joined, lasting, nodeLink, type Part, type Phrase, quoted, say, section } from './words.js';

export interface ExplanationFacts extends Omit<
  Explanation,
  'story' | 'nodes' | 'nextCursor' | 'began' | 'ended' | 'queued'
> {
  /** Before a bind, the node that it was bound to. */
  closest: ExplainedNode | undefined;
  /** What was last reported about the claim that is the cause. */
  claimEvent?: Pick<EventVersion, 'reason' | 'message'>;
  /** Left out for a Pod that does not exist, and for an instant outside its wait. */
  wait?: { pod: PodSummary; began: Happenings; ended: Happenings };
}

function gap(from: Instant, to: Instant, estimated: boolean): string | undefined {
  // Both may be dated to the second.
  const seconds = Math.abs(secondsBetween(from, to));
  return seconds < 1 ? undefined : `${estimated ? 'about ' : ''}${lasting(seconds)}`;
}

function beganLine({ words, at, estimated }: Happening, from: Instant): Phrase {
  const apart = gap(at, from, estimated);
  return say`${words}${apart && `, ${apart} ${at < from ? 'earlier' : 'into the wait'}`}`;
}

function endedLines([main, ...related]: Happenings, pod: PodSummary): Part[] {
  if (!main) return [];
  const apart =
    pod.waitEndedAt &&
    !main.estimated &&
    !pod.estimated.includes('waitEndedAt') &&
    gap(main.at, pod.waitEndedAt, false);
  const there = main.node === pod.node ? 'there' : pod.node && say`to ${nodeLink(pod.node)}`;
  const fate = pod.outcome === 'Bound' ? say`the Pod was bound ${there}` : say`the Pod was deleted`;
  const then = say`${fate}${apart && main.at < pod.waitEndedAt! && ` ${apart} later`}`;
  // Its own act needs no second subject.
  const isOwn = main.words.text.startsWith('It ');
  return [
    isOwn
      ? say`${main.words}, and ${then.text.replace('the Pod ', '')}`
      : /[,:]/.test(main.words.text)
        ? say`${main.words}. ${capital(then)}`
        : say`${main.words}, and ${then}`,
    ...related.map(({ words }) => words),
  ];
}

function funnelLine({ funnel, cause, replayed }: ExplanationFacts): Part {
  const { nodes } = funnel.at(-1)!;
  const steps = funnel.map((step) => say`${step.nodes} ${step.text}`);
  const left = !cause
    ? 'could take it'
    : replayed
      ? 'would otherwise take it'
      : 'had no obstacle that podtrail can see';
  return say`${joined(steps, ' → ')}${nodes > 0 && (funnel.length > 1 ? say`, and ${left}` : say`, and ${nodes > 1 ? 'each' : 'it'} ${left}`)}`;
}

function whyItDiffers({ cause, lacks, wait }: ExplanationFacts): string {
  if (wait?.pod.groups.some(({ system }) => system !== 'kueue') && lacks.some(({ part }) => part === 'pods'))
    return 'Members of its gang that were placed on trial can do that, and so can Pods that are not on record. Go by the scheduler';
  if (cause?.kind === 'Full' && lacks.some(({ part }) => part === 'pods'))
    return 'Some of the Pods that held the room may not be on record. "kubectl get pods -A -o json" gives those of all namespaces';
  return 'A plugin, an extender, a race or a gap in the record can do that. Go by the scheduler';
}

function checkLines(facts: ExplanationFacts): Part[] {
  const { check, differences, cause, replayed, wait } = facts;
  if (check === 'agrees') return ["This agrees with the scheduler's counts"];
  if (check === 'differs' && !cause) return ['Its scheduler may have other filters than those that are replayed'];
  if (check === 'unchecked')
    return [wait && cause?.node && "No count of the scheduler's is on record to check this against"];
  return [
    say`The replay differs from the scheduler's counts: ${joined(
      differences.map(({ message }) => message),
      '; ',
    )}`,
    replayed ? say`That leaves the cause as the replay has it: ${cause?.message}` : whyItDiffers(facts),
  ];
}

function sectionsOf(facts: ExplanationFacts): StorySection[] {
  const { funnel, closest, wait, cause, remedies, lacks, notReplayed, coverage, check } = facts;
  const hasNodes = funnel[0] !== undefined && funnel[0].nodes > 0;
  const ended = wait ? endedLines(wait.ended, wait.pod) : [];
  const orders = remedies.map(({ message }) => message);
  return [
    ...section('blocker', 'Claim', [
      facts.claimEvent && say`${facts.claimEvent.reason}: ${quoted(facts.claimEvent.message)}`,
    ]),
    ...section('funnel', check === 'differs' ? 'Replay' : 'Nodes', [hasNodes && funnelLine(facts)]),
    ...section('closest', 'Closest', closest && cause ? closestLines(facts, closest, funnel.at(-2)?.nodes ?? 1) : []),
    ...section('check', 'Despite', [closest && !cause && despiteLine(closest)]),
    ...section('began', 'Began', wait?.began.map((each) => beganLine(each, wait.pod.createdAt)) ?? []),
    ...section('ended', 'Ended', ended),
    ...section('remedies', ended.length > 0 ? 'Or' : 'Remedy', [capital(joined(orders, '; or '))]),
    ...section('check', 'Checked', hasNodes ? checkLines(facts) : []),
    ...section('lacks', 'Lacked', lackLines(lacks, notReplayed, coverage)),
  ];
}

/** One change can both have put a Pod out and have taken its room. */
const once = (all: Happenings): Happenings => [
  ...new Map(all.map((each) => [`${each.at} ${each.words.text}`, each])).values(),
];

/** The answer, with all of it in words. */
export function explanationOf(given: ExplanationFacts, headline: string): Omit<Explanation, 'nodes' | 'nextCursor'> {
  const facts = { ...given, wait: given.wait && { ...given.wait, began: once(given.wait.began) } };
  const { closest, claimEvent, wait, coverage, ...found } = facts;
  const [began, ended] = [turnOf(wait?.began ?? []), turnOf(wait?.ended ?? [])];
  return { ...found, began, ended, queued: null, story: { headline, sections: sectionsOf(facts) }, coverage };
}
