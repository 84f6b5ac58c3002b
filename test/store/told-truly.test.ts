import { beforeAll, describe, expect, it } from 'vitest';
import type { Queries } from '../../apps/api/queries/store.js';
import type { Story } from '../../libs/domain/story/responses.js';
import { storeQueries } from '../../apps/api/queries/store.js';
import { useRecord } from '../support/asking.js';
import { at, boundTo, NO_CPU, NO_MEMORY, podEvent, podVersion, second, unschedulable } from '../support/builders.js';
import { Script } from '../support/gangs.js';

const shared = useRecord();
let ask: Queries;
beforeAll(() => {
  ask = storeQueries(shared.store.db, { keyFile: 'unused' });
});

const linesOn = ({ sections }: Story, topic: string) =>
  sections.find((section) => section.topic === topic)?.lines.map(({ text }) => text);

describe('a gang whose wait is over', () => {
  async function tell(script: Script) {
    await shared.record(script.cluster, ...script.mark().records);
    const [group] = (await ask.groups('all', { cluster: script.cluster })).items;
    return ask.groupStory('all', { id: group!.id });
  }

  it('was held back by the members that were bound last', async () => {
    const script = new Script('last')
      .group({ minCount: 8 })
      .join('abcdefghz')
      .refuse('abcdefz')
      .refuse('gh', NO_MEMORY);
    script.wait(10).bind('abcdef').wait(1000);
    for (const name of 'gh') script.event('pod', name, 'FailedScheduling', NO_CPU);
    script.wait(60).bind('g').wait(30).bind('h').wait(30).bind('z');
    const { story } = await tell(script);
    expect(story.headline).toContain('mostly blocked by insufficient memory');
    const [last, before, ...rest] = linesOn(story, 'blocker')!;
    expect(last).toMatch(/^h waited .*, mostly blocked by insufficient memory, and was bound last, at /);
    expect(before).toMatch(/^g waited .*, mostly blocked by insufficient memory, and was bound at /);
    expect(rest.join()).not.toMatch(/\bz\b/);
  });

  it('names the member that came late, and not those that waited for it', async () => {
    const { story } = await tell(new Script('late').group({ minCount: 3 }).join('ab').wait(600).join('c').bind('abc'));
    expect(linesOn(story, 'blocker')).toEqual([expect.stringMatching(/^Created last, at .*: c\.$/)]);
  });

  it('blames no member if all were bound together and none was blocked', async () => {
    const { story } = await tell(new Script('together').group({ minCount: 2 }).join('ab').wait(600).bind('ab'));
    expect(story.headline).toContain('waited 10m');
    expect(linesOn(story, 'blocker')).toBeUndefined();
  });

  it('names the members that were never bound, if it was cancelled', async () => {
    const script = new Script('cancelled').group({ minCount: 2 }).join('ab').bind('a').refuse('b').wait(600);
    const { story } = await tell(script.remove('ab'));
    expect(linesOn(story, 'blocker')).toEqual([expect.stringMatching(/^b waited .*cpu, and was never bound\.$/)]);
  });

  it('lists its generations, and the member that failed one', async () => {
    const script = new Script('retried').running('ab').finish('b', 'Failed').join('c').bind('c');
    expect((await tell(script)).generations).toMatchObject([
      { generation: 1, state: 'Failed', reason: 'MemberFailed', failedMember: { name: 'b' } },
      { generation: 2, state: 'Bound', failedMember: null },
    ]);
  });

  it('is not said to wait for ever because its object is not on record', async () => {
    const { story, group } = await tell(new Script('sizeless').join('ab').bind('ab').start('ab').wait(9000));
    expect(story.headline).toContain('has no member that waits');
    expect(group.queueLatencySeconds).toBeLessThan(10);
    expect((await ask.groupStats('all', { cluster: 'sizeless' })).total).toMatchObject({ count: 1, waiting: 0 });
  });
});

