import { beforeAll, describe, expect, it } from 'vitest';
import type { PodVersion } from '../../libs/domain/observation.js';
import { observeWaits } from '../../libs/queries/stats/metrics.js';
import { startTelemetry } from '../../libs/telemetry/sdk.js';
import { useRecord } from '../support/asking.js';
import { at, boundTo, NO_CPU, podEvent, podVersion, second, unschedulable } from '../support/builders.js';
import { checkNominationStories } from '../support/figures.js';
import { handlersOf } from '../support/handlers.js';
import { labelled, mark, nodeVersion, span } from '../support/node-builders.js';
import { fixture } from '../support/recordings.js';

const shared = useRecord();
const ask = () => handlersOf(shared.store.db);
const NO_PORT = "0/3 nodes are available: 3 node(s) didn't have free ports for the requested pod ports.";

/** A Pod's versions: as it was created, then with each change laid over the last. */
function pod(name: string, created: number, first: Partial<PodVersion>, ...changes: Partial<PodVersion>[]) {
  let fields: Partial<PodVersion> = { name, uid: name, created: second(created) };
  return [first, ...changes].map((change, index) => podVersion(10 + index, (fields = { ...fields, ...change })));
}
const runs = (node: string, bound: number) => ({
  ...boundTo(node, bound),
  phase: 'Running',
  startedAt: second(bound + 1),
});
const nominated = (node: string, seconds: number, manager: string, algorithm?: string): Partial<PodVersion> => ({
  nominated: node,
  writers: { nominated: { manager, at: second(seconds) } },
  annotations: algorithm ? { 'podtrail/nomination-algorithm': algorithm } : undefined,
});
const WEB = { owners: [{ kind: 'StatefulSet', name: 'web', uid: 'o1' }] };

