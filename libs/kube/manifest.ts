import type { V1PodSpec } from '@kubernetes/client-node';
import { PodtrailError } from '../domain/errors.js';
import type { PodVersion } from '../domain/observation.js';
import { slimPod } from './kinds/pod.js';
import { templateOf } from './kinds/workloads.js';
import { withPodDefaults } from './slim/placement.js';
import { fields, integer, isRaw, items, type Raw, scalar, text } from './slim/values.js';

/** A Pod that does not exist, as the API server and the workload's controller would make it. */
export interface Manifest {
  kind: string;
  name: string;
  pod: Omit<PodVersion, 'uid' | 'rv'>;
  /** How many Pods it asks for at once. Null for a DaemonSet. */
  replicas: number | null;
  /** The claims that would be made for the Pod, by their templates' names. `pod` leaves them out. */
  newClaims: string[];
}

const exists = (key: string, effect: string): Raw => ({ key: `node.kubernetes.io/${key}`, operator: 'Exists', effect });

/** What the DaemonSet controller adds, and what admission adds to every other Pod. */
function addedTolerations(kind: string, { hostNetwork }: Raw<V1PodSpec>): Raw[] {
  const lost = ['not-ready', 'unreachable'].map((key) => exists(key, 'NoExecute'));
  if (kind !== 'DaemonSet') return lost.map((each) => ({ ...each, tolerationSeconds: 300 }));
  const keys = ['disk-pressure', 'memory-pressure', 'pid-pressure', 'unschedulable'];
  return [
    ...lost,
    ...[...keys, ...(hostNetwork === true ? ['network-unavailable'] : [])].map((key) => exists(key, 'NoSchedule')),
  ];
}

/** The API server writes the Pod's own values for these keys into the rule's selector. */
function withLabelKeys(item: unknown, labels: Raw): Raw {
  const rule = fields(item);
  if (!isRaw(rule.labelSelector)) return rule;
  const expressions = (keys: unknown, operator: string): Raw[] =>
    items(keys).flatMap((key) =>
      typeof key === 'string' && Object.hasOwn(labels, key)
        ? { key, operator, values: [scalar(labels[key]) ?? ''] }
        : [],
    );
  const added = [...expressions(rule.matchLabelKeys, 'In'), ...expressions(rule.mismatchLabelKeys, 'NotIn')];
  if (added.length === 0) return rule;
  const matchExpressions = [...items(rule.labelSelector.matchExpressions), ...added];
  return { ...rule, labelSelector: { ...rule.labelSelector, matchExpressions } };
}

function affinityWithLabelKeys(affinity: Raw, labels: Raw): Raw {
  const parts = ['podAffinity', 'podAntiAffinity'].flatMap((part) => {
    const terms = fields(affinity[part]).requiredDuringSchedulingIgnoredDuringExecution;
    const merged = items(terms).map((term) => withLabelKeys(term, labels));
    return terms ? [[part, { requiredDuringSchedulingIgnoredDuringExecution: merged }] as const] : [];
  });
  return { ...affinity, ...Object.fromEntries(parts) };
}

/** Reads a Pod, or anything with a Pod template. `namespace` is for a manifest that names none. */
export function slimManifest(object: unknown, place: { cluster: string; namespace?: string }): Manifest {
  const [own, kind = 'object'] = [fields(object), text(fields(object).kind)];
  const template = fields(kind === 'Pod' ? own : templateOf(own));
  if (items(fields(template.spec).containers).length === 0) {
    throw new PodtrailError(
      'BAD_INPUT',
      `This ${kind} has no containers to place. Give a Pod, or a workload with a Pod template, such as a Deployment.`,
    );
  }
  const [metadata, outer] = [fields(own.metadata), fields(own.spec)];
  const name = text(metadata.name) ?? text(metadata.generateName) ?? 'unnamed';
  const namespace = text(metadata.namespace) ?? place.namespace ?? 'default';
  const [given, labels] = [withPodDefaults(fields(template.spec)), fields(fields(template.metadata).labels)];
  const [volumes, devices] = [items(given.volumes).map(fields), items(given.resourceClaims).map(fields)];
  const spec: Raw<V1PodSpec> = {
    ...given,
    volumes: volumes.filter(({ ephemeral }) => !ephemeral),
    resourceClaims: devices.filter(({ resourceClaimName }) => resourceClaimName),
    tolerations: [...items(given.tolerations), ...addedTolerations(kind, given)],
    affinity: affinityWithLabelKeys(fields(given.affinity), labels),
    topologySpreadConstraints: items(given.topologySpreadConstraints).map((rule) => withLabelKeys(rule, labels)),
  };
  const { uid, rv, ...pod } = slimPod(
    { metadata: { name, namespace, labels, uid: 'none' }, spec },
    { cluster: place.cluster },
  );
  const made = [
    ...items(outer.volumeClaimTemplates).map((claim) => fields(fields(claim).metadata)),
    ...volumes.filter(({ ephemeral }) => ephemeral),
    ...devices.filter(({ resourceClaimName }) => !resourceClaimName),
  ];
  const count = outer.replicas ?? outer.parallelism ?? fields(fields(outer.jobTemplate).spec).parallelism;
  return {
    kind,
    name,
    pod,
    replicas: kind === 'DaemonSet' ? null : (integer(count) ?? 1),
    newClaims: made.flatMap((claim) => text(claim.name) ?? []),
  };
}
