import { afterAll, beforeAll, expect, it } from 'vitest';
import { MemoryLog, startCollector } from '../support/collector.js';
import { eventually } from '../support/wait.js';
import { CANARY } from './kube.js';
import { type ControlPlane, startControlPlane } from './services/control-plane.js';
import { render } from './services/helm.js';

const RBAC = 'rbac.authorization.k8s.io';
const CLASSES = '/apis/storage.k8s.io/v1/storageclasses';

let plane: ControlPlane;
beforeAll(async () => {
  plane = await startControlPlane({ users: { chart: [], earlier: [] } });
});
afterAll(() => plane?.stop());

const create = (name: string) =>
  plane.kube.post(CLASSES, { metadata: { name }, provisioner: 'disk.example.com', parameters: { key: CANARY } });

/** Records as a user who has those of the chart's rights that `keeps` picks. */
async function recordAs(name: string, keeps: (rule: { resources?: string[] }) => boolean) {
  const chart = await render({ cluster: 'test', 'image.repository': 'podtrail', retention: 'forever' });
  const rules = chart.flatMap((object) => object.rules ?? []).filter(keeps);
  const named = { apiVersion: `${RBAC}/v1`, metadata: { name } };
  await plane.kube.create({ ...named, kind: 'ClusterRole', rules });
  await plane.kube.create({
    ...named,
    kind: 'ClusterRoleBinding',
    roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name },
    subjects: [{ apiGroup: RBAC, kind: 'User', name }],
  });
  await eventually(() => plane.kube.as(name).get('/api/v1/nodes'));
  const log = new MemoryLog();
  const collector = await startCollector(plane.kubeconfigFor(name), log);
  await collector.ready();
  return { log, collector };
}

it("is listed and watched with the chart's rights", async () => {
  const { metadata } = await create('listed');
  const { log, collector } = await recordAs('chart', () => true);
  expect(log.all('storageClass')).toMatchObject([
    { name: 'listed', provisioner: 'disk.example.com', volumeBindingMode: 'Immediate' },
  ]);
  expect(log.all('manifest', { resource: 'storageclasses.storage.k8s.io' })).toMatchObject([{ uids: [metadata.uid] }]);

  const annotations = { 'storageclass.kubernetes.io/is-default-class': 'true' };
  await plane.kube.patch(`${CLASSES}/listed`, { metadata: { annotations } });
  await log.first('storageClass', { isDefault: true });
  await plane.kube.delete(`${CLASSES}/listed`);
  await log.first('storageClass', { removed: true });
  expect(collector.complaints()).toEqual([]);
  expect(JSON.stringify(log.batches)).not.toContain(CANARY);
});

it('costs a role that may not read it one warning, and a gap for that resource alone', async () => {
  await create('unseen');
  const { log, collector } = await recordAs('earlier', ({ resources }) => !resources?.includes('storageclasses'));
  await log.covered('pods');
  expect(collector.readiness()).toEqual({ ready: true, detail: 'Watching test.' });
  expect(log.all('storageClass')).toEqual([]);
  const gaps = log.spans().filter(({ state, resource }) => state !== 'Watched' || resource.includes('storage'));
  expect(new Set(gaps.map(({ resource, state }) => `${resource} ${state}`))).toEqual(
    new Set(['storageclasses.storage.k8s.io Forbidden']),
  );
  expect(collector.complaints()).toEqual([expect.stringContaining('resources: [storageclasses]')]);
});
