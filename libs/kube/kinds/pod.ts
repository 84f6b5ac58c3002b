import type { V1ObjectMeta, V1Pod, V1PodSpec, V1PodStatus } from '@kubernetes/client-node';
import { neededFeatures } from '../../domain/features.js';
import type { PodVersion } from '../../domain/observation.js';
import { configHashOf } from '../../domain/related/static-pods.js';
import { parseTimestamp } from '../../domain/time.js';
import { groupLinksOf } from '../groups/index.js';
import { MAX_LABELS_BYTES } from '../limits.js';
import { condition, identity, owners, required } from '../slim/metadata.js';
import type { SlimOptions } from '../slim/options.js';
import { hostPorts, resourceClaims, volumeClaims } from '../slim/placement.js';
import { containerFacts } from '../slim/pod-status.js';
import { annotations, statusMessage } from '../slim/redact.js';
import { effectiveRequests } from '../slim/requests.js';
import { toleration } from '../slim/taints.js';
import {
  boundedList,
  defined,
  fields,
  flag,
  integer,
  items,
  labels,
  rules,
  text,
  unless,
  unlessEmpty,
} from '../slim/values.js';
import type { Raw } from '../slim/values.js';
import { podWriters } from '../slim/writers.js';

const MIRROR = 'kubernetes.io/config.mirror';

const USUAL_TOLERATIONS = ['not-ready', 'unreachable'].map((key) => `node.kubernetes.io/${key}:NoExecute/300`);

const KEPT_ANNOTATIONS = new Set([
  'kubernetes.io/config.source',
  'scheduling.k8s.io/group-name',
  'pod-group-name',
  'kueue.x-k8s.io/workload',
  'kueue.x-k8s.io/pod-group-name',
  'kueue.x-k8s.io/pod-group-total-count',
]);

function keepsAnnotation(key: string): boolean {
  return key.startsWith('podtrail/') || KEPT_ANNOTATIONS.has(key);
}

function deletion(metadata: Raw<V1ObjectMeta>): PodVersion['deletion'] {
  const deadline = parseTimestamp(metadata.deletionTimestamp);
  const grace = integer(metadata.deletionGracePeriodSeconds);
  if (deadline === undefined) return undefined;
  const finalizers = boundedList(metadata.finalizers, text);
  return defined({ deadline, grace: grace === undefined || grace < 0 ? undefined : grace, finalizers });
}

export function slimPod(pod: Raw<V1Pod>, options: SlimOptions): PodVersion {
  const metadata = fields<V1ObjectMeta>(pod.metadata);
  const spec = fields<V1PodSpec>(pod.spec);
  const status = fields<V1PodStatus>(pod.status);
  const containers = [...items(spec.containers), ...items(spec.initContainers)].map(fields);
  const node = text(spec.nodeName);
  const phase = unless('Pending', status.phase);
  const ready = condition(status, 'Ready');
  const { startedAt, finishedAt, blocked, exitCodes, exitReasons } = containerFacts(status, phase);
  const tolerations = boundedList(spec.tolerations, toleration);
  const usual = tolerations && USUAL_TOLERATIONS.every((one) => tolerations.includes(one));
  return defined<PodVersion>({
    type: 'pod',
    ...identity('Pod', metadata, options),
    namespace: required(metadata.namespace, 'Pod', 'metadata.namespace'),
    edition: 2,
    labels: labels(metadata.labels, MAX_LABELS_BYTES),
    annotations: annotations(metadata.annotations, keepsAnnotation),
    owners: owners(metadata),
    mirror: flag(MIRROR in fields(metadata.annotations)),
    configHash: configHashOf(fields(metadata.annotations)[MIRROR]),
    scheduler: unless('default-scheduler', spec.schedulerName),
    priority: integer(spec.priority) || undefined,
    priorityClass: text(spec.priorityClassName),
    neverPreempts: flag(spec.preemptionPolicy === 'Never'),
    requests: effectiveRequests(spec, status),
    claims: resourceClaims(spec, status),
    hostPorts: hostPorts(spec),
    volumeClaims: volumeClaims(spec, text(metadata.name)),
    nodeSelector: labels(spec.nodeSelector),
    affinity: rules(spec.affinity),
    tolerations: usual ? unlessEmpty(tolerations.filter((own) => !USUAL_TOLERATIONS.includes(own))) : tolerations,
    usualTolerations: flag(!!usual),
    spread: rules(spec.topologySpreadConstraints),
    gates: boundedList(spec.schedulingGates, (gate) => text(fields(gate).name)),
    groups: unlessEmpty(groupLinksOf(pod)),
    features: unlessEmpty(neededFeatures({ spec, containers })),
    node,
    createdBound: flag(!!options.sawCreation && node !== undefined),
    nominated: text(status.nominatedNodeName),
    phase,
    reason: text(status.reason),
    message: statusMessage(status.message, containers),
    scheduled: condition(status, 'PodScheduled'),
    disruption: condition(status, 'DisruptionTarget') ?? condition(status, 'TerminationTarget'),
    startedAt,
    finishedAt,
    ready: ready?.status === 'True' ? defined({ at: ready.at }) : undefined,
    restarted: flag(
      startedAt !== undefined && items(status.containerStatuses).some((one) => integer(fields(one).restartCount)),
    ),
    blocked,
    exitCodes,
    exitReasons,
    deletion: deletion(metadata),
    // While containers are merely being created the kubelet has said nothing that is kept, so that is no new version.
    writers: podWriters(metadata, phase !== undefined || blocked !== undefined),
  });
}
