import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import WebSocket from 'ws';
import {
  MAX_AUDIT_BYTES,
  MAX_IDLE_SOCKETS,
  MAX_MCP_BATCH,
  MAX_MCP_BYTES,
  MAX_OPEN_UPLOADS,
  MAX_REFUSALS_PER_SOURCE,
} from '../../../apps/api/limits.js';
import type { OidcAuth } from '../../../apps/api/options.js';
import { readEvents } from '../../../libs/client/events.js';
import type { Store } from '../../../libs/projections/store.js';
import { type Api, bearer, startApi } from '../../support/api.js';
import { handlersOf } from '../../support/handlers.js';
import { askTool, mcpClient } from '../../support/mcp.js';
import { openTestStore } from '../../support/store.js';
import { eventually } from '../../support/wait.js';
import { binding, manyPods, story, uidOf } from './story.js';

const AUDIT_TOKEN = 'audit-token';
const keys = await generateKeyPair('ES256');
const webRoot = mkdtempSync(path.join(tmpdir(), 'podtrail-web-'));
let issuerIsUp = true;
let store: Store;
let api: Api;
let auth: OidcAuth;
let admin: string;
let shopper: string;

const issuer = createServer(async (req, res) => {
  if (!issuerIsUp) return void res.destroy();
  const discovery = { issuer: auth.issuer, jwks_uri: `${auth.issuer}/keys` };
  res.end(JSON.stringify(req.url === '/keys' ? { keys: [await exportJWK(keys.publicKey)] } : discovery));
});

const claims = (sub: string, groups: unknown) => ({
  iss: auth.issuer,
  aud: 'podtrail',
  exp: Date.now() / 1000 + 3600,
  sub,
  groups,
});
const tokenOf = (sub: string, groups: unknown, more = {}, key = keys.privateKey) =>
  new SignJWT({ ...claims(sub, groups), ...more }).setProtectedHeader({ alg: 'ES256' }).sign(key);
const post = (route: string, body: string | Buffer, headers: Record<string, string>, url = api.url) =>
  fetch(`${url}/api/v1${route}`, { method: 'POST', body, headers });

beforeAll(async () => {
  await once(issuer.listen(0, '127.0.0.1'), 'listening');
  auth = {
    mode: 'oidc',
    issuer: `http://127.0.0.1:${(issuer.address() as AddressInfo).port}`,
    audience: 'podtrail',
    grants: [{ group: 'shoppers', cluster: 'main', namespace: 'shop' }],
    auditorGroups: ['auditors'],
    adminGroups: ['admins'],
  };
  mkdirSync(path.join(webRoot, 'assets'));
  writeFileSync(path.join(webRoot, 'index.html'), '<title>page</title>');
  writeFileSync(path.join(webRoot, 'assets/app.js'), 'script');
  store = await openTestStore();
  api = await startApi(store, { auth, auditToken: AUDIT_TOKEN, webRoot });
  [admin, shopper] = await Promise.all([tokenOf('ada', ['admins']), tokenOf('sam', 'shoppers')]);
  for (const cluster of ['main', 'twin']) await api.client(admin).importFile(story(), { cluster });
});
afterAll(async () => {
  await api?.close();
  await store?.close();
  issuer.close();
  rmSync(webRoot, { recursive: true });
});

