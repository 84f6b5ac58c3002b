import { describe, expect, it } from 'vitest';
import { ChangeFilter } from '../../../libs/kube/slim/change-filter.js';
import { at, event, node, pod, SECRET, slimmed } from './wire.js';

const asks = (requests, more = {}) => ({ resources: { requests }, ...more });
const managed = (manager, clock, fieldsV1, subresource?) => ({ manager, time: at(clock), fieldsV1, subresource });

describe('a Pod', () => {
  it('keeps its identity and leaves out defaults, env and other annotations', () => {
    const annotations = { 'podtrail/deadline': 'x', 'kubectl.kubernetes.io/last-applied-configuration': SECRET };
    const spec = { schedulerName: 'default-scheduler', priority: 0, affinity: {}, tolerations: [] };
    expect(
      slimmed(pod('a', { metadata: { annotations, labels: {}, resourceVersion: undefined }, spec })),
    ).toStrictEqual({
      v: 1,
      type: 'pod',
      edition: 2,
      cluster: 'c',
      namespace: 'shop',
      name: 'a',
      uid: 'uid-a',
      rv: '0',
      created: at('10:00:00'),
      annotations: { 'podtrail/deadline': 'x' },
    });
  });

  it('is the same as a list item without a kind', () => {
    const { kind, apiVersion, ...item } = pod('a');
    expect(slimmed(item, { kind, apiVersion })).toStrictEqual(slimmed(pod('a')));
  });

  it.each(['name', 'namespace', 'uid'])('is refused without its %s', (field) => {
    expect(() => slimmed(pod('a', { metadata: { [field]: null } }))).toThrow(`no metadata.${field}`);
  });

  it.each([
    ['cpu', '100m', 0.1],
    ['cpu', '1.1', 1.1],
    ['cpu', 2, 2],
    ['cpu', '1500u', 0.002],
    ['memory', '1.5Gi', 1610612736],
    ['memory', '129e6', 129e6],
    ['memory', '1E', 1e18],
    ['memory', '2k', 2000],
    ['memory', '1500m', 2],
    ['cpu', 'lots', undefined],
  ])('reads %s %s as %s', (name, quantity, amount) => {
    expect(slimmed(pod('a', { spec: { containers: [asks({ [name]: quantity })] } })).requests?.[name]).toBe(amount);
  });

  it.each([
    ['containers add up exactly', { containers: [asks({ cpu: '100m' }), asks({ cpu: '200m' })] }, 0.3],
    ['an init container is a floor', { initContainers: [asks({ cpu: '3' })] }, 3],
    [
      'a sidecar adds to what follows it',
      { initContainers: [asks({ cpu: '2' }, { restartPolicy: 'Always' }), asks({ cpu: '3' })] },
      5,
    ],
    [
      'a sidecar does not add to what precedes it',
      { initContainers: [asks({ cpu: '4' }), asks({ cpu: '2' }, { restartPolicy: 'Always' })] },
      4,
    ],
    ['Pod-level requests replace, and overhead adds', { ...asks({ cpu: '6' }), overhead: { cpu: '250m' } }, 6.25],
  ])('counts requests as the scheduler does: %s', (_rule, spec, cpu) => {
    expect(slimmed(pod('a', { spec: { containers: [asks({ cpu: '1' })], ...spec } })).requests).toEqual({ cpu });
  });

  it('holds the larger amount during a resize, unless the resize is infeasible', () => {
    const resizing = (asked, conditions = []) =>
      slimmed(
        pod('a', {
          spec: { containers: [asks({ cpu: asked }, { name: 'm' })] },
          status: { conditions, containerStatuses: [asks({ cpu: 2 }, { name: 'm' })] },
        }),
      ).requests.cpu;
    expect([resizing(1), resizing(3), resizing(3, [{ type: 'PodResizePending', reason: 'Infeasible' }])]).toEqual([
      2, 3, 2,
    ]);
  });

  it('keeps its constraints, owners and needed features', () => {
    const affinity = { podAntiAffinity: { required: [{ labelSelector: {}, topologyKey: 'zone' }] } };
    const ownerReferences = [
      { kind: 'X', name: 'x' },
      { kind: 'Job', name: 'j', uid: 'u', controller: true },
    ];
    const tolerations = [{ key: 'gpu', value: 'a', effect: 'NoExecute', tolerationSeconds: 0 }, { operator: 'Exists' }];
    const spec = {
      affinity,
      tolerations,
      hostNetwork: true,
      hostUsers: false,
      schedulingGates: [{ name: 'g' }],
      initContainers: [
        { restartPolicyRules: [{ action: 'RestartAllContainers' }], volumeMounts: [{ bindMountOptions: ['noexec'] }] },
      ],
    };
    expect(slimmed(pod('a', { metadata: { ownerReferences }, spec }))).toMatchObject({
      affinity,
      tolerations: ['gpu=a:NoExecute/0', ''],
      gates: ['g'],
      owners: [{ name: 'j', uid: 'u' }, { name: 'x' }],
      features: ['RestartAllContainersOnContainerExits', 'UserNamespacesHostNetworkSupport', 'VolumeBindMountOptions'],
    });
  });

  it('abbreviates the two usual tolerations, and only the pair', () => {
    const usual = ['not-ready', 'unreachable'].map((key) => ({
      key: `node.kubernetes.io/${key}`,
      operator: 'Exists',
      effect: 'NoExecute',
      tolerationSeconds: 300,
    }));
    const kept = (tolerations) => slimmed(pod('a', { spec: { tolerations } }));
    expect(kept([{ key: 'gpu' }, ...usual])).toMatchObject({ tolerations: ['gpu='], usualTolerations: true });
    expect(kept([usual[0]])).toMatchObject({ tolerations: ['node.kubernetes.io/not-ready:NoExecute/300'] });
    expect(kept([usual[0]])).not.toHaveProperty('usualTolerations');
  });

  it('names the writer of each field', () => {
    const container = (owned) => ({ 'f:spec': { 'f:containers': { 'k:{"name":"main"}': owned } } });
    const managedFields = [
      managed('creator', '10:00:00', container({ 'f:name': {} })),
      managed('kubectl-set', '10:09:00', container({ 'f:image': {} })),
      managed('advisor', '10:01:00', { 'f:status': { 'f:nominatedNodeName': {} } }, 'status'),
    ];
    expect(slimmed(pod('a', { metadata: { managedFields } })).writers).toEqual({
      spec: { manager: 'creator', at: at('10:00:00') },
      nominated: { manager: 'advisor', at: at('10:01:00') },
    });
  });

  it('tells why it cannot start, and how it ended', () => {
    const containerStatuses = ['ImagePullBackOff', 'ContainerCreating'].map((reason) => ({
      state: { waiting: { reason } },
    }));
    expect(slimmed(pod('a', { status: { containerStatuses } })).blocked).toEqual(['ImagePullBackOff']);
    const terminated = { exitCode: 137, startedAt: at('10:01:00'), finishedAt: at('10:02:00'), message: SECRET };
    expect(
      slimmed(pod('a', { status: { phase: 'Failed', containerStatuses: [{ name: 'm', state: { terminated } }] } })),
    ).toMatchObject({
      exitCodes: { m: 137 },
      startedAt: at('10:01:00'),
      finishedAt: at('10:02:00'),
    });
  });

  it('withholds env values from its status message', () => {
    const status = { phase: 'Failed', message: `Pod was rejected: bad ${SECRET}, sorry` };
    expect(slimmed(pod('a', { status })).message).toBe('Pod was rejected: bad [withheld], sorry');
  });

  it('reads a number that a log pipeline turned into text', () => {
    expect(slimmed(pod('a', { spec: { priority: '-10' } })).priority).toBe(-10);
  });

  it('treats __proto__ as just a label', () => {
    const labels = JSON.parse('{"__proto__":"x","constructor":"y"}');
    expect(JSON.stringify(slimmed(pod('a', { metadata: { labels } })).labels)).toBe(JSON.stringify(labels));
  });

  it('stays under 256 KB when everything in it is huge', () => {
    const long = '\u0001'.repeat(20_000);
    const many = (make) => Array.from({ length: 400 }, (_, index) => make(index + long));
    const map = (value, prefix = '') => Object.fromEntries(many((key) => [prefix + key, value]));
    const conditions = ['PodScheduled', 'DisruptionTarget'].map((type) => ({
      type,
      status: long,
      reason: long,
      message: long,
    }));
    const huge = pod(long, {
      metadata: {
        labels: map('x'),
        annotations: map('x', 'podtrail/'),
        ownerReferences: many((name) => ({ kind: name, name })),
      },
      spec: {
        nodeSelector: map('x'),
        overhead: map('1'),
        affinity: map(long),
        topologySpreadConstraints: many(String),
        tolerations: many((key) => ({ key })),
        schedulingGates: many((name) => ({ name })),
        resourceClaims: many((name) => ({ name })),
      },
      status: {
        conditions,
        message: long.slice(0, 16_000),
        containerStatuses: many((reason) => ({ state: { waiting: { reason } } })),
      },
    });
    expect(Buffer.byteLength(JSON.stringify(slimmed(huge)))).toBeLessThan(200 * 1024);
  });
});

