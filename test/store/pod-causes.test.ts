import fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import type { Envelope } from '../../libs/domain/observation.js';
import { MAX_SPANS } from '../../libs/domain/wait/spans.js';
import { BulkWrites } from '../../libs/projections/bulk-writes.js';
import { MAX_RUNS } from '../../libs/projections/causes/runs.js';
import { compareDerived } from '../../libs/projections/rebuild.js';
import { readSamples } from '../../libs/queries/stats/samples.js';
import { prune } from '../../libs/retention/prune.js';
import { useRecord } from '../support/asking.js';
import { at, IMPORTED, second } from '../support/builders.js';
import { SmallCluster } from '../support/small-cluster.js';

const replays = vi.hoisted(() => ({ count: 0, broken: '' }));
vi.mock('../../libs/domain/explanation/diagnose.js', async (original) => {
  const { diagnose } = await original<typeof import('../../libs/domain/explanation/diagnose.js')>();
  const counted: typeof diagnose = (pod, ...rest) => {
    replays.count++;
    if (pod.uid === replays.broken) throw new Error('broken');
    return diagnose(pod, ...rest);
  };
  return { diagnose: counted };
});

const shared = useRecord();
const sync = (world: SmallCluster) => shared.record(world.cluster, ...world.beat().take());
const podsOf = async (cluster: string, query = {}) => (await shared.ask.pods('all', { cluster, ...query })).items;
const podOf = async (cluster: string, name: string, query = {}) => (await podsOf(cluster, { name, ...query }))[0]!;
const spansOf = async (cluster: string, name: string) =>
  (await podOf(cluster, name)).causes.map(({ kind, key, from, to }) => [key ?? kind, from, to]);

async function replaysIn(work: () => Promise<unknown>): Promise<number> {
  const before = replays.count;
  await work();
  return replays.count - before;
}

/** At 20 s, with one node that has a cpu left. */
const crowded = (cluster: string) => new SmallCluster(cluster).setNode('a').wait(10).run('hog', 'a', 3).wait(10);
const TWO_CPUS = { requests: { cpu: 2 } };

describe('a Pod that waited for room, and then for longer on a cordoned node', () => {
  const cluster = 'both';

  it('has the cause that lasted longest within the window, in every list and figure', async () => {
    const world = crowded(cluster).setPod('web', TWO_CPUS).attempt('web').wait(100);
    world.setNode('a', { cordoned: true }).wait(5).attempt('web').wait(300).setPod('hog', { removed: true });
    await sync(world.setNode('a').wait(5).attempt('web').wait(10));
    expect(await spansOf(cluster, 'web')).toEqual([
      ['Full', at(20), at(125)],
      ['Cordoned', at(125), at(430)],
    ]);
    for (const [window, main, other] of [
      [{}, 'Cordoned', 'Full'],
      [{ since: at(0), until: at(150) }, 'Full', 'Cordoned'],
    ] as const) {
      const query = { cluster, ...window };
      const listed = await podsOf(cluster, { ...window, cause: main });
      expect(listed.map(({ name, cause }) => [name, cause?.kind, cause?.node])).toEqual([['web', main, 'a']]);
      expect(await podsOf(cluster, { ...window, cause: other })).toEqual([]);
      expect((await shared.ask.overview('all', query)).causes).toMatchObject([{ kind: main, pods: 1, pending: 0 }]);
      expect((await shared.ask.overview('all', { ...query, cause: other })).series).toEqual([]);
      const { items } = await shared.ask.waitStats('all', { ...query, groupBy: 'cause' });
      expect(items.map(({ key, causes }) => [key, causes[0]?.kind])).toEqual([
        ['(none)', undefined],
        [main, main],
      ]);
      expect((await shared.ask.waitStats('all', { ...query, cause: main })).total.count).toBe(1);
    }
    expect(await podsOf(cluster, { pendingAt: at(50), cause: 'Full' })).toHaveLength(1);
    expect(await readSamples(shared.store.db)).toContainEqual({
      gauge: 'podtrail_wait_by_cause_seconds',
      labels: { cluster, cause: 'Cordoned', quantile: '0.5' },
      value: 410,
    });
  });

  it('is explained by the same cause', async () => {
    const explanation = await shared.ask.podExplanation('all', { cluster, uid: 'web' });
    expect(explanation).toMatchObject({ at: at(125), cause: (await podOf(cluster, 'web')).cause! });
  });
});

