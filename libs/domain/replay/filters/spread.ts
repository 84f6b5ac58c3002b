import { clauseOf, type Filter, gather, neverRecorded } from '../filter.js';
import type { Candidate, ClusterState, NodeInfo, Obstacle, Tenant } from '../model.js';
import { type Fields, objectsOf, textOf } from '../rules.js';
import {
  labelOf,
  labelSelectorOf,
  matches,
  requiredNodesOf,
  selectorText,
  selectsNode,
  withOwnLabels,
} from '../selectors.js';
import { addTo, byShape, type Domains, NO_TENANTS, together } from '../tenants.js';
import { repels } from '../tolerations.js';

type Test = (node: NodeInfo, nominated: readonly Tenant[]) => Obstacle[];

const positiveOf = (value: unknown): number => Math.max(Number(textOf(value)) || 1, 1);

/** Gives a test of whether a node's Pods count towards a rule, and its domain among those to spread over. */
function inclusion(rule: Fields, keys: readonly string[], pod: Candidate): (node: NodeInfo) => boolean {
  const [selector, repelsPod] = [requiredNodesOf(pod), repels(pod)];
  return (node) =>
    keys.every((key) => labelOf(node.labels, key) !== null) &&
    (rule.nodeAffinityPolicy === 'Ignore' || selectsNode(selector, node)) &&
    (rule.nodeTaintsPolicy !== 'Honor' || !node.taints.some(repelsPod));
}

/** The two smallest counts. */
function fewestOf(domains: Domains): [number, number] {
  let [fewest, next] = [Infinity, Infinity];
  for (const { length } of domains.values()) {
    if (length < fewest) [fewest, next] = [length, fewest];
    else if (length < next) next = length;
  }
  return [fewest, next];
}

const binding = (pod: Candidate): Fields[] =>
  objectsOf(pod.spread).filter(({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule');

/** The Pods that a rule counts, by domain. */
function censusOf(rule: Fields, pod: Candidate, nodes: readonly NodeInfo[]) {
  const key = textOf(rule.topologyKey);
  const keys = binding(pod).map(({ topologyKey }) => textOf(topologyKey));
  const selector = withOwnLabels(labelSelectorOf(rule.labelSelector), rule.matchLabelKeys, pod.labels);
  const selected = byShape(({ labels }) => matches(selector, labels));
  const counts = ({ shape }: Tenant): boolean => shape.namespace === pod.namespace && selected(shape);
  const included = inclusion(rule, keys, pod);

  const domains: Domains = new Map();
  for (const node of nodes.filter(included)) {
    // With an empty selector the scheduler counts nominated Pods and the Pod itself, but no tenants.
    const tenants = selector?.length ? node.tenants.filter((one) => !one.terminating && counts(one)) : NO_TENANTS;
    addTo(domains, labelOf(node.labels, key)!, tenants);
  }
  return { key, selector, counts, included, domains };
}

/** What the skew of its rule over `key` is measured against. `minDomains` is given only if there are fewer than that. */
export function emptiestDomains(
  pod: Candidate,
  nodes: readonly NodeInfo[],
  key: string,
): { emptiest: string[]; all: number; minDomains?: number } {
  const rule = binding(pod).find(({ topologyKey }) => topologyKey === key) ?? {};
  const { domains } = censusOf(rule, pod, nodes);
  const [[fewest], minDomains] = [fewestOf(domains), positiveOf(rule.minDomains)];
  const emptiest = [...domains].flatMap(([name, { length }]) => (length === fewest ? name : [])).sort();
  return { emptiest, all: domains.size, ...(domains.size < minDomains && { minDomains }) };
}

function testOf(rule: Fields, pod: Candidate, state: ClusterState): Test {
  const { key, selector, counts, included, domains } = censusOf(rule, pod, state.nodes);
  const [maxSkew, wanted] = [positiveOf(rule.maxSkew), selectorText(selector)];
  const [fewest, next] = domains.size < positiveOf(rule.minDomains) ? [0, 0] : fewestOf(domains);
  const self = matches(selector, pod.labels) ? 1 : 0;
  const podsUnknown = neverRecorded(state, 'pods');

  return (node, nominated) => {
    const found = labelOf(node.labels, key);
    if (found === null) return [{ category: 'TopologySpread', resource: null, key, wanted, found, maxSkew }];
    const there = domains.get(found);
    const tenants = together(there, nominated.length > 0 && included(node) ? nominated.filter(counts) : NO_TENANTS);
    // Nominated Pods may fill the emptiest domain past the next.
    const least = there?.length === fewest ? Math.min(tenants.length, next) : fewest;
    const skew = tenants.length + self - least;
    if (podsUnknown || skew <= maxSkew) return [];
    return [{ category: 'TopologySpread', resource: null, key, wanted, found, skew, maxSkew, tenants }];
  };
}

export const spread: Filter = {
  plugin: 'PodTopologySpread',
  prepare(pod, state) {
    const rules = binding(pod);
    if (rules.length === 0) return {};
    const tests = rules.map((rule) => testOf(rule, pod, state));
    return {
      partial: neverRecorded(state, 'pods'),
      obstacles: (node, nominated) => gather(tests, (test) => test(node, nominated)),
    };
  },
  clauses: (first) => [clauseOf(first, first.found === null ? 'missingLabel' : null)],
};
