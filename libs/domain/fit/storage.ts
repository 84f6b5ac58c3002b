// What would become of the claims that a manifest brings along.
import { type Claim, NO_PROVISIONER, type Volume } from '../replay/claims.js';
import { lacks } from '../replay/filter.js';
import { volumesFor } from '../replay/first-consumer.js';
import type { Candidate, ClusterState } from '../replay/model.js';
import type { ProposedObject, ProposedWorkload } from './model.js';

export interface Stored {
  pod: Candidate;
  state: ClusterState;
  /** The claims that are taken to get what they ask for, wherever the Pod goes. */
  assumed: string[];
}

/** What is in the cluster stays as it is, as with `kubectl create`. */
function withProposed<Type extends ProposedObject['type']>(
  existing: Iterable<[string, Extract<ProposedObject, { type: Type }>]>,
  objects: readonly ProposedObject[],
  type: Type,
): Map<string, Extract<ProposedObject, { type: Type }>> {
  const own = objects.filter((object): object is Extract<ProposedObject, { type: Type }> => object.type === type);
  return new Map([...own.map((object) => [object.name, object] as const), ...existing]);
}

/** `allVolumes` are the cluster's, since a new claim may be bound to any that is free. */
export function withStorage(
  { pod, templates, assumed }: ProposedWorkload,
  objects: readonly ProposedObject[],
  state: ClusterState,
  allVolumes: readonly Volume[],
): Stored {
  const own = objects.filter((object) => !('namespace' in object) || object.namespace === pod.namespace);
  const storageClasses = withProposed(state.storageClasses, own, 'storageClass');
  const available = own.map((object) => (object.type === 'volume' ? { ...object, phase: 'Available' } : object));
  // A volume of the manifest's stands in for one of its name, so that nothing tells whether another has that name.
  const inUse = [...state.claims.values()].flatMap(({ volume }) => state.volumes.get(volume ?? '') ?? []);
  const brought = withProposed([], available, 'volume').values();
  const volumes = new Map(
    [...allVolumes, ...state.volumes.values(), ...brought, ...inUse].map((one) => [one.name, one]),
  );
  const defaultClass = [...storageClasses.values()].findLast(({ isDefault }) => isDefault)?.name;
  const claims = new Map(state.claims);
  const provided: string[] = [];
  for (const proposed of withProposed([], own, 'claim').values()) {
    if (claims.has(proposed.name) || !pod.volumeClaims?.includes(proposed.name)) continue;
    // One that was saved from a cluster would still have to be bound anew.
    const { bindCompleted, phase, selectedNode, ...asked } = proposed;
    const claim: Claim = { ...asked, storageClass: asked.storageClass ?? defaultClass };
    const { volumeBindingMode, provisioner = NO_PROVISIONER } = storageClasses.get(claim.storageClass ?? '') ?? {};
    const waits = volumeBindingMode === 'WaitForFirstConsumer' && !claim.volume;
    const offered = claim.volume ? new Map([...volumes].filter(([name]) => name === claim.volume)) : volumes;
    const matches = volumesFor(claim, { volumes: offered });
    const isUnknown = lacks(state, 'storageClasses') && !storageClasses.has(claim.storageClass ?? '');
    // Of several free volumes, nothing tells which the claim would get.
    if (!waits && matches.length === 1 && !templates.includes(claim.name))
      claims.set(claim.name, { ...claim, volume: matches[0]!.name, bindCompleted: true });
    else if (!waits && (matches.length > 0 || isUnknown || (provisioner !== NO_PROVISIONER && !claim.volume)))
      provided.push(claim.name);
    else claims.set(claim.name, claim);
  }
  const volumeClaims = pod.volumeClaims?.filter((name) => !provided.includes(name));
  const resourceClaims = withProposed(state.resourceClaims, own, 'resourceClaim');
  return {
    pod: { ...pod, volumeClaims: volumeClaims?.length ? volumeClaims : undefined },
    state: { ...state, claims, volumes, storageClasses, resourceClaims },
    assumed: [...provided, ...assumed],
  };
}
