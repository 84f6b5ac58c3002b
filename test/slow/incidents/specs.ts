import { podPath } from '../../stack/kube.js';
import type { Play, Scene } from './scene.js';

const mounting = (claimName: string) => ({
  cpu: '2',
  spec: { volumes: [{ name: 'data', persistentVolumeClaim: { claimName } }] },
});

/** A StatefulSet runs on a, in the zone of its volume. Node b is in another zone. */
async function database(scene: Scene) {
  for (const id of 'ab') await scene.join(id);
  await scene.storageClass('disks.example.com');
  await scene.volume('eu-1a');
  await scene.claim('data-db-0');
  const [pod] = await (await scene.run('StatefulSet', 'db', mounting('data-db-0'))).until(1);
  await scene.when('breaks');
  return pod;
}

export const SPEC_PLAYS: Record<string, Play> = {
  'zone-gone': {
    truth: "The only node in the zone of db's volume is drained and deleted, and a2 joins there later.",
    async play(scene) {
      const pod = await database(scene);
      await scene.changeNode('a', { spec: { unschedulable: true } });
      await scene.oncall.evict(pod);
      await scene.when('follows');
      await scene.oncall.delete('/api/v1/nodes/zone-gone-a');
      await scene.when('mends');
      await scene.join('a2');
    },
  },
  'zone-cordon': {
    truth: "The only node in the zone of db's volume is drained, and later uncordoned.",
    async play(scene) {
      const pod = await database(scene);
      await scene.changeNode('a', { spec: { unschedulable: true } });
      await scene.oncall.evict(pod);
      await scene.when('mends');
      await scene.changeNode('a', { spec: { unschedulable: null } });
    },
  },
  'zone-full': {
    truth: "Batch takes the room on the only node in the zone of db's volume as db-0 restarts, until it finishes.",
    async play(scene) {
      const pod = await database(scene);
      const onA = { cpu: '3', spec: { nodeSelector: { 'kubernetes.io/hostname': 'zone-full-a' } } };
      const batch = await scene.deploy('Job', 'batch', onA);
      await scene.when('follows');
      // The old Pod frees its room when it stops, and is replaced when it is gone. So the batch surely comes first.
      await scene.deployer.patch(podPath(pod), { metadata: { finalizers: ['example.com/backup'] } });
      await scene.oncall.deletePod(pod);
      const taker = await scene.demo.kube.bound((await batch.until(1))[0]);
      await scene.oncall.patch(podPath(pod), { metadata: { finalizers: null } }, 'merge');
      await scene.when('mends');
      await scene.demo.kube.finish(taker);
    },
  },
  'local-disk': {
    truth: 'The claim waits for its first consumer, and its class has no volume and no provisioner, until one is made.',
    async play(scene) {
      await scene.join('a');
      await scene.storageClass('kubernetes.io/no-provisioner', 'WaitForFirstConsumer');
      await scene.when('breaks');
      await scene.claim('scratch');
      await scene.deploy('Deployment', 'api', mounting('scratch'));
      await scene.when('mends');
      await scene.volume('eu-1a');
    },
  },
  'no-driver': {
    truth: 'The claim waits for its first consumer, and then for a provisioner that never answers.',
    async play(scene) {
      await scene.join('a');
      await scene.storageClass('disks.example.com', 'WaitForFirstConsumer');
      await scene.when('breaks');
      await scene.claim('uploads');
      await scene.deploy('Deployment', 'api', mounting('uploads'));
    },
  },
  'no-claim': {
    truth: 'The claim that api mounts does not exist, until it is made.',
    async play(scene) {
      await scene.join('a');
      await scene.storageClass('disks.example.com');
      await scene.volume('eu-1a');
      await scene.when('breaks');
      await scene.deploy('Deployment', 'api', mounting('media'));
      await scene.when('mends');
      await scene.claim('media');
    },
  },
  scheduler: {
    truth: 'Api names a scheduler that does not run, until a rollout corrects it.',
    async play(scene) {
      await scene.join('a');
      await scene.when('breaks');
      const api = await scene.deploy('Deployment', 'api', { spec: { schedulerName: 'volcanoo' } });
      await scene.when('mends');
      await api.change({ template: { spec: { schedulerName: 'default-scheduler' } } });
    },
  },
  gate: {
    truth: 'Nobody lifts the gate.',
    async play(scene) {
      await scene.join('a');
      await scene.when('breaks');
      await scene.deploy('Job', 'train', { gates: ['example.com/approval'] });
    },
  },
  limits: {
    truth: "A LimitRange refuses api's Pods, until a rollout asks for less.",
    async play(scene) {
      const limits = [{ type: 'Container', max: { cpu: '1' } }];
      const asking = (cpu: string) => ({ resources: { requests: { cpu }, limits: { cpu } } });
      await scene.deployer.post('/api/v1/namespaces/limits/limitranges', {
        metadata: { name: 'caps' },
        spec: { limits },
      });
      await scene.join('a');
      await scene.when('breaks');
      const api = await scene.deploy('Deployment', 'api', { container: asking('2') }, { replicas: 2 });
      await scene.when('mends');
      await api.change({ template: { spec: { containers: [{ name: 'main', ...asking('1') }] } } });
    },
  },
  priority: {
    truth: 'The priority class of db does not exist, so its Pod is refused, until the class is made.',
    async play(scene) {
      await scene.join('a');
      await scene.when('breaks');
      const db = await scene.deploy('StatefulSet', 'db', { priorityClass: 'gold' });
      await scene.when('mends');
      await scene.oncall.createPriorityClass('gold', 10);
      await db.until(1);
    },
  },
  broken: {
    truth: 'Both Pods are bound at once. One cannot pull its image, and the other crashes again and again.',
    async play(scene) {
      const { kube } = scene.demo;
      await scene.join('a');
      await scene.when('breaks');
      const [unpulled] = await (await scene.deploy('Deployment', 'thumbnails')).until(1);
      await kube.reportPod(unpulled, {}, { state: { waiting: { reason: 'ImagePullBackOff' } } });
      const [crashing] = await (await scene.run('Deployment', 'worker')).until(1);
      await scene.when('follows');
      await kube.reportPod(
        crashing,
        { conditions: [{ type: 'Ready', status: 'False', lastTransitionTime: new Date().toISOString() }] },
        {
          restartCount: 3,
          state: { waiting: { reason: 'CrashLoopBackOff' } },
          lastState: { terminated: { exitCode: 137, reason: 'OOMKilled', finishedAt: new Date().toISOString() } },
        },
      );
    },
  },
};
