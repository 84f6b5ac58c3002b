import path from 'node:path';
import { afterAll, expect, it, onTestFinished } from 'vitest';
import { allItems } from '../stack/answers.js';
import { startLoad } from '../stack/load.js';
import { startControlPlane } from '../stack/services/control-plane.js';
import { startKafka } from '../stack/services/kafka.js';
import { startPostgres } from '../stack/services/postgres.js';
import { installRelease } from '../stack/services/release.js';
import { runCli, startServer, type TestServer } from '../support/cli.js';
import { createDatabase } from '../support/store.js';
import { eventually } from '../support/wait.js';

const WHOLE_LIFE = ['Bound', 'Created', 'Deleted', 'Finished', 'Ready', 'Started', 'Terminating'];

const released = { cli: await installRelease('46706ef') };
const [plane, kafka, postgres] = await Promise.all([startControlPlane(), startKafka(), startPostgres()]);
afterAll(() => Promise.all([plane.stop(), kafka.stop(), postgres.stop()]));

it('loses nothing in a rolling upgrade from 0.1.0 under load, and its checkpoint still verifies', async () => {
  const { kube } = plane;
  const [key, checkpoint] = ['key', 'old.checkpoint'].map((name) => path.join(plane.directory, name));
  const store = ['--database-url', (await createDatabase(postgres.url)).url, '--signing-key', key];
  async function serve(args: string[], options = {}): Promise<TestServer> {
    const server = await startServer(['--kafka-brokers', kafka.brokers, ...args], options);
    onTestFinished(() => server.stop('SIGKILL'));
    return server;
  }
  const collector = [
    '--roles',
    'collector',
    '--kubeconfig',
    plane.kubeconfig,
    '--cluster',
    'c',
    '--mark-interval',
    '1s',
  ];
  const projector = ['--roles', 'projector,api', ...store];

  await kube.createNode('worker');
  await kube.createNamespace('load');
  const [oldCollector, oldProjector] = [await serve(collector, released), await serve(projector, released)];
  const since = new Date().toISOString();
  const load = startLoad(kube, 'load', { writers: 2, pauseMs: 100 });
  onTestFinished(() => load.stop());
  async function recordsMore(server: TestServer): Promise<void> {
    const enough = load.uids.length + 20;
    await eventually(async () => (await allItems(server, '/pods?namespace=load')).length >= enough, { everyMs: 500 });
  }
  await recordsMore(oldProjector);
  expect(await runCli(['checkpoint', ...store, '--out', checkpoint], released)).toMatchObject({ code: 0 });

  const server = await serve(projector, { ready: false });
  await eventually(() => oldProjector.log().includes('Upgrade podtrail to write'), {
    what: 'the old one to be refused',
  });
  await oldProjector.stop();
  await recordsMore(server);
  await serve(collector);
  await oldCollector.stop();
  await recordsMore(server);
  await load.stop();

  await eventually(
    async () => {
      const lives = Object.fromEntries(load.uids.map((uid) => [uid, [] as string[]]));
      for (const { podUid, kind, inferred } of await allItems(server, '/entries?namespace=load'))
        lives[podUid].push(inferred ? `inferred ${kind}` : kind);
      expect(Object.entries(lives).filter(([, kinds]) => String(kinds.sort()) !== String(WHOLE_LIFE))).toEqual([]);
      expect((await server.get(`/coverage?resource=pods&since=${since}`)).gaps).toEqual([]);
    },
    { everyMs: 1000 },
  );
  // It derives everything again, so it would find a row that the old rules wrote after the rebuild.
  const verified = await runCli(['verify', ...store, '--checkpoint', checkpoint]);
  expect(verified.code, verified.stdout + verified.stderr).toBe(0);
});
