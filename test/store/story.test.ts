import { beforeAll, describe, expect, it } from 'vitest';
import type { Queries } from '../../apps/api/queries/store.js';
import type { Access } from '../../libs/domain/responses.js';
import type { Story } from '../../libs/domain/story/responses.js';
import { targetOf } from '../../libs/domain/story/target.js';
import { storeQueries } from '../../apps/api/queries/store.js';
import { useRecord } from '../support/asking.js';
import { at, boundTo, NO_CPU, podEvent, podVersion, second, unschedulable } from '../support/builders.js';
import { mark, nodeEvent, nodeVersion, span } from '../support/node-builders.js';

const shared = useRecord();
let ask: Queries;

const linesOn = ({ sections }: Story, topic: string) =>
  sections.find((section) => section.topic === topic)?.lines.map(({ text }) => text);
const pod = (namespace: string, name: string, fields = {}, uid = `uid-${namespace.length}-${name.length}`) =>
  podVersion(5, { namespace, name, uid, ...fields });
const refusal = (kind: string, name: string, seconds: number) =>
  podEvent('FailedCreate', 'Error creating: exceeded quota: cpu', seconds, {
    regarding: { kind, namespace: 'shop', name, uid: name },
  });
const recording = mark(600, span('Imported', -1000, 600));

beforeAll(() => {
  ask = storeQueries(shared.store.db, { keyFile: 'unused' });
});

describe("another tenant's Pods", () => {
  const cluster = 'tenants';
  const only = (namespace: string): Access => [{ cluster, namespace }];
  const owners = [{ kind: 'Job', name: 'work' }];

  beforeAll(() =>
    shared.record(
      cluster,
      recording,
      nodeVersion(1),
      nodeEvent('Cannot disrupt secret-event', 2),
      pod('north', 'winner', { priority: 77, owners, scheduled: unschedulable(NO_CPU) }, 'u-1'),
      pod('south', 'loser', { owners, ...boundTo('node-a', 1) }, 'u-2'),
      podEvent('Preempted', 'Preempted by pod u-1 on node node-a', 5, {
        regarding: { kind: 'Pod', namespace: 'south', name: 'loser', uid: 'u-2' },
      }),
    ),
  );

  it.each([
    ['north', 'u-1', /south|loser/, 'u-2'],
    ['south', 'u-2', /north|winner/, 'u-1'],
  ])('show to %s only as a uid', async (namespace, uid, secret, other) => {
    const stories = (access: Access) => [
      ask.podStory(access, { cluster, uid }),
      ask.workloadStory(access, { cluster, namespace, kind: 'job', name: 'work' }),
    ];
    for (const story of await Promise.all(stories('all'))) expect(JSON.stringify(story)).toMatch(secret);
    for (const story of await Promise.all(stories(only(namespace))))
      expect(JSON.stringify(story)).toContain(`uid ${other}`);
    const all = await Promise.all([
      ...stories(only(namespace)),
      ask.report(only(namespace), {}),
      ask.nodeStory(only(namespace), { name: 'node-a' }),
      ...[other, 'winner', 'loser', 'winne', 'lose', 'job/work'].map((target) =>
        ask.lookup(only(namespace), { target }),
      ),
    ]);
    expect(JSON.stringify(all)).not.toMatch(secret);
    expect(JSON.stringify(all)).not.toContain('secret-event');
    await expect(ask.podStory(only(namespace), { uid: other })).rejects.toMatchObject({ code: 'NOT_FOUND' });
  });
});