describe('with OIDC', () => {
  it('tells anyone how to sign in, and a caller who it is', async () => {
    expect(await api.client().info()).toEqual({ version: 'test', auth: 'oidc', demo: false, caller: null });
    expect((await api.client(shopper).info()).caller).toEqual({ user: 'sam', auditor: false, admin: false });
  });

  it('reads the user and the groups from nested claims', async () => {
    const nested = { userClaim: 'https://id.example/me.name', groupsClaim: 'realm_access.roles' };
    const other = await startApi(store, { auth: { ...auth, ...nested } });
    const more = { 'https://id.example/me': { name: 'ada' }, realm_access: { roles: ['auditors'] } };
    const { caller } = await other.client(await tokenOf('1', ['admins'], more)).info();
    await other.close();
    expect(caller).toEqual({ user: 'ada', auditor: true, admin: false });
  });

  it('names a user by an address only if nothing says that it is unverified', async () => {
    const other = await startApi(store, { auth: { ...auth, userClaim: 'email' } });
    const statuses = [];
    for (const verified of [true, 'true', undefined, false, 'false', 'False', 0, null]) {
      const token = await tokenOf('sam', [], { email: 'sam@example.com', email_verified: verified });
      statuses.push((await other.get('/clusters', bearer(token))).status);
    }
    await other.close();
    expect(statuses).toEqual([200, 200, 200, 401, 401, 401, 401, 401]);
  });

  it('shows a tenant its namespace in its cluster, and a stranger nothing', async () => {
    const { items } = await api.client(shopper).pods({ sort: 'name' });
    expect(items.map((pod) => `${pod.cluster}/${pod.namespace}/${pod.name}`)).toEqual([
      'main/shop/cart',
      'main/shop/odd',
    ]);
    expect((await api.client(await tokenOf('nobody', undefined)).pods()).items).toEqual([]);
  });

  it("shows another tenant's preemptor only as a uid", async () => {
    const query = '{ entries(cluster: "main", kind: Preempted) { items { preemptorUid preemptor { name } } } }';
    const entryFor = async (token: string) => (await api.graphql(query, {}, token)).data.entries.items;
    expect(await entryFor(shopper)).toEqual([{ preemptorUid: uidOf('ledger'), preemptor: null }]);
    expect(await entryFor(admin)).toEqual([{ preemptorUid: uidOf('ledger'), preemptor: { name: 'ledger' } }]);
  });

  it('keeps nested fields in the cluster that they came from', async () => {
    const query = `{ podTimeline(cluster: "twin", uid: "${uidOf('cart')}") { entries { pod { cluster } } } }`;
    expect((await api.graphql(query, {}, admin)).data.podTimeline.entries[0]).toEqual({ pod: { cluster: 'twin' } });
  });

  it.each([
    ['missing', async () => undefined],
    ['garbled', async () => 'a.b.c'],
    ['expired', () => tokenOf('ada', ['admins'], { exp: 1 })],
    ['everlasting', () => tokenOf('ada', ['admins'], { exp: undefined })],
    ['for another audience', () => tokenOf('ada', ['admins'], { aud: 'other' })],
    ['from another issuer', () => tokenOf('ada', ['admins'], { iss: 'other' })],
    ['signed by another key', async () => tokenOf('ada', ['admins'], {}, (await generateKeyPair('ES256')).privateKey)],
    ['unsigned', async () => new UnsecuredJWT(claims('ada', ['admins'])).encode()],
    ["the webhook's", async () => AUDIT_TOKEN],
  ])('refuses a token that is %s', async (_why, make) => {
    const token = await make();
    const response = await api.get('/pods', bearer(token));
    expect([response.status, response.headers.get('www-authenticate')]).toEqual([401, 'Bearer realm="podtrail"']);
    expect(await api.graphql('{ pods { nextCursor } }', {}, token)).toMatchObject({
      status: 401,
      data: { pods: null },
    });
    const { messages, socket } = await api.subscribe('subscription { feed { id } }', token);
    await eventually(() => messages.length > 0);
    expect(messages).toMatchObject([{ type: 'error' }]);
    socket.close();
  });

  it('ends a feed when its token runs out', async () => {
    const token = await tokenOf('brief', ['shoppers']);
    const events = readEvents(
      (await api.get('/feed?cursor=latest', { ...bearer(token), accept: 'text/event-stream' })).body!,
    );
    const { messages, items, socket } = await api.subscribe('subscription { feed { id } }', token);
    await Promise.all([events.next(), eventually(() => items().length > 0)]);
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 7_200_000, shouldAdvanceTime: true });
    try {
      let last;
      for await (last of events);
      expect([last?.event, JSON.parse(last!.data!).status]).toEqual(['problem', 401]);
      await eventually(() => messages.some(({ type }) => type === 'error'));
    } finally {
      vi.useRealTimers();
      socket.close();
    }
  });

  it('lets nobody in while the issuer is down, and recovers', async () => {
    const other = await startApi(store, { auth });
    issuerIsUp = false;
    await expect(other.client(admin).pods()).rejects.toMatchObject({ status: 503 });
    issuerIsUp = true;
    expect((await other.client(admin).pods()).items).not.toEqual([]);
    issuerIsUp = false;
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 60_000 });
    const late = await other.get('/pods', bearer(admin)).finally(() => vi.useRealTimers());
    issuerIsUp = true;
    expect(late.status).toBe(503);
    await other.close();
  });

  it('will not trust an issuer without TLS', async () => {
    await expect(startApi(store, { auth: { ...auth, issuer: 'http://issuer.invalid' } })).rejects.toThrow(/https/);
  });
});

