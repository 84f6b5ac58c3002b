// The plugin, run by kubectl, against a real API server and what Helm installs on it. Only the kubelet is a stand-in.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, readlinkSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { LEAST, ofKind, SPLIT } from '../stack/deployment.js';
import type { KubeObject } from '../stack/kube.js';
import { type Container, containerOf, startContainer } from '../stack/services/container.js';
import { type ControlPlane, startControlPlane } from '../stack/services/control-plane.js';
import {
  type ForwardingKubelet,
  KUBELET_BY_ADDRESS,
  startForwardingKubelet,
} from '../stack/services/forwarding-kubelet.js';
import { CHART, helm, render } from '../stack/services/helm.js';
import { run } from '../stack/services/install.js';
import { LOOPBACK, scratchDirectory } from '../stack/services/process.js';
import { installKubectl } from '../stack/services/tools.js';
import { CLI, isolatedEnv, runCli, startServer } from '../support/cli.js';
import { eventually } from '../support/wait.js';

const scratch = scratchDirectory('kubectl').path;
const bin = path.join(scratch, 'bin');
const [certificate, key] = [path.join(scratch, 'carol.crt'), path.join(scratch, 'carol.key')];
const manifest = path.join(scratch, 'pod.json');
const RBAC = 'rbac.authorization.k8s.io';
const POD = 'podtrail/podtrail-0:7480';

let plane: ControlPlane;
let kubelet: ForwardingKubelet;
let kubectl: string;

/** Its current context is `shop`. */
function kubeconfigOf(user: string | object, file = path.join(scratch, `kubeconfig-${randomUUID()}`)): string {
  const config = {
    ...JSON.parse(readFileSync(plane.kubeconfig, 'utf8')),
    'current-context': 'shop',
    users: [{ name: 'me', user: typeof user === 'string' ? { token: plane.tokenOf(user) } : user }],
    contexts: ['shop', 'bank'].map((name) => ({ name, context: { cluster: 'test', user: 'me', namespace: name } })),
  };
  writeFileSync(file, JSON.stringify(config));
  return file;
}

/** The user's kubeconfig is `~/.kube/config`, in a home of its own. */
function start(user: string | object, words: string, more: NodeJS.ProcessEnv = {}) {
  const home = path.join(scratch, `home-${randomUUID()}`);
  mkdirSync(path.join(home, '.kube'), { recursive: true });
  kubeconfigOf(user, path.join(home, '.kube', 'config'));
  const env = isolatedEnv({ PATH: `${bin}${path.delimiter}${process.env.PATH}`, HOME: home, ...more });
  const child = spawn(kubectl, ['podtrail', ...words.split(' ')], { env });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const)
    child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  return { child, output, ended: once(child, 'close').then(([code]) => ({ code, home, ...output })) };
}

const plugin = (...args: Parameters<typeof start>) => start(...args).ended;

