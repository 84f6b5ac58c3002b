import { afterAll, beforeAll, expect, it } from 'vitest';
import { KafkaLog } from '../../libs/log/producer.js';
import { binding } from '../store/api/story.js';
import { startServer, type TestServer } from '../support/cli.js';
import { createDatabase } from '../support/store.js';
import { eventually } from '../support/wait.js';
import { everywhere, verdicts, walk } from '../support/walk.js';
import { allItems } from '../stack/answers.js';
import { createIdleQueues } from '../stack/idle-queue.js';
import { startControlPlane } from '../stack/services/control-plane.js';
import { startKafka } from '../stack/services/kafka.js';
import { startPostgres } from '../stack/services/postgres.js';

// One cluster is recorded twice: straight into Postgres, and through Kafka. The tests follow on from each other.

const [plane, kafka, postgres] = await Promise.all([
  startControlPlane(),
  startKafka(),
  startPostgres({ durable: false }),
]);
const { kube } = plane;
const TOPIC = 'tails';
const AUDIT_TOKEN = 'only-for-tests';
const onKafka = ['--kafka-brokers', kafka.brokers, '--kafka-topic', TOPIC];
const watching = ['--kubeconfig', plane.kubeconfig, '--cluster', 'c', '--mark-interval', '2s'];
const newDatabase = async () => ['--database-url', (await createDatabase(postgres.url)).url];
const [directDatabase, kafkaDatabase] = [await newDatabase(), await newDatabase()];
const running: TestServer[] = [];

async function serve(args: string[]): Promise<TestServer> {
  const server = await startServer([...args, '--audit-token', AUDIT_TOKEN]);
  running.push(server);
  return server;
}
const startReader = (database = kafkaDatabase) => serve(['--roles', 'projector,api', ...database, ...onKafka]);

let direct: TestServer, reader: TestServer, member: string;

beforeAll(async () => {
  await Promise.all([kube.createNode('worker'), kube.createNamespace('shop')]);
  await kube.createGang('shop', 'gang', 1);
  await createIdleQueues(kube, ['shop']);
  const ownerReferences = [{ apiVersion: 'batch/v1', kind: 'Job', name: 'train', uid: 'job', controller: true }];
  const pod = await kube.bound(
    await kube.createPod('shop', 'member', { group: 'gang', metadata: { ownerReferences } }),
  );
  member = pod.metadata.uid;
  [direct, reader] = await Promise.all([
    serve([...watching, ...directDatabase]),
    startReader(),
    serve(['--roles', 'collector', ...watching, ...onKafka]),
  ]);
});

afterAll(async () => {
  await Promise.all(running.map((server) => server.stop('SIGKILL')));
  await Promise.all([plane.stop(), kafka.stop(), postgres.stop()]);
});

const now = () => new Date().toISOString();
const namesIn = (page: { items: { name: string }[] }) => page.items.map(({ name }) => name);
const reasonsOf = ({ gaps }: { gaps: { reason: string }[] }) => [...new Set(gaps.map(({ reason }) => reason))];

/** One Pod that stays, and one that leaves no Event, so that no later list can bring it back. */
async function makePods(prefix: string) {
  // A change that is read again has only the cluster's time, which is rounded down to the second.
  const since = `${now().slice(0, 19)}Z`;
  await kube.bound(await kube.createPod('shop', `${prefix}-stays`));
  await kube.deletePod(await kube.createPod('shop', `${prefix}-goes`, { gates: ['example.com/held'] }), 0);
  return { since, until: now() };
}

async function audit(server: TestServer, name: string) {
  const body = JSON.stringify({ kind: 'EventList', apiVersion: 'audit.k8s.io/v1', items: [binding(name, now())] });
  await server.get('/audit/c', { method: 'POST', body, headers: { authorization: `Bearer ${AUDIT_TOKEN}` } });
}

/** Waits until a window is complete. At no moment may it be so without these Pods. */
async function becomesComplete(server: TestServer, window: { since: string; until: string }, names: string[] = []) {
  const page = await eventually(async () => {
    const answer = await server.get(`/pods?${new URLSearchParams(window)}`);
    expect(answer.coverage).toMatchObject({ complete: true, gaps: [] });
    return answer;
  });
  expect(namesIn(page)).toEqual(expect.arrayContaining(names));
}

