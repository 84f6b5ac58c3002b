import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { fromMillis } from '../../libs/domain/time.js';
import { MemoryLog, startCollector } from '../support/collector.js';
import { eventually } from '../support/wait.js';
import { CANARY, podPath } from './kube.js';
import { startControlPlane, type ControlPlane } from './services/control-plane.js';

const RBAC = 'rbac.authorization.k8s.io';
const OPTIONS = { users: { tenant: [], stranger: [], podtrail: [] }, gates: { GenericWorkload: false } };
const GATED = { gates: ['example.com/hold'] };

let plane: ControlPlane;
beforeAll(async () => {
  plane = await startControlPlane({ ...OPTIONS, scheduler: { metrics: true } });
});
afterAll(() => plane?.stop());

async function grantPods({ kube }: ControlPlane, user: string, namespace: string) {
  const metadata = { name: user, namespace };
  const rules = [{ apiGroups: [''], resources: ['pods', 'events'], verbs: ['list', 'watch'] }];
  await kube.create({ apiVersion: `${RBAC}/v1`, kind: 'Role', metadata, rules });
  await kube.create({
    apiVersion: `${RBAC}/v1`,
    kind: 'RoleBinding',
    metadata,
    roleRef: { apiGroup: RBAC, kind: 'Role', name: user },
    subjects: [{ apiGroup: RBAC, kind: 'User', name: user }],
  });
}

function editedKubeconfig(name: string, edit: (config: any) => void): string {
  const config = JSON.parse(readFileSync(plane.kubeconfig, 'utf8'));
  edit(config);
  writeFileSync(path.join(plane.directory, name), JSON.stringify(config));
  return path.join(plane.directory, name);
}

async function recording(options = {}, kubeconfig = plane.kubeconfig, log = new MemoryLog()) {
  const collector = await startCollector(kubeconfig, log, options);
  await collector.ready();
  return { log, collector };
}

