import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { TOOLS } from '../../apps/api/mcp/tools.js';
import { parametersOf } from '../../apps/api/parse.js';
import { createServer } from '../../apps/api/server.js';
import { CollectorModule } from '../../apps/collector/collector.module.js';
import { readEvents } from '../../libs/client/events.js';
import { type ClusterConnection, connect } from '../../libs/kube/watch/connection.js';
import type { Store } from '../../libs/projections/store.js';
import { story } from '../store/api/story.js';
import {
  answerType,
  type Api,
  argumentsOf,
  BARE,
  bearer,
  everything,
  graphqlSchema,
  operations,
  routeOf,
  startApi,
} from '../support/api.js';
import { askTool, mcpClient } from '../support/mcp.js';
import { lentResources } from '../support/resources.js';
import { openTestStore } from '../support/store.js';
import { eventually } from '../support/wait.js';
import { createIdleQueues } from './idle-queue.js';
import { Kube } from './kube.js';
import { type ControlPlane, startControlPlane } from './services/control-plane.js';

type Query = Record<string, unknown>;

/** Every name of the other tenant holds this word. */
const SECRET = 'hush';
const BANK = 'hush-bank';
const cluster = 'main';
const RBAC = 'rbac.authorization.k8s.io/v1';
const LIST_PODS = { apiGroups: [''], resources: ['pods'], verbs: ['list'] };
/** These refuse a caller who sees only some namespaces. */
const WHOLE_CLUSTER_ROUTES = ['/rollout'];

let plane: ControlPlane;
let kube: Kube;
let store: Store;
let connection: ClusterConnection;
let api: Api;
let tokens: Record<'tenant' | 'viewer' | 'auditor' | 'localAuditor' | 'nobody', string>;
/** By a parameter's name: values that belong to the other tenant, and values that the tenant may ask about. */
let foreign: Record<string, string[]>;
let own: Record<string, unknown[]>;
let preemptorUid: string;
let secrets: string[];

/** Makes a ServiceAccount with one rule, in a namespace or cluster-wide, and gives its token. */
async function account(name: string, rule?: object, namespace?: string): Promise<string> {
  await kube.create({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name } }, 'shop');
  if (rule) {
    const kind = namespace ? 'Role' : 'ClusterRole';
    await kube.create({ apiVersion: RBAC, kind, metadata: { name, namespace }, rules: [rule] });
    const subjects = [{ kind: 'ServiceAccount', name, namespace: 'shop' }];
    await kube.create({
      apiVersion: RBAC,
      kind: `${kind}Binding`,
      metadata: { name, namespace },
      roleRef: { kind, name },
      subjects,
    });
  }
  return kube.serviceAccountToken('shop', name);
}

/** The bank preempts the shop, shares a node with it, runs a gang and bypasses the scheduler. */
async function play() {
  await kube.createPriorityClass('urgent', 1000);
  await kube.createNode('node-a', { pool: 'one' });
  const labels = { team: SECRET };
  const neighbour = await kube.start(await kube.createPod('shop', 'neighbour', { priorityClass: 'urgent' }));
  const victim = await kube.start(await kube.createPod('shop', 'cart', { cpu: '3' }));
  const preemptor = await kube.createPod(BANK, 'hush-ledger', { cpu: '3', priorityClass: 'urgent', labels });
  await kube.reap(victim);
  await kube.start(preemptor);
  for (const [namespace, gang] of [
    ['shop', 'pickers'],
    [BANK, 'hush-gang'],
  ]) {
    await kube.createGang(namespace, gang, 1);
    await kube.start(await kube.createPod(namespace, `${gang}-0`, { group: gang }));
  }
  const ownedBy = (name: string) => ({
    ownerReferences: [{ apiVersion: 'batch/v1', kind: 'Job', name, uid: `${name}-uid`, controller: true }],
  });
  // It names its node, so that the shop has a finding too.
  await kube.createPod('shop', 'restock-0', { metadata: ownedBy('restock'), spec: { nodeName: 'node-a' } });
  const metadata = ownedBy('hush-job');
  const bypasser = await kube.createPod(BANK, 'hush-direct', { labels, metadata, spec: { nodeName: 'node-a' } });
  await kube.unschedulable(
    await kube.createPod(BANK, 'hush-huge', { labels, resources: { 'hush.example/chip': '1' } }),
  );
  return [neighbour, victim, preemptor, bypasser].map((pod) => pod.metadata.uid as string);
}

