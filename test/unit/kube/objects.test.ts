import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { KINDS } from '../../../libs/domain/kinds/index.js';
import { subjectOf } from '../../../libs/domain/subject.js';
import { auditObservations } from '../../../libs/kube/audit/request.js';
import { slimManifest } from '../../../libs/kube/manifest.js';
import { at, audit, event, frame, jsonLines, pod, read, SECRET, slimmed } from './wire.js';

const object = (apiVersion: string, kind: string, { metadata = {}, ...rest }: any = {}) => ({
  apiVersion,
  kind,
  metadata: { name: 'a', namespace: 'shop', uid: 'uid-a', resourceVersion: '5', ...metadata },
  ...rest,
});

const container = {
  name: 'main',
  image: SECRET,
  command: [SECRET],
  args: [SECRET],
  env: [{ name: 'K', value: SECRET }],
};
const template = (spec = {}) => ({
  metadata: { labels: { app: 'a' }, annotations: { note: SECRET } },
  spec: { containers: [container], ...spec },
});

describe('a Pod', () => {
  it('holds the host ports of its containers and sidecars, and not those of other init containers', () => {
    const spec = {
      initContainers: [
        { ports: [{ hostPort: 1 }] },
        { restartPolicy: 'Always', ports: [{ hostPort: 2, protocol: 'UDP' }] },
      ],
      containers: [
        { ports: [{ containerPort: 3 }, { hostPort: 4, hostIP: '0.0.0.0' }, { hostPort: 5, hostIP: '::1' }] },
      ],
    };
    expect(slimmed(pod('a', { spec })).hostPorts).toEqual(['2/UDP', '4/TCP', '5/TCP@::1']);
  });

  it('names the claim of an ephemeral volume as its controller does', () => {
    const volumes = [
      { name: 'tmp', ephemeral: {} },
      { persistentVolumeClaim: { claimName: 'data' } },
      { emptyDir: {} },
    ];
    expect(slimmed(pod('a', { spec: { volumes } })).volumeClaims).toEqual(['a-tmp', 'data']);
  });

  it('tells a toleration of any value from one of the empty value', () => {
    const tolerations = [{ key: 'k', operator: 'Exists' }, { key: 'k', effect: 'NoSchedule' }, { operator: 'Exists' }];
    expect(slimmed(pod('a', { spec: { tolerations } })).tolerations).toEqual(['k', 'k=:NoSchedule', '']);
  });
});

it.each([
  [{}, undefined, undefined],
  [{}, '', ''],
  [{ 'volume.beta.kubernetes.io/storage-class': 'old' }, 'new', 'old'],
])('reads the class of a claim with %j and %j', (annotations, storageClassName, kept) => {
  const claim = object('v1', 'PersistentVolumeClaim', { metadata: { annotations }, spec: { storageClassName } });
  expect(slimmed(claim).storageClass).toBe(kept);
});

it('reads the device classes of a resource claim in each served form', () => {
  const requests = [
    { deviceClassName: 'a' },
    { exactly: { deviceClassName: 'b' } },
    { firstAvailable: [{ deviceClassName: 'c' }] },
  ];
  const nodeSelector = {
    nodeSelectorTerms: [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: ['n'] }] }],
  };
  const claim = object('resource.k8s.io/v1beta1', 'ResourceClaim', {
    spec: { devices: { requests } },
    status: { allocation: { nodeSelector } },
  });
  expect(slimmed(claim)).toMatchObject({ deviceClasses: ['a', 'b', 'c'], allocated: true, nodeAffinity: nodeSelector });
});

it('tells a budget that selects every Pod from one that selects none', () => {
  const selectorOf = (spec) => slimmed(object('policy/v1', 'PodDisruptionBudget', { spec })).selector;
  expect([selectorOf({ selector: {} }), selectorOf({})]).toEqual([{}, undefined]);
});

it('records a quota anew only when a limit changes or runs out', async () => {
  const quota = (used: string, index: number) =>
    object('v1', 'ResourceQuota', {
      metadata: { resourceVersion: `${index + 1}` },
      spec: { hard: { 'requests.cpu': '1500m' } },
      status: { used: { 'requests.cpu': used } },
    });
  const { all } = await read(
    jsonLines(['0', '1', '1100m', '1500m'].map((used, index) => frame(quota(used, index), 'MODIFIED'))),
  );
  expect(all.map(({ hard, exhausted }) => [hard['requests.cpu'], exhausted])).toEqual([
    [1.5, undefined],
    [1.5, ['requests.cpu']],
  ]);
});

describe('a workload', () => {
  it.each([
    ['apps/v1', 'Deployment', { template: template() }],
    ['apps/v1', 'StatefulSet', { template: template() }],
    ['apps/v1', 'DaemonSet', { template: template() }],
    ['batch/v1', 'Job', { template: template() }],
    ['batch/v1', 'CronJob', { jobTemplate: { spec: { template: template() } } }],
  ])('of %s %s keeps nothing that its containers are given', (apiVersion, kind, spec) => {
    const message = `admission webhook "w" denied the request: ${SECRET}`;
    const status = { conditions: [{ type: 'ReplicaFailure', status: 'True', message }] };
    const kept = slimmed(object(apiVersion, kind, { metadata: { annotations: { applied: SECRET } }, spec, status }));
    expect(kept.template).toEqual({ labels: { app: 'a' } });
    expect(JSON.stringify(kept)).not.toContain(SECRET);
  });

  it('asks for what its Pods will, where the template gives only limits or uses the host network', () => {
    const resources = { limits: { cpu: '2', 'nvidia.com/gpu': 1 }, requests: { cpu: '1' } };
    const spec = {
      template: template({ hostNetwork: true, containers: [{ resources, ports: [{ containerPort: 80 }] }] }),
    };
    expect(slimmed(object('apps/v1', 'Deployment', { spec })).template).toMatchObject({
      requests: { cpu: 1, 'nvidia.com/gpu': 1 },
      hostPorts: ['80/TCP'],
    });
  });

  it("does not take a DaemonSet's first zeros for a count", () => {
    const desiredOf = (status) => slimmed(object('apps/v1', 'DaemonSet', { status })).desired;
    expect([desiredOf({ desiredNumberScheduled: 0 }), desiredOf({ observedGeneration: 1 })]).toEqual([undefined, 0]);
  });

  it.each(['StatefulSet', 'Job', 'ReplicaSet'])('files the refusals of a %s where earlier releases did', (kind) => {
    const refusal = event({ involvedObject: { kind, namespace: 'shop', name: 'a' }, reason: 'FailedCreate' });
    expect(subjectOf(slimmed(refusal))).toEqual({ cluster: 'c', kind: 'owner', namespace: 'shop', name: 'a' });
  });
});

