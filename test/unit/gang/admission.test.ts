import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { shortfallOf } from '../../../libs/domain/gang/quota.js';
import { refusalIn } from '../../../libs/domain/gang/refusals.js';
import { aheadOf, holdersOf, type Occupant } from '../../../libs/domain/gang/rivals.js';
import { explainedStretch, type GroupWait, secondsOf, stretchesOf } from '../../../libs/domain/gang/stretches.js';
import type { GroupEntry } from '../../../libs/domain/group/model.js';
import type { GroupVersion } from '../../../libs/domain/observation.js';
import { queueStatusOf } from '../../../libs/domain/queue/status.js';
import { causeWords } from '../../../libs/domain/story/group-causes.js';
import { at } from '../../support/builders.js';

const GPU = 'nvidia.com/gpu';
const SEED = { seed: 15 };
const inUse = (flavor: string, more: number | string = 4, resource = GPU) =>
  `insufficient unused quota for ${resource} in flavor ${flavor}, ${more} more needed`;
const tooSmall = (flavor: string) =>
  `insufficient quota for ${GPU} in flavor ${flavor}, previously considered podsets requests (2) + current podset request (6) > maximum capacity (4)`;

describe('a refusal', () => {
  it.each([
    [`${inUse('a', '1500m', 'cpu')}. Pending the preemption of 1 workload(s)`, { resource: 'cpu', short: 1.5 }],
    [inUse('a.b', '2Gi', 'memory'), { flavor: 'a.b', short: 2 * 1024 ** 3, most: null }],
    [tooSmall('a'), { requested: 8, most: 4, short: 4 }],
    ['insufficient quota for cpu in flavor a, request > maximum capacity (16 > 8)', { requested: 16, most: 8 }],
    ['borrowing limit for cpu in flavor a exceeded', { flavor: 'a', short: null }],
    [`queue resource quota insufficient: insufficient ${GPU}`, { flavor: null, resource: GPU }],
  ])('is read from "%s"', (message, shortfall) => {
    expect(refusalIn(message)?.shortfalls).toMatchObject([shortfall]);
  });

  it('gives back every flavor and amount, whatever stands around them', () => {
    const clause = fc.tuple(fc.stringMatching(/^[a-z][a-z0-9.-]{0,10}[a-z]$/), fc.integer({ min: 1, max: 9999 }));
    fc.assert(
      fc.property(fc.array(clause, { minLength: 1, maxLength: 5 }), fc.string(), (clauses, lead) => {
        const message = `${lead}: ${clauses.map(([flavor, more]) => inUse(flavor, more)).join(', ')}`;
        expect(refusalIn(message)?.shortfalls.map(({ flavor, short }) => [flavor, short])).toEqual(clauses);
      }),
      SEED,
    );
  });
});

type Step = [second: number, entry: Partial<GroupEntry>, version?: Partial<GroupVersion>];
type QueueStep = [second: number, object: object];

const queueAt = (type: string, [second, object]: QueueStep, index: number) => ({
  at: at(second),
  change: index === 0 ? 'created' : 'spec',
  removed: false,
  actor: { manager: 'kubectl' },
  object: { type, name: 'q', ...object },
});

/** A wait of 100 seconds in the queue `q`. */
function waitOf(system: 'kueue' | 'volcano', steps: Step[], queue: QueueStep[] = [], lasts = false): GroupWait {
  const all: Step[] = [
    [0, { kind: 'GroupCreated', admission: 'Queued' }],
    [0, { kind: 'StateChanged', state: 'WaitingCapacity', reason: 'Queued' }],
    ...steps,
  ];
  const asked = { system, queue: 'q', admission: 'Queued', minResources: { [GPU]: 8 } };
  const states = queue.map((step, index) => queueAt(system === 'kueue' ? 'clusterQueue' : 'volcanoQueue', step, index));
  return {
    from: at(0),
    until: at(100),
    lasts,
    cancelled: false,
    entries: all.map(([second, entry], index) => ({ at: at(second), observations: [`${index}`], ...entry }) as never),
    versions: new Map(all.map(([, , version], index) => [`${index}`, { ...asked, ...version } as GroupVersion])),
    progress: [],
    resource: 'groups',
    queue: 'q',
    queues: { system, local: new Map(), wide: new Map([['q', states as never]]), recorded: queue.length > 0 },
  };
}

