import type { ObservationOf } from '../observation.js';
import { lacks, predatesPortsAndVolumes } from './filter.js';
import type { Candidate, ClusterState } from './model.js';
import { type NodeSelector, nodeSelectorOf } from './selectors.js';

export type Claim = ObservationOf<'claim'>;
export type Volume = ObservationOf<'volume'>;

/** A class with this provisioner makes no volumes. */
export const NO_PROVISIONER = 'kubernetes.io/no-provisioner';

/** Those of the Pod's claims that are on record. */
export function claimsOf(pod: Candidate, state: ClusterState): Claim[] {
  return [...new Set(pod.volumeClaims)].flatMap((name) => state.claims.get(name) ?? []);
}

/** Whether the Pod may mount a claim of which the record knows nothing. */
export function hasUnseenClaims(pod: Candidate, state: ClusterState): boolean {
  if (!pod.volumeClaims) return predatesPortsAndVolumes(pod, state);
  return lacks(state, 'claims') && pod.volumeClaims.some((name) => !state.claims.has(name));
}

/** A claim may name its volume long before it is bound to it. */
export function isBound(claim: Claim): claim is Claim & { volume: string } {
  return claim.volume !== undefined && (claim.bindCompleted === true || claim.phase === 'Bound');
}

/** The nodes that can reach a volume. The scheduler matches it against their labels alone, so `matchFields` holds for all. */
export function placeOf(volume: Volume): NodeSelector {
  const { terms } = nodeSelectorOf(volume.nodeAffinity);
  return { always: [], terms: terms?.map((term) => term.filter(({ isField }) => !isField)) ?? null };
}
