import { GPU, isUnschedulable } from '../../stack/recorder/demo-cluster.js';
import { VOLCANO_API } from '../../stack/services/volcano.js';
import type { Story } from './scene.js';
import { cancelled, COMPLETES, fails, life, RUNS, runs, succeeds, waits } from './truths.js';
import type { VolcanoScene } from './volcano-scene.js';

const CAPPED = { capability: { [GPU]: '8' } };
const on = (event: string, action: string, more: object = {}) => ({ spec: { policies: [{ event, action }], ...more } });

export const VOLCANO_STORIES: Record<string, Story<VolcanoScene>> = {
  capability: {
    truth: 'The queue may use 8 GPUs of many, and holder uses them. Train has no Pods until holder completes.',
    async play(scene) {
      // Volcano lets a job into its queue only if the whole cluster has room. This gives every story that.
      await scene.node('spare', 256);
      await scene.setUp(16, CAPPED);
      await scene.run('holder');
      await scene.step(0);
      await scene.job('train');
      await scene.step(1);
      await scene.pause(5);
      await scene.complete('holder');
      await scene.running('train');
      await scene.step(0);
    },
    groups: {
      holder: COMPLETES,
      train: life([waits('Quota'), runs()], {
        group: { queue: 'capability' },
        cause: 'QuotaInUse',
        says: [/holder/, /nvidia.com\/gpu/],
      }),
    },
  },
  'given-up': {
    truth: "Train waits for the queue's capability, which holder uses, and its owner deletes it.",
    async play(scene) {
      await scene.setUp(16, CAPPED);
      await scene.run('holder');
      await scene.job('train');
      // Not a step: a watch file does not date the removal, so the recording cannot tell how long the wait lasted.
      await scene.pause(8);
      await scene.kube.delete(scene.vcjobPath('train'));
    },
    groups: { holder: RUNS, train: life([waits('Quota'), cancelled('Deleted')], { says: [/holder/] }) },
  },
  closed: {
    truth: 'Train waits behind holder. The queue is closed, and holder completes. Then only the closing holds train.',
    async play(scene) {
      await scene.setUp(8, CAPPED);
      await scene.run('holder');
      await scene.job('train');
      await scene.step(1);
      await scene.command('CloseQueue', `${VOLCANO_API}/queues/closed`);
      await scene.queueIs('Closing');
      await scene.complete('holder');
      await scene.jobIs('holder', 'Completed');
      await scene.step(1);
    },
    groups: {
      holder: COMPLETES,
      train: life([waits('Quota'), waits('Queued')], { cause: 'QueueStopped', says: [/was clos|is clos/i] }),
    },
  },
  'no-queue': {
    truth: "A batch Job's Pods name a queue that does not exist. They run once it is made.",
    async play(scene) {
      await scene.node();
      await scene.plainJob('train');
      await scene.pause(12);
      await scene.queue();
      await scene.running('train');
      await scene.step(0);
    },
    groups: {
      podgroup: life([waits('Queued'), runs()], {
        cause: 'QueueMissing',
        says: [/not exist|missing|no such|not on record/i],
      }),
    },
  },
  'no-room': {
    truth: 'Train needs 3 workers, and the node takes 2. The queue let it in, but none is bound.',
    async play(scene) {
      await scene.setUp();
      await scene.job('train', { pods: 3 });
      await scene.pods('train', 3, (pod) => pod.status.conditions);
      await scene.step(0);
    },
    groups: { train: life([waits('InsufficientResource')], { cause: 'Nodes', says: [/2 of 3/, /nvidia.com\/gpu/] }) },
  },
  preempt: {
    truth: "Both of low's workers are preempted for high. Low restarts once, and runs again when high has completed.",
    async play(scene) {
      await scene.setUp();
      await scene.run('low', on('PodEvicted', 'RestartJob'));
      await scene.step(0);
      await scene.run('high', { pod: { priorityClass: 'high' }, spec: { priorityClassName: 'high' } });
      await scene.pods('low', 2, isUnschedulable);
      await scene.step(0);
      await scene.complete('high');
      await scene.running('low');
    },
    groups: {
      low: life([runs(), fails('Preempted'), waits('InsufficientResource', 2), runs(2)], {
        group: { preemptionsSuffered: 2 },
        says: [/high/],
      }),
      high: life([runs(), succeeds()], { group: { preemptionsCaused: 2 } }),
    },
  },
  reclaim: {
    truth:
      "Borrower's two workers use more than its queue's share of the TPUs. One is evicted for lender, in another queue.",
    async play(scene) {
      // Shares are of the whole cluster, so this story has a resource to itself. The 3 on b let lender into its queue.
      const tpus = (count: number) => ({ 'example.com/tpu': String(count) });
      await scene.node('a', 0, tpus(8));
      await scene.node('b', 0, tpus(3));
      for (const id of ['guest', 'owner']) await scene.queue({ weight: 1, reclaimable: true }, `reclaim-${id}`);
      await scene.run('borrower', { pod: { resources: tpus(4) }, spec: { queue: 'reclaim-guest' } });
      await scene.step(0, 'reclaim-guest');
      await scene.run('lender', { pods: 1, pod: { resources: tpus(4) }, spec: { queue: 'reclaim-owner' } });
      await scene.pods('borrower', 1, isUnschedulable);
      await scene.step(0, 'reclaim-owner');
    },
    groups: {
      borrower: {
        group: { state: 'WaitingCapacity', generation: 2, preemptionsSuffered: 1 },
        states: [runs(), fails('Preempted')],
        never: ['Cancelled', 'Succeeded'],
        says: [/lender/],
      },
      lender: life([runs()], { group: { preemptionsCaused: 1 } }),
    },
  },
  restart: {
    truth: 'A worker fails, and the job restarts with new Pods and a new PodGroup. The second try completes.',
    async play(scene) {
      await scene.setUp();
      await scene.job('train', on('PodFailed', 'RestartJob'));
      await scene.crash('train');
      await scene.jobIs('train', 'Running', 1);
      await scene.step(0);
      await scene.complete('train');
      await scene.jobIs('train', 'Completed');
    },
    groups: { train: life([runs(), fails('MemberFailed'), runs(2), succeeds(2)]) },
  },
  'max-retry': {
    truth: 'A worker fails in each of two tries. That reaches maxRetry, so the job fails for good.',
    async play(scene) {
      await scene.setUp();
      await scene.job('train', on('PodFailed', 'RestartJob', { maxRetry: 2 }));
      await scene.crash('train');
      await scene.jobIs('train', 'Running', 1);
      await scene.crash('train');
      await scene.jobIs('train', 'Failed');
      await scene.gone('train');
    },
    groups: { train: life([runs(), fails('MemberFailed'), runs(2), fails('MemberFailed', 2)]) },
  },
  terminated: {
    truth: "A worker fails, and the job's policy terminates it. The other worker is deleted.",
    async play(scene) {
      await scene.setUp();
      await scene.job('train', on('PodFailed', 'TerminateJob'));
      await scene.crash('train');
      await scene.jobIs('train', 'Terminated');
      await scene.gone('train');
    },
    groups: { train: life([runs(), fails('MemberFailed')]) },
  },
  'min-success': {
    truth: 'Search runs 4 workers and needs 2 to succeed. Two do, the others are deleted, and the job is Completed.',
    async play(scene) {
      await scene.setUp();
      await scene.job('search', { pods: 4, gpus: 2, spec: { minSuccess: 2 } });
      const pods = await scene.running('search', 4);
      await scene.step(0);
      for (const pod of pods.slice(0, 2)) await scene.kube.finish(pod);
      await scene.jobIs('search', 'Completed');
      await scene.gone('search');
    },
    groups: { search: COMPLETES },
  },
  elastic: {
    truth: 'Train has 3 workers and needs 2. One fails, the other two succeed, and the job is Completed.',
    async play(scene) {
      await scene.setUp();
      await scene.job('train', { pods: 3, gpus: 2, minAvailable: 2 });
      await scene.crash('train', 3);
      await scene.complete('train');
      await scene.jobIs('train', 'Completed');
    },
    groups: { train: COMPLETES },
  },
  resumed: {
    truth: 'Train is suspended, and other takes the capability. Resumed, train waits until other completes.',
    async play(scene) {
      await scene.setUp(16, CAPPED);
      await scene.run('train');
      await scene.step(0);
      await scene.command('AbortJob', scene.vcjobPath('train'));
      await scene.jobIs('train', 'Aborted');
      await scene.run('other');
      await scene.command('ResumeJob', scene.vcjobPath('train'));
      await scene.step(1);
      await scene.complete('other');
      await scene.running('train');
      await scene.step(0);
    },
    groups: {
      train: { group: runs(2), states: [runs(), waits('Quota', 2), runs(2)], never: ['Failed', 'Succeeded'] },
      other: COMPLETES,
    },
  },
  waves: {
    truth: 'A batch Job runs four Pods, two at a time, and completes.',
    async play(scene) {
      await scene.setUp();
      await scene.plainJob('trials', { completions: 4 });
      await scene.complete('trials');
      await scene.complete('trials');
      await scene.jobEnds('trials', 'Complete');
    },
    groups: { podgroup: COMPLETES },
  },
  'last-wave': {
    truth: 'The first two Pods of a batch Job succeed. One of the last two fails, and so does the Job.',
    async play(scene) {
      await scene.setUp();
      await scene.plainJob('trials', { completions: 4 });
      await scene.complete('trials');
      await scene.crash('trials');
      await scene.jobEnds('trials', 'Failed');
    },
    groups: { podgroup: life([runs(), fails('MemberFailed')]) },
  },
  'job-suspended': {
    truth: 'A running batch Job is suspended, and later resumed. Nothing fails.',
    async play(scene) {
      await scene.setUp();
      await scene.plainJob('train');
      await scene.running('train');
      await scene.step(0);
      await scene.kube.patch(scene.jobPath('train'), { spec: { suspend: true } });
      await scene.gone('train');
      await scene.pause(5);
      await scene.kube.patch(scene.jobPath('train'), { spec: { suspend: false } });
      await scene.running('train');
    },
    groups: { podgroup: { group: runs(2), states: [runs(), runs(2)], never: ['Failed', 'Succeeded'] } },
  },
  deadline: {
    truth: 'A batch Job is still running when its activeDeadlineSeconds run out.',
    async play(scene) {
      await scene.setUp();
      await scene.plainJob('train', { activeDeadlineSeconds: 25 });
      await scene.running('train');
      await scene.jobEnds('train', 'Failed');
    },
    groups: { podgroup: life([runs(), fails('DeadlineExceeded')]) },
  },
};
