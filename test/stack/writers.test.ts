import { afterAll, expect, it } from 'vitest';
import { chunksOf } from '../../libs/domain/collections.js';
import { announceAll } from '../../libs/projections/feed/announce.js';
import { compareDerived, rebuild } from '../../libs/projections/rebuild.js';
import { openStore, type Store } from '../../libs/projections/store.js';
import { LogSink } from '../../libs/projections/ingest/log-sink.js';
import { at, podVersion, recorded, second } from '../support/builders.js';
import { Follower } from '../support/follower.js';
import { handlersOf } from '../support/handlers.js';
import { expectedPods, fixture, envelopesIn, storyMismatches, WATCH_FILES } from '../support/recordings.js';
import { createDatabase } from '../support/store.js';
import { startPostgres } from './services/postgres.js';

const postgres = await startPostgres({ durable: false });
afterAll(() => postgres.stop());

async function replicas(count: number) {
  const { url: databaseUrl } = await createDatabase(postgres.url);
  const stores = await Promise.all(Array.from({ length: count }, () => openStore({ databaseUrl })));
  return { databaseUrl, stores, close: () => Promise.all(stores.map((store) => store.close())) };
}

const gapsIn = async ({ db }: Store) => (await handlersOf(db).coverage('all', {})).gaps.map(({ reason }) => reason);

it('lets replicas migrate together, then write the same Pods at once, through a rebuild and under a follower', async () => {
  const { stores, close } = await replicas(4);
  const [first] = stores;
  const files = [...WATCH_FILES, 'audit.jsonl'];
  const writing = stores.map(async (store, index) => {
    for (const batch of chunksOf(await envelopesIn([fixture(files[index]!)], 'default'), 9)) {
      await store.append(batch);
      await store.derive();
      await announceAll(store.db);
    }
  });
  const follower = new Follower(handlersOf(first!.db), 'all', {}, { limit: 7 });
  let busy = true;
  const following = (async () => {
    while (busy) await follower.catchUp();
  })();
  await Promise.all([...writing, rebuild(first!.db).then(() => rebuild(first!.db))]).finally(() => (busy = false));
  await following;
  await first!.drain();
  await follower.catchUp();
  expect(follower.held).toEqual(await follower.listed());
  expect(await storyMismatches(first!, 'default', expectedPods(), { audit: true })).toEqual([]);
  expect(await compareDerived(first!.db)).toEqual([]);
  const [ledger] = await first!.db.query(
    'SELECT count(*) AS count, max(position) + 1 AS end, (SELECT size FROM head) FROM observations',
  );
  expect([ledger!.count, ledger!.end]).toEqual([ledger!.size, ledger!.size]);
  await close();
});

it('refuses the write of a projector whose partition was claimed by another', async () => {
  const { stores, close } = await replicas(2);
  const [old, current] = stores.map((store) => new LogSink(store, 'topic'));
  const delivery = (epoch: number, uid: string) => ({
    partition: 0,
    epoch,
    from: 0,
    to: 1,
    at: at(0),
    message: { value: null, content: podVersion(1, { uid }) },
  });
  const [lost] = await old!.claim([0]);
  const [held] = await current!.claim([0]);
  await expect(old!.store([delivery(lost!.epoch, 'stale')])).rejects.toThrow(/taken over/);
  await current!.store([delivery(held!.epoch, 'fresh')]);
  expect(await stores[0]!.db.query('SELECT uid FROM pods')).toEqual([{ uid: 'fresh' }]);
  expect(await old!.claim([0])).toMatchObject([{ offset: 1 }]);
  await close();
});

it('sets aside the one message that the database refuses, and stores its neighbours', async () => {
  const { stores, close } = await replicas(1);
  const sink = new LogSink(stores[0]!, 'topic');
  const { epoch } = (await sink.claim([0]))[0]!;
  const deliveries = [0, 2 ** 40, 0, 0].map((priority, from) => ({
    partition: 0,
    epoch,
    from,
    to: from + 1,
    at: at(0),
    message: { value: null, content: podVersion(1, { uid: `u${from}`, priority }) },
  }));
  expect(await sink.store(deliveries)).toEqual({
    stored: 3,
    deadLetters: [{ partition: 0, offset: 1, cause: expect.stringContaining('out of range') }],
  });
  await close();
});

