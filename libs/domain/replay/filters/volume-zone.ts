import { claimsOf, hasUnseenClaims, isBound } from '../claims.js';
import { clauseOf, type Filter, gather, lacks } from '../filter.js';
import type { Obstacle } from '../model.js';
import { type Expression, expressionText, labelOf, meets } from '../selectors.js';

const [OLD, NEW] = ['failure-domain.beta.kubernetes.io/', 'topology.kubernetes.io/'];
const KEYS = [`${OLD}zone`, `${OLD}region`, `${NEW}zone`, `${NEW}region`];

/** Volumes from before CSI say where they are with labels. */
export const volumeZone: Filter = {
  plugin: 'VolumeZone',
  prepare(pod, state) {
    const places: { claim: string; volume: string; expression: Expression }[] = [];
    let partial = hasUnseenClaims(pod, state);
    for (const { name: claim, volume } of claimsOf(pod, state).filter(isBound)) {
      partial ||= !state.volumes.has(volume) && lacks(state, 'volumes');
      for (const key of KEYS) {
        const values = labelOf(state.volumes.get(volume)?.labels, key)?.split('__');
        if (values?.every(Boolean)) places.push({ claim, volume, expression: { key, operator: 'In', values } });
      }
    }
    if (places.length === 0) return { partial };
    return {
      partial,
      obstacles({ labels }) {
        // A node that says nothing of its place is taken to be in a cluster of one zone.
        if (KEYS.every((key) => labelOf(labels, key) === null)) return [];
        return gather(places, ({ claim, volume, expression }): Obstacle[] => {
          const { key } = expression;
          const found = labelOf(labels, key) ?? labelOf(labels, key.replace(OLD, NEW));
          if (meets(expression, found)) return [];
          return [
            { category: 'Volume', resource: null, claim, volume, key, wanted: expressionText(expression), found },
          ];
        });
      },
    };
  },
  clauses: (first) => [clauseOf(first, 'elsewhere')],
};
