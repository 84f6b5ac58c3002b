import { eventually } from '../../support/wait.js';
import { POOL_LABEL } from '../objects.js';
import { type DemoCluster, GPU, isRunning, ZONE } from './demo-cluster.js';

// Incidents whose cause the scheduler's message does not give.

/** Each revision must cover all three zones, and an indexer leaves no room in the third until a node joins there. */
export async function stuckRollout(demo: DemoCluster): Promise<void> {
  const inZoneC = { nodeSelector: { [POOL_LABEL]: 'search', [ZONE]: 'eu-west-1c' } };
  await demo.deploy('StatefulSet', 'search/indexer', { cpu: '2', memory: '10Gi', spec: inZoneC });
  const spread = {
    maxSkew: 1,
    topologyKey: ZONE,
    whenUnsatisfiable: 'DoNotSchedule',
    labelSelector: { matchLabels: { app: 'query' } },
    matchLabelKeys: ['pod-template-hash'],
  };
  const pod = { pool: 'search', cpu: '1', memory: '4Gi', spec: { topologySpreadConstraints: [spread] } };
  const query = await demo.deploy('Deployment', 'search/query', pod, { replicas: 3 });
  await demo.at(22);
  await query.change({ template: { spec: { containers: [{ name: 'main', image: 'registry.example/query:2' }] } } });
  await demo.at(100);
  await demo.addNode('search-c2');
}

/** A node's GPUs stand idle behind a taint that was left on it, while the scheduler reports a lack of GPUs. */
export async function idleGpus(demo: DemoCluster): Promise<void> {
  const taint = (taints: object[] | null) => demo.oncall.patch('/api/v1/nodes/inference-a1', { spec: { taints } });
  await demo.at(6);
  await taint([{ key: 'driver-upgrade', value: 'pending', effect: 'NoSchedule' }]);
  await demo.at(14);
  await demo.deploy(
    'Deployment',
    'ml/embedder',
    { cpu: '2', memory: '8Gi', resources: { [GPU]: '1' } },
    { replicas: 2 },
  );
  await demo.at(66);
  await taint(null);
}

/** Runners are scaled past their namespace's memory quota, so two are never created until it is raised. */
export async function overQuota(demo: DemoCluster): Promise<void> {
  const quotas = '/api/v1/namespaces/ci/resourcequotas';
  const allowing = (memory: string) => ({
    metadata: { name: 'builds' },
    spec: { hard: { 'requests.memory': memory } },
  });
  await demo.deployer.post(quotas, allowing('12Gi'));
  await eventually(async () => (await demo.kube.get(`${quotas}/builds`)).status.used ?? null);
  const runner = await demo.deploy('Deployment', 'ci/runner', { pool: 'batch', cpu: '1', memory: '4Gi' });
  await demo.at(30);
  await runner.change({ replicas: 5 });
  await demo.at(67);
  await demo.oncall.patch(`${quotas}/builds`, allowing('24Gi'));
}

/** A budget that allows no disruption at all refuses a drain's eviction, every 5 s as kubectl tries it. */
export async function blockedDrain(demo: DemoCluster): Promise<void> {
  const { oncall } = demo;
  const budgets = '/apis/policy/v1/namespaces/accounts/poddisruptionbudgets';
  const spec = { maxUnavailable: 0, selector: { matchLabels: { app: 'sessions' } } };
  await demo.deployer.post(budgets, { metadata: { name: 'sessions' }, spec });
  const pod = { pool: 'cache', cpu: '1', memory: '6Gi' };
  const sessions = await demo.deploy('StatefulSet', 'accounts/sessions', pod, { replicas: 2 });
  const held = (await sessions.until(2, isRunning)).find(({ spec }) => spec.nodeName === 'cache-a1');
  await demo.at(38);
  await oncall.patch('/api/v1/nodes/cache-a1', { spec: { unschedulable: true } });
  await Promise.all([
    eventually(() => oncall.evict(held), { what: 'the eviction to be allowed', everyMs: 5000 }),
    demo.at(81).then(() => oncall.patch(`${budgets}/sessions`, { spec: { maxUnavailable: 1 } })),
  ]);
  await demo.at(102);
  await oncall.patch('/api/v1/nodes/cache-a1', { spec: { unschedulable: null } });
}

/** A database's restored volume lies in a zone where its pool has no node, until someone gives up on it. */
export async function strandedVolume(demo: DemoCluster): Promise<void> {
  const { deployer } = demo;
  const storage = { storageClassName: 'ssd', accessModes: ['ReadWriteOnce'] };
  await deployer.post('/apis/storage.k8s.io/v1/storageclasses', {
    metadata: { name: 'ssd' },
    provisioner: 'disks.example.com',
  });
  await deployer.post('/api/v1/persistentvolumes', {
    metadata: { name: 'warehouse-restore' },
    spec: {
      ...storage,
      capacity: { storage: '500Gi' },
      csi: { driver: 'disks.example.com', volumeHandle: 'warehouse-restore' },
      nodeAffinity: {
        required: {
          nodeSelectorTerms: [{ matchExpressions: [{ key: ZONE, operator: 'In', values: ['eu-west-1c'] }] }],
        },
      },
    },
  });
  await deployer.post('/api/v1/namespaces/analytics/persistentvolumeclaims', {
    metadata: { name: 'warehouse-data' },
    spec: { ...storage, resources: { requests: { storage: '500Gi' } } },
  });
  await demo.at(12);
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'warehouse-data' } }];
  const database = await demo.deploy('StatefulSet', 'analytics/warehouse', {
    pool: 'batch',
    cpu: '2',
    spec: { volumes },
  });
  await demo.at(80);
  await database.remove(demo.oncall);
}