describe('waits', () => {
  const cluster = 'waits';
  // Bound after 2, 10 and 100 s; one cancelled after 20 s; at 300 s, two have waited for 100 and 10 s.
  beforeAll(() =>
    shared.record(
      cluster,
      nodeVersion(1, { labels: { 'node-pool': 'blue', team: 'x' } }),
      nodeVersion(2, labelled({ 'node-pool': 'green', team: 'x' }, 50)),
      ...pod('quick', 0, WEB, runs('node-a', 2)),
      ...pod('slower', 10, WEB, runs('node-a', 20)),
      ...pod('blocked', 20, { priority: 5 }, { scheduled: unschedulable(NO_CPU, 25) }, runs('node-a', 120)),
      ...pod('given-up', 100, { namespace: 'lab' }, { deletion: { deadline: second(120), grace: 0 } }),
      ...pod('stuck', 200, { namespace: 'lab' }, { scheduled: unschedulable(NO_PORT, 200) }),
      ...pod('gated', 290, { namespace: 'lab', gates: ['g'] }),
      mark(300, span('Imported', 0, 300)),
    ),
  );

  it('adds up', async () => {
    const { total, items, coverage } = await ask().waitStats('all', { cluster });
    expect(total).toEqual({
      ...{ count: 6, bound: 3, waiting: 2, cancelled: 1, unknown: 0, unmeasured: 0, longestWaitingSeconds: 100 },
      poolAssumed: 0,
      causes: [
        { kind: 'Gated', resource: null, key: null, claim: null, pods: 1, pending: 1 },
        { kind: 'Other', resource: 'cpu', key: null, claim: null, pods: 1, pending: 0 },
        { kind: 'Other', resource: null, key: null, claim: null, pods: 1, pending: 1 },
      ],
      blockers: [
        { category: 'HostPort', resource: null, pods: 1, pending: 1 },
        { category: 'InsufficientResource', resource: 'cpu', pods: 1, pending: 0 },
      ],
      ...{ p50: 10, p90: 100, p95: 100, p99: 100, max: 100, medianInterval: null },
      ...{ within: 2, beyond: 2, shareWithin: 0.5 },
      phases: [
        { phase: 'blocked', category: 'HostPort', pods: 1, seconds: 100 },
        { phase: 'blocked', category: 'InsufficientResource', pods: 1, seconds: 95 },
        { phase: 'queued', category: null, pods: 4, seconds: 37 },
        { phase: 'gated', category: null, pods: 1, seconds: 10 },
        { phase: 'starting', category: null, pods: 3, seconds: 3 },
      ],
    });
    expect([items, coverage.complete]).toEqual([[], false]);
    expect((await ask().waitStats('all', { cluster, threshold: 10 })).total).toMatchObject({ within: 2, beyond: 3 });
  });

  it.each([
    ['cluster', { waits: 6 }],
    ['namespace', { lab: 3, shop: 3 }],
    ['owner', { '(none)': 4, 'shop/StatefulSet/web': 2 }],
    ['priority', { 0: 5, 5: 1 }],
    ['scheduler', { 'default-scheduler': 6 }],
    ['pool', { '(none)': 3, blue: 2, green: 1 }],
    ['blocker', { '(none)': 4, HostPort: 1, InsufficientResource: 1 }],
  ] as const)('groups by %s', async (groupBy, counts) => {
    const { items, total } = await ask().waitStats('all', { cluster, groupBy });
    expect(items.map(({ key, count }) => [key, count])).toEqual(Object.entries(counts));
    expect(items.flatMap(({ phases }) => phases).reduce((sum, { seconds }) => sum + seconds, 0)).toBe(245);
    expect(total.count).toBe(6);
  });

  it('counts a bind before its node was seen under the first pool, and one on an unknown node under none of them', async () => {
    const binds = [...pod('early', 0, runs('node-a', 2)), ...pod('late', 60, runs('node-a', 62))];
    const dumped = nodeVersion(1, labelled({ 'node-pool': 'blue' }, 50));
    await shared.record('dump', dumped, ...binds, ...pod('elsewhere', 0, runs('node-z', 2)));
    expect((await ask().waitStats('all', { cluster: 'dump', groupBy: 'pool' })).items).toMatchObject([
      { key: 'blue', count: 2, poolAssumed: 1 },
      { key: '(unknown)', count: 1, poolAssumed: 0 },
    ]);
  });

  it("takes the pool's label from the question, else from the server", async () => {
    const pools = async (poolLabel?: string) =>
      (
        await handlersOf(shared.store.db, { poolLabel: 'team' }).waitStats('all', {
          cluster,
          groupBy: 'pool',
          poolLabel,
        })
      ).items;
    expect(await pools()).toMatchObject([{ key: '(none)' }, { key: 'x', count: 3 }]);
    expect(await pools('absent')).toMatchObject([{ key: '(none)', count: 6 }]);
  });

  it('compares two windows, and refuses one that runs backwards', async () => {
    const answer = await ask().waitStats('all', { cluster, since: at(20), compareUntil: at(20) });
    expect([answer.total.count, answer.comparison?.total.count]).toEqual([4, 2]);
    expect(answer.differences).toMatchObject([
      { figure: 'shareWithin', value: 0, samples: 2, comparedValue: 1, comparedSamples: 2, verdict: 'tooFew' },
      { figure: 'medianWait', difference: 98, verdict: 'tooFew' },
    ]);
    await expect(ask().waitStats('all', { compareSince: at(2), compareUntil: at(1) })).rejects.toThrow('compareSince');
  });

  it('shows a tenant only its own', async () => {
    const access = [{ cluster, namespace: 'lab' }];
    expect((await ask().waitStats(access, { groupBy: 'namespace' })).items).toMatchObject([{ key: 'lab', count: 3 }]);
    expect((await ask().waitStats(access, { namespace: 'shop' })).total).toMatchObject({
      count: 0,
      p50: null,
      phases: [],
    });
    const { pods, series } = await ask().overview(access, {});
    expect([pods, series.map(({ reason }) => reason)]).toEqual([3, ['HostPort', 'queued', 'gated']]);
  });

  it('charts the mean number of Pods waiting in each bucket', async () => {
    const { series, buckets, ...range } = await ask().overview('all', { cluster });
    expect(range).toMatchObject({ since: at(0), until: at(300), bucketSeconds: 2, pods: 6 });
    const cpu = series.find(({ reason }) => reason === 'InsufficientResource')!;
    expect([buckets[12], cpu.average.slice(11, 14), cpu.waits.slice(11, 14)]).toEqual([at(24), [0, 0.5, 1], [0, 1, 1]]);
    expect([cpu.average.slice(59, 61), cpu.waits.slice(59, 61)]).toEqual([
      [1, 0],
      [1, 0],
    ]);
  });

  it.each([
    ['a moment', 110, 110.25, 0.5],
    ['a range whose last bucket is short', 1, 250, 1 + 10 + 100 + 20 + 50],
    ['a year', -3e7, 1.5e6, 242],
    ['a time after the record', 400, 500, 0],
  ])('charts %s without losing a second', async (_name, since, until, seconds) => {
    const { series, buckets, bucketSeconds } = await ask().overview('all', {
      cluster,
      since: at(since),
      until: at(until),
    });
    const widths = buckets.map((_, index) => Math.min(bucketSeconds, until - since - index * bucketSeconds));
    const area = series.flatMap(({ average }) => average.map((mean, index) => mean * widths[index]!));
    expect(area.reduce((sum, part) => sum + part, 0)).toBeCloseTo(seconds, 2);
  });

  it('charts a wait that began long before the range', async () => {
    await shared.record('long', ...pod('patient', 0, {}, runs('node-a', 5000)), mark(6000, span('Imported', 0, 6000)));
    const { series } = await ask().overview('all', { cluster: 'long', since: at(4000), until: at(4002) });
    expect(series).toMatchObject([{ reason: 'queued', average: Array(200).fill(1) }]);
  });

  it('lists the largest groups, and still counts the rest', async () => {
    await shared.record('many', ...Array.from({ length: 1002 }, (_, n) => pod(`p${n}`, 0, { priority: n })).flat());
    const { items, truncated, total } = await ask().waitStats('all', { cluster: 'many', groupBy: 'priority' });
    expect([items.length, truncated, total.count]).toEqual([1000, true, 1002]);
  });

  it('serves metrics without tenants, and answers while the database does not', async () => {
    const telemetry = await startTelemetry({ version: 'test' });
    let fault: (() => Promise<never>) | undefined;
    const { db } = shared.store;
    const select = (...from: [string, string]) => Object.assign(db.select(...from), fault && { rows: fault });
    observeWaits({ query: (text, params) => fault?.() ?? db.query(text, params), select } as typeof db, 0);
    const scrape = async () =>
      (await telemetry.metrics()).split('\n').filter((line) => line.includes('cluster="waits"'));
    await expect
      .poll(scrape, { timeout: 120_000 })
      .toEqual(
        expect.arrayContaining([
          'podtrail_wait_seconds{cluster="waits",quantile="0.5"} 10',
          'podtrail_wait_by_blocker_seconds{cluster="waits",blocker="InsufficientResource",quantile="0.99"} 100',
          'podtrail_wait_within_ratio{cluster="waits",threshold="60"} 0.5',
          'podtrail_wait_phase_seconds{cluster="waits",phase="queued",blocker="none"} 37',
          'podtrail_waiting_pods{cluster="waits",phase="blocked",blocker="HostPort"} 1',
          'podtrail_oldest_waiting_pod_seconds{cluster="waits"} 100',
          'podtrail_findings{cluster="waits",kind="SlowVictim",severity="warning"} 0',
        ]),
      );
    expect(await telemetry.metrics()).not.toMatch(/"(shop|lab|stuck)"/);

    const fields = { name: 'stuck', uid: 'stuck', namespace: 'lab', created: second(200) };
    await shared.record(
      cluster,
      podVersion(20, { ...fields, ...runs('node-a', 4000) }),
      mark(5000, span('Imported', 0, 5000)),
    );
    const ended = [
      'podtrail_waiting_pods{cluster="waits",phase="blocked",blocker="HostPort"} 0',
      'podtrail_wait_within_ratio{cluster="waits",threshold="60"} NaN',
    ];
    await expect.poll(scrape, { timeout: 120_000 }).toEqual(expect.arrayContaining(ended));

    for (fault of [() => Promise.reject(new Error('down')), () => new Promise<never>(() => undefined)]) {
      expect(await scrape()).toEqual(expect.arrayContaining(ended));
    }
    await telemetry.close();
  });
});

