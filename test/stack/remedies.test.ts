import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import type { Explanation } from '../../libs/domain/explanation/responses.js';
import { storedObservations } from '../../libs/eventstore/observations.js';
import { historiesOf } from '../../libs/projections/objects/read.js';
import { isolatedEnv, startServer, type TestServer } from '../support/cli.js';
import { handlersOf } from '../support/handlers.js';
import { importFiles } from '../support/import.js';
import { openTestStore } from '../support/store.js';
import { eventually } from '../support/wait.js';
import { CANARY, type KubeObject, POOL_LABEL } from './kube.js';
import { Kubelets } from './kubelets.js';
import { podObject } from './objects.js';
import { APPLY, CASES, type Scene, TAINTED } from './remedy-cases.js';
import { type ControlPlane, startControlPlane } from './services/control-plane.js';
import { LOOPBACK } from './services/process.js';
import { installKubectl } from './services/tools.js';

const NO_LICENCE = 'node(s) had no licence';
const lax = { schedulerName: 'lax' };
const licensed = { labels: { licensed: 'yes' } };

/** Where the scheduler's filters are not the usual ones: `lax` ignores taints, and the extender wants a licence. */
const UNUSUAL = {
  'lax-waits': { nodes: [TAINTED], tenants: [{ cpu: '4' }], pod: { spec: lax } },
  'lax-is-bound': { nodes: [TAINTED], pod: { spec: lax } },
  'extended-alone': { nodes: [{}], pod: licensed },
  'extended-and-full': { nodes: [{}, {}], tenants: [{ cpu: '4' }], pod: licensed },
} satisfies Record<string, Scene>;

const REMEDIED = CASES.map((each) => ({ ...each, name: `${each.cause}-${each.remedy}`.toLowerCase() }));
const SCENES: [string, Scene][] = [
  ...REMEDIED.map((each): [string, Scene] => [each.name, each]),
  ...Object.entries(UNUSUAL),
];

const extender = createServer(async (request, response) => {
  const { Pod, NodeNames } = (await json(request)) as KubeObject;
  const refusal = {
    NodeNames: [],
    FailedNodes: Object.fromEntries(NodeNames.map((name: string) => [name, NO_LICENCE])),
  };
  response.end(JSON.stringify(Pod.metadata.labels?.licensed ? refusal : { NodeNames }));
});

let plane: ControlPlane;
let kubelets: Kubelets;
let server: TestServer;
let dump: string;
const pods = new Map<string, KubeObject>();
const explained = new Map<string, Explanation>();

async function furnish([name, { nodes, tenants = [], claim }]: [string, Scene]): Promise<void> {
  const { kube } = plane;
  await kube.createNamespace(name);
  await Promise.all(nodes.map((node, index) => kubelets.join(`${name}-${index}`, { pool: name, ...node })));
  for (const [index, tenant] of tenants.entries())
    await kube.createPod(name, `tenant-${index}`, { ...tenant, spec: { nodeName: `${name}-0` } });
  if (!claim) return;
  const spec = {
    storageClassName: 'none',
    accessModes: ['ReadWriteOnce'],
    resources: { requests: { storage: '1Gi' } },
  };
  await kube.create({ apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: claim }, spec }, name);
}

async function arrive([name, { pod: options }]: [string, Scene]): Promise<void> {
  const nodeSelector = { [POOL_LABEL]: name, ...(options.spec as KubeObject)?.nodeSelector };
  const pod = await plane.kube.createPod(name, 'pod', { ...options, spec: { ...options.spec, nodeSelector } });
  pods.set(name, pod);
  if (!options.gates) await (name === 'lax-is-bound' ? plane.kube.bound(pod) : plane.kube.unschedulable(pod));
}

/** With the command that the manual gives. */
async function saveDump(): Promise<string> {
  const [, ...args] = /^kubectl get \S*deploy.*(?= > )/m.exec(readFileSync('docs/import.md', 'utf8'))![0].split(' ');
  const own = ['--kubeconfig', plane.kubeconfig, '--cache-dir', path.join(plane.directory, 'kubectl')];
  const options = { env: isolatedEnv(), maxBuffer: 2 ** 26 };
  const { stdout } = await promisify(execFile)(await installKubectl(), [...args, ...own], options);
  const file = path.join(plane.directory, 'dump.json');
  writeFileSync(file, stdout);
  return file;
}