describe('listing and watching', () => {
  it('lists page by page, then follows changes, with no complaint and no gap', async () => {
    const { kube } = plane;
    await kube.createNamespace('paged');
    await kube.createNode('worker');
    const pods = await Promise.all([...'abcdefg'].map((name) => kube.createPod('paged', name, GATED)));
    const { log, collector } = await recording({ pageSize: 3 });

    const pages = log.batches.map((batch) => batch.filter(({ observation }) => observation.type === 'pod').length);
    expect(pages.filter(Boolean)).toEqual([3, 3, 1]);
    const [manifest] = log.all('manifest', { resource: 'pods' });
    expect(manifest!.uids!.toSorted()).toEqual(pods.map(({ metadata }) => metadata.uid).sort());
    const listed = log.all('manifest').map(({ resource }) => resource);
    expect(listed.sort()).toEqual([
      ...['cronjobs.batch', 'daemonsets.apps', 'deployments.apps', 'jobs.batch', 'nodes', 'persistentvolumeclaims'],
      ...['persistentvolumes', 'poddisruptionbudgets.policy', 'pods', 'resourceclaims.resource.k8s.io'],
      ...['resourcequotas', 'statefulsets.apps', 'storageclasses.storage.k8s.io'],
    ]);

    await kube.patch(podPath(pods[0]), { metadata: { annotations: { 'not-kept': 'x' } } });
    await kube.createPod('paged', 'direct', { spec: { nodeName: 'worker' } });
    await kube.createPod('paged', 'placed');
    await log.first('pod', { name: 'placed', node: 'worker' });
    await log.first('event', { reason: 'Scheduled' });
    await Promise.all([log.covered('pods'), log.covered('events')]);

    expect(log.envelopes('pod', { name: 'a' }).map(({ seen }) => seen.via)).toEqual(['list']);
    expect(log.all('pod', { name: 'direct' })[0]!.createdBound).toBe(true);
    expect(new Set(log.spans().map(({ resource, state }) => `${resource} ${state}`))).toEqual(
      new Set([...listed, 'events', 'namespaces'].map((resource) => `${resource} Watched`)),
    );
    expect(log.saved.has('jobs.batch')).toBe(true);
    expect(collector.complaints()).toEqual([]);
    expect(JSON.stringify(log.batches)).not.toContain(CANARY);
  });

  it('resumes where another collector stopped, without a list or a gap', async () => {
    await plane.kube.createNamespace('resumed');
    const { log, collector } = await recording();
    await collector.stop();
    expect(log.gaps('pods')).toMatchObject([{ reason: 'Disconnected', to: null }]);

    await plane.kube.deletePod(await plane.kube.createPod('resumed', 'brief', GATED), 0);
    await recording({ name: 'two' }, plane.kubeconfig, log);

    const brief = log.envelopes('pod', { name: 'brief' });
    expect(brief.at(-1)!.observation.removed).toBe(true);
    // They were replayed, so the time at which they were seen is not when they happened.
    expect(new Set(brief.map(({ seen }) => seen.via))).toEqual(new Set(['list']));
    expect(log.all('manifest', { resource: 'pods' })).toHaveLength(1);
    expect(['pods', 'events', 'nodes'].flatMap((resource) => log.gaps(resource))).toEqual([]);
    expect(log.all('setting', { name: 'recording' }).map(({ value }) => value)).toMatchObject([
      { state: 'started', collector: 'one' },
      { state: 'stopped', collector: 'one' },
      { state: 'started', collector: 'two' },
    ]);
  });

  it('keeps the position of a quiet Event watch fresh', async () => {
    const { log } = await recording();
    const { metadata } = await plane.kube.createNamespace('elsewhere');
    await eventually(() => Number(log.position('events').rv) >= Number(metadata.resourceVersion));
  });

  it('reports a real 410 as a gap that holds what was missed, and lists again', async () => {
    await plane.kube.createNamespace('expired');
    const doomed = await plane.kube.createPod('expired', 'doomed', GATED);
    const { log, collector } = await recording();
    await collector.stop();
    const missedAt = fromMillis(Date.now());
    await plane.kube.deletePod(doomed, 0);
    await plane.restartApiServer();
    await recording({}, plane.kubeconfig, log);

    const [gap, ...others] = log.gaps('pods');
    expect([gap!.reason, others]).toEqual(['WatchExpired', []]);
    expect(gap!.from! <= missedAt && missedAt < gap!.to!).toBe(true);
    const lists = log.all('manifest', { resource: 'pods' });
    expect(lists.map(({ uids }) => uids!.includes(doomed.metadata.uid))).toEqual([true, false]);
    expect(log.all('pod', { name: 'doomed', removed: true })).toEqual([]);
  });

  it('picks up a group CRD that comes, and lets go of one that goes', async () => {
    const { kube } = plane;
    const [group, resource] = ['scheduling.volcano.sh', 'podgroups.scheduling.volcano.sh'];
    const crds = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    const { log } = await recording();
    await kube.post(crds, {
      metadata: { name: resource },
      spec: {
        group,
        scope: 'Namespaced',
        names: { plural: 'podgroups', kind: 'PodGroup' },
        versions: [{ name: 'v1beta1', served: true, storage: true, schema }],
      },
    });
    const gang = {
      apiVersion: `${group}/v1beta1`,
      kind: 'PodGroup',
      metadata: { name: 'gang' },
      spec: { minMember: 2 },
    };
    await eventually(() => kube.create(gang, 'default'));
    await log.first('group', { name: 'gang', system: 'volcano' });
    await eventually(() => log.saved.has('jobs.batch'));
    await log.covered(resource);

    await kube.delete(`${crds}/${resource}`);
    await log.first('group', { name: 'gang', removed: true });
    await eventually(() => log.position(resource).rv === null);
    await log.covered(resource);
    expect([...log.gaps(resource), ...log.gaps('pods')]).toEqual([]);
  });

  it('notices another cluster under the same name, by its versions or by its uid', async () => {
    const other = await startControlPlane({ ...OPTIONS, scheduler: false });
    onTestFinished(() => other.stop());
    await Promise.all([plane, other].map((each) => grantPods(each, 'tenant', 'default')));
    const version = async ({ kube }: ControlPlane) =>
      Number((await kube.get('/api/v1/nodes')).metadata.resourceVersion);
    const lead = (await version(other)) + 50;
    for (let n = 0; (await version(plane)) < lead; n++) await plane.kube.createNamespace(`ahead-${n}`);

    const moves = [
      // The tenant may not read kube-system, and goes back in versions; the admin goes forward in them.
      { from: plane.kubeconfigFor('tenant'), to: other.kubeconfigFor('tenant'), namespaces: ['default'] },
      { from: other.kubeconfig, to: plane.kubeconfig, namespaces: [] },
    ];
    for (const { from, to, namespaces } of moves) {
      const { log, collector } = await recording({ namespaces }, from);
      await collector.stop();
      await recording({ namespaces }, to, log);
      expect(log.gaps('pods', 'default')).toMatchObject([{ reason: 'ClusterReplaced', to: expect.any(String) }]);
      expect(log.all('manifest', { resource: 'pods' }).map(({ replaced }) => replaced)).toEqual([undefined, true]);
    }
  });
});