beforeAll(async () => {
  [plane, store] = await Promise.all([
    startControlPlane({ users: { ida: ['auditors'], ada: ['admins'] } }),
    openTestStore(),
  ]);
  kube = plane.kube;
  for (const namespace of ['shop', BANK]) await kube.createNamespace(namespace);
  await createIdleQueues(kube, ['shop', BANK]);
  tokens = {
    tenant: await account('tenant', LIST_PODS, 'shop'),
    viewer: await account('viewer', { apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list', 'watch'] }),
    auditor: plane.tokenOf('ida'),
    localAuditor: await account('local-auditor', { apiGroups: ['podtrail'], resources: ['records'], verbs: ['audit'] }),
    nobody: await account('nobody'),
  };
  connection = await connect({ kubeconfig: plane.kubeconfig });
  const collector = await createServer({
    ...BARE,
    imports: [CollectorModule.register({ connection, cluster, name: 'test' }), lentResources(store)],
  });
  const roles = { auditorGroups: ['auditors'], adminGroups: ['admins'] };
  api = await startApi(store, { auth: { mode: 'kubernetes', connection, cluster, ...roles } });
  const auditor = api.client(tokens.auditor);
  const [neighbour, victim, preemptor, bypasser] = await play();
  await eventually(async () => {
    await store.drain();
    expect((await auditor.pods({ name: 'hush-huge' })).items[0].blocker).not.toBeNull();
    expect((await auditor.entries({ preemptorUid: preemptor })).items).toHaveLength(1);
    expect((await auditor.queues()).items).toHaveLength(2);
    expect((await auditor.groups({ state: 'Running' })).items).toHaveLength(2);
  }).finally(() => collector.close());
  // Another cluster has a namespace of the tenant's name.
  await api.client(plane.tokenOf('ada')).importFile(story(), { cluster: 'hush-cluster' });

  const about = async (namespace: string, uid: string) => ({
    group: (await auditor.groups({ cluster, namespace })).items[0].id,
    finding: (await auditor.findings({ cluster, namespace })).items[0].id,
    observation: (await auditor.podTimeline({ uid })).entries[0].observations[0],
  });
  const [ours, theirs] = [await about('shop', victim), await about(BANK, bypasser)];
  const byParameter = (uids: string[], namespace: string, names: string[], ids: typeof ours) => ({
    ...Object.fromEntries(['uid', 'podUid', 'pod', 'sharedWith', 'preemptorUid'].map((name) => [name, uids])),
    id: [ids.group, ids.finding, ids.observation],
    group: [ids.group],
    groupId: [ids.group],
    namespace: [namespace],
    tenant: [namespace],
    name: [...names, namespace],
    target: [...uids, ...names.map((name) => `${namespace}/${name}`)],
  });
  foreign = {
    ...byParameter([bypasser], BANK, ['hush-direct', 'hush-gang', 'hush-job'], theirs),
    cluster: ['hush-cluster'],
    namePrefix: ['hush-'],
    owner: ['Job/hush-job'],
    labelSelector: [`team=${SECRET}`],
  };
  own = {
    ...byParameter([victim, neighbour], 'shop', ['node-a', 'cart', 'restock'], ours),
    cluster: [cluster],
    node: ['node-a'],
    kind: ['Job'],
    from: [1],
    feature: ['RestartAllContainersOnContainerExits'],
    since: ['2020-01-01T00:00:00Z'],
    until: ['2100-01-01T00:00:00Z'],
  };
  preemptorUid = preemptor;
  secrets = [SECRET, bypasser, theirs.group, theirs.finding, theirs.observation];
});
afterAll(async () => {
  await api?.close();
  connection?.close();
  await Promise.all([store?.close(), plane?.stop()]);
});

/** Every value for the required parameters, with each optional one in turn. */
function queriesFor({ path, parameters }: any): Query[] {
  const valuesOf = ({ name, schema }: any): unknown[] => [
    ...((schema.items ?? schema).enum ?? own[name] ?? []),
    ...(foreign[name] ?? []),
    ...(foreign[name] === foreign.uid ? [preemptorUid] : []),
  ];
  let bases: Query[] = [{}];
  for (const parameter of parameters.filter((one: any) => one.required)) {
    const values = valuesOf(parameter);
    if (values.length === 0) throw new Error(`Add values for "${parameter.name}" of ${path} to this test.`);
    bases = bases.flatMap((base) => values.map((value) => ({ ...base, [parameter.name]: value })));
  }
  const extras = parameters.flatMap((one: any) =>
    one.required ? [] : valuesOf(one).map((value) => ({ [one.name]: value })),
  );
  // One value that the tenant may ask about must not let in another.
  for (const { name } of parameters.filter((one: any) => one.explode && own[one.name] && foreign[one.name]))
    extras.push({ [name]: [...own[name], ...foreign[name]] });
  // The other cluster makes some questions ambiguous for an auditor.
  return bases.flatMap((base) => [base, ...extras.map((extra: Query) => ({ cluster, ...base, ...extra }))]);
}

/** An answer may repeat what it was asked. */
function leaks(answer: string, query: Query = {}): string[] {
  const sent = Object.values(query)
    .flat()
    .flatMap((value) => [String(value), ...String(value).split('/')]);
  const rest = sent
    .filter((value) => secrets.some((secret) => value.includes(secret)))
    .reduce((text, value) => text.replaceAll(value, ''), answer);
  return secrets.filter((secret) => rest.includes(secret));
}

async function ask(path: string, query: Query, token?: string) {
  const response = await api.get(routeOf(path, query), bearer(token));
  return { status: response.status, text: await response.text() };
}

/** If the query names a thing of the other tenant's, the answer is the same as for one that does not exist. */
async function expectNoTell(query: Query, answerOf: (query: Query) => Promise<string>): Promise<void> {
  const [key, value] = Object.entries(query).find(([key, value]) => foreign[key]?.includes(value as string)) ?? [];
  if (!key) return;
  const real = value as string;
  const unknown = real.replace(/.$/, (last) => (last === '0' ? '1' : '0'));
  const blank = (text: string) =>
    [real, unknown]
      .reduce((rest, sent) => rest.replaceAll(sent.split('/').at(-1)!, 'X'), text)
      .replace(/\d{4}-\d\d-\d\d[T ][\d:.]+/g, 'TIME')
      // A bundle's manifest signs the time of its export.
      .replace(/"manifest":"[^"]*"/, '');
  const answerTo = async (sent: string) => blank(await answerOf({ ...query, [key]: sent }));
  // The stopped collector turns into a gap at some moment, which may fall between two answers.
  const [before, answer, after] = [await answerTo(unknown), await answerTo(real), await answerTo(unknown)];
  expect([before, after], JSON.stringify(query)).toContainEqual(answer);
}

describe.each(operations())('GET $path', (operation) => {
  const { path, operationId: name, 'x-audience': audience } = operation;

  it('gives a tenant nothing of another', async () => {
    const statuses = new Set<number>();
    for (const query of queriesFor(operation)) {
      const { status, text } = await ask(path, query, tokens.tenant);
      statuses.add(status);
      expect(status, text).toBeLessThan(500);
      expect(leaks(text, query), `${routeOf(path, query)}: ${text}`).toEqual([]);
    }
    // Otherwise the parameters above never reached an answer, and nothing was checked.
    const forTenants = ['reader', 'anyone'].includes(audience) && !WHOLE_CLUSTER_ROUTES.includes(path);
    expect([...statuses]).toContain(forTenants ? 200 : 403);
  });

  it("answers about another's things as about things that do not exist", async () => {
    for (const query of queriesFor(operation))
      await expectNoTell(query, async (changed) => {
        const { status, text } = await ask(path, changed, tokens.tenant);
        return `${status} ${text}`;
      });
  });

  if (audience === 'anyone') return;

  it('needs a token', async () => {
    const [query] = queriesFor(operation);
    expect((await ask(path, query)).status).toBe(401);
    expect((await api.graphql(`{ ${name}${argumentsOf(name, query)} { __typename } }`)).status).toBe(401);
  });

  it('gives a tenant nothing of another through any GraphQL field', async () => {
    const paged = operation.parameters.some((parameter: any) => parameter.name === 'limit');
    for (const query of queriesFor(operation).filter(({ format }) => !format)) {
      const asked = argumentsOf(name, { ...query, ...(paged && { limit: 25 }) });
      const answer = await api.graphql(`{ ${name}${asked} ${everything(answerType(name), 2)} }`, {}, tokens.tenant);
      expect(answer.status, JSON.stringify(answer.errors)).toBe(200);
      expect(
        answer.errors?.filter(({ path, extensions }) => path.length > 1 || extensions.status >= 500) ?? [],
      ).toEqual([]);
      expect(leaks(JSON.stringify(answer), query), `${name}${asked}`).toEqual([]);
    }
  });
});

describe.each(TOOLS)('the MCP tool $name', ({ name, parameters }) => {
  const queries = () => queriesFor({ path: `the tool ${name}`, parameters: parametersOf(parameters) });

  it("gives a tenant nothing of another, and answers about another's things as about none", async () => {
    const client = await mcpClient(api.url, tokens.tenant);
    let answered = 0;
    for (const query of queries()) {
      const { text, isError } = await askTool(client, name, query);
      if (!isError) answered += 1;
      expect(text).not.toMatch(/The request failed|Bad value/);
      expect(leaks(text, query), `${JSON.stringify(query)}: ${text}`).toEqual([]);
      // One argument at a time, which keeps this quick.
      if (Object.keys(query).length <= 2)
        await expectNoTell(query, async (changed) => JSON.stringify(await askTool(client, name, changed)));
    }
    await client.close();
    expect(answered).toBeGreaterThan(0);
  });
});

it('has walked every MCP tool, which need a token, and would notice a leak', async () => {
  await expect(mcpClient(api.url)).rejects.toThrow(/401|token/);
  const client = await mcpClient(api.url, tokens.auditor);
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(TOOLS.map(({ name }) => name));
  for (const name of ['pods', 'groups', 'findings', 'report'])
    expect(leaks((await askTool(client, name, { cluster })).text), name).toContain(SECRET);
  const victim = await askTool(client, 'why', { cluster, target: 'shop/cart' });
  expect(leaks(victim.text)).toContain(SECRET);
  await client.close();
});

it('has walked every GraphQL question', () => {
  const walked = operations().filter((operation) => operation['x-audience'] !== 'anyone');
  // It takes a body, so the tests of policies ask it as a tenant.
  const names = [...walked.map(({ operationId }) => operationId), 'check'];
  expect(Object.keys(graphqlSchema.getQueryType()!.getFields())).toEqual(names);
  expect(Object.keys(graphqlSchema.getSubscriptionType()!.getFields())).toEqual(['feed']);
  expect(graphqlSchema.getMutationType()).toBeUndefined();
});

it("gives a tenant nothing of another in a Pod's explanation, or a manifest's", async () => {
  const query = `{ pods(cluster: "${cluster}", limit: 10) { items { explanation(limit: 10) ${everything(answerType('podExplanation'))} } } }`;
  const spec = { containers: [{ name: 'main', resources: { requests: { cpu: '3' } } }] };
  const manifest = JSON.stringify({ kind: 'Pod', metadata: { name: 'new', namespace: 'shop' }, spec });
  const answersTo = async (token: string) => {
    const [nested, fit] = [await api.graphql(query, {}, token), await api.client(token).fit({ cluster, manifest })];
    expect([nested.errors, fit.fits]).toEqual([undefined, false]);
    return [nested, fit].map((answer) => leaks(JSON.stringify(answer)).includes(SECRET));
  };
  expect(await answersTo(tokens.tenant)).toEqual([false, false]);
  expect(await answersTo(tokens.auditor)).toEqual([true, true]);
});

it('would notice a leak: an auditor gets every secret from the same routes', async () => {
  const answers = await Promise.all(
    ['/pods', '/groups', '/entries', '/findings'].map((path) => ask(path, { limit: 1000 }, tokens.auditor)),
  );
  expect(leaks(answers.map(({ text }) => text).join())).toEqual(secrets);
});

/** Written out, so that a new route or a changed role must be decided here too. */
const MAY_POST: Record<string, string[]> = {
  audit: [],
  auditCluster: [],
  fit: ['tenant', 'viewer', 'auditor', 'localAuditor', 'nobody', 'clusterAdmin', 'admin'],
  check: ['tenant', 'viewer', 'auditor', 'localAuditor', 'nobody', 'clusterAdmin', 'admin'],
  attest: ['tenant', 'viewer', 'auditor', 'localAuditor', 'nobody', 'clusterAdmin', 'admin'],
  import: ['clusterAdmin', 'admin'],
  addHold: ['clusterAdmin', 'admin'],
  releaseHold: ['admin'],
  prune: ['admin'],
  erase: ['admin'],
  dismiss: ['admin'],
  rebuild: ['admin'],
  verify: ['auditor', 'admin'],
};

it.each(operations('post'))('POST $path is only for its role', async ({ path, operationId: name }) => {
  const callers = { stranger: undefined, ...tokens, clusterAdmin: plane.tokenOf('admin'), admin: plane.tokenOf('ada') };
  const admitted = [];
  for (const [caller, token] of Object.entries(callers)) {
    // Whoever is admitted gets a 400 for this parameter, and so changes nothing.
    const response = await fetch(`${api.url}/api/v1${path}?colour=red`, { method: 'POST', headers: bearer(token) });
    if (response.status === 400) admitted.push(caller);
    else expect([401, 403, 404]).toContain(response.status);
  }
  expect(admitted).toEqual(MAY_POST[name]);
});

it('keeps holds to the cluster where a role holds, and logs who placed them', async () => {
  const [admin, clusterAdmin] = [api.client(plane.tokenOf('ada')), api.client(plane.tokenOf('admin'))];
  const hold = { kind: 'namespace', target: 'shop' } as const;
  await expect(clusterAdmin.addHold({ ...hold, cluster: 'hush-cluster' })).rejects.toMatchObject({ status: 403 });
  expect(await clusterAdmin.addHold(hold)).toEqual({
    ...hold,
    cluster,
    covers: { pods: 4, groups: 1 },
  });
  await admin.addHold({ ...hold, cluster: 'hush-cluster' });
  expect((await api.client(tokens.localAuditor).holds()).items).toMatchObject([{ cluster }]);
  expect((await api.client(tokens.auditor).holds()).items).toHaveLength(2);
  expect((await admin.accessLog({ question: 'addHold', action: 'write' })).items).toMatchObject([
    { user: 'ada', cluster: 'hush-cluster' },
    { user: 'admin', cluster },
  ]);
});

it("streams a tenant its own entries, with its preemptor's uid and no more", async () => {
  const { items } = await api.client(tokens.tenant).feed({ limit: 1000 });
  const subscription = await api.subscribe(
    `subscription { feed ${everything(graphqlSchema.getType('FeedItem')!, 2)} }`,
    tokens.tenant,
  );
  const streamed = [];
  for await (const item of api.client(tokens.tenant).follow()) if (streamed.push(item) === items.length) break;
  await eventually(() => subscription.items().length === items.length);
  subscription.socket.close();
  expect(streamed).toEqual(items);
  expect(leaks(JSON.stringify([items, subscription.items()]))).toEqual([]);
  expect(subscription.items().find(({ entry }) => entry?.kind === 'Preempted').entry).toMatchObject({
    preemptorUid,
    preemptor: null,
  });
});

it('gives each account what RBAC gives it, in that cluster alone', async () => {
  const seenBy = async (token: string) =>
    [...new Set((await api.client(token).pods()).items.map((pod) => `${pod.cluster}/${pod.namespace}`))].sort();
  expect(await seenBy(tokens.nobody)).toEqual([]);
  expect(await seenBy(tokens.tenant)).toEqual(['main/shop']);
  expect(await seenBy(tokens.viewer)).toEqual([`main/${BANK}`, 'main/shop']);
  expect(await seenBy(tokens.auditor)).toEqual(['hush-cluster/bank', 'hush-cluster/shop', `main/${BANK}`, 'main/shop']);
  await expect(api.client('forged').pods()).rejects.toMatchObject({ status: 401 });
  const { items } = await api.client(tokens.auditor).accessLog({ user: 'system:serviceaccount:shop:nobody' });
  expect(items.filter(({ action }) => action !== 'refused')).toMatchObject([{ action: 'read', question: 'pods' }]);
  expect(items).toContainEqual(expect.objectContaining({ action: 'refused', question: 'prune' }));
});

it('takes a token for the audience podtrail, which the cluster itself refuses, and none for another', async () => {
  const tokenFor = async (audience: string): Promise<string> =>
    (await kube.post('/api/v1/namespaces/shop/serviceaccounts/tenant/token', { spec: { audiences: [audience] } }))
      .status.token;
  const token = await tokenFor('podtrail');
  const { items } = await api.client(token).pods();
  expect(new Set(items.map(({ namespace }) => namespace))).toEqual(new Set(['shop']));
  const holder = new Kube({ url: plane.url, ca: plane.ca, tokens: new Map([['holder', token]]) }, 'holder');
  await expect(holder.get('/api/v1/namespaces/shop/pods')).rejects.toMatchObject({ status: 401 });
  for (const refused of [await tokenFor('vault'), token.slice(0, -8)])
    await expect(api.client(refused).pods()).rejects.toMatchObject({ status: 401 });
});

it("keeps a role from RBAC, and so the cluster's own admin, out of other clusters", async () => {
  const clusterAdmin = api.client(plane.tokenOf('admin'));
  await expect(clusterAdmin.importFile(story(), { cluster: 'hush-cluster' })).rejects.toMatchObject({ status: 403 });
  expect(await clusterAdmin.importFile('')).toMatchObject({ cluster });
  for (const client of [clusterAdmin, api.client(tokens.localAuditor)]) {
    expect((await client.clusters()).items.map(({ name }) => name)).toEqual([cluster]);
    expect((await client.pods({ namespace: BANK })).items).not.toEqual([]);
    await expect(client.accessLog({ cluster: 'hush-cluster' })).rejects.toMatchObject({ status: 403 });
    expect((await client.accessLog({ user: 'ada' })).items).toEqual([]);
    expect((await client.accessLog({ user: 'admin', question: 'import' })).items).toMatchObject([
      { action: 'write' },
      { action: 'refused' },
    ]);
  }
});

it('says which rule its own account lacks', async () => {
  const weak = await connect({ kubeconfig: plane.kubeconfigFor({ token: tokens.nobody }) });
  const other = await startApi(store, { auth: { mode: 'kubernetes', connection: weak, cluster } });
  await expect(other.client(tokens.tenant).pods()).rejects.toThrow(/tokenreviews.*system:auth-delegator/);
  await other.close();
  weak.close();
});

it('lets nobody in, and ends open feeds, while the API server is down', async () => {
  const { body } = await api.get('/feed?cursor=latest', { ...bearer(tokens.tenant), accept: 'text/event-stream' });
  await plane.restartApiServer(async () => {
    let last;
    for await (last of readEvents(body!));
    expect(JSON.parse(last!.data!).status).toBe(503);
    await eventually(async () => (await ask('/pods', {}, tokens.auditor)).status === 503);
  });
  await eventually(async () => (await ask('/pods', {}, tokens.tenant)).status === 200);
});
