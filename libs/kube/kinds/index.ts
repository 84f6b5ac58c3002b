import { PodtrailError } from '../../domain/errors.js';
import { KINDS, type Watched } from '../../domain/kinds/index.js';
import { type ApiResource, resourceName } from '../../domain/kinds/kind.js';
import type { Observation, ObservationOf } from '../../domain/observation.js';
import { apiGroupOf } from '../slim/metadata.js';
import type { SlimOptions } from '../slim/options.js';
import { isRaw, type Raw, text } from '../slim/values.js';
import { slimBudget } from './budget.js';
import { slimClaim } from './claim.js';
import { slimEvent } from './event.js';
import { slimGroup } from './group.js';
import { slimNamespace } from './namespace.js';
import { slimNode } from './node.js';
import { slimPod } from './pod.js';
import { slimClusterQueue, slimCohort, slimFlavor, slimKaiQueue, slimLocalQueue, slimVolcanoQueue } from './queues.js';
import { slimQuota } from './quota.js';
import { slimResourceClaim } from './resource-claim.js';
import { slimStorageClass } from './storage-class.js';
import { slimVolcanoJob } from './volcano-job.js';
import { slimVolume } from './volume.js';
import { workloadSlimmer } from './workloads.js';

type Slimmer<Kept> = (object: Raw, options: SlimOptions, api: ApiResource) => Kept | Kept[];

/** A kind in `KINDS` does not compile until it has its line here. */
const SLIMMERS: { [Type in Watched['type']]: Slimmer<ObservationOf<Type>> } = {
  budget: slimBudget,
  claim: slimClaim,
  clusterQueue: slimClusterQueue,
  cohort: slimCohort,
  cronJob: workloadSlimmer('cronJob'),
  daemonSet: workloadSlimmer('daemonSet'),
  deployment: workloadSlimmer('deployment'),
  event: slimEvent,
  flavor: slimFlavor,
  group: slimGroup,
  job: workloadSlimmer('job'),
  kaiQueue: slimKaiQueue,
  localQueue: slimLocalQueue,
  namespace: slimNamespace,
  node: slimNode,
  pod: slimPod,
  quota: slimQuota,
  resourceClaim: slimResourceClaim,
  statefulSet: workloadSlimmer('statefulSet'),
  storageClass: slimStorageClass,
  volcanoQueue: slimVolcanoQueue,
  volcanoJob: slimVolcanoJob,
  volume: slimVolume,
};

const RECORDED = new Map<string, { api: ApiResource; slimmer: Slimmer<Observation> }>();
for (const { schema, resources } of KINDS) {
  for (const api of resources) {
    const entry = { api, slimmer: SLIMMERS[schema.shape.type.value] };
    RECORDED.set(`${api.group}/${api.kind}`, entry).set(`${api.alias ?? api.group}/${api.kind}`, entry);
  }
}

/** Other API groups have a `Node` too. */
const recorded = (kind: string, apiVersion = 'v1') => RECORDED.get(`${apiGroupOf(apiVersion)}/${kind}`);

/** A kind's name in coverage, or undefined if podtrail does not record it. */
export function recordedResource(kind: string, apiVersion?: string): string | undefined {
  const found = recorded(kind, apiVersion);
  return found && resourceName(found.api);
}

/** What podtrail keeps of an object from the cluster: nothing, for a kind or an Event that it does not record. */
export function slim(object: unknown, options: SlimOptions): Observation[] {
  if (!isRaw(object)) throw new PodtrailError('BAD_INPUT', 'This is not a Kubernetes object. Save the source again.');
  const found = recorded(text(object.kind) ?? options.kind ?? '', text(object.apiVersion) ?? options.apiVersion);
  const kept = found?.slimmer(object, options, found.api) ?? [];
  return Array.isArray(kept) ? kept : [kept];
}
