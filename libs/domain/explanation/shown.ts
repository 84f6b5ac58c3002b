// A diagnosis as one caller may see it.
import { nominatedAhead } from '../replay/replay.js';
import type { Candidate, NodeVerdict, Obstacle, Tenant } from '../replay/model.js';
import { obstacle as obstacleWords } from '../story/blockers.js';
import { becauseOf } from '../story/cause-counts.js';
import { plural } from '../text.js';
import type { Diagnosis } from './diagnose.js';
import { holdersOf, shareOf, type Viewpoint } from './holders.js';
import type { Difference } from './model.js';
import { obstacleText } from './obstacles.js';
import type { FoundRemedy } from './remedies.js';
import type { CountDifference, ExplainedNode, Explanation, Holder, ShownObstacle } from './responses.js';
import { stepOf } from './steps.js';
import { distinct } from './terms.js';

export const MAX_HOLDERS = 20;
const MAX_UIDS = 100;

/** The nodes that reached the step which left none, closest first. */
export function finalistsOf({ cause, replayed, funnel, verdicts }: Diagnosis): NodeVerdict[] {
  return cause?.node && replayed ? verdicts.slice(0, funnel.at(-2)?.nodes) : [];
}

export const isShortOfRoom = ({ cause }: Pick<Diagnosis, 'cause'>): boolean =>
  cause?.kind === 'Full' || cause?.kind === 'Fragmented';

function holdersOn(pod: Candidate, verdicts: readonly NodeVerdict[], viewpoint: Viewpoint, resource: string): Holder[] {
  const nominated = verdicts.flatMap(({ node }) => nominatedAhead(pod, node));
  const tenants = [...nominated];
  for (const { node } of verdicts) for (const tenant of node.tenants) tenants.push(tenant);
  return holdersOf(tenants, viewpoint, resource, new Set(nominated));
}

function shownObstacle({ tenants = [], ...facts }: Obstacle, viewpoint: Viewpoint): ShownObstacle {
  const { category, resource, theirs } = facts;
  // The rule of a Pod that the caller may not see is not the caller's to read.
  const shown = theirs && !tenants.every(viewpoint.sees) ? { category, resource, theirs } : facts;
  const holders = holdersOf(tenants, viewpoint, null).slice(0, MAX_HOLDERS);
  return { ...shown, message: obstacleText(shown), ...(holders.length > 0 && { holders }) };
}

export function shownNode(pod: Candidate, verdict: NodeVerdict, viewpoint: Viewpoint): ExplainedNode {
  const { node, obstacles } = verdict;
  const lacking = obstacles.find(({ resource }) => resource)?.resource ?? 'cpu';
  return {
    node: node.name,
    obstacles: obstacles.map((obstacle) => shownObstacle(obstacle, viewpoint)),
    allocatable: node.allocatable,
    holders: holdersOn(pod, [verdict], viewpoint, lacking),
  };
}

/** The Pods in the way on these nodes, each once. */
export function tenantsInTheWay(verdicts: readonly NodeVerdict[], step?: string): Tenant[] {
  const obstacles = verdicts.flatMap((verdict) => verdict.obstacles.filter((own) => !step || stepOf(own) === step));
  return distinct(distinct(obstacles.map(({ tenants }) => tenants)).flat());
}

function holdersInAll(pod: Candidate, diagnosis: Diagnosis, viewpoint: Viewpoint): Holder[] {
  const [finalists, { cause }] = [finalistsOf(diagnosis), diagnosis];
  if (!isShortOfRoom(diagnosis)) return holdersOf(tenantsInTheWay(finalists, cause?.kind), viewpoint, null);
  return holdersOn(pod, finalists, viewpoint, cause!.resource!).filter(
    (holder) => shareOf(holder, cause!.resource) > 0,
  );
}

function shownDifference(difference: Difference): CountDifference {
  const { category, resource, scheduler, replay } = difference;
  const what = category ? `for ${obstacleWords({ category, resource })}` : 'in all';
  return {
    ...difference,
    message: `the scheduler ruled out ${plural(scheduler, 'node')} ${what}, and the replay ${replay}`,
  };
}

export type Findings = Pick<
  Explanation,
  'check' | 'differences' | 'cause' | 'holders' | 'funnel' | 'remedies' | 'notReplayed'
>;

export function shownFindings(
  pod: Candidate,
  diagnosis: Diagnosis,
  remedies: readonly FoundRemedy[],
  viewpoint: Viewpoint,
): Findings {
  const { check, differences, cause, inTheWay, funnel, notReplayed } = diagnosis;
  const uidsOf = (tenants: readonly Tenant[]): string[] =>
    distinct(tenants.filter(viewpoint.sees).map((tenant) => tenant.pod?.uid)).slice(0, MAX_UIDS);
  // A cause names the workloads of the Pod's own namespace, and takes no account of an earlier one of that name.
  const namesHidden = tenantsInTheWay(finalistsOf(diagnosis), cause?.kind).some(
    (tenant) => tenant.shape.namespace === pod.namespace && !viewpoint.sees(tenant),
  );
  return {
    check,
    differences: differences.map(shownDifference),
    cause: cause && { ...cause, ...(namesHidden && { message: becauseOf(cause) }), podUids: uidsOf(inTheWay) },
    holders: holdersInAll(pod, diagnosis, viewpoint).slice(0, MAX_HOLDERS),
    funnel,
    remedies: remedies.map(({ tenants, ...remedy }) => (tenants ? { ...remedy, podUids: uidsOf(tenants) } : remedy)),
    notReplayed,
  };
}
