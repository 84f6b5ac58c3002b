import { clauseOf, type Filter } from '../filter.js';
import { parseTaint, repels } from '../tolerations.js';

export const taints: Filter = {
  plugin: 'TaintToleration',
  prepare(pod) {
    const repelsPod = repels(pod);
    return {
      obstacles: (node) =>
        node.taints
          .filter(repelsPod)
          .map((taint) => ({ category: 'Taint', resource: null, taint, key: parseTaint(taint).key })),
    };
  },
  clauses: (first) => [clauseOf(first, first.key)],
};
