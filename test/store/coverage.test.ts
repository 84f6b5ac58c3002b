import { tmpdir } from 'node:os';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import type { Queries } from '../../apps/api/queries/store.js';
import type { Access } from '../../libs/domain/responses.js';
import type { Coverage } from '../../libs/domain/coverage/model.js';
import type { Envelope } from '../../libs/domain/observation.js';
import { compareDerived, rebuild } from '../../libs/projections/rebuild.js';
import { Store } from '../../libs/projections/store.js';
import { POD_RESOURCES, scopeOf } from '../../libs/queries/coverage.js';
import { storeQueries } from '../../apps/api/queries/store.js';
import { at, boundTo, podVersion, recorded, second, watched } from '../support/builders.js';
import { mark, nodeVersion, span } from '../support/node-builders.js';
import { openTestStore } from '../support/store.js';

/** The uids of the Pods whose fold throws. */
const unfoldable = vi.hoisted(() => new Set<string>());
vi.mock(import('../../libs/domain/pod/fold.js'), async (original) => {
  const real = await original();
  const foldPod: typeof real.foldPod = (history, context) => {
    if (history.some(({ observation }) => unfoldable.has(observation.uid ?? ''))) throw new Error('A fault in a rule.');
    return real.foldPod(history, context);
  };
  return { ...real, foldPod };
});

let opened: Store;
let store: Store;
let ask: Queries;
const faults: string[] = [];

beforeAll(async () => {
  opened = await openTestStore();
  store = new Store(opened.db, ({ message }) => faults.push(message));
  ask = storeQueries(store.db, { keyFile: tmpdir() });
});
afterAll(() => opened.close());

const write = (cluster: string, ...envelopes: Envelope[]) =>
  store.append(envelopes.map(({ observation, seen }) => ({ observation: { ...observation, cluster }, seen })));
const record = (cluster: string, ...envelopes: Envelope[]) => write(cluster, ...envelopes).then(() => store.drain());
const watchedTo = (seconds: number) => mark(seconds, span('Watched', -100, seconds));
const reasons = ({ gaps }: Coverage) => [...new Set(gaps.map(({ reason }) => reason))];
const WINDOW = { since: at(0), until: at(50) };

describe('asOf', () => {
  const coverage = async (cluster: string, window: object, clock = 110) =>
    (await scopeOf(store.db, 'all', { cluster }, at(clock))).coverage({ ...window, resources: POD_RESOURCES });

  it('ends a question that has no end, and is a gap for one that reaches past it', async () => {
    await record('live', podVersion(1), mark(105, span('Watched', -100, 100)));
    expect(await coverage('live', {})).toEqual({ complete: true, asOf: at(100), gaps: [] });
    expect((await coverage('live', { until: at(100) })).complete).toBe(true);
    for (const window of [{ until: at(101) }, { since: at(101) }, { since: at(1e8), until: at(2e8) }]) {
      const { gaps } = await coverage('live', window);
      expect(gaps[0]).toEqual({ cluster: 'live', resource: 'events', from: at(100), to: null, reason: 'NotProcessed' });
    }
  });

  it('does not pass a mark until the second stage has derived what came before it', async () => {
    await record('behind', watchedTo(40));
    await write('behind', nodeVersion(1));
    await write('behind', watchedTo(100));
    expect(await coverage('behind', WINDOW)).toMatchObject({ complete: false, asOf: at(40) });
    expect(await coverage('behind', {})).toMatchObject({ complete: true, asOf: at(40) });
    await store.db.query(`UPDATE dirty SET queued_at = now() - interval '1 minute'`);
    expect(reasons(await coverage('behind', {}))).toEqual(['NotProcessed']);
    await store.drain();
    expect(await coverage('behind', WINDOW)).toMatchObject({ complete: true, asOf: at(100) });
  });
});

