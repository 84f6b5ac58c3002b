import { clauseOf, type Filter, neverRecorded, type Prepared } from '../filter.js';
import type { NodeInfo, Obstacle, Tenant, TenantShape } from '../model.js';
import { type PodTerm, podTermsOf, termMatches } from '../pod-terms.js';
import { labelOf } from '../selectors.js';
import { addTo, byShape, byTenants, type Domains, together } from '../tenants.js';

const withRules = byTenants((tenants) => tenants.filter(({ shape }) => shape.affinity !== undefined));

/** The rules of the Pods that are already there against this one. */
export const theirAntiAffinity: Filter = {
  plugin: 'InterPodAffinity',
  prepare(pod, state) {
    const prepared: Prepared = { partial: neverRecorded(state, 'pods') };
    const termsAgainst = byShape((shape: TenantShape): PodTerm[] =>
      podTermsOf(shape, 'podAntiAffinity', false).filter((term) => {
        const result = termMatches(term, pod, state);
        if (result === null) prepared.partial = true;
        return result;
      }),
    );
    const objects = ({ shape }: Tenant): boolean => termsAgainst(shape).length > 0;
    const termOn = (key: string, { shape }: Tenant): PodTerm | undefined =>
      termsAgainst(shape).find((term) => term.key === key);
    const keysOf = (tenants: readonly Tenant[]): string[] =>
      tenants.flatMap(({ shape }) => termsAgainst(shape).map(({ key }) => key));

    const topologies = new Map<string, Domains>();
    for (const node of state.nodes) {
      const objectors = withRules(node).filter(objects);
      for (const key of objectors.length > 0 ? new Set(keysOf(objectors)) : []) {
        const value = labelOf(node.labels, key);
        if (value === null) continue;
        if (!topologies.has(key)) topologies.set(key, new Map());
        addTo(
          topologies.get(key)!,
          value,
          objectors.filter((tenant) => termOn(key, tenant)),
        );
      }
    }

    const obstacleOn = (node: NodeInfo, key: string, nominated: readonly Tenant[]): Obstacle[] => {
      const found = labelOf(node.labels, key);
      if (found === null) return [];
      const tenants = together(
        topologies.get(key)?.get(found),
        nominated.filter((tenant) => termOn(key, tenant)),
      );
      if (tenants.length === 0) return [];
      return [
        { category: 'PodAntiAffinity', resource: null, key, ...ownRule(key, tenants), found, theirs: true, tenants },
      ];
    };
    // Another namespace's selector is not for this Pod's owner to read. The nodes of a domain share the answer.
    const rules = new Map<readonly Tenant[], Pick<Obstacle, 'wanted'>>();
    const ownRule = (key: string, tenants: readonly Tenant[]): Pick<Obstacle, 'wanted'> => {
      if (!rules.has(tenants)) {
        const own = tenants.filter(({ shape }) => shape.namespace === pod.namespace);
        const [wanted] = [...new Set(own.map((tenant) => termOn(key, tenant)!.wanted))].sort();
        rules.set(tenants, wanted === undefined ? {} : { wanted });
      }
      return rules.get(tenants)!;
    };

    const known = [...topologies.keys()].sort();
    prepared.obstacles = (node, nominated) => {
      const keys = nominated.length > 0 ? [...new Set([...known, ...keysOf(nominated)])].sort() : known;
      return keys.flatMap((key) => obstacleOn(node, key, nominated));
    };
    return prepared;
  },
  clauses: ([first]) => [clauseOf(first, 'theirs')],
};
