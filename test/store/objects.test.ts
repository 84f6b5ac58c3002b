import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { KINDS } from '../../libs/domain/kinds/index.js';
import { resourceName } from '../../libs/domain/kinds/kind.js';
import { foldObject } from '../../libs/domain/objects/history.js';
import type { Envelope, Observation, Seen } from '../../libs/domain/observation.js';
import { foldPod } from '../../libs/domain/pod/fold.js';
import { hashEnvelopes } from '../../libs/eventstore/hash.js';
import { verifyStore } from '../../libs/evidence/verify/index.js';
import { eventsAbout, historiesOf, objectsAt } from '../../libs/projections/objects/read.js';
import type { Store } from '../../libs/projections/store.js';
import { coverageOf } from '../../libs/queries/coverage.js';
import { erase } from '../../libs/retention/erase.js';
import { addHold } from '../../libs/retention/holds.js';
import { prune } from '../../libs/retention/prune.js';
import { at } from '../support/builders.js';
import { handlersOf } from '../support/handlers.js';
import { openTestStore } from '../support/store.js';
import { pod, slimmed } from '../unit/kube/wire.js';

const seen = (seconds: number, observation: object, via: Seen['via'] = 'watch'): Envelope => ({
  observation: { v: 1, cluster: 'c', ...observation } as Observation,
  seen: { at: at(seconds), via, by: 'test' },
});
const filed = (observation: object): Envelope => seen(1e6, observation, 'file');
const named = (type: string, name: string, rv: number) => ({
  type,
  namespace: 'shop',
  name,
  uid: name,
  rv: `${rv}`,
  created: at(10),
});
const web = (rv: number, more = {}) => ({ ...named('deployment', 'web', rv), generation: 1, desired: 1, ...more });
const request = (seconds: number, user: string, verb: string, more = {}): Envelope =>
  filed({
    ...{
      type: 'request',
      auditId: `${seconds}`,
      resource: 'deployments.apps',
      namespace: 'shop',
      name: 'web',
      code: 200,
    },
    ...{ receivedAt: at(seconds), user, verb, ...more },
  });
const fold = (envelopes: Envelope[]) => foldObject(hashEnvelopes(envelopes) as never);
const told = (envelopes: Envelope[]) =>
  fold(envelopes).map(({ change, at, actor, object }: any) => [
    change,
    at,
    actor?.user ?? actor?.manager,
    object.desired,
  ]);

const AUDITED = [
  request(10, 'ada', 'create', { uid: 'web', rv: '1' }),
  filed(web(1)),
  request(20, 'hpa', 'update', { uid: 'web', rv: '4', subresource: 'scale', replicas: 5 }),
  request(30, 'bob', 'patch', { uid: 'web', rv: '7' }),
  filed(web(7, { generation: 3, desired: 5, template: { requests: { cpu: 2 } } })),
  request(35, 'gitops', 'patch', { uid: 'web', rv: '7' }),
  request(40, 'eve', 'delete', { uid: 'web' }),
];

describe('a history', () => {
  it('is told by an audit log alone, and a write that changed nothing gets no credit', () => {
    expect(told(AUDITED)).toEqual([
      ['created', at(10), 'ada', 1],
      ['spec', at(20), 'hpa', 5],
      ['spec', at(30), 'bob', 5],
      ['removed', at(40), 'eve', 5],
    ]);
  });

  it("does not give a controller's status to the user whose idle write returned it", () => {
    const records = [
      seen(10, web(1)),
      seen(12, web(2, { ready: 1 })),
      request(12, 'gitops', 'patch', { uid: 'web', rv: '2' }),
    ];
    expect(told(records)[1]).toEqual(['status', at(12), undefined, 1]);
  });

  it('dates a scaling in a saved watch by the answer of its controller', () => {
    const replicas = { manager: 'kubectl' };
    const scaled = { generation: 2, desired: 3 };
    const answer = { ...scaled, observedGeneration: 2, writers: { replicas, status: { manager: 'kcm', at: at(50) } } };
    const versions = [web(1), web(2, { ...scaled, writers: { replicas } }), web(3, answer)];
    expect(fold(versions.map(filed))[1]).toMatchObject({ at: at(50), timeSource: 'estimated', actor: replicas });
  });

  it('names the user of a request without a body only if no other was as near', () => {
    const versions = [seen(10, web(1)), seen(20, web(2, { desired: 2 })), request(20, 'ada', 'patch')];
    expect(told(versions)[1]![2]).toBe('ada');
    expect(told([...versions, request(21, 'bob', 'patch')])[1]![2]).toBeUndefined();
  });

  it("takes the two releases' forms of a Job's version for one, and the later release's fields for no change", () => {
    const job = (rv: number, more = {}) => seen(rv, { ...named('job', 'j', rv), ...more });
    expect(fold([job(11), job(11, { desired: 2 })])).toMatchObject([{ object: { desired: 2 } }]);
    expect(fold([job(11), job(50, { desired: 2 })])[1]).toMatchObject({ change: 'found', changed: [] });
  });

  it('is the same in any order and with repeats, and its times never decrease whatever is missing', () => {
    const watched = [seen(20, web(4, { generation: 2, desired: 5 })), seen(41, web(9, { removed: true }))];
    const all = [...AUDITED, ...watched, seen(60, web(12, { uid: 'heir', created: at(55) }), 'list')];
    fc.assert(
      fc.property(fc.shuffledSubarray(all), (some) => {
        const versions = fold([...some, ...some]);
        expect(versions).toEqual(fold(all.filter((each) => some.includes(each))));
        expect(versions.map(({ at }) => at)).toEqual(versions.map(({ at }) => at).sort());
      }),
      { seed: 14, numRuns: 100 },
    );
  });
});