describe('what could not be processed', () => {
  /** Makes the database refuse some rows, until the function that it gives is called. */
  async function refusing(table: string, condition: string, code = 'P0001') {
    await store.db.query(
      `CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'no' USING ERRCODE = '${code}'; END $$`,
    );
    await store.db.query(
      `CREATE TRIGGER refuse BEFORE INSERT ON ${table} FOR EACH ROW WHEN (${condition}) EXECUTE FUNCTION refuse()`,
    );
    return () => store.db.query('DROP FUNCTION refuse CASCADE');
  }

  it('is a gap in its namespace from when it was seen, until a retry stores it', async () => {
    const mend = await refusing('pods', `NEW.uid = 'u1'`, '22000');
    await record('aside', watched(podVersion(1), 30), podVersion(2, { uid: 'u2', namespace: 'bank' }), watchedTo(100));
    const pods = (query: object) => ask.pods('all', { cluster: 'aside', ...WINDOW, ...query });
    expect(await store.retry()).toBe(0);
    expect(reasons((await pods({})).coverage)).toEqual(['SetAside']);
    expect((await pods({ namespace: 'bank' })).coverage.complete).toBe(true);
    expect((await pods({ until: at(10) })).coverage.complete).toBe(true);
    await mend();
    expect(await store.retry()).toBe(1);
    expect(await pods({})).toMatchObject({ items: { length: 2 }, coverage: { complete: true } });
  });

  it('leaves only the node that throws waiting, until a retry derives it', async () => {
    const mend = await refusing('nodes', `NEW.name = 'bad'`);
    await write('second', nodeVersion(1), nodeVersion(2, { name: 'bad', uid: 'n2' }), podVersion(3), watchedTo(100));
    await record('beside', nodeVersion(1), watchedTo(100));
    const nodes = (cluster: string) => ask.nodes('all', { cluster, at: at(50) });
    expect(await nodes('beside')).toMatchObject({ items: [{ name: 'node-a' }], coverage: { complete: true } });
    expect(await nodes('second')).toMatchObject({
      items: [{ name: 'node-a' }],
      coverage: { gaps: [{ reason: 'NotDerived' }] },
    });
    expect(faults.at(-1)).toContain('bad of cluster second could not be derived');
    await mend();
    await store.retry();
    await store.drain();
    expect(await nodes('second')).toMatchObject({ items: { length: 2 }, coverage: { complete: true } });
  });

  it('is a gap if a fold throws, and stops neither a rebuild nor a comparison', async () => {
    await record(
      'fold',
      podVersion(1, { uid: 'odd' }),
      podVersion(2, { uid: 'u2', name: 'fine', namespace: 'bank' }),
      nodeVersion(1),
      watchedTo(100),
    );
    unfoldable.add('odd');
    await record('fold', podVersion(3, { uid: 'odd', ...boundTo('node-a', 1) }), nodeVersion('ten' as never));
    const pods = (namespace: string) => ask.pods('all', { cluster: 'fold', namespace, ...WINDOW });
    for (const step of [() => store.retry(), () => rebuild(store.db)]) {
      await step();
      await store.drain();
      expect(await compareDerived(store.db)).toEqual([]);
      expect(reasons((await pods('shop')).coverage)).toEqual(['NotDerived']);
      expect(reasons((await ask.nodes('all', { cluster: 'fold', at: at(50) })).coverage)).toEqual(['NotDerived']);
      expect(await pods('bank')).toMatchObject({ items: [{ name: 'fine' }], coverage: { complete: true } });
    }
    unfoldable.clear();
    await store.retry();
    await store.drain();
    expect(await pods('shop')).toMatchObject({ items: [{ node: 'node-a' }], coverage: { complete: true } });
  });
});