describe('an Event', () => {
  it.each([
    ['Scheduled', 'any-profile', '', true],
    ['Informational', 'yunikorn', '', true],
    ['OutOfcpu', 'kubelet', '', true],
    ['TaintManagerEviction', 'taint-eviction-controller', '', true],
    ['FailedMount', 'kubelet', '', true],
    ['Failed', 'kubelet', 'Failed to pull image "x"', true],
    ['Failed', 'kubelet', `Error: bad env KEY=${SECRET}`, false],
    ['BackOff', 'kubelet', 'Back-off restarting failed container', false],
    ['Pulled', 'kubelet', '', false],
    ['Unhealthy', 'kubelet', '', false],
  ])('%s from %s (%s) is kept: %s', (reason, component, message, kept) => {
    expect(slimmed(event({ reason, message, source: { component } })) !== undefined).toBe(kept);
  });

  const refusal = (message) =>
    slimmed(event({ reason: 'FailedCreate', message, involvedObject: { kind: 'Job', name: 'j' } })).message;

  it('keeps the text of a quota refusal', () => {
    const message =
      'Error creating: pods "j-" is forbidden: exceeded quota: q, requested: cpu=2, used: cpu=3, limited: cpu=4';
    expect(refusal(message)).toBe(message);
  });

  it.each([
    ['Error creating: admission webhook "policy.example.com" denied the request', `: KEY=${SECRET}`],
    ['Error creating: Pod "j-1" is invalid: spec.containers[0].env[0].value', `: Invalid value: "${SECRET}"`],
    ['Error creating: pods "j-" is forbidden', `: some plugin dislikes ${SECRET}`],
    ['Error creating', `: ${SECRET}`],
    ['Error creating', `: the value ${SECRET} is forbidden`],
  ])('cuts a refusal that may quote the spec after: %s', (head, rest) => {
    expect(refusal(head + rest)).toBe(`${head}: [withheld]`);
  });
});

