import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import type { Envelope } from '../../libs/domain/observation.js';
import { compareDerived } from '../../libs/projections/rebuild.js';
import { useRecord } from '../support/asking.js';
import { at, second, unschedulable } from '../support/builders.js';
import { mark, span } from '../support/node-builders.js';
import * as o from '../support/outages.js';

const shared = useRecord();
const watching = mark(1000, span('Watched', -100, 1000));
const findings = async (cluster: string, kind: 'DrainBlocked' | 'StuckTerminating') =>
  (await shared.ask.findings('all', { cluster, kind })).items;
const told = async (cluster: string, query = {}) =>
  o.textOf((await shared.ask.nodeStory('all', { cluster, name: 'a', ...query })).story);

const auth = { ...o.ownedBy('auth'), labels: { app: 'auth' } };
const web = { ...o.ownedBy('web'), ...o.runningOn('a') };
const cordoned = [
  watching,
  o.nodeAt(0, 'a'),
  o.nodeAt(100, 'a', { cordoned: true }),
  o.podAt(1, 'shop/auth-1', { ...auth, ...o.runningOn('a') }),
  o.podAt(1, 'ops/agent-1', { ...o.ownedBy('agent', 'DaemonSet'), ...o.runningOn('a') }),
  o.budgetAt(1, 'keep-auth', 'auth'),
  o.budgetAt(1, 'keep-other', 'other'),
];
const drained = [
  ...cordoned,
  o.podAt(2, 'lab/web-1', web),
  o.podAt(101, 'lab/web-1', { ...web, ...o.evictedAt(101) }),
  o.podAt(105, 'lab/web-1', { ...web, ...o.evictedAt(101), removed: true }),
  o.podAt(102, 'lab/web-2', { ...o.ownedBy('web'), ...o.runningOn('b', 101), created: second(101) }),
];
const retries = (budget?: string) =>
  [101, 106, 300, 450].map((seconds) => o.refusedEviction(seconds, 'shop/auth-1', budget));
const freed = (seconds: number) => [
  o.budgetAt(seconds - 2, 'keep-auth', 'auth', { minAvailable: '0', allowed: 1 }),
  o.podAt(seconds, 'shop/auth-1', { ...auth, ...o.runningOn('a'), ...o.evictedAt(seconds) }),
  o.podAt(seconds + 5, 'shop/auth-1', { ...auth, ...o.runningOn('a'), ...o.evictedAt(seconds), removed: true }),
];
const blocked = [...drained, ...retries('keep-auth'), ...freed(460), o.nodeAt(500, 'a')];

describe('a drain that a budget blocks', () => {
  beforeAll(() => shared.record('blocked', ...blocked));

  it('has one entry for all the retries', async () => {
    const { items } = await shared.ask.entries('all', { cluster: 'blocked', kind: 'EvictionRefused' });
    expect(items).toMatchObject([
      { at: at(101), lastAt: at(450), count: 4, budget: 'keep-auth', actor: { user: 'ann' } },
    ]);
  });

  it('is one finding, dated at the first refusal plus the limit', async () => {
    expect(await findings('blocked', 'DrainBlocked')).toMatchObject([
      { at: at(401), node: 'a', message: expect.stringContaining('the disruption budget shop/keep-auth') },
    ]);
  });

  it('is told with who began it, what refused, where Pods went and how it ended', async () => {
    const text = await told('blocked');
    expect(text).toContain('Node a was drained by ann');
    expect(text).toContain('shop/keep-auth (minAvailable 1) refused the eviction of shop/auth-1 4 times in 5m49s');
    expect(text).toContain('The budget shop/keep-auth was changed to minAvailable 0 at 10:07:38');
    expect(text).toContain('lost web-1. Its replacement web-2 went to b.');
    expect(text).toContain('Node a was uncordoned at 10:08:20, after 6m40s');
    expect(await told('blocked', { since: at(600) })).toContain(
      'No drain or outage of node a is on record in this time',
    );
  });

  it('is one incident', async () => {
    const { items } = await shared.ask.incidents('all', { cluster: 'blocked' });
    expect(items).toMatchObject([
      {
        kind: 'Drain',
        nodes: ['a'],
        findingIds: [expect.any(String)],
        resolution: expect.stringContaining('minAvailable 0'),
      },
    ]);
  });

  it("shows a tenant its own part, and no name of another's", async () => {
    const access = [{ cluster: 'blocked', namespace: 'lab' }];
    const answers = [await shared.ask.nodeStory(access, { name: 'a' }), await shared.ask.report(access, {})];
    expect(answers[0]!.story.headline).toContain('1 Pod of yours was displaced');
    expect(JSON.stringify(answers)).not.toMatch(/shop|auth|agent|\bann\b/);
  });

  it('is found by the bare name of its node', async () => {
    for (const target of ['a', 'node/a', 'nodes/a'])
      expect((await shared.ask.lookup('all', { cluster: 'blocked', target })).nodes).toMatchObject([{ name: 'a' }]);
  });
});

