import type { Candidate, NodeVerdict } from '../../replay/model.js';
import type { Stage } from '../funnel.js';
import { causeWith, type Difference, type PodCause } from '../model.js';
import { allOf } from '../terms.js';
import { nodesLeft } from './last-step.js';

/**
 * A dump of one namespace lacks the Pods that fill the nodes. If all other counts agree, the nodes that the scheduler
 * found full can only be those that the replay left.
 */
export function fullOfUnseenPods(
  pod: Candidate,
  verdicts: readonly NodeVerdict[],
  stages: readonly Stage[],
  differences: readonly Difference[],
): PodCause | undefined {
  const left = verdicts.filter(({ obstacles }) => obstacles.length === 0).map(({ node }) => node.name);
  const areOfRoom = differences.every(
    ({ category, scheduler, replay }) => category === 'InsufficientResource' && replay === 0 && scheduler > 0,
  );
  const lacking = differences.filter(({ scheduler }) => scheduler === left.length).map(({ resource }) => resource!);
  if (!areOfRoom || !lacking[0]) return undefined;
  const lacks = lacking.map((resource) => (resource === 'pods' ? 'no Pod slot left' : `too little free ${resource}`));
  const message = `${nodesLeft(left, stages, pod)} had ${allOf(lacks)}, by the scheduler's count`;
  return causeWith('Full', message, { node: left[0], resource: lacking[0] });
}