it("tells a gang's wait by its cause, while it lasts and afterwards", async () => {
  const [cluster, link] = ['gang', { system: 'coscheduling', name: 'train' } as const];
  const world = crowded(cluster).version(20, {
    type: 'group',
    ...link,
    namespace: 'shop',
    uid: 'g',
    created: second(20),
    minCount: 2,
  });
  for (const uid of ['one', 'two']) world.setPod(uid, { ...TWO_CPUS, groups: [link] }).attempt(uid);
  const told = async () => {
    const [group] = (await shared.ask.groups('all', { cluster })).items;
    return (await shared.ask.groupStory('all', { id: group!.id })).story;
  };
  const because = 'because no eligible node had enough free cpu';
  await sync(world.wait(60));
  const lack = 'the nodes could take 0 of 2 members; the first lacked 1 cpu';
  const waiting = await told();
  expect(waiting.headline).toContain(lack);
  expect(JSON.stringify(waiting.sections)).toContain(`2 members waiting ${because}`);
  await sync(world.setPod('hog', { removed: true }).attempt('one').attempt('two').wait(5));
  const { headline, sections } = await told();
  expect(headline).toContain(`waited 1m: ${lack}; it then was bound`);
  expect(JSON.stringify(sections)).toContain(`2 Pods of Job shop/work could not be placed ${because}`);
});

it('finds when the cause changed behind a message that did not', async () => {
  const world = new SmallCluster('midway').setNode('a', { taints: ['gpu=true:NoSchedule'] }).wait(20);
  world.setPod('web', TWO_CPUS).attempt('web').wait(57);
  await sync(
    world
      .setNode('a', { taints: ['repair=true:NoSchedule'] })
      .wait(900)
      .attempt('web')
      .wait(10),
  );
  expect(await spansOf('midway', 'web')).toEqual([
    ['gpu', at(20), at(77)],
    ['repair', at(77), null],
  ]);
  expect(await podsOf('midway', { cause: 'Tainted' })).toMatchObject([{ cause: { key: 'repair' } }]);
  const { cause } = await shared.ask.podExplanation('all', { cluster: 'midway', uid: 'web' });
  expect(cause?.key).toBe('repair');
});

it('blames gates, and a scheduler that never acted, but not for a moment in the queue', async () => {
  const world = new SmallCluster('untried').setNode('a').setPod('gated', { gates: ['example.com/wait'] });
  const causes = async () => (await podsOf('untried', { sort: 'name' })).map(({ cause }) => cause?.kind);
  await sync(
    world
      .setPod('lost', { ...TWO_CPUS, scheduler: 'typo' })
      .setPod('plain', {})
      .wait(3),
  );
  expect(await causes()).toEqual(['Gated', undefined, undefined]);
  await sync(world.wait(60));
  expect(await causes()).toEqual(['Gated', 'NoScheduler', undefined]);
  expect(await podsOf('untried', { cause: 'NoScheduler' })).toMatchObject([{ name: 'lost' }]);
  await sync(
    world
      .setPod('served', { ...TWO_CPUS, scheduler: 'typo' })
      .wait(1)
      .attempt('served'),
  );
  expect(await causes()).toEqual(['Gated', undefined, undefined, undefined]);
});

it('names no Pod from an earlier life of the namespace', async () => {
  const port = { ...TWO_CPUS, hostPorts: ['80/TCP'] };
  const world = new SmallCluster('reborn').setNode('a').wait(5);
  world
    .setPod('old', { ...port, owners: [{ kind: 'Job', name: 'secret' }] })
    .bind('old', 'a')
    .wait(100);
  await sync(world.setPod('web', port).attempt('web', "1 node(s) didn't have free ports for the requested pod ports"));
  expect((await podOf('reborn', 'web')).cause?.message).toContain('secret');
  await sync(world.version(50, { type: 'namespace', name: 'shop', uid: 'anew', created: second(50) }));
  const pod = await podOf('reborn', 'web');
  expect([pod.cause?.kind, JSON.stringify(pod).includes('secret')]).toEqual(['PortTaken', false]);
});

