import fc from 'fast-check';
import { pino } from 'pino';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { AsyncProjections } from '../../apps/projector/async-projections.js';
import type { FeedQuery } from '../../libs/client/api.js';
import type { FeedItem } from '../../libs/domain/feed.js';
import { announceAll, announceWritten } from '../../libs/projections/feed/announce.js';
import { rebuild } from '../../libs/projections/rebuild.js';
import { Store } from '../../libs/projections/store.js';
import { findingsQuery } from '../../libs/queries/findings.js';
import { MAX_FEED_SCAN } from '../../libs/queries/feed.js';
import { finishErasures } from '../../libs/retention/aftermath.js';
import { erase } from '../../libs/retention/erase.js';
import { prune } from '../../libs/retention/prune.js';
import { useRecord } from '../support/asking.js';
import { at, boundTo, NO_CPU, NO_MEMORY, podEvent, podVersion, second } from '../support/builders.js';
import { Follower } from '../support/follower.js';
import { anySteps, play, Script } from '../support/gangs.js';
import { Histories } from '../support/histories.js';
import { slowIt } from '../support/slow.js';
import { eventually } from '../support/wait.js';

const shared = useRecord();
const latest = async () => (await shared.ask.feed('all', { cursor: 'latest' })).nextCursor;

async function drain(query: FeedQuery) {
  const items: FeedItem[] = [];
  for (
    let page = await shared.ask.feed('all', query);
    ;
    page = await shared.ask.feed('all', { ...query, cursor: page.nextCursor })
  ) {
    items.push(...page.items);
    if (!page.more) return items;
  }
}

it.each([1, 3, 1000])('leaves a reader of %i at a time with exactly the entries', async (limit) => {
  const cluster = `pages of ${limit}`;
  const cursor = await latest();
  const byName = podEvent('FailedScheduling', NO_MEMORY, 200, {
    regarding: { kind: 'Pod', namespace: 'shop', name: 'web-0' },
  });
  await shared.record(cluster, podVersion(1), podEvent('FailedScheduling', NO_CPU, 1));
  await shared.record(cluster, podEvent('FailedScheduling', NO_CPU, 2), byName);
  // The Event without a uid turns out to be about a later Pod of that name.
  await shared.record(cluster, podVersion(3, { uid: 'u2', created: second(100) }));

  const items = await drain({ cursor, limit });
  expect(items).toEqual(await drain({ cursor, limit: 50 }));
  expect(new Set(items.map(({ change }) => change))).toEqual(new Set(['new', 'revised', 'withdrawn']));
  expect(await drain({ cursor, limit, cluster })).toEqual(items);
  const held = [...new Map(items.map(({ id, entry }) => [id, entry])).values()].filter((entry) => entry !== null);
  expect(new Set(held)).toEqual(new Set((await shared.ask.entries('all', { cluster })).items));
  const ordered = held.filter(({ podUid }) => podUid === 'u1').sort((a, b) => a.ordinal - b.ordinal);
  expect(ordered).toMatchObject((await shared.ask.podTimeline('all', { cluster, uid: 'u1' })).entries);
});

const changesOf = (items: FeedItem[], type: string) =>
  items.filter((item) => item.type === type).map(({ change }) => change);
const sync = (script: Script) => shared.record(script.cluster, ...script.records.splice(0));
const followerOf = async (cluster: string, namespace?: string) =>
  new Follower(shared.ask, namespace ? [{ cluster, namespace }] : 'all', { cluster }, { cursor: await latest() });
const watched = (from: number, to: number) => ({
  type: 'mark',
  at: at(to),
  spans: [{ resource: '*', state: 'Watched', from: at(from), to: at(to) }],
});

