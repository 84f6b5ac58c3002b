import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import kafkajs from 'kafkajs';
import pg from 'pg';
import { afterAll, afterEach, expect, it } from 'vitest';
import { BATCH_ENVELOPES, QUEUE_ENVELOPES } from '../../apps/collector/batcher.js';
import { encodeMessage } from '../../libs/log/message.js';
import { KafkaLog } from '../../libs/log/producer.js';
import { podVersion, watched } from '../support/builders.js';
import { runCli, startServer, type TestServer } from '../support/cli.js';
import { expectedPods, fixture, WATCH_FILES } from '../support/recordings.js';
import { slowIt } from '../support/slow.js';
import { createDatabase } from '../support/store.js';
import { eventually } from '../support/wait.js';
import { frame, pod, startFakeApi } from '../unit/collector/fake-api.js';
import { allItems, findingsOf } from './answers.js';
import { comparableRecord, metricOf } from './same-timelines.js';
import { startControlPlane } from './services/control-plane.js';
import { KAFKA_USER, startKafka } from './services/kafka.js';
import { startPostgres } from './services/postgres.js';
import { scratchDirectory } from './services/process.js';

const [kafka, postgres] = await Promise.all([startKafka(), startPostgres({ durable: false })]);
const scratch = scratchDirectory('modes');
const cleanups: (() => unknown)[] = [];
afterEach(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});
afterAll(() => Promise.all([kafka.stop(), postgres.stop(), scratch.remove()]));

const onKafka = (topic: string) => ['--kafka-brokers', kafka.brokers, '--kafka-topic', topic];
const newDatabase = async () => ['--database-url', (await createDatabase(postgres.url)).url];
const livePod = (uid: string) => watched(podVersion(1, { uid, name: uid }), 1);
const uidsOf = async (server: TestServer) => (await allItems(server, '/pods?')).map(({ uid }) => uid).sort();

async function serve(args: string[]): Promise<TestServer> {
  const server = await startServer(args);
  cleanups.push(() => server.stop('SIGKILL'));
  return server;
}

async function openLog(topic: string, more = {}): Promise<KafkaLog> {
  const log = await KafkaLog.open(kafka.options(topic, more));
  cleanups.push(() => log.close());
  return log;
}

it('gives the same answers in all three modes, and fills an empty database again from the topic', async () => {
  const files = [...WATCH_FILES, 'audit.jsonl'].map(fixture);
  const modes = [
    ['--data', path.join(scratch.path, 'data')],
    await newDatabase(),
    [...(await newDatabase()), ...onKafka('modes')],
  ];
  const servers: TestServer[] = [];
  for (const mode of modes) {
    servers.push(await serve(['--no-watch', ...mode]));
    expect(await runCli(['import', ...files, '--cluster', 'c', ...mode])).toMatchObject({ code: 0, stderr: '' });
  }
  const refilled = await serve(['--no-watch', ...(await newDatabase()), ...onKafka('modes')]);
  const answers = (server: TestServer) =>
    Promise.all([...['/pods', '/entries', '/nodes'].map((route) => allItems(server, route)), findingsOf(server)]);
  const [embedded, ...others] = [...servers, refilled];
  const reference = await answers(embedded!);
  expect(reference[0]!.length).toBeGreaterThanOrEqual(expectedPods().length);
  for (const server of others)
    await eventually(async () => expect(await answers(server)).toEqual(reference), { everyMs: 500 });
  expect(await metricOf(refilled, 'podtrail_log_lag_messages')).toBe(0);
  expect((await refilled.get('/ledger')).origin).not.toBe((await servers[2]!.get('/ledger')).origin);
});

it('sets unreadable messages aside with their causes, and reads on', async () => {
  const { client } = await openLog('poison', { partitions: 1 });
  const producer = client.kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  await producer.connect();
  cleanups.push(() => producer.disconnect());
  const future = { ...JSON.parse(encodeMessage(livePod('future')).value.toString()), version: 2 };
  const bad = [Buffer.from([0, 255]), null, JSON.stringify(future), encodeMessage(podVersion('ten')).value];
  await producer.send({
    topic: 'poison',
    messages: [encodeMessage(livePod('before')), ...bad.map((value) => ({ value })), encodeMessage(livePod('after'))],
  });

  const database = await newDatabase();
  const server = await serve(['--no-watch', ...database, ...onKafka('poison')]);
  await eventually(async () => expect(await uidsOf(server)).toEqual(['after', 'before']));
  expect(await metricOf(server, 'podtrail_set_aside_messages_total')).toBe(4);
  expect((await server.get('/pods')).coverage.gaps).toContainEqual(expect.objectContaining({ reason: 'SetAside' }));
  const sql = new pg.Client(database[1]);
  await sql.connect();
  cleanups.push(() => sql.end());
  const { rows } = await sql.query('SELECT cause FROM set_aside ORDER BY message_offset');
  expect(rows.map(({ cause }) => cause)).toEqual(
    ['not JSON', 'empty', 'version 2', 'observation.rv'].map((words) => expect.stringContaining(words)),
  );

  // As if an upgrade had made it readable.
  await sql.query('UPDATE set_aside SET value = $1 WHERE message_offset = 3', [encodeMessage(livePod('future')).value]);
  await server.stop();
  const upgraded = await serve(['--no-watch', ...database, ...onKafka('poison')]);
  expect(await uidsOf(upgraded)).toEqual(['after', 'before', 'future']);
});

