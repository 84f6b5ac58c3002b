export const CONTROLLER_USER = 'system:kube-controller-manager';

/** Those that bear on where and when a Pod runs. None of them talks to anything but the API server. */
const CONTROLLERS = [
  'deployment',
  'replicaset',
  'statefulset',
  'daemonset',
  'job',
  'cronjob',
  'ttl-after-finished',
  'resourcequota',
  'disruption',
  'persistentvolume-binder',
  'persistentvolume-protection',
  'persistentvolumeclaim-protection',
  'ephemeral-volume',
  'resourceclaim',
  'podgroup-protection',
  'garbage-collector',
  'pod-garbage-collector',
  'namespace',
  'serviceaccount',
  'node-lifecycle',
  'taint-eviction',
];

export const controllerArgs = (directory: string): string[] => [
  `--controllers=${CONTROLLERS.map((name) => `${name}-controller`).join(',')}`,
  // So that the audit log names each controller, as on a real cluster.
  '--use-service-account-credentials=true',
  '--leader-elect=false',
  '--secure-port=0',
  `--flex-volume-plugin-dir=${directory}`,
  '--kube-api-qps=1000',
  '--kube-api-burst=1000',
  '--pvclaimbinder-sync-period=2s',
];

/** As `controllers.args`: a node is taken for dead 6 s after its last heartbeat, not 50 s, and is tainted at once. */
export const QUICK_NODE_DEATH = [
  '--node-monitor-period=1s',
  '--node-monitor-grace-period=6s',
  '--node-eviction-rate=10',
];