describe('a finding', () => {
  it('comes when its limit runs out, and keeps the time at which it was raised', async () => {
    const [cluster, cursor] = ['partial', await latest()];
    const query: FeedQuery = { cluster, cursor, types: ['finding'] };
    const script = new Script(cluster).group({ minCount: 2 }).join('ab').bind('a');
    await sync(script.wait(200).mark());
    expect(await drain(query)).toEqual([]);
    const [{ before }] = await shared.store.db.query<any>('SELECT now() AS before');
    await sync(script.wait(200).mark());
    const [item, ...others] = await drain(query);
    expect([item, others]).toMatchObject([{ change: 'new', finding: { kind: 'PartialGang', at: at(303) } }, []]);
    expect(item!.finding!.raisedAt! >= before).toBe(true);
    expect(await drain({ ...query, kind: 'SlowVictim' })).toEqual([]);

    await shared.store.db.query('DELETE FROM findings WHERE cluster = $1', [cluster]);
    await rebuild(shared.store.db);
    expect(await drain(query)).toEqual([item]);
    expect(await shared.ask.finding('all', { id: item!.id })).toEqual(item!.finding);
    const stranger = [{ cluster, namespace: 'other' }];
    await expect(shared.ask.finding(stranger, { id: item!.id })).rejects.toMatchObject({ code: 'NOT_FOUND' });

    await sync(script.note({ type: 'setting', name: 'limits', value: { partialGangAfter: 9000 }, at: at(404) }));
    expect(await drain({ ...query, cursor: item!.cursor })).toMatchObject([{ change: 'withdrawn', id: item!.id }]);
    await expect(shared.ask.finding('all', { id: item!.id })).rejects.toMatchObject({ code: 'NOT_FOUND' });
  });

  it('that a query shows first has the same time in the feed', async () => {
    const [cluster, cursor] = ['asked first', await latest()];
    await shared.store.append(new Script(cluster).group({ minCount: 2 }).join('ab').bind('a').wait(400).mark().records);
    await shared.store.deriveQueued();
    const { items } = await shared.ask.findings('all', { cluster });
    expect(items).toMatchObject([{ raisedAt: expect.any(String) }]);
    await shared.store.drain();
    expect(await drain({ cursor, types: ['finding'] })).toMatchObject([{ change: 'new', finding: items[0] }]);
  });

  it('that the feed lacks is shown by a store that cannot be written to', async () => {
    const cluster = 'replica';
    await shared.store.append(new Script(cluster).group({ minCount: 2 }).join('ab').bind('a').wait(400).mark().records);
    await shared.store.deriveQueued();
    const { items } = await shared.store.db.transaction(async (tx) => {
      await tx.query('SET TRANSACTION READ ONLY');
      return findingsQuery.handler({ sql: tx as never, access: 'all' }, { cluster });
    });
    expect(items).toMatchObject([{ kind: 'PartialGang', raisedAt: null }]);
    await shared.store.drain();
  });

  it('that is hidden for a moment is neither shown nor skipped', async () => {
    const [cluster, cursor] = ['flickering', await latest()];
    await sync(new Script(cluster).group({ minCount: 2 }).join('ab').bind('a').wait(400).mark());
    const setNow = (seconds: number) =>
      shared.store.db.query('UPDATE clusters SET now = $2 WHERE name = $1', [cluster, at(seconds)]);
    await setNow(100);
    const page = await shared.ask.feed('all', { cursor, types: ['finding'] });
    expect(page).toMatchObject({ items: [], more: false });
    await setNow(404);
    expect(await drain({ cursor: page.nextCursor, types: ['finding'] })).toMatchObject([{ change: 'new' }]);
  });

  it('is put there by a running projector when only a heartbeat makes it stand', async () => {
    const [cluster, cursor] = ['projected', await latest()];
    const script = new Script(cluster).group({ minCount: 2 }).join('ab').bind('a');
    await sync(script.wait(200).mark());
    const projector = new AsyncProjections(shared.store, pino({ enabled: false }));
    projector.onApplicationBootstrap();
    await shared.store.append(script.wait(200).mark().records);
    await eventually(async () => (await drain({ cursor, types: ['finding'] })).length === 1).finally(() => {
      projector.onModuleDestroy();
      return projector.beforeApplicationShutdown();
    });
  });

  it('is derived although every look over the feed fails', async () => {
    const { store } = shared;
    const query = store.db.query.bind(store.db);
    const failing = vi
      .spyOn(store.db, 'query')
      .mockImplementation((text, params) =>
        text.includes(`type = 'gap'`) ? Promise.reject(new Error('timed out')) : query(text, params),
      );
    onTestFinished(() => failing.mockRestore());
    await store.append(new Script('unlooked').group({ minCount: 2 }).join('ab').bind('a').wait(400).mark().records);
    const projector = new (class extends AsyncProjections {
      override work = (): Promise<void> => super.work();
    })(store, pino({ enabled: false }));
    projector.onModuleDestroy();
    await expect(projector.work()).rejects.toThrow('timed out');
    await projector.work();
    expect(await query(`SELECT FROM findings WHERE cluster = 'unlooked'`)).toHaveLength(1);
    failing.mockRestore();
    await store.drain();
  });

  it('is not asked for by its kind alone', async () => {
    await expect(shared.ask.feed('all', { kind: 'PartialGang' })).rejects.toThrow('Add finding to "types"');
  });
});