beforeAll(async () => {
  await once(extender.listen(0, LOOPBACK), 'listening');
  const urlPrefix = `http://${LOOPBACK}:${(extender.address() as AddressInfo).port}`;
  const config = {
    profiles: [
      { schedulerName: 'default-scheduler' },
      { ...lax, plugins: { multiPoint: { disabled: [{ name: 'TaintToleration' }] } } },
    ],
    extenders: [{ urlPrefix, filterVerb: 'filter', nodeCacheCapable: true, httpTimeout: '60s' }],
  };
  const auditPolicy = path.resolve('deploy/audit-policy.yaml');
  plane = await startControlPlane({ controllers: true, scheduler: { config }, auditLog: true, auditPolicy });
  kubelets = new Kubelets(plane.kube);
  const data = path.join(plane.directory, 'podtrail');
  server = await startServer(['--kubeconfig', plane.kubeconfig, '--data', data, '--mark-interval', '2s']);

  await Promise.all(SCENES.map(furnish));
  // The scheduler's caches have caught up once it has placed a Pod on the last node to join.
  await kubelets.join('last', { pool: 'last' });
  await plane.kube.bound(await plane.kube.createPod('default', 'probe', { pool: 'last' }));
  await Promise.all(SCENES.map(arrive));
  const now = new Date().toISOString();
  dump = await saveDump();
  await eventually(async () => (await server.get(`/coverage?since=${now}&until=${now}`)).complete, { everyMs: 300 });
  for (const [name, { metadata }] of pods) explained.set(name, await server.get(`/pods/${metadata.uid}/explanation`));
});

afterAll(async () => {
  await server?.stop();
  await kubelets?.stop().finally(() => plane.stop());
  extender.close();
});

describe('a remedy', () => {
  it('of every kind is tried', () => {
    expect(new Set(CASES.map(({ remedy }) => remedy))).toEqual(new Set(Object.keys(APPLY)));
  });

  it.concurrent.for(REMEDIED)(
    '$remedy gets a Pod bound that waited as $cause',
    async ({ name, ...wanted }, { expect }) => {
      const { check, cause, remedies } = explained.get(name)!;
      expect([check === 'differs', cause?.kind]).toEqual([false, wanted.cause]);
      expect(remedies.map(({ kind }) => kind)).toContain(wanted.remedy);
      const [remedy, pod] = [remedies.find(({ kind }) => kind === wanted.remedy)!, pods.get(name)];
      const successor = await APPLY[remedy.kind](remedy, { kube: plane.kube, kubelets, pod });
      const { spec } = await plane.kube.bound(successor ?? pod);
      expect(spec.nodeName).toBe(remedy.kind === 'AddNode' ? `${remedy.node}-2` : remedy.node);
    },
  );
});

describe('with other filters than the usual', () => {
  it.each([
    ['lax-waits', /cpu/],
    ['extended-alone', NO_LICENCE],
    ['extended-and-full', NO_LICENCE],
  ])("%s differs, leads with the scheduler's words, and gets no remedy", (name, words) => {
    const { check, differences, cause, remedies, story } = explained.get(name)!;
    expect([check, remedies]).toEqual(['differs', []]);
    expect(differences).not.toEqual([]);
    expect(cause!.message).toMatch(words);
    expect(story.headline).toMatch(words);
    expect(cause!.kind).not.toBe('Tainted');
  });

  it('blames no taint for a Pod that was bound in spite of one', () => {
    const { check, cause, remedies, story } = explained.get('lax-is-bound')!;
    expect([check, cause, remedies]).toEqual(['differs', null, []]);
    expect(story.headline).not.toContain('taint');
  });
});

it('finds the same causes in a dump alone, and who scaled a workload in the audit log alone', async ({
  onTestFinished,
}) => {
  const { kube } = plane;
  const template = podObject('web', { pool: 'last', labels: { app: 'web' } });
  const spec = { replicas: 0, selector: { matchLabels: { app: 'web' } }, template };
  const web = '/apis/apps/v1/namespaces/default/deployments/web';
  await kube
    .as('ada')
    .create({ apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'web' }, spec }, 'default');
  await kube.as('bob').patch(`${web}/scale`, { spec: { replicas: 2 } }, 'merge');
  await kube.as('eve').delete(web);
  const store = await openTestStore();
  onTestFinished(() => store.close());

  await importFiles(store, [dump], 'dump');
  const causes = [];
  for (const { name } of REMEDIED)
    causes.push(
      (await handlersOf(store.db).podExplanation('all', { cluster: 'dump', uid: pods.get(name).metadata.uid })).cause
        ?.kind,
    );
  expect(causes).toEqual(REMEDIED.map(({ cause }) => cause));

  // The API server is still writing, so the last line may be cut short.
  const [log, saved] = [readFileSync(plane.auditLog, 'utf8'), path.join(plane.directory, 'saved.jsonl')];
  writeFileSync(saved, log.slice(0, log.lastIndexOf('\n') + 1));
  await importFiles(store, [saved], 'audit');
  const [history] = await historiesOf(store.db, { cluster: 'audit', type: 'deployment' });
  expect(history!.versions.map(({ change, object, actor }) => [change, object.desired, actor?.user])).toEqual([
    ['created', 0, 'ada'],
    ['spec', 2, 'bob'],
    ['removed', 2, 'eve'],
  ]);
  expect(log).toContain(CANARY);
  expect(
    (await storedObservations(store.db, 'true', [])).filter(({ canonical }) => canonical.includes(CANARY)),
  ).toEqual([]);
});