const says = (second: number, message: string, version?: Partial<GroupVersion>): Step => [
  second,
  { kind: 'GroupUpdated', admission: 'Queued', message },
  { conditions: [{ type: 'QuotaReserved', status: 'False', message }], ...version },
];
const event = (second: number, message: string): Step => [second, { kind: 'GroupEvent', message }];
const quota = (limit: number, used: number, more = {}) => ({
  quotas: [{ resource: GPU, limit }],
  usage: [{ resource: GPU, used }],
  ...more,
});

const main = (wait: GroupWait) => explainedStretch(wait, stretchesOf(wait))!.stretch.hold;
const told = (wait: GroupWait): string => causeWords({ hold: main(wait), own: '' }).text;

describe('the cause that lasted', () => {
  const OVER = `queue resource quota insufficient: insufficient ${GPU}`;
  const overQuota: Step[] = [event(1, OVER), [1, { kind: 'StateChanged', state: 'WaitingCapacity', reason: 'Quota' }]];

  it('is the flavor that could do, not the one that is too small', () => {
    expect(told(waitOf('kueue', [says(1, `${tooSmall('a100')}, ${inUse('h100')}`)]))).toBe(
      'the quota of queue q was 4 GPUs short in flavor h100',
    );
    expect(main(waitOf('kueue', [says(1, `${inUse('a100', 1, 'cpu')}, ${tooSmall('a100')}`)])).kind).toBe('OverQuota');
  });

  it.each([
    [
      'untolerated taint {dedicated ml NoSchedule <nil>} in flavor big',
      'it did not tolerate the taint dedicated=ml of flavor big',
    ],
    ['untolerated taint {spot  NoSchedule <nil>} in flavor big', 'it did not tolerate the taint spot of flavor big'],
    ["flavor big doesn't match node affinity", 'flavor big did not match its node affinity'],
  ])('has the flavor that was closed to it by "%s"', (closed, words) => {
    expect(told(waitOf('kueue', [says(1, `${closed}, ${inUse('h100')}`)]))).toBe(
      `it was not admitted, as ${words}, and the quota of queue q was 4 GPUs short in flavor h100`,
    );
  });

  it("is the quota, though Volcano's routine words came after it", () => {
    const routine = says(2, '0/0 tasks in gang unschedulable: pod group is not ready, 2 minAvailable');
    expect(told(waitOf('volcano', [...overQuota, routine], [[-9, quota(8, 6)]]))).toBe(
      'the quota of queue q was 6 GPUs short',
    );
    expect(told(waitOf('volcano', [...overQuota, routine]))).toBe(`the quota of queue q was short of ${GPU}`);
  });

  it('is no quota where the queue has none', () => {
    expect(main(waitOf('volcano', [event(1, OVER)], [[-9, { parent: 'root' }]])).kind).toBe('ClusterFull');
  });

  it('is the closing that only the queue tells of', () => {
    const wait = waitOf('volcano', overQuota, [
      [-9, quota(8, 8)],
      [30, quota(8, 8, { phase: 'Closing' })],
      [40, quota(8, 0, { phase: 'Closing' })],
    ]);
    expect(stretchesOf(wait).map(({ hold }) => hold.kind)).toEqual(['NotAdmitted', 'QuotaInUse', 'QueueStopped']);
    expect(main(wait).shutQueue).toMatchObject({ state: 'Closing', since: at(30) });
  });

  it('is a place in a strict queue, though the words of its stop remain', () => {
    const strict = { strategy: 'StrictFIFO', pending: 2 };
    const wait = waitOf(
      'kueue',
      [says(0, 'ClusterQueue q is inactive')],
      [
        [-9, { stopPolicy: 'Hold' }],
        [10, strict],
      ],
    );
    expect(stretchesOf(wait).map(({ hold }) => hold.kind)).toEqual(['QueueStopped', 'Behind']);
  });

  it('is not the eviction that Kueue repeats', () => {
    const message = 'Preempted to accommodate a workload';
    const evicted = { conditions: ['QuotaReserved', 'Evicted'].map((type) => ({ type, status: 'False', message })) };
    expect(main(waitOf('kueue', [says(0, message, evicted)])).kind).toBe('NotAdmitted');
    expect(main(waitOf('kueue', [says(0, "flavor a doesn't match node affinity")])).kind).toBe('Refused');
  });

  it("is not a queue's use that Kueue never spoke of, which may be the group's own", () => {
    const full = {
      quotas: [{ flavor: 'a', resource: GPU, nominal: 8 }],
      usage: [{ flavor: 'a', resource: GPU, used: 8 }],
    };
    expect(main(waitOf('kueue', [], [[-9, full]])).kind).toBe('NotAdmitted');
    expect(main(waitOf('volcano', [], [[-9, quota(8, 8)]])).kind).toBe('QuotaInUse');
    expect(main(waitOf('volcano', [event(1, 'pod group is not ready')], [[-9, quota(8, 8)]])).kind).toBe('NotAdmitted');
  });

  it('is the borrowing limit, where that is reached', () => {
    const row = { flavor: 'a', resource: GPU };
    const guest = { parent: 'c', quotas: [{ ...row, nominal: 2, borrowingLimit: 8 }], usage: [{ ...row, used: 4 }] };
    expect(told(waitOf('kueue', [says(0, inUse('a', 2))], [[-9, guest]]))).toBe(
      'queue q may use at most 10 GPUs with its borrowing limit, and was 2 GPUs short in flavor a',
    );
  });

  it("is the namespace's ResourceQuota, where Volcano says so", () => {
    const refused = event(1, 'resource quota insufficient, requested: cpu=8, used: cpu=4, limited: cpu=10');
    expect(told(waitOf('volcano', [refused]))).toMatch(/^its namespace's ResourceQuota kept it out/);
  });

  it('is a missing queue only if the queue was not yet made', () => {
    const seenLater = (created: number) => {
      const wait = waitOf('volcano', [], [[200, { created: at(created) }]]);
      Object.assign(wait.queues!.wide.get('q')![0], { change: 'found' });
      return main(wait).kind;
    };
    expect([-50, 150].map(seenLater)).toEqual(['NotAdmitted', 'QueueMissing']);
  });

  it('is the quota that is short, though Volcano spoke first of the cluster', () => {
    const steps = [event(1, `resource in cluster is overused: overused ${GPU}`)];
    const kinds = [8, 0].map((used) => main(waitOf('volcano', steps, [[-9, quota(8, used)]])).kind);
    expect(kinds).toEqual(['QuotaInUse', 'ClusterFull']);
  });

  it('is not what another condition says', () => {
    const message = 'Not all pods are ready or succeeded';
    const conditions = [{ type: 'PodsReady', status: 'False', message }];
    expect(main(waitOf('kueue', [says(0, message, { conditions })])).kind).toBe('NotAdmitted');
  });

  it('is what a group came to, though a file dates its deletion to the same second', () => {
    const steps: Step[] = [
      says(0, tooSmall('a')),
      [0, { kind: 'GroupDeleted' }],
      [0, { kind: 'StateChanged', state: 'Cancelled' }],
    ];
    expect(main({ ...waitOf('kueue', steps), until: at(0), cancelled: true }).kind).toBe('OverQuota');
  });

  it('is not the moment between admission and the first Pod, unless that goes on', () => {
    const admitted = (until: number): GroupWait => ({
      ...waitOf('kueue', [
        says(0, inUse('h100')),
        [3, { kind: 'GroupUpdated', admission: 'Admitted' }],
        [3, { kind: 'StateChanged', state: 'PendingGroup', reason: 'TooFewMembers' }],
      ]),
      until: at(until),
    });
    expect([10, 60].map((until) => main(admitted(until)).kind)).toEqual(['QuotaInUse', 'Members']);
  });

  it('is one of stretches that cover the wait once, and is explained within one', () => {
    const words = fc.constantFrom(inUse('a'), inUse('b'), tooSmall('a'), "LocalQueue q doesn't exist", 'no');
    const steps = fc.array(fc.tuple(fc.nat(120), words), { maxLength: 8 });
    fc.assert(
      fc.property(steps, fc.boolean(), (said, lasts) => {
        const inOrder = said.sort(([a], [b]) => a - b).map(([second, message]) => says(second, message));
        const wait = waitOf('kueue', inOrder, [], lasts);
        const stretches = stretchesOf(wait);
        expect(secondsOf(stretches)).toBe(100);
        expect(stretches.slice(1).map(({ from }) => from)).toEqual(stretches.slice(0, -1).map(({ to }) => to));
        const { stretch, at: instant } = explainedStretch(wait, stretches)!;
        expect(stretch.from <= instant && instant <= stretch.to).toBe(true);
      }),
      SEED,
    );
  });
});

describe('the other groups', () => {
  const shortfall = shortfallOf(
    { flavor: 'h100', resource: GPU, requested: 8, short: 8, most: null },
    'q',
    undefined,
    {},
  );
  const occupant = (name: string, gpus: number, more: Partial<Occupant> = {}, flavor = 'h100') =>
    ({
      id: name,
      namespace: name,
      name,
      queue: 'q',
      visible: true,
      priority: 0,
      createdAt: at(0),
      queuedAt: at(0),
      requeuedFor: null,
      running: {},
      version: { system: 'kueue', reserved: [{ name: 'main', flavors: { [GPU]: flavor }, usage: { [GPU]: gpus } }] },
      ...more,
    }) as Occupant;

  it('hold only their own flavor, and borrow if their queue is beyond its quota', () => {
    const row = { flavor: 'h100', resource: GPU };
    const guest = {
      type: 'clusterQueue',
      name: 'guest',
      parent: 'c',
      quotas: [{ ...row, nominal: 0 }],
      usage: [{ ...row, used: 6 }],
    };
    const occupants = [occupant('a', 2), occupant('b', 6, { queue: 'guest' }), occupant('c', 4, {}, 'a100')];
    expect(holdersOf(shortfall, occupants, [queueStatusOf(guest as never)])).toMatchObject([
      { name: 'b', amount: 6, borrowing: true },
      { name: 'a', amount: 2, borrowing: false },
    ]);
  });

  it('have borrowed only what is beyond their own quota', () => {
    const row = { flavor: 'h100', resource: GPU };
    const other = {
      type: 'clusterQueue',
      name: 'b',
      parent: 'c',
      quotas: [{ ...row, nominal: 8 }],
      usage: [{ ...row, used: 12 }],
    };
    const holders = holdersOf(shortfall, [occupant('big', 12, { queue: 'b' })], [queueStatusOf(other as never)]);
    expect(holders).toMatchObject([{ amount: 12, borrowing: false, queueBorrowed: 4 }]);
  });

  it('are one sum with no names, where the caller may not see them', () => {
    fc.assert(
      fc.property(fc.array(fc.tuple(fc.integer({ min: 1, max: 8 }), fc.boolean()), { maxLength: 30 }), (shares) => {
        const all = shares.map(([gpus, visible], index) =>
          occupant(`${visible ? 'own' : 'secret'}-${index}`, gpus, { visible }),
        );
        const holders = holdersOf(shortfall, all, []);
        const ahead = aheadOf(occupant('last', 1, { priority: -1 }), all, true);
        expect(JSON.stringify([holders, ahead])).not.toContain('secret');
        expect(holders.filter(({ id }) => id === null).length).toBeLessThan(2);
        expect(holders.reduce((sum, { amount }) => sum + amount, 0)).toBe(
          shares.reduce((sum, [gpus]) => sum + gpus, 0),
        );
        expect(ahead.reduce((sum, { count }) => sum + count, 0)).toBe(shares.length);
      }),
      SEED,
    );
  });

  it('are ahead by priority and age; a preemption keeps a place, and a timeout loses it', () => {
    const requeued = (name: string, requeuedFor: string) => occupant(name, 1, { queuedAt: at(50), requeuedFor });
    const others = [
      requeued('victim', 'Preempted'),
      requeued('slow', 'PodsReadyTimeout'),
      occupant('urgent', 1, { priority: 9, createdAt: at(60) }),
    ];
    const own = occupant('own', 1, { createdAt: at(10) });
    expect(aheadOf(own, others, true).map(({ name }) => name)).toEqual(['urgent', 'victim']);
  });
});
