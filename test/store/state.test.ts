import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import type { Observation, PodVersion, Recorded } from '../../libs/domain/observation.js';
import type { Candidate } from '../../libs/domain/replay/model.js';
import type { Moment } from '../../libs/domain/state/moment.js';
import { Entries } from '../../libs/db/entities.js';
import { compareDerived } from '../../libs/projections/rebuild.js';
import { entryOf, type EntryRow } from '../../libs/projections/rows.js';
import { attemptsOf } from '../../libs/projections/state/attempts.js';
import { diagnoseAttempt } from '../../libs/projections/state/diagnose.js';
import { loadHistory } from '../../libs/projections/state/history.js';
import { nameTenants, type StoredState } from '../../libs/projections/state/names.js';
import { momentAt, stateAt } from '../../libs/projections/state/state.js';
import type { Store } from '../../libs/projections/store.js';
import { prune } from '../../libs/retention/prune.js';
import { at, boundTo, podEvent, podVersion, recorded, second, unschedulable, watched } from '../support/builders.js';
import { mark, nodeVersion, span } from '../support/node-builders.js';
import { openTestStore } from '../support/store.js';
import { acts, described, play } from '../support/true-cluster.js';

const MANIFEST: Candidate = { v: 1, type: 'pod', cluster: '', namespace: 'shop', name: 'new', edition: 2 };
const FULL = '0/1 nodes are available: 1 Insufficient cpu.';

let store: Store;
let clusters = 0;
beforeAll(async () => {
  store = await openTestStore();
});
afterAll(() => store.close());

/** Stores them as a cluster of their own, and gives its name. */
async function given(...records: Recorded[]): Promise<string> {
  const cluster = `c${clusters++}`;
  await store.write(
    records.map(({ observation, seen }) => ({ observation: { ...observation, cluster } as Observation, seen })),
  );
  await store.drain();
  return cluster;
}

async function named(state: StoredState) {
  await nameTenants(
    store.db,
    state,
    state.nodes.map(({ name }) => name),
  );
  return described(state.nodes);
}

const node = (rv = 1, fields = {}) =>
  nodeVersion(rv, { allocatable: { cpu: 2, pods: 10 }, asCreated: true, ...fields });
const pod = (name: string, rv: number, fields: Partial<PodVersion> = {}) =>
  podVersion(rv, { name, uid: name, edition: 2, requests: { cpu: 2 }, ...fields });
const placed = (name: string, rv: number, seconds: number, fields: Partial<PodVersion> = {}) => [
  pod(name, rv - 1, fields),
  pod(name, rv, { ...fields, ...boundTo('node-a', seconds) }),
];
const state = (cluster: string, seconds: number, rv: number | null = null, candidate = MANIFEST) =>
  stateAt(store.db, cluster, { at: at(seconds), rv: rv === null ? null : String(rv) }, candidate);
const tenantsAt = async (...args: Parameters<typeof state>) =>
  (await named(await state(...args)))[0]!.tenants.map((line) => line.split(' ')[0]);

describe('against a cluster whose every write is known', () => {
  it.each([true, false])('gives the nodes and tenants between any two writes (live: %s)', async (live) => {
    const property = fc.asyncProperty(acts, fc.gen(), async (steps, gen) => {
      const cluster = `c${clusters++}`;
      const { records, truths } = play(steps, cluster, live);
      const shuffled = <Item>(items: Item[]) => gen(fc.shuffledSubarray<Item>, items, { minLength: items.length });
      const arriving = shuffled(records);
      for (const batch of [arriving.splice(0, 15), arriving]) await store.write(batch);
      await store.drain();

      const asked = shuffled(truths);
      const history = await loadHistory(
        store.db,
        cluster,
        asked.map(({ moment }) => ({ moment, candidate: MANIFEST })),
      );
      for (const { moment, nodes } of asked)
        expect(await named(history.stateAt(moment, MANIFEST)), moment.rv!).toEqual(nodes);
      for (const { moment, nodes } of asked.slice(0, 6))
        expect(await named(await stateAt(store.db, cluster, moment, MANIFEST)), moment.rv!).toEqual(nodes);
    });
    await fc.assert(property, { seed: 14, numRuns: 5, endOnFailure: true });
  });
});

