// Volcano runs kube-scheduler's filters, but counts the nodes in its own way (`actions/allocate`, `plugins/predicates`).
import type { Reason } from '../entry.js';
import { unitsHeldBy, unitsOf } from './amounts.js';
import { clauseIn } from './check.js';
import { clauseOf } from './filter.js';
import type { Candidate, Clause, NodeInfo, NodeVerdict, Obstacle, Replay } from './model.js';

/** Its scheduler can be given any name, and a Pod that links to its PodGroup can still name the default one. */
export const isPlacedByVolcano = ({ scheduler = 'default-scheduler', groups = [] }: Candidate): boolean =>
  scheduler === 'volcano' || (scheduler !== 'default-scheduler' && groups.some(({ system }) => system === 'volcano'));

/** Volcano promises a Pod the room that terminating Pods are about to give up. */
function staysShort({ resource, requested = 0, free = 0 }: Obstacle, { tenants }: NodeInfo): boolean {
  const released = unitsHeldBy(
    tenants.filter(({ terminating }) => terminating),
    resource!,
  );
  return unitsOf({ [resource!]: requested - free }, resource!) > released;
}

/** Resources come first, and only one is named. Beyond cpu and memory, and among the filters, the order is a Go map's. */
function metFirst({ node, obstacles }: NodeVerdict): Obstacle[] {
  const short = obstacles.filter((obstacle) => obstacle.resource !== null && staysShort(obstacle, node));
  const first = short.find(({ resource }) => resource === 'cpu' || resource === 'memory');
  if (first) return [first];
  return short.length > 0 ? short : obstacles.filter(({ resource }) => resource === null);
}

/**
 * Volcano counts from a snapshot that can be many seconds old. How full a node then was that the Pod does not select has
 * no bearing on the Pod, so such a node may be counted under a resource or not.
 */
function mayBeCountedUnder(verdict: NodeVerdict, { category, resource }: Clause): boolean {
  const isStranger = verdict.obstacles.some((own) => own.category === 'NodeAffinity');
  if (isStranger && category === 'InsufficientResource') return true;
  const obstacles = isStranger ? verdict.obstacles : metFirst(verdict);
  return obstacles.some((own) => own.category === category && own.resource === resource);
}

/** Counts each node under one of the obstacles that Volcano could have met first, as near to its own counts as they allow. */
export function countedAsVolcano(replay: Replay, said: readonly Reason[]): Replay {
  const counts = said.map((reason) => ({ clause: clauseIn(reason), left: reason.nodes ?? 0 }));
  const verdicts = replay.verdicts
    .map((verdict) => ({ verdict, options: counts.filter(({ clause }) => mayBeCountedUnder(verdict, clause)) }))
    // The nodes that leave least choice go first.
    .sort((a, b) => a.options.length - b.options.length)
    .map(({ verdict, options }): NodeVerdict => {
      const [count] = options.sort((a, b) => b.left - a.left);
      if (count) count.left--;
      const [first] = metFirst(verdict);
      return { ...verdict, clauses: count ? [count.clause] : first ? [clauseOf(first)] : [] };
    });
  return { ...replay, verdicts };
}
