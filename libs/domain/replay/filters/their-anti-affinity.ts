import { clauseOf, type Filter, gather, neverRecorded, type Prepared } from '../filter.js';
import type { NodeInfo, Obstacle, Tenant } from '../model.js';
import { type PodTerm, podTermsOf, termMatches } from '../pod-terms.js';
import { labelOf } from '../selectors.js';
import { addTo, byShape, byTenants, type Domains, NO_TENANTS, together } from '../tenants.js';

/** A tenant's terms that match the candidate. */
type Objections = (tenant: Tenant) => readonly PodTerm[];

const withRules = byTenants((tenants) => tenants.filter(({ shape }) => shape.affinity !== undefined));

function keysOf(tenants: readonly Tenant[], objections: Objections): string[] {
  return tenants.flatMap((tenant) => objections(tenant).map(({ key }) => key));
}

function objectingOn(key: string, tenants: readonly Tenant[], objections: Objections): Tenant[] {
  return tenants.filter((tenant) => objections(tenant).some((term) => term.key === key));
}

/** By topology key, the domains that some tenant keeps the candidate out of. */
function closedDomains(nodes: readonly NodeInfo[], objections: Objections): Map<string, Domains> {
  const topologies = new Map<string, Domains>();
  for (const node of nodes) {
    const tenants = withRules(node).filter((tenant) => objections(tenant).length > 0);
    if (tenants.length === 0) continue;
    for (const key of new Set(keysOf(tenants, objections))) {
      const value = labelOf(node.labels, key);
      if (value === null) continue;
      if (!topologies.has(key)) topologies.set(key, new Map());
      addTo(topologies.get(key)!, value, objectingOn(key, tenants, objections));
    }
  }
  return topologies;
}

/** The rules of the Pods that are already there against this one. */
export const theirAntiAffinity: Filter = {
  plugin: 'InterPodAffinity',
  prepare(pod, state) {
    const prepared: Prepared = { partial: neverRecorded(state, 'pods') };
    const termsAgainst = byShape((shape) =>
      podTermsOf(shape, 'podAntiAffinity').filter((term) => {
        const result = termMatches(term, pod, state);
        if (result === null) prepared.partial = true;
        return result;
      }),
    );
    const objections: Objections = ({ shape }) => termsAgainst(shape);
    const topologies = closedDomains(state.nodes, objections);

    // With nothing else to check the scheduler skips the plugin, and so overlooks the rules of nominated Pods.
    const hasTerms = podTermsOf(pod, 'podAffinity').length + podTermsOf(pod, 'podAntiAffinity').length > 0;
    if (topologies.size === 0 && !hasTerms) return prepared;

    // Another namespace's selector is not for this Pod's owner to read. The nodes of a domain share the answer.
    const rules = new Map<readonly Tenant[], Pick<Obstacle, 'wanted'>>();
    const ruleOf = (key: string, tenants: readonly Tenant[]): Pick<Obstacle, 'wanted'> => {
      if (!rules.has(tenants)) {
        const terms = tenants.filter(({ shape }) => shape.namespace === pod.namespace).flatMap(objections);
        const [wanted] = [...new Set(terms.flatMap((term) => (term.key === key ? term.wanted : [])))].sort();
        rules.set(tenants, wanted === undefined ? {} : { wanted });
      }
      return rules.get(tenants)!;
    };

    const known = [...topologies.keys()].sort();
    prepared.obstacles = (node, nominated) => {
      const keys = nominated.length > 0 ? [...new Set([...known, ...keysOf(nominated, objections)])].sort() : known;
      return gather(keys, (key): Obstacle[] => {
        const found = labelOf(node.labels, key);
        const tenants =
          found === null
            ? NO_TENANTS
            : together(topologies.get(key)?.get(found), objectingOn(key, nominated, objections));
        if (tenants.length === 0) return [];
        return [
          { category: 'PodAntiAffinity', resource: null, key, ...ruleOf(key, tenants), found, theirs: true, tenants },
        ];
      });
    };
    return prepared;
  },
  clauses: (first) => [clauseOf(first, 'theirs')],
};