describe('a state', () => {
  it('leaves out the candidate, and is the same object while nothing changes', async () => {
    const cluster = await given(node(), ...placed('a', 10, 5), ...placed('b', 20, 50));
    const moments: Moment[] = [10, 20, 60].map((seconds) => ({ at: at(seconds), rv: null }));
    const own = { ...MANIFEST, uid: 'a' };
    const history = await loadHistory(
      store.db,
      cluster,
      moments.map((moment) => ({ moment, candidate: own })),
    );
    const [first, second, third] = moments.map((moment) => history.stateAt(moment, MANIFEST).nodes);
    expect(second).toBe(first);
    expect([first, third].map((nodes) => nodes![0]!.tenants.length)).toEqual([1, 2]);
    expect(await tenantsAt(cluster, 60, null, own)).toEqual(['b']);
  });

  it('goes by time where the versions are of another order', async () => {
    const cordon = { cordoned: true, writers: { cordoned: { manager: 'kubectl', at: second(99) } } };
    const gone = pod('a', 9030, { ...boundTo('node-a', 5), removed: true });
    const cluster = await given(node(9000), node(9001, cordon), ...placed('a', 9010, 5), gone);
    const { nodes } = await state(cluster, 100, 7);
    expect(nodes).toMatchObject([{ cordoned: true, tenants: [] }]);
  });

  it('keeps a Pod whose removal left no time until the last write that came before that', async () => {
    const gone = pod('a', 30, { ...boundTo('node-a', 5), removed: true });
    const cluster = await given(node(), ...placed('a', 10, 5), pod('b', 20, { created: second(100) }), gone);
    const countAt = async (seconds: number) =>
      (await stateAt(store.db, cluster, await momentAt(store.db, cluster, at(seconds)), MANIFEST)).nodes[0]!.tenants
        .length;
    expect([await countAt(50), await countAt(150)]).toEqual([1, 0]);
  });

  it('counts a Pod for which the scheduler has reserved a node as a tenant', async () => {
    const reserved = { nominated: 'node-a', writers: { nominated: { manager: 'kube-scheduler', at: second(1) } } };
    const cluster = await given(node(), pod('a', 10), pod('a', 11, reserved));
    expect(await tenantsAt(cluster, 30)).toEqual(['a']);
  });

  it("gives Pods' own labels and claims only to a candidate that asks about them", async () => {
    const key = 'statefulset.kubernetes.io/pod-name';
    const member = (name: string, rv: number) =>
      placed(name, rv, 1, { labels: { app: 'db', [key]: name }, volumeClaims: [`data-${name}`] });
    const cluster = await given(node(), ...member('db-0', 10), ...member('db-1', 20));
    const [a, b] = (await state(cluster, 30)).nodes[0]!.tenants;
    expect(a!.shape).toBe(b!.shape);

    const spread = [{ labelSelector: { matchLabels: { [key]: 'db-1' } } }];
    const { nodes } = await state(cluster, 30, null, { ...MANIFEST, spread, volumeClaims: ['data-db-0'] });
    expect(nodes[0]!.tenants.map(({ shape, claims }) => [shape.labels![key], claims]).sort()).toEqual([
      ['db-0', ['data-db-0']],
      ['db-1', undefined],
    ]);
  });

  it('has the claims of the candidate as they were, with their volumes', async () => {
    const base = { v: 1, cluster: '', created: second(0) } as const;
    const claim = (rv: number, seconds: number, fields = {}) =>
      watched(
        recorded({ ...base, type: 'claim', namespace: 'shop', name: 'data', uid: 'c', rv: `${rv}`, ...fields }),
        seconds,
      );
    const volume = (name: string) => watched(recorded({ ...base, type: 'volume', name, uid: name, rv: '4' }), 0);
    const cluster = await given(node(), volume('pv-1'), volume('pv-2'), claim(5, 0), claim(9, 20, { volume: 'pv-1' }));
    const candidate = { ...MANIFEST, uid: 'p', volumeClaims: ['data'] };
    const [before, after] = [await state(cluster, 10, 7, candidate), await state(cluster, 30, 12, candidate)];
    expect([before.claims.get('data')?.rv, before.volumes.size]).toEqual(['5', 0]);
    expect([after.claims.get('data')?.rv, [...after.volumes.keys()]]).toEqual(['9', ['pv-1']]);
  });
});

describe('what a state lacks', () => {
  const lacksAt = async (...args: Parameters<typeof state>) =>
    (await state(...args)).lacks.map(({ part, reason }) => `${part} ${reason}`).sort();
  const WATCHED = mark(
    900,
    span('Watched', -3600, 900, { resource: 'pods' }),
    span('Watched', -3600, 900, { resource: 'nodes' }),
  );

  it('is nothing while all was watched, and a kind that never was only for a Pod that needs it', async () => {
    const cluster = await given(WATCHED, node(), ...placed('a', 10, 5));
    expect(await lacksAt(cluster, 30)).toEqual([]);
    expect(await lacksAt(cluster, 30, null, { ...MANIFEST, claims: ['gpu'] })).toEqual(['resourceClaims NotRecorded']);
    expect(await lacksAt(cluster, 5000)).toEqual(['nodes Gap', 'pods Gap']);
  });

  it('is the earlier versions of what was first seen late, though nothing is there before it was made', async () => {
    const running = pod('a', 10, { ...boundTo('node-a', 5), phase: 'Running', ready: { at: second(100) } });
    const late = nodeVersion(20, { created: second(-60), heartbeatAt: second(200), taints: ['a:NoSchedule'] });
    const cluster = await given(WATCHED, late, running);
    expect(await lacksAt(cluster, 30)).toEqual(['nodes LaterVersion', 'pods LaterVersion']);
    expect((await state(cluster, 30)).nodes).toMatchObject([{ taints: ['a:NoSchedule'], tenants: [{}] }]);
    expect(await lacksAt(cluster, 300)).toEqual([]);
    expect(await tenantsAt(cluster, 1)).toEqual([]);
    expect((await state(cluster, -100)).nodes).toEqual([]);
  });

  it('is the ports of Pods that an older release recorded', async () => {
    const cluster = await given(WATCHED, node(), ...placed('a', 10, 5, { edition: undefined }));
    expect((await state(cluster, 30)).nodes[0]!.tenants[0]!.shape.hostPorts).toBeNull();
    expect(await lacksAt(cluster, 30, null, { ...MANIFEST, hostPorts: ['80/TCP'] })).toEqual(['hostPorts NotRecorded']);
  });

  it('is the Pods that retention has removed', async () => {
    const gone = watched(pod('a', 11, { ...boundTo('node-a', 5), removed: true }), 60);
    const cluster = await given(WATCHED, node(), ...placed('a', 10, 5), gone);
    expect(await tenantsAt(cluster, 30)).toEqual(['a']);
    await prune(store.db, { cluster, before: at(100) });
    expect(await tenantsAt(cluster, 30)).toEqual([]);
    expect(await lacksAt(cluster, 30)).toContain('pods Gap');
  });
});

