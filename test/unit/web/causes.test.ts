import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { distinctCauses, heldUpBy, podsByCause } from '../../../apps/web/logic/blockers.js';
import { courseRange, marksOf, pinsOf, replicaLayers, shortStretches } from '../../../apps/web/logic/course.js';
import { funnelRows } from '../../../apps/web/logic/funnel.js';
import { phaseStretches } from '../../../apps/web/logic/geometry.js';
import { holderColours, holderNotes, roomOf, tellingResource } from '../../../apps/web/logic/room.js';
import { toInstant } from '../../../apps/web/logic/time.js';
import type { ExplainedNode, Holder } from '../../../libs/client/api.js';

const at = (second: number) => toInstant(second * 1000);

const holder = (name: string, cpu: number, more: Partial<Holder> = {}): Holder => ({
  namespace: 'shop',
  workload: `Deployment/${name}`,
  replicaSet: null,
  count: 1,
  terminating: 0,
  nominated: 0,
  pods: [],
  requests: { cpu },
  ...more,
});

const node = (cpu: number, holders: Holder[], lacking: string[] = []): ExplainedNode => ({
  node: 'a',
  allocatable: { cpu, pods: 10 },
  holders,
  obstacles: lacking.map((resource) => ({ category: 'InsufficientResource', resource, message: '' })),
});

describe('the funnel', () => {
  const rowsOf = (...counts: number[]) => funnelRows(counts.map((nodes) => ({ kind: null, nodes, text: '' })));

  it('gives each step its share of all nodes, and marks the one that left none', () => {
    expect(rowsOf(20, 5, 0)).toMatchObject([
      { dropped: 0, leftPercent: 100, droppedPercent: 0, isCause: false },
      { dropped: 15, leftPercent: 25, droppedPercent: 75, isCause: false },
      { dropped: 5, leftPercent: 0, droppedPercent: 25, isCause: true },
    ]);
  });

  it('draws nothing for a cluster without nodes', () => {
    expect(rowsOf(0)).toMatchObject([{ leftPercent: 0, droppedPercent: 0 }]);
  });
});

describe("a node's room", () => {
  it('lays the request after the holders, and splits it where the node ends', () => {
    expect(roomOf(node(4, [holder('api', 1), holder('etl', 2.5)]), { cpu: 1 }, 'cpu')).toMatchObject({
      free: 0.5,
      shares: [{ amount: 2.5 }, { amount: 1 }],
      nodePercent: 80,
      heldPercent: 70,
      fitsPercent: 10,
      shortPercent: 10,
    });
  });

  it('does not take an exact fit for a shortfall', () => {
    const room = roomOf(node(1, [holder('a', 0.1), holder('b', 0.2), holder('c', 0.6)]), { cpu: 0.1 }, 'cpu');
    expect([room.free, room.shortPercent]).toEqual([0.1, 0]);
  });

  it('counts Pods for Pod slots, and knows no resource by an inherited name', () => {
    const crowded = node(4, [holder('api', 1, { count: 10 })]);
    expect(roomOf(crowded, {}, 'pods')).toMatchObject({ free: 0, requested: 1, fitsPercent: 0 });
    expect(roomOf(crowded, {}, 'constructor')).toMatchObject({ allocatable: 0, shares: [], nodePercent: 0 });
  });

  it('stays within its bar, and loses no holder when it sums the small ones', () => {
    const cores = fc.nat(64_000).map((millis) => millis / 1000);
    fc.assert(
      fc.property(cores, fc.array(cores), cores, (cpu, held, request) => {
        const holders = held.map((amount, index) => holder(`w${index}`, amount));
        const room = roomOf(node(cpu, holders), { cpu: request }, 'cpu');
        expect(room.heldPercent + room.fitsPercent + room.shortPercent).toBeLessThan(100.1);
        expect(room.shares.length).toBeLessThanOrEqual(5);
        expect(room.shares.reduce((sum, { amount }) => sum + amount, room.free)).toBeCloseTo(cpu);
        expect(room.shortPercent > 0).toBe(request > Math.max(room.free, 0));
      }),
      { seed: 7, numRuns: 200 },
    );
  });

  it('is drawn for a resource that the node lacks, the blamed one first', () => {
    const blaming = (resource: string | null): any => ({ cause: { resource }, requests: { cpu: 1 } });
    expect(tellingResource(node(4, [], ['cpu', 'memory']), blaming('memory'))).toBe('memory');
    expect(tellingResource(node(4, [], ['pods']), blaming('memory'))).toBe('pods');
    expect(tellingResource(node(4, []), blaming('memory'))).toBe('memory');
    expect(tellingResource(node(4, []), blaming(null))).toBe('cpu');
    expect(tellingResource(node(4, []), { cause: null, requests: { cpu: 1, 'a.io/gpu': 1 } })).toBe('a.io/gpu');
  });

  it('gives a workload one colour on every node, which a further page does not change', () => {
    const [api, etl] = [holder('api', 1), holder('etl', 2)];
    const first = [node(4, [api, etl])];
    const [before, after] = [first, [...first, node(4, [holder('cron', 1), holder('api', 3)])]].map(holderColours);
    expect(after!(holder('api', 3))).toBe(before!(api));
    expect(before!(etl)).not.toBe(before!(api));
  });

  it('says which of the holders were on their way in or out', () => {
    expect(holderNotes(holder('api', 1))).toBe('');
    expect(holderNotes(holder('api', 1, { terminating: 1 }))).toBe('terminating');
    expect(holderNotes(holder('api', 3, { count: 3, nominated: 1 }))).toBe('3 Pods, 1 nominated');
  });
});