it('tells of what retention takes as pruned, to its tenant too, however late the reader is', async () => {
  const cluster = 'retained';
  const [prompt, late] = [await followerOf(cluster), await followerOf(cluster)];
  const [tenant, stranger] = [await followerOf(cluster, 'shop'), await followerOf(cluster, 'bank')];
  const regarding = { kind: 'Job', namespace: 'shop', name: 'job', uid: 'job' };
  const world = new Histories(cluster).node('node-a', 0, 900).gang('gang', 10, [800, 20], 800);
  world.pod('victim', 1, 700).pod('preemptor', 30, 800).preempted('victim', 'preemptor', 30);
  world.event('job', 5, 'FailedCreate', { regarding, message: 'Error creating: exceeded quota' });
  await shared.record(cluster, ...world.mark(1000).take());
  for (const follower of [prompt, tenant]) await follower.catchUp();
  await prune(shared.store.db, { cluster, before: at(950) });

  const removals = await prompt.catchUp();
  for (const type of ['entry', 'finding', 'group', 'node']) {
    expect(new Set(changesOf(removals, type)), type).toEqual(new Set(['pruned']));
  }
  expect(await tenant.catchUp()).toEqual(removals.map((item) => (item.gap ? expect.anything() : item)));
  expect((await late.catchUp()).filter(({ change }) => change === 'withdrawn')).toEqual([]);
  expect(new Set((await stranger.catchUp()).map(({ type }) => type))).toEqual(new Set(['node', 'gap']));
  expect(prompt.held).toMatchObject({ entry: [], finding: [], group: [], node: [] });
});

it('tells of a prune as one, though the projector announces a thing in the middle of it', async () => {
  const { store } = shared;
  const [cluster, cursor] = ['overtaken', await latest()];
  await store.append(new Histories(cluster).gang('gang', 10, [800, 20], 800).mark(1000).take());
  await store.deriveQueued();
  const eager = vi.spyOn(Store.prototype, 'deriveQueued').mockImplementationOnce(() => Promise.resolve());
  onTestFinished(() => eager.mockRestore());
  eager.mockImplementationOnce(() => announceWritten(store.db).then(() => store.deriveQueued()));
  await prune(store.db, { cluster, before: at(950) });
  expect(changesOf(await drain({ cluster, cursor, types: ['group'] }), 'group')).toEqual(['pruned']);
});

