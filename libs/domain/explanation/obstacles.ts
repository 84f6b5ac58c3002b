import type { Obstacle, ObstacleFacts } from '../replay/model.js';
import { clipped } from '../story/words.js';
import { type Step, stepOf, taintKey } from './steps.js';
import { domainName, domainsName, domainWord, exactly } from './terms.js';

/** What the node has in place of what is wanted. */
const instead = ({ key, found }: ObstacleFacts): string =>
  !key || found === undefined ? '' : found === null ? ` (it has no label ${key})` : ` (it has ${key}=${found})`;

/** Where the Pods that a rule is about were looked for. */
function near({ key = '', found }: ObstacleFacts): string {
  return domainWord(key) === 'node' || !found ? 'on it' : `in its ${domainName(key, found)}`;
}

const matching = ({ wanted }: ObstacleFacts): string => (wanted ? `Pod with ${wanted}` : 'Pod');

const TEXTS: Record<Step, (obstacle: Obstacle) => string> = {
  NoMatchingNode: (obstacle) =>
    obstacle.category === 'NodeName'
      ? `is not ${obstacle.wanted ?? 'the node that the Pod names'}`
      : `does not match ${obstacle.wanted ?? "the Pod's node affinity"}${instead(obstacle)}`,
  TooLarge: ({ resource, requested = 0, allocatable }) =>
    allocatable
      ? `has only ${exactly(resource!, allocatable)} in all, and the Pod needs ${exactly(resource!, requested)}`
      : `has no ${resource === 'pods' ? 'Pod slots' : resource}`,
  VolumeUnreachable: (obstacle) =>
    obstacle.wanted
      ? `cannot reach the claim ${obstacle.claim}, which needs ${obstacle.wanted}${instead(obstacle)}`
      : obstacle.tenants
        ? `cannot mount the claim ${obstacle.claim}, which another Pod has to itself`
        : `has no volume for the claim ${obstacle.claim}`,
  DeviceClaim: ({ claim }) => `cannot reach the devices of the resource claim ${claim}`,
  FeatureMissing: ({ feature }) => `does not declare ${feature}`,
  NodeDown: ({ taint = '' }) => (taintKey(taint).endsWith('/unreachable') ? 'is unreachable' : 'is not ready'),
  Cordoned: ({ taint }) => (taint ? `has the taint of a cordon, ${taint}` : 'is cordoned'),
  Tainted: ({ taint }) => `has the taint ${taint}`,
  PodAffinity: (obstacle) =>
    obstacle.found === null ? `has no label ${obstacle.key}` : `has no ${matching(obstacle)} ${near(obstacle)}`,
  // Another namespace's rule is not the caller's to read.
  PodAntiAffinity: (obstacle) =>
    obstacle.theirs
      ? 'is closed to it by the anti-affinity of another Pod'
      : `already has a ${matching(obstacle)} ${near(obstacle)}`,
  Spread: ({ key, found, skew, maxSkew }) =>
    found === null || skew === undefined
      ? `has no label ${key} to spread over`
      : `would raise the skew between ${domainsName(key)} to ${skew} (maxSkew ${maxSkew})`,
  PortTaken: ({ port }) => `has host port ${port} in use`,
  Full: ({ resource, requested = 0, free = 0 }) =>
    resource === 'pods' ? 'has no Pod slot left' : `is ${exactly(resource!, requested - free)} short`,
};

/** A clause about the node: "has the taint gpu=true:NoSchedule". It names no other Pod. */
export const obstacleText = (obstacle: Obstacle): string => clipped(TEXTS[stepOf(obstacle)](obstacle));
