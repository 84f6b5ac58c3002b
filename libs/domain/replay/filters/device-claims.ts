import { type Filter, gather, lacks } from '../filter.js';
import type { Obstacle, Refusal } from '../model.js';
import { nodeSelectorOf, unmetBy } from '../selectors.js';

/** Devices are not recorded, so all that can be told is whether a claim exists, and where its devices are once it has them. */
export const deviceClaims: Filter = {
  plugin: 'DynamicResources',
  prepare(pod, state) {
    const names = [...new Set(pod.claims)];
    if (names.length === 0) return {};
    const missing = lacks(state, 'resourceClaims') ? [] : names.filter((name) => !state.resourceClaims.has(name));
    const places = names.map((claim) => ({
      claim,
      place: nodeSelectorOf(state.resourceClaims.get(claim)?.nodeAffinity),
    }));
    return {
      refusals: missing.map((claim): Refusal => ({ reason: 'DeviceClaimMissing', claim })),
      partial: names.some((name) => !state.resourceClaims.get(name)?.allocated),
      obstacles: (node) =>
        gather(places, ({ claim, place }) =>
          unmetBy(place, node).map((unmet): Obstacle => ({ category: 'DeviceClaim', resource: null, claim, ...unmet })),
        ),
    };
  },
};
