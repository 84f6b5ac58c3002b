import { readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, expect, it } from 'vitest';
import { runCli, startServer, type TestServer } from '../support/cli.js';
import { statesOf } from '../support/gangs.js';
import { createDatabase } from '../support/store.js';
import { eventually } from '../support/wait.js';
import { WrittenGang } from '../support/written-gang.js';
import { allItems, findingsOf } from '../stack/answers.js';
import { metricOf } from '../stack/same-timelines.js';
import { startKafka } from '../stack/services/kafka.js';
import { startPostgres } from '../stack/services/postgres.js';
import { scratchDirectory } from '../stack/services/process.js';

const DEMO = path.resolve(import.meta.dirname, '../../apps/cli/demo');
const [kafka, postgres] = await Promise.all([startKafka(), startPostgres({ durable: false })]);
const scratch = scratchDirectory('gangs');
const cleanups: (() => unknown)[] = [];
afterAll(async () => {
  await Promise.all(cleanups.map((cleanup) => cleanup()));
  await Promise.all([kafka.stop(), postgres.stop(), scratch.remove()]);
});

async function serve(args: string[]): Promise<TestServer> {
  const server = await startServer(['--no-watch', ...args]);
  cleanups.push(() => server.stop('SIGKILL'));
  return server;
}

/** A gang of each kind of membership that waits, runs, loses a member and is retried. */
function writtenFiles(): string[] {
  const names = Array.from({ length: 40 }, (_, index) => `w${index}`);
  return ['1.35', 'volcano', 'kueue'].flatMap((system, index) => {
    const { streams } = new WrittenGang(system, `written-${index}`)
      .object({ conditions: [{ type: 'Admitted', status: 'True' }] }, names.length)
      .join(names)
      .refuse(names, '0/3 nodes are available: 3 Insufficient cpu.')
      .bind(names)
      .phase(names, 'Running')
      .phase(['w7'], 'Failed')
      .join(['spare'])
      .wait(400)
      .bind(['spare']);
    return streams.map((stream, part) => {
      const file = path.join(scratch.path, `${system}-${part}.jsonl`);
      writeFileSync(file, stream);
      return file;
    });
  });
}

async function answers(server: TestServer) {
  const groups = await allItems(server, '/groups');
  return {
    timelines: await Promise.all(groups.map(({ id }) => server.get(`/groups/${id}/timeline?limit=1000`))),
    findings: await findingsOf(server),
    stats: await server.get('/stats/groups?groupBy=system'),
  };
}

it('tells of gangs whose members lie in all partitions, through two projectors, as the direct mode does', async () => {
  const files = [...readdirSync(DEMO).map((name) => path.join(DEMO, name)), ...writtenFiles()];
  const newDatabase = async () => ['--database-url', (await createDatabase(postgres.url)).url];
  const [own, shared] = [await newDatabase(), await newDatabase()];
  const topic = ['--kafka-brokers', kafka.brokers, '--kafka-topic', 'gangs'];
  const { admin } = await kafka.client('gangs', { partitions: 6 });
  cleanups.push(() => admin.disconnect());
  const [direct, ...projectors] = await Promise.all([own, [...shared, ...topic], [...shared, ...topic]].map(serve));
  await eventually(
    async () => {
      const { groups } = await admin.describeGroups((await admin.listGroups()).groups.map(({ groupId }) => groupId));
      return groups.some(({ state, members }) => state === 'Stable' && members.length === 2);
    },
    { what: 'the projectors to share the partitions' },
  );

  const imports = await Promise.all([
    runCli(['import', ...files, '--cluster', 'c', ...own]),
    runCli(['import', ...files.toReversed(), '--cluster', 'c', ...topic]),
  ]);
  expect(imports).toMatchObject([{ code: 0 }, { code: 0 }]);
  const reference = await answers(direct!);
  const written = reference.timelines.filter(({ group }) => group.namespace.startsWith('written-'));
  expect(written.map((timeline) => statesOf(timeline).slice(-4))).toEqual(
    Array(3).fill(['Running', 'Failed/MemberFailed', 'WaitingCapacity/Queued#2', 'Bound#2']),
  );
  expect(reference.timelines.length).toBeGreaterThan(written.length);
  await eventually(async () => expect(await answers(projectors[0]!)).toEqual(reference), { everyMs: 500 });
  expect((await admin.fetchTopicOffsets('gangs')).filter(({ high }) => high === '0')).toEqual([]);
  for (const each of projectors) expect(await metricOf(each, 'podtrail_log_messages_total')).toBeGreaterThan(0);
});