it('replays like Pods once, and none for what happens later', async () => {
  const world = crowded('alike');
  await sync(world);
  for (let index = 0; index < 60; index++) world.setPod(`web-${index}`, TWO_CPUS).attempt(`web-${index}`).wait(0.1);
  expect(await replaysIn(() => sync(world))).toBe(1);
  const { nextCursor: cursor } = await shared.ask.feed('all', { cursor: 'latest' });
  expect(await replaysIn(() => sync(world.wait(30).setNode('b', { cordoned: true })))).toBe(0);
  expect(await replaysIn(() => sync(world.wait(30).run('small', 'a', 1)))).toBe(0);
  expect(await replaysIn(() => sync(world.wait(30).setPod('hog', { removed: true })))).toBe(0);
  expect((await shared.ask.overview('all', { cluster: 'alike' })).causes).toMatchObject([{ kind: 'Full', pods: 60 }]);
  const { items } = await shared.ask.feed('all', { cursor });
  expect(new Set(items.map(({ entry }) => entry?.podName))).toEqual(new Set(['small', 'hog']));
});

it('bounds the work and the spans of a Pod that fails again and again, and still knows each window', async () => {
  const world = crowded('flapping').setPod('web', TWO_CPUS);
  for (let turn = 0; turn < 40; turn++)
    world.setNode('a').wait(3).attempt('web').wait(7).setNode('a', { cordoned: true }).wait(3).attempt('web').wait(17);
  expect(await replaysIn(() => sync(world))).toBeLessThanOrEqual(MAX_RUNS);
  const { cause, causes } = await podOf('flapping', 'web');
  expect([cause?.kind, causes.length <= MAX_SPANS]).toEqual(['Cordoned', true]);
  for (const [seconds, kind] of [
    [625, 'Full'],
    [640, 'Cordoned'],
  ] as const)
    expect(await podsOf('flapping', { pendingAt: at(seconds), cause: kind })).toMatchObject([{ cause: { kind } }]);
});

it('puts replays off behind a backlog, and is not complete meanwhile', async () => {
  const { store } = shared;
  await store.append(crowded('backlog').setPod('web', TWO_CPUS).attempt('web').beat().take());
  const filler = `INSERT INTO dirty (weight, changes) VALUES (1e6, '{"pods":[],"subjects":[],"lists":[],"limits":[]}')`;
  await store.db.query(`${filler}; ${filler}`);
  expect(await replaysIn(() => store.derive())).toBe(0);
  const reasons = async () =>
    (await shared.ask.pods('all', { cluster: 'backlog' })).coverage.gaps.map((gap) => gap.reason);
  expect(await reasons()).toContain('NotProcessed');
  await store.drain();
  expect((await podOf('backlog', 'web')).cause?.kind).toBe('Full');
  expect(await reasons()).not.toContain('NotProcessed');
});

it('replays nothing while history arrives in bulk, and is not complete meanwhile', async () => {
  const { store } = shared;
  const holding = vi.spyOn(BulkWrites.prototype, 'holdsReplays').mockReturnValue(true);
  await store.append(crowded('bulk').setPod('web', TWO_CPUS).attempt('web').beat().take());
  for (let round = 0; round < 6; round++) expect(await replaysIn(() => store.derive())).toBe(0);
  const { coverage } = await shared.ask.pods('all', { cluster: 'bulk' });
  expect(coverage.gaps.map(({ reason }) => reason)).toContain('NotProcessed');
  holding.mockReturnValue(false);
  while (await store.derive());
  holding.mockRestore();
  expect((await podOf('bulk', 'web')).cause?.kind).toBe('Full');
});

