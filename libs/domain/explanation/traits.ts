// What the nodes that passed a step have in common, in words.
import type { Candidate, Obstacle } from '../replay/model.js';
import { requiredNodesOf } from '../replay/selectors.js';
import type { Stage } from './funnel.js';
import { obstaclesAt, type Step } from './steps.js';
import { allOf, distinct, domainsName, exactly } from './terms.js';

const VERBS = {
  match: ['matches', 'match', 'matched', 'matched'],
  have: ['has', 'have', 'had', 'had'],
  be: ['is', 'are', 'was', 'were'],
  keep: ['keeps', 'keep', 'kept', 'kept'],
  meet: ['meets', 'meet', 'met', 'met'],
  pass: ['passes', 'pass', 'passed', 'passed'],
  reach: ['can reach', 'can reach', 'could reach', 'could reach'],
  declare: ['declares', 'declare', 'declared', 'declared'],
} as const;

type Trait = [verb: keyof typeof VERBS, rest: string];

/** With several terms, a node that fails one requirement may be let in by another term. */
export const hasAlternatives = (pod: Candidate): boolean => (requiredNodesOf(pod).terms?.length ?? 0) > 1;

const values = (obstacles: readonly Obstacle[], pick: (obstacle: Obstacle) => string | undefined): string =>
  allOf(distinct(obstacles.map(pick)).sort());

function requests(obstacles: readonly Obstacle[]): string {
  const byResource = new Map(obstacles.map(({ resource, requested = 0 }) => [resource!, requested]));
  return allOf([...byResource.keys()].sort().map((resource) => exactly(resource, byResource.get(resource)!)));
}

const TRAITS: Record<Step, (obstacles: readonly Obstacle[], pod: Candidate) => Trait> = {
  NoMatchingNode: (obstacles, pod) => [
    'match',
    (!hasAlternatives(pod) && values(obstacles, ({ wanted }) => wanted)) || 'its node affinity',
  ],
  TooLarge: (obstacles) => ['have', `${requests(obstacles)} or more`],
  VolumeUnreachable: (obstacles) => ['reach', `the claim ${values(obstacles, ({ claim }) => claim)}`],
  DeviceClaim: (obstacles) => ['reach', `the devices of ${values(obstacles, ({ claim }) => claim)}`],
  FeatureMissing: (obstacles) => ['declare', values(obstacles, ({ feature }) => feature)],
  NodeDown: () => ['be', 'up'],
  Cordoned: () => ['be', 'not cordoned'],
  Tainted: () => ['pass', 'the taint check'],
  PodAffinity: () => ['meet', 'its Pod affinity'],
  PodAntiAffinity: () => ['meet', 'the anti-affinity rules'],
  Spread: (obstacles) => ['keep', `the spread over ${values(obstacles, ({ key }) => domainsName(key))}`],
  PortTaken: (obstacles) => ['have', `host port ${values(obstacles, ({ port }) => port)} free`],
  Full: (obstacles) => ['have', `${requests(obstacles)} free`],
};

const BRIEFLY: Partial<typeof TRAITS> = {
  TooLarge: () => ['be', 'large enough'],
};

/** To follow a number of nodes: "match node-pool=shop". */
export function traitOf({ step, dropped }: Stage, pod: Candidate, nodes: number, tense: 'present' | 'past'): string {
  // A cause has amounts of its own, and more would crowd it.
  const trait = tense === 'past' ? (BRIEFLY[step] ?? TRAITS[step]) : TRAITS[step];
  const [verb, rest] = trait(
    dropped.flatMap((verdict) => obstaclesAt(verdict, step)),
    pod,
  );
  return `${VERBS[verb][(tense === 'past' ? 2 : 0) + (nodes === 1 ? 0 : 1)]} ${rest}`;
}
