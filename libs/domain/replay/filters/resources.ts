import { amountOf, freeUnits, unitsHeldBy, unitsOf } from '../amounts.js';
import { clauseOf, type Filter, neverRecorded } from '../filter.js';
import type { Candidate, Obstacle } from '../model.js';

const BUILT_IN = ['cpu', 'memory', 'ephemeral-storage'];
const SCALAR = /\/|^hugepages-|^attachable-volumes-/;

/** What the Pod needs of a node, in units and in the scheduler's order, beginning with its slot among `pods`. */
export function needsOf({ requests }: Pick<Candidate, 'requests'>): [resource: string, units: number][] {
  const scalars = Object.keys(requests ?? {}).filter((name) => SCALAR.test(name));
  const asked = [...BUILT_IN, ...scalars.sort()].map((name): [string, number] => [name, unitsOf(requests, name)]);
  return [['pods', 1], ...asked.filter(([, units]) => units > 0)];
}

export const resources: Filter = {
  plugin: 'NodeResourcesFit',
  prepare(pod, state) {
    const needs = needsOf(pod);
    return {
      partial: neverRecorded(state, 'pods'),
      obstacles(node, nominated) {
        const obstacles: Obstacle[] = [];
        for (const [resource, units] of needs) {
          const free = freeUnits(node, resource) - unitsHeldBy(nominated, resource);
          if (units <= free) continue;
          obstacles.push({
            category: 'InsufficientResource',
            resource,
            requested: amountOf(units, resource),
            free: amountOf(free, resource),
            allocatable: amountOf(unitsOf(node.allocatable, resource), resource),
          });
        }
        return obstacles;
      },
    };
  },
  clauses: (_, all) => all.map((obstacle) => clauseOf(obstacle)),
};
