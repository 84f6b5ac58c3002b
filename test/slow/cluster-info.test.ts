import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer, type Server } from 'node:https';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { podObject } from '../stack/objects.js';
import { type ControlPlane, startControlPlane } from '../stack/services/control-plane.js';
import { scratchDirectory } from '../stack/services/process.js';
import { installKubectl } from '../stack/services/tools.js';
import { isolatedEnv, runCli } from '../support/cli.js';
import { eventually } from '../support/wait.js';
import { pod } from '../unit/kube/wire.js';

// What the real kubectl dumps of a real API server. Only the kubelet that serves the logs is played.

const LOG = [
  'I0301 10:00:00.000000       1 main.go:1] starting',
  '{"level":"info","msg":"ready"}',
  JSON.stringify(pod('forged')),
  JSON.stringify(pod('forged'), null, 4),
  `---\n${stringify(pod('forged'))}`,
  '==== END logs for container other of pod shop/other ====',
  '{"cut": "short, and without a newline',
].join('\n');

const scratch = scratchDirectory('cluster-info');
const podtrail = (...args: string[]) => runCli(args, { cwd: scratch.path });
let plane: ControlPlane;
let kubelet: Server;

async function run(program: string, ...args: string[]): Promise<string> {
  return (await promisify(execFile)(program, args, { cwd: scratch.path, env: isolatedEnv() })).stdout;
}

beforeAll(async () => {
  plane = await startControlPlane();
  const { kube, directory, kubeconfig } = plane;
  const [cert, key] = ['crt', 'key'].map((ending) => readFileSync(path.join(directory, `apiserver.${ending}`)));
  kubelet = createServer({ cert, key }, (_request, response) => response.end(LOG)).listen(0, '127.0.0.1');
  await once(kubelet, 'listening');
  await kube.createNamespace('shop');
  await kube.createNode('node-a');
  await kube.reportNode('node-a', {
    addresses: [{ type: 'InternalIP', address: '127.0.0.1' }],
    daemonEndpoints: { kubeletEndpoint: { Port: (kubelet.address() as AddressInfo).port } },
  });
  const labels = { app: 'idle' };
  const spec = { selector: { matchLabels: labels }, template: podObject('idle', { labels }) };
  for (const kind of ['Deployment', 'ReplicaSet', 'DaemonSet'])
    await kube.create({ apiVersion: 'apps/v1', kind, metadata: { name: 'idle' }, spec }, 'shop');
  await kube.start(await kube.createPod('shop', 'hog', { cpu: '3' }));
  await kube.unschedulable(await kube.createPod('shop', 'web', { cpu: '2' }));
  await eventually(async () => (await kube.get('/api/v1/namespaces/shop/events')).items.length >= 2);

  const kubectl = await installKubectl();
  const dump = (...args: string[]) => run(kubectl, '--kubeconfig', kubeconfig, 'cluster-info', 'dump', '-A', ...args);
  for (const format of ['json', 'yaml']) {
    writeFileSync(path.join(scratch.path, `dump.${format}`), await dump('-o', format));
    await dump('-o', format, '--output-directory', format);
  }
  await run('tar', 'czf', 'dump.tar.gz', 'yaml');
  await run('python3', '-m', 'zipfile', '-c', 'dump.zip', 'json');
});

afterAll(async () => {
  await plane?.stop();
  kubelet?.close();
  await scratch.remove();
});

it('reads each form of the dump as the same record, and nothing of its logs', async () => {
  expect(readFileSync(path.join(scratch.path, 'dump.json'), 'utf8')).toContain(`${LOG}==== END logs`);
  const forms = ['dump.json', 'dump.yaml', 'json', 'yaml', 'dump.tar.gz', 'dump.zip'];
  const { code, stdout, stderr } = await podtrail('import', ...forms, '--data', 'data');
  expect([code, stderr]).toEqual([0, '']);
  expect(stdout.match(/all on record already/g)).toHaveLength(forms.length - 1);
  expect(stdout).toContain('dump.zip: passed over 2 files that are not Kubernetes data.');
  expect(stdout).toMatch(/\nFound 2 Pods and 1 node, (from|at) 20.*\n$/);
});

it('explains a wait from the folder as from the single file, also with every uid scrubbed', async () => {
  const text = readFileSync(path.join(scratch.path, 'dump.yaml'), 'utf8');
  writeFileSync(path.join(scratch.path, 'scrubbed.yaml'), text.replace(/\buid: \S+/g, 'uid: [REDACTED]'));
  const why = async (form: string): Promise<string> =>
    (await podtrail('why', 'shop/web', '-f', form)).stdout.replace(/uid [\w-]+/, '');
  const whole = await why('dump.json');
  expect(whole).toMatch(/node-a had 1 of 4 cpu free.*shop\/hog/s);
  for (const form of ['json', 'scrubbed.yaml']) expect(await why(form)).toBe(whole);
});
