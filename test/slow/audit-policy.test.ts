import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { startServer, type TestServer } from '../support/cli.js';
import { eventually } from '../support/wait.js';
import { type Kube, type KubeObject, podPath } from '../stack/kube.js';
import { type ControlPlane, startControlPlane } from '../stack/services/control-plane.js';
import { freePort } from '../stack/services/process.js';

// A real API server with the shipped policy, whose webhook has the token in a plain URL.

const AUDIT_TOKEN = 'the-audit-token-of-this-test';
const CLUSTER = 'eu:cluster/prod';
const DEPLOYER = 'system:serviceaccount:ci:deployer';
const PACKER = 'system:serviceaccount:ml:packer';
const JOB_CONTROLLER = 'system:serviceaccount:kube-system:job-controller';
const KUBELET = 'system:node:node-a';

let folder: string;
let plane: ControlPlane;
let server: TestServer;
let kube: Kube;
let since: string;

beforeAll(async () => {
  const port = String(await freePort());
  folder = mkdtempSync(path.join(tmpdir(), 'podtrail-webhook-'));
  const webhook = path.join(folder, 'webhook.json');
  const url = `http://podtrail:${AUDIT_TOKEN}@127.0.0.1:${port}/api/v1/audit/${CLUSTER}`;
  writeFileSync(
    webhook,
    JSON.stringify({
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'podtrail', cluster: { server: url } }],
      contexts: [{ name: 'podtrail', context: { cluster: 'podtrail' } }],
      'current-context': 'podtrail',
    }),
  );
  const users = ['ann', 'bob', DEPLOYER, PACKER, JOB_CONTROLLER, KUBELET];
  plane = await startControlPlane({
    cluster: CLUSTER,
    users: Object.fromEntries(users.map((user) => [user, ['system:masters']])),
    apiServerArgs: [
      `--audit-policy-file=${path.resolve('deploy/audit-policy.yaml')}`,
      `--audit-webhook-config-file=${webhook}`,
      '--audit-webhook-batch-max-wait=250ms',
    ],
  });
  const store = ['--data', path.join(folder, 'data'), '--port', port];
  server = await startServer(
    ['--kubeconfig', plane.kubeconfig, ...store, '--scheduler-user', PACKER, '--mark-interval', '2s'],
    {
      env: { PODTRAIL_AUDIT_TOKEN: AUDIT_TOKEN },
    },
  );
  kube = plane.kube;
  // Nothing has been written yet, so only the API server's lease can show that the log is coming.
  await eventually(async () => (await server.get('/coverage?resource=audit')).complete);
  since = new Date().toISOString();
  await kube.createNamespace('shop');
  await kube.createNode('node-a');
});

afterAll(async () => {
  await server?.stop();
  await plane?.stop();
  rmSync(folder, { recursive: true });
});

it('names who made, bound and deleted a Pod', async () => {
  const pod = await kube.start(await kube.createPod('shop', 'cart'));
  await kube.deletePod(pod);
  await eventually(async () => {
    const { entries } = await server.get(`/pods/${pod.metadata.uid}/timeline?cluster=${CLUSTER}`);
    expect(Object.fromEntries(entries.map(({ kind, actor }: any) => [kind, actor?.user]))).toMatchObject({
      Created: 'admin',
      Bound: 'system:kube-scheduler',
      Terminating: 'admin',
    });
  });
});

