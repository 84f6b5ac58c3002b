import { describe, expect, it } from 'vitest';
import type { WorkloadStory } from '../../libs/domain/story/responses.js';
import { eventually } from '../support/wait.js';
import { linesOf, useLiveWorkloads } from './live-workloads.js';

const live = useLiveWorkloads();

const term = { labelSelector: { matchLabels: { app: 'app' } }, topologyKey: 'kubernetes.io/hostname' };
const ONE_A_NODE = {
  spec: { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } } },
};
const withImage = (tag: number) => ({
  template: { spec: { containers: [{ name: 'main', image: `registry.example/app:${tag}` }] } },
});

const settledAt = (ready: number) => (story: WorkloadStory) => {
  expect(story.replicas.at(-1)).toMatchObject({ desired: ready, ready, updated: ready });
  expect(story.shortfalls.filter(({ to }) => to === null)).toEqual([]);
};

/** On a busy machine a Pod can be slow enough to raise one of its own, so each is known by its cause. */
const raised = (namespace: string, cause: string) =>
  eventually(async () => {
    const findings = (await live.stuck(namespace)).filter(({ message }) => message.includes(cause));
    expect(findings).toHaveLength(1);
    return findings[0]!;
  });

describe.concurrent('beside real controllers', () => {
  it('tells a rollout that its own old Pods block, and the rollback that ends it', async () => {
    await live.pool('rollout', '4', '4');
    const strategy = { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } };
    const patch = await live.create('rollout', 'Deployment', { replicas: 2, strategy }, ONE_A_NODE);
    await live.story('rollout', 'deploy', settledAt(2));
    await patch(withImage(2));
    const { at: due } = await raised('rollout', 'was stuck for more than 3s: its anti-affinity');
    await patch({ progressDeadlineSeconds: 1 });
    const stuck = await live.story('rollout', 'deploy', ({ endings }) => expect(endings).toHaveLength(1));
    expect(stuck.story.headline).toMatch(
      /^The rollout of .* to revision 2 (has been|was) stuck for .*, while its 2 old Pods served/,
    );
    expect(linesOf(stuck, 'Rollout')).toMatch(/^With maxUnavailable 0, .* so each waited for the other/);
    expect(stuck.endings).toMatchObject([{ reason: 'ProgressDeadlineExceeded', failed: true }]);

    // Kubernetes dates to the second. A wait that ends in the second in which the limit ran out did not exceed it.
    await eventually(() => expect(Date.now()).toBeGreaterThan(Date.parse(due) + 1000));
    await patch(withImage(1));
    const over = await live.story('rollout', 'deploy', settledAt(2));
    expect(over.changes.map(({ kind, revision }) => [kind, revision])).toEqual([
      ['Created', null],
      ['Revised', '2'],
      ['RolledBack', '3'],
    ]);
    expect(over.shortfalls.filter(({ routine }) => !routine).at(-1)).toMatchObject({ rollout: true, missing: 0 });
    await raised('rollout', 'anti-affinity');
  });

  it('tells a StatefulSet that stops at the Pod which has no node', async () => {
    await live.pool('ordered', '4');
    await live.create('ordered', 'StatefulSet', { replicas: 4 }, ONE_A_NODE);
    await raised('ordered', 'anti-affinity');
    const story = await live.story('ordered', 'sts', ({ causes }) =>
      expect(causes[0]).toMatchObject({ kind: 'PodAntiAffinity' }),
    );
    expect(story.story.headline).toContain('had 1 of 4 Pods ready');
    expect(linesOf(story, 'Order')).toContain('2 more had to wait');
  });

  it('tells a DaemonSet that one node is too small for', async () => {
    await live.pool('daemon', '4', '1');
    await live.create('daemon', 'DaemonSet', {}, { cpu: '2' });
    await raised('daemon', 'daemon-1');
    const story = await live.story('daemon', 'ds', ({ causes }) =>
      expect(causes[0]).toMatchObject({ kind: 'TooLarge' }),
    );
    expect(story.story.headline).toMatch(/had 1 of 2 Pods ready .*daemon-1/);
  });

  it('tells the quota that refuses a Job its Pods, and the deadline that ends it', async () => {
    await live.pool('quota', '4');
    const quotas = '/api/v1/namespaces/quota/resourcequotas';
    await live.plane.kube.post(quotas, { metadata: { name: 'compute' }, spec: { hard: { 'requests.cpu': '1' } } });
    await eventually(async () => (await live.plane.kube.get(`${quotas}/compute`)).status.used);
    const patch = await live.create('quota', 'Job', { parallelism: 2, completions: 2 }, { cpu: '1' });
    await raised('quota', 'quota compute had no room for another Pod (requests.cpu: 1 of 1 in use');
    const refused = await live.story('quota', 'job', ({ causes }) =>
      expect(causes[0]).toMatchObject({ kind: 'Quota', to: null }),
    );
    expect(linesOf(refused, 'Used by')).toBe('Job app asked for 1 cpu in 1 Pod.');

    await patch({ activeDeadlineSeconds: 1 });
    const failed = await live.story('quota', 'job', ({ endings }) =>
      expect(endings).toMatchObject([{ reason: 'DeadlineExceeded' }]),
    );
    expect(failed.story.headline).toMatch(
      /^Job quota\/app failed with DeadlineExceeded .* still held up: quota compute/,
    );
    expect(failed.causes[0]!.to).not.toBeNull();
  });

  it('is calm about a suspended Job that never had a Pod, and about a Pod that is replaced at once', async () => {
    await live.pool('calm', '4');
    await live.create('calm', 'Job', { suspend: true });
    await live.create('calm', 'Deployment', { replicas: 1 });
    await live.story('calm', 'deploy', settledAt(1));
    const [pod] = await live.pods('calm');
    await live.plane.kube.evict(pod);
    const story = await live.story('calm', 'deploy', ({ lostPods }) =>
      expect(lostPods[0]?.seconds).toBeTypeOf('number'),
    );
    expect(story.lostPods).toMatchObject([{ uid: pod.metadata.uid, how: 'Evicted', replacement: { node: 'calm-0' } }]);
    expect((await live.story('calm', 'job', () => {})).story.headline).toMatch(/^Job calm\/app (is|was) suspended\.$/);
    await raised('daemon', 'daemon-1');
    expect((await live.stuck('calm')).filter(({ message }) => message.startsWith('Job'))).toEqual([]);
  });
});
