import { beforeAll, describe, expect, it } from 'vitest';
import { historiesOf } from '../../libs/projections/objects/read.js';
import { prune } from '../../libs/retention/prune.js';
import { useRecord } from '../support/asking.js';
import { at, second, watched } from '../support/builders.js';
import { Script } from '../support/gangs.js';

const shared = useRecord();

async function save(...batches) {
  for (const batch of batches) {
    await shared.store.write(batch);
    await shared.store.drain();
  }
}

/** Writes an object that has no namespace. */
function put(script: Script, type: string, name: string, fields: object = {}) {
  const { namespace } = script;
  script.namespace = undefined;
  script.write(type, name, { writers: { spec: { manager: 'admin', at: second(script.seconds) } }, ...fields });
  return Object.assign(script, { namespace });
}

const gang = (script: Script, namespace: string, name: string, fields: object) =>
  Object.assign(script, { namespace, link: { ...script.link, name } }).group({ minCount: 1, ...fields });

const starved = async ({ cluster }: Script) =>
  (await shared.ask.findings('all', { cluster, kind: 'GroupStarved' })).items.map(({ message }) => message);

describe('the queues of a cluster', () => {
  const cluster = 'shared';
  const tenant = [{ cluster, namespace: 'ml' }];
  beforeAll(async () => {
    const script = new Script(cluster, { system: 'kueue', name: '' });
    for (const name of ['gpus', 'secret-queue']) put(script, 'clusterQueue', name, { pending: 2 });
    put(script, 'volcanoQueue', 'gpus');
    for (const namespace of ['secret', 'ml']) {
      Object.assign(script, { namespace }).write('localQueue', `${namespace}-local`, { clusterQueue: 'gpus' });
      gang(script, namespace, `${namespace}-job`, { queue: `${namespace}-local`, admission: 'Quota' }).wait(10);
    }
    await save(put(script, 'clusterQueue', 'gpus', { stopPolicy: 'Hold' }).wait(10).mark().records);
  });

  it('are listed a page at a time, now or as they were', async () => {
    const first = await shared.ask.queues('all', { cluster, limit: 2 });
    const rest = await shared.ask.queues('all', { cluster, cursor: first.nextCursor });
    expect([...first.items, ...rest.items]).toMatchObject([
      { name: 'gpus', state: 'Held', groups: { waiting: 2 }, longestWaiting: { name: 'secret-job' } },
      { name: 'gpus', system: 'volcano' },
      { name: 'secret-queue' },
    ]);
    const [then] = (await shared.ask.queues('all', { cluster, at: at(9) })).items;
    expect(then).toMatchObject({ state: 'Open', groups: { waiting: 1 }, longestWaitSeconds: 5 });
  });

  it('need a system where two have one name', async () => {
    await expect(shared.ask.queueTimeline('all', { cluster, name: 'gpus' })).rejects.toMatchObject({
      code: 'BAD_INPUT',
    });
    const { changes } = await shared.ask.queueTimeline('all', { cluster, name: 'gpus', system: 'kueue' });
    expect(changes.at(-1)).toMatchObject({ kind: 'StateChanged', state: 'Held', actor: { manager: 'admin' } });
  });

  it("show a tenant its own queue's totals, and no name of another's", async () => {
    const [list, timeline] = [
      await shared.ask.queues(tenant, {}),
      await shared.ask.queueTimeline(tenant, { name: 'gpus' }),
    ];
    expect(list.items).toMatchObject([{ name: 'gpus', groups: { waiting: 2 }, longestWaiting: null }]);
    expect(timeline).toMatchObject({ waits: [{ group: { name: 'ml-job' } }], otherWaits: { count: 1 } });
    expect(JSON.stringify([list, timeline])).not.toMatch(/secret|admin/);
    await expect(shared.ask.queueTimeline(tenant, { name: 'secret-queue' })).rejects.toMatchObject({
      code: 'NOT_FOUND',
    });
  });

  it('break down the figures of groups', async () => {
    const { items } = await shared.ask.groupStats('all', { cluster, groupBy: 'queue' });
    expect(items).toMatchObject([{ key: 'gpus', waiting: 2 }]);
  });
});

