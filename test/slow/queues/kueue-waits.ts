import { QUEUE_LABEL, type KueueScene } from './kueue-scene.js';
import type { Story } from './scene.js';
import { cancelled, COMPLETES, life, RUNS, runs, succeeds, waits } from './truths.js';

/** Why Kueue keeps a job waiting. */
export const KUEUE_WAITS: Record<string, Story<KueueScene>> = {
  quota: {
    truth: "Holder uses the queue's 8 GPUs. Train waits until holder completes, and then completes too.",
    async play(scene) {
      await scene.setUp();
      await scene.run('holder');
      await scene.step(0);
      await scene.job('train');
      await scene.step(1);
      await scene.pause(5);
      await scene.complete('holder');
      await scene.step(0);
      await scene.complete('train');
      await scene.workload('train', 'Finished');
    },
    groups: {
      'job-holder': COMPLETES,
      'job-train': life([waits('Quota'), runs(), succeeds()], {
        group: { queue: 'quota', tenant: 'main' },
        cause: 'QuotaInUse',
        says: [/holder/, /nvidia.com\/gpu/],
      }),
    },
  },
  behind: {
    truth: 'Holder uses 4 of 8 GPUs. Big needs 8. Small would fit, but is behind big in a StrictFIFO queue.',
    async play(scene) {
      await scene.setUp({ spec: { queueingStrategy: 'StrictFIFO' } });
      await scene.run('holder', { pods: 1 });
      await scene.job('big');
      await scene.step(1);
      await scene.job('small', { pods: 1, gpus: 2 });
      await scene.step(2);
    },
    groups: {
      'job-holder': RUNS,
      'job-big': life([waits('Quota')], { says: [/holder/] }),
      'job-small': life([waits('Queued')], { cause: 'Behind', says: [/big/] }),
    },
  },
  'given-up': {
    truth: 'Train waits for the quota that holder uses, and its owner deletes it.',
    undated: true,
    async play(scene) {
      await scene.setUp();
      await scene.run('holder');
      await scene.job('train');
      await scene.step(1);
      await scene.kube.delete(scene.jobPath('train'), { propagationPolicy: 'Background' });
      await scene.step(0);
    },
    groups: { 'job-holder': RUNS, 'job-train': life([waits('Quota'), cancelled('Deleted')], { says: [/holder/] }) },
  },
  held: {
    truth: 'The ClusterQueue is on Hold with all its quota free. Train runs once it is released.',
    async play(scene) {
      await scene.setUp({ spec: { stopPolicy: 'Hold' } });
      await scene.job('train');
      await scene.step(1);
      await scene.pause(5);
      await scene.changeQueue({ stopPolicy: 'None' });
      await scene.running('train');
      await scene.step(0);
    },
    groups: { 'job-train': life([waits('Queued'), runs()], { cause: 'QueueStopped', says: [/hold|held|stopped/i] }) },
  },
  'no-flavor': {
    truth: 'The ClusterQueue names a flavor that nobody made, so it admits nothing.',
    async play(scene) {
      await scene.node();
      await scene.queue();
      await scene.job('train');
      await scene.step(1);
    },
    groups: {
      'job-train': life([waits('Queued')], { group: { queue: 'no-flavor' }, cause: 'QueueStopped', says: [/flavor/i] }),
    },
  },
  unwelcome: {
    truth: "The ClusterQueue's namespaceSelector leaves out train's namespace. Its quota is free.",
    async play(scene) {
      await scene.setUp({ spec: { namespaceSelector: { matchLabels: { team: 'vision' } } } });
      await scene.job('train');
      await scene.step(1);
    },
    groups: { 'job-train': life([waits('Queued')], { says: [/selector/i] }) },
  },
  'borrow-limit': {
    truth: 'Guest has 2 GPUs and may borrow 4 of the 8 that owner leaves idle. First takes 4. Second needs 4 more.',
    async play(scene) {
      const spec = { cohortName: scene.name };
      await scene.setUp({ id: 'owner', spec });
      await scene.queue({ id: 'guest', gpus: 2, quota: { borrowingLimit: 4 }, spec });
      await scene.run('first', { queue: 'guest', pods: 1 });
      await scene.job('second', { queue: 'guest', pods: 1 });
      await scene.step(1, 'borrow-limit-guest');
      await scene.step(0, 'borrow-limit-owner');
    },
    groups: { 'job-first': RUNS, 'job-second': life([waits('Quota')], { cause: 'QuotaInUse', says: [/first/] }) },
  },
  lent: {
    truth:
      "Borrower uses owner's 8 GPUs, and owner does not reclaim. So lender waits although its own queue uses none.",
    async play(scene) {
      const spec = { cohortName: scene.name };
      await scene.setUp({ id: 'owner', spec });
      await scene.queue({ id: 'guest', gpus: 0, spec });
      await scene.run('borrower', { queue: 'guest' });
      await scene.job('lender', { queue: 'owner' });
      await scene.step(1, 'lent-owner');
    },
    groups: { 'job-borrower': RUNS, 'job-lender': life([waits('Quota')], { cause: 'QuotaInUse', says: [/borrower/] }) },
  },
  raised: {
    truth: 'Train needs 8 GPUs and the quota is 4, until it is raised.',
    async play(scene) {
      await scene.setUp({ gpus: 4 });
      await scene.job('train');
      await scene.step(1);
      await scene.pause(4);
      await scene.changeQueue({ resourceGroups: scene.quotas(8) });
      await scene.running('train');
      await scene.step(0);
    },
    groups: { 'job-train': life([waits('Quota'), runs()], { cause: 'OverQuota' }) },
  },
  partial: {
    truth: 'Train would like 4 Pods of 2 GPUs and accepts 2. Holder leaves room for 2, so it is admitted with those.',
    async play(scene) {
      await scene.setUp();
      await scene.run('holder', { pods: 1 });
      await scene.job('train', { pods: 4, gpus: 2, annotations: { 'kueue.x-k8s.io/job-min-parallelism': '2' } });
      await scene.running('train', 2);
      await scene.step(0);
    },
    groups: { 'job-holder': RUNS, 'job-train': life([runs()], { group: { minCount: 2 }, denies: /GPUs short/ }) },
  },
  checked: {
    truth: 'Both jobs get quota at once, and wait for an admission check. It passes train and rejects greedy.',
    async play(scene) {
      await scene.setUp({ spec: await scene.admissionCheck() });
      for (const name of ['train', 'greedy']) await scene.job(name, { pods: 1 });
      for (const name of ['train', 'greedy']) await scene.workload(name, 'QuotaReserved');
      await scene.step(0);
      await scene.answer('train', 'Ready', 'Within budget');
      await scene.answer('greedy', 'Rejected', 'Over budget');
      await scene.running('train', 1);
      await scene.workload('greedy', 'Evicted');
      await scene.step(0);
    },
    groups: {
      'job-train': life([waits('Queued'), runs()], { cause: 'AdmissionCheck', says: [/check/i] }),
      'job-greedy': life([waits('Queued'), cancelled('Deactivated')], { says: [/check/i] }),
    },
  },
  notebook: {
    truth: "A plain Pod is gated until holder's quota is free. Then it runs and completes.",
    async play(scene) {
      await scene.setUp();
      await scene.run('holder');
      const pod = { labels: { [QUEUE_LABEL]: 'main' }, metadata: { name: 'jupyter' } };
      await scene.kube.post('/api/v1/namespaces/notebook/pods', scene.template('jupyter', { pod }));
      await scene.step(1);
      await scene.complete('holder');
      await scene.complete('jupyter', 1);
      await scene.step(0);
    },
    groups: {
      'job-holder': COMPLETES,
      'pod-jupyter': life([waits('Quota'), runs(), succeeds()], { says: [/holder/] }),
    },
  },
  serving: {
    truth: "A Deployment's one Pod uses the whole quota, so the new Pod of its rolling update stays gated.",
    async play(scene) {
      const deployments = '/apis/apps/v1/namespaces/serving/deployments';
      const template = scene.template('model', { gpus: 8, pod: { spec: { restartPolicy: 'Always' } } });
      await scene.setUp();
      await scene.kube.post(deployments, {
        metadata: { name: 'model', labels: { [QUEUE_LABEL]: 'main' } },
        spec: { selector: { matchLabels: { app: 'model' } }, template },
      });
      await scene.running('model', 1);
      await scene.step(0);
      const containers = [{ name: 'main', image: 'registry.example/app:2' }];
      await scene.kube.patch(`${deployments}/model`, { spec: { template: { spec: { containers } } } });
      await scene.step(1);
    },
    groups: { 'pod-model': [RUNS, life([waits('Quota')])] },
  },
};
