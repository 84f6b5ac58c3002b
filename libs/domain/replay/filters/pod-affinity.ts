import { type Filter, gather, neverRecorded, type Prepared } from '../filter.js';
import type { Obstacle, Tenant, TenantShape } from '../model.js';
import { podTermsOf, termMatches } from '../pod-terms.js';
import { labelOf } from '../selectors.js';
import { byShape } from '../tenants.js';

export const podAffinity: Filter = {
  plugin: 'InterPodAffinity',
  prepare(pod, state) {
    const terms = podTermsOf(pod, 'podAffinity');
    if (terms.length === 0) return {};
    const prepared: Prepared = { partial: neverRecorded(state, 'pods') };

    // Only a Pod that matches every term counts for any of them.
    const matchesAll = (other: Pick<TenantShape, 'namespace' | 'labels'>): boolean => {
      const results = terms.map((term) => termMatches(term, other, state));
      if (results.includes(null) && !results.includes(false)) prepared.partial = true;
      return results.every(Boolean);
    };
    const isWanted = byShape(matchesAll);
    const attracts = ({ shape }: Tenant): boolean => isWanted(shape);

    const hosts = state.nodes.filter(({ tenants }) => tenants.some(attracts));
    const domains = terms.map(({ key }) => new Set(hosts.flatMap(({ labels }) => labelOf(labels, key) ?? [])));
    // The first of a set of Pods that want to be together may go anywhere, or none ever could.
    const isFirst = domains.every(({ size }) => size === 0) && matchesAll(pod);
    // Any Pod that the record cannot judge may be the one that is wanted.
    const anywhere = isFirst || prepared.partial;

    prepared.obstacles = (node, nominated) =>
      gather(terms, ({ key, wanted }, index): Obstacle[] => {
        const found = labelOf(node.labels, key);
        if (found !== null && (anywhere || domains[index]!.has(found) || nominated.some(attracts))) return [];
        return [{ category: 'PodAffinity', resource: null, key, wanted, found }];
      });
    return prepared;
  },
};
