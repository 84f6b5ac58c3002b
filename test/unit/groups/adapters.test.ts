import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { GROUP_OBJECTS } from '../../../libs/domain/group/resources.js';
import { volcanoJob } from '../../../libs/domain/kinds/volcano-job.js';
import { groupLinksOf } from '../../../libs/kube/groups/index.js';
import { slim as slimObject } from '../../../libs/kube/kinds/index.js';
import { ChangeFilter } from '../../../libs/kube/slim/change-filter.js';

const METADATA = { namespace: 'ml', name: 'train', uid: 'g1', resourceVersion: '7' };
const time = (minute) => `2026-03-01T10:0${minute}:00Z`;
const slimAll = (apiVersion, kind, body) =>
  slimObject({ ...body, metadata: { ...METADATA, ...body.metadata } }, { cluster: 'c', apiVersion, kind });
const slim = (apiVersion, kind, body): any => slimAll(apiVersion, kind, body)[0];

it.each([
  [{ spec: { schedulingGroup: { podGroupName: 'g' } } }, [{ system: 'native', name: 'g' }]],
  [
    { spec: { workloadRef: { name: 'g', podGroup: 'w', podGroupReplicaKey: '0' } } },
    [{ system: 'native', name: 'g', gang: 'w', replica: '0' }],
  ],
  [{ metadata: { labels: { 'scheduling.x-k8s.io/pod-group': 'g' } } }, [{ system: 'coscheduling', name: 'g' }]],
  [{ metadata: { annotations: { 'scheduling.volcano.sh/group-name': 'g' } } }, []],
  [{ metadata: { annotations: { 'pod-group-name': 'g' } } }, [{ system: 'kai', name: 'g' }]],
  [
    {
      metadata: {
        labels: { 'kueue.x-k8s.io/pod-group-name': 'q' },
        annotations: { 'kueue.x-k8s.io/pod-group-total-count': '3', 'scheduling.k8s.io/group-name': 'g' },
      },
    },
    [
      { system: 'volcano', name: 'g' },
      { system: 'kueue', name: 'q', size: 3 },
    ],
  ],
])('reads the links of %j', (pod, links) => {
  expect(groupLinksOf(pod)).toStrictEqual(links);
});

describe('native', () => {
  it('reads the gangs of a 1.35 Workload, and skips a later one', () => {
    const podGroups = [
      { name: 'a', policy: { gang: { minCount: 4 } } },
      { name: 'b', policy: { basic: {} } },
    ];
    expect(slim('scheduling.k8s.io/v1alpha1', 'Workload', { spec: { podGroups } }).gangs).toEqual([
      { name: 'a', minCount: 4 },
      { name: 'b', basic: true },
    ]);
    expect(slimAll('scheduling.k8s.io/v1beta1', 'Workload', { spec: { podGroupTemplates: podGroups } })).toEqual([]);
  });

  it.each([
    ['v1alpha2', { podGroupTemplateRef: { workload: { workloadName: 'w' } } }],
    ['v1beta1', { workloadRef: { workloadName: 'w' } }],
  ])('reads a PodGroup of %s', (version, reference) => {
    const spec = { ...reference, priority: 5, schedulingPolicy: { gang: { minCount: 4 } } };
    const metadata = { annotations: { 'podtrail/deadline': time(1) } };
    expect(slim(`scheduling.k8s.io/${version}`, 'PodGroup', { spec, metadata })).toMatchObject({
      system: 'native',
      minCount: 4,
      parent: 'w',
      priority: 5,
      deadline: time(1),
    });
  });
});

it('reads a coscheduling PodGroup', () => {
  const body = { spec: { minMember: 3, minResources: { cpu: '1500m' } }, status: { phase: 'Pending' } };
  const group = slim('scheduling.x-k8s.io/v1alpha1', 'PodGroup', body);
  expect(group).toMatchObject({ system: 'coscheduling', minCount: 3, minResources: { cpu: 1.5 } });
  expect(group).not.toHaveProperty('admission');
});

