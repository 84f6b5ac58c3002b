import { describe, expect, it } from 'vitest';
import type { Access } from '../../libs/domain/responses.js';
import { EVERY_CLUSTER } from '../../libs/domain/finding.js';
import type { Json } from '../../libs/domain/observation.js';
import { withUnaudited } from '../../libs/domain/unaudited.js';
import { compareDerived } from '../../libs/projections/rebuild.js';
import { limitsOf } from '../../libs/projections/limits.js';
import { allPages, useRecord } from '../support/asking.js';
import { at, boundTo, podRequest, podVersion, recorded, second, watched } from '../support/builders.js';
import { declaring, labelled, mark, nodeReport, nodeRequest, nodeVersion, span } from '../support/node-builders.js';
import { frame, jsonLines, node, read } from '../unit/kube/wire.js';

const shared = useRecord();

const pod = (uid: string, rv: number, from: number, fields = {}) => [
  podVersion(rv, { uid, name: uid, ...fields }),
  podVersion(rv + 1, { uid, name: uid, ...fields, ...boundTo('node-a', from) }),
];
const history = async (cluster: string, query = {}, access: Access = 'all') =>
  (await shared.ask.nodeTimeline(access, { cluster, name: 'node-a', ...query })).entries;
const nodesAt = async (cluster: string, seconds: number) =>
  (await shared.ask.nodes('all', { cluster, at: at(seconds) })).items;

describe('a node that is older than the recording', () => {
  const cluster = 'older';
  const listed = {
    ...nodeVersion(5, { labels: { zone: 'eu' } }),
    seen: { at: at(100), via: 'list', by: 't' },
  } as const;

  it('has no labels and no declaration before it was first seen', async () => {
    await shared.record(
      cluster,
      listed,
      ...pod('a', 10, 10, { features: ['F'] }),
      ...pod('b', 20, 110, { features: ['F'] }),
    );
    const { items } = await shared.ask.placements('all', { cluster, nodeSelector: 'zone!=eu' });
    expect(items).toMatchObject([{ podUid: 'a', from: at(10), to: at(100), nodeLabels: null }]);
    expect(await nodesAt(cluster, 50)).toMatchObject([
      { onRecord: false, uid: 'n1', labels: null, pods: [{ uid: 'a' }] },
    ]);
    expect(await nodesAt(cluster, 100)).toMatchObject([{ onRecord: true, labels: { zone: 'eu' }, estimated: false }]);
    expect((await shared.ask.findings('all', { cluster })).items).toMatchObject([{ podUid: 'b' }]);
  });

  it('is told as joining when it was made, with the time of its first state', async () => {
    const { sentences } = await shared.ask.nodeStory('all', { cluster, name: 'node-a' });
    expect(sentences[0]).toBe('Joined the cluster. It is on record from 2026-03-01 10:01:40 UTC: labels zone=eu.');
  });
});