it('withdraws what an erasure revised, though a crash cut it short', async () => {
  const { store } = shared;
  const cluster = 'cut short';
  const node = { type: 'node', name: 'node-a', uid: 'n', created: second(0) };
  const world = new Histories(cluster).version(0, { ...node, labels: { zone: 'a' } });
  world.version(20, { ...node, labels: { zone: 'secret' } });
  await shared.record(cluster, ...world.mark(100).take());
  const cursor = await latest();
  const [{ observations }] = await store.db.query<any>(
    'SELECT observations FROM node_states WHERE cluster = $1 ORDER BY ordinal DESC',
    [cluster],
  );
  const crash = vi.spyOn(Store.prototype, 'deriveQueued').mockResolvedValueOnce().mockRejectedValueOnce('killed');
  onTestFinished(() => crash.mockRestore());
  await expect(erase(store.db, { id: observations[0], reason: 'a leak' }, null)).rejects.toBe('killed');
  for (let start = 0; start < 2; start++) await finishErasures(store.db);
  expect(changesOf(await drain({ cursor, types: ['node'] }), 'node')).toEqual(['revised', 'withdrawn', 'new']);
});

it('withdraws all that an erasure touches, and tells anew what is left of it', async () => {
  const cluster = 'erased';
  const tenant = await followerOf(cluster, 'shop');
  const world = new Histories(cluster).pod('web', 10).event('web', 10.5, 'FailedScheduling', { message: 'secret' });
  world.event('lone', 11, 'FailedScheduling', { message: 'secret' });
  const node = { type: 'node', name: 'node-a', uid: 'n', created: second(0) };
  world.version(0, { ...node, labels: { zone: 'a' } }).version(20, { ...node, labels: { zone: 'secret' } });
  await shared.record(cluster, ...world.mark(100).take());
  const tainted = (await tenant.catchUp()).filter((item) => JSON.stringify(item).includes('secret'));
  const [{ observations }] = await shared.store.db.query<any>(
    'SELECT observations FROM node_states WHERE cluster = $1 ORDER BY ordinal DESC',
    [cluster],
  );
  const ids = [...tainted.flatMap(({ entry }) => entry?.observations ?? []), ...observations];
  for (const id of new Set<string>(ids)) await erase(shared.store.db, { id, reason: 'a leak' }, null);

  const withdrawn = (await tenant.catchUp()).filter(({ change }) => change === 'withdrawn').map(({ id }) => id);
  expect(tainted.map(({ type }) => type)).toEqual(['entry', 'entry', 'node']);
  expect(withdrawn).toEqual(expect.arrayContaining(tainted.map(({ id }) => id)));
  expect(tenant.held).toEqual(await tenant.listed());
  expect(JSON.stringify(tenant.held)).not.toContain('secret');
});

describe('a replay of the feed', () => {
  const ACTIONS = ['derive', 'announce', 'look', 'read', 'watch', 'lose', 'node', 'prune', 'erase', 'rebuild'] as const;
  const turn = fc.record({
    steps: anySteps.map((steps) => steps.slice(0, 14)),
    namespace: fc.constantFrom('ml', 'ml', 'bank'),
    actions: fc.shuffledSubarray([...ACTIONS]),
    pick: fc.nat(),
  });
  let runs = 0;
  const heard = new Set<string>();

  const replays = (rebuilds: boolean) =>
    fc.asyncProperty(
      fc.array(turn, { minLength: 4, maxLength: 4 }),
      fc.integer({ min: 5, max: 99 }),
      async (turns, limit) => {
        const { store, ask } = shared;
        const cluster = `replayed-${runs++}`;
        const paging = { limit, cursor: await latest() };
        const followers = [
          new Follower(ask, 'all', { cluster }, paging),
          new Follower(ask, 'all', { cluster, namespace: 'bank' }, paging),
          new Follower(ask, [{ cluster, namespace: 'ml' }], { cluster }, paging),
        ];
        const script = new Script(cluster).note(watched(-60, 0));
        for (const { steps, namespace, actions, pick } of turns) {
          const began = script.seconds;
          script.namespace = namespace;
          play(script, steps);
          const lost = { resource: 'pods', state: 'LogExpired', namespace, from: at(began), to: at(began + 400) };
          const effects = {
            derive: () => store.derive(),
            announce: () => announceWritten(store.db),
            look: () => announceAll(store.db),
            read: () => followers[pick % 3]!.catchUp(),
            watch: () => script.wait(400).note(watched(pick % 2 ? -60 : began, script.seconds)),
            lose: () => script.note({ type: 'mark', at: at(script.seconds), spans: [lost] }),
            node: () => {
              const node = {
                namespace: undefined,
                labels: { pick: String(pick) },
                removed: pick % 4 === 0 || undefined,
              };
              script.namespace = '';
              script.write('node', 'node-a', node);
            },
            prune: () => prune(store.db, { cluster, before: at(script.seconds) }),
            async erase() {
              const ids = (await ask.entries('all', { cluster })).items.flatMap(({ observations }) => observations);
              if (ids.length > 0) await erase(store.db, { id: ids[pick % ids.length]!, reason: 'test' }, null);
            },
            rebuild: () => rebuilds && pick % 4 === 0 && rebuild(store.db),
          };
          for (const action of actions) {
            await store.append(script.records.splice(0));
            await effects[action]();
          }
        }
        await sync(script);
        for (const follower of followers) {
          await follower.catchUp();
          expect(follower.held).toEqual(await follower.listed());
          for (const { type, change } of follower.heard) heard.add(`${type} ${change}`);
        }
      },
    );

  it('gives what the lists give', () => fc.assert(replays(false), { seed: 1, numRuns: 1, endOnFailure: true }));

  slowIt('gives it through any changes, rebuilds among them', async () => {
    await fc.assert(replays(true), { seed: 2, numRuns: 10, endOnFailure: true });
    // Otherwise the histories were too tame to show anything.
    expect([...heard]).toEqual(
      expect.arrayContaining(['finding new', 'finding withdrawn', 'group revised', 'node revised', 'gap withdrawn']),
    );
  });
});