/** An assistant's session with `kubectl podtrail mcp`, which must end by itself. `between` runs between two calls. */
async function assistant(user: string, calls: [name: string, given: object][], between?: () => Promise<unknown>) {
  const { child, output, ended } = start(user, 'mcp');
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const send = (message: object) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const ask = async (method: string, params: object) => {
    send({ id: randomUUID(), method, params });
    const { value } = await lines.next();
    expect(value, output.stderr).toBeDefined();
    return JSON.parse(value).result;
  };
  const texts: string[] = [];
  try {
    const clientInfo = { name: 'test', version: '1' };
    await ask('initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo });
    send({ method: 'notifications/initialized' });
    for (const [name, given] of calls) {
      if (texts.length > 0) await between?.();
      texts.push((await ask('tools/call', { name, arguments: given })).content[0].text);
    }
  } finally {
    child.stdin.end();
  }
  expect(await ended).toMatchObject({ code: 0 });
  return texts;
}

async function grant(group: string, resources: string[], namespace?: string): Promise<void> {
  const kind = namespace ? 'Role' : 'ClusterRole';
  const common = { apiVersion: `${RBAC}/v1`, metadata: { name: group, namespace } };
  await plane.kube.create({ ...common, kind, rules: [{ apiGroups: [''], resources, verbs: ['list'] }] });
  const roleRef = { apiGroup: RBAC, kind, name: group };
  await plane.kube.create({ ...common, kind: `${kind}Binding`, roleRef, subjects: [{ kind: 'Group', name: group }] });
}

const release = (verb: string, namespace: string, values: object) =>
  helm([verb, 'podtrail', CHART, '-n', namespace, '--kubeconfig', plane.kubeconfig], values);

async function mayForward(namespace: string, name: string): Promise<boolean> {
  const resourceAttributes = { namespace, name, verb: 'create', resource: 'pods', subresource: 'portforward' };
  const review = { spec: { resourceAttributes } };
  return (await plane.kube.as('alice').post('/apis/authorization.k8s.io/v1/selfsubjectaccessreviews', review)).status
    .allowed;
}

beforeAll(async () => {
  mkdirSync(bin);
  symlinkSync(CLI, path.join(bin, 'kubectl-podtrail'));
  const subject = ['-subj', '/CN=carol/O=shop-team', '-out', certificate, '-keyout', key];
  await run('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-days', '1', ...subject]);
  const containers = [{ name: 'main', resources: { requests: { cpu: '2' } } }];
  writeFileSync(
    manifest,
    JSON.stringify({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'new' }, spec: { containers } }),
  );
  kubectl = await installKubectl();
  plane = await startControlPlane({
    users: { alice: ['shop-team'], nora: ['shop-team', 'node-readers'] },
    apiServerArgs: [KUBELET_BY_ADDRESS, `--client-ca-file=${certificate}`],
    auditLog: true,
    auditPolicy: writePolicy(),
  });
  const { kube } = plane;
  kubelet = await startForwardingKubelet(plane, 'system');
  await Promise.all([kube.createNode('node-a'), ...['shop', 'bank', 'podtrail'].map((n) => kube.createNamespace(n))]);
  await grant('shop-team', ['pods', 'events'], 'shop');
  await grant('node-readers', ['nodes']);
  await kube.start(await kube.createPod('bank', 'vault', { cpu: '3' }));
  await kube.unschedulable(await kube.createPod('shop', 'web-0', { cpu: '2' }));

  // What any tenant can make: the chart's names and labels, and even its ConfigMap, in the tenant's own namespace.
  const labels = { 'app.kubernetes.io/name': 'podtrail', 'app.kubernetes.io/component': 'all-in-one' };
  await kube.createPod('bank', 'podtrail-0', { labels, spec: { nodeName: 'system' } });
  const chart = await render(LEAST);
  for (const copy of [ofKind(chart, 'Service')[0], ofKind(chart, 'ConfigMap')[0]]) {
    const text = JSON.stringify(copy).replace(/default|kube-public/g, 'bank');
    await kube.create(JSON.parse(text));
  }
});

function writePolicy(): string {
  const file = path.join(scratch, 'audit.json');
  const rules = [{ level: 'Metadata', users: ['alice', 'nora'] }, { level: 'None' }];
  writeFileSync(file, JSON.stringify({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules }));
  return file;
}

afterAll(async () => {
  kubelet?.stop();
  await plane?.stop();
});

