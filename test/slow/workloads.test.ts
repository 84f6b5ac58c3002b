import { beforeAll, describe, expect, it } from 'vitest';
import { linesOf, useLiveWorkloads } from '../stack/live-workloads.js';
import { QUICK_NODE_DEATH } from '../stack/services/controllers.js';
import { eventually } from '../support/wait.js';

const live = useLiveWorkloads(QUICK_NODE_DEATH);

const NODE = 'shop-0';
const tolerations = ['unreachable', 'not-ready'].map((name) => ({
  key: `node.kubernetes.io/${name}`,
  operator: 'Exists',
  effect: 'NoExecute',
  tolerationSeconds: 3,
}));

describe('when a node dies', () => {
  beforeAll(async () => {
    await live.pool('shop', '4');
    for (const kind of ['Deployment', 'StatefulSet']) {
      await live.create('shop', kind, { replicas: 1 }, { spec: { tolerations, terminationGracePeriodSeconds: 1 } });
      await live.story('shop', kind, ({ replicas }) => expect(replicas.at(-1)).toMatchObject({ ready: 1 }));
    }
    await live.kubelets.join('spare', { pool: 'shop' });
    live.kubelets.kill(NODE);
  });

  it("a Deployment's story names it, and the Pod that took over", async () => {
    const story = await live.story('shop', 'deploy', ({ lostPods, replicas }) => {
      expect(lostPods).toMatchObject([{ how: 'NodeLost', node: NODE, seconds: expect.any(Number) }]);
      expect(replicas.at(-1)).toMatchObject({ ready: 1 });
    });
    expect(story.story.headline).toMatch(/had 0 of 1 Pods ready for .*shop-0, which was down/);
    expect(linesOf(story, 'Lost')).toContain('took its place, and was ready on spare');
  });

  it('a StatefulSet is stuck on the Pod that cannot finish terminating', async () => {
    await eventually(async () =>
      expect(JSON.stringify(await live.stuck('shop'))).toContain(`app-0 was still terminating on ${NODE}`),
    );
    const story = await live.story('shop', 'sts', ({ causes }) =>
      expect(causes.map(({ kind }) => kind)).toEqual(expect.arrayContaining(['NodeDown', 'Terminating'])),
    );
    expect(story.story.headline).toContain(NODE);
    expect(story.shortfalls.at(-1)).toMatchObject({ to: null, missing: 1, rollout: false });
    expect(story.lostPods).toMatchObject([{ name: 'app-0', how: 'NodeLost', replacement: null }]);
  });
});
