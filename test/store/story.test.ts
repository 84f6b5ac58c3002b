import { beforeAll, describe, expect, it } from 'vitest';
import type { Queries } from '../../apps/api/queries/store.js';
import type { Access } from '../../libs/domain/responses.js';
import type { Story } from '../../libs/domain/story/responses.js';
import { targetOf } from '../../libs/domain/story/target.js';
import { storeQueries } from '../../apps/api/queries/store.js';
import { useRecord } from '../support/asking.js';
import { at, boundTo, NO_CPU, podEvent, podVersion, second, unschedulable } from '../support/builders.js';
import { Script } from '../support/gangs.js';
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

describe('jobs in a queue', () => {
  const cluster = 'queued';
  const QUOTA = { type: 'QuotaReserved', status: 'False', reason: 'Pending', message: 'insufficient unused quota' };
  const ADMITTED = { admission: 'Admitted' as const, conditions: [{ type: 'QuotaReserved', status: 'True' }] };
  const script = new Script(cluster);
  /** Turns the script to the Workload of this Job. */
  const job = (namespace: string, name: string): Script =>
    Object.assign(script, { namespace, link: { system: 'kueue', name: `job-${name}-1a2b3` } });
  const submit = (namespace: string, name: string, clusterQueue: string, fields: object = {}): Script =>
    job(namespace, name).group({
      ...{ owners: [{ kind: 'Job', name, uid: `job-${name}` }], ownerApiGroup: 'batch', minCount: 1, queue: 'main' },
      ...{ clusterQueue, admission: 'Quota', conditions: [QUOTA], ...fields },
    });

  beforeAll(() => {
    submit('ml', 'low', 'lent', { ...ADMITTED, priority: 1 });
    script
      .join('a', { requests: { 'nvidia.com/gpu': 8 } })
      .bind('a')
      .start('a');
    submit('ml', 'train', 'gpus').write('job', 'train', { uid: 'job-train', suspended: true, desired: 1 });
    submit('ml', 'tune', 'gpus');
    submit('ml', 'apart', 'cpus').wait(90);
    const preemptorUid = submit('secret', 'urgent', 'lent', { priority: 9 }).current('group', script.link.name).uid;
    const evicted = {
      type: 'Evicted',
      status: 'True',
      reason: 'Preempted',
      message: 'Preempted due to prioritization',
    };
    job('ml', 'low').group({
      admission: 'Queued',
      evicted: 'Preempted',
      preemptorUid,
      conditions: [evicted, ...ADMITTED.conditions],
    });
    script.remove('a').group({ admission: 'Quota', conditions: [QUOTA, evicted] });
    job('secret', 'urgent').group(ADMITTED).join('b').bind('b').start('b');
    for (const name of ['sim', 'train']) {
      Object.assign(script, { namespace: 'ml', link: { system: 'volcano', name: `${name}-0f0f` } });
      const owners = [{ kind: 'Job', name, uid: `vc-${name}` }];
      script.group({ owners, ownerApiGroup: 'batch.volcano.sh', minCount: 2, queue: name, admission: 'Queued' });
    }
    script.write('volcanoJob', 'lone', { queue: 'sim', phase: 'Pending' });
    return shared.record(cluster, recording, ...script.records);
  });

  it.each([
    ['job/train', ['ml/job/train']],
    ['ml/tune', ['ml/job/tune']],
    ['workload/tune', ['ml/group/job-tune-1a2b3']],
    ['vcjob/sim', ['ml/job/sim']],
    ['ml/job.batch.volcano.sh/sim', ['ml/job/sim']],
    ['podgroup/sim', ['ml/group/sim-0f0f']],
    ['vcjob/train', ['ml/group/train-0f0f']],
    ['vcjob/tune', []],
  ])('are found without Pods, as %s', async (target, matches) => {
    expect((await ask.lookup('all', { cluster, target })).matches.map(targetOf)).toEqual(matches);
  });

  it('are suggested and searched for, but not to another tenant', async () => {
    const { near, containing } = await ask.lookup('all', { cluster, target: 'job/tun', partial: true });
    expect([near.map(targetOf), containing!.items.map(({ name }) => name)]).toEqual([['ml/job/tune'], ['tune']]);
    const hidden = await ask.lookup([{ cluster, namespace: 'secret' }], { target: 'job/tune', partial: true });
    expect(hidden).toMatchObject({ matches: [], near: [], containing: { items: [] } });
  });

  it.each(['train', 'tune'])("have their Workload's story, whether or not the Job is on record: %s", async (name) => {
    const { story, groupId } = await ask.workloadStory('all', { cluster, namespace: 'ml', kind: 'job', name });
    const told = await ask.groupStory('all', { id: groupId! });
    expect([told.group.name, story.headline]).toEqual([`job-${name}-1a2b3`, told.story.headline]);
    expect(story.headline).toContain('quota');
  });

  it("are told by Volcano's job alone if its PodGroup is not on record", async () => {
    const { story } = await ask.workloadStory('all', { cluster, namespace: 'ml', kind: 'vcjob', name: 'lone' });
    expect(story.headline).toBe('Job ml/lone was Pending in queue sim when last seen, with no Pods on record.');
    expect(linesOn(story, 'lacks')).toEqual([expect.stringContaining('Its PodGroup is not on record')]);
  });

  it('are one incident for each queue, and one for a preemption with its cost', async () => {
    const { incidents, groupCounts } = await ask.report('all', { cluster });
    const names = incidents.map(({ workloads }) =>
      workloads
        .map(({ name }) => name)
        .sort()
        .join(),
    );
    expect(names.sort()).toEqual(['apart', 'low', 'sim', 'train', 'train,tune']);
    expect(incidents.find(({ kind }) => kind === 'Preemption')).toMatchObject({
      title: 'Job secret/urgent preempted Job ml/low',
      impact: expect.stringMatching(
        /^Job ml\/low was preempted; it lost 0\.2\d GPU-hours of work; it waited at least 8m/,
      ),
      to: null,
    });
    expect(groupCounts).toMatchObject({ withoutPods: 7, waiting: 6 });
  });

  it('name no preemptor of another tenant', async () => {
    const report = await ask.report([{ cluster, namespace: 'ml' }], { cluster });
    expect(report.incidents.map(({ title }) => title)).toContain('Job ml/low was preempted');
    expect(JSON.stringify(report)).not.toMatch(/secret|urgent/);
  });

  it('are charted while they have no Pods', async () => {
    const { waitingGroups } = await ask.overview('all', { cluster, since: at(300), until: at(400) });
    expect(waitingGroups.series.map(({ reason, average }) => [reason, average.at(-1)])).toEqual([
      ['Quota', 4],
      ['queued', 2],
    ]);
  });
});
