import type { V1ObjectMeta } from '@kubernetes/client-node';
import type { WorkloadType, WorkloadVersion } from '../../domain/kinds/workloads.js';
import type { ApiResource } from '../../domain/kinds/kind.js';
import type { ObservationOf } from '../../domain/observation.js';
import { parseTimestamp } from '../../domain/time.js';
import { count } from '../groups/adapter.js';
import { condition, ownedIdentity } from '../slim/metadata.js';
import type { SlimOptions } from '../slim/options.js';
import { podTemplate } from '../slim/placement.js';
import { creationRefusal, freeText } from '../slim/redact.js';
import { boundedList, defined, fields, flag, integer, items, type Raw, scalar, text } from '../slim/values.js';
import { unlessEmpty } from '../slim/values.js';
import { workloadWriters } from '../slim/writers.js';

type Own = Partial<Omit<WorkloadVersion, 'type'>>;
type Parts = Record<'spec' | 'status' | 'annotations', Raw> & { metadata: Raw<V1ObjectMeta> };

const JOB_CONDITIONS = ['Failed', 'FailureTarget', 'Complete', 'Suspended'];

const some = (value: unknown): number | undefined => integer(value) || undefined;

function rollout(strategy: unknown): Own {
  const { type, rollingUpdate } = fields(strategy);
  const { maxSurge, maxUnavailable, partition } = fields(rollingUpdate);
  return {
    strategy: text(type),
    maxSurge: scalar(maxSurge),
    maxUnavailable: scalar(maxUnavailable),
    partition: some(partition),
  };
}

function replicas({ spec, status }: Parts): Own {
  return {
    desired: integer(spec.replicas) ?? 1,
    current: some(status.replicas),
    ready: some(status.readyReplicas),
    available: some(status.availableReplicas),
    updated: some(status.updatedReplicas),
  };
}

function deployment(parts: Parts): Own {
  const { spec, status, annotations } = parts;
  const [progress, failure] = [condition(status, 'Progressing'), condition(status, 'ReplicaFailure')];
  // It repeats why a Pod was refused, which may quote the spec.
  const refusal = failure?.message && creationRefusal(failure.message);
  return {
    ...replicas(parts),
    ...rollout(spec.strategy),
    revision: scalar(annotations['deployment.kubernetes.io/revision']),
    revisionName: text(/replica ?set "([\w.-]+)"/i.exec(progress?.message ?? '')?.[1]),
    suspended: flag(spec.paused === true),
    progressDeadlineSeconds: count(spec.progressDeadlineSeconds),
    conditions: unlessEmpty([
      ...(progress ? [defined({ type: 'Progressing', ...progress, message: undefined })] : []),
      ...(failure ? [defined({ type: 'ReplicaFailure', ...failure, message: refusal })] : []),
    ]),
  };
}

function statefulSet(parts: Parts): Own {
  const { spec, status } = parts;
  return {
    ...replicas(parts),
    ...rollout(spec.updateStrategy),
    revisionName: text(status.updateRevision),
    ordered: flag(spec.podManagementPolicy !== 'Parallel'),
    claimTemplates: boundedList(spec.volumeClaimTemplates, (claim) => text(fields(fields(claim).metadata).name)),
  };
}

function daemonSet({ spec, status, annotations }: Parts): Own {
  return {
    ...rollout(spec.updateStrategy),
    // It reads 0 until its controller has counted the nodes.
    desired: status.observedGeneration === undefined ? undefined : (integer(status.desiredNumberScheduled) ?? 0),
    current: some(status.currentNumberScheduled),
    ready: some(status.numberReady),
    available: some(status.numberAvailable),
    updated: some(status.updatedNumberScheduled),
    revision: scalar(annotations['deprecated.daemonset.template.generation']),
  };
}

function jobLimits(spec: Raw): Own {
  return {
    completions: integer(spec.completions),
    backoffLimit: integer(spec.backoffLimit),
    activeDeadlineSeconds: count(spec.activeDeadlineSeconds),
  };
}

function job({ metadata, spec, status }: Parts): Own {
  const limits = jobLimits(spec);
  // A Job that is not suspended starts when it is made, even if no status says so yet.
  const running = limits.activeDeadlineSeconds !== undefined && spec.suspend !== true;
  const conditions = JOB_CONDITIONS.flatMap((type) => {
    const found = condition(status, type);
    return found?.status === 'True' ? { type, ...found } : [];
  });
  return {
    ...limits,
    desired: integer(spec.parallelism) ?? 1,
    current: some(status.active),
    ready: some(status.ready),
    succeeded: some(status.succeeded),
    failed: some(status.failed),
    suspended: flag(spec.suspend === true),
    startedAt: parseTimestamp(status.startTime ?? (running ? metadata.creationTimestamp : undefined)),
    conditions: unlessEmpty(conditions),
  };
}

function cronJob({ spec, status }: Parts): Own {
  return {
    ...jobLimits(fields(fields(spec.jobTemplate).spec)),
    current: items(status.active).length || undefined,
    suspended: flag(spec.suspend === true),
    schedule: text(freeText(spec.schedule)),
    timeZone: text(spec.timeZone),
    concurrencyPolicy: text(spec.concurrencyPolicy),
    startingDeadlineSeconds: count(spec.startingDeadlineSeconds),
    lastScheduledAt: parseTimestamp(status.lastScheduleTime),
  };
}

const OWN_FIELDS: Record<WorkloadType, (parts: Parts) => Own> = { deployment, statefulSet, daemonSet, job, cronJob };

/** The raw Pod template of a workload of any kind. */
export function templateOf({ spec }: Raw): unknown {
  const { template, jobTemplate } = fields(spec);
  return template ?? fields(fields(jobTemplate).spec).template;
}

export function workloadSlimmer<Type extends WorkloadType>(
  type: Type,
): (object: Raw, options: SlimOptions, api: ApiResource) => ObservationOf<Type> {
  return (object, options, { kind }) => {
    const metadata = fields<V1ObjectMeta>(object.metadata);
    const [spec, status, annotations] = [fields(object.spec), fields(object.status), fields(metadata.annotations)];
    return defined<WorkloadVersion>({
      type,
      ...ownedIdentity(kind, metadata, options),
      ...OWN_FIELDS[type]({ metadata, spec, status, annotations }),
      generation: count(metadata.generation),
      observedGeneration: count(status.observedGeneration),
      terminating: flag(!!metadata.deletionTimestamp),
      template: unlessEmpty(podTemplate(templateOf(object))),
      writers: workloadWriters(metadata),
    }) as ObservationOf<Type>;
  };
}