it('infers the budget that a refusal does not name', async () => {
  await shared.record('unnamed', ...drained, ...retries());
  expect(await told('unnamed')).toContain('shop/keep-auth (minAvailable 1; inferred from its selector) refused');
});

it('suspects the budget if there is no audit log, and says what that lacks', async () => {
  await shared.record('unaudited', ...drained);
  expect(await told('unaudited')).toMatch(/keep-auth .*probably held up the drain.*\n.*only an audit log shows/);
  expect(await findings('unaudited', 'DrainBlocked')).toMatchObject([
    { at: at(400), message: expect.stringContaining('shop/auth-1 was still on it') },
  ]);
});

it.each([
  ['cordoned', cordoned],
  ['freed', [...drained, ...retries('keep-auth').slice(0, 2), ...freed(110)]],
])('raises no warning and is no incident if the node was only %s', async (cluster, history) => {
  await shared.record(cluster, ...history);
  expect((await shared.ask.findings('all', { cluster })).items).toEqual([]);
  expect((await shared.ask.incidents('all', { cluster })).items).toEqual([]);
});

const stuck = (path: string, fields: object) => [
  o.podAt(1, path, { ...fields, deletion: undefined, disruption: undefined }),
  o.podAt(200, path, fields),
];
const terminating = [
  watching,
  o.nodeAt(0, 'a'),
  o.nodeAt(100, 'a', o.down(100)),
  o.nodeAt(0, 'b'),
  ...['shop/db-0', 'lab/cache-0', 'lab/queue-0'].flatMap((path) =>
    stuck(path, { ...o.ownedBy(path.slice(-6)), ...o.runningOn('a'), ...o.evictedAt(200, 'DeletionByTaintManager') }),
  ),
  ...['shop/held-1', 'shop/held-2'].flatMap((path) =>
    stuck(path, { ...o.ownedBy('held'), ...o.runningOn('b'), ...o.deletedAt(200, ['example.com/backup']) }),
  ),
  ...stuck('shop/patient', { ...o.runningOn('b'), ...o.deletedAt(200, undefined, 3600) }),
];

describe('Pods that are stuck terminating', () => {
  beforeAll(() => shared.record('stuck', ...terminating));

  it('are one finding for a dead node and one for a workload, and none while the grace period runs', async () => {
    const found = (await findings('stuck', 'StuckTerminating')).sort((a, b) => a.node!.localeCompare(b.node!));
    expect(found).toMatchObject([
      { at: at(500), namespace: null, message: expect.stringContaining('as were 2 other Pods on a: node a was down') },
      { at: at(500), namespace: 'shop', message: expect.stringContaining('the finalizer example.com/backup') },
    ]);
  });

  it('are one incident with the death of their node, apart from those that a finalizer holds', async () => {
    const { items } = await shared.ask.incidents('all', { cluster: 'stuck' });
    expect(items).toMatchObject([
      { kind: 'NodeDown', podCount: 3, to: null, from: at(100) },
      { kind: 'StuckTerminating', podCount: 2, cause: expect.stringContaining('example.com/backup') },
    ]);
  });

  it('follow the limit', async () => {
    await shared.record('stuck', o.stuckAfter(900));
    expect(await findings('stuck', 'StuckTerminating')).toEqual([]);
  });
});

