import type { z } from 'zod';
import { budget } from './budget.js';
import { claim } from './claim.js';
import { event } from './event.js';
import { group } from './group.js';
import { resourceName, type WatchedKind } from './kind.js';
import { namespace } from './namespace.js';
import { node } from './node.js';
import { pod } from './pod.js';
import { QUEUES } from './queues.js';
import { quota } from './quota.js';
import { resourceClaim } from './resource-claim.js';
import { storageClass } from './storage-class.js';
import { volcanoJob } from './volcano-job.js';
import { volume } from './volume.js';
import { WORKLOADS } from './workloads.js';

/** Every kind that podtrail watches. */
export const KINDS = [
  node,
  namespace,
  pod,
  event,
  group,
  ...WORKLOADS,
  volcanoJob,
  storageClass,
  claim,
  volume,
  resourceClaim,
  quota,
  budget,
  ...QUEUES,
] as const;

export type KindSubject = (typeof KINDS)[number]['subject'];
export type Watched = z.infer<(typeof KINDS)[number]['schema']>;
/** One state of an object that has a name, a uid and an end. */
export type Version = Exclude<Watched, { type: 'event' }>;

type AnyKind = WatchedKind<z.ZodType, KindSubject>;

const BY_TYPE = new Map<string, AnyKind>(KINDS.map((kind) => [kind.schema.shape.type.value, kind]));

const KEEPING_EVENTS = new Map<string, AnyKind>(
  KINDS.flatMap((kind) => (kind.keepsEvent ? kind.resources.map((api) => [api.kind, kind] as const) : [])),
);

export const kindOf = ({ type }: Pick<Watched, 'type'>): AnyKind => BY_TYPE.get(type)!;

/** The watched kind that has the say over an Event about an object of this Kubernetes kind. */
export const kindRegarded = (kind: string): AnyKind | undefined => KEEPING_EVENTS.get(kind);

export const isWatchedKind = (observation: { type: string }): observation is Watched => BY_TYPE.has(observation.type);

export const isVersion = (observation: { type: string }): observation is Version =>
  observation.type !== 'event' && isWatchedKind(observation);

export function resourceOf(observation: Watched): string {
  const kind = kindOf(observation);
  return resourceName(kind.resourceOf?.(observation) ?? kind.resources[0]);
}

/** As coverage names it. */
export const resourceOfType = (type: Watched['type']): string => resourceName(BY_TYPE.get(type)!.resources[0]);

const TYPES_BY_RESOURCE = new Map<string, Watched['type']>(
  KINDS.flatMap(({ resources, schema }) =>
    resources.map((api) => [resourceName(api), schema.shape.type.value] as const),
  ),
);

export const typeOfResource = (resource: string): Watched['type'] | undefined => TYPES_BY_RESOURCE.get(resource);
