import { readFiles } from '../apps/cli/files.js';
import { sinkOf } from '../libs/kube/read/import.js';
import { replayAll } from '../libs/projections/causes/replays.js';
import { runsOf } from '../libs/projections/causes/runs.js';
import { openStore } from '../libs/projections/store.js';
import { startServer, type TestServer } from '../test/support/cli.js';
import { FullCluster, PODS_A_NODE } from './full-cluster.js';
import { uidOf } from './objects.js';
import { percentile, podtrail, report, type Rig, sql, whole } from './rig.js';

/** `BENCH_NODES` gives a quicker run. */
const NODES = Number(process.env.BENCH_NODES ?? 5000);
const PENDING = 2000;
const SAMPLES = 11;

async function timings(server: TestServer, route: string, isRight: (answer: any) => boolean): Promise<string> {
  const times = [];
  for (let sample = 0; sample < SAMPLES; sample++) {
    const started = performance.now();
    const answer = await server.get(route);
    times.push(performance.now() - started);
    if (!isRight(answer)) throw new Error(`${route} answered ${JSON.stringify(answer).slice(0, 500)}`);
  }
  return `median ${whole(percentile(times, 0.5))} ms, first ${whole(times[0]!)} ms`;
}

async function timeOf(work: () => Promise<unknown>): Promise<string> {
  const started = performance.now();
  await work();
  return `${whole(performance.now() - started)} ms`;
}

/**
 * Stores a file's observations, and times the async projections, which is where causes are worked out and stored. Then
 * it times the replay once more by itself.
 */
async function derive(url: string, file: string, app: string, pods: number): Promise<{ all: string; replay: string }> {
  const store = await openStore({ databaseUrl: url });
  await readFiles(
    [file],
    sinkOf({ cluster: 'default' }, (envelopes) => store.writeAndReport(envelopes)),
  );
  const all = await timeOf(() => store.drain());
  const full = await store.db.query<{ subject: string }>(
    `SELECT subject FROM pods WHERE workload = $1 AND summary #>> '{cause,kind}' = 'Full'`,
    [`Deployment/${app}`],
  );
  if (full.length !== pods) throw new Error(`Only ${full.length} of ${pods} Pods got their cause.`);
  const runs = await runsOf(
    store.db,
    full.map(({ subject }) => subject),
  );
  const attempts = runs.map(({ first }) => first);
  const replay = await timeOf(() => store.db.transaction((tx) => replayAll(tx, 'default', attempts)));
  await store.close();
  return { all, replay };
}

export async function explain(rig: Rig): Promise<void> {
  const [url, cluster] = [await rig.database(), new FullCluster(NODES)];
  const history = FullCluster.write(
    rig.file('full.jsonl'),
    cluster.joining(),
    cluster.pending('past', 1, 1),
    cluster.tenants(0, 30),
    cluster.tenants(30),
  );
  await podtrail('import', history, '--database-url', url);
  await sql(url, 'VACUUM ANALYZE');
  const pending = (app: string, pods: number, day: number) =>
    derive(url, FullCluster.write(rig.file(`${app}.jsonl`), cluster.pending(app, pods, day)), app, pods);
  const [one, many] = [await pending('one', 1, 60), await pending('many', PENDING, 61)];

  const server = await startServer(['--roles', 'api', '--database-url', url]);
  const explanation = (app: string) =>
    timings(
      server,
      `/pods/${uidOf(`${app}-0`)}/explanation`,
      ({ check, cause }) => check === 'agrees' && cause.kind === 'Full',
    );
  const story = (app: string) =>
    timings(server, `/workloads/shop/Deployment/${app}/story`, (answer) => JSON.stringify(answer).includes('"Full"'));
  const among = `${whole(NODES)} nodes and ${whole(NODES * PODS_A_NODE)} Pods`;
  report(`one explanation among ${among}, now`, await explanation('many'));
  report('the same two months back, when all those Pods were others', await explanation('past'));
  report(`replaying ${whole(PENDING)} pending Pods of one Deployment`, many.replay, `one: ${one.replay}`);
  report('the same with reading each, and storing its cause', many.all, `one: ${one.all}`);
  report("that Deployment's story", await story('many'), `with one: ${await story('one')}`);
  await server.stop();
  await rig.drop(url);
}