describe('nominations', () => {
  it('equal those of the recorded stories', () => checkNominationStories(shared.store, fixture, 1));

  it('time fallbacks and victims, and leave out those made for a binding', async () => {
    const cluster = 'timed';
    const preempts = { scheduled: unschedulable(NO_CPU, 5), ...nominated('node-a', 5, 'kube-scheduler') };
    const victim = { kind: 'Pod', namespace: 'lab', name: 'victim', uid: 'victim' };
    await shared.record(
      cluster,
      ...pod('preemptor', 0, {}, preempts, runs('node-a', 40)),
      ...pod('victim', -60, { namespace: 'lab', ...runs('node-a', -50) }, { phase: 'Failed', finishedAt: second(35) }),
      podEvent('Preempted', 'Preempted by pod preemptor on node node-a', 5, {
        regarding: victim,
        relatedUid: 'preemptor',
        anchor: 10,
      }),
      ...pod('missed', 0, {}, nominated('node-a', 2, 'advisor'), runs('node-b', 9)),
      ...pod('dropped', 0, {}, nominated('node-a', 3, 'advisor'), { nominated: undefined }, runs('node-a', 20)),
      ...pod('hopeful', 0, {}, nominated('node-a', 1, 'advisor'), nominated('node-b', 4, 'advisor')),
      ...pod('binding', 0, {}, nominated('node-a', 1, 'kube-scheduler'), runs('node-a', 2)),
    );
    expect((await ask().nominationStats('all', { cluster })).total).toMatchObject({
      ...{ nominated: 4, hits: 1, misses: 1, cleared: 1, fallbacks: 2, waiting: 1, writes: 5, conflicts: null },
      ...{ hitRate: 0.5, fallbackRate: 2 / 3 },
      pendingToBind: { count: 3, p50: 20, max: 40 },
      fallbackLatency: { count: 2, p50: 7, max: 17 },
      victimTermination: { count: 1, max: 30 },
    });
    const own = async (namespace: string) => (await ask().nominationStats([{ cluster, namespace }], {})).total;
    expect(await own('shop')).toMatchObject({ nominated: 4, victimTermination: { count: 0 } });
    expect(await own('lab')).toMatchObject({ nominated: 0, hitRate: null });
  });

  it('compare two algorithms, or two windows', async () => {
    const cluster = 'compared';
    const advised = (algorithm: string, start: number, count: number, hits: number) =>
      Array.from({ length: count }, (_, n) =>
        pod(
          `${algorithm}-${n}`,
          start,
          {},
          nominated('node-a', start, 'advisor', algorithm),
          runs(n < hits ? 'node-a' : 'node-b', start + n + 1),
        ),
      ).flat();
    await shared.record(
      cluster,
      ...advised('v1', 0, 80, 48),
      ...advised('v2', 1000, 70, 56),
      ...advised('v3', 2000, 3, 3),
    );
    const { differences, total } = await ask().nominationStats('all', {
      cluster,
      algorithm: 'v2',
      compareAlgorithm: 'v1',
    });
    expect(total.medianInterval).toEqual({ low: 27, high: 44 });
    expect(differences).toMatchObject([
      { figure: 'hitRate', value: 0.8, samples: 70, comparedValue: 0.6, comparedSamples: 80, verdict: 'higher' },
      { figure: 'fallbackRate', verdict: 'lower' },
      { figure: 'medianWait', value: 35, comparedValue: 40, verdict: 'unclear' },
    ]);
    const windows = await ask().nominationStats('all', {
      cluster,
      since: at(1000),
      until: at(2000),
      compareUntil: at(1000),
    });
    expect(windows.differences).toEqual(differences);
    const few = await ask().nominationStats('all', { cluster, algorithm: 'v3', compareAlgorithm: 'v1' });
    expect(few.differences[0]).toMatchObject({ samples: 3, interval: null, verdict: 'tooFew' });
    await expect(ask().nominationStats('all', { cluster, compareAlgorithm: 'v1' })).rejects.toThrow('needs algorithm');
  });
});