it('takes only its own cursors, and bare positions only in a store that gave such out', async () => {
  const cursor = await latest();
  const bare = String(parseInt(cursor));
  for (const foreign of [`${bare}-0123456789ab`, bare])
    await expect(shared.ask.feed('all', { cursor: foreign })).rejects.toThrow('comes from another store');
  await shared.store.db.query('UPDATE head SET bare_cursors = true');
  expect(await shared.ask.feed('all', { cursor: bare })).toEqual({ items: [], nextCursor: cursor, more: false });
});

it('looks at a bounded stretch when nothing matches, and goes on from there', async () => {
  const cursor = await latest();
  await shared.record(
    'busy',
    ...Array.from({ length: MAX_FEED_SCAN / 2 + 1 }, (_, index) =>
      podVersion(1, { uid: `b${index}`, name: `b${index}`, ...boundTo('n', 1) }),
    ),
  );
  await shared.record('busy', podVersion(2, { namespace: 'quiet' }));
  const page = await shared.ask.feed('all', { cursor, namespace: 'quiet' });
  expect(page).toEqual({
    items: [],
    nextCursor: expect.stringMatching(`^${parseInt(cursor) + MAX_FEED_SCAN}-`),
    more: true,
  });
  // Entries cost a follower of other types nothing.
  expect(await shared.ask.feed('all', { cursor, types: ['finding'] })).toMatchObject({ more: false });
  expect(await drain({ cursor: page.nextCursor, namespace: 'quiet' })).toMatchObject([{ entry: { podUid: 'u1' } }]);
});

it('refuses a cursor that it cannot honour', async () => {
  await shared.record('trimmed', podVersion(1));
  const kept = await latest();
  await shared.record('trimmed', podVersion(2, boundTo('n', 1)));
  await shared.store.db.query('DELETE FROM feed WHERE position < $1', [parseInt(kept)]);
  await expect(shared.ask.feed('all', { cursor: '0' })).rejects.toThrow('older than the feed');
  await expect(shared.ask.feed('all', { cursor: kept.replace(/^\d+/, '99999999') })).rejects.toThrow('past the end');
  await expect(shared.ask.feed('all', { cursor: '-1' })).rejects.toThrow(/^cursor/);
  expect(await drain({})).toEqual(await drain({ cursor: kept }));
});