describe('the access log', () => {
  it('shows an auditor reads, exports and refusals, whatever the name holds', async () => {
    const token = await tokenOf('eve\0', ['shoppers']);
    await api.client(token).pods({ cluster: 'main', name: 'cart' });
    await (await api.client(token).download('entries', 'csv')).text();
    await api.graphql('{ findings { nextCursor } }', {}, token);
    await expect(api.client(token).accessLog()).rejects.toMatchObject({ status: 403 });
    const auditor = api.client(await tokenOf('aud', ['auditors']));
    await expect(auditor.importFile(story(), { cluster: 'main' })).rejects.toMatchObject({ status: 403 });

    const records = [];
    for await (const record of auditor.each('accessLog', { user: 'eve\uFFFD', limit: 3 })) records.push(record);
    expect(records).toMatchObject([
      { action: 'refused', question: 'accessLog' },
      { action: 'read', question: 'findings' },
      { action: 'export', question: 'entries' },
      {
        action: 'read',
        question: 'pods',
        cluster: 'main',
        address: '127.0.0.1',
        detail: '{"cluster":"main","name":"cart"}',
      },
    ]);
  });

  it('sums up a flood of refusals', async () => {
    const other = await startApi(store, { auth });
    const token = await tokenOf('flood', []);
    for (let count = 0; count < MAX_REFUSALS_PER_SOURCE + 7; count++)
      await (await other.get('/access-log', bearer(token))).text();
    await other.close();
    expect((await handlersOf(store.db).accessLog('all', { user: 'flood' })).items).toHaveLength(
      MAX_REFUSALS_PER_SOURCE,
    );
    expect((await handlersOf(store.db).accessLog('all', { question: '*' })).items.map(({ count }) => count)).toContain(
      7,
    );
  });

  it.each(['UPDATE access_log SET count = 0', 'DELETE FROM access_log', 'TRUNCATE access_log'])(
    'refuses %s',
    async (sql) => {
      await expect(store.db.query(sql)).rejects.toThrow(/append-only/);
    },
  );
});

describe('/mcp', () => {
  const ping = { jsonrpc: '2.0', id: 1, method: 'ping' };
  const send = (body: unknown, headers: Record<string, string> = {}, method = 'POST') =>
    fetch(`${api.url}/mcp`, {
      method,
      body: typeof body === 'string' ? body : JSON.stringify(body),
      headers: {
        'content-type': 'application/json',
        accept: 'application/json, text/event-stream',
        ...bearer(shopper),
        ...headers,
      },
    });

  it("shows a tenant only its own, and logs the queries behind a tool under the caller's name", async () => {
    const client = await mcpClient(api.url, await tokenOf('bot', ['shoppers']));
    const [own, other] = [
      await askTool(client, 'why', { target: 'cart' }),
      await askTool(client, 'why', { target: 'ledger' }),
    ];
    await client.close();
    expect([own.isError, own.text.includes('bank/'), other.isError]).toEqual([false, false, true]);
    expect((await api.client(admin).accessLog({ user: 'bot' })).items).toMatchObject([
      { action: 'read', question: 'lookup', detail: '{"target":"ledger"}' },
      { action: 'read', question: 'podStory', cluster: 'main' },
      { action: 'read', question: 'lookup' },
    ]);
  });

  it('words a mistake as the other routes do, and keeps the cause of a fault to the log', async () => {
    const client = await mcpClient(api.url, shopper);
    const refusal = async (given: Record<string, unknown>) => (await askTool(client, 'pods', given)).data;
    expect(await refusal({ colour: 'red' })).toMatch(/^Unknown parameter "colour"/);
    expect(await refusal({ since: 'soon' })).toMatch(/"since".*such as/);
    expect(await refusal({ since: 'today', until: 'yesterday' })).toMatch(/later than/);
    vi.spyOn(api.queries, 'pods').mockRejectedValueOnce(new Error('bank/ledger'));
    expect(await refusal({})).toBe("The request failed. The server's log has the cause.");
    await client.close();
  });

  it('keeps no subscription open', async () => {
    const _meta = {
      'io.modelcontextprotocol/protocolVersion': '2026-07-28',
      'io.modelcontextprotocol/clientInfo': { name: 'test', version: '1' },
      'io.modelcontextprotocol/clientCapabilities': {},
    };
    const method = 'subscriptions/listen';
    const listen = { ...ping, method, params: { _meta, notifications: { toolsListChanged: true } } };
    const response = await send(listen, { 'mcp-protocol-version': '2026-07-28', 'mcp-method': method });
    expect(await response.text()).toContain('subscriptions/acknowledged');
  });

  it.each([
    ['a ping with no session', () => send(ping), 200],
    ['a bad token, before its body is read', () => send('{', { authorization: 'Bearer forged' }), 401],
    ["another site's page", () => send(ping, { origin: 'http://elsewhere.invalid' }), 403],
    ['what is not JSON', () => send('{'), 400],
    ['a form', () => send(ping, { 'content-type': 'text/plain' }), 415],
    ['a long message', () => send(' '.repeat(MAX_MCP_BYTES + 1)), 413],
    ['a long batch', () => send(Array(MAX_MCP_BATCH + 1).fill(ping)), 413],
    ['a wish for a stream', () => send(undefined, {}, 'GET'), 405],
  ])('answers %s', async (_what, sent, status) => {
    const response = await sent();
    expect([response.status, response.headers.get('cache-control')], await response.text()).toEqual([
      status,
      'no-store',
    ]);
  });
});

