import { ownerWords, shareOf } from '../explanation/holders.js';
import type { CauseKind } from '../explanation/model.js';
import type { ExplainedNode, Explanation, Holder, ShownObstacle } from '../explanation/responses.js';
import { isShortOfRoom } from '../explanation/shown.js';
import { stepOf } from '../explanation/steps.js';
import { distinct } from '../explanation/terms.js';
import { plural } from '../text.js';
import { podLink } from './name-lookup.js';
import { amount, capital, joined, listed, nodeLink, type Part, type Phrase, say } from './words.js';

const MAX_HOLDERS_NAMED = 4;

const PAST: Record<string, string> = { has: 'had', is: 'was', does: 'did', cannot: 'could not' };

/** An obstacle's clause is in the present, as a table has it. */
function inThePast(clause: string): string {
  return clause.replace(/(?<=^|^already |\(it )(has|is|does|cannot)(?= )/g, (verb) => PAST[verb]!);
}

function holderName(holder: Holder): Phrase {
  const { namespace, workload, replicaSet, count, pods, terminating, nominated } = holder;
  const some = (part: number, words: string): Part => part > 0 && (part < count ? say`${part} ${words}` : words);
  const state = joined([some(terminating, 'terminating'), some(nominated, 'nominated')], ', ');
  const aside = state.text && say` (${state})`;
  if (holder.onTrial) return say`${plural(count, 'other member')} of its gang, on trial,`;
  if (namespace === null) return say`${plural(count, 'Pod')} that you may not see${aside}`;
  if (replicaSet) return say`${ownerWords(holder)} (its ReplicaSet ${replicaSet}${state.text && say`, ${state}`})`;
  if (workload) return say`${ownerWords(holder)}${aside}`;
  return say`${count === 1 && pods[0] ? say`Pod ${podLink(pods[0])}` : `${plural(count, 'Pod')} of ${namespace}`}${aside}`;
}

const sizeOf = (resource: string, value: number): string =>
  resource === 'pods' ? plural(value, 'slot') : `${amount(resource, value)} ${resource}`;

/** "Deployment a/b held 2500m cpu and Job a/c 1 cpu". */
function whoHeld(all: readonly Holder[], resource: string): Phrase {
  const holders = all.filter((holder) => shareOf(holder, resource) > 0);
  holders.sort((a, b) => shareOf(b, resource) - shareOf(a, resource));
  const [named, rest] = [holders.slice(0, MAX_HOLDERS_NAMED), holders.slice(MAX_HOLDERS_NAMED)];
  const shares = named.map(
    (holder, index) =>
      say`${holderName(holder)}${index === 0 && ' held'} ${sizeOf(resource, shareOf(holder, resource))}`,
  );
  return listed([...shares, ...(rest.length > 0 ? ['others the rest'] : [])]);
}

function inTheWay(holders: readonly Holder[]): Part {
  const names = holders.map((holder) => {
    const [pod] = holder.pods;
    return holder.count === 1 && pod
      ? say`${podLink(pod)}${holder.terminating > 0 && ', terminating'}`
      : holderName(holder);
  });
  return names.length > 0 && say` (${listed(names)})`;
}

function clauseOf(obstacle: ShownObstacle): Phrase {
  const { resource, free = 0, allocatable = 0, holders = [], message } = obstacle;
  if (resource && stepOf(obstacle) === 'Full') {
    const left = free > 0 ? amount(resource, free) : 'none';
    return say`had ${left} of ${free <= 0 && 'its '}${resource === 'pods' ? plural(allocatable, 'Pod slot') : sizeOf(resource, allocatable)} free`;
  }
  return say`${inThePast(message)}${inTheWay(holders)}`;
}

const podsOf = ({ holders }: ShownObstacle): string => JSON.stringify(holders);

/**
 * A cordon or a death is on record twice: as a state, and as the taints that Kubernetes adds for it. So is anti-affinity
 * between Pods that both have the rule.
 */
function withoutEchoes(obstacles: readonly ShownObstacle[]): ShownObstacle[] {
  const steps = obstacles.map(stepOf);
  return obstacles.filter((obstacle, index) => {
    const step = steps[index]!;
    if (step === 'Cordoned' || step === 'NodeDown') return steps.indexOf(step) === index;
    return (
      !obstacle.theirs ||
      !obstacles.some((own) => !own.theirs && own.category === obstacle.category && podsOf(own) === podsOf(obstacle))
    );
  });
}

/** For these causes, the headline has said all that there is to say of the obstacle. */
const SAID: Partial<Record<CauseKind, string>> = {
  Cordoned: 'the cordon',
  NodeDown: 'its being down',
  Tainted: 'that taint',
  FeatureMissing: 'that feature',
};

/** Of the node that a Pod was bound to. */
export function despiteLine({ node, obstacles }: ExplainedNode): Part {
  const clauses = withoutEchoes(obstacles).map(clauseOf);
  return clauses.length > 0 && say`It was bound to ${nodeLink(node)}, although that ${listed(clauses)}`;
}

/** What kept it off the closest node, and who held the room. `finalists` is how many nodes got as far. */
export function closestLines(
  { cause, holders }: Pick<Explanation, 'cause' | 'holders'>,
  closest: ExplainedNode,
  finalists: number,
): Part[] {
  const [node, obstacles] = [nodeLink(closest.node), withoutEchoes(closest.obstacles)];
  if (obstacles.length === 0) return [];
  const said = cause && obstacles.length === 1 && SAID[cause.kind];
  if (said) return [say`Apart from ${said}, nothing kept it off ${node}`];
  if (cause?.kind === 'TooLarge' && obstacles.length === 1) return [];
  const lacking = distinct(obstacles.filter((own) => stepOf(own) === 'Full').map(({ resource }) => resource));
  const resource = lacking.find((name) => name === cause?.resource) ?? lacking[0];
  const lead = say`${node} ${listed(obstacles.map(clauseOf))}`;
  if (!resource) return [lead];
  const there = closest.holders.filter((holder) => shareOf(holder, resource) > 0);
  if (there.length === 0) return [lead];
  const here = say`${lead}. ${capital(whoHeld(there, resource))}`;
  if (!isShortOfRoom({ cause }) || finalists === 1) return [here];
  const inAll = say`On ${finalists === 2 ? 'both' : say`all ${finalists}`} nodes together, ${whoHeld(holders, resource)}`;
  return there.length === holders.length ? [say`${lead}. ${inAll}`] : [here, inAll];
}

/** For a row of a table: all of a node's obstacles, and who holds what it lacks. */
export function nodeSummary({ obstacles, holders }: ExplainedNode): string {
  const clauses = withoutEchoes(obstacles).map((obstacle) => {
    const held = obstacle.resource && stepOf(obstacle) === 'Full' && whoHeld(holders, obstacle.resource).text;
    return say`${obstacle.message}${held ? ` (${held})` : inTheWay(obstacle.holders ?? [])}`;
  });
  return joined(clauses, '; ').text || 'none: it fits';
}
