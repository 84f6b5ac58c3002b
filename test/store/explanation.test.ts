import { beforeAll, describe, expect, it } from 'vitest';
import type { Envelope, NodeVersion, PodVersion } from '../../libs/domain/observation.js';
import type { Access } from '../../libs/domain/responses.js';
import { allPages, useRecord } from '../support/asking.js';
import { at, boundTo, podEvent, recorded, second, unschedulable } from '../support/builders.js';
import { mark, nodeRequest, span } from '../support/node-builders.js';
import * as o from '../support/outages.js';

const shared = useRecord();
const HOST = 'kubernetes.io/hostname';
const uid = 'uid-web-0';

const node = (seconds: number, name: string, fields: Partial<NodeVersion> = {}) =>
  o.nodeAt(seconds, name, { labels: { [HOST]: name }, ...fields });
const pod = (seconds: number, path: string, fields: Partial<PodVersion> = {}) =>
  o.podAt(seconds, path, { edition: 2, requests: { cpu: 1 }, ...fields });
const web = (seconds: number, fields: Partial<PodVersion> = {}) =>
  pod(seconds, 'shop/web-0', { created: second(100), labels: { app: 'web' }, ...fields });

/** shop/web-0 is made at 100, fails at 101, and is bound at 200 if it gets a node. */
const waiting = (message: string, boundOn?: string, fields: Partial<PodVersion> = {}) => [
  web(100, fields),
  web(101, { ...fields, scheduled: unschedulable(message, 101) }),
  ...(boundOn ? [web(200, { ...fields, ...boundTo(boundOn, 200) })] : []),
];

const record = (cluster: string, ...envelopes: Envelope[]) =>
  shared.record(cluster, mark(1000, span('Watched', -100, 1000)), ...envelopes);
const explain = (cluster: string, query = {}, access: Access = 'all') =>
  shared.ask.podExplanation(access, { cluster, uid, ...query });
const told = async (cluster: string, access: Access = 'all') =>
  o.textOf((await shared.ask.podStory(access, { cluster, uid })).story);

const NO_CPU = '0/1 nodes are available: 1 Insufficient cpu.';
const TAINTED = '0/1 nodes are available: 1 node(s) had untolerated taint(s).';

describe('what began and ended a wait', () => {
  it('is the death of its node, and its return', async () => {
    const dead = { ...o.down(90), taints: ['node.kubernetes.io/unreachable:NoSchedule'] };
    const back = { ready: { status: 'True', at: second(198) } };
    await record('death', node(0, 'a'), node(90, 'a', dead), node(198, 'a', back), ...waiting(TAINTED, 'a'));
    expect(await explain('death')).toMatchObject({
      check: 'agrees',
      cause: { kind: 'NodeDown' },
      began: { kind: 'NodeDown', node: 'a', at: at(90), inferred: true },
      ended: { kind: 'NodeUp' },
    });
    expect(await told('death')).toContain('Ended: Node a became ready, and the Pod was bound there 2s later.');
  });

  it('is the removal of a node that would have taken it, and of no other', async () => {
    const pooled = { nodeSelector: { pool: 'gpu' } };
    const gpu = { labels: { pool: 'gpu' } };
    await record(
      'removal',
      ...[node(0, 'a'), node(1, 'gpu', gpu), node(2, 'other')],
      ...[node(50, 'gpu', { ...gpu, removed: true }), node(60, 'other', { removed: true })],
      ...waiting("0/1 nodes are available: 1 node(s) didn't match Pod's node affinity/selector.", undefined, pooled),
    );
    expect(await explain('removal')).toMatchObject({
      began: { kind: 'NodeRemoved', node: 'gpu', related: [] },
      ended: null,
    });
  });

  it('is nothing, where no change bears on the cause', async () => {
    const relabelled = [node(95, 'a', { labels: { tier: 'x' } }), node(199, 'a', { labels: { tier: 'y' } })];
    const big = pod(1, 'shop/big', { ...o.runningOn('a'), requests: { cpu: 4 } });
    await record('unrelated', node(0, 'a'), ...relabelled, big, ...waiting(NO_CPU, 'a'));
    expect(await explain('unrelated')).toMatchObject({ cause: { kind: 'Full' }, began: null, ended: null });
  });

  it('is the removal of its gate, though it was bound in the same second', async () => {
    await record(
      'gate',
      node(0, 'a'),
      web(100, { gates: ['example.com/hold'] }),
      web(200),
      web(200.5, boundTo('a', 200)),
    );
    expect(await explain('gate')).toMatchObject({ cause: { kind: 'Gated' }, ended: { kind: 'Ungated' } });
  });
});

