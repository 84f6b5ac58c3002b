import { once } from 'node:events';
import { chmodSync, chownSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { type AddressInfo, connect as connectTo } from 'node:net';
import path from 'node:path';
import { pipeline } from 'node:stream';
import pg from 'pg';
import { afterAll, describe, expect, it, onTestFinished } from 'vitest';
import { openDatabase } from '../../libs/db/database.js';
import { connect } from '../../libs/kube/watch/connection.js';
import { allItems, findingsOf } from '../stack/answers.js';
import { makeCertificates } from '../stack/services/certificates.js';
import { startControlPlane } from '../stack/services/control-plane.js';
import { startPgBouncer } from '../stack/services/pgbouncer.js';
import { startPostgres, unprivilegedUser } from '../stack/services/postgres.js';
import { LOOPBACK, scratchDirectory } from '../stack/services/process.js';
import { runCli, startServer, type TestServer } from '../support/cli.js';
import { fixture, WATCH_FILES } from '../support/recordings.js';
import { createDatabase } from '../support/store.js';
import { eventually } from '../support/wait.js';

const AUDIT_TOKEN = 'only-for-tests-and-long-enough';
const scratch = scratchDirectory('connections');
const file = (name: string) => path.join(scratch.path, name);
const certificates = await makeCertificates(scratch.path, `IP:${LOOPBACK},DNS:cluster.invalid`);
writeFileSync(file('chain.crt'), certificates.chain);
writeFileSync(
  file('hba.conf'),
  ['hostnossl all tls_only all reject', 'host all all all trust', 'local all all trust'].join('\n'),
);
chmodSync(scratch.path, 0o777);
const owner = unprivilegedUser();
if (owner) chownSync(certificates.key, owner.uid, owner.gid);

const postgres = await startPostgres({
  durable: false,
  settings: {
    timezone: 'Asia/Kathmandu',
    datestyle: 'German',
    default_transaction_isolation: 'serializable',
    ssl: 'on',
    ssl_cert_file: file('chain.crt'),
    ssl_key_file: certificates.key,
    hba_file: file('hba.conf'),
    unix_socket_directories: scratch.path,
  },
});
afterAll(() => postgres.stop().finally(() => scratch.remove()));

async function sessionOf(url: string): Promise<pg.Client> {
  const client = new pg.Client(url);
  await client.connect();
  onTestFinished(() => client.end());
  return client;
}

async function serve(url: string, ...flags: string[]): Promise<TestServer> {
  const server = await startServer(['--no-watch', '--database-url', url, ...flags]);
  onTestFinished(() => server.stop('SIGKILL'));
  return server;
}

async function pooled(url: string, mode: Parameters<typeof startPgBouncer>[1]): Promise<string> {
  const bouncer = await startPgBouncer(postgres.url, mode);
  onTestFinished(() => bouncer.stop());
  return bouncer.through(url);
}

describe('behind PgBouncer', () => {
  const recordings = [...WATCH_FILES, 'audit.jsonl'].map(fixture);
  const recordAt = async (url: string) => {
    const store = ['--database-url', url, '--data', file('keys')];
    expect(await runCli(['import', ...recordings, '--cluster', 'c', ...store])).toMatchObject({ code: 0, stderr: '' });
    const server = await serve(url, '--data', file('keys'));
    const lists = await Promise.all([allItems(server, '/pods'), allItems(server, '/entries'), findingsOf(server)]);
    return { store, lists };
  };
  let direct: ReturnType<typeof recordAt> | undefined;

  it.each(['session', 'transaction'] as const)(
    'gives the same record in %s mode, and leaves no trace',
    async (mode) => {
      direct ??= recordAt((await createDatabase(postgres.url)).url);
      const { lists: expected } = await direct;
      const url = await pooled((await createDatabase(postgres.url)).url, mode);
      const { store, lists } = await recordAt(url);
      expect(lists[1]!.length).toBeGreaterThan(50);
      expect(lists).toEqual(expected);
      for (const command of ['rebuild', 'verify'])
        expect(await runCli([command, ...store]), command).toMatchObject({ code: 0 });

      const db = await openDatabase({ databaseUrl: url });
      onTestFinished(() => db.close());
      const names = ['timezone', 'statement_timeout', 'transaction_isolation'];
      const settings = `SELECT concat_ws(', ', ${names.map((name) => `current_setting('${name}')`).join(', ')}) AS all`;
      await expect(db.query('SELECT 1 / 0')).rejects.toThrow('division by zero');
      expect(await db.query(settings)).toEqual([{ all: 'UTC, 1min, read committed' }]);
      const inSnapshot = await db.transaction((tx) => tx.query(settings), { snapshot: true });
      expect(inSnapshot).toEqual([{ all: 'UTC, 1min, repeatable read' }]);
      const neighbour = await sessionOf(url);
      for (let turn = 0; turn < 20; turn++)
        expect((await neighbour.query(settings)).rows).toEqual([{ all: 'Asia/Kathmandu, 0, serializable' }]);
    },
  );

  it('refuses statement mode, and says which to use', async () => {
    const databaseUrl = await pooled(postgres.url, 'statement');
    await expect(openDatabase({ databaseUrl })).rejects.toThrow('transaction or session mode');
  });
});

describe("a database's URL", () => {
  const { port } = new URL(postgres.url);
  async function protection(databaseUrl: string, environment = {}) {
    const warnings: string[] = [];
    const db = await openDatabase({ databaseUrl, environment, onWarning: (message) => warnings.push(message) });
    const [row] = await db.forQuestions().query('SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()');
    await db.close();
    return [row!.ssl ? 'TLS' : 'plain', ...warnings].join(': ');
  }
  const { root, stranger } = certificates;

  it.each([
    [LOOPBACK, '', /^plain$/],
    [LOOPBACK, 'sslmode=disable', /^plain$/],
    [LOOPBACK, 'sslmode=require', /^TLS: .*certificate is not verified.*sslmode=verify-full/],
    [LOOPBACK, 'sslmode=prefer', /^TLS: .*certificate is not verified/],
    [LOOPBACK, 'sslmode=require&uselibpqcompat=true', /^TLS$/],
    [LOOPBACK, `sslmode=require&sslrootcert=${root}`, /^TLS$/],
    [LOOPBACK, `sslmode=verify-full&sslrootcert=${root}`, /^TLS$/],
    ['localhost', `sslmode=verify-ca&sslrootcert=${root}`, /^TLS: .*name is not checked/],
  ])('connects to %s with "%s"', async (host, query, expected) => {
    expect(await protection(`postgres://postgres@${host}:${port}/postgres?${query}`)).toMatch(expected);
  });

  it.each([
    [LOOPBACK, 'sslmode=verify-full'],
    [LOOPBACK, 'sslmode=verify-ca'],
    [LOOPBACK, 'ssl=true'],
    [LOOPBACK, `sslmode=require&sslrootcert=${stranger}`],
    ['localhost', `sslmode=verify-full&sslrootcert=${root}`],
  ])('refuses %s with "%s"', async (host, query) => {
    await expect(protection(`postgres://postgres@${host}:${port}/postgres?${query}`)).rejects.toThrow(/sslrootcert=/);
  });

  it('takes its mode from the environment, and turns to TLS if the server insists', async () => {
    expect(await protection(postgres.url, { PGSSLMODE: 'verify-full', PGSSLROOTCERT: root })).toBe('TLS');
    await (await sessionOf(postgres.url)).query('CREATE ROLE tls_only LOGIN SUPERUSER');
    expect(await protection(`postgres://tls_only@${LOOPBACK}:${port}/postgres`)).toMatch(/^TLS: .*not verified/);
  });

  it('does without TLS only if the mode allows it', async () => {
    const url = await pooled(postgres.url, 'session');
    await expect(protection(`${url}?sslmode=require`)).rejects.toThrow('does not support SSL');
    expect(await protection(`${url}?sslmode=prefer`)).toContain('is not encrypted');
  });

  it("may name a socket's directory in place of a host", async () => {
    const server = await serve(`postgres://postgres@/postgres?host=${scratch.path}&port=${port}&sslmode=require`);
    expect(server.log()).toContain('Postgres database postgres');
  });
});

it.each(['direct', 'transaction'] as const)('records beside 30 heavy questions, and cancels them (%s)', async (way) => {
  const { url } = await createDatabase(postgres.url);
  await runCli(['import', fixture('pods.watch.jsonl'), '--cluster', 'c', '--database-url', url]);
  const server = await serve(way === 'direct' ? url : await pooled(url, way), '--audit-token', AUDIT_TOKEN);
  const [blocker, observer] = [await sessionOf(url), await sessionOf(url)];
  const waiting = async () =>
    (await observer.query(`SELECT FROM pg_locks WHERE NOT granted AND relation = 'pods'::regclass`)).rowCount;
  // Every question now lasts as long as the test likes.
  await blocker.query('BEGIN; LOCK pods');
  const hangUp = new AbortController();
  const { signal } = hangUp;
  const refusals: (string | null)[] = [];
  const ask = (route: string, init?: RequestInit) =>
    fetch(`${server.url}${route}`, { ...init, signal }).then(
      ({ status, headers }) => status === 429 && refusals.push(headers.get('retry-after')),
      () => undefined,
    );
  const body = JSON.stringify({ query: '{ pods { items { uid } } }' });
  const asked = [
    ask('/graphql', { method: 'POST', headers: { 'content-type': 'application/json' }, body }),
    ...Array.from({ length: 30 }, () => ask('/api/v1/report?since=2020-01-01T00:00:00Z&until=2020-01-02T00:00:00Z')),
    ...Array.from({ length: 15 }, () => ask('/api/v1/pods')),
  ];
  await eventually(() => expect(refusals).toEqual(Array(26).fill('5')), { limitMs: 30_000 });
  expect(await waiting()).toBe(10);
  // An empty delivery is recorded as a heartbeat, which does not need the locked table.
  const stored = async () => (await observer.query('SELECT FROM observations')).rowCount!;
  const before = await stored();
  await server.get('/audit', {
    method: 'POST',
    headers: { authorization: `Bearer ${AUDIT_TOKEN}` },
    body: JSON.stringify({ kind: 'EventList', apiVersion: 'audit.k8s.io/v1', items: [] }),
    signal: AbortSignal.timeout(15_000),
  });
  expect(await stored()).toBeGreaterThan(before);

  hangUp.abort();
  await Promise.all(asked);
  await eventually(async () => expect(await waiting()).toBe(0), { limitMs: 20_000 });
  await blocker.query('ROLLBACK');
  await Promise.all(Array.from({ length: 12 }, () => server.get('/stats/waits')));
  expect(server.log()).not.toContain('A request failed');
});

it('reaches an API server with an intermediate CA through HTTPS_PROXY, as another user', async () => {
  const apiServerArgs = [`--tls-sni-cert-key=${file('chain.crt')},${certificates.key}:cluster.invalid`];
  const plane = await startControlPlane({ scheduler: false, apiServerArgs });
  onTestFinished(() => plane.stop());
  const proxy = createServer().on('connect', (_request, socket) => {
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, connectTo(Number(new URL(plane.url).port), LOOPBACK), socket, () => undefined);
  });
  await once(proxy.listen(0, LOOPBACK), 'listening');
  onTestFinished(() => void proxy.close());
  const environment = { HTTPS_PROXY: `${LOOPBACK}:${(proxy.address() as AddressInfo).port}` };

  const whoAmI = async (ca: string) => {
    const config = JSON.parse(readFileSync(plane.kubeconfig, 'utf8'));
    config.clusters[0].cluster = { server: 'https://cluster.invalid', 'certificate-authority': ca };
    const as = {
      as: 'zoë',
      'as-uid': '7',
      'as-groups': ['cn=a,ou=b', '運用'],
      'as-user-extra': { 'a.io/B': ['x', 'y'] },
    };
    Object.assign(config.users[0].user, as);
    writeFileSync(file('kubeconfig'), JSON.stringify(config));
    const connection = await connect({ kubeconfig: file('kubeconfig'), environment });
    onTestFinished(() => connection.close());
    const answer = await connection.request('POST', '/apis/authentication.k8s.io/v1/selfsubjectreviews', {
      body: '{}',
    });
    return JSON.parse(Buffer.concat(await answer.toArray()).toString()).status.userInfo;
  };
  expect(await whoAmI(certificates.intermediate)).toEqual({
    username: 'zoë',
    uid: '7',
    groups: ['cn=a,ou=b', '運用', 'system:authenticated'],
    extra: { 'a.io/B': ['x', 'y'] },
  });
  await expect(whoAmI(certificates.stranger)).rejects.toThrow(/certificate/);
});