/** The present becomes complete again only after a full list. */
async function recovers(server: TestServer, names: string[]) {
  const nodes = await eventually(async () => {
    const { asOf } = await server.get('/coverage');
    const page = await server.get(`/nodes?at=${new Date(Date.parse(asOf) - 1).toISOString()}`);
    expect([page.coverage.gaps, (await server.get(`/coverage?since=${asOf}`)).gaps]).toEqual([[], []]);
    return page;
  });
  expect(namesIn(nodes)).toEqual(['worker']);
  expect(namesIn({ items: await allItems(server, '/pods') })).toEqual(expect.arrayContaining(names));
}

async function walkWindow(server: TestServer, window: { since: string; until: string }) {
  const [{ id: groupId }] = await allItems(server, '/groups');
  const workload = { kind: 'Job', name: 'train' };
  const subjects = { namespace: 'shop', uid: member, groupId, node: 'worker', workload };
  return walk(server.url, subjects, { filters: { ...window, at: window.until } });
}

it('makes up for what a lagging replica lacks, and owns up to the audit deliveries that it cannot', async () => {
  const onlookers = await Promise.all(
    [directDatabase, kafkaDatabase].map((database) => serve(['--roles', 'api', ...database])),
  );
  for (const server of [direct, reader]) await audit(server, 'before');
  await eventually(
    async () => (await allItems(direct, '/groups')).length > 0 && (await allItems(reader, '/groups')).length > 0,
  );
  const failOver = await postgres.replicate();
  const window = await makePods('replica');
  const auditedAt = now();
  for (const server of [direct, reader]) await audit(server, 'meanwhile');
  const names = ['replica-stays', 'replica-goes'];
  for (const server of [direct, reader]) await becomesComplete(server, window, names);

  // Until a writer has noticed, every route lacks those Pods, and none may vouch for their time.
  for (const { pid } of [direct, reader]) process.kill(pid, 'SIGSTOP');
  try {
    await failOver();
    for (const onlooker of onlookers) {
      const visited = await eventually(() =>
        walkWindow(onlooker, window).then((all) => all.every(({ coverage }) => coverage) && all),
      );
      expect(JSON.stringify(visited)).not.toContain('replica-stays');
      expect(visited.filter(({ coverage }) => coverage!.complete && coverage!.asOf! > window.since)).toEqual([]);
    }
  } finally {
    for (const { pid } of [direct, reader]) process.kill(pid, 'SIGCONT');
  }
  await Promise.all([direct, reader].map((server) => becomesComplete(server, window, names)));
  const audited = async (server: TestServer) => (await allItems(server, '/entries?user=mallory')).map((e) => e.podName);
  await eventually(async () => expect(await audited(reader)).toContain('meanwhile'));
  await audit(direct, 'after');
  expect(await audited(direct)).not.toContain('meanwhile');
  const { coverage } = await direct.get(`/entries?user=mallory&since=${auditedAt}&until=${auditedAt}`);
  expect(coverage.gaps).toContainEqual(expect.objectContaining({ resource: 'audit', reason: 'LogExpired' }));
});

it('has a gap on every route where the broker came back without its tail, and lists again', async () => {
  await reader.stop();
  const comeBack = await kafka.snapshot();
  const window = await makePods('broker');
  const witness = await startReader(await newDatabase());
  await becomesComplete(witness, window, ['broker-stays', 'broker-goes']);
  await witness.stop();

  await comeBack();
  reader = await startReader();
  await eventually(async () => expect(reasonsOf(await reader.get('/coverage'))).toContain('LogExpired'));
  await recovers(reader, ['broker-stays']);
  expect(namesIn(await reader.get('/pods'))).not.toContain('broker-goes');

  const visited = await walkWindow(reader, window);
  expect(verdicts(visited)).toEqual(everywhere(visited, expect.stringContaining('LogExpired')));
});

it('fills an empty database from a topic that has expired, with no gap for the database that has it all', async () => {
  const since = now();
  await becomesComplete(reader, { since, until: since });
  const log = await KafkaLog.open(kafka.options(TOPIC));
  const partitions = await log.client.admin.fetchTopicOffsets(TOPIC);
  const until = now();
  await becomesComplete(reader, { since, until });
  await log.client.admin.deleteTopicRecords({ topic: TOPIC, partitions }).finally(() => log.close());

  const refilled = await startReader(await newDatabase());
  await recovers(refilled, ['member', 'broker-stays']);
  expect(reasonsOf(await refilled.get(`/coverage?since=${since}&until=${until}`))).toEqual(['LogExpired']);
  await becomesComplete(reader, { since, until: now() });
});