describe('names and grants', () => {
  const cluster = 'named';
  const TENANT: Access = [{ cluster, namespace: 'shop' }];
  const asked = { cluster, ...WINDOW };

  beforeAll(() =>
    record(
      cluster,
      recorded({ v: 1, cluster, type: 'namespace', name: 'shop', uid: 'ns', rv: '1', created: second(-10) }),
      nodeVersion(1),
      nodeVersion(2, { name: 'idle', uid: 'n2' }),
      podVersion(3, { scheduler: 'default-scheduler', ...boundTo('node-a', 1) }),
      podVersion(4, { uid: 'u2', namespace: 'bank', scheduler: 'theirs', ...boundTo('node-a', 1) }),
      watchedTo(100),
    ),
  );

  it.each([
    ['pods', { namespace: 'paymnets' }, 'namespace paymnets'],
    ['report', { namespace: 'paymnets' }, 'namespace paymnets'],
    ['groups', { namespace: 'paymnets' }, 'namespace paymnets'],
    ['pods', { name: 'wbe-0' }, 'Pod wbe-0'],
    ['pods', { owner: 'Job/none' }, 'owner Job/none'],
    ['placements', { node: 'nod-a' }, 'node nod-a'],
    ['entries', { user: 'alcie' }, 'user alcie'],
    ['entries', { preemptorUid: 'u9' }, 'preemptor u9'],
    ['findings', { podUid: 'u9' }, 'Pod u9'],
    ['findings', { groupId: 'g9' }, 'group g9'],
    ['groups', { name: 'gnag' }, 'group gnag'],
    ['groupStats', { tenant: 'taem' }, 'tenant taem'],
    ['waitStats', { scheduler: 'defualt' }, 'scheduler defualt'],
    ['nominationStats', { algorithm: 'v9' }, 'algorithm v9'],
  ])('%s says of %j that it was never on record', async (question, filter, detail) => {
    const { coverage } = await (ask as any)[question]('all', { ...asked, ...filter });
    expect(coverage.complete).toBe(false);
    expect(coverage.gaps).toContainEqual(expect.objectContaining({ reason: 'NeverRecorded', detail }));
  });

  it('is complete for a known name that nothing matches', async () => {
    for (const filter of [{ node: 'idle' }, { namespace: 'bank', name: 'web-0', outcome: 'Pending' as const }]) {
      expect(await ask.pods('all', { ...asked, ...filter })).toMatchObject({ items: [], coverage: { complete: true } });
    }
  });

  it('says which of several names was never on record, although the others match', async () => {
    const filters = { namespace: ['shop', 'shpo'], name: ['wbe-0', 'web-0'] };
    const { items, coverage } = await ask.pods('all', { ...asked, ...filters });
    expect(items).not.toEqual([]);
    expect(coverage.gaps.map(({ detail }) => detail).sort()).toEqual(['Pod wbe-0', 'namespace shpo']);
  });

  it('judges each of several namespaces against the grant', async () => {
    const pods = (...namespace: string[]) => ask.pods(TENANT, { ...asked, namespace });
    const [own, mixed] = [await pods('shop'), await pods('shop', 'bank')];
    expect([mixed.items, reasons(mixed.coverage)]).toEqual([own.items, ['Restricted']]);
    expect(mixed).toEqual(await pods('shop', 'none'));
    const both = ['shop', 'bank'];
    const grants = both.map((namespace) => ({ ...TENANT[0], namespace }));
    expect((await ask.pods(grants, { ...asked, namespace: both })).coverage.complete).toBe(true);
  });

  it.each([{ namespace: 'shop,bank' }, { node: ['a', ' b'] }, { name: 'web-*' }])('refuses %j', async (filter) => {
    await expect(ask.pods('all', filter)).rejects.toMatchObject({ code: 'BAD_INPUT' });
  });

  it('answers a tenant alike whether or not a hidden thing exists', async () => {
    const pods = (filter: object) => ask.pods(TENANT, { ...asked, ...filter });
    expect(reasons((await pods({ namespace: 'bank' })).coverage)).toEqual(['Restricted']);
    expect(await pods({ namespace: 'bank' })).toEqual(await pods({ namespace: 'none' }));
    expect(await pods({ scheduler: 'theirs' })).toEqual(await pods({ scheduler: 'none' }));
    expect(reasons((await pods({ namespace: 'shop', scheduler: 'theirs' })).coverage)).toEqual(['NeverRecorded']);
  });

  it('is complete for a tenant only within its grant', async () => {
    const reasonsOf = async (query: object) => reasons((await ask.placements(TENANT, { ...asked, ...query })).coverage);
    expect(await reasonsOf({ namespace: 'shop' })).toEqual([]);
    expect(await reasonsOf({ sharedWith: 'u1' })).toEqual(['Restricted']);
    expect(await reasonsOf({ namespace: 'shop', since: at(-20) })).toEqual(['Restricted']);
    expect(await reasonsOf({ namespace: 'shop', cluster: undefined })).toEqual(['Restricted']);
  });
});