describe('with no podtrail', () => {
  it('reads the cluster once and gets to the cause, and tells of the lookalike without calling it', async () => {
    const { code, stdout, stderr } = await plugin('admin', 'why web-0');
    expect(stderr).toContain('No podtrail is announced to you in context shop');
    expect(stderr).toContain('Something in namespace bank is labelled podtrail');
    expect(stdout).toMatch(/^shop\/web-0 has been waiting/);
    expect(stdout).toMatch(/Closest .*node-a had 1 of 4 cpu free.*vault/);
    expect(stdout).toContain('agrees with the scheduler');
    expect(stdout).toContain('one reading of the cluster');
    expect(stderr + stdout).not.toMatch(/saved files|Warning/);
    expect([code, kubelet.asked]).toEqual([0, []]);
  });

  it("gives a tenant the scheduler's words, says what it lacked, and only reads and stores nothing", async () => {
    const { code, home, stdout, stderr } = await plugin('alice', 'why web-0');
    expect(stderr).toContain('You may not list events, pods in the whole cluster, so only those in shop were read.');
    expect(stderr).toMatch(/You may not list .*nodes/);
    expect(stdout).toMatch(/^shop\/web-0 has been waiting.*cpu/);
    expect(code).toBe(0);
    const entries = readFileSync(plane.auditLog, 'utf8').trim().split('\n');
    const others = entries.map((line) => JSON.parse(line)).filter(({ verb }) => verb !== 'get' && verb !== 'list');
    expect(new Set(others.map(({ objectRef }) => objectRef.resource))).toEqual(new Set(['selfsubjectrulesreviews']));
    expect(readdirSync(home, { recursive: true }).sort()).toEqual(['.kube', '.kube/config']);
  });

  it('does not take a node for empty because the Pods on it may not be listed', async () => {
    const { stdout, stderr } = await plugin('nora', 'why web-0');
    expect(stdout).toMatch(/^shop\/web-0 has been waiting.*cpu/);
    expect(stdout).not.toMatch(/4 of 4 cpu free|vault/);
    expect(await plugin('nora', `fit ${manifest}`), stderr).toMatchObject({ code: 3 });
  });

  it('never calls a list complete, or empty where it may not look', async () => {
    const { items, coverage } = JSON.parse((await plugin('alice', 'pods -o json')).stdout);
    expect([items.length, coverage.complete]).toEqual([1, false]);
    const refused = await plugin('alice', 'why bank/vault');
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('may not list Pods in namespace bank') });
    expect(await plugin('alice', 'pods -w')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('--watch needs'),
    });
  });

  it("puts no other cluster's name on the context's", async () => {
    const refused = await plugin('alice', 'pods --cluster prod');
    expect(refused).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('is test and not prod') });
  });

  it('answers an assistant, and tells it what could not be listed', async () => {
    const [why, closed] = await assistant('alice', [
      ['why', { target: 'web-0' }],
      ['pods', { namespace: 'bank' }],
    ]);
    expect(why).toMatch(/shop\/web-0 has been waiting[^]*one reading of the cluster/);
    expect(closed).toMatch(/Not seen: .*Pods that you may not list/);
    expect(closed).not.toContain('spelling');
  });

  it('asks a podtrail serve on this machine that records the cluster', async () => {
    const env = { XDG_DATA_HOME: path.join(scratch, 'local') };
    const server = await startServer(['--kubeconfig', plane.kubeconfig], { env });
    const { stdout, stderr } = await plugin('alice', 'pods', env).finally(() => server.stop());
    expect(stdout).toMatch(/^NAMESPACE.*\nshop +web-0 .*\n$/);
    expect(stderr).toMatch(/^[^\n]*podtrail serve on this machine, which is recording a cluster named test/);
    expect(stderr).not.toContain('once');
  });
});