describe('the audit webhook', () => {
  const time = new Date().toISOString();
  const list = (...items: unknown[]) => JSON.stringify({ kind: 'EventList', apiVersion: 'audit.k8s.io/v1', items });
  const headers = { ...bearer(AUDIT_TOKEN), 'content-type': 'application/json' };

  it('stores the good entries of a batch before it answers, and records that it is listening', async () => {
    const body = gzipSync(
      list({ ...binding('bad', time), requestReceivedTimestamp: 7, stageTimestamp: 7 }, binding('good', time)),
    );
    const response = await post('/audit?cluster=audited&timeout=30s', body, { ...headers, 'content-encoding': 'gzip' });
    expect(await response.json()).toMatchObject({ cluster: 'audited', observations: 1, problemCount: 1 });
    await store.drain();
    const client = api.client(admin);
    expect((await client.entries({ cluster: 'audited', user: 'mallory' })).items).toMatchObject([
      { kind: 'Bound', podName: 'good' },
    ]);
    const { gaps } = await client.coverage({ cluster: 'audited', resource: 'audit', since: '2020-01-01T00:00:00Z' });
    expect(gaps[0]).toMatchObject({ reason: 'BeforeRecording', to: expect.any(String) });
  });

  it('asks for a batch again if it could not be stored', async () => {
    vi.spyOn(store, 'append').mockRejectedValueOnce(new Error('full'));
    const response = await post('/audit?cluster=audited', list(binding('later', time)), headers);
    expect([response.status, response.headers.has('retry-after')]).toEqual([503, true]);
  });

  it('does not vouch for the time around a batch that it lost', async () => {
    const other = await startApi(store, { auditToken: AUDIT_TOKEN });
    const deliver = (name: string) =>
      post('/audit?cluster=lossy', list(binding(name, new Date().toISOString())), headers, other.url);
    await deliver('first');
    vi.spyOn(store, 'append').mockRejectedValueOnce(new Error('full'));
    const lostAt = new Date().toISOString();
    expect((await deliver('lost')).status).toBe(503);
    await deliver('last');
    await other.close();
    await store.drain();
    const { gaps } = await api.client(admin).coverage({ cluster: 'lossy', resource: 'audit', since: lostAt });
    expect(gaps).toMatchObject([{ reason: 'Disconnected', to: expect.any(String) }]);
  });

  it('takes the cluster from its path', async () => {
    const response = await post('/audit/eu:cluster/prod?timeout=30s', list(), headers);
    expect(await response.json()).toMatchObject({ cluster: 'eu:cluster/prod' });
    expect((await post('/audit/one?cluster=other', list(), headers)).status).toBe(400);
  });

  it('takes its token as a password too, which no other route does', async () => {
    const basic = (password: string) => ({ authorization: `Basic ${btoa(`podtrail:${password}`)}` });
    expect((await post('/audit?cluster=audited', list(), basic(AUDIT_TOKEN))).status).toBe(200);
    expect((await post('/audit?cluster=audited', list(), basic('wrong'))).status).toBe(401);
    expect((await api.get('/pods', basic(admin))).status).toBe(401);
  });

  it('needs its own token in every mode, and is off without one', async () => {
    const [open, off] = await Promise.all([startApi(store, { auditToken: AUDIT_TOKEN }), startApi(store)]);
    expect((await post('/audit', list(), bearer(admin))).status).toBe(401);
    expect((await post('/audit', list(), {}, open.url)).status).toBe(401);
    expect((await post('/audit', list(), headers, off.url)).status).toBe(404);
    await Promise.all([open.close(), off.close()]);
  });

  it('refuses a huge delivery without reading it', async () => {
    const sent = request(`${api.url}/api/v1/audit`, {
      method: 'POST',
      headers: { ...headers, 'content-length': MAX_AUDIT_BYTES + 1 },
    });
    sent.write('{');
    expect((await once(sent, 'response'))[0].statusCode).toBe(413);
    sent.destroy();
  });
});

