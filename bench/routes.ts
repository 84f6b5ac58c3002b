// Whether a narrow question costs the same in a long record as in a short one. Blocks, unlike times, do not vary.
import { startServer, type TestServer } from '../test/support/cli.js';
import { timeOn, writeDays } from './days.js';
import { podtrail, report, type Rig, sql, whole } from './rig.js';

/** `BENCH_PODS_A_DAY` gives a quicker run. */
const PODS_A_DAY = Number(process.env.BENCH_PODS_A_DAY ?? 4000);
const DAYS = Array.from({ length: 10 }, (_, day) => day);
const DAY = DAYS.at(-1)!;
const FLAT = 1.5;

/** By name. Each is about the last day, so it has the same answer in both records. */
export async function questionsFor(server: TestServer): Promise<Record<string, string>> {
  const [namespace, node, app] = [`team-d${DAY}-10`, `node-d${DAY}-90`, `app-d${DAY}-90`];
  const first = async (route: string) => (await server.get(route)).items[0];
  const pod = await first(`/pods?namespace=${namespace}&node=${node}&until=${timeOn(DAY, 30)}`);
  const group = await first(`/groups?name=gang-d${DAY}-100`);
  const [observation] = (await server.get(`/pods/${pod.uid}/timeline`)).entries[0].observations;
  const [at, until] = [timeOn(DAY, 300), timeOn(DAY, 330)];
  const scopes = { window: `since=${at}&until=${until}`, namespace: `namespace=${namespace}` };
  const scoped = (path: string) =>
    Object.entries(scopes).map(([name, scope]) => [`${path}, by ${name}`, `${path}?${scope}`]);
  const lists = ['pods', 'entries', 'placements', 'groups', 'findings', 'coverage', 'incidents', 'report', 'overview'];
  const statistics = ['waits', 'groups', 'nominations', 'usage'].map((name) => `stats/${name}`);
  const under = (template: string, own: string, parts: string[]) => parts.map((part) => [template + part, own + part]);
  return {
    ...Object.fromEntries([
      ...[...lists, ...statistics].flatMap((path) => scoped(`/${path}`)),
      ...under('/pods/{uid}', `/pods/${pod.uid}`, ['', '/timeline', '/story', '/explanation']),
      ...under('/groups/{id}', `/groups/${group.id}`, ['/timeline', '/members', '/story', '/explanation']),
      ...under('/nodes/{name}', `/nodes/${node}`, ['/timeline', '/story']),
      ...['/clusters', '/features', '/queues', '/policies', '/holds', '/nodes', '/groups', '/pods'].map((path) => [
        path,
        path,
      ]),
    ]),
    '/pods, by node': `/pods?node=${node}`,
    '/pods, by name': `/pods?name=${pod.name}`,
    '/pods, by owner': `/pods?owner=${pod.workload}`,
    '/pods, by label': `/pods?labelSelector=app=${app}`,
    '/pods, pending at a time': `/pods?pendingAt=${at}`,
    '/entries, by node': `/entries?node=${node}`,
    '/placements, by node': `/placements?node=${node}`,
    '/placements, by selector': `/placements?nodeSelector=kubernetes.io/hostname=${node}`,
    '/placements, at a time': `/placements?at=${at}`,
    '/placements, by namespace and time': `/placements?namespace=${namespace}&since=${timeOn(0, 0)}`,
    '/placements, lately': `/placements?since=${timeOn(DAY, PODS_A_DAY / 5 - 10)}`,
    '/groups, by name': `/groups?name=${group.name}`,
    '/nodes, at a time': `/nodes?at=${at}`,
    '/nodes, by selector': `/nodes?labelSelector=kubernetes.io/hostname=${node}`,
    '/feed, by namespace': `/feed?namespace=${namespace}`,
    '/lookup': `/lookup?target=${namespace}/${pod.name}`,
    '/observations/{id}': `/observations/${observation}`,
    '/rollout': `/rollout?feature=Example&since=${at}`,
    '/workloads/…/story': `/workloads/${namespace}/${pod.workload}/story`,
  };
}

async function blocksRead(rig: Rig, days: readonly number[]): Promise<Map<string, number>> {
  const url = await rig.database();
  await podtrail('import', writeDays(rig.file('days.jsonl'), days, PODS_A_DAY), '--database-url', url);
  await sql(url, 'CREATE EXTENSION pg_stat_statements');
  await sql(url, 'VACUUM ANALYZE');
  const server = await startServer(['--roles', 'api', '--database-url', url]);
  const blocks = new Map<string, number>();
  for (const [name, route] of Object.entries(await questionsFor(server))) {
    await server.get(route);
    await sql(url, 'SELECT pg_stat_statements_reset()');
    await server.get(route);
    const [{ read }] = await sql(
      url,
      `SELECT sum(shared_blks_hit + shared_blks_read) AS read FROM pg_stat_statements WHERE query NOT LIKE '%pg_stat_statements%'`,
    );
    blocks.set(name, Number(read));
  }
  await server.stop();
  await rig.drop(url);
  return blocks;
}

export async function routes(rig: Rig): Promise<void> {
  const [short, long] = [await blocksRead(rig, [DAY]), await blocksRead(rig, DAYS)];
  const growing = [...long].filter(([name, blocks]) => blocks > FLAT * short.get(name)!);
  report(
    `narrow questions that read at most ${FLAT} times the blocks at ten times the record`,
    `${long.size - growing.length} of ${long.size}`,
  );
  for (const [name, blocks] of growing) {
    const base = short.get(name)!;
    report(`\`${name}\``, `${whole(blocks)} blocks (${(blocks / base).toFixed(1)} times)`, `one day: ${whole(base)}`);
  }
}
