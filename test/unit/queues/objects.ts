import { slimmed } from '../kube/wire.js';

export const GPU = 'nvidia.com/gpu';

const object = (apiVersion: string, kind: string) => (spec: object, status?: object, metadata?: object) => ({
  apiVersion,
  kind,
  metadata: { name: 'q', uid: 'uid-q', resourceVersion: '1', ...metadata },
  spec,
  status,
});

export const kueue = (kind: string, version = 'v1beta2') => object(`kueue.x-k8s.io/${version}`, kind);
export const volcano = object('scheduling.volcano.sh/v1beta1', 'Queue');
export const kai = object('scheduling.run.ai/v2', 'Queue');

export const gpus = (values: object) => [{ name: 'h100', resources: [{ name: GPU, ...values }] }];

export const clusterQueue = (quota: object, spec = {}, status?: object) =>
  slimmed(kueue('ClusterQueue')({ resourceGroups: [{ flavors: gpus(quota) }], ...spec }, status));

export const using = (total: number, pendingWorkloads = 0) => ({
  flavorsReservation: gpus({ total: String(total) }),
  pendingWorkloads,
  admittedWorkloads: 1,
});