it("reads Volcano's newest condition, and takes its renewal for no change", () => {
  const renewed = (minute) =>
    slim('scheduling.volcano.sh/v1beta1', 'PodGroup', {
      metadata: {
        resourceVersion: `1${minute}`,
        managedFields: [{ manager: 'vc', subresource: 'status', time: time(minute) }],
      },
      spec: { minMember: 2, queue: 'research' },
      status: {
        phase: 'Pending',
        conditions: [
          {
            type: 'Unschedulable',
            status: 'True',
            reason: 'NotEnoughResources',
            transitionID: `t${minute}`,
            lastTransitionTime: time(minute),
          },
          { type: 'Scheduled', status: 'True', lastTransitionTime: time(0) },
        ],
      },
    });
  expect(renewed(1)).toMatchObject({
    queue: 'research',
    admission: 'Queued',
    conditions: [{ reason: 'NotEnoughResources' }],
  });
  const filter = new ChangeFilter();
  expect([1, 2].map((minute) => filter.admits(renewed(minute)))).toEqual([true, false]);
});

describe('Kueue', () => {
  const workload = (status) =>
    slim('kueue.x-k8s.io/v1beta2', 'Workload', {
      metadata: { ownerReferences: [{ kind: 'JobSet', name: 'set', uid: 'set' }] },
      spec: { queueName: 'team-a', podSets: [{ count: 1 }, { count: 4, template: { env: 'secret' } }] },
      status,
    });

  it('reads a waiting Workload, without its templates', () => {
    const message =
      "couldn't assign flavors to pod set main: insufficient unused quota for cpu in flavor a, 2 more needed";
    const group = workload({ conditions: [{ type: 'QuotaReserved', status: 'False', reason: 'Pending', message }] });
    expect(group).toMatchObject({ minCount: 5, queue: 'team-a', admission: 'Quota', claims: ['set'] });
    expect(JSON.stringify(group)).not.toContain('secret');
    expect(workload(undefined).admission).toBe('Queued');
  });

  it('reads a partial admission', () => {
    const admission = { clusterQueue: 'gpu', podSetAssignments: [{ count: 1 }, { count: 2 }] };
    expect(workload({ admission, conditions: [{ type: 'Admitted', status: 'True' }] })).toMatchObject({
      minCount: 3,
      admission: 'Admitted',
    });
  });

  it('reads who preempted it', () => {
    const message =
      'Preempted to accommodate a workload (UID: ab-12, JobUID: cd) due to prioritization in the ClusterQueue';
    const conditions = [
      { type: 'Admitted', status: 'True' },
      { type: 'Evicted', status: 'True', reason: 'Preempted', message },
    ];
    expect(workload({ conditions })).toMatchObject({
      admission: 'Queued',
      evicted: 'Preempted',
      preemptorUid: 'ab-12',
    });
  });
});

it("reads KAI's subgroups and quota", () => {
  const spec = {
    minSubGroup: 2,
    subGroups: [{ minMember: 8 }, { minMember: 2 }, { minMember: 3 }, { minMember: 1, parent: 'x' }],
  };
  const schedulingConditions = [
    { type: 'UnschedulableOnNodePool', status: 'True', reasons: [{ reason: 'OverLimit' }] },
  ];
  expect(slim('scheduling.run.ai/v2alpha2', 'PodGroup', { spec, status: { schedulingConditions } })).toMatchObject({
    minCount: 5,
    admission: 'Quota',
  });
});

it('keeps of a Job its deadline, its start and its counts, but no env value', () => {
  const body = {
    spec: { activeDeadlineSeconds: 60, template: { env: 'secret' } },
    status: { startTime: time(1), active: 2 },
  };
  const { resourceVersion: rv, ...identity } = METADATA;
  expect(slim('batch/v1', 'Job', body)).toStrictEqual({
    v: 1,
    cluster: 'c',
    type: 'job',
    ...identity,
    rv,
    desired: 1,
    current: 2,
    activeDeadlineSeconds: 60,
    startedAt: time(1),
  });
});

it('refuses an object without a uid', () => {
  expect(() => slim('batch/v1', 'Job', { metadata: { uid: null } })).toThrow(/no metadata.uid/);
});

