import { describe, expect, it } from 'vitest';
import type { Envelope, NodeVersion, Observation, PodVersion } from '../../libs/domain/observation.js';
import { auditObservations } from '../../libs/kube/audit/request.js';
import { useRecord } from '../support/asking.js';
import { at, IMPORTED, podRequest, recorded, second, unschedulable, watched } from '../support/builders.js';
import { mark, span } from '../support/node-builders.js';
import * as o from '../support/outages.js';

const shared = useRecord();
const HOST = 'kubernetes.io/hostname';
const DEAD = { ...o.down(50), taints: ['node.kubernetes.io/unreachable:NoSchedule'] };
const OF_DB = { ...o.ownedBy('db', 'StatefulSet'), created: second(1) };
const NO_CPU = '0/1 nodes are available: 1 Insufficient cpu.';

const node = (seconds: number, name: string, fields: Partial<NodeVersion> = {}) =>
  o.nodeAt(seconds, name, { labels: { [HOST]: name }, ...fields });
const pod = (seconds: number, name: string, fields: Partial<PodVersion> = {}) =>
  o.podAt(seconds, `shop/${name}`, { edition: 2, requests: { cpu: 4 }, ...fields });
const failing = (name: string, message: string, fields: Partial<PodVersion> = {}) =>
  [{}, { scheduled: unschedulable(message, 101) }].map((more, index) =>
    pod(100 + index, name, { uid: 'new', created: second(100), ...fields, ...more }),
  );
const statefulSet = (rv: number, fields: object) => {
  const named = { v: 1, cluster: '', type: 'statefulSet', namespace: 'shop', name: 'db', uid: 'db', rv: String(rv) };
  const spec = { created: second(0), generation: 1, desired: 1, current: 1, strategy: 'RollingUpdate' };
  return recorded({ ...named, ...spec, revisionName: 'db-1', ...fields } as Observation);
};

const record = (cluster: string, ...envelopes: Envelope[]) =>
  shared.record(cluster, mark(1000, span('Watched', -100, 1000)), ...envelopes);
const began = async (cluster: string) => (await shared.ask.podExplanation('all', { cluster, uid: 'new' })).began;
const ofPod = async (cluster: string, uid: string) =>
  o.textOf((await shared.ask.podStory('all', { cluster, uid })).story);
const ofDb = (cluster: string) =>
  shared.ask.workloadStory('all', { cluster, namespace: 'shop', kind: 'sts', name: 'db' });

describe('a wait begins with', () => {
  it('the death of the node on which the Pod that it replaces still holds the room', async () => {
    const old = { ...o.ownedBy('web'), ...o.runningOn('a') };
    await record(
      'death',
      ...[node(0, 'a'), node(1, 'b'), node(50, 'a', DEAD), pod(2, 'hog', o.runningOn('b'))],
      ...[pod(3, 'old', old), pod(99, 'old', { ...old, ...o.evictedAt(99, 'DeletionByTaintManager') })],
      ...failing(
        'web',
        '0/2 nodes are available: 1 Insufficient cpu, 1 node(s) had untolerated taint(s).',
        o.ownedBy('web'),
      ),
    );
    expect(await began('death')).toMatchObject({ kind: 'NodeDown', node: 'a', related: [{ kind: 'Eviction' }] });
    expect(await ofPod('death', 'uid-old')).toMatch(
      /got stuck terminating, with a down\.[^]*Node: a stopped being ready/,
    );
  });

  it('the deletion of the Pod that it replaces', async () => {
    const old = { ...OF_DB, ...o.runningOn('a') };
    await record(
      'deletion',
      ...[node(0, 'a'), pod(2, 'db-0', old), pod(90, 'db-0', { ...old, ...o.deletedAt(90) })],
      ...[pod(95, 'db-0', { ...old, ...o.deletedAt(90), removed: true }), pod(96, 'hog', o.runningOn('a', 96))],
      ...failing('db-0', NO_CPU, o.ownedBy('db', 'StatefulSet')),
    );
    expect(await began('deletion')).toMatchObject({ kind: 'PodDeleted', at: at(90) });
  });

  it('the end of the Pod that its affinity asks for, and of no other', async () => {
    const leaving = (name: string, seconds: number) =>
      [{}, { ...o.deletedAt(seconds, undefined, 0), removed: true as const }].map((more, index) =>
        pod(index ? seconds : seconds - 50, name, { labels: { app: name }, ...o.runningOn('a'), ...more }),
      );
    const term = { topologyKey: HOST, labelSelector: { matchLabels: { app: 'cache' } } };
    const affinity = { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } };
    await record(
      'company',
      ...[node(0, 'a'), ...leaving('cache', 60), ...leaving('other', 70)],
      ...failing('web', "0/1 nodes are available: 1 node(s) didn't match pod affinity rules.", { affinity }),
    );
    expect((await began('company'))!.message).toBe('Pod shop/cache was deleted from a.');
  });
});