describe('a workload', () => {
  const owners = [{ kind: 'Job', name: 'work', uid: 'work' }];
  const tell = (cluster: string) => ask.workloadStory('all', { cluster, namespace: 'shop', kind: 'Job', name: 'work' });

  it("counts a Pod's attempts as the Pod does", async () => {
    await shared.record(
      'attempts',
      podVersion(1, { owners }),
      podEvent('FailedScheduling', NO_CPU, 1, { anchor: 1, count: 4, lastAt: at(50) }),
      podEvent('FailedScheduling', `${NO_CPU.slice(0, -1)}, 1 node(s) were unschedulable.`, 60, {
        anchor: 1,
        count: 3,
        lastAt: at(90),
      }),
    );
    const { pods, story } = await tell('attempts');
    expect(pods[0]!.failedAttempts).toBe(7);
    const told = 'shop/web-0 was blocked by insufficient cpu, at least 7 times until 10:01:30.';
    expect(linesOn(story, 'timeline')).toContain(told);
  });

  it('sees the blocker change when only the numbers of nodes do', async () => {
    const short = (cpu: number) => `0/3 nodes are available: ${cpu} Insufficient cpu, ${3 - cpu} Insufficient memory.`;
    await shared.record(
      'numbers',
      podVersion(1, { owners, scheduled: unschedulable(short(1)) }),
      podEvent('FailedScheduling', short(2), 1080, { anchor: 1 }),
      podVersion(3, { owners, ...boundTo('node-a', 1140) }),
    );
    const [pod] = (await tell('numbers')).pods;
    expect([pod!.blocker?.resource, pod!.lastBlocker?.resource]).toEqual(['memory', 'cpu']);
  });

  it.each([
    ['preempted', [podEvent('Preempted', 'Preempted by pod u9 on node node-a', 20, { anchor: 2 })]],
    ['told to stop', []],
  ])('does not say that a Pod succeeded that was %s and exited with 0', async (ending, events) => {
    const cluster = ending.replaceAll(' ', '-');
    const running = { owners, ...boundTo('node-a', 1), phase: 'Running' };
    const stopping = { ...running, deletion: { deadline: second(50), grace: 30 } };
    const versions = [running, stopping, { ...stopping, phase: 'Succeeded' }];
    await shared.record(cluster, ...versions.map((fields, index) => podVersion(2 + index, fields)), ...events);
    const pod = await ask.podStory('all', { cluster, uid: 'u1' });
    expect(pod.entries.at(-1)).toMatchObject({ kind: 'Finished', phase: 'Succeeded' });
    for (const { story } of [pod, await tell(cluster)]) {
      const timeline = linesOn(story, 'timeline')!.join(' ').toLowerCase();
      expect(timeline).toContain(ending);
      expect(timeline).not.toContain('succeeded');
    }
    const { markdown } = await ask.report('all', { cluster });
    expect([markdown.includes('preempted'), markdown.includes('succeeded')]).toEqual([events.length > 0, false]);
  });

  it.each([
    [-60, 'has created Pods since it was last refused one, at 2026-03-01 09:59:00 UTC: a quota refused'],
    [60, 'could not create more Pods, last at 2026-03-01 10:01:00 UTC: a quota refused'],
  ])('tells a refusal %ds after its newest Pod with its time', async (seconds, words) => {
    const refusal = podEvent('FailedCreate', 'Error creating: exceeded quota: cpu', seconds, {
      regarding: { ...owners[0]!, namespace: 'shop' },
    });
    await shared.record(`refused${seconds}`, podVersion(1, { owners, ...boundTo('node-a', 0) }), refusal);
    const { story } = await tell(`refused${seconds}`);
    expect(story.headline).toContain(words);
  });

  it.each([
    [100, 1],
    [400, 0],
  ])('has a run of refusals in a report that begins after %ds only if it went on', async (since, lines) => {
    const run = { regarding: { ...owners[0]!, namespace: 'shop' }, count: 9, lastAt: at(300) };
    await shared.record('run', podEvent('FailedCreate', 'Error creating: exceeded quota: cpu', 0, run));
    const { incidents } = await ask.report('all', { cluster: 'run', since: at(since), until: at(since + 60) });
    expect(incidents.map(({ kind }) => kind)).toEqual(Array(lines).fill('CreateRefused'));
  });
});

it('does not take the Pods of one slow workload for so many separate signs', async () => {
  const pods = (job: boolean) =>
    Array.from({ length: 120 }, (_, index) => {
      // The first day has 60 quick Pods, and the second 30 quick ones and 30 slow ones.
      const [created, slow] = [index < 60 ? 0 : 86_400, index >= 90];
      const owners = job && slow ? [{ kind: 'Job', name: 'slow' }] : undefined;
      const fields = { name: `p${index}`, uid: `p${index}`, created: second(created), owners };
      return podVersion(1, { ...fields, ...boundTo('node-a', created + (slow ? 600 : 1)) });
    });
  const verdicts = [];
  for (const job of [false, true]) {
    const cluster = `alike-${job}`;
    await shared.record(cluster, ...pods(job));
    const { differences } = await ask.waitStats('all', { cluster, since: at(1000), compareUntil: at(1000) });
    verdicts.push(differences.find(({ figure }) => figure === 'shareWithin')!.verdict);
  }
  expect(verdicts).toEqual(['lower', 'unclear']);
});
