import { z } from 'zod';
import * as f from './fields.js';
import { watchedKind } from './kind.js';
import { placement } from './placement.js';

/** One shape for all five kinds. A count of 0 is left out, but for `desired` and the limits. */
const fields = {
  owners: f.owners,
  generation: f.number,
  /** The generation that the counts are about. Jobs and CronJobs have none. */
  observedGeneration: f.number,
  /** Its replicas, a DaemonSet's nodes or a Job's parallelism. Unknown where it is left out. */
  desired: f.int,
  /** The Pods that exist and are not ending; of a CronJob, its running Jobs. */
  current: f.int,
  ready: f.int,
  available: f.int,
  updated: f.int,
  /** A Deployment's or a DaemonSet's number for its template. The Deployment controller writes it a moment late. */
  revision: f.text,
  /** The newest ReplicaSet of a Deployment, or the newest ControllerRevision of a StatefulSet. */
  revisionName: f.name,
  /** `RollingUpdate`, `Recreate` or `OnDelete`. */
  strategy: f.text,
  /** Each a count or a percentage, as text. */
  maxSurge: f.text,
  maxUnavailable: f.text,
  /** Of a StatefulSet: lower ordinals are not updated. */
  partition: f.int,
  /** A StatefulSet makes each Pod only once the one before is ready. */
  ordered: f.flag,
  /** A Job or a CronJob is suspended, or a Deployment paused. */
  suspended: f.flag,
  terminating: f.flag,
  template: f.shape({}, placement),
  /** The names of a StatefulSet's `volumeClaimTemplates`. */
  claimTemplates: f.texts,
  progressDeadlineSeconds: f.number,
  /** The next three are a Job's limits, or those that a CronJob gives its Jobs. */
  completions: f.int,
  backoffLimit: f.int,
  activeDeadlineSeconds: f.number,
  succeeded: f.int,
  failed: f.int,
  /** A Job's deadline counts from here. One that is resumed starts anew. */
  startedAt: f.time,
  schedule: f.text,
  timeZone: f.text,
  concurrencyPolicy: f.text,
  startingDeadlineSeconds: f.number,
  lastScheduledAt: f.time,
  /** A Deployment's `Progressing` and `ReplicaFailure`, and those of a Job's that are true. */
  conditions: z.array(f.condition.extend({ type: f.text })),
  /** `spec` is the newest write to any of the spec, and `replicas` and `template` to those parts of it. */
  writers: f.writers<'spec' | 'status' | 'replicas' | 'template'>(),
};

const KEPT_REASONS = new Set([
  // Jobs.
  ...['BackoffLimitExceeded', 'DeadlineExceeded', 'PodFailurePolicy', 'MaxFailedIndexesExceeded', 'FailedIndexes'],
  ...['Suspended', 'Resumed'],
  // CronJobs.
  ...['MissSchedule', 'TooManyMissedTimes', 'JobAlreadyActive', 'UnparseableSchedule', 'InvalidSchedule'],
  ...['UnknownTimeZone'],
  // DaemonSets and StatefulSets.
  ...['FailedPlacement', 'FailedDaemonPod', 'RecreatingFailedPod'],
]);

function workload<Type extends string, const Subject extends string>(
  type: Type,
  subject: Subject,
  group: string,
  kind: string,
) {
  return watchedKind({
    schema: f.shape({ ...f.versionOf(type), namespace: f.name }, fields),
    subject,
    eventsAsOwner: true,
    resources: [{ group, versions: ['v1'], plural: `${kind.toLowerCase()}s`, kind }],
    namespaced: true,
    need: 'optional',
    snapshots: true,
    keepsEvent: ({ reason }) => KEPT_REASONS.has(reason),
    times(version) {
      const {
        created,
        startedAt,
        conditions = [],
      } = version as z.infer<z.ZodObject<typeof fields>> & { created?: string };
      return [[created, startedAt, ...conditions.map(({ at }) => at)]];
    },
  });
}

export const WORKLOADS = [
  workload('deployment', 'deployment', 'apps', 'Deployment'),
  workload('statefulSet', 'statefulSet', 'apps', 'StatefulSet'),
  workload('daemonSet', 'daemonSet', 'apps', 'DaemonSet'),
  workload('job', 'owner', 'batch', 'Job'),
  workload('cronJob', 'cronJob', 'batch', 'CronJob'),
] as const;

export type WorkloadVersion = z.infer<(typeof WORKLOADS)[number]['schema']>;
export type WorkloadType = WorkloadVersion['type'];
export type PodTemplate = NonNullable<WorkloadVersion['template']>;

/** By Kubernetes' name for the kind. */
export const WORKLOAD_TYPES: ReadonlyMap<string, WorkloadType> = new Map(
  WORKLOADS.map(({ resources, schema }) => [resources[0].kind, schema.shape.type.value]),
);

/** Kubernetes' name for the kind, by the observation's type. */
export const WORKLOAD_KINDS: ReadonlyMap<string, string> = new Map(
  [...WORKLOAD_TYPES].map(([kind, type]) => [type, kind]),
);
