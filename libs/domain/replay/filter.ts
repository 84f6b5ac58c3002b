import { knowsPortsAndVolumes } from '../kinds/pod-editions.js';
import type { Candidate, Clause, ClusterState, NodeInfo, Obstacle, Refusal, StatePart, Tenant } from './model.js';

/** What a filter has worked out for one Pod, before it looks at any node. */
export interface Prepared {
  /** Left out if the filter has nothing to ask of this Pod. `nominated` are to be counted as tenants of this node alone. */
  obstacles?: (node: NodeInfo, nominated: readonly Tenant[]) => Obstacle[];
  refusals?: Refusal[];
  /** It bears on this Pod, and the record lacks some of what it reads. It is read after the last node has been tried. */
  partial?: boolean;
}

export interface Filter {
  /** The scheduler's name for it. */
  plugin: string;
  prepare(pod: Candidate, state: ClusterState): Prepared;
  /** What the scheduler counts a node with these obstacles under, if not simply the category of the first. */
  clauses?(first: Obstacle, all: readonly Obstacle[]): Clause[];
}

export function clauseOf({ category, resource }: Obstacle, detail: string | null = null): Clause {
  return { category, resource, detail };
}

/** If so, an object of this part that is not in the state may still have existed. */
export function lacks(state: ClusterState, part: StatePart): boolean {
  return state.lacks.some((lack) => lack.part === part);
}

/** Nothing at all stands in for this part. */
export function neverRecorded(state: ClusterState, part: StatePart): boolean {
  return state.lacks.some((lack) => lack.part === part && lack.reason === 'NotRecorded');
}

/** The release that recorded this Pod kept neither its host ports nor its claims. */
export function predatesPortsAndVolumes(pod: Candidate, state: ClusterState): boolean {
  return !knowsPortsAndVolumes(pod) && lacks(state, 'hostPorts');
}

/** `flatMap` for what runs on every node, where Node 20's own takes most of the time. */
export function gather<Item>(items: readonly Item[], find: (item: Item, index: number) => Obstacle[]): Obstacle[] {
  let all: Obstacle[] = [];
  for (let index = 0; index < items.length; index++) {
    const found = find(items[index]!, index);
    if (found.length > 0) all = all.length > 0 ? all.concat(found) : found;
  }
  return all;
}
