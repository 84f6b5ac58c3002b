import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { fromMillis } from '../../libs/domain/time.js';
import type { Store } from '../../libs/projections/store.js';
import { scopeOf } from '../../libs/queries/coverage.js';
import { startApi } from '../support/api.js';
import { openTestStore } from '../support/store.js';
import { at, frame, jsonLines, node, pod, slimmed } from '../unit/kube/wire.js';

let store: Store;
let api;
const namespace = (name, metadata = {}) => ({ ...node(name, { metadata }), kind: 'Namespace' });
const older = { creationTimestamp: at('09:00:00') };
const newer = { uid: 'other', resourceVersion: '900', creationTimestamp: at('11:00:00') };
const running = (metadata = {}) => pod('db-0', { metadata, spec: { nodeName: 'n1' } });

async function watch(cluster, objects, until = fromMillis(Date.now() + 3_600_000)) {
  const seen = { at: at('10:00:01.000000'), via: 'watch', by: 'test' } as const;
  const spans = [{ resource: 'pods', state: 'Watched', from: seen.at, to: until }];
  const observations = [
    ...objects.map((each) => slimmed(each, { cluster })),
    { v: 1, type: 'mark', cluster, at: until, spans },
  ];
  await store.write(observations.map((observation) => ({ observation, seen })));
  await store.drain();
}

const send = (objects, query = {}) => api.client().importFile(jsonLines(objects), query);
const podsOf = async (cluster) =>
  Object.fromEntries((await api.queries.pods('all', { cluster })).items.map((each) => [each.uid, each.deletedAt]));

beforeAll(async () => {
  store = await openTestStore();
  api = await startApi(store);
  await watch('prod', [running(), node('n1', { metadata: older }), namespace('shop', older)]);
});
afterAll(async () => {
  await api.close();
  await store.close();
});

describe('a file for a watched cluster', () => {
  it('is refused whole if no cluster is named and it shares no object with the record', async () => {
    await expect(send([pod('stranger')])).rejects.toThrow(/none of it was stored.*--cluster prod/);
    expect(await podsOf('prod')).toEqual({ 'uid-db-0': null });
  });

  it.each([
    ['a newer Pod of the name', running(newer), 'pod shop/db-0'],
    ['a removal', frame(running({ resourceVersion: '900' }), 'DELETED'), 'pod shop/db-0'],
    ['a newer node', node('n1', { metadata: newer }), 'node n1'],
    ['a newer namespace', namespace('shop', newer), 'namespace shop'],
  ])('ends nothing that the collector sees with %s', async (_what, record, name) => {
    await expect(send([record], { cluster: 'prod' })).rejects.toThrow(`the ${name} is gone or replaced`);
    expect(await podsOf('prod')).toEqual({ 'uid-db-0': null });
  });

  it('is taken if it shares a node, or names the cluster', async () => {
    await send([pod('a'), node('n1', { metadata: older })]);
    await send([running({ uid: 'earlier', ...older })], { cluster: 'prod' });
    expect(await podsOf('prod')).toEqual({ 'uid-db-0': null, 'uid-a': null, earlier: at('10:00:00.000000') });
  });

  it('fills in what happened after the collector fell silent', async () => {
    await watch('stopped', [running()], at('10:30:00.000000'));
    await send([frame(running({ resourceVersion: '8' }), 'DELETED'), running(newer)], { cluster: 'stopped' });
    expect(await podsOf('stopped')).toEqual({ 'uid-db-0': expect.any(String), other: null });
  });

  it('ends no watched Pod when it came unchecked, before the watch', async () => {
    const seen = { at: at('12:00:00.000000'), via: 'file', by: 'dump' } as const;
    await store.write([{ observation: slimmed(running(newer), { cluster: 'late' }), seen }]);
    await watch('late', [running()]);
    expect(await podsOf('late')).toEqual({ 'uid-db-0': null, other: null });
  });
});

describe("a cloud's audit log of two clusters", () => {
  const created = (name) => pod('db-0', { metadata: { uid: `uid-${name}` } });
  const entry = (name) =>
    JSON.stringify({
      auditID: name,
      stage: 'ResponseComplete',
      verb: 'create',
      user: { username: 'deployer' },
      objectRef: { resource: 'pods', namespace: 'shop', name: 'db-0' },
      responseStatus: { code: 201 },
      responseObject: created(name),
      requestReceivedTimestamp: at('10:00:00.100000'),
    });
  const eks = (name) => ({
    logGroup: `/aws/eks/${name}/cluster`,
    logEvents: [{ id: '1', timestamp: 1, message: entry(name) }],
  });
  const FORMS = {
    gke: (name) => ({
      insertId: name,
      timestamp: at('10:00:00.100000'),
      resource: { type: 'k8s_cluster', labels: { project_id: 'p', location: 'l', cluster_name: name } },
      protoPayload: {
        methodName: 'io.k8s.core.v1.pods.create',
        resourceName: 'core/v1/namespaces/shop/pods/db-0',
        authenticationInfo: { principalEmail: 'deployer' },
        response: created(name),
      },
    }),
    eks,
    firehose: (name) => ({ data: Buffer.from(JSON.stringify(eks(name))).toString('base64') }),
    aks: (name) => ({
      category: 'kube-audit',
      resourceId: `/SUBSCRIPTIONS/S/PROVIDERS/MICROSOFT.CONTAINERSERVICE/MANAGEDCLUSTERS/${name.toUpperCase()}`,
      properties: { log: entry(name) },
    }),
  };

  it.each(Object.keys(FORMS))('from %s is refused, and either can be taken from it', async (cluster) => {
    const log = ['east', 'west'].map(FORMS[cluster]);
    await expect(send(log, { cluster })).rejects.toThrow(/more than one cluster \(east, west\).*--source-cluster west/);
    await expect(send(log, { cluster, sourceCluster: 'wset' })).rejects.toThrow('one of: east, west');
    await send(log, { cluster, sourceCluster: 'west' });
    expect(await podsOf(cluster)).toEqual({ 'uid-west': null });
  });
});

describe('a question', () => {
  it("about one Pod reads only its own cluster's coverage", async () => {
    await watch('idle', [node('n1')]);
    const { uid } = running().metadata;
    const { names } = await scopeOf(store.db, 'all', { ofPod: uid });
    expect(names).toContain('prod');
    expect(names).not.toContain('idle');
    await expect(api.queries.podTimeline('all', { uid, cluster: 'idle' })).rejects.toThrow(/No Pod with the uid/);
  });
});

it('asks for no grants in a namespace that was deleted, until it is made again', async () => {
  const record = async (object, removed?) => {
    const observation = { ...slimmed(object, { cluster: 'tenants' }), ...(removed && { removed }) };
    await store.write([{ observation, seen: { at: at('10:00:01.000000'), via: 'watch', by: 'test' } }]);
    return api.queries.namespaces('tenants');
  };
  await record(running());
  expect(await record(namespace('shop', older))).toEqual(['shop']);
  expect(await record(namespace('shop', { ...older, resourceVersion: '800' }), true)).toEqual([]);
  expect(await record(namespace('shop', newer))).toEqual(['shop']);
});

it('refuses an upload of a table of Events, and stores nothing of it', async () => {
  const table =
    'LAST SEEN  TYPE  REASON  OBJECT  MESSAGE\n4s  Normal  Scheduled  pod/a  Successfully assigned shop/a to n1\n';
  await expect(api.client().importFile(table, { cluster: 'pasted' })).rejects.toThrow(/cannot be stored.*-o json/);
  expect((await api.queries.clusters('all', {})).items.map(({ name }) => name)).not.toContain('pasted');
});
