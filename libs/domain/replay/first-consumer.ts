// Claims that are bound only once their Pod has a node: to a free volume that it can reach, or else to a new one.
import { type Claim, NO_PROVISIONER, placeOf, type Volume } from './claims.js';
import { gather, lacks } from './filter.js';
import type { ClusterState, NodeInfo, Obstacle } from './model.js';
import { labelSelectorOf, matches, type NodeSelector, selectsNode, topologySelectorOf, unmetBy } from './selectors.js';

interface Need {
  claim: Claim;
  /** Smallest first. */
  offers: { volume: Volume; place: NodeSelector }[];
  /** Where a new volume can be made. Null if its class makes none. */
  provision: NodeSelector | null;
}

const sizeOf = (one: Claim | Volume): number => (one.type === 'claim' ? one.size : one.capacity) ?? 0;
const bySize = (a: Claim | Volume, b: Claim | Volume): number => sizeOf(a) - sizeOf(b) || (a.name < b.name ? -1 : 1);

function isReservedFor(claim: Claim, { claimRef: holder }: Volume): boolean {
  return holder?.name === claim.name && holder.namespace === claim.namespace && (holder.uid ?? claim.uid) === claim.uid;
}

export function volumesFor(claim: Claim, state: Pick<ClusterState, 'volumes'>): Volume[] {
  if (claim.selectedNode !== undefined) return [];
  const suitable = [...state.volumes.values()].filter(
    (volume) =>
      volume.storageClass === claim.storageClass &&
      volume.block === claim.block &&
      sizeOf(volume) >= sizeOf(claim) &&
      !volume.terminating,
  );
  const reserved = suitable.filter((volume) => isReservedFor(claim, volume));
  if (reserved.length > 0) return reserved;
  const selector = labelSelectorOf(claim.selector) ?? [];
  return suitable.filter(
    (volume) =>
      !volume.claimRef &&
      volume.phase === 'Available' &&
      matches(selector, volume.labels) &&
      (claim.accessModes ?? []).every((mode) => volume.accessModes?.includes(mode)),
  );
}

function needOf(claim: Claim, state: ClusterState): Need {
  const { provisioner = NO_PROVISIONER, allowedTopologies } = state.storageClasses.get(claim.storageClass ?? '') ?? {};
  return {
    claim,
    offers: volumesFor(claim, state)
      .sort(bySize)
      .map((volume) => ({ volume, place: placeOf(volume) })),
    provision: provisioner === NO_PROVISIONER ? null : topologySelectorOf(allowedTopologies),
  };
}

export function firstConsumerObstacles(
  claims: readonly Claim[],
  state: ClusterState,
): { obstacles: (node: NodeInfo) => Obstacle[]; partial: boolean } {
  const needs = claims.toSorted(bySize).map((claim) => needOf(claim, state));
  const volumesUnknown = lacks(state, 'volumes');
  return {
    // How much room a driver has left for new volumes is not recorded.
    partial: volumesUnknown || needs.some(({ provision }) => provision),
    obstacles(node) {
      const taken = new Set<Volume>();
      return gather(needs, ({ claim: { name, selectedNode }, offers, provision }): Obstacle[] => {
        const obstacle: Obstacle = { category: 'Volume', resource: null, claim: name };
        if (selectedNode !== undefined && selectedNode !== node.name) {
          return [{ ...obstacle, key: 'metadata.name', wanted: `metadata.name=${selectedNode}`, found: node.name }];
        }
        const offer = offers.find(({ volume, place }) => !taken.has(volume) && selectsNode(place, node));
        if (offer) taken.add(offer.volume);
        if (offer || (volumesUnknown && selectedNode === undefined)) return [];
        return provision ? unmetBy(provision, node).map((unmet) => ({ ...obstacle, ...unmet })) : [obstacle];
      });
    },
  };
}
