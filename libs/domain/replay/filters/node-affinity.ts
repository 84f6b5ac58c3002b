import type { Filter } from '../filter.js';
import type { Candidate } from '../model.js';
import { fieldsOf, objectsOf, requiredOf } from '../rules.js';
import { requiredNodesOf, unmetBy } from '../selectors.js';

/**
 * If every term names its nodes, as a DaemonSet's Pods do, the scheduler runs its filters on those alone. Null if it
 * tries all nodes.
 */
export function namedNodes(pod: Candidate): Set<string> | null {
  const { terms } = requiredNodesOf(pod);
  const written = objectsOf(fieldsOf(requiredOf(pod.affinity, 'nodeAffinity')).nodeSelectorTerms);
  // An empty term names no nodes either.
  if (!terms?.length || terms.length < written.length) return null;
  const names = new Set<string>();
  for (const term of terms) {
    const [first, ...others] = term.filter(({ isField, operator }) => isField && operator === 'In');
    if (!first) return null;
    for (const name of first.values) if (others.every(({ values }) => values.includes(name))) names.add(name);
  }
  return names;
}

export const nodeAffinity: Filter = {
  plugin: 'NodeAffinity',
  prepare(pod) {
    const selector = requiredNodesOf(pod);
    if (selector.always.length === 0 && selector.terms === null) return {};
    return {
      obstacles: (node) =>
        unmetBy(selector, node).map((unmet) => ({ category: 'NodeAffinity', resource: null, ...unmet })),
    };
  },
};