describe('many workloads', () => {
  const names = Array.from({ length: 20 }, (_, index) => `app${index}`);

  it('that one dead node stops are one incident, which ends when it is back', async () => {
    const lost = names.flatMap((name) => {
      const pod = { ...o.ownedBy(name), ...o.runningOn('a') };
      const gone = { ...pod, ...o.evictedAt(400, 'DeletionByTaintManager') };
      return [
        o.podAt(1, `${name}/${name}`, pod),
        o.podAt(400, `${name}/${name}`, gone),
        o.podAt(501, `${name}/${name}`, { ...gone, removed: true }),
      ];
    });
    const node = [
      o.nodeAt(0, 'a'),
      o.nodeAt(100, 'a', o.down(100)),
      o.nodeAt(450, 'a', { ...o.down(100), cordoned: true }),
    ];
    await shared.record(
      'dead',
      watching,
      ...node,
      o.nodeAt(500, 'a', { cordoned: true, ready: { status: 'True', at: second(500) } }),
      ...lost,
    );
    const { items } = await shared.ask.incidents('all', { cluster: 'dead' });
    expect(items).toMatchObject([{ kind: 'NodeDown', podCount: 20, from: at(100), to: at(501) }]);
    expect(items[0]!.impact).toMatch(/^Node a was down for 6m40s, with 20 Pods on it\..* 15 more workloads/);
  });

  it('that wait for room are one incident for each pool', async () => {
    const full = "0/2 nodes are available: 1 Insufficient cpu, 1 node(s) didn't match Pod's node affinity/selector.";
    const pools = ['a', 'b'].flatMap((pool) => {
      const wants = { nodeSelector: { pool }, requests: { cpu: 3 } };
      const waits = { ...wants, created: second(100), scheduled: unschedulable(full, 100) };
      return [
        o.nodeAt(0, pool, { labels: { pool } }),
        o.podAt(1, `${pool}/holder-${pool}`, { ...wants, ...o.runningOn(pool) }),
        ...names
          .slice(0, 2)
          .map((name) => o.podAt(100, `${name}-${pool}/${name}-${pool}`, { ...waits, ...o.ownedBy(name) })),
      ];
    });
    await shared.record('pools', watching, ...pools);
    const { items } = await shared.ask.incidents('all', { cluster: 'pools' });
    expect(items.map(({ causeKind, podCount, nodes }) => `${causeKind} ${podCount} ${nodes}`).sort()).toEqual([
      'Full 2 a',
      'Full 2 b',
    ]);
  });
});

it('does not promise that there was no incident if Jobs could not be read', async () => {
  const read = ['pods', 'events', 'nodes'].map((resource) => span('Watched', 0, 1000, { resource }));
  await shared.record('barred', mark(1000, ...read, span('Forbidden', 0, 1000, { resource: 'jobs.batch' })));
  const { coverage } = await shared.ask.incidents('all', { cluster: 'barred', since: at(10), until: at(500) });
  expect(coverage.gaps).toContainEqual(expect.objectContaining({ resource: 'jobs.batch', reason: 'Forbidden' }));
});

it('derives the same in any order and any batches', async () => {
  const histories: [Envelope[], 'DrainBlocked' | 'StuckTerminating', number][] = [
    [blocked, 'DrainBlocked', 1],
    [drained, 'DrainBlocked', 1],
    [terminating, 'StuckTerminating', 2],
  ];
  for (const [seed, [history, kind, count]] of histories.entries()) {
    const [shuffled] = fc.sample(fc.shuffledSubarray(history, { minLength: history.length }), { seed, numRuns: 1 });
    for (let index = 0; index < shuffled!.length; index += 2)
      await shared.record(`order-${seed}`, ...shuffled!.slice(index, index + 2));
    expect(await findings(`order-${seed}`, kind)).toHaveLength(count);
  }
  expect(await compareDerived(shared.store.db)).toEqual([]);
});
