import { isUnschedulable } from '../../stack/recorder/demo-cluster.js';
import type { KueueScene } from './kueue-scene.js';
import type { Story } from './scene.js';
import { cancelled, COMPLETES, fails, life, runs, succeeds, waits } from './truths.js';

const IN_WAVES = { spec: { completions: 4 } };

/** How a job that Kueue admitted ends, or goes back to its queue. */
export const KUEUE_ENDINGS: Record<string, Story<KueueScene>> = {
  preempt: {
    truth: 'Low runs and is preempted for high. It waits in the queue until high completes, and then completes too.',
    async play(scene) {
      await scene.setUp({ spec: { preemption: { withinClusterQueue: 'LowerPriority' } } });
      await scene.run('low');
      await scene.step(0);
      await scene.run('high', { pod: { priorityClass: 'high' } });
      await scene.step(1);
      await scene.pause(4);
      await scene.complete('high');
      await scene.complete('low');
      await scene.workload('low', 'Finished');
      await scene.step(0);
    },
    groups: {
      'job-low': life([runs(), fails('Preempted'), waits('Quota', 2), runs(2), succeeds(2)], {
        group: { preemptionsSuffered: 2 },
        says: [/job-high|Job high|job\/high/],
      }),
      'job-high': life([runs(), succeeds()], { group: { preemptionsCaused: 1 } }),
    },
  },
  reclaim: {
    truth: "Borrower runs on owner's 8 GPUs, which are reclaimed for lender. It is back in its queue, and still waits.",
    async play(scene) {
      const cohortName = scene.name;
      await scene.create('Cohort', cohortName);
      await scene.setUp({ id: 'owner', spec: { cohortName, preemption: { reclaimWithinCohort: 'Any' } } });
      await scene.queue({ id: 'guest', gpus: 0, spec: { cohortName } });
      await scene.run('borrower', { queue: 'guest' });
      await scene.step(0, 'reclaim-guest');
      await scene.run('lender', { queue: 'owner' });
      await scene.step(1, 'reclaim-guest');
      await scene.step(0, 'reclaim-owner');
    },
    groups: {
      'job-borrower': life([runs(), fails('Preempted'), waits('Quota', 2)], {
        group: { queue: 'reclaim-guest', preemptionsSuffered: 2 },
        cause: 'QuotaInUse',
        says: [/lender/],
      }),
      'job-lender': life([runs()], { group: { queue: 'reclaim-owner', preemptionsCaused: 1 } }),
    },
  },
  'half-ready': {
    truth: "The node takes one of train's two Pods. Kueue times it out, admits it again, and then deactivates it.",
    async play(scene) {
      await scene.node('a', 4);
      await scene.flavor();
      await scene.queue();
      await scene.job('train');
      await scene.pods('train', 1, isUnschedulable);
      await scene.step(0);
      await scene.workload('train', 'Evicted', 'PodsReadyTimeout');
      await scene.workload('train', 'Evicted', 'DeactivatedDueToRequeuingLimitExceeded');
      await scene.gone('train');
      await scene.step(0);
    },
    groups: {
      'job-train': {
        group: cancelled('Deactivated', 2),
        states: [waits('InsufficientResource'), waits('InsufficientResource', 2), cancelled('Deactivated', 2)],
        never: ['Bound', 'Failed', 'Succeeded'],
        cause: 'Nodes',
        says: [/1 of 2/],
      },
    },
  },
  restart: {
    truth: 'A Pod of train fails and is replaced under the same admission. The Job completes.',
    async play(scene) {
      await scene.setUp();
      await scene.job('train', { spec: { backoffLimit: 3 } });
      await scene.crash('train');
      await scene.step(0);
      await scene.complete('train');
      await scene.workload('train', 'Finished');
    },
    groups: {
      'job-train': { group: succeeds(2), states: [runs(), runs(2), succeeds(2)], never: ['Cancelled'] },
    },
  },
  waves: {
    truth: 'Trials runs four Pods, two at a time, and completes. Next waits for its quota through both waves.',
    async play(scene) {
      await scene.setUp();
      await scene.run('trials', IN_WAVES);
      await scene.job('next');
      await scene.step(1);
      await scene.complete('trials');
      await scene.step(1);
      await scene.complete('trials');
      await scene.running('next');
      await scene.step(0);
    },
    groups: { 'job-trials': COMPLETES, 'job-next': life([waits('Quota'), runs()], { says: [/trials/] }) },
  },
  'last-wave': {
    truth: 'The first two Pods of trials succeed. One of the last two fails, and so does the Job.',
    async play(scene) {
      await scene.setUp();
      await scene.job('trials', IN_WAVES);
      await scene.complete('trials');
      await scene.crash('trials');
      await scene.workload('trials', 'Finished');
      await scene.step(0);
    },
    groups: { 'job-trials': life([runs(), fails('MemberFailed')]) },
  },
  deadline: {
    truth: 'Train is still running when its activeDeadlineSeconds run out.',
    async play(scene) {
      await scene.setUp();
      await scene.run('train', { spec: { activeDeadlineSeconds: 25 } });
      await scene.workload('train', 'Finished');
      await scene.step(0);
    },
    groups: {
      'job-train': life([runs(), fails('DeadlineExceeded')], { says: [/deadline had passed/], denies: /GPUs short/ }),
    },
  },
  overtime: {
    truth: 'Train is still running at its maximum execution time, so Kueue deactivates it.',
    async play(scene) {
      await scene.setUp();
      await scene.run('train', { labels: { 'kueue.x-k8s.io/max-exec-time-seconds': '25' } });
      await scene.gone('train');
      await scene.step(0);
    },
    groups: { 'job-train': life([runs(), fails('DeadlineExceeded')], { says: [/execution time/i] }) },
  },
  drained: {
    truth: 'HoldAndDrain on the ClusterQueue evicts train. It waits until the queue is released, and runs again.',
    async play(scene) {
      await scene.setUp();
      await scene.run('train');
      await scene.step(0);
      await scene.changeQueue({ stopPolicy: 'HoldAndDrain' });
      await scene.gone('train');
      await scene.pause(6);
      await scene.changeQueue({ stopPolicy: 'None' });
      await scene.running('train');
      await scene.step(0);
    },
    groups: { 'job-train': life([runs(), fails('Evicted'), waits('Queued', 2), runs(2)]) },
  },
  paused: {
    truth:
      "Train's Workload is deactivated, and other takes the quota. Reactivated, train waits until other completes.",
    async play(scene) {
      await scene.setUp();
      await scene.run('train');
      const workload = await scene.workload('train', 'Admitted');
      await scene.step(0);
      await scene.kube.patch(workload, { spec: { active: false } }, 'merge');
      await scene.run('other');
      await scene.step(0);
      await scene.kube.patch(workload, { spec: { active: true } }, 'merge');
      await scene.step(1);
      await scene.complete('other');
      await scene.running('train');
    },
    groups: {
      'job-train': { group: runs(2), states: [runs(), waits('Quota', 2), runs(2)], never: ['Succeeded'] },
      'job-other': COMPLETES,
    },
  },
};