describe('a removal in a saved watch', () => {
  const beating = (seconds: number) => ({ writers: { status: { manager: 'kubelet', at: second(seconds) } } });
  const cordoned = nodeVersion(2, { cordoned: true, ...labelled({}, 5) });

  it.each([
    ['heartbeat', 60],
    ['bind', 20],
  ])('comes after the last %s before it, in whichever order the files are read', async (last, heartbeat) => {
    const nodes = [nodeVersion(1), cordoned, nodeVersion(20, beating(heartbeat)), nodeVersion(40, { removed: true })];
    const pods = [...pod('a', 10, 40), ...pod('b', 30, 90), mark(200, span('Imported', 0, 200))];
    for (const [order, files] of [
      [nodes, pods],
      [pods, nodes],
    ].entries()) {
      const cluster = `${last} ${order}`;
      for (const file of files) await shared.record(cluster, ...file);
      expect((await history(cluster, { about: 'node' })).slice(2)).toMatchObject([
        { kind: 'Uncordoned', at: at(Math.max(heartbeat, 40) + 1e-6), timeSource: 'estimated' },
        { kind: 'NodeRemoved', at: at(90.000001), timeSource: 'estimated' },
      ]);
      expect(await nodesAt(cluster, 150)).toMatchObject([{ estimated: true, pods: [{ uid: 'a' }, { uid: 'b' }] }]);
      expect((await shared.ask.nodes('all', { cluster })).items).toEqual([]);
    }
  });

  it('comes after what was written elsewhere before it, and not after what followed', async () => {
    const version = (name: string, rv: number, seconds: number) => {
      const managedFields = [
        { manager: 'kubelet', subresource: 'status', time: second(seconds), fieldsV1: { 'f:status': {} } },
      ];
      return node(name, { metadata: { resourceVersion: `${rv}`, creationTimestamp: second(0), managedFields } });
    };
    const { all } = await read(
      jsonLines([
        ...[version('node-a', 1, 1), version('node-b', 2, 1)].map((one) => frame(one)),
        ...[version('node-b', 3, 30), version('node-b', 4, 60)].map((one) => frame(one, 'MODIFIED')),
        frame(version('node-a', 40, 1), 'DELETED'),
        frame(version('node-b', 41, 120), 'MODIFIED'),
      ]),
    );
    const removal = async () => (await history('elsewhere', { kind: 'NodeRemoved' }))[0]?.at;
    const [own, others] = ['node-a', 'node-b'].map((name) => all.filter((one) => one.name === name));
    for (const some of [own!, others!]) await shared.record('elsewhere', ...some.map((one) => recorded(one)));
    expect(await removal()).toBe(at(60.000001));
    const bound = (uid: string, rv: number, seconds: number) => [
      podVersion(rv, { uid, name: uid }),
      podVersion(rv + 1, { uid, name: uid, ...boundTo('node-b', seconds) }),
    ];
    await shared.record('elsewhere', ...bound('before', 30, 90), ...bound('after', 50, 130));
    expect(await removal()).toBe(at(90.000001));
    const skewed = podVersion(35, { uid: 'skewed', name: 'skewed', ...boundTo('node-b', 1e8) });
    await shared.record('elsewhere', skewed);
    expect(await removal()).toBe(at(90.000001));
  });
});

