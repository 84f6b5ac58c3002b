import type { ObjectType } from '../objects.js';
import { Stretch } from '../stretch.js';

// What the place of a file says about it, in the folders that the usual tools write.

const CONTAINER_LOGS = [
  // A support bundle.
  /(?:^|\/)pods\/logs\/[^/]+\/[^/]+\/[^/]+$/,
  /(?:^|\/)support-?bundle[^/]*\/(?!.*audit).*\.log$/,
  // A must-gather, with its nodes' journals, which are as large.
  /(?:^|\/)(?:host_service_logs\/|nodes\/[^/]+\/[^/]+_logs_kubelet\.gz$)/,
  /(?:^|\/)pods\/[^/]+\/[^/]+\/[^/]+\/logs\//,
  // Rancher's log collector.
  /(?:^|\/)podlogs\/(?!.*audit)/,
  // A node's own, as sos and kind export them.
  /(?:^|\/)pods\/[^/_]+_[^/_]+_[^/_]+\/[^/]+\/\d+\.log/,
  /(?:^|\/)containers\/[^/_]+_[^/_]+_[^/_]+\.log$/,
];

/** A container may print anything, so what looks like a Kubernetes object there is no word of the cluster's. */
export const isContainerLog = (path: string): boolean => CONTAINER_LOGS.some((place) => place.test(path));

/** Older support bundles hold bare arrays of objects that name no kind. Pods, Nodes and Events are told by their shape. */
const BUNDLED_TYPES = new Map<string | undefined, ObjectType>([
  ['namespaces', { apiVersion: 'v1', kind: 'Namespace' }],
  ['deployments', { apiVersion: 'apps/v1', kind: 'Deployment' }],
  ['statefulsets', { apiVersion: 'apps/v1', kind: 'StatefulSet' }],
  ['daemonsets', { apiVersion: 'apps/v1', kind: 'DaemonSet' }],
  ['jobs', { apiVersion: 'batch/v1', kind: 'Job' }],
  ['cronjobs', { apiVersion: 'batch/v1', kind: 'CronJob' }],
  ['pvcs', { apiVersion: 'v1', kind: 'PersistentVolumeClaim' }],
  ['pvs', { apiVersion: 'v1', kind: 'PersistentVolume' }],
  ['storage-classes', { apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass' }],
  ['resource-quota', { apiVersion: 'v1', kind: 'ResourceQuota' }],
  ['resource-quotas', { apiVersion: 'v1', kind: 'ResourceQuota' }],
  ['pod-disruption-budgets', { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget' }],
]);

export function typeByPlace(path: string): ObjectType | undefined {
  return BUNDLED_TYPES.get(/(?:^|\/)cluster-resources\/([a-z-]+)(?:\/[^/]+)?\.json$/.exec(path)?.[1]);
}

/** What lies just under the top of a support bundle, a must-gather, or the folder of `kubectl cluster-info dump`. */
const SNAPSHOT =
  /(?<=^|\/)(?:cluster-resources\/|cluster-scoped-resources\/|namespaces\/[^/]+\/(?:core|apps|pods)\/|[^/]+\/replication-controllers\.\w+$)/;

/**
 * The files of one snapshot were saved together, so they tell of one time, as a single dump would: a Pod that waits in
 * one still waited at the last Event of another. Any other file, and any audit log, speaks only for its own time.
 */
export function joinSnapshots(files: readonly { path: string; stretch: Stretch }[]): Stretch[] {
  const snapshots = new Map<string, Stretch>();
  for (const { path } of files) {
    const top = path.search(SNAPSHOT);
    if (top >= 0) snapshots.set(path.slice(0, top), new Stretch());
  }
  const snapshotOf = (path: string): Stretch | undefined => {
    const folder = path.slice(0, path.lastIndexOf('/', path.length - 2) + 1);
    return snapshots.get(folder) ?? (folder.length > 1 ? snapshotOf(folder) : undefined);
  };
  const alone: Stretch[] = [];
  for (const { path, stretch } of files) {
    const snapshot = stretch.resources.has('audit') ? undefined : snapshotOf(path);
    if (snapshot) snapshot.include(stretch);
    else alone.push(stretch);
  }
  return [...snapshots.values(), ...alone];
}
