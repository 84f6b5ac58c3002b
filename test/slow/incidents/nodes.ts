import { podPath } from '../../stack/kube.js';
import { GPU, ZONE } from '../../stack/recorder/demo-cluster.js';
import type { Play } from './scene.js';

const impatient = {
  terminationGracePeriodSeconds: 5,
  tolerations: ['unreachable', 'not-ready'].map((name) => ({
    key: `node.kubernetes.io/${name}`,
    operator: 'Exists',
    effect: 'NoExecute',
    tolerationSeconds: 5,
  })),
};
const spread = (app: string, more: object = {}) => ({
  topologySpreadConstraints: [
    {
      maxSkew: 1,
      topologyKey: ZONE,
      whenUnsatisfiable: 'DoNotSchedule',
      labelSelector: { matchLabels: { app } },
      ...more,
    },
  ],
});

export const NODE_PLAYS: Record<string, Play> = {
  death: {
    truth:
      "Node a dies under web and db. Web's replacement finds b full, and db-0 is stuck terminating, until a is back.",
    async play(scene) {
      await scene.join('b');
      await scene.run('Deployment', 'cache', { cpu: '3' });
      await scene.join('a');
      await scene.run('Deployment', 'web', { cpu: '2', spec: impatient });
      await scene.run('StatefulSet', 'db', { cpu: '1500m', spec: impatient });
      await scene.when('breaks');
      scene.kill('a');
      await scene.when('mends');
      await scene.revive('a');
    },
  },
  lone: {
    truth: "The pool's only node dies. The on-call adds another, forces db-0 out, and deletes the dead node.",
    async play(scene) {
      await scene.join('a');
      await scene.run('Deployment', 'web', { spec: impatient }, 2);
      const [db] = await (await scene.run('StatefulSet', 'db', { spec: impatient })).until(1);
      await scene.when('breaks');
      scene.kill('a');
      await scene.when('mends');
      await scene.join('b');
      await scene.oncall.deletePod(db, 0);
      await scene.oncall.delete('/api/v1/nodes/lone-a');
    },
  },
  'idle-gpus': {
    truth: 'Train holds the GPUs of a. Those of b stand idle behind a taint, until infer is given a toleration.',
    async play(scene) {
      const resources = { [GPU]: '4' };
      await scene.join('a', { resources });
      await scene.join('b', {
        resources,
        spec: { taints: [{ key: 'reserved', value: 'research', effect: 'NoSchedule' }] },
      });
      await scene.join('c');
      await scene.run('Deployment', 'train', { resources });
      await scene.when('breaks');
      const infer = await scene.deploy('Deployment', 'infer', { resources: { [GPU]: '2' } });
      await scene.when('mends');
      await infer.change({ template: { spec: { tolerations: [{ key: 'reserved', operator: 'Exists' }] } } });
    },
  },
  'gpu-taint': {
    truth: 'The only GPU node has a taint that the Job does not tolerate, until it is taken off.',
    async play(scene) {
      const taints = [{ key: GPU, value: 'present', effect: 'NoSchedule' }];
      await scene.join('a', { resources: { [GPU]: '4' }, spec: { taints } });
      await scene.join('b');
      await scene.when('breaks');
      await scene.deploy('Job', 'train', { resources: { [GPU]: '1' } });
      await scene.when('mends');
      await scene.changeNode('a', { spec: { taints: null } });
    },
  },
  unlabelled: {
    truth: 'The on-call takes the label tier=fast off both nodes. A later restart finds no node, until it is put back.',
    async play(scene) {
      const label = (id: string, tier: string | null) => scene.changeNode(id, { metadata: { labels: { tier } } });
      for (const id of 'ab') await scene.join(id, { labels: { tier: 'fast' } });
      const api = await scene.run('Deployment', 'api', { spec: { nodeSelector: { tier: 'fast' } } }, 2);
      await scene.when('breaks');
      for (const id of 'ab') await label(id, null);
      await scene.when('follows');
      await api.change({ template: { metadata: { annotations: { 'kubectl.kubernetes.io/restartedAt': 'now' } } } });
      await scene.when('mends');
      await label('a', 'fast');
    },
  },
  tainted: {
    truth: "The on-call's NoExecute taint throws api off the only node, and keeps its replacements out.",
    async play(scene) {
      await scene.join('a');
      await scene.run('Deployment', 'api', {}, 2);
      await scene.when('breaks');
      await scene.changeNode('a', { spec: { taints: [{ key: 'maintenance', value: 'true', effect: 'NoExecute' }] } });
      await scene.when('mends');
      await scene.changeNode('a', { spec: { taints: null } });
    },
  },
  shrunk: {
    truth: 'The autoscaler empties and deletes b. Its Pod does not fit on a, and waits for c to join.',
    async play(scene) {
      const autoscaler = scene.oncall.as('cluster-autoscaler');
      for (const id of 'ab') await scene.join(id);
      const pods = await (await scene.run('Deployment', 'api', { cpu: '3' }, 2)).until(2);
      await scene.when('breaks');
      const taints = [{ key: 'ToBeDeletedByClusterAutoscaler', value: '1798700000', effect: 'NoSchedule' }];
      await autoscaler.patch('/api/v1/nodes/shrunk-b', { spec: { taints } });
      await autoscaler.evict(pods.find(({ spec }) => spec.nodeName === 'shrunk-b'));
      await scene.when('follows');
      await autoscaler.delete('/api/v1/nodes/shrunk-b');
      await scene.when('mends');
      await scene.join('c');
    },
  },
  domains: {
    truth: 'The spread rule asks for three zones and there are two, until c joins.',
    async play(scene) {
      for (const id of 'ab') await scene.join(id);
      await scene.when('breaks');
      await scene.deploy('Deployment', 'api', { spec: spread('api', { minDomains: 3 }) }, { replicas: 3 });
      await scene.when('mends');
      await scene.join('c');
    },
  },
  'dead-zone': {
    truth: "Zone c's only node dies, and the spread rule keeps the replacement out of the other zones.",
    async play(scene) {
      for (const id of 'abc') await scene.join(id);
      await scene.run('Deployment', 'api', { spec: { ...impatient, ...spread('api') } }, 3);
      await scene.when('breaks');
      scene.kill('c');
      await scene.when('mends');
      await scene.revive('c');
    },
  },
  turning: {
    truth: 'Api waits first for a cordon to be lifted, and then, for longer, for batch to give up the room.',
    async play(scene) {
      await scene.join('a');
      await scene.run('Deployment', 'batch', { cpu: '3' });
      await scene.when('breaks');
      await scene.changeNode('a', { spec: { unschedulable: true } });
      await scene.when('follows');
      await scene.deploy('Deployment', 'api', { cpu: '2' });
      await scene.when('turns');
      await scene.changeNode('a', { spec: { unschedulable: null } });
      await scene.when('mends');
      await scene.scale(scene.oncall, 'batch', 0);
    },
  },
  pressure: {
    truth: 'The only node reports disk pressure, which taints it. A scale-up waits until that is over.',
    async play(scene) {
      const report = (status: string) =>
        scene.demo.kube.reportNode('pressure-a', {
          conditions: [{ type: 'DiskPressure', status, lastTransitionTime: new Date().toISOString() }],
        });
      await scene.join('a');
      await scene.run('Deployment', 'api');
      await scene.when('breaks');
      await report('True');
      await scene.when('follows');
      await scene.scale(scene.oncall, 'api', 2);
      await scene.when('mends');
      await report('False');
    },
  },
  finalizer: {
    truth: 'A finalizer keeps the deleted db-0 from going, so it is not replaced until the on-call takes that off.',
    async play(scene) {
      await scene.join('a');
      const [db] = await (await scene.run('StatefulSet', 'db')).until(1);
      await scene.deployer.patch(podPath(db), { metadata: { finalizers: ['example.com/backup'] } });
      await scene.when('breaks');
      await scene.oncall.deletePod(db, 5);
      await scene.when('mends');
      await scene.oncall.patch(podPath(db), { metadata: { finalizers: null } }, 'merge');
    },
  },
};