describe("a node's history", () => {
  const cluster = 'history';
  const tenant = [{ cluster, namespace: 'shop' }];
  const loose = (user: string, seconds: number) =>
    nodeRequest(user, seconds, { subresource: undefined, uid: undefined });

  it('has its first state and its evictions, and can be narrowed', async () => {
    const disruption = { status: 'True', reason: 'EvictionByEvictionAPI', at: second(30) };
    await shared.record(
      cluster,
      nodeVersion(1, { labels: { pci: 'no' }, allocatable: { cpu: 4 }, asCreated: true }),
      nodeVersion(2, { ...labelled({ pci: 'yes' }, 20), allocatable: { cpu: 4 } }),
      loose('ann', 20.2),
      ...pod('a', 10, 10, { requests: { cpu: 1 } }),
      podVersion(12, { uid: 'a', name: 'a', requests: { cpu: 1 }, ...boundTo('node-a', 10), disruption }),
      podRequest('ann', 30, { uid: 'a', name: 'a', verb: 'create', subresource: 'eviction', code: 201 }),
      ...pod('b', 20, 15, { namespace: 'bank', requests: { cpu: 3 } }),
    );
    const kinds = async (query: object) => (await history(cluster, query)).map(({ kind }) => kind);
    expect(await kinds({})).toEqual(['NodeAdded', 'Bound', 'Bound', 'LabelsChanged', 'Evicted']);
    expect(await kinds({ about: 'pods' })).toEqual(['Bound', 'Bound', 'Evicted']);
    expect(await history(cluster, { kind: 'Evicted' })).toMatchObject([{ podUid: 'a', node: 'node-a' }]);
    expect(await history(cluster, { kind: 'NodeAdded' })).toMatchObject([
      { firstState: { since: at(-3600), estimated: false, labels: { pci: 'no' } } },
    ]);
  });

  it('is listed with what its user did to Pods, but not for a tenant', async () => {
    const pages = await allPages((cursor) => shared.ask.entries('all', { cluster, user: 'ann', limit: 1, cursor }));
    const [relabelling] = await history(cluster, { kind: 'LabelsChanged' });
    expect(pages.flatMap(({ items }) => items)).toMatchObject([
      { ...relabelling, node: 'node-a', namespace: '', podUid: null, added: ['pci=yes'] },
      { kind: 'Evicted', podUid: 'a' },
    ]);
    expect((await shared.ask.entries(tenant, { cluster, user: 'ann' })).items).toMatchObject([{ kind: 'Evicted' }]);
  });

  it('is listed across nodes, alone or beside the Pods', async () => {
    await shared.record(cluster, nodeVersion(30, { name: 'node-b', uid: 'n2', created: second(25), asCreated: true }));
    const listed = async (query: object, access: Access = 'all') => {
      const pages = await allPages((cursor) => shared.ask.entries(access, { cluster, ...query, limit: 2, cursor }));
      return pages.flatMap(({ items }) => items.map(({ kind, node, podName }) => `${kind} ${podName ?? node}`));
    };
    const changes = ['NodeAdded node-a', 'LabelsChanged node-a', 'NodeAdded node-b'];
    expect(await listed({ about: 'nodes' })).toEqual(changes);
    expect(await listed({ about: 'all', since: at(20) })).toEqual([...changes.slice(1), 'Evicted a']);
    expect(await listed({ about: 'nodes', user: 'ann' })).toEqual(['LabelsChanged node-a']);
    expect(await listed({ about: 'pods', user: 'ann' })).toEqual(['Evicted a']);
    expect(await listed({ kind: 'NodeAdded', until: at(25) })).toEqual(['NodeAdded node-a']);
    expect(await listed({ since: at(20) })).toEqual(['Evicted a']);
    expect(await listed({ about: 'nodes' }, tenant)).toEqual([]);
    const { coverage } = await shared.ask.entries(tenant, { cluster, about: 'nodes' });
    expect(coverage.gaps).toContainEqual(expect.objectContaining({ resource: 'nodes', reason: 'Restricted' }));
    for (const query of [{ namespace: 'shop' }, { kind: 'Bound' }, { about: 'pods', kind: 'Cordoned' }])
      await expect(listed({ about: 'nodes', ...query })).rejects.toMatchObject({ code: 'BAD_INPUT' });
  });

  it("shows a tenant the others' share as one sum", async () => {
    expect((await shared.ask.nodes(tenant, { cluster, name: 'node-a' })).items).toMatchObject([
      { requested: { cpu: 4 }, requestedByOthers: { cpu: 3 }, pods: [{ uid: 'a' }] },
    ]);
  });

  it('dates a silence from the last report, and so before what Kubernetes did about it', async () => {
    const silent = recorded({ ...nodeReport('stale', 70).observation, renewedAt: at(10) });
    const unknown = watched(nodeVersion(2, { ready: { status: 'Unknown' } }), 60);
    await shared.record('silent', nodeVersion(1), nodeReport('fresh', 5), unknown, silent);
    expect((await history('silent')).slice(1)).toMatchObject([
      { kind: 'ReportStale', at: at(10), timeSource: 'estimated' },
      { kind: 'ReadinessChanged' },
    ]);
  });
});

it('takes nodes that join for no incident', async () => {
  const made = [0, 40, 60].map((seconds, index) =>
    nodeVersion(index + 1, { name: `n${index}`, uid: `n${index}`, created: second(seconds), ...declaring(['F'], 300) }),
  );
  await shared.record('joins', ...made);
  expect((await shared.ask.report('all', { cluster: 'joins' })).incidents).toEqual([]);
});