it('finds each way round the scheduler, and nothing else', async () => {
  const [ann, spec] = [kube.as('ann'), { nodeName: 'node-a' }];
  const bind = async (binder: Kube, name: string, schedulerName?: string): Promise<KubeObject> => {
    // The real scheduler can find no node for it.
    const pod = await ann.createPod('shop', name, { pool: 'none', spec: { schedulerName } });
    await binder.post(`${podPath(pod)}/binding`, { metadata: { name }, target: { name: 'node-a' } });
    return pod;
  };
  const mirror = { annotations: { 'kubernetes.io/config.mirror': 'a-hash' }, spec };
  const ownerReferences = [{ apiVersion: 'batch/v1', kind: 'Job', name: 'sync', uid: 'made-up', controller: true }];
  const generated = (name: string) => ({ name: undefined, generateName: `${name}.x`, ownerReferences });

  await bind(kube.as(DEPLOYER), 'by-an-account');
  await bind(ann, 'own-name', 'ann');
  const covered = await bind(ann, 'covered-up');
  await kube.report(covered, 'ann', 'Scheduled', 'Successfully assigned shop/covered-up to node-a');
  await kube.as('ann', 'kubelet').createPod('shop', 'false-mirror', mirror);
  await kube.as('ann', 'kube-controller-manager').createPod('shop', '', { metadata: generated('false-owner'), spec });
  await kube.as(JOB_CONTROLLER).createPod('shop', '', { metadata: generated('of-a-job'), spec });
  await kube.kubelet('node-a').createPod('shop', 'true-mirror', mirror);
  await bind(kube.as(PACKER), 'by-a-listed-scheduler');
  await bind(kube.as(DEPLOYER), 'of-another-scheduler', 'other');

  const nameOf = (name: string): string => name.split('.')[0]!;
  await eventually(async () => {
    const binds = (await server.get('/entries?kind=Bound')).items.filter(({ podName }: any) => podName !== 'cart');
    const { items } = await server.get('/findings?kind=SchedulerBypassed');
    const verdicts = binds.map(({ podName, podUid, via, actor }: any) => [
      nameOf(podName),
      [via, actor?.user, items.find((finding: any) => finding.podUid === podUid)?.severity],
    ]);
    expect(Object.fromEntries(verdicts)).toEqual({
      'by-an-account': ['external', DEPLOYER, 'warning'],
      'own-name': ['external', 'ann', 'warning'],
      'covered-up': ['external', 'ann', 'warning'],
      'false-mirror': ['nodeName', 'ann', 'warning'],
      'false-owner': ['nodeName', 'ann', 'warning'],
      'of-a-job': ['nodeName', JOB_CONTROLLER, 'info'],
      'true-mirror': ['nodeName', KUBELET, undefined],
      'by-a-listed-scheduler': ['scheduler', PACKER, undefined],
      'of-another-scheduler': ['unknown', DEPLOYER, undefined],
    });
    // The Event that was meant to hide it has arrived.
    const evidence = binds.find(({ podName }: any) => podName === 'covered-up').observations;
    const records = await Promise.all(evidence.map((id: string) => server.get(`/observations/${id}`)));
    expect(records.map(({ observation }) => observation.type)).toContain('event');
  });
});

it('names who cordoned, tainted and relabelled a node, and who undid that', async () => {
  await kube.createNode('node-b', { labels: { pci: 'true' } });
  const edit = (user: string, patch: object) => kube.as(user).patch('/api/v1/nodes/node-b', patch);
  await edit('ann', { spec: { unschedulable: true } });
  await edit('bob', { spec: { taints: [{ key: 'drain', effect: 'NoSchedule' }] } });
  await edit('ann', { metadata: { labels: { pci: 'false' } } });
  await edit('bob', { metadata: { labels: { pci: null } } });
  await edit('bob', { spec: { unschedulable: null } });
  await kube.as('bob').delete('/api/v1/nodes/node-b');
  await eventually(async () => {
    const { entries } = await server.get('/nodes/node-b/timeline');
    expect(entries).toMatchObject([
      { kind: 'NodeAdded', firstState: { labels: { pci: 'true' }, estimated: false } },
      { kind: 'Cordoned', actor: { user: 'ann' } },
      { kind: 'TaintsChanged', actor: { user: 'bob' } },
      { kind: 'LabelsChanged', actor: { user: 'ann' } },
      { kind: 'LabelsChanged', actor: { user: 'bob' }, removed: ['pci=false'] },
      { kind: 'Uncordoned', actor: { user: 'bob' } },
      { kind: 'NodeRemoved', actor: { user: 'bob' } },
    ]);
    const { items } = await server.get('/entries?user=bob');
    expect(items.map(({ kind }: any) => kind)).toEqual(['TaintsChanged', 'LabelsChanged', 'Uncordoned', 'NodeRemoved']);
  });
});

it('comes to vouch for all of that, though the cluster has gone quiet', async () => {
  const window = `since=${since}&until=${new Date().toISOString()}`;
  await eventually(
    async () => {
      const coverageOf = async (route: string) => (await server.get(route + window)).coverage;
      expect(await coverageOf('/entries?user=bob&')).toMatchObject({ complete: true, gaps: [] });
      // Only the bind of the other scheduler's Pod is left in doubt.
      expect((await coverageOf('/findings?')).gaps).toMatchObject([{ reason: 'UnknownBinder' }]);
    },
    { everyMs: 1000 },
  );
});