describe('an attempt', () => {
  const failing = (rv: number, seconds: number, message = FULL) => [
    podEvent('FailedScheduling', message, seconds, { anchor: 30 }),
    podVersion(rv, { edition: 2, requests: { cpu: 1 }, scheduled: unschedulable(message, 60) }),
  ];

  async function diagnosed(...records: Recorded[]) {
    const cluster = await given(node(), podVersion(30, { edition: 2, requests: { cpu: 1 } }), ...records);
    const text = `SELECT ${Entries.select('e')} FROM entries e WHERE cluster = $1 AND kind = 'FilterFailed'`;
    const [row] = await store.db.query<EntryRow>(text, [cluster]);
    const [attempt] = await attemptsOf(store.db, [{ cluster, uid: 'u1', entry: entryOf(row!) }]);
    return {
      attempt: attempt!,
      ...diagnoseAttempt(await loadHistory(store.db, cluster, [attempt!]), attempt!).diagnosis,
    };
  }

  it('has the version and the words of the first failure of a run', async () => {
    const later = '0/2 nodes are available: 2 Insufficient cpu.';
    const { attempt, check } = await diagnosed(...placed('a', 10, 5), ...failing(40, 60.5), ...failing(90, 200, later));
    expect(attempt).toMatchObject({ moment: { at: at(60.5), rv: '40' }, failure: { totalNodes: 1 } });
    expect(check).toBe('agrees');
  });

  it('counts a Pod whose bind was written just after the failure', async () => {
    expect(await diagnosed(...placed('a', 42, 60), ...failing(40, 60.5))).toMatchObject({
      check: 'agrees',
      cause: { kind: 'Full' },
    });
  });

  it('counts a victim that was gone just before the failure was written', async () => {
    const gone = pod('a', 38, { ...boundTo('node-a', 5), removed: true });
    const { check, inTheWay } = await diagnosed(...placed('a', 10, 5), gone, ...failing(40, 60.5));
    expect([check, inTheWay.length]).toEqual(['agrees', 1]);
  });

  it.each([
    [-1, false],
    [0, true],
  ])(
    'takes a tenant of priority %i that began to go while it preempted for terminating: %s',
    async (priority, terminating) => {
      const deletion = { deadline: second(90), grace: 30 };
      const going = pod('a', 38, { ...boundTo('node-a', 5), priority, deletion });
      const scheduled = unschedulable(FULL, 60);
      const failed = podVersion(40, { edition: 2, requests: { cpu: 1 }, scheduled, nominated: 'node-a' });
      const { verdicts } = await diagnosed(...placed('a', 10, 5, { priority }), going, failed);
      expect(verdicts[0]!.node.tenants).toMatchObject([{ terminating }]);
    },
  );

  it('does not bring back for a preemptor a Pod that had finished, and was deleted only later', async () => {
    const finished = { ...boundTo('node-a', 5), priority: -1, phase: 'Succeeded', finishedAt: second(60) };
    const deleted = pod('a', 90, { ...finished, deletion: { deadline: second(99), grace: 0 }, removed: true });
    const failed = podVersion(40, { edition: 2, scheduled: unschedulable('no counts', 60), nominated: 'node-a' });
    const history = [...placed('a', 10, 5, { priority: -1 }), pod('a', 25, finished), deleted];
    expect((await diagnosed(...history, failed)).verdicts[0]!.node.tenants).toEqual([]);
  });

  it('does not reach for a bind that came clearly later', async () => {
    expect((await diagnosed(...placed('a', 42, 63), ...failing(40, 60.5))).check).toBe('differs');
  });
});

it('stores nothing that a rebuild would not', async () => {
  expect(await compareDerived(store.db)).toEqual([]);
});