describe('the moment', () => {
  beforeAll(() => {
    const big = { ...o.runningOn('a'), requests: { cpu: 4 } };
    return record(
      'moment',
      node(0, 'a'),
      pod(1, 'shop/big', big),
      node(199, 'b', { created: second(199) }),
      ...waiting(NO_CPU, 'b'),
    );
  });

  it('is checked against an earlier failure only while the nodes count as they did', async () => {
    expect(await explain('moment', { at: at(150) })).toMatchObject({
      at: at(150),
      check: 'agrees',
      cause: { kind: 'Full' },
    });
    expect(await explain('moment', { at: at(199.5) })).toMatchObject({ check: 'unchecked', cause: null });
    expect(await explain('moment', { at: at(50) })).toMatchObject({
      check: 'unchecked',
      cause: { kind: 'Full' },
      ended: null,
    });
  });

  it('stays the same from page to page', async () => {
    const pages = await allPages((cursor) => explain('moment', { at: at(300), limit: 1, cursor }));
    expect(pages.map(({ nodes }) => nodes.map((one) => one.node))).toEqual([['b'], ['a']]);
    await expect(explain('moment', { cursor: 'nonsense' })).rejects.toMatchObject({ code: 'BAD_INPUT' });
  });

  it('is the latest known for a Pod that is still gated', async () => {
    await record('gated', node(0, 'a'), web(100, { gates: ['example.com/hold'] }));
    expect(await explain('gated')).toMatchObject({ at: at(1000), cause: { kind: 'Gated' } });
  });

  it('gives no cause to a Pod that was bound in spite of an obstacle', async () => {
    await record('despite', node(0, 'a', { taints: ['team=x:NoSchedule'] }), web(100), web(104, boundTo('a', 104)));
    expect(await explain('despite')).toMatchObject({ cause: null, remedies: [], began: null });
    expect((await explain('despite')).story.headline).toContain(
      'was bound to a, although the replay leaves it no node',
    );
    expect(await told('despite')).toContain('It was bound to a, although that had the taint team=x:NoSchedule.');
  });
});

it("leads with the scheduler's words where the replay differs", async () => {
  await record('differs', node(0, 'a'), ...waiting('0/1 nodes are available: 1 node(s) had no licence.'));
  const text = await told('differs');
  expect(text.split('\n')[0]).toContain('had no licence');
  expect(text).toContain("Checked: The replay differs from the scheduler's counts");
  expect(await explain('differs')).toMatchObject({ check: 'differs', replayed: false, remedies: [] });
});

it('quotes why a claim got no volume', async () => {
  const claim = { namespace: 'shop', name: 'data', uid: 'c1' };
  const regarding = { kind: 'PersistentVolumeClaim', ...claim };
  await record(
    'claim',
    node(0, 'a'),
    recorded({ v: 1, cluster: '', type: 'claim', ...claim, rv: '3', created: second(0), storageClass: 'fast' }),
    podEvent('ProvisioningFailed', 'disk quota exceeded', 50, { regarding }),
    podEvent('ProvisioningFailed', 'of an earlier claim', 60, { regarding: { ...regarding, uid: 'c0' } }),
    ...waiting('0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims.', undefined, {
      volumeClaims: ['data'],
    }),
  );
  expect(await told('claim')).toContain('Claim: ProvisioningFailed: "disk quota exceeded".');
});

it('says what it lacked where no node is on record', async () => {
  await shared.record('blind', mark(1000, span('Imported', 0, 1000, { resource: 'pods' })), ...waiting(NO_CPU));
  const text = await told('blind');
  expect(text).toContain('Blocked by: Insufficient cpu (1 of 1 node). It requests 1 cpu.');
  expect(text).toMatch(/Lacked: No node is on record.*kubectl get nodes,pods -A -o json/);
});

