import { GPU } from '../../stack/recorder/demo-cluster.js';
import type { Play } from './scene.js';

const port = (hostPort: number) => ({ container: { ports: [{ containerPort: 80, hostPort }] } });
const near = (app: string, more: object = {}) => ({
  requiredDuringSchedulingIgnoredDuringExecution: [
    { topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: { app } }, ...more },
  ],
});

export const ROOM_PLAYS: Record<string, Play> = {
  'gpu-pieces': {
    truth: 'Each of three nodes has 2 of 4 GPUs free, and train wants 4, until a notebook goes.',
    async play(scene) {
      for (const id of 'abc') await scene.join(id, { resources: { [GPU]: '4' } });
      await scene.run('Deployment', 'notebook', { cpu: '3', resources: { [GPU]: '2' } }, 3);
      await scene.when('breaks');
      await scene.deploy('Job', 'train', { resources: { [GPU]: '4' } });
      await scene.when('mends');
      await scene.scale(scene.oncall, 'notebook', 2);
    },
  },
  'cpu-pieces': {
    truth: 'Each of three nodes has 1500m free, and report wants 3 cpus. Nobody mends it.',
    async play(scene) {
      for (const id of 'abc') await scene.join(id);
      await scene.run('Deployment', 'web', { cpu: '2500m' }, 3);
      await scene.when('breaks');
      await scene.deploy('Deployment', 'report', { cpu: '3' });
    },
  },
  port: {
    truth: 'Ingress has three replicas with host port 8080 and two nodes, until it is scaled back.',
    async play(scene) {
      for (const id of 'ab') await scene.join(id);
      await scene.run('Deployment', 'ingress', port(8080), 2);
      await scene.when('breaks');
      await scene.scale(scene.oncall, 'ingress', 3);
      await scene.when('mends');
      await scene.scale(scene.oncall, 'ingress', 2);
    },
  },
  'daemon-port': {
    truth: "Another namespace's DaemonSet has host port 9100 on every node, until it is deleted.",
    async play(scene) {
      await scene.demo.kube.createNamespace('monitoring');
      for (const id of 'ab') await scene.join(id);
      const exporter = await scene.run('DaemonSet', 'monitoring/exporter', port(9100), 2);
      await scene.when('breaks');
      await scene.deploy('Deployment', 'metrics', port(9100));
      await scene.when('mends');
      await exporter.remove(scene.oncall);
    },
  },
  slots: {
    truth: 'The node takes four Pods and has them, until tiny is scaled down.',
    async play(scene) {
      await scene.join('a', { resources: { pods: '4' } });
      await scene.run('Deployment', 'tiny', {}, 4);
      await scene.when('breaks');
      await scene.deploy('Deployment', 'api');
      await scene.when('mends');
      await scene.scale(scene.oncall, 'tiny', 3);
    },
  },
  daemon: {
    truth: "The DaemonSet's Pod for a does not fit beside hog, until that is deleted.",
    async play(scene) {
      await scene.join('a');
      const hog = await scene.run('Deployment', 'hog', { cpu: '3800m' });
      await scene.join('b');
      await scene.when('breaks');
      await scene.deploy('DaemonSet', 'logs', { cpu: '500m' });
      await scene.when('mends');
      await hog.remove(scene.oncall);
    },
  },
  affinity: {
    truth: 'Web must run beside cache, which the on-call scaled to none. Its next rollout waits until cache is back.',
    async play(scene) {
      for (const id of 'ab') await scene.join(id);
      await scene.run('Deployment', 'cache');
      const web = await scene.run('Deployment', 'web', { spec: { affinity: { podAffinity: near('cache') } } });
      await scene.when('breaks');
      await scene.scale(scene.oncall, 'cache', 0);
      await scene.when('follows');
      await web.change({ template: { spec: { containers: [{ name: 'main', image: 'registry.example/web:2' }] } } });
      await scene.when('mends');
      await scene.scale(scene.oncall, 'cache', 1);
    },
  },
  shunned: {
    truth: "The anti-affinity of another namespace's vault keeps web off the only node, until b joins.",
    async play(scene) {
      await scene.demo.kube.createNamespace('secrets');
      await scene.join('a');
      const podAntiAffinity = near('web', { namespaces: ['shunned'] });
      await scene.run('StatefulSet', 'secrets/vault', { spec: { affinity: { podAntiAffinity } } });
      await scene.when('breaks');
      await scene.deploy('Deployment', 'web');
      await scene.when('mends');
      await scene.join('b');
    },
  },
  burst: {
    truth: 'An autoscaler takes api from 2 to 4 and 8 replicas, of which 4 fit, and then back to 3.',
    async play(scene) {
      const autoscaler = scene.oncall.as(
        'system:serviceaccount:kube-system:horizontal-pod-autoscaler',
        'kube-controller-manager',
      );
      await scene.join('a');
      await scene.run('Deployment', 'api', { memory: '4Gi' }, 2);
      await scene.when('breaks');
      await scene.scale(autoscaler, 'api', 4);
      await scene.when('follows');
      await scene.scale(autoscaler, 'api', 8);
      await scene.when('mends');
      await scene.scale(autoscaler, 'api', 3);
    },
  },
  surge: {
    truth: "A rollout's extra Pod does not fit beside the old ones, and none may go first, until maxUnavailable is 1.",
    async play(scene) {
      await scene.join('a');
      const api = await scene.run('Deployment', 'api', { cpu: '1500m' }, 2);
      await scene.when('breaks');
      await api.change({ template: { spec: { containers: [{ name: 'main', image: 'registry.example/api:2' }] } } });
      await scene.when('mends');
      await api.change({ strategy: { rollingUpdate: { maxUnavailable: 1 } } });
    },
  },
};