describe('a target', () => {
  const cluster = 'names';
  const replica = { owners: [{ kind: 'ReplicaSet', name: 'web-5d6g4' }], labels: { 'pod-template-hash': '5d6g4' } };

  beforeAll(() =>
    shared.record(
      cluster,
      recording,
      pod('job', 'etl', {}, 'n-1'),
      pod('shop', 'db', { removed: true }, 'n-2'),
      pod('shop', 'db', { created: second(50) }, 'n-3'),
      pod('test', 'db', {}, 'n-4'),
      pod('shop', 'web-5d6g4-a', replica, 'n-5'),
      pod('shop', 'train', { groups: [{ system: 'coscheduling', name: 'train' }] }, 'n-6'),
      refusal('ReplicaSet', 'web-5d6g4', 7),
      refusal('ReplicaSet', 'api-77f8c', 8),
      ...['backup-29538000', 'backup-29538060', 'backup-full-29539000', 'backup-99', 'sync-29538000'].map((name) =>
        pod('shop', `${name}-x`, { owners: [{ kind: 'Job', name }] }, name),
      ),
      refusal('Job', 'sync-29538060', 9),
    ),
  );

  it.each([
    ['job/etl', ['job/pod/etl'], []],
    ['db', ['shop/pod/db', 'test/pod/db'], []],
    ['n-2', ['shop/pod/db'], []],
    ['deploy/web', ['shop/deployment/web'], []],
    ['rs/web-5d6g4', ['shop/replicaset/web-5d6g4'], []],
    ['shop/api', ['shop/deployment/api'], []],
    ['shop/train', ['shop/pod/train'], ['shop/group/train']],
    ['group/train', ['shop/group/train'], []],
    ['job/web', [], []],
    ['cronjob/backup', ['shop/cronjob/backup'], []],
    ['shop/cj/sync', ['shop/cronjob/sync'], []],
    ['test/cronjob/backup', [], []],
  ])('%s means %j', async (target, matches, others) => {
    const found = await ask.lookup('all', { cluster, target });
    expect([found.matches.map(targetOf), found.others.map(targetOf)]).toEqual([matches, others]);
  });

  it("is no CronJob of another tenant's", async () => {
    const seenFrom = async (namespace: string, target: string) =>
      (await ask.lookup([{ cluster, namespace }], { target })).matches.length;
    for (const target of ['cronjob/backup', 'cronjob/sync'])
      expect([await seenFrom('shop', target), await seenFrom('test', target)]).toEqual([1, 0]);
  });

  it('leads to the newest Pod of a name, whose story mentions the earlier one', async () => {
    expect((await ask.lookup('all', { cluster, target: 'shop/db' })).matches[0]?.id).toBe('n-3');
    const { story } = await ask.podStory('all', { cluster, uid: 'n-3' });
    expect(linesOn(story, 'namesakes')).toEqual([expect.stringContaining('An earlier Pod, uid n-2')]);
  });

  it('can be a Deployment whose ReplicaSet could make no Pod', async () => {
    const { story, refusals } = await ask.workloadStory('all', {
      cluster,
      namespace: 'shop',
      kind: 'deploy',
      name: 'api',
    });
    expect(story.headline).toBe(
      'Deployment shop/api could not create Pods, last at 2026-03-01 10:00:08 UTC: a quota refused its Pods: "exceeded quota: cpu".',
    );
    expect(refusals.map(({ owner }) => owner)).toEqual(['ReplicaSet/api-77f8c']);
  });
});

describe('a report', () => {
  const cluster = 'report';
  const many = (count: number, make: (index: number) => any) =>
    Array.from({ length: count }, (_, index) => make(index));
  const stuck = { created: second(100), scheduled: unschedulable(NO_CPU, 100) };

  beforeAll(() =>
    shared.record(
      cluster,
      recording,
      nodeVersion(1, { created: second(-5000) }),
      nodeVersion(2, {
        created: second(-5000),
        cordoned: true,
        writers: { cordoned: { manager: 'kubectl', at: second(40) }, latest: { manager: 'kubectl', at: second(40) } },
      }),
      pod('shop', 'early', boundTo('node-a', 1), 'r-early'),
      ...many(40, (index) =>
        pod('shop', `x-${index}`, { ...stuck, owners: [{ kind: 'Job', name: 'x' }] }, `r-${index}`),
      ),
      ...many(40, (index) =>
        pod(`lab-${index}`, 'apart', { ...stuck, scheduled: undefined, gates: ['hold'] }, `l-${index}`),
      ),
    ),
  );

  it('makes one incident of like Pods, and leaves out a change that has no part in it', async () => {
    const query = { cluster, namespace: 'shop', since: at(60), until: at(200) };
    const { incidents, counts, markdown } = await ask.report('all', query);
    expect(counts).toMatchObject({ total: 40, pending: 40 });
    expect(incidents).toMatchObject([
      { kind: 'Wait', from: at(100), to: null, podCount: 40, workloads: [{ kind: 'Job', name: 'x' }] },
    ]);
    expect(incidents[0]!.pods).toHaveLength(20);
    expect(markdown).not.toContain('early');
  });

  it('is bounded, keeps the worst, and says that it left some out', async () => {
    const { incidents, story } = await ask.report('all', { cluster });
    expect(incidents).toHaveLength(30);
    expect(incidents[0]!.podCount).toBe(40);
    expect(linesOn(story, 'omitted')).toContain('11 lesser incidents.');
    expect(await ask.incidents('all', { cluster, limit: 1 })).toMatchObject({ items: [incidents[0]], more: true });
  });
});