it.each([
  ['PersistentVolumeClaim', 'ProvisioningFailed', true],
  ['PersistentVolumeClaim', 'ProvisioningSucceeded', false],
  ['Job', 'BackoffLimitExceeded', true],
  ['Job', 'SuccessfulCreate', false],
  ['CronJob', 'MissSchedule', true],
])("keeps a %s's Event %s: %s", (kind, reason, isKept) => {
  const kept = slimmed(
    event({ involvedObject: { kind, namespace: 'shop', name: 'a' }, reason, message: `password=${SECRET}` }),
  );
  expect(kept?.message).toBe(isKept ? 'password=[withheld]' : undefined);
});

it('gives an observation that the log accepts, whatever the fields of an object hold', () => {
  const keys = fc.constantFrom(
    ...['replicas', 'template', 'spec', 'containers', 'ports', 'resources', 'limits', 'strategy', 'rollingUpdate'],
    ...['maxSurge', 'selector', 'hard', 'used', 'claimRef', 'name', 'conditions', 'devices', 'requests', 'schedule'],
  );
  const junk = fc.object({ key: keys, maxDepth: 4, maxKeys: 6 });
  const kinds = KINDS.filter(({ need }) => need === 'optional');
  fc.assert(
    fc.property(fc.constantFrom(...kinds), junk, junk, ({ schema, resources: [{ group, kind }] }, spec, status) => {
      const kept = slimmed(object(group ? `${group}/v1` : 'v1', kind, { spec, status }));
      expect(schema.safeParse(JSON.parse(JSON.stringify(kept))).error).toBeUndefined();
    }),
    { seed: 14, numRuns: 300 },
  );
});

describe('an audited write', () => {
  const write = (verb: string, ref: object, more = {}): any[] =>
    auditObservations(audit(verb, '', { objectRef: { namespace: 'shop', name: 'a', ...ref }, ...more }), 'c');
  const deployments = { apiGroup: 'apps', resource: 'deployments' };

  it('to a scale gives the replicas, filed with the workload', () => {
    const responseObject = object('autoscaling/v1', 'Scale', { spec: {} });
    const kept = write('patch', { ...deployments, subresource: 'scale' }, { responseObject });
    expect(kept).toMatchObject([
      { resource: 'deployments.apps', replicas: 0, rv: '5', receivedAt: at('10:00:01.000001') },
    ]);
    expect(subjectOf(kept[0])).toEqual(subjectOf(slimmed(object('apps/v1', 'Deployment'))));
  });

  it("is not kept if it was refused, or only moved a quota's use", () => {
    expect(write('patch', deployments, { responseStatus: { code: 422, message: SECRET } })).toEqual([]);
    const responseObject = object('v1', 'ResourceQuota');
    expect(write('update', { resource: 'resourcequotas', subresource: 'status' }, { responseObject })).toEqual([]);
  });

  it('does not end a namespace that is still being emptied', () => {
    const responseObject = object('v1', 'Namespace', { spec: { finalizers: ['kubernetes'] } });
    expect(write('delete', { resource: 'namespaces' }, { responseObject })[1]).not.toHaveProperty('removed');
  });
});

describe('a manifest', () => {
  const place = { cluster: 'c' };

  it('leaves out the claims that would be made for its Pods, and names them', () => {
    const volumes = [{ name: 'tmp', ephemeral: {} }, { persistentVolumeClaim: { claimName: 'shared' } }];
    const spec = {
      replicas: 3,
      template: template({ volumes }),
      volumeClaimTemplates: [{ metadata: { name: 'data' } }],
    };
    expect(slimManifest({ kind: 'StatefulSet', metadata: { name: 'db' }, spec }, place)).toMatchObject({
      replicas: 3,
      newClaims: ['data', 'tmp'],
      pod: { namespace: 'default', volumeClaims: ['shared'], usualTolerations: true },
    });
  });

  it("has a DaemonSet's tolerations, and its label keys merged into its rules", () => {
    const topologySpreadConstraints = [{ labelSelector: {}, matchLabelKeys: ['app', 'absent'] }];
    const { pod } = slimManifest(
      { kind: 'DaemonSet', spec: { template: template({ topologySpreadConstraints }) } },
      place,
    );
    expect(pod.tolerations).toContain('node.kubernetes.io/unschedulable:NoSchedule');
    expect(pod.spread).toMatchObject([{ labelSelector: { matchExpressions: [{ key: 'app', values: ['a'] }] } }]);
  });

  it('is refused if it has nothing to place', () => {
    expect(() => slimManifest({ kind: 'Service', spec: {} }, place)).toThrow(
      'This Service has no containers to place.',
    );
  });
});