slowIt('records what Kafka dropped unread as a LogExpired gap', async () => {
  const log = await openLog('expiry', { partitions: 1 });
  const flags = ['--no-watch', ...(await newDatabase()), ...onKafka('expiry')];
  await log.append([livePod('read')]);
  const first = await serve(flags);
  await eventually(async () => (await uidsOf(first)).length === 1);
  await first.stop();

  const lostAt = new Date().toISOString();
  await log.append([livePod('lost')]);
  const { admin } = log.client;
  const retain = (ms: number) =>
    admin.alterConfigs({
      validateOnly: false,
      resources: [
        {
          type: kafkajs.ConfigResourceTypes.TOPIC,
          name: 'expiry',
          configEntries: [{ name: 'retention.ms', value: String(ms) }],
        },
      ],
    });
  await retain(1);
  await eventually(async () => (await admin.fetchTopicOffsets('expiry'))[0]!.low === '2', {
    what: 'Kafka to age it out',
  });
  await retain(86_400_000);
  await log.append([livePod('kept')]);
  for (const [server, uids] of [
    [await serve(flags), ['kept', 'read']],
    [await serve(['--no-watch', ...(await newDatabase()), ...onKafka('expiry')]), ['kept']],
  ] as const) {
    await eventually(async () => expect(await uidsOf(server)).toEqual(uids));
    const { gaps } = await server.get('/coverage?resource=pods&since=2026-01-01T00:00:00Z');
    const expired = gaps.filter(({ reason }: any) => reason === 'LogExpired');
    expect(expired).toHaveLength(1);
    expect(Date.parse(expired[0].from)).toBeLessThan(Date.parse(lostAt));
    expect(Date.parse(expired[0].to)).toBeGreaterThanOrEqual(Date.parse(lostAt));
  }
});

it('starts over, with a gap, when the topic is made anew under a running projector', async () => {
  const log = await openLog('anew', { partitions: 1 });
  await log.append(['a', 'b', 'c'].map(livePod));
  const server = await serve(['--no-watch', ...(await newDatabase()), ...onKafka('anew')]);
  await eventually(async () => (await uidsOf(server)).length === 3);
  process.kill(server.pid, 'SIGSTOP');
  await log.client.admin.deleteTopics({ topics: ['anew'] });
  await eventually(async () => (await openLog('anew', { partitions: 1 })).append([livePod('d')]));
  process.kill(server.pid, 'SIGCONT');
  await eventually(async () => expect(await uidsOf(server)).toEqual(['a', 'b', 'c', 'd']));
  const { gaps } = await server.get('/coverage?since=2026-01-01T00:00:00Z');
  expect(gaps.map(({ reason }: any) => reason)).toContain('LogExpired');
});

slowIt(
  'reads partitions that are added, past the ends of transactions, and all of a longer topic that is made anew',
  async () => {
    const { client } = await openLog('grown', { partitions: 1 });
    const server = await serve(['--no-watch', ...(await newDatabase()), ...onKafka('grown')]);
    // As another tool would write them: without podtrail's headers.
    const send = async (uids: string[], partitions: number) => {
      const createPartitioner = kafkajs.Partitioners.DefaultPartitioner;
      const producer = client.kafka.producer({ transactionalId: 'tool', createPartitioner });
      await producer.connect();
      cleanups.push(() => producer.disconnect());
      const transaction = await producer.transaction();
      const messages = uids.map((uid, index) => ({ ...encodeMessage(livePod(uid)), partition: index % partitions }));
      await transaction.send({ topic: 'grown', messages });
      await transaction.commit();
    };
    await client.admin.createPartitions({ topicPartitions: [{ topic: 'grown', count: 2 }] });
    await eventually(() => send(['a', 'b'], 2));
    await eventually(async () => expect(await uidsOf(server)).toEqual(['a', 'b']));
    await eventually(async () => (await metricOf(server, 'podtrail_log_messages_total')) === 4);

    process.kill(server.pid, 'SIGSTOP');
    const frozen = sleep(2000);
    await client.admin.deleteTopics({ topics: ['grown'] });
    await eventually(() => openLog('grown', { partitions: 2 }));
    await eventually(() => send([...'cdefgh'], 2));
    await frozen;
    process.kill(server.pid, 'SIGCONT');
    await eventually(async () => expect(await uidsOf(server)).toEqual([...'abcdefgh']));
  },
);

