import { type Filter, gather, neverRecorded, type Prepared } from '../filter.js';
import type { Obstacle, Tenant } from '../model.js';
import { podTermsOf, termMatches } from '../pod-terms.js';
import { labelOf } from '../selectors.js';
import { addTo, byShape, type Domains, together } from '../tenants.js';

/** The Pod's own rules against others. */
export const podAntiAffinity: Filter = {
  plugin: 'InterPodAffinity',
  prepare(pod, state) {
    const terms = podTermsOf(pod, 'podAntiAffinity');
    if (terms.length === 0) return {};
    const prepared: Prepared = { partial: neverRecorded(state, 'pods') };

    const rules = terms.map((term) => {
      const isShunned = byShape((shape) => {
        const result = termMatches(term, shape, state);
        if (result === null) prepared.partial = true;
        return result === true;
      });
      const shuns = ({ shape }: Tenant): boolean => isShunned(shape);
      const domains: Domains = new Map();
      for (const { labels, tenants } of state.nodes) {
        const value = labelOf(labels, term.key);
        if (value !== null) addTo(domains, value, tenants.filter(shuns));
      }
      return { term, shuns, domains };
    });

    prepared.obstacles = (node, nominated) =>
      gather(rules, ({ term: { key, wanted }, shuns, domains }): Obstacle[] => {
        const found = labelOf(node.labels, key);
        if (found === null) return [];
        const tenants = together(domains.get(found), nominated.filter(shuns));
        return tenants.length > 0 ? [{ category: 'PodAntiAffinity', resource: null, key, wanted, found, tenants }] : [];
      });
    return prepared;
  },
};
