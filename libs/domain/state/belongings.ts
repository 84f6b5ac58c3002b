import type { ClusterSpans } from '../coverage/gaps.js';
import { resourceOfType } from '../kinds/index.js';
import { heldAt } from '../objects/held.js';
import type { DatedObject, ObjectOf } from '../objects/model.js';
import type { Json, Labels } from '../observation.js';
import { NO_PROVISIONER } from '../replay/claims.js';
import type { Candidate, ClusterState, Lack } from '../replay/model.js';
import { lackOf } from './lacks.js';
import type { Moment } from './moment.js';

export const PART_TYPES = {
  namespaces: 'namespace',
  claims: 'claim',
  resourceClaims: 'resourceClaim',
  volumes: 'volume',
  storageClasses: 'storageClass',
} as const;

type Part = keyof typeof PART_TYPES;
type Kept<Of extends Part> = ObjectOf<(typeof PART_TYPES)[Of]>;

/** The histories of the objects that some Pods' placement depends on, by `name` or `namespace/name`. */
export type Belongings = { [Of in Part]: ReadonlyMap<string, readonly DatedObject<Kept<Of>>[]> };

/** Where a class can provision a volume for any node, the volumes that exist make no difference to an unbound claim. */
export function mayBindAnyVolume({
  volumeBindingMode,
  provisioner,
  allowedTopologies,
}: ObjectOf<'storageClass'>): boolean {
  const provisions = provisioner !== undefined && provisioner !== NO_PROVISIONER;
  return volumeBindingMode === 'WaitForFirstConsumer' && (!provisions || allowedTopologies !== undefined);
}

export const selectsNamespaces = (affinity: Json | undefined): boolean =>
  affinity !== undefined && JSON.stringify(affinity).includes('"namespaceSelector":{"match');

/** What a candidate depends on besides nodes and Pods. The record's lacks are told only for the parts that bear on it. */
export function belongingsAt(
  all: Belongings,
  coverage: ClusterSpans,
  moment: Moment,
  { uid, namespace, volumeClaims = [], claims: deviceClaims = [], affinity }: Candidate,
): Pick<ClusterState, Part | 'lacks'> {
  const lacks: Lack[] = [];
  const held = <Of extends Part>(
    part: Of,
    bears: boolean,
    names?: readonly string[],
    within?: string,
  ): Map<string, Kept<Of>> => {
    const objects = new Map<string, Kept<Of>>();
    const reason = bears && lackOf(coverage, resourceOfType(PART_TYPES[part]), moment.at, within);
    if (reason) lacks.push({ part, reason });
    for (const name of names ?? all[part].keys()) {
      const state = heldAt<Kept<Of>>(all[part].get(within ? `${within}/${name}` : name) ?? [], moment);
      if (state) objects.set(name, state.object);
      if (state?.standsIn && bears) lacks.push({ part, reason: 'LaterVersion' });
    }
    return objects;
  };

  const claims = held('claims', volumeClaims.length > 0, volumeClaims, namespace);
  const toBeMade = uid === undefined && volumeClaims.length > claims.size;
  const unbound = [...claims.values()]
    .filter(({ volume }) => !volume)
    .flatMap(({ storageClass }) => storageClass ?? []);
  const storageClasses = held('storageClasses', toBeMade || unbound.length > 0, toBeMade ? undefined : unbound);
  const bound = [...claims.values()].flatMap(({ volume }) => volume ?? []);
  const bindsAny = [...storageClasses.values()].some(mayBindAnyVolume);
  const volumes = held('volumes', bindsAny || bound.length > 0, bindsAny ? undefined : bound);
  const resourceClaims = held('resourceClaims', deviceClaims.length > 0, deviceClaims, namespace);
  const namespaces = new Map<string, Labels>();
  for (const [name, { labels }] of held('namespaces', selectsNamespaces(affinity)))
    if (labels) namespaces.set(name, labels);
  return { namespaces, claims, resourceClaims, volumes, storageClasses, lacks };
}
