import { describe, expect, it } from 'vitest';
import { linesOf, useLiveWorkloads } from '../stack/live-workloads.js';
import { QUICK_NODE_DEATH } from '../stack/services/controllers.js';
import { eventually } from '../support/wait.js';

const live = useLiveWorkloads(QUICK_NODE_DEATH);

const IMPATIENT = {
  spec: { tolerations: [{ key: 'node.kubernetes.io/unreachable', operator: 'Exists', tolerationSeconds: 3 }] },
};

/** Kills the node of a workload's one Pod, and gives the node's name. */
async function killNodeOf(namespace: string, kind: string): Promise<string> {
  await live.pool(namespace, '4', '4');
  await live.create(
    namespace,
    kind,
    { replicas: 1 },
    { spec: { ...IMPATIENT.spec, terminationGracePeriodSeconds: 1 } },
  );
  await live.story(namespace, kind, ({ replicas }) => expect(replicas.at(-1)).toMatchObject({ ready: 1 }));
  const [{ spec }] = await live.pods(namespace);
  live.kubelets.kill(spec.nodeName);
  return spec.nodeName;
}

const show = (story: any) =>
  console.log(
    story.story.headline,
    '\n',
    story.story.sections.map((s: any) => s.title + ': ' + s.lines.map((l: any) => l.text).join('\n   ')).join('\n'),
  ); // SHOW

describe.concurrent('when a node dies', () => {
  it("a Deployment's story names it, and the Pod that took over", async () => {
    const node = await killNodeOf('stateless', 'Deployment');
    const story = await live.story('stateless', 'deploy', ({ lostPods, replicas }) => {
      expect(lostPods).toMatchObject([{ how: 'NodeLost', node, seconds: expect.any(Number) }]);
      expect(replicas.at(-1)).toMatchObject({ ready: 1 });
    });
    show(story); // SHOW
    expect(story.story.headline).toMatch(new RegExp(`had 0 of 1 Pods ready for .*${node}, which was down`));
    expect(linesOf(story, 'Lost')).toContain('took its place');
  });

  it('a StatefulSet is stuck on the Pod that cannot finish terminating', async () => {
    const node = await killNodeOf('stateful', 'StatefulSet');
    const finding = await eventually(async () => (await live.stuck('stateful'))[0] ?? null);
    expect(finding!.message).toContain(`app-0 was still terminating on ${node}`);
    const story = await live.story('stateful', 'sts', ({ causes }) =>
      expect(causes.map(({ kind }) => kind).sort()).toEqual(['NodeDown', 'Terminating']),
    );
    show(story); // SHOW
    expect(story.story.headline).toContain(node);
    expect(story.lostPods).toMatchObject([{ name: 'app-0', how: 'NodeLost', replacement: null }]);
  });
});