it.each([
  [`INSERT INTO migrations (timestamp, name) VALUES (4000000000000, 'Future4000000000000')`, /newer podtrail/],
  ['UPDATE derivation SET rules_version = 9999', /newer rules/],
])('refuses a store after %s', async (statement, message) => {
  const { databaseUrl, stores, close } = await replicas(1);
  await stores[0]!.db.query(statement);
  await close();
  await expect(openStore({ databaseUrl })).rejects.toThrow(message);
});

it('stops writing once a newer podtrail has rebuilt the store, and sets nothing aside', async () => {
  const { stores, close } = await replicas(1);
  const store = stores[0]!;
  await store.append([podVersion(1)]);
  await store.db.query('UPDATE derivation SET rules_version = rules_version + 1');
  await expect(store.append([podVersion(2)])).rejects.toThrow(/Upgrade podtrail to write/);
  await expect(store.drain()).rejects.toThrow(/Upgrade podtrail to write/);
  expect(await store.db.query('SELECT FROM observations UNION ALL SELECT FROM set_aside')).toHaveLength(1);
  await close();
});

it('opens an up-to-date store without writing, as on a replica', async () => {
  const { databaseUrl, stores, close } = await replicas(1);
  await stores[0]!.append([podVersion(1)]);
  await stores[0]!.db.query(
    `ALTER DATABASE ${new URL(databaseUrl).pathname.slice(1)} SET default_transaction_read_only = on`,
  );
  await close();
  const store = await openStore({ databaseUrl });
  expect(await store.db.query('SELECT FROM pods')).toHaveLength(1);
  await expect(store.append([podVersion(2)])).rejects.toThrow(/read-only/);
  await store.close();
});

it('rebuilds a store whose timelines follow older rules', async () => {
  const { databaseUrl, stores, close } = await replicas(1);
  await stores[0]!.append([podVersion(1)]);
  await stores[0]!.db.query('UPDATE derivation SET rules_version = 0');
  await stores[0]!.db.query(`UPDATE pods SET outcome = 'Bound'`);
  await close();
  const store = await openStore({ databaseUrl });
  expect(await store.db.query('SELECT outcome FROM pods')).toEqual([{ outcome: 'Pending' }]);
  await store.close();
});

it('sets it aside without Kafka too, and still moves the watch position', async () => {
  const faults: Error[] = [];
  const store = await openStore({
    databaseUrl: (await createDatabase(postgres.url)).url,
    onFault: (fault) => faults.push(fault),
  });
  const position = { cluster: 'default', watch: 'pods', value: 7 };
  await store.append(
    [0, 0, 2 ** 40].map((priority, n) => podVersion(1, { uid: `u${n}`, priority })),
    [position],
  );
  expect(await store.db.query('SELECT uid FROM pods ORDER BY uid')).toEqual([{ uid: 'u0' }, { uid: 'u1' }]);
  expect(await store.db.query('SELECT source FROM set_aside')).toEqual([{ source: 'direct' }]);
  expect([faults.length, await store.positions('default')]).toEqual([1, [position]]);
  expect(await gapsIn(store)).toContain('SetAside');
  await store.close();
});

it('goes on deriving past a node that it cannot fold', async () => {
  const faults: Error[] = [];
  const store = await openStore({
    databaseUrl: (await createDatabase(postgres.url)).url,
    onFault: (fault) => faults.push(fault),
  });
  const node = recorded({ v: 1, type: 'node', cluster: 'default', name: 'a', uid: 'n', rv: 'ten' });
  await store.append([node, podVersion(1), podVersion(2, { uid: 'u2', created: second(60) })]);
  await store.drain();
  expect(faults.map(({ message }) => message)).toEqual([expect.stringContaining('could not be derived')]);
  expect(await store.db.query(`SELECT outcome FROM pods WHERE uid = 'u1'`)).toEqual([{ outcome: 'Unknown' }]);
  expect(await gapsIn(store)).toContain('NotDerived');
  await store.close();
});

it("reads times in UTC whatever the URL's own options say", async () => {
  const { url } = await createDatabase(postgres.url);
  const store = await openStore({
    databaseUrl: `${url}?options=${encodeURIComponent('-c timezone=Asia/Tokyo -c lock_timeout=7s')}`,
  });
  const rows = await store.db.query(`SELECT $1::timestamptz AS at, current_setting('lock_timeout') AS own`, [at(1.5)]);
  expect(rows).toEqual([{ at: at(1.5), own: '7s' }]);
  await store.close();
});
