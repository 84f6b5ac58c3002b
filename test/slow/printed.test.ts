// What a real kubectl prints of a real cluster, as `why -f` reads it.
import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Kubelets } from '../stack/kubelets.js';
import { podObject } from '../stack/objects.js';
import { type ControlPlane, startControlPlane } from '../stack/services/control-plane.js';
import { installKubectl } from '../stack/services/tools.js';
import { isolatedEnv, runCli } from '../support/cli.js';
import { headlines } from '../support/printed.js';
import { eventually } from '../support/wait.js';

let plane: ControlPlane;
let kubelets: Kubelets;

async function kubectl(command: string): Promise<string> {
  const args = [
    '--kubeconfig',
    plane.kubeconfig,
    '--cache-dir',
    path.join(plane.directory, 'cache'),
    ...command.split(' '),
  ];
  return (await promisify(execFile)(await installKubectl(), args, { env: isolatedEnv() })).stdout;
}

const asking = (cpu: string) => ({ containers: [{ name: 'main', image: 'app', resources: { requests: { cpu } } }] });
const hasEvent = (words: string) =>
  eventually(async () => expect(await kubectl('get events -n shop')).toContain(words));

beforeAll(async () => {
  plane = await startControlPlane({ controllers: true });
  kubelets = new Kubelets(plane.kube);
  const { kube } = plane;
  await kube.createNamespace('shop');
  await kubelets.join('node-a', { cpu: '2' });
  await kube.post('/apis/scheduling.k8s.io/v1/priorityclasses', { metadata: { name: 'high' }, value: 1000 });
  await kube.post('/api/v1/namespaces/shop/pods', podObject('victim', { spec: asking('2') }));
  await hasEvent('assigned shop/victim');
  await kube.post(
    '/api/v1/namespaces/shop/pods',
    podObject('urgent', { spec: { ...asking('2'), priorityClassName: 'high' } }),
  );
  await hasEvent('assigned shop/urgent');
  const template = { ...podObject('web', { spec: asking('500m') }), metadata: { labels: { app: 'web' } } };
  const spec = { selector: { matchLabels: { app: 'web' } }, template };
  await kube.create({ apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'web' }, spec }, 'shop');
  await eventually(async () => expect(await kubectl('get events -n shop')).toMatch(/FailedScheduling +pod\/web-/));
}, 300_000);

afterAll(async () => {
  await kubelets?.stop();
  await plane?.stop();
});

it.each([
  'get events -n shop',
  'get events -A',
  'get events -A -o wide',
  'get events -n shop -o wide --no-headers',
  'get events -n shop --sort-by=.lastTimestamp',
  'get events.events.k8s.io -n shop',
  'events -n shop',
  'events -A',
])('answers from kubectl %s', async (command) => {
  const text = await kubectl(command);
  expect(await headlines(text, 'urgent')).toEqual([
    'shop/urgent was blocked by insufficient cpu, then was bound to node-a.',
  ]);
  expect(await headlines(text, 'victim')).toEqual([expect.stringMatching(/bound to node-a, and then was preempted/)]);
  expect(await headlines(text, 'deploy/web')).toEqual([
    expect.stringMatching(/web-\S+ was blocked by insufficient cpu; no bind/),
  ]);
});

it.each(['describe pods -n shop', 'describe all -n shop'])('answers from kubectl %s', async (command) => {
  const input = await kubectl(command);
  expect(await headlines(input, 'urgent')).toEqual([
    expect.stringMatching(/insufficient cpu, then was bound to node-a/),
  ]);
  const { code, stdout, stderr } = await runCli(['why', 'deploy/web', '-f', '-'], { input });
  expect([code, stderr]).toEqual([0, '']);
  expect(stdout).toMatch(/^shop\/web-\S+ .*pending.*blocked by insufficient cpu[^]*It requests 500m cpu/);
  expect(stdout).not.toMatch(/\d\d:\d\d|20\d\d-/);
});

it.each([
  ['describe pods -n shop', 'cannot be stored'],
  ['events -A', 'cannot be stored'],
  ['describe nodes', 'not of a Pod'],
])('does not import kubectl %s', async (command, words) => {
  const data = path.join(plane.directory, 'podtrail');
  const { code, stderr } = await runCli(['import', '-', '--data', data], { input: await kubectl(command) });
  expect([code, stderr]).toEqual([2, expect.stringContaining(words)]);
  expect(stderr).toContain('-o json');
});
