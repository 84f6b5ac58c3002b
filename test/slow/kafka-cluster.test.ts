import { writeFileSync } from 'node:fs';
import path from 'node:path';
import kafkajs from 'kafkajs';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { connectKafka, type KafkaClient, type KafkaOptions } from '../../libs/log/client.js';
import { allItems } from '../stack/answers.js';
import { startLoad } from '../stack/load.js';
import { startControlPlane } from '../stack/services/control-plane.js';
import { startKafkaCluster } from '../stack/services/kafka-cluster.js';
import { startPostgres } from '../stack/services/postgres.js';
import { scratchDirectory } from '../stack/services/process.js';
import { runCli, startServer } from '../support/cli.js';
import { fixture } from '../support/recordings.js';
import { eventually } from '../support/wait.js';

// In order: the third broker is killed on the way, and stays down.

const cluster = await startKafkaCluster();
const [first, , third] = cluster.nodes;
const brokers = cluster.nodes.map(({ plain }) => plain);
const scratch = scratchDirectory('tokens');
afterAll(() => Promise.all([cluster.stop(), scratch.remove()]));

const warnings: string[] = [];
async function withClient<T>(topic: string, use: (client: KafkaClient) => Promise<T>, more?: Partial<KafkaOptions>) {
  const onWarning = (message: string) => warnings.push(message);
  const client = await connectKafka({ brokers, topic, partitions: 3, retentionSeconds: 86_400, onWarning, ...more });
  return use(client).finally(() => client.admin.disconnect());
}

/** Each broker learns of a new topic in its own time. */
const partitionsOf = (topic: string) =>
  eventually(async () => {
    const { topics } = await withClient('probe', ({ admin }) => admin.fetchTopicMetadata());
    return topics.find(({ name }) => name === topic)?.partitions ?? null;
  });

const importNodes = (...flags: string[]) =>
  runCli(['import', fixture('nodes.watch.jsonl'), '--cluster', 'c', ...flags]);

beforeAll(async () => {
  const seen = () => withClient('probe', ({ admin }) => admin.describeCluster(), { replicationFactor: 3 });
  await eventually(async () => (await seen()).brokers.length === 3, { everyMs: 1000, limitMs: 200_000 });
  const topics = [{ topic: 'other', replicaAssignment: [{ partition: 0, replicas: [third!.id] }] }];
  await withClient('probe', ({ admin }) => admin.createTopics({ topics, waitForLeaders: false }));
});

it('takes the least segment that a hosted service allows', async () => {
  await withClient('hosted', async () => undefined);
  const resources = [{ type: kafkajs.ConfigResourceTypes.TOPIC, name: 'hosted.positions' }];
  const described = await eventually(() =>
    withClient('probe', ({ admin }) => admin.describeConfigs({ resources, includeSynonyms: false })),
  );
  const config = described.resources[0]!.configEntries.map(({ configName, configValue }) => [configName, configValue]);
  expect(Object.fromEntries(config)).toMatchObject({
    'segment.bytes': '52428800',
    'cleanup.policy': 'compact',
    'min.insync.replicas': '2',
  });
  expect(warnings).toEqual([]);
});

it('signs in with a token from a file or a command, and says when the broker refuses it', async () => {
  const part = (value: object) => Buffer.from(JSON.stringify(value)).toString('base64url');
  const file = path.join(scratch.path, 'token');
  const save = (exp: number) => writeFileSync(file, `${part({ alg: 'none' })}.${part({ sub: 'podtrail', exp })}.\n`);
  const flags = ['--kafka-brokers', first!.bearer, '--kafka-topic', 'probe', '--kafka-sasl-mechanism', 'oauthbearer'];
  save(1);
  expect(await importNodes(...flags, '--kafka-token-file', file)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/refused the token.*invalid_token/),
  });
  save(Date.now() / 1000 + 3600);
  expect(await importNodes(...flags, '--kafka-token-command', `cat ${file}`)).toMatchObject({ code: 0, stderr: '' });
});

it('warns of a topic that has one replica among several brokers', async () => {
  await withClient('single', async () => undefined, { replicationFactor: 1 });
  await partitionsOf('single.positions');
  expect(warnings).toEqual([]);
  await withClient('single', async () => undefined);
  expect(warnings.splice(0)).toContainEqual(expect.stringMatching(/single has one replica, though Kafka has 3/));
});

it('loses nothing when a broker is killed, with or without compression', async () => {
  const [plane, postgres] = await Promise.all([startControlPlane(), startPostgres({ durable: false })]);
  onTestFinished(() => Promise.all([plane.stop(), postgres.stop()]).then(() => undefined));
  await plane.kube.createNode('worker');
  await plane.kube.createNamespace('load');
  await plane.kube.createNamespace('plain');
  const serve = async (...flags: string[]) => {
    const server = await startServer(['--kafka-brokers', brokers.join(','), ...flags]);
    onTestFinished(() => server.stop('SIGKILL'));
    return server;
  };
  const collector = ['--roles', 'collector', '--kubeconfig', plane.kubeconfig, '--mark-interval', '2s', '--namespace'];
  const api = await serve('--roles', 'projector,api', '--database-url', postgres.url);
  await Promise.all([serve(...collector, 'load'), serve(...collector, 'plain', '--kafka-compression', 'none')]);
  expect((await partitionsOf('podtrail.observations')).map(({ leader }) => leader)).toContain(third!.id);

  const since = new Date().toISOString();
  const loads = ['load', 'plain'].map((namespace) => startLoad(plane.kube, namespace, { writers: 1, pauseMs: 250 }));
  const lives = () => loads.flatMap(({ uids }) => uids);
  const catchUp = (due: string[]) =>
    eventually(
      async () => {
        const deleted = new Set((await allItems(api, '/entries?kind=Deleted')).map(({ podUid }) => podUid));
        expect(due.filter((uid) => !deleted.has(uid))).toEqual([]);
      },
      { everyMs: 500 },
    );
  const livesPass = (count = lives().length + 10) => eventually(() => lives().length >= count).then(lives);
  await catchUp(await livesPass());
  await third!.kill();
  // Kafka still lists the dead broker.
  for (let start = 0; start < 3; start++) await withClient('probe', async () => undefined);
  await catchUp(await livesPass());
  await Promise.all(loads.map((load) => load.stop()));
  await catchUp(lives());

  const until = new Date().toISOString();
  for (const namespace of ['load', 'plain']) {
    const route = `/entries?namespace=${namespace}&kind=Bound&since=${since}&until=${until}`;
    await eventually(async () => expect((await api.get(route)).coverage).toMatchObject({ complete: true, gaps: [] }));
  }
  expect((await allItems(api, '/entries?kind=Bound')).map(({ podUid }) => podUid).sort()).toEqual(lives().sort());
});

it("starts beside somebody's offline partition, and gives a new topic three replicas while a broker is down", async () => {
  await third!.kill();
  await eventually(async () => (await partitionsOf('other'))[0]!.leader === -1);
  const flags = ['--kafka-brokers', brokers.join(','), '--kafka-topic', 'late'];
  expect(await importNodes(...flags, '--kafka-partitions', '2')).toMatchObject({ code: 0, stderr: '' });
  expect((await partitionsOf('late')).map(({ replicas }) => replicas.length)).toEqual([3, 3]);
});

it('blames neither TLS nor the address for a topic that cannot be made', async () => {
  await expect(withClient('wide', async () => undefined, { replicationFactor: 4 })).rejects.toThrow(
    /^(?!.*TLS).*lower --kafka-replication-factor/,
  );
});