it('judges old and new bindings by the latest list of schedulers', async () => {
  const cluster = 'listed';
  const bound = (uid: string) => [
    ...pod(uid, 10, 10),
    podRequest('packer', 10, { uid, name: uid, verb: 'create', subresource: 'binding', code: 201 }),
  ];
  const listing = (seconds: number, users: string[]) =>
    recorded({ v: 1, type: 'setting', cluster, name: 'schedulers', value: { users }, at: at(seconds) });
  const bypassing = async () =>
    (await shared.ask.findings('all', { cluster })).items.map(({ podUid }) => podUid).sort();
  await shared.record(cluster, ...bound('a'));
  expect(await bypassing()).toEqual(['a']);
  await shared.record(cluster, listing(20, ['packer']));
  await shared.record(cluster, ...bound('b'));
  expect(await bypassing()).toEqual([]);
  await shared.record(cluster, listing(30, []));
  expect(await bypassing()).toEqual(['a', 'b']);
  await shared.record(cluster, listing(40, ['packer']));
});

it("gives a cluster without settings of its own the store's, whichever came first", async () => {
  const bound = [
    ...pod('a', 10, 10),
    podRequest('stacker', 10, { uid: 'a', name: 'a', verb: 'create', subresource: 'binding', code: 201 }),
  ];
  const setting = (name: string, value: Json) =>
    recorded({ v: 1, type: 'setting', cluster: '', name, value, at: at(50) });
  await shared.record('earlier', ...bound);
  await shared.record('own list', ...bound, setting('schedulers', { users: [] }));
  await shared.record(
    EVERY_CLUSTER,
    setting('schedulers', { users: ['stacker'] }),
    setting('limits', { starvedAfter: 7 }),
  );
  await shared.record('later', ...bound);
  for (const [cluster, count] of Object.entries({ earlier: 0, later: 0, 'own list': 1 })) {
    expect((await shared.ask.findings('all', { cluster })).items, cluster).toHaveLength(count);
    expect((await limitsOf(shared.store.db, cluster))(at(0))).toMatchObject({ starvedAfter: 7 });
  }
});

