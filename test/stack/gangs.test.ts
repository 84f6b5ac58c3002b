import path from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { GROUP_OBJECTS } from '../../libs/domain/group/resources.js';
import { startServer, type TestServer } from '../support/cli.js';
import { statesOf } from '../support/gangs.js';
import { eventually } from '../support/wait.js';
import type { Kube, PodOptions } from './kube.js';
import { type ControlPlane, startControlPlane } from './services/control-plane.js';

let plane: ControlPlane;
let kube: Kube;
let server: TestServer;

beforeAll(async () => {
  plane = await startControlPlane();
  kube = plane.kube;
  server = await startServer(['--kubeconfig', plane.kubeconfig, '--data', path.join(plane.directory, 'data')]);
  // Creation times are cut to the second, so a group made in this one might predate the recording.
  const thisSecond = Math.floor(Date.now() / 1000);
  await eventually(() => Math.floor(Date.now() / 1000) > thisSecond);
});

afterAll(async () => {
  await server?.stop();
  await plane?.stop();
});

/** A namespace with a node pool of its own, so that stories can run side by side. */
async function story(namespace: string, system = 'native') {
  await kube.createNamespace(namespace);
  const timeline = async () => {
    const { items } = await server.get(`/groups?namespace=${namespace}&system=${system}`);
    expect(items).toHaveLength(1);
    return server.get(`/groups/${items[0].id}/timeline?limit=1000`);
  };
  return {
    node: (name = 'a', cpu = '4') => kube.createNode(`${namespace}-${name}`, { pool: namespace, cpu }),
    gang: (minCount: number, spec?: object) => kube.createGang(namespace, 'train', minCount, spec),
    pod: (name: string, options: PodOptions = { group: 'train' }) =>
      kube.createPod(namespace, name, { pool: namespace, cpu: '1', ...options }),
    object: `/apis/scheduling.k8s.io/v1beta1/namespaces/${namespace}/podgroups/train`,
    findings: async () => (await server.get(`/findings?namespace=${namespace}`)).items.map(({ kind }) => kind),
    reaches: (state: string, group: object = {}) =>
      eventually(
        async () => {
          const answer = await timeline();
          expect(statesOf(answer).at(-1)).toBe(state);
          expect(answer.group).toMatchObject(group);
          return answer;
        },
        { what: `${namespace} to be ${state}`, everyMs: 400, limitMs: 90_000 },
      ),
  };
}