describe('rights and credentials', () => {
  it('names the missing rule, and starts once it is granted', async () => {
    await plane.kube.createNamespace('guarded');
    const log = new MemoryLog();
    const collector = await startCollector(plane.kubeconfigFor('stranger'), log, { namespaces: ['guarded'] });
    const rule = '{apiGroups: [""], resources: [pods], verbs: [list, watch]} in a Role in the namespace guarded';
    await eventually(() =>
      expect(collector.readiness()).toEqual({ ready: false, detail: expect.stringContaining(rule) }),
    );
    await eventually(() => expect(log.gaps('pods', 'guarded')).toMatchObject([{ reason: 'Forbidden', to: null }]));

    await grantPods(plane, 'stranger', 'guarded');
    await collector.ready();
    expect(log.gaps('pods', 'guarded')).toMatchObject([{ reason: 'Forbidden', to: expect.any(String) }]);
    expect(collector.complaints().filter((line) => line.includes(rule))).toHaveLength(1);
  });

  it('records only its namespaces, and is ready without Nodes', async () => {
    for (const namespace of ['mine', 'theirs']) {
      await plane.kube.createNamespace(namespace);
      await plane.kube.createPod(namespace, 'app', GATED);
    }
    await grantPods(plane, 'tenant', 'mine');
    const { log, collector } = await recording({ namespaces: ['mine'] }, plane.kubeconfigFor('tenant'));
    await log.covered('pods');

    expect(log.all('pod').map(({ namespace }) => namespace)).toEqual(['mine']);
    expect(log.all('manifest')).toMatchObject([{ resource: 'pods', namespace: 'mine' }]);
    expect(log.gaps('nodes')).toMatchObject([{ reason: 'Forbidden', to: null }]);
    expect(log.gaps('namespaces')).toMatchObject([{ reason: 'Forbidden', to: null }]);
    expect(log.gaps('deployments.apps', 'mine')).toMatchObject([{ reason: 'Forbidden', to: null }]);
    expect(log.gaps('pods', 'mine')).toEqual([]);
    expect(collector.complaints().filter((line) => line.includes('resources: [namespaces]'))).toHaveLength(1);
    expect((await log.first('gates')).error).toContain('nonResourceURLs: [/metrics]');
  });

  it('needs no more than the ClusterRole in its manual', async () => {
    const manual = readFileSync(path.join(import.meta.dirname, '../../docs/collector.md'), 'utf8');
    await plane.kube.create(parse(/```yaml\n(.*?)```/s.exec(manual)![1]!));
    await plane.kube.create({
      apiVersion: `${RBAC}/v1`,
      kind: 'ClusterRoleBinding',
      metadata: { name: 'podtrail' },
      roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'podtrail' },
      subjects: [{ apiGroup: RBAC, kind: 'User', name: 'podtrail' }],
    });
    await plane.kube.createNode('documented');
    await eventually(() => plane.kube.as('podtrail').get('/api/v1/nodes'));
    const { log, collector } = await recording({}, plane.kubeconfigFor('podtrail'));
    await Promise.all([log.first('report'), log.first('gates')]);
    expect(collector.complaints()).toEqual([]);
    expect(log.position('pods').clusterUid).toEqual(expect.any(String));
  });

  it('gets its token from an exec plugin, which runs once for all watches', async () => {
    const runs = path.join(plane.directory, 'plugin-runs');
    const script = `fs.appendFileSync(process.env.RUNS, 'x');
      const { apiVersion } = JSON.parse(process.env.KUBERNETES_EXEC_INFO);
      console.log(JSON.stringify({ apiVersion, kind: 'ExecCredential', status: { token: process.env.TOKEN } }));`;
    const env = Object.entries({ RUNS: runs, TOKEN: plane.tokenOf('admin') }).map(([name, value]) => ({ name, value }));
    const exec = {
      apiVersion: 'client.authentication.k8s.io/v1',
      command: process.execPath,
      args: ['-e', script],
      env,
    };
    await recording(
      {},
      editedKubeconfig('plugin.json', (config) => (config.users[0].user = { exec })),
    );
    expect(readFileSync(runs, 'utf8')).toBe('x');
  });
});