describe('an all-clear on bypassing', () => {
  const coverageOf = async (cluster: string, query = {}) =>
    (await shared.ask.findings('all', { cluster, kind: 'SchedulerBypassed', since: at(0), until: at(500), ...query }))
      .coverage;
  const audit = span('Watched', 0, 1000, { resource: 'audit' });

  it('needs an audit log', async () => {
    await shared.record('no log', mark(1000, span('Watched', 0, 1000)));
    expect((await coverageOf('no log')).gaps).toMatchObject([{ resource: 'audit' }]);
    expect((await coverageOf('no log', { kind: 'SlowVictim' })).complete).toBe(true);
  });

  it('needs the entry of every bind, and a list of what a user did that of every edit too', async () => {
    const cluster = 'thin log';
    const relabelled = [nodeVersion(1), nodeVersion(2, labelled({ a: '1' }, 20))];
    await shared.record(cluster, mark(1000, span('Watched', 0, 1000), audit), ...pod('a', 10, 10), ...relabelled);
    expect((await coverageOf(cluster)).gaps).toMatchObject([{ resource: 'audit', reason: 'NotAudited', from: at(10) }]);
    const binding = { uid: 'a', name: 'a', verb: 'create', subresource: 'binding', code: 201 };
    await shared.record(cluster, podRequest('system:kube-scheduler', 10, binding));
    expect((await coverageOf(cluster)).complete).toBe(true);
    const { coverage } = await shared.ask.entries('all', { cluster, user: 'ann', since: at(0), until: at(500) });
    expect(coverage.gaps).toMatchObject([{ reason: 'NotAudited', from: at(0), to: at(21) }]);
  });

  it('is not given for a binder that may or may not be a scheduler, until it is listed', async () => {
    const [cluster, user] = ['packed', 'system:serviceaccount:ml:packer'];
    const bound = podVersion(2, { scheduler: 'packer', ...boundTo('node-a', 10) });
    const binding = podRequest(user, 10, { verb: 'create', subresource: 'binding', code: 201 });
    await shared.record(
      cluster,
      mark(1000, span('Watched', 0, 1000), audit),
      podVersion(1, { scheduler: 'packer' }),
      bound,
      binding,
    );
    expect((await coverageOf(cluster)).gaps).toMatchObject([{ reason: 'UnknownBinder', from: at(10) }]);
    expect((await coverageOf(cluster, { since: at(20) })).complete).toBe(true);
    await shared.record(
      cluster,
      recorded({ v: 1, type: 'setting', cluster, name: 'schedulers', value: { users: [user] }, at: at(900) }),
    );
    expect((await coverageOf(cluster)).complete).toBe(true);
  });

  it('lists what a user did as another, and owns up to a deletion that the log lacks', async () => {
    const cluster = 'disguise';
    const binding = { uid: 'a', name: 'a', verb: 'create', subresource: 'binding', code: 201, impersonatedBy: 'ann' };
    const disguised = podRequest('system:kube-scheduler', 10, binding);
    await shared.record(cluster, mark(1000, span('Watched', 0, 1000), audit), ...pod('a', 10, 10), disguised);
    const acts = (query = {}) =>
      shared.ask.entries('all', { cluster, user: 'ann', since: at(5), until: at(500), ...query });
    expect(await acts()).toMatchObject({ items: [{ kind: 'Bound' }], coverage: { complete: true } });
    expect(await acts({ since: at(20) })).toMatchObject({ items: [], coverage: { complete: true } });
    const deletion = { deadline: second(60), grace: 30 };
    await shared.record(cluster, podVersion(12, { uid: 'a', name: 'a', ...boundTo('node-a', 10), deletion }));
    expect((await acts({ since: at(30.5) })).coverage.gaps).toMatchObject([{ reason: 'NotAudited', from: at(30) }]);
    expect((await acts({ kind: 'Bound' })).coverage.complete).toBe(true);
  });

  it("owns up to a node's removal that the log lacks, but asks no Pod's write of a list of nodes", async () => {
    const cluster = 'unowned';
    await shared.record(cluster, mark(1000, span('Watched', 0, 1000), audit), nodeVersion(1), ...pod('a', 10, 10));
    const gaps = async () =>
      (await shared.ask.entries('all', { cluster, about: 'nodes', user: 'ann', ...{ since: at(5), until: at(500) } }))
        .coverage.gaps;
    expect(await gaps()).toEqual([]);
    await shared.record(cluster, watched(nodeVersion(20, { removed: true }), 40));
    expect(await gaps()).toMatchObject([{ reason: 'NotAudited', from: at(40) }]);
  });

  it('ends before a bind whose entry may be on its way, if the question has no end', () => {
    const whole = { complete: true, asOf: at(100), gaps: [] };
    const writes = [{ cluster: 'c', reason: 'NotAudited' as const, first: at(80), last: at(90) }];
    expect(withUnaudited(whole, writes)).toEqual({ ...whole, asOf: at(80) });
    expect(withUnaudited(whole, writes, at(100)).complete).toBe(false);
  });
});

it('gives no all-clear on gangs while their objects may not be read', async () => {
  const cluster = 'no groups';
  const resource = 'podgroups.scheduling.volcano.sh';
  const workloads = ['deployments.apps', 'statefulsets.apps', 'daemonsets.apps', 'jobs.batch', 'cronjobs.batch'];
  const read = ['pods', 'events', 'nodes', ...workloads].map((name) => span('Watched', 0, 1000, { resource: name }));
  await shared.record(cluster, mark(1000, ...read, span('Forbidden', 0, 1000, { resource })));
  const window = { cluster, since: at(0), until: at(500) };
  const gaps = async (kind: 'PartialGang' | 'SlowVictim') =>
    (await shared.ask.findings('all', { ...window, kind })).coverage.gaps;
  expect([await gaps('PartialGang'), await gaps('SlowVictim')]).toMatchObject([
    [{ resource, reason: 'Forbidden' }],
    [],
  ]);
  expect((await shared.ask.report('all', window)).coverage.gaps).toMatchObject([{ resource }]);
});

it('leaves the tables as deriving them afresh would', async () => {
  expect(await compareDerived(shared.store.db)).toEqual([]);
});
