import { claimsOf, hasUnseenClaims } from '../claims.js';
import { clauseOf, type Filter, neverRecorded } from '../filter.js';
import type { Obstacle } from '../model.js';

/** A `ReadWriteOncePod` claim that another Pod mounts rules out every node. */
export const volumeRestrictions: Filter = {
  plugin: 'VolumeRestrictions',
  prepare(pod, state) {
    const exclusive = claimsOf(pod, state).filter(({ accessModes }) => accessModes?.includes('ReadWriteOncePod'));
    const inUse = exclusive.flatMap(({ name: claim }): Obstacle[] => {
      const tenants = state.nodes.flatMap((node) =>
        node.tenants.filter(({ shape, claims }) => claims?.includes(claim) && shape.namespace === pod.namespace),
      );
      return tenants.length > 0 ? [{ category: 'Volume', resource: null, claim, tenants }] : [];
    });
    return {
      partial: hasUnseenClaims(pod, state) || (exclusive.length > 0 && neverRecorded(state, 'pods')),
      obstacles: inUse.length > 0 ? () => inUse : undefined,
    };
  },
  clauses: (first) => [clauseOf(first, 'inUse')],
};
