// The cause, where a step of the funnel left no node.
import { namedNodes } from '../../replay/filters/node-affinity.js';
import type { Candidate, ClusterState } from '../../replay/model.js';
import { labelOf } from '../../replay/selectors.js';
import { plural } from '../../text.js';
import type { Stage } from '../funnel.js';
import { causeWith, type PodCause } from '../model.js';
import { obstaclesAt, type Step } from '../steps.js';
import { allOf, distinct, domainName, domainWord } from '../terms.js';
import { traitOf } from '../traits.js';
import { type Finalists, ofAll, type Told } from './finalists.js';
import { podAffinity, podAntiAffinity, portTaken, spread } from './neighbours.js';
import { noMatchingNode, tainted, volumeUnreachable } from './nodes.js';
import { passedOver } from './passed-over.js';
import { full, tooLarge } from './room.js';

const TELLERS: Record<Step, (all: Finalists) => Told> = {
  NoMatchingNode: noMatchingNode,
  TooLarge: tooLarge,
  VolumeUnreachable: volumeUnreachable,
  DeviceClaim: ({ who, obstacle: { claim } }) => [
    `${who} could not reach the devices that its resource claim ${claim} holds`,
    { claim },
  ],
  FeatureMissing: (all) => [`it needs ${allOf(ofAll(all, (own) => own.feature))}, which ${all.who} did not declare`],
  NodeDown: ({ who, by }) => [`${who} ${by('was', 'were')} down`],
  Cordoned: ({ who, by }) => [`${who} ${by('was', 'were')} cordoned`],
  Tainted: tainted,
  PodAffinity: podAffinity,
  PodAntiAffinity: podAntiAffinity,
  Spread: spread,
  PortTaken: portTaken,
  Full: full,
};

/** Where one rule left only one zone or the like, that is the better way to say which nodes were left. */
function confinement({ step, dropped, left }: Stage): string | undefined {
  const obstacles = dropped.flatMap((verdict) => obstaclesAt(verdict, step));
  const [key, ...otherKeys] = distinct(obstacles.map((own) => own.key));
  if (!key || otherKeys.length > 0 || domainWord(key) === 'node') return undefined;
  const [value, ...others] = new Set(left.map(({ node }) => labelOf(node.labels, key)));
  if (!value || others.length > 0) return undefined;
  const rules: Partial<Record<Step, string>> = {
    VolumeUnreachable: `its claim ${allOf(distinct(obstacles.map((own) => own.claim)))}`,
    PodAffinity: 'its Pod affinity',
    Spread: 'its spread rule',
  };
  return rules[step] && `${rules[step]} allowed only ${domainName(key, value)}`;
}

/** "the 3 nodes that matched pool=a", after the steps that narrowed the choice. */
export function nodesLeft(
  names: readonly string[],
  narrowing: readonly Stage[],
  pod: Candidate,
  whose = "cluster's ",
): string {
  // A DaemonSet's Pod never had a choice.
  if (namedNodes(pod)?.size === 1 && names.length === 1) return `its node, ${names[0]},`;
  const traits = narrowing.map((stage) => traitOf(stage, pod, names.length, 'past'));
  const which = traits.length > 0 ? ` that ${allOf(traits)}` : '';
  if (names.length > 1) return `the ${which ? '' : whose}${plural(names.length, 'node')}${which}`;
  return `the ${which ? 'one' : `${whose}only`} node${which}, ${names[0]},`;
}

/** `stages` ends with the step that left no node. */
export function lastStepCause(stages: readonly Stage[], pod: Candidate, state: ClusterState): PodCause {
  const { step, dropped: verdicts } = stages.at(-1)!;
  const names = verdicts.map(({ node }) => node.name);
  const closest = names[0]!;
  const by: Finalists['by'] = (one, many) => (verdicts.length === 1 ? one : many);
  const earlier = stages.slice(0, -1);
  const confining = earlier.findLast(confinement);
  const narrowing = earlier.filter((stage) => stage !== confining);
  const who = nodesLeft(names, narrowing, pod, confining && '');
  const each = verdicts.map((verdict) => obstaclesAt(verdict, step));
  const [message, facts] = TELLERS[step]({ pod, state, verdicts, closest, each, obstacle: each[0]![0]!, who, by });
  const lead = confining ? `${confinement(confining)}, where ${message}` : message;
  return causeWith(step, [lead, ...passedOver(earlier, pod)].join('; '), { node: closest, ...facts });
}
