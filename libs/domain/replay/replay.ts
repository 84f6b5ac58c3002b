import { clauseOf, type Filter, neverRecorded, type Prepared } from './filter.js';
import { FILTERS } from './filters/index.js';
import { namedNodes } from './filters/node-affinity.js';
import type { Candidate, Clause, ClusterState, NodeInfo, NodeVerdict, Obstacle, Replay, Tenant } from './model.js';
import { NO_TENANTS } from './tenants.js';

interface Active {
  filter: Filter;
  obstacles: NonNullable<Prepared['obstacles']>;
}

function clausesOf(filter: Filter, obstacles: readonly Obstacle[]): Clause[] | undefined {
  const first = obstacles[0];
  return first && (filter.clauses?.(first, obstacles) ?? [clauseOf(first)]);
}

/** The nominated Pods for which the scheduler keeps room on a node when it tries this Pod. */
export function nominatedAhead(pod: Pick<Candidate, 'priority'>, node: NodeInfo): readonly Tenant[] {
  if (node.nominated.length === 0) return NO_TENANTS;
  return node.nominated.filter(({ shape }) => (shape.priority ?? 0) >= (pod.priority ?? 0));
}

/** A node must pass with its nominated Pods, and then without them, since they may never come. */
function verdictOn(node: NodeInfo, nominated: readonly Tenant[], filters: readonly Active[]): NodeVerdict {
  const all: Obstacle[] = [];
  let firstPass: Clause[] | undefined;
  let secondPass: Clause[] | undefined;
  for (const { filter, obstacles } of filters) {
    let found = obstacles(node, nominated);
    if (found.length > 0) firstPass ??= clausesOf(filter, found);
    else if (nominated.length > 0) {
      found = obstacles(node, NO_TENANTS);
      secondPass ??= clausesOf(filter, found);
    }
    for (const obstacle of found) all.push(obstacle);
  }
  return { node, obstacles: all, clauses: firstPass ?? secondPass ?? [] };
}

/**
 * Runs the scheduler's filters for a Pod. Where the scheduler stops at a node's first obstacle, this finds them all.
 * Only the nodes in `tried` get a verdict, though all count towards it.
 */
export function replay(pod: Candidate, state: ClusterState, tried: readonly NodeInfo[] = state.nodes): Replay {
  const steps = FILTERS.map((filter) => ({ filter, prepared: filter.prepare(pod, state) }));
  const active = steps.flatMap(({ filter, prepared: { obstacles } }) => (obstacles ? [{ filter, obstacles }] : []));
  const named = namedNodes(pod);
  const verdicts = tried.map((node) => {
    const verdict = verdictOn(node, nominatedAhead(pod, node), active);
    // The node that the Pod itself is nominated to is tried first, named or not.
    if (!named || named.has(node.name) || (named.size > 0 && node.name === pod.nominated)) return verdict;
    return { ...verdict, clauses: [{ category: 'NodeAffinity', resource: null, detail: 'notNamed' } as const] };
  });
  const blind = neverRecorded(state, 'nodes');
  const skipped = steps.filter(({ prepared }) => prepared.partial || (blind && prepared.obstacles));
  return {
    refusals: steps.flatMap(({ prepared }) => prepared.refusals ?? []),
    verdicts,
    notReplayed: [...new Set(skipped.map(({ filter }) => filter.plugin))],
  };
}