describe('with the chart installed', () => {
  let podtrail: Container;

  const expectStop = async (user: string | object, words: RegExp) => {
    const { code, stdout, stderr } = await plugin(user, 'why web-0');
    expect(stderr).toMatch(words);
    expect([code, stdout]).toEqual([1, '']);
  };

  beforeAll(() => release('install', 'podtrail', LEAST));
  afterAll(() => podtrail?.stop());

  it('says that it is down, and why, until its Pod runs', async () => {
    const { kube } = plane;
    await expectStop('alice', /podtrail is podtrail\/podtrail, but it is down: its Pod podtrail-0 does not exist/);
    const { metadata, spec } = (await kube.get('/apis/apps/v1/namespaces/podtrail/statefulsets/podtrail')).spec
      .template;
    spec.volumes.push({ name: 'data', emptyDir: {} });
    const pods = '/api/v1/namespaces/podtrail/pods';
    await kube.post(pods, { metadata: { ...metadata, name: 'podtrail-0' }, spec: { ...spec, schedulerName: 'none' } });
    await expectStop('alice', /it is down: its Pod podtrail-0 has no node yet/);
    await kube.post(`${pods}/podtrail-0/binding`, { metadata: { name: 'podtrail-0' }, target: { name: 'system' } });
    await expectStop('alice', /it is down: .* is not listening.*--once/);
    expect((await plugin('alice', 'why web-0 --once')).stdout).toContain('one reading of the cluster');
    podtrail = await startContainer(await containerOf(plane, 'podtrail', spec));
    kubelet.ports.set(POD, podtrail.port);
  });

  it("answers a tenant in the context's namespace, as that tenant", async () => {
    const { stdout, stderr } = await eventually(async () => {
      const answer = await plugin('alice', 'why web-0');
      expect(answer.stdout, answer.stderr).toMatch(/^shop\/web-0 has been waiting/);
      return answer;
    });
    expect([stderr, stdout]).toEqual(['', expect.stringContaining('cluster prod')]);
    expect((await plugin('alice', 'pods -A')).stdout).toMatch(/^NAMESPACE.*\nshop +web-0 .*\n$/);
    expect(await plugin('alice', 'why bank/vault')).toMatchObject({ code: 1, stdout: '' });
    expect((await plugin('alice', `fit ${manifest}`)).stdout).toMatch(/^Pod shop\/new would not fit/);
    expect(new Set(kubelet.asked)).toEqual(new Set([POD]));
  });

  it.each([
    ['pods', ['shop']],
    ['pods -A', ['bank', 'podtrail', 'shop']],
    ['pods --context bank', ['bank']],
    ['--context bank -n=podtrail pods', ['podtrail']],
  ])('takes "%s" as kubectl does', async (words, namespaces) => {
    const { items } = JSON.parse((await plugin('admin', `${words} -o json`)).stdout);
    expect([...new Set(items.map(({ namespace }: KubeObject) => namespace))].sort()).toEqual(namespaces);
  });

  it('takes --kubeconfig before KUBECONFIG, and that before ~/.kube/config', async () => {
    const env = { KUBECONFIG: kubeconfigOf('admin') };
    expect((await plugin('alice', 'pods -A', env)).stdout).toContain('vault');
    expect((await plugin('admin', `pods -A --kubeconfig ${kubeconfigOf('alice')}`, env)).stdout).toMatch(
      /^NAMESPACE.*\nshop .*\n$/,
    );
  });

  it("lets a manifest name another namespace than the context's, but not than -n", async () => {
    const file = path.join(scratch, 'bank-pod.json');
    writeFileSync(file, readFileSync(manifest, 'utf8').replace('"name":"new"', '$&,"namespace":"bank"'));
    expect((await plugin('admin', `fit ${file}`)).stdout).toMatch(/^Pod bank\/new would not fit/);
    expect(await plugin('admin', `fit ${file} -n shop`)).toMatchObject({ code: 2 });
  });

  it("keeps PODTRAIL_SERVER's token from the cluster's podtrail", async () => {
    const env = { PODTRAIL_SERVER: `https://${LOOPBACK}:${podtrail.port}`, PODTRAIL_TOKEN: plane.tokenOf('admin') };
    const { stdout, stderr } = await plugin('alice', 'pods -A --context shop', env);
    expect([stdout, stderr]).toEqual([
      expect.stringMatching(/^NAMESPACE.*\nshop .*\n$/),
      expect.stringContaining('not sent'),
    ]);
  });

  it("answers an assistant as the context's user, across a lost connection", async () => {
    const calls: [string, object][] = [
      ['why', { target: 'web-0' }],
      ['pods', {}],
    ];
    const [why, pods] = await assistant('alice', calls, async () => kubelet.hangUp());
    expect(why).toMatch(/shop\/web-0 has been waiting[^]*cluster prod/);
    expect(pods).toContain('web-0');
    expect(pods).not.toContain('vault');
  });

  it("signs in with an exec plugin's token, and runs that plugin once", async () => {
    const apiVersion = 'client.authentication.k8s.io/v1';
    const credential = JSON.stringify({
      apiVersion,
      kind: 'ExecCredential',
      status: { token: plane.tokenOf('alice') },
    });
    const runs = path.join(scratch, 'runs');
    const args = ['-c', 'echo run >> "$1"; echo "$2"', 'sh', runs, credential];
    const { stdout } = await plugin({ exec: { apiVersion, command: 'sh', args, interactiveMode: 'Never' } }, 'pods');
    expect([stdout, readFileSync(runs, 'utf8')]).toEqual([expect.stringContaining('web-0'), 'run\n']);
  });

  it('tells a user with only a client certificate what to do, and that works', async () => {
    const carol = { 'client-certificate': certificate, 'client-key': key };
    await expectStop(carol, /client certificate[^]*PODTRAIL_TOKEN=\$\(kubectl -n shop create token ACCOUNT --audience/);
    await plane.kube.post('/api/v1/namespaces/shop/serviceaccounts', { metadata: { name: 'reader' } });
    await grant('system:serviceaccounts:shop', ['pods'], 'shop');
    const request = { spec: { audiences: ['podtrail'] } };
    const { status } = await plane.kube.post('/api/v1/namespaces/shop/serviceaccounts/reader/token', request);
    expect((await plugin(carol, 'pods', { PODTRAIL_TOKEN: status.token })).stdout).toContain('web-0');
  });

  it('sends no token to a Pod of the right name with another certificate', async () => {
    const heard: unknown[] = [];
    const other = createServer({ cert: readFileSync(certificate), key: readFileSync(key) }, (request, response) => {
      heard.push(request.headers);
      response.end();
    });
    await once(other.listen(0, LOOPBACK), 'listening');
    kubelet.ports.set(POD, (other.address() as AddressInfo).port);
    await expectStop('alice', /does not have the announced certificate.*got no token/).finally(() => {
      kubelet.ports.set(POD, podtrail.port);
      other.close();
    });
    expect(heard).toEqual([]);
  });

  it('opens one Pod to a tenant, in which podtrail listens on one port', async () => {
    expect([await mayForward('podtrail', 'podtrail-0'), await mayForward('podtrail', 'postgres-0')]).toEqual([
      true,
      false,
    ]);
    const alice = plane.kube.as('alice');
    for (const what of ['podtrail/pods/podtrail-0', 'podtrail/secrets/podtrail-own-tls', 'kube-public/configmaps'])
      await expect(alice.get(`/api/v1/namespaces/${what}`)).rejects.toMatchObject({ status: 403 });

    const proc = `/proc/${podtrail.pid}`;
    const open = readdirSync(`${proc}/fd`).map((fd) => readlinkSync(`${proc}/fd/${fd}`));
    const listening = ['tcp', 'tcp6']
      .flatMap((table) => readFileSync(`${proc}/net/${table}`, 'utf8').split('\n'))
      .map((row) => row.trim().split(/\s+/))
      .filter((cells) => cells[3] === '0A' && open.includes(`socket:[${cells[9]}]`));
    expect(listening.map((cells) => parseInt(cells[1]!.split(':')[1]!, 16))).toEqual([podtrail.port]);
  });

  it('watches a list, through a time in which the Pod does not answer', async () => {
    const { child, output, ended } = start('alice', 'pods --watch');
    try {
      await eventually(() => expect(output.stdout).toContain('web-0'));
      const pod = await plane.kube.createPod('shop', 'web-1', { gates: ['example.com/wait'] });
      await eventually(() => expect(output.stdout).toMatch(/web-1 +Pending/));
      kubelet.ports.delete(POD);
      kubelet.hangUp();
      await eventually(() => expect(output.stderr).toContain('it is down'));
      await plane.kube.ungate(pod);
      kubelet.ports.set(POD, podtrail.port);
      await eventually(() => expect(output.stdout).toMatch(/web-1 +Bound/));
    } finally {
      child.kill('SIGINT');
    }
    const { stdout } = await ended;
    expect(stdout.match(/NAMESPACE/g)).toHaveLength(1);
  });

  it('leaves the cluster alone for --server, --data and -f, and plain podtrail has no such flags', async () => {
    const before = kubelet.asked.length;
    const dump = path.join(scratch, 'dump.json');
    writeFileSync(dump, JSON.stringify(await plane.kube.get('/api/v1/namespaces/bank/pods')));
    const data = path.join(scratch, 'data');
    await runCli(['import', dump, '--data', data]);
    const server = await startServer(['--no-watch', '--data', data]);
    try {
      for (const source of [`-f ${dump}`, `--data ${data}`, `--server ${server.url}`])
        expect((await plugin('alice', `why vault ${source}`)).stdout).toMatch(/^bank\/vault[^]*saved files/);
    } finally {
      await server.stop();
    }
    expect(kubelet.asked).toHaveLength(before);
    expect((await runCli(['pods', '--kubeconfig', plane.kubeconfig])).stderr).toContain('unknown option');
  });

  it('says so to a user whom the chart leaves out', async () => {
    await release('upgrade', 'podtrail', { ...LEAST, 'kubectl.groups': ['node-readers'] });
    await eventually(async () => !(await mayForward('podtrail', 'podtrail-0')));
    await expectStop('alice', /podtrail is podtrail\/podtrail, but you may not forward a port.*kubectl\.groups/);
    expect((await plugin('nora', 'pods')).stdout).toContain('web-0');
  });

  it("takes an administrator's own certificate, and checks it if it is given the authority", async () => {
    const { data } = await plane.kube.get('/api/v1/namespaces/podtrail/secrets/podtrail-own-tls');
    for (const [caBundle, code] of [
      [readFileSync(certificate, 'utf8'), 1],
      [atob(data['ca.crt']), 0],
      ['', 0],
    ] as const) {
      await release('upgrade', 'podtrail', { ...LEAST, 'tls.secret': 'own', 'kubectl.caBundle': caBundle });
      expect(await plugin('nora', 'pods')).toMatchObject({ code });
    }
  });

  it('needs no token where nobody signs in, and speaks plain HTTP there', async () => {
    await release('upgrade', 'podtrail', { ...LEAST, 'auth.mode': 'none', 'kubectl.groups': ['shop-team'] });
    await podtrail.stop();
    const { spec } = (await plane.kube.get('/apis/apps/v1/namespaces/podtrail/statefulsets/podtrail')).spec.template;
    spec.volumes.push({ name: 'data', emptyDir: {} });
    podtrail = await startContainer(await containerOf(plane, 'podtrail', spec));
    kubelet.ports.set(POD, podtrail.port);
    const carol = { 'client-certificate': certificate, 'client-key': key };
    await eventually(async () => expect((await plugin(carol, 'pods')).stdout).toContain('web-0'));
  });

  it('asks which of two is meant, and in split mode opens only a Pod that serves the API', async () => {
    await plane.kube.createNamespace('split');
    await release('install', 'split', SPLIT);
    const choices = 'Give --release with one of: podtrail/podtrail, split/podtrail.';
    expect(await plugin('nora', 'pods')).toMatchObject({ code: 2, stderr: expect.stringContaining(choices) });
    expect((await plugin('nora', 'pods --release podtrail/podtrail')).stdout).toContain('web-0');
    expect((await plugin('nora', 'pods --release split/podtrail')).stderr).toContain(
      'podtrail-kubectl-0 does not exist',
    );
    const template = async (at: string) => (await plane.kube.get(`/apis/apps/v1/namespaces/split/${at}`)).spec.template;
    expect((await template('statefulsets/podtrail-kubectl')).spec.containers).toEqual(
      (await template('deployments/podtrail-api')).spec.containers,
    );
    expect(await mayForward('split', 'podtrail-projector-0')).toBe(false);
  });
});

it.each([
  [{}, ['find', 'reach']],
  [{ 'auth.mode': 'none' }, ['find']],
  [{ 'tls.plainHttp': true }, ['find']],
  [{ 'tls.plainHttp': true, 'kubectl.groups': ['dev'] }, ['find', 'reach']],
  [{ 'auth.mode': 'none', namespaces: ['shop'] }, []],
  [{ 'kubectl.enabled': false }, []],
  [{ kubectl: null }, ['find', 'reach']],
  [{ ...SPLIT, 'api.replicas': 0 }, ['find']],
])('with %j, the chart lets users %j', async (values, grants) => {
  const objects = await render({ ...LEAST, ...values });
  const toUsers = ofKind(objects, 'RoleBinding').filter(({ subjects }) => subjects[0].kind === 'Group');
  expect(toUsers.map(({ metadata }) => metadata.name.split(':').at(-1))).toEqual(grants);
  expect(objects.some(({ metadata }) => metadata.namespace === 'kube-public')).toBe(grants.length > 0);
});