it('goes on without a Pod whose replay throws, and catches up on it', async () => {
  const world = crowded('broken').setPod('good', TWO_CPUS).attempt('good');
  world.setPod('bad', { requests: { cpu: 9 } }).attempt('bad');
  replays.broken = 'bad';
  await expect(sync(world)).rejects.toThrow('shop/bad of cluster broken could not be derived');
  await shared.store.drain();
  const { items, coverage } = await shared.ask.pods('all', { cluster: 'broken', outcome: 'Pending', sort: 'name' });
  expect(items.map(({ cause }) => cause?.kind)).toEqual([undefined, 'Full']);
  expect(coverage.gaps.map(({ reason }) => reason)).toContain('NotDerived');
  replays.broken = '';
  await shared.store.retry();
  await shared.store.drain();
  expect((await podOf('broken', 'bad')).cause?.kind).toBe('TooLarge');
});

function play(steps: readonly [number, number][]): SmallCluster {
  const world = crowded('played').setNode('b', { cordoned: true });
  const claim = { type: 'claim', namespace: 'shop', name: 'data', uid: 'data', created: second(20) };
  world.version(20, { ...claim, storageClass: 'fast' });
  for (const [index, [act, pick]] of steps.entries()) {
    const [node, uids] = ['abc'[pick % 3]!, [...world.wait(3 + pick * 9).pods.keys()]];
    if (act === 0)
      world.setNode(node, [{}, { cordoned: true as const }, { taints: [`t${pick}:NoSchedule`] }][index % 3]);
    else if (act === 1 && uids.length > 0) world.setPod(uids[pick % uids.length]!, { removed: true });
    else if (act === 2) world.setPod(`p${index}`, { requests: { cpu: 2 + (pick % 4) } });
    else if (act === 3) world.setPod(`p${index}`, { ...TWO_CPUS, volumeClaims: ['data'] });
    else if (act === 4) world.version(world.seconds, { ...claim, storageClass: `class-${pick}` });
    else world.beat();
    for (const [uid, { node, volumeClaims }] of world.wait(3).pods)
      if (!node) world.attempt(uid, volumeClaims && 'pod has unbound immediate PersistentVolumeClaims');
  }
  return world.beat();
}

const saved = ({ observation }: Envelope): Envelope => ({ observation, seen: IMPORTED });

it('gives the same causes whatever the order and the batches', async () => {
  let [run, found] = [0, new Set<string>()];
  const steps = fc.array(fc.tuple(fc.nat(5), fc.nat(7)), { minLength: 8, maxLength: 10 });
  const lots = fc.array(fc.nat(3), { minLength: 61, maxLength: 61 });
  await fc.assert(
    fc.asyncProperty(steps, lots, async (steps, lots) => {
      const [whole, apart] = [`whole-${++run}`, `apart-${run}`];
      const envelopes = play(steps).envelopes.map((envelope) => (run % 2 ? envelope : saved(envelope)));
      await shared.record(whole, ...envelopes);
      for (let lot = 0; lot <= 3; lot++)
        await shared.record(apart, ...envelopes.filter((_, index) => lots[index % lots.length] === lot));
      const causesIn = async (cluster: string) => (await podsOf(cluster, { sort: 'name' })).map(({ causes }) => causes);
      const expected = await causesIn(whole);
      expect(await causesIn(apart)).toEqual(expected);
      found = new Set([...found, ...expected.flat().map(({ kind }) => kind)]);
    }),
    { seed: 14, numRuns: 4, endOnFailure: true },
  );
  expect([...found]).toEqual(expect.arrayContaining(['Full', 'ClaimUnbound']));
});

it('gets vaguer once a prune has taken the neighbours, and still follows from the observations', async () => {
  const world = crowded('pruned').setPod('web', TWO_CPUS).attempt('web').wait(30).setPod('hog', { removed: true });
  await sync(
    world
      .wait(5)
      .attempt('web')
      .wait(900)
      .setPod('late', { requests: { cpu: 3 } })
      .attempt('late')
      .wait(10),
  );
  const amounts = async () =>
    (await podsOf('pruned', { outcome: 'Pending' }))
      .concat(await podOf('pruned', 'web'))
      .map(({ cause }) => /(\d) cpu short/.exec(cause!.message)?.[1]);
  expect(await amounts()).toEqual(['1', '1']);
  expect(await replaysIn(() => prune(shared.store.db, { cluster: 'pruned', before: at(200) }))).toBeLessThan(4);
  expect(await amounts()).toEqual(['1', undefined]);
  expect(await compareDerived(shared.store.db)).toEqual([]);
});