describe('a tenant', () => {
  const tenant = (cluster: string): Access => [{ cluster, namespace: 'shop' }];
  const leaks = async (cluster: string, access: Access) =>
    /hush/.test(JSON.stringify(await shared.ask.podStory(access, { cluster, uid })));
  const term = { topologyKey: 'hush-rack', namespaces: ['shop'], labelSelector: { matchLabels: { app: 'web' } } };
  const holder = (name: string) => ({ ...o.ownedBy(name, 'Job'), ...o.runningOn('a'), requests: { cpu: 2 } });

  it('gets the Pods of others as one sum, and none of their rules', async () => {
    const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } };
    const one = { ...holder('hush-one'), affinity };
    await record(
      'others',
      node(0, 'a', { labels: { 'hush-rack': 'r1' } }),
      ...[pod(1, 'hush-a/hush-1', one), pod(2, 'hush-b/hush-2', holder('hush-two'))],
      pod(199, 'hush-a/hush-1', { ...one, ...o.evictedAt(199), removed: true }),
      ...waiting(NO_CPU, 'a'),
    );
    expect([await leaks('others', 'all'), await leaks('others', tenant('others'))]).toEqual([true, false]);
    expect(await explain('others', {}, tenant('others'))).toMatchObject({
      cause: { kind: 'PodAntiAffinity', podUids: [] },
      nodes: [{ holders: [{ namespace: null, workload: null, count: 2, pods: [], requests: { cpu: 4 } }] }],
      ended: { message: 'A Pod that you may not see left a.', actor: null, namespace: null },
      coverage: { complete: false },
    });
  });

  it('is not told who runs the nodes', async () => {
    const patch = nodeRequest('hush-operator', 90, {
      name: 'a',
      uid: 'a',
      subresource: undefined,
      patched: ['cordoned'],
    });
    const message = '0/1 nodes are available: 1 node(s) were unschedulable.';
    await record('operator', node(0, 'a'), node(90, 'a', { cordoned: true }), patch, ...waiting(message));
    expect(await told('operator')).toContain('Began: Node a was cordoned by hush-operator, 10s earlier.');
    expect(await told('operator', tenant('operator'))).toContain('Began: Node a was cordoned, 10s earlier.');
    expect(await leaks('operator', tenant('operator'))).toBe(false);
  });

  it("learns nothing of its namespace's earlier life", async () => {
    const anew = recorded({
      v: 1,
      cluster: '',
      type: 'namespace',
      name: 'shop',
      uid: 'ns2',
      rv: '5',
      created: second(50),
    });
    const old = pod(1, 'shop/hush-1', { ...holder('hush-old'), hostPorts: ['80/TCP'] });
    const message = "0/1 nodes are available: 1 node(s) didn't have free ports for the requested pod ports.";
    await record('anew', anew, node(0, 'a'), old, ...waiting(message, undefined, { hostPorts: ['80/TCP'] }));
    expect([await leaks('anew', 'all'), await leaks('anew', tenant('anew'))]).toEqual([true, false]);
    await expect(explain('anew', { at: at(10) }, tenant('anew'))).rejects.toMatchObject({ code: 'FORBIDDEN' });
  });
});