describe('what a gang asks for', () => {
  const container = { env: [{ name: 'TOKEN', value: 'secret' }], resources: { limits: { 'nvidia.com/gpu': '4' } } };
  const template = {
    metadata: { labels: { app: 'a' } },
    spec: { containers: [container], nodeSelector: { gpu: 'h100' } },
  };
  const podSet = {
    name: 'main',
    count: 2,
    template: { requests: { 'nvidia.com/gpu': 4 }, nodeSelector: { gpu: 'h100' } },
  };

  it('is kept of a Workload, with what it holds and the checks that it awaits', () => {
    const assignment = { name: 'main', count: 2, flavors: { cpu: 'big' }, resourceUsage: { cpu: '500m' } };
    const admissionChecks = [
      { name: 'budget', state: 'Ready' },
      { name: 'nodes', state: 'Pending' },
    ];
    const { podSets, reserved, checks } = slim('kueue.x-k8s.io/v1beta2', 'Workload', {
      spec: { podSets: [{ name: 'main', count: 2, template }] },
      status: { admission: { podSetAssignments: [assignment] }, admissionChecks },
    });
    expect({ podSets, reserved, checks }).toEqual({
      podSets: [podSet],
      reserved: [{ name: 'main', count: 2, flavors: { cpu: 'big' }, usage: { cpu: 0.5 } }],
      checks: ['nodes'],
    });
  });

  it('is left out whole if it is too large', () => {
    const podSets = Array(900).fill({ name: 'main', count: 2, template });
    expect(slim('kueue.x-k8s.io/v1beta2', 'Workload', { spec: { podSets } }).podSets).toBeUndefined();
  });

  it("is kept of Volcano's Job, which is not taken for Kubernetes'", () => {
    const policies = [
      { events: ['PodEvicted'], action: 'RestartJob' },
      { event: 'TaskCompleted', action: 'CompleteJob' },
    ];
    const job = slim('batch.volcano.sh/v1alpha1', 'Job', {
      spec: { tasks: [{ name: 'main', replicas: 2, template, policies }] },
      status: { retryCount: 1, state: { phase: 'Restarting', lastTransitionTime: time(1) } },
    });
    expect(job).toMatchObject({ type: 'volcanoJob', onEviction: ['RestartJob'], retries: 1, phaseAt: time(1) });
    expect(job.podSets).toEqual([podSet]);
  });
});

it('gives only bounded, storable values, whatever the fields hold', () => {
  const junk = fc.oneof(
    fc.constantFrom('a\0b', '\ud800', 'x'.repeat(99_000), 'True', -1, 2 ** 40, 0.5, 3, [], {}),
    fc.jsonValue({ maxDepth: 1 }),
  );
  const shape = (fields) =>
    fc.oneof({ weight: 4, arbitrary: fc.record(fields, { requiredKeys: [] }) }, { weight: 1, arbitrary: junk });
  const keys = (names: string) => Object.fromEntries(names.split(' ').map((name) => [name, junk]));
  const many = (item) =>
    fc.oneof(
      junk,
      fc.array(item, { maxLength: 3 }),
      item.map((one) => Array(500).fill(one)),
    );
  const conditions = many(
    shape({
      ...keys('status reason message lastTransitionTime reasons'),
      type: fc.oneof(junk, fc.constantFrom('Evicted', 'QuotaReserved')),
    }),
  );
  const parts = many(shape(keys('name count minMember policy replicas template policies')));
  const bodies = fc.record({
    metadata: fc.record({
      ...keys('labels annotations deletionTimestamp managedFields'),
      ownerReferences: many(shape(keys('kind name uid'))),
    }),
    spec: shape({
      ...keys('minMember minSubGroup queue queueName priority minResources schedulingPolicy'),
      workloadRef: shape(keys('name podGroup podGroupReplicaKey')),
      podSets: parts,
      tasks: parts,
      podGroups: parts,
      subGroups: parts,
    }),
    status: shape({
      ...keys('phase admission admissionChecks state retryCount'),
      conditions,
      schedulingConditions: conditions,
    }),
  });
  const storable = (value): boolean =>
    typeof value === 'string'
      ? value.isWellFormed() && !value.includes('\0')
      : typeof value === 'object'
        ? value !== null && Object.values(value).length > 0 && Object.values(value).every(storable)
        : value === true || Number.isFinite(value);
  fc.assert(
    fc.property(
      bodies,
      fc.constantFrom(...GROUP_OBJECTS, ...volcanoJob.resources),
      (body, { group, versions, kind }) => {
        for (const kept of [...slimAll(`${group}/${versions[0]}`, kind, body), ...groupLinksOf(body)]) {
          expect(storable(kept)).toBe(true);
          expect(JSON.stringify(kept).length).toBeLessThan(120_000);
        }
      },
    ),
    { seed: 4, numRuns: 300 },
  );
});