describe('the change filter', () => {
  const beat = (rv, manager, ready = 'True') =>
    slimmed(
      node('n', {
        metadata: { resourceVersion: `${rv}`, managedFields: [managed(manager, `10:00:0${rv}`, {}, 'status')] },
        status: { images: [rv], conditions: [{ type: 'Ready', status: ready, lastHeartbeatTime: at(`10:00:0${rv}`) }] },
      }),
    );

  it('drops heartbeats, and admits a change and its undoing', () => {
    const filter = new ChangeFilter();
    const beats = [
      beat(1, 'kubelet'),
      beat(2, 'kubelet'),
      beat(3, 'detector'),
      beat(4, 'kubelet', 'False'),
      beat(5, 'kubelet'),
    ];
    expect(beats.map((each) => filter.admits(each))).toEqual([true, false, false, true, true]);
  });

  it('admits a removal and forgets the object', () => {
    const filter = new ChangeFilter();
    const versions = [{}, { removed: true }, {}].map((more) => slimmed(pod('a'), more));
    expect(versions.map((each) => filter.admits(each))).toEqual([true, true, true]);
  });

  it('forgets the oldest past its capacity', () => {
    const filter = new ChangeFilter(4);
    for (const name of 'abcde') filter.admits(slimmed(pod(name)));
    expect([...'ea'].map((name) => filter.admits(slimmed(pod(name))))).toEqual([false, true]);
  });
});

it("does not take another API group's Node for a node", () => {
  expect(slimmed({ ...node('n'), apiVersion: 'longhorn.io/v1beta2' })).toBeUndefined();
});