describe.concurrent('on the real gang scheduler', () => {
  it('follows members that come first, are too few, lack room, are bound, and fail', async () => {
    const { node, gang, pod, reaches, findings } = await story('whole');
    await node('a', '2');
    const pods = [await pod('w0'), await pod('w1')];
    await reaches('PendingGroup/GroupMissing');
    await gang(3);
    await reaches('PendingGroup/TooFewMembers', { minCount: 3 });
    pods.push(await pod('w2'));
    const { group } = await reaches('WaitingCapacity/InsufficientResource', {
      holdouts: [{ reason: 'InsufficientResource', resource: 'cpu' }],
    });
    const explained = () => server.get(`/groups/${group.id}/explanation`);
    // The scheduler found places for two on trial, and counted the third among them.
    await eventually(async () => {
      const { cause, placement, routine } = await explained();
      expect(routine).toBe(false);
      expect(cause.message).toBe('the nodes could take 2 of 3 members; the third lacked 1 cpu');
      const own = await server.get(`/pods/${placement.member.uid}/explanation`);
      expect(own).toMatchObject({ check: 'agrees', cause: { kind: 'Full' }, holders: [{ onTrial: true, count: 2 }] });
    });
    await node('b');
    await reaches('Bound');
    await eventually(async () =>
      expect((await explained()).ended).toMatchObject({ kind: 'NodeJoined', node: 'whole-b' }),
    );
    for (const each of pods) await kube.start(each);
    await reaches('Running');
    await kube.finish(pods[1], 1);
    const answer = await reaches('Failed/MemberFailed');
    expect(statesOf(answer).slice(0, 2)).toEqual(['PendingGroup/GroupMissing', 'PendingGroup/TooFewMembers']);
    expect(statesOf(answer).slice(-3)).toEqual(['Bound', 'Running', 'Failed/MemberFailed']);
    expect(answer.entries).toContainEqual(expect.objectContaining({ kind: 'GroupUpdated', reason: 'Unschedulable' }));
    expect(answer.coverage.complete).toBe(true);
    expect(await findings()).toEqual([]);
  });

  it('keeps a deletion while waiting, and shows the retry as generation 2', async () => {
    const { node, gang, pod, reaches, object, findings } = await story('retry');
    await node('a', '1');
    await gang(2);
    const pods = [await pod('w0'), await pod('w1')];
    await reaches('WaitingCapacity/InsufficientResource');
    // A finalizer keeps a deleted PodGroup until its Pods have ended. No controller runs here to do that.
    await kube.patch(object, { metadata: { finalizers: ['example.com/protection'] } }, 'merge');
    await kube.delete(object);
    await reaches('Cancelled/Deleted');
    for (const each of pods) await kube.deletePod(each, 0);
    await kube.patch(object, { metadata: { finalizers: null } }, 'merge');
    await node('b');
    await gang(2);
    await Promise.all([pod('w0'), pod('w1')]);
    const answer = await reaches('Bound#2', { members: { total: 2 } });
    expect(statesOf(answer)).toContain('Cancelled/Deleted');
    expect(await findings()).toEqual([]);
  });

  it('never treats a basic group as all-or-nothing', async () => {
    const { node, gang, pod, reaches, findings } = await story('basic');
    await node('a', '1');
    await gang(0, { schedulingPolicy: { basic: {} } });
    await kube.start(await pod('w0'));
    await kube.unschedulable(await pod('w1'));
    await reaches('Running', { policy: 'basic', minCount: 1, members: { total: 2, bound: 1 }, idle: { coreHours: 0 } });
    expect(await findings()).toEqual([]);
  });

  it('tells gates from too few members, and records a change of minCount', async () => {
    const { node, gang, pod, reaches, object } = await story('gated');
    await node();
    await gang(3);
    const gated = await pod('w0', { group: 'train', gates: ['example.com/data'] });
    await pod('w1');
    await kube.patch(object, { spec: { schedulingPolicy: { gang: { minCount: 2 } } } }, 'merge');
    const { entries } = await reaches('PendingGroup/MembersGated');
    expect(entries).toContainEqual(expect.objectContaining({ minCount: 2, previousMinCount: 3 }));
    await kube.ungate(gated);
    await reaches('Bound');
  });

  it('counts the Pods that a gang preempted', async () => {
    const { node, gang, pod, reaches } = await story('preempt');
    await Promise.all([node('a', '2'), kube.createPriorityClass('urgent', 100)]);
    const victim = await kube.start(await pod('victim', { cpu: '2' }));
    await eventually(() => gang(2, { priorityClassName: 'urgent' }));
    for (const name of ['w0', 'w1']) await pod(name, { group: 'train', priorityClass: 'urgent' });
    await kube.reap(victim);
    await reaches('Bound', { priority: 100, preemptionsCaused: 1 });
  });

  /** Installs a CRD that takes any fields while podtrail runs, and makes one object. Gives a way to change it. */
  async function written(system: string, body: any) {
    const { group, versions, plural, kind } = GROUP_OBJECTS.find((each) => each.system === system)!;
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    await kube.post('/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
      metadata: { name: `${plural}.${group}` },
      spec: {
        group,
        scope: 'Namespaced',
        names: { plural, kind },
        versions: [{ name: versions[0], served: true, storage: true, schema }],
      },
    });
    const apiVersion = `${group}/${versions[0]}`;
    await eventually(() =>
      kube.create({ apiVersion, kind, ...body, metadata: { name: 'train', ...body.metadata } }, system),
    );
    return (change: object) => kube.patch(`/apis/${apiVersion}/namespaces/${system}/${plural}/train`, change, 'merge');
  }

  it.each([
    [
      'volcano',
      { phase: 'Pending' },
      'WaitingCapacity/Queued',
      { annotations: { 'scheduling.k8s.io/group-name': 'train' } },
    ],
    [
      'kai',
      {
        schedulingConditions: [{ type: 'UnschedulableOnNodePool', status: 'True', reasons: [{ reason: 'OverLimit' }] }],
      },
      'WaitingCapacity/Quota',
      { annotations: { 'pod-group-name': 'train' } },
    ],
    [
      'coscheduling',
      { phase: 'Pending' },
      'PendingGroup/TooFewMembers',
      { labels: { 'scheduling.x-k8s.io/pod-group': 'train' } },
    ],
  ])('follows a written %s PodGroup from before its first Pod', async (system, status, state, link) => {
    const { node, pod, reaches } = await story(system, system);
    await node();
    const change = await written(system, { spec: { minMember: 2 }, status });
    await reaches(state, { members: { total: 0 } });
    await change({ status: { phase: 'Inqueue', schedulingConditions: null } });
    for (const name of ['w0', 'w1']) await kube.start(await pod(name, link));
    await reaches('Running', { minCount: 2 });
  });

  it("follows a written Kueue Workload to a JobSet's Pods, which are a native gang too", async () => {
    const { node, gang, pod, reaches } = await story('kueue', 'kueue');
    await node();
    const ownerReferences = [
      { apiVersion: 'jobset.x-k8s.io/v1alpha2', kind: 'JobSet', name: 'set', uid: 'set-uid', controller: true },
    ];
    const change = await written('kueue', {
      metadata: { ownerReferences },
      spec: { queueName: 'team-a', podSets: [{ name: 'main', count: 2 }] },
      status: { conditions: [{ type: 'QuotaReserved', status: 'False', reason: 'WaitingForQuota' }] },
    });
    await reaches('WaitingCapacity/Quota', { tenant: 'team-a' });
    await change({ status: { conditions: [{ type: 'Admitted', status: 'True' }] } });
    const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'app' }] } };
    const job = await kube.create(
      { apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'job', ownerReferences }, spec: { template } },
      'kueue',
    );
    const metadata = {
      ownerReferences: [{ apiVersion: 'batch/v1', kind: 'Job', name: 'job', uid: job.metadata.uid, controller: true }],
    };
    await gang(2);
    const [first] = await Promise.all(['w0', 'w1'].map((name) => pod(name, { group: 'train', metadata })));
    await reaches('Bound');
    const { items } = await server.get(`/groups?podUid=${first.metadata.uid}`);
    expect(items.map(({ system }) => system).sort()).toEqual(['kueue', 'native']);
  });
});

// It runs after the stories above, and takes away a CRD that one of them installed.
it("keeps a group's history when its CRD is removed, and records on without a gap", async () => {
  const { pod, node } = await story('after');
  const before = await server.get('/groups?system=volcano');
  await kube.delete('/apis/apiextensions.k8s.io/v1/customresourcedefinitions/podgroups.scheduling.volcano.sh');
  const timeline = () => server.get(`/groups/${before.items[0].id}/timeline?limit=1000`);
  await eventually(async () => (await timeline()).entries.some(({ kind }) => kind === 'GroupDeleted'));
  await eventually(async () => !(await kube.get('/apis')).groups.some(({ name }) => name === 'scheduling.volcano.sh'));
  await node();
  await pod('plain', {});
  await eventually(async () => (await server.get('/pods?namespace=after&outcome=Bound')).items.length === 1);
  const { group, coverage } = await timeline();
  expect(group.state).toBe('Running');
  // The group was made before its new CRD was discovered.
  expect(coverage.gaps.filter(({ reason }) => reason !== 'BeforeRecording')).toEqual([]);
  expect((await fetch(`${server.url}/readyz`)).status).toBe(200);
  expect(await server.get('/findings?namespace=volcano')).toMatchObject({ items: [] });
});