it('has a gap for queues that it may not read, in only the answers that need them', async () => {
  const cluster = 'old-role';
  const script = gang(new Script(cluster, { system: 'volcano', name: '' }), 'ml', 'a', {
    queue: 'q',
    admission: 'Queued',
  }).mark();
  const span = (resource: string, state: string) => ({ resource, state, from: at(-60), to: at(1) });
  const spans = [span('podgroups.scheduling.volcano.sh', 'Watched'), span('queues.scheduling.volcano.sh', 'Forbidden')];
  await save(script.note({ type: 'mark', at: at(1), spans }).records);
  const window = { cluster, since: at(-30), until: at(0) };
  const { items, coverage } = await shared.ask.queues('all', { cluster, at: at(0) });
  expect(items).toMatchObject([{ name: 'q', state: null, groups: { waiting: 1 } }]);
  expect(coverage.gaps).toMatchObject([{ resource: 'queues.scheduling.volcano.sh', reason: 'Forbidden' }]);
  expect((await shared.ask.groups('all', window)).coverage.gaps).toEqual([]);
  const gapsOf = async (kind) => (await shared.ask.findings('all', { ...window, kind })).coverage.gaps;
  expect([await gapsOf('PartialGang'), await gapsOf('GroupStarved')]).toEqual([[], coverage.gaps]);
});

it('keeps a deleted LocalQueue for as long as a group that went through it', async () => {
  const cluster = 'pruned';
  const script = new Script(cluster, { system: 'kueue', name: '' });
  for (const name of ['used', 'unused']) script.write('localQueue', name, { clusterQueue: 'gpus' });
  gang(script, 'ml', 'a', { queue: 'used', admission: 'Quota' });
  for (const name of ['used', 'unused']) script.write('localQueue', name, { removed: true });
  const { records } = script.wait(3000).mark();
  await save(records.map((record, index) => watched(record, index)));
  await prune(shared.store.db, { cluster, before: at(2000) });
  await shared.store.drain();
  expect(await historiesOf(shared.store.db, { cluster, type: 'localQueue' })).toMatchObject([{ name: 'used' }]);
});

describe('a starved gang', () => {
  const message = 'insufficient unused quota for nvidia.com/gpu in flavor h100, 4 more needed';
  const REFUSED = { admission: 'Quota', conditions: [{ type: 'QuotaReserved', status: 'False', message }] };

  /** The records of one type come last, in a round of their own. */
  const withLast = (type: string, { records }: Script) =>
    [false, true].map((last) => records.filter(({ observation }) => (observation.type === type) === last));

  it('names the first rival of its cohort, by id if it is of another namespace', async () => {
    const script = new Script('cohort', { system: 'kueue', name: '' });
    for (const name of ['ours', 'sibling']) put(script, 'clusterQueue', name, { parent: 'all' });
    gang(script, 'ml', 'big', { clusterQueue: 'ours', ...REFUSED }).wait(2000);
    const reserved = [{ name: 'main', flavors: { 'nvidia.com/gpu': 'a100' } }];
    gang(script, 'ml', 'other-flavor', { clusterQueue: 'ours', admission: 'Admitted', reserved }).join('a').bind('a');
    gang(script, 'ml', 'no-gpus', { clusterQueue: 'ours', admission: 'Admitted' })
      .join('b', { requests: { cpu: 1 } })
      .bind('b');
    for (const queue of ['stranger', 'sibling'])
      gang(script, 'secret', queue, { clusterQueue: queue, admission: 'Admitted' }).join([queue]).bind([queue]);
    const [first, last] = withLast('clusterQueue', script.mark());
    await save(first);
    expect(await starved(script)).toEqual([]);
    await save(last);
    const [{ id }] = (await shared.ask.groups('all', { cluster: 'cohort', name: 'sibling' })).items;
    expect(await starved(script)).toEqual([
      expect.stringContaining(`gang ${id} of another namespace, of no higher priority, took quota of its cohort all.`),
    ]);
  });

  it('knows a rival by its LocalQueue, if no queue is on record', async () => {
    const script = new Script('no-queues', { system: 'kueue', name: '' });
    gang(script, 'ml', 'big', { queue: 'main', ...REFUSED }).wait(2000);
    for (const queue of ['other', 'main'])
      gang(script, 'ml', queue, { queue, clusterQueue: `${queue}-cq`, admission: 'Admitted' })
        .join([queue])
        .bind([queue]);
    await save(script.mark().records);
    expect(await starved(script)).toEqual([expect.stringMatching(/ml\/main, .* its queue main-cq/)]);
  });

  it('names the first rival on a node that it may use', async () => {
    const script = new Script('nodes');
    for (const pool of ['a', 'b']) put(script, 'node', `node-${pool}`, { labels: { pool }, writers: undefined });
    gang(script, 'ml', 'big', {})
      .join(['big'], { nodeSelector: { pool: 'b' } })
      .refuse(['big'])
      .wait(2000);
    for (const pool of ['a', 'b']) {
      gang(script, 'ml', `on-${pool}`, {})
        .join(pool)
        .pods(pool, (now) => ({ node: `node-${pool}`, scheduled: { status: 'True', at: now } }));
    }
    const [first, last] = withLast('node', script.mark());
    await save(first);
    expect(await starved(script)).toEqual([]);
    await save(last);
    expect(await starved(script)).toEqual([expect.stringMatching(/ml\/big .* ml\/on-b, .* bound to node-b,/)]);
  });
});
