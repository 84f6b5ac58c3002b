import kafkajs from 'kafkajs';
import pg from 'pg';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { fromMillis } from '../../libs/domain/time.js';
import { bearer } from '../support/api.js';
import { runCli, startServer, type TestServer } from '../support/cli.js';
import { createDatabase } from '../support/store.js';
import { eventually } from '../support/wait.js';
import { COVERED, everywhere, type Subjects, verdicts, type Visited, walk, type WalkOptions } from '../support/walk.js';
import { createIdleQueues } from './idle-queue.js';
import { startControlPlane } from './services/control-plane.js';
import { startKafka } from './services/kafka.js';
import { startPostgres } from './services/postgres.js';

// Every route that has a coverage, on a real cluster that is recorded through Kafka into Postgres.

const TOPIC = 'coverage';
const RBAC = 'rbac.authorization.k8s.io/v1';
/** These ask about one thing of the tenant's namespace, whatever the filters are. */
const OWN = [
  'pod',
  'podTimeline',
  'podStory',
  'groupTimeline',
  'groupMembers',
  'groupStory',
  'groupExplanation',
  'workloadStory',
];

const [plane, kafka, postgres] = await Promise.all([
  startControlPlane({ users: { ida: ['auditors'] } }),
  startKafka(),
  startPostgres({ durable: false }),
]);
const { kube } = plane;
const { url: databaseUrl } = await createDatabase(postgres.url);
const sql = new pg.Client(databaseUrl);
const auditor = plane.tokenOf('ida');
let api: TestServer;
let projector: TestServer;
let subjects: Subjects;
let tenant: string;

const now = () => fromMillis(Date.now());
const visit = (options: WalkOptions = {}) => walk(api.url, subjects, { token: auditor, ...options });
const having = (reason: string) => expect.stringContaining(reason);
const each = (names: string[], verdict: unknown) => Object.fromEntries(names.map((name) => [name, verdict]));
const patiently = <T>(check: () => Promise<T>) => eventually(check, { everyMs: 500 });

/** This cluster sends no audit log, and the answers that rest on one say so. */
const butForAudit = (visited: Visited[]): Visited[] =>
  visited.map(({ coverage, ...rest }) => {
    const gaps = coverage?.gaps.filter(({ resource }) => resource !== 'audit') ?? [];
    const onlyAudit = gaps.length === 0 && Boolean(coverage?.gaps.length);
    return { ...rest, coverage: coverage && { ...coverage, complete: coverage.complete || onlyAudit, gaps } };
  });

const allComplete = (options?: WalkOptions) =>
  patiently(async () => {
    const visited = butForAudit(await visit(options));
    expect(verdicts(visited)).toEqual(everywhere(visited, 'complete'));
    return visited;
  });

/** Between two transactions: one that stood still would hold locks that an export waits for. */
const freezeProjector = () =>
  eventually(async () => {
    process.kill(projector.pid, 'SIGSTOP');
    const { rowCount } = await sql.query(
      `SELECT FROM pg_stat_activity WHERE datname = current_database() AND xact_start IS NOT NULL AND pid <> pg_backend_pid()`,
    );
    if (rowCount) process.kill(projector.pid, 'SIGCONT');
    return !rowCount;
  });

beforeAll(async () => {
  for (const namespace of ['shop', 'bank']) await kube.createNamespace(namespace);
  await kube.createNode('node-a');
  await createIdleQueues(kube, ['shop']);
  const metadata = { name: 'tenant', namespace: 'shop' };
  await kube.create({ apiVersion: 'v1', kind: 'ServiceAccount', metadata });
  await kube.create({
    apiVersion: RBAC,
    kind: 'Role',
    metadata,
    rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['list'] }],
  });
  const roleRef = { kind: 'Role', name: 'tenant' };
  await kube.create({
    apiVersion: RBAC,
    kind: 'RoleBinding',
    metadata,
    roleRef,
    subjects: [{ kind: 'ServiceAccount', ...metadata }],
  });
  tenant = await kube.serviceAccountToken('shop', 'tenant');

  const shared = ['--database-url', databaseUrl, '--kafka-brokers', kafka.brokers, '--kafka-topic', TOPIC];
  projector = await startServer(['--roles', 'projector', ...shared]);
  const access = ['--auth', 'kubernetes', '--auditor-group', 'auditors'];
  const cluster = ['--kubeconfig', plane.kubeconfig, '--mark-interval', '1s'];
  api = await startServer(['--roles', 'collector,api', ...cluster, ...access, ...shared]);
  await sql.connect();
  // A Pod's creation is rounded down to a second, which must not fall before the recording began.
  const ready = fromMillis(Date.now() + 1000);
  await patiently(async () => (await api.get('/coverage', { headers: bearer(auditor) })).asOf > ready);

  await kube.createGang('shop', 'pickers', 1);
  const ownerReferences = [{ apiVersion: 'batch/v1', kind: 'Job', name: 'pick', uid: 'pick-uid', controller: true }];
  const pod = await kube.bound(
    await kube.createPod('shop', 'pick-0', { group: 'pickers', metadata: { ownerReferences } }),
  );
  await kube.bound(await kube.createPod('bank', 'ledger'));
  const groupId = await patiently(async () => (await api.get('/groups', { headers: bearer(auditor) })).items[0].id);
  subjects = {
    namespace: 'shop',
    uid: pod.metadata.uid,
    groupId,
    node: 'node-a',
    workload: { kind: 'Job', name: 'pick' },
  };
});