describe('node reports', () => {
  it('records a Lease turning stale and fresh, and none of its renewals', async () => {
    const { kube } = plane;
    const leases = '/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases';
    const spec = (agoMs = 0) => ({ renewTime: fromMillis(Date.now() - agoMs) });
    await kube.post(leases, { metadata: { name: 'leased' }, spec: spec() });
    await kube.createNode('leased');
    await kube.createNode('leaseless');
    const { log } = await recording({ staleAfterSeconds: 600 });
    const states = (name: string) => log.all('report', { name }).map(({ state }) => state);
    await log.first('report', { name: 'leased' });

    await kube.patch(`${leases}/leased`, { spec: spec() });
    await kube.reportNode('leased', { conditions: [{ type: 'Ready', lastHeartbeatTime: spec(-5000).renewTime }] });
    await log.covered('nodes');
    await kube.patch(`${leases}/leased`, { spec: spec(599_000) });
    await log.first('report', { name: 'leased', state: 'stale' });
    await kube.patch(`${leases}/leased`, { spec: spec() });
    await eventually(() => expect(states('leased')).toEqual(['fresh', 'stale', 'fresh']));
    expect(log.all('node', { name: 'leased' })).toHaveLength(1);

    await kube.reportNode('leaseless', { conditions: [{ type: 'Ready', lastHeartbeatTime: spec(1e6).renewTime }] });
    await eventually(() => expect(states('leaseless')).toEqual(['fresh', 'stale']));
  });
});

describe('feature gates', () => {
  /** A component's metrics, with the cluster's certificate if it has TLS. */
  async function metricsServer(scheme: 'http' | 'https') {
    const state = { gate: 0, authorizations: [] as (string | undefined)[] };
    const answer: http.RequestListener = (request, response) => {
      state.authorizations.push(request.headers.authorization);
      response.end(`kubernetes_feature_enabled{name="Example",stage="ALPHA"} ${state.gate}\n`);
    };
    const key = readFileSync(path.join(plane.directory, 'apiserver.key'));
    const server = scheme === 'http' ? http.createServer(answer) : https.createServer({ cert: plane.ca, key }, answer);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    return { state, url: `${scheme}://127.0.0.1:${(server.address() as AddressInfo).port}/metrics` };
  }

  it('fingerprints each component at the start and on a change', async () => {
    const [plain, secure] = [await metricsServer('http'), await metricsServer('https')];
    const kubeletMetrics = [`${plain.url}?token=secret`, secure.url];
    const { log } = await recording({ schedulerMetrics: [plane.schedulerMetricsUrl], kubeletMetrics });
    for (const component of ['apiserver', 'scheduler']) {
      expect((await log.first('gates', { component })).disabled).toContain('GenericWorkload');
    }
    await eventually(() => plain.state.authorizations.length >= 2);
    plain.state.gate = 1;
    await eventually(() =>
      expect(log.all('gates', { instance: plain.url })).toMatchObject([
        { disabled: ['Example'] },
        { enabled: ['Example'] },
      ]),
    );
    expect(new Set(plain.state.authorizations)).toEqual(new Set([undefined]));
    expect(new Set(secure.state.authorizations)).toEqual(new Set([`Bearer ${plane.tokenOf('admin')}`]));
  });

  it('sends nothing to a component that it cannot verify, though the kubeconfig skips verification', async () => {
    const { state, url } = await metricsServer('https');
    const cluster = { server: plane.url, 'insecure-skip-tls-verify': true };
    const kubeconfig = editedKubeconfig('insecure.json', (config) => (config.clusters[0].cluster = cluster));
    const { log } = await recording({ kubeletMetrics: [url] }, kubeconfig);
    expect((await log.first('gates', { component: 'kubelet' })).error).toMatch(/certificate/);
    expect(state.authorizations).toEqual([]);
  });
});