describe('an import', () => {
  it('names a damaged line and keeps the rest', async () => {
    const receipt = await api.client(admin).importFile(`${manyPods(2, 'kept')}{"type":"ADD`, { cluster: 'damaged' });
    expect(receipt).toMatchObject({ problemCount: 1, problems: [{ line: 3 }] });
    expect((await api.client(admin).pods({ cluster: 'damaged' })).items).toHaveLength(2);
  });

  it('refuses what is no recording, and a cluster that is not clear', async () => {
    await expect(api.client(admin).importFile('hello\n', { cluster: 'x' })).rejects.toMatchObject({ status: 400 });
    await expect(api.client(admin).importFile(story())).rejects.toThrow(/"cluster"/);
  });
});

describe('a full server', () => {
  it('refuses one upload more, until one is given up', async () => {
    const other = await startApi(store);
    const begin = () => {
      const sent = request(`${other.url}/api/v1/import?cluster=main`, { method: 'POST' });
      sent.on('error', () => undefined).write('\n');
      return sent;
    };
    const held = Array.from({ length: MAX_OPEN_UPLOADS + 1 }, begin);
    const [refusal] = await Promise.any(held.map((sent) => once(sent, 'response')));
    expect(refusal.statusCode).toBe(429);
    const status = async () => (await post('/import?cluster=main', '', {}, other.url)).status;
    expect(await status()).toBe(429);
    held.find((sent) => sent !== refusal.req)!.destroy();
    await eventually(async () => (await status()) === 200);
    for (const sent of held) sent.destroy();
    await other.close();
  });

  it('lets a caller subscribe however many sockets never sign in, and closes only those', async () => {
    const other = await startApi(store, { auth });
    const subscribe = async () => {
      const subscription = await other.subscribe('subscription { feed { id } }', shopper);
      await eventually(() => subscription.items().length > 0);
      return subscription.socket;
    };
    const early = await subscribe();
    const idle: WebSocket[] = [];
    while (idle.length < MAX_IDLE_SOCKETS + 5) {
      idle.push(new WebSocket(`${other.url.replace('http', 'ws')}/graphql`, 'graphql-transport-ws'));
      await once(idle.at(-1)!, 'open');
    }
    const late = await subscribe();
    const closed = () => idle.flatMap(({ readyState }, index) => (readyState === WebSocket.OPEN ? [] : index));
    await eventually(() => closed().length >= 6);
    expect([closed(), early.readyState]).toEqual([[0, 1, 2, 3, 4, 5], WebSocket.OPEN]);
    for (const socket of [early, late, ...idle]) socket.terminate();
    await other.close();
  });
});

describe('the page', () => {
  it.each([
    ['/', 200, 'page'],
    ['/nodes/a.example?since=x', 200, 'page'],
    ['/assets/app.js', 200, 'script'],
    ['/assets/gone.js', 404, 'no such route'],
    ['/api/v1/kafka-message.schema.json', 200, 'PodObservation'],
    ['/.well-known/oauth-protected-resource', 404, 'no such route'],
    ['/api/v1/nope', 404, 'no such route'],
  ])('%s is served before sign-in', async (route, status, words) => {
    const response = await fetch(api.url + route);
    expect([response.status, await response.text()]).toEqual([status, expect.stringContaining(words)]);
    expect(response.headers.get('content-security-policy')).toContain("default-src 'none'");
  });

  it('is the only page whose posts and sockets are let in', async () => {
    const from = (origin: string) => post('/import?cluster=main', '', { ...bearer(admin), origin });
    expect((await from('http://elsewhere.invalid')).status).toBe(403);
    expect((await from('null')).status).toBe(403);
    expect((await from(api.url)).status).toBe(200);
    const socket = new WebSocket(`${api.url.replace('http', 'ws')}/graphql`, 'graphql-transport-ws', {
      origin: 'http://elsewhere.invalid',
    });
    await expect(once(socket, 'open')).rejects.toThrow(/403/);
  });
});