describe('a manifest', () => {
  const cluster = 'fit';
  const workload = (kind: string, spec: object, podSpec: object = {}, cpu = '1') => ({
    kind,
    metadata: { name: 'new', namespace: 'shop' },
    spec: {
      ...spec,
      template: {
        metadata: { labels: { app: 'new' } },
        spec: { containers: [{ resources: { limits: { cpu } } }], ...podSpec },
      },
    },
  });
  const fit = (objects: object[], query = {}, access: Access = 'all') =>
    shared.ask.fit(access, Buffer.from(JSON.stringify({ kind: 'List', items: objects })), { cluster, ...query });
  const apart = (more = {}) => ({
    affinity: {
      podAntiAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: [
          { topologyKey: HOST, labelSelector: { matchLabels: { app: 'new' } }, ...more },
        ],
      },
    },
  });
  const mounting = workload('Job', {}, { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] });
  const claim = {
    kind: 'PersistentVolumeClaim',
    metadata: { name: 'data', namespace: 'shop' },
    spec: { storageClassName: 'fast' },
  };
  const fast = {
    apiVersion: 'storage.k8s.io/v1',
    kind: 'StorageClass',
    metadata: { name: 'fast' },
    provisioner: 'csi',
  };

  beforeAll(() =>
    record(
      cluster,
      node(0, 'a'),
      node(1, 'b'),
      pod(100, 'hush/hush-1', { ...o.runningOn('a', 100), created: second(100), requests: { cpu: 3 } }),
    ),
  );

  it.each([
    ['all replicas', [workload('Deployment', { replicas: 5 })], 5, null],
    ['as many as there is room for', [workload('Deployment', { replicas: 9 })], 5, 'Full'],
    ['one a node under anti-affinity', [workload('Deployment', { replicas: 3 }, apart())], 2, 'PodAntiAffinity'],
    ['a DaemonSet where there is room', [workload('DaemonSet', {}, {}, '2')], 1, 'Full'],
    [
      'what earlier workloads leave',
      [workload('Job', { parallelism: 4 }), workload('StatefulSet', { replicas: 2 })],
      1,
      'Full',
    ],
    ['none without its claim', [mounting], 0, 'ClaimUnbound'],
    ["none without its claim's class", [claim, mounting], 0, 'ClaimUnbound'],
    ['one that brings both', [fast, claim, mounting], 1, null],
  ])('places %s', async (_name, objects, fitting, kind) => {
    const { fits, items } = await fit(objects);
    expect([fits, items.at(-1)!.fitting, items.at(-1)!.cause?.kind ?? null]).toEqual([kind === null, fitting, kind]);
  });

  it('cannot tell for a scheduler that never acted, or where the Pods are not on record', async () => {
    expect((await fit([workload('Job', {}, { schedulerName: 'typo' })])).items).toMatchObject([
      { fits: null, fitting: 1 },
    ]);
    const watched = [
      span('Watched', -100, 1000, { resource: 'nodes' }),
      span('Watched', 500, 1000, { resource: 'pods' }),
    ];
    await shared.record('unseen', mark(1000, ...watched), node(0, 'a'), web(600, { created: second(600) }));
    const verdictAt = async (seconds: number) =>
      (await fit([workload('Job', {})], { cluster: 'unseen', at: at(seconds) })).fits;
    expect([await verdictAt(100), await verdictAt(900)]).toEqual([null, true]);
    expect(await explain('unseen', { at: at(100) })).toMatchObject({ cause: { kind: 'Other' }, replayed: false });
  });

  it("answers for another's volume as for one that does not exist", async () => {
    const volume = { v: 1, cluster: '', type: 'volume', rv: '3', created: second(0), storageClass: 'fast' } as const;
    const taken = { name: 'taken', uid: 'v1', phase: 'Bound', claimRef: { namespace: 'hush', name: 'data' } };
    await shared.record(
      cluster,
      recorded({ ...volume, ...taken }),
      recorded({ ...volume, name: 'free', uid: 'v2', phase: 'Available' }),
    );
    const headline = async (volumeName: string) => {
      const metadata = { ...claim.metadata, annotations: { 'pv.kubernetes.io/bind-completed': 'yes' } };
      const { items } = await fit([{ ...claim, metadata, spec: { ...claim.spec, volumeName } }, mounting]);
      return items[0]!.story.headline.replace(volumeName, 'X');
    };
    expect(await headline('taken')).toBe(await headline('absent'));
    expect([await headline('taken'), await headline('free')].map((text) => text.includes('not fit'))).toEqual([
      true,
      false,
    ]);
  });

  it('refuses more rules than it can try', async () => {
    const topologySpreadConstraints = Array.from({ length: 33 }, () => ({ topologyKey: HOST }));
    await expect(fit([workload('Job', {}, { topologySpreadConstraints })])).rejects.toMatchObject({
      code: 'TOO_LARGE',
    });
  });

  it('is placed in the cluster as it was', async () => {
    expect((await fit([workload('Deployment', { replicas: 9 })], { at: at(50) })).items[0]).toMatchObject({
      at: at(50),
      fitting: 8,
    });
  });

  it("is a tenant's to ask about only within its own namespaces", async () => {
    const tenant = [{ cluster, namespace: 'shop' }];
    expect(JSON.stringify(await fit([workload('Deployment', { replicas: 9 })], {}, tenant))).not.toContain('hush');
    for (const reach of [{ namespaces: ['hush'] }, { namespaceSelector: {} }])
      await expect(fit([workload('Job', {}, apart(reach))], {}, tenant)).rejects.toMatchObject({ code: 'FORBIDDEN' });
    await expect(fit([workload('Job', {})], {}, [{ cluster, namespace: 'lab' }])).rejects.toMatchObject({
      code: 'FORBIDDEN',
    });
  });
});