describe('a StatefulSet', () => {
  const running = { ...OF_DB, ...o.runningOn('a') };
  const serving = watched(statefulSet(1, { ready: 1, updated: 1 }), 2);

  it('whose Pod a finalizer holds is short until the write that takes that off, and is in no rollout', async () => {
    const held = { ...running, ...o.deletedAt(105, ['example.com/backup'], 0) };
    const saved = (envelope: Envelope): Envelope => ({ ...envelope, seen: IMPORTED });
    const metadata = { namespace: 'shop', name: 'db-0', uid: 'uid-db-0' };
    const deletion = { resourceVersion: '11051', deletionTimestamp: second(105), deletionGracePeriodSeconds: 0 };
    const release = {
      ...{ auditID: 'release', verb: 'patch', user: { username: 'ann' }, requestReceivedTimestamp: at(400) },
      objectRef: { resource: 'pods', ...metadata },
      responseStatus: { code: 200 },
      responseObject: { apiVersion: 'v1', kind: 'Pod', metadata: { ...metadata, ...deletion } },
    };
    await record(
      'finalizer',
      ...[node(0, 'a'), serving, watched(statefulSet(2, { ready: 1 }), 50), watched(statefulSet(3, {}), 100)],
      watched(statefulSet(4, { ready: 1, updated: 1 }), 410),
      ...[pod(2, 'db-0', running), pod(100, 'db-0', { ...running, ...o.deletedAt(100, ['example.com/backup']) })],
      ...[pod(105, 'db-0', held), saved(pod(400, 'db-0', { ...held, removed: true }))],
      ...auditObservations(release, '').map((observation) => recorded(observation)),
    );
    const { story, shortfalls } = await ofDb('finalizer');
    expect(shortfalls).toMatchObject([{ from: at(100), rollout: false }]);
    expect(story.headline).toMatch(/the finalizer example.com\/backup on it.*ann took the finalizer off/);
    expect(await ofPod('finalizer', 'uid-db-0')).toContain('Stuck: It was terminating for 5m: the finalizer');
  });

  it('whose Pod is stuck on a dead node says so', async () => {
    const evicted = { ...running, ...o.evictedAt(100, 'DeletionByTaintManager') };
    const forced = { ...evicted, ...o.deletedAt(400, undefined, 0), removed: true as const };
    await record(
      'stuck',
      ...[node(0, 'a'), node(50, 'a', DEAD), serving, watched(statefulSet(2, {}), 50)],
      ...[pod(2, 'db-0', running), pod(100, 'db-0', evicted), pod(400, 'db-0', forced)],
      podRequest('ann', 400, { namespace: 'shop', name: 'db-0', uid: 'uid-db-0', verb: 'delete', rv: '14001' }),
    );
    expect((await ofDb('stuck')).story.headline).toMatch(
      /db-0 was still terminating on a, which had gone down.*ann forced it out/,
    );
  });

  it('that a dump finds short has been so since its trouble began, and not since it was made', async () => {
    const dumped = [statefulSet(9, { updated: 1 }), failing('db-0', NO_CPU, o.ownedBy('db', 'StatefulSet'))[1]!];
    await shared.record('dump', ...dumped.map((envelope) => ({ ...envelope, seen: IMPORTED })));
    expect((await ofDb('dump')).shortfalls).toMatchObject([{ from: at(100) }]);
  });
});