afterAll(async () => {
  await Promise.all([api?.stop('SIGKILL'), projector?.stop('SIGKILL'), sql.end()]);
  await Promise.all([plane.stop(), kafka.stop(), postgres.stop()]);
});

it('is complete on every route while the recording is healthy, but not about the future', async () => {
  const visited = await allComplete();
  expect(visited.map(({ name }) => name)).toEqual(expect.arrayContaining([...OWN, 'coverage', 'exportBundle']));
  expect(visited).toHaveLength(COVERED.length);
  const lacking = (await visit()).filter(({ coverage }) => coverage!.gaps.some(({ resource }) => resource === 'audit'));
  expect(lacking.map(({ name }) => name)).toEqual(['findings']);
  const future = await visit({
    filters: { since: '2130-01-01T00:00:00Z', until: '2130-02-01T00:00:00Z' },
    taking: 'since',
  });
  expect(verdicts(future)).toEqual(everywhere(future, having('NotProcessed')));
});

it('is complete on no route while the projector is frozen, and has the Pod when it is again', async () => {
  await freezeProjector();
  const since = now();
  await kube.bound(await kube.createPod('shop', 'meanwhile'));
  // A bind is dated by its Event, which the scheduler makes a moment after it.
  const events = '/api/v1/namespaces/shop/events?fieldSelector=involvedObject.name=meanwhile,reason=Scheduled';
  await eventually(async () => (await kube.get(events)).items.length > 0);
  const window = { filters: { since, until: now() }, taking: 'until' };
  const closed = await visit(window);
  expect(JSON.stringify(closed)).not.toContain('meanwhile');
  expect(verdicts(closed)).toEqual(everywhere(closed, having('NotProcessed')));
  await patiently(async () => {
    const open = await visit();
    // An explanation is about a wait that ended before the freeze.
    expect(verdicts(open)).toEqual(
      everywhere(open, having('NotProcessed'), each(['podExplanation', 'groupExplanation'], 'complete')),
    );
  });
  const { headers } = await fetch(`${api.url}/api/v1/pods?format=csv`, { method: 'HEAD', headers: bearer(auditor) });
  expect([headers.get('podtrail-coverage'), headers.get('podtrail-gaps')]).toEqual(['incomplete', 'NotProcessed']);
  expect(headers.get('podtrail-as-of')! < since).toBe(true);

  process.kill(projector.pid, 'SIGCONT');
  const thawed = await allComplete(window);
  for (const name of ['pods', 'placements', 'exportBundle']) {
    expect(JSON.stringify(thawed.find((one) => one.name === name)!.answer)).toContain('meanwhile');
  }
});

it('is complete for a tenant only on the routes that hide nothing from it', async () => {
  const wide = await visit({ token: tenant });
  const ownOnly = each([...OWN, 'exportBundle'], expect.not.stringContaining('Restricted'));
  expect(verdicts(wide)).toEqual(everywhere(wide, having('Restricted'), { ...ownOnly, rollout: '403' }));

  const [existing, missing] = await Promise.all(
    ['bank', 'nowhere'].map((namespace) => visit({ token: tenant, filters: { namespace }, taking: 'namespace' })),
  );
  const exceptions = { workloadStory: expect.not.stringContaining('Restricted') };
  for (const visited of [existing!, missing!]) {
    expect(verdicts(visited)).toEqual(everywhere(visited, having('Restricted'), exceptions));
    expect(JSON.stringify(visited.map(({ coverage }) => coverage))).not.toContain('NeverRecorded');
  }
  await patiently(async () => {
    const own = butForAudit(await visit({ token: tenant, filters: { namespace: 'shop' }, taking: 'namespace' }));
    expect(verdicts(own)).toEqual(everywhere(own, 'complete', { report: 'Restricted', incidents: 'Restricted' }));
  });
});

it('says on every route that a misspelt namespace was never on record, also among others', async () => {
  const about = async (namespace: string) =>
    (await visit({ filters: { namespace }, taking: 'namespace' })).filter(({ name }) => !OWN.includes(name));
  const [misspelt, listed] = [await about('shpo'), await about('shop,shpo')];
  expect(verdicts(misspelt)).toEqual(everywhere(misspelt, having('NeverRecorded')));
  expect(verdicts(listed)).toEqual(
    everywhere(listed, having('NeverRecorded'), each(['exportBundle', 'report'], '400')),
  );
});

it('is complete on no route while a message is set aside', async () => {
  const client = await kafka.client(TOPIC);
  const producer = client.kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  await producer.connect();
  await producer.send({ topic: TOPIC, messages: [{ value: JSON.stringify({ version: 99 }) }] });
  await Promise.all([producer.disconnect(), client.admin.disconnect()]);
  await eventually(async () => (await sql.query('SELECT FROM set_aside')).rowCount === 1);
  const visited = await visit();
  expect(verdicts(visited)).toEqual(everywhere(visited, having('SetAside')));
  const onStore = ['--database-url', databaseUrl];
  const [id] = (await runCli(['set-aside', 'list', ...onStore])).stdout.split(' ');
  expect((await runCli(['set-aside', 'dismiss', id!, '--reason', 'a stray', ...onStore])).code).toBe(0);
  await allComplete();
});