describe("a workload's course", () => {
  const course: any = {
    replicas: [
      { at: at(100), desired: 2, ready: 2, updated: 2 },
      { at: at(120), desired: 5, ready: 2, updated: 2 },
    ],
    shortfalls: [
      { from: at(100), to: at(102), missing: 2, routine: true },
      { from: at(120), to: null, missing: 3, routine: false },
    ],
    changes: [100, 120, 121].map((second) => ({ at: at(second), message: 'Changed.' })),
    endings: [
      { at: at(110), reason: 'Complete', job: 'sync-1', failed: false, message: 'completed' },
      { at: at(150), reason: 'DeadlineExceeded', job: 'sync-2', failed: true, message: 'failed' },
    ],
  };

  it('is drawn up to now while it is short, and else to a little past its last change', () => {
    expect(courseRange(course, 900_000)!.toMs).toBeGreaterThan(900_000);
    expect(courseRange({ ...course, shortfalls: [] }, 900_000)).toEqual({ fromMs: 99_000, toMs: 154_000 });
    expect(courseRange({ ...course, replicas: [] }, 900_000)).toBeUndefined();
  });

  it('has no line for what is not on record', () => {
    const labels = (replicas: object[]) => replicaLayers({ ...course, replicas }, 0).map(({ label }) => label);
    expect(labels(course.replicas)).toEqual(['Ready', 'Desired']);
    expect(labels([{ at: at(1), desired: null, ready: 1, updated: null }])).toEqual(['Ready']);
  });

  it('marks only the stretches in which something held it up', () => {
    expect(shortStretches(course, 200_000)).toMatchObject([{ label: 'Short of Pods', fromMs: 120_000, toMs: 200_000 }]);
  });

  it('numbers its changes and failures, and gives close ones one mark', () => {
    const pins = pinsOf(course);
    expect(pins.at(-1)).toMatchObject({ number: 4, text: 'Job sync-2 failed.' });
    expect(marksOf(pins, { fromMs: 105_000, toMs: 200_000 })).toEqual([
      { ms: 120_000, label: '2–3' },
      { ms: 150_000, label: '4' },
    ]);
  });
});

it("lists a Pod under its cause, and under the scheduler's blocker where the replay found none", () => {
  const blocker = { category: 'InsufficientResource', resource: 'nvidia.com/gpu' };
  const labels = (kind: string) =>
    heldUpBy({ blocker, blockers: [], phases: [], cause: { kind } } as any, {}, 0).map(({ label }) => label);
  expect([labels('Tainted'), labels('Other')]).toEqual([['Taint'], ['Not enough nvidia.com/gpu']]);
});

describe('a wait with several causes', () => {
  const span = (kind: string, from: number, to: number): any => ({ kind, from: at(from), to: at(to) });
  const causes = [span('Tainted', 10, 20), span('Other', 20, 25), span('Tainted', 25, 60)];

  it('is drawn by cause while it was blocked, and by its blocker where no cause is known', () => {
    const phases: any[] = [
      { phase: 'blocked', category: 'Volume', from: at(5), to: at(30) },
      { phase: 'autoscaler', from: at(30), to: at(60) },
    ];
    expect(phaseStretches(phases, 0, causes).map(({ label, toMs }) => `${label} ${toMs / 1000}`)).toEqual([
      'Volume 10',
      'Taint 20',
      'Volume 25',
      'Taint 30',
      'Waiting for a new node 60',
    ]);
  });

  it('offers each cause once', () => {
    expect(distinctCauses({ causes }, 0)).toEqual(causes.slice(0, 2));
  });
});

it('counts Pods by kind of cause, as the list that it leads to is filtered', () => {
  const counts: any[] = [
    { kind: 'Tainted', pods: 3 },
    { kind: 'Full', resource: 'cpu', pods: 2 },
    { kind: 'Full', resource: 'memory', pods: 2 },
  ];
  expect(podsByCause(counts)).toEqual([
    { kind: 'Full', pods: 4 },
    { kind: 'Tainted', pods: 3 },
  ]);
});