it.each(['plain', 'scram-sha-512'])('signs in over TLS with %s, and says so when it is refused', async (mechanism) => {
  const flags = [
    '--kafka-brokers',
    kafka.secure.brokers,
    '--kafka-ca',
    kafka.secure.caFile,
    '--kafka-topic',
    mechanism,
    '--kafka-replication-factor=1',
  ];
  const sasl = ['--kafka-sasl-mechanism', mechanism, '--kafka-username', KAFKA_USER.username];
  const importWith = (password: string) =>
    runCli(['import', fixture('nodes.watch.jsonl'), '--cluster', 'c', ...flags, ...sasl], {
      env: { PODTRAIL_KAFKA_PASSWORD: password },
    });
  expect(await importWith('wrong')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/Cannot use Kafka.*authentication failed/i),
  });
  expect(await importWith(KAFKA_USER.password)).toMatchObject({ code: 0, stderr: '' });
  const offsets = await (await openLog(mechanism)).client.admin.fetchTopicOffsets(mechanism);
  expect(offsets.some(({ high }) => high !== '0')).toBe(true);
});

slowIt('records live clusters alike in all three modes, with one trace from watch to commit', async () => {
  const spans: { name: string; traceId: string }[] = [];
  const receiver = createServer(async (request, response) => {
    const { resourceSpans } = JSON.parse(Buffer.concat(await request.toArray()).toString());
    spans.push(...resourceSpans.flatMap(({ scopeSpans }: any) => scopeSpans.flatMap((scope: any) => scope.spans)));
    response.end('{}');
  }).listen(0, '127.0.0.1');
  await once(receiver, 'listening');
  cleanups.push(() => receiver.close());
  const traced = ['--otlp-endpoint', `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`];
  const plane = await startControlPlane();
  cleanups.push(() => plane.stop());
  const watching = ['--kubeconfig', plane.kubeconfig, '--cluster', 'east'];
  const [embedded, direct, , projector] = await Promise.all([
    serve([...watching, '--data', path.join(scratch.path, 'live')]),
    serve([...watching, ...(await newDatabase())]),
    serve([...watching, '--roles', 'collector', ...onKafka('live'), ...traced]),
    serve(['--roles', 'projector,api', ...(await newDatabase()), ...onKafka('live'), ...traced]),
  ]);
  await (
    await openLog('live')
  ).append([{ ...livePod('elsewhere'), observation: { ...livePod('elsewhere').observation, cluster: 'west' } }]);

  const { kube } = plane;
  const waiting = await kube.unschedulable(await kube.createPod('default', 'waits'));
  await kube.createNode('worker');
  for (const pod of [waiting, await kube.createPod('default', 'quick')]) {
    await kube.start(pod);
    await kube.finish(pod);
    await kube.deletePod(pod);
  }
  await eventually(async () => {
    const [reference, ...others] = await Promise.all(
      [embedded, direct, projector].map((server) => comparableRecord(server, 'cluster=east')),
    );
    expect(Object.values(reference!.entries).filter(({ kind }: any) => kind === 'Deleted')).toHaveLength(2);
    for (const other of others) expect(other).toEqual(reference);
  });
  expect((await projector.get('/pods?cluster=west')).items).toMatchObject([{ uid: 'elsewhere' }]);
  await eventually(() => {
    const watches = new Set(spans.filter(({ name }) => name === 'collector.batch').map(({ traceId }) => traceId));
    expect(spans.some(({ name, traceId }) => name === 'project' && watches.has(traceId))).toBe(true);
    expect(spans.map(({ name }) => name)).toContainEqual(expect.stringMatching(/query.*entries/));
  });
});

// A real API server cannot be made to send this much this fast.
slowIt('holds a bounded queue while the broker is down, and loses nothing of what waited', async () => {
  const flood = 5 * QUEUE_ENVELOPES;
  const api = await startFakeApi();
  const watch = new Promise<ServerResponse>((resolve) =>
    api.watches.push((response) => resolve(response.on('error', () => undefined))),
  );
  const flags = [
    '--roles',
    'collector',
    '--kubeconfig',
    api.kubeconfig,
    '--mark-interval',
    '10m',
    ...onKafka('outage'),
  ];
  const collector = await startServer(flags, { env: { NODE_OPTIONS: '--max-old-space-size=160' } });
  cleanups.push(() => collector.stop('SIGKILL'));
  const response = await watch;
  await kafka.kill();
  for (let n = 1; n <= flood; n++) response.write(frame('ADDED', pod(`p${n}`, 10 + n)));

  const depth = () => metricOf(collector, 'podtrail_collector_queue_depth');
  const failures = () => metricOf(collector, 'podtrail_log_append_failures_total');
  await eventually(async () => (await depth()) >= QUEUE_ENVELOPES);
  const failed = await failures();
  await eventually(async () => (await failures()) > failed, { what: 'another try at the broker' });
  expect(await depth()).toBeLessThan(QUEUE_ENVELOPES + BATCH_ENVELOPES);

  await kafka.start();
  const { admin } = (await openLog('outage')).client;
  await eventually(async () => {
    expect([await metricOf(collector, 'podtrail_collected_observations_total'), await depth()]).toEqual([flood, 0]);
    const offsets = await admin.fetchTopicOffsets('outage');
    expect(offsets.reduce((sum, { high }) => sum + Number(high), 0)).toBeGreaterThanOrEqual(flood);
  });
});