it.each(['1', undefined])('adds no entry when a Pod with the version %s is imported again by a later release', (rv) => {
  const spec = { tolerations: [{ key: 'gpu' }], containers: [{ ports: [{ hostPort: 80 }] }] };
  const failed = (message: string) => ({
    conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message }],
  });
  const later = ['a', 'b', 'c'].map((message, index) =>
    slimmed(pod('a', { metadata: { resourceVersion: rv && rv + index }, spec, status: failed(message) })),
  );
  const earlier = later.map(({ edition, hostPorts, ...rest }) => ({ ...rest, tolerations: ['gpu'] }));
  const kinds = (versions: object[]) =>
    foldPod(hashEnvelopes(versions.map(filed)) as never)!.entries.map(({ entry }) => entry.kind);
  expect(kinds([...earlier, ...later])).toEqual(kinds(earlier));
});

describe('in a store', () => {
  let store: Store;
  const deployments = { cluster: 'c', type: 'deployment', namespace: 'shop' } as const;
  const scalings = (name: string, count: number) =>
    Array.from({ length: count }, (_, index) =>
      seen(10 + index * 10, { ...web(index + 1, { desired: index }), name, uid: name }),
    );
  const desiredOf = async (name: string, window = {}) =>
    (await historiesOf(store.db, { ...deployments, names: [name] }, window))[0]?.versions.map(
      ({ object }) => object.desired,
    );
  const unbound = (count: number) =>
    seen(count * 100, {
      ...{ type: 'event', uid: 'e', reason: 'ProvisioningFailed', message: 'no', firstAt: at(10), count },
      regarding: { kind: 'PersistentVolumeClaim', namespace: 'shop', name: 'data' },
    });

  beforeAll(async () => {
    store = await openTestStore();
    const resources = ['pods', 'deployments.apps'];
    await store.append([
      ...scalings('web', 200),
      ...scalings('held', 3),
      ...scalings('vanished', 1),
      seen(500, {
        type: 'manifest',
        resource: 'deployments.apps',
        rv: '50',
        at: at(500),
        chunk: 0,
        chunks: 1,
        uids: ['web', 'held'],
      }),
      seen(10, named('claim', 'data', 1)),
      seen(20, { ...named('claim', 'data', 2), selectedNode: 'n' }),
      ...[2, 3, 4].map(unbound),
      filed({ ...named('claim', 'dumped', 90), phase: 'Bound' }),
      seen(10, {
        ...named('pod', 'held-5d4f8-x', 3),
        labels: { 'pod-template-hash': '5d4f8' },
        owners: [{ kind: 'ReplicaSet', name: 'held-5d4f8' }],
      }),
      seen(3000, {
        type: 'mark',
        at: at(3000),
        spans: resources.map((resource) => ({ resource, state: 'Watched', from: at(0), to: at(3000) })),
      }),
    ]);
    await store.drain();
  });
  afterAll(() => store.close());

  it('gives the objects of a moment, by version within a second, and none that had vanished or was yet to be made', async () => {
    const asOf = async (seconds: number, rv: string | null) =>
      (await objectsAt(store.db, deployments, { at: at(seconds), rv })).map(
        ({ object }) => `${object.name} ${object.desired}`,
      );
    expect(await asOf(5, null)).toEqual([]);
    expect(await asOf(25, null)).toEqual(['held 1', 'vanished 0', 'web 1']);
    expect(await asOf(1009.5, '500')).toEqual(['held 2', 'web 100']);
  });

  it('lets a later version stand in, and says so', async () => {
    const dumped = { cluster: 'c', type: 'claim', names: ['dumped'] } as const;
    expect(await objectsAt(store.db, dumped, { at: at(20), rv: '40' })).toMatchObject([{ standsIn: true }]);
    expect(await objectsAt(store.db, dumped, { at: at(20), rv: '95' })).toMatchObject([{ standsIn: false }]);
    expect(await objectsAt(store.db, dumped, { at: at(5), rv: '40' })).toEqual([]);
  });

  it('gives a window of a long history, with the state that held as it opened', async () => {
    expect(await desiredOf('web', { since: at(1005), until: at(1025) })).toEqual([99, 100, 101]);
    const changed = await historiesOf(store.db, deployments, { since: at(1005), changedOnly: true });
    expect(changed.map(({ name }) => name)).toEqual(['web']);
  });

  it("leaves incomplete only the answers that need a kind which an earlier release's role does not grant", async () => {
    const spans = KINDS.flatMap(({ need, resources }) =>
      resources.map((api) => ({
        resource: resourceName(api),
        state: need === 'optional' ? 'Forbidden' : 'Watched',
        from: at(0),
        to: at(60),
      })),
    );
    const scheduled = {
      status: 'False',
      reason: 'Unschedulable',
      at: at(10),
      message: '0/1 nodes are available: 1 Insufficient cpu.',
    };
    const waiting = (name: string, more = {}) => ({
      ...named('pod', name, 5),
      edition: 2,
      requests: { cpu: 2 },
      scheduled,
      ...more,
    });
    const records = [
      seen(1, { type: 'node', name: 'n', uid: 'n', rv: '1', created: at(1), allocatable: { cpu: 1, pods: 9 } }),
      seen(10, waiting('plain')),
      seen(10, waiting('mounting', { volumeClaims: ['data'] })),
      seen(60, { type: 'mark', at: at(60), spans }),
    ];
    await store.append(
      records.map(({ observation, seen }) => ({ observation: { ...observation, cluster: 'old' }, seen })),
    );
    await store.drain();
    const toldOf = async (uid: string) => {
      const { cause, coverage } = await handlersOf(store.db).podExplanation('all', { cluster: 'old', uid });
      return [
        cause?.kind,
        coverage.gaps.filter(({ reason }) => reason === 'Forbidden').map(({ resource }) => resource),
      ];
    };
    expect(await toldOf('plain')).toEqual(['TooLarge', []]);
    expect(await toldOf('mounting')).toEqual(['TooLarge', expect.arrayContaining(['persistentvolumeclaims'])]);
  });

  it('prunes superseded states and Events, but not under a hold, and leaves a gap for that resource', async () => {
    await addHold(store.db, { cluster: 'c', kind: 'pod', target: 'held-5d4f8-x' }, 'case 1');
    const planned = await prune(store.db, { cluster: 'c', before: at(1985), dryRun: true });
    expect(await prune(store.db, { cluster: 'c', before: at(1985) })).toMatchObject({
      observations: planned.observations,
    });
    expect([await desiredOf('web'), await desiredOf('held'), await desiredOf('vanished')]).toEqual([
      [197, 198, 199],
      [0, 1, 2],
      undefined,
    ]);
    const claim = { kind: 'PersistentVolumeClaim', namespace: 'shop', name: 'data' };
    expect((await historiesOf(store.db, { cluster: 'c', type: 'claim', names: ['data'] }))[0]!.versions).toHaveLength(
      2,
    );
    expect(await eventsAbout(store.db, 'c', claim)).toMatchObject([{ observation: { count: 4 } }]);
    expect(planned.observations).toBe(197 + 1 + 2);
    const gapsOf = async (resource: string) =>
      (await coverageOf(store.db, 'all', { cluster: 'c', resources: [resource], since: at(600), until: at(2000) }))
        .gaps;
    expect(await gapsOf('deployments.apps')).toMatchObject([{ reason: 'Retention', to: at(1980.000001) }]);
    expect(await gapsOf('pods')).toEqual([]);
  });

  it('erases a last version but for its counts, refuses one under a hold, and verifies', async () => {
    const idOf = (name: string, count: number) => hashEnvelopes(scalings(name, count)).at(-1)!.id;
    await expect(erase(store.db, { id: idOf('held', 3), reason: 'r' }, 'ada')).rejects.toThrow('A legal hold keeps');
    const [worded] = hashEnvelopes([seen(2500, web(300, { desired: 7, schedule: 'oops' }))]);
    await store.append([worded!]);
    await erase(store.db, { id: worded!.id, reason: 'r' }, 'ada');
    const [last] = await objectsAt(store.db, { ...deployments, names: ['web'] }, { at: at(2600), rv: null });
    expect([last!.object.desired, last!.object.schedule]).toEqual([7, undefined]);
    expect(await verifyStore(store.db, {})).toMatchObject({ problems: [] });
  });
});
