import path from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import type { Incident } from '../../libs/domain/story/responses.js';
import { type KubeObject, POOL_LABEL, type PodOptions } from '../stack/kube.js';
import { Kubelets } from '../stack/kubelets.js';
import { podObject } from '../stack/objects.js';
import { type ControlPlane, startControlPlane } from '../stack/services/control-plane.js';
import { QUICK_NODE_DEATH } from '../stack/services/controllers.js';
import { startServer, type TestServer } from '../support/cli.js';
import { textOf } from '../support/outages.js';
import { eventually } from '../support/wait.js';

const PATIENTLY = { everyMs: 1000 };
const tolerations = ['unreachable', 'not-ready'].map((name) => ({
  key: `node.kubernetes.io/${name}`,
  operator: 'Exists',
  effect: 'NoExecute',
  tolerationSeconds: 3,
}));

let plane: ControlPlane;
let kubelets: Kubelets;
let server: TestServer;

function workload(kind: string, name: string, options: PodOptions): Promise<KubeObject> {
  const spec = { tolerations, terminationGracePeriodSeconds: 2, ...options.spec };
  const template = { ...podObject(name, { ...options, spec }), metadata: { labels: { app: name } } };
  const selector = { matchLabels: { app: name } };
  return plane.kube.create({ apiVersion: 'apps/v1', kind, metadata: { name }, spec: { selector, template } }, 'shop');
}

const allReady = (count: number) =>
  eventually(async () => {
    const { items } = await plane.kube.get('/api/v1/namespaces/shop/pods');
    const running = items.filter(
      (pod: KubeObject) => pod.status.phase === 'Running' && !pod.metadata.deletionTimestamp,
    );
    expect([running.length, items.length]).toEqual([count, count]);
  }, PATIENTLY);

const incidents = async (): Promise<Incident[]> => (await server.get('/incidents')).items;

beforeAll(async () => {
  plane = await startControlPlane({ controllers: { args: QUICK_NODE_DEATH } });
  kubelets = new Kubelets(plane.kube);
  const data = path.join(plane.directory, 'podtrail');
  server = await startServer([
    '--kubeconfig',
    plane.kubeconfig,
    '--data',
    data,
    '--mark-interval',
    '1s',
    '--stuck-after',
    '12s',
  ]);
  await plane.kube.createNamespace('shop');
  await kubelets.join('doomed', { pool: 'main', labels: { legacy: 'yes' } });
  await workload('Deployment', 'web', { pool: 'main' });
  await workload('Deployment', 'billing', { spec: { nodeSelector: { [POOL_LABEL]: 'main', legacy: 'yes' } } });
  await workload('StatefulSet', 'db', { pool: 'main' });
  await allReady(3);
  // If every node is silent, the controller takes that for its own fault, and evicts nothing.
  await kubelets.join('spare', { pool: 'main' });
  kubelets.kill('doomed');
});

afterAll(async () => {
  await server?.stop();
  await kubelets?.stop();
  await plane?.stop();
});

it('raises one finding for all the Pods that are stuck on a dead node', async () => {
  await eventually(async () => {
    expect((await server.get('/findings?kind=StuckTerminating')).items).toMatchObject([
      { node: 'doomed', message: expect.stringContaining('as were 2 other Pods on doomed: node doomed was down') },
    ]);
  }, PATIENTLY);
});

it('tells the death as one story, and as one incident that is not over', async () => {
  await eventually(async () => {
    const text = textOf((await server.get('/nodes/doomed/story')).story);
    expect(text).toMatch(/^Node doomed was down for at least .*3 Pods were displaced/);
    expect(text).toMatch(/Deployment shop\/web lost web-\S+ Its replacement web-\S+ went to spare/);
    expect(text).toMatch(
      /Deployment shop\/billing lost .* because every eligible node was down, and still had no node/,
    );
    expect(text).toMatch(/Stuck: .*shop\/db-0.*no kubelet could confirm/);
    const [incident, ...others] = await incidents();
    expect(others).toEqual([]);
    expect(incident).toMatchObject({ kind: 'NodeDown', title: 'Node doomed was down', to: null });
    expect(incident!.workloads.map(({ name }) => name).sort()).toEqual(['billing', 'db', 'web']);
  }, PATIENTLY);
});

it("ends the incident with the node's return", async () => {
  await kubelets.revive('doomed');
  await allReady(3);
  await eventually(async () => {
    expect(await incidents()).toMatchObject([
      { to: expect.any(String), resolution: expect.stringContaining('Node doomed was ready again') },
    ]);
  }, PATIENTLY);
});
