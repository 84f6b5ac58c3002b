import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { formatHours, shortName } from '../../../apps/web/logic/format.js';
import { secondsOf } from '../../../apps/web/logic/geometry.js';
import { memberNote } from '../../../apps/web/logic/members.js';
import { otherCount } from '../../../libs/domain/queue/status.js';
import { quotaLayers, stopStretches, tellingSeries } from '../../../apps/web/logic/queues.js';
import { unitOf, waitReason, waitStretches } from '../../../apps/web/logic/queues.js';
import { isForQueues, queueSought } from '../../../apps/web/logic/search.js';
import { lastingCauses, quotaRoomOf } from '../../../apps/web/logic/shortfall.js';
import { formatGroupWait, toInstant, toMs } from '../../../apps/web/logic/time.js';
import type { GroupCauseSpan, QueueChange, QueueWait, QuotaHolder } from '../../../libs/client/api.js';
import type { QuotaPoint, QuotaSeries, QuotaShortfall } from '../../../libs/client/api.js';

const GPU = 'nvidia.com/gpu';
const at = (second: number): string => toInstant(second * 1000);

const series = (resource: string, ...points: Partial<QuotaPoint>[]): QuotaSeries => ({
  flavor: null,
  resource,
  points: points.map((point, index) => ({ at: at(index), nominal: null, limit: null, used: 0, borrowed: 0, ...point })),
});

describe("a queue's charts", () => {
  it('stack what is borrowed on the rest, and leave a hole where use is unknown', () => {
    const quota = { nominal: 4, limit: 12 };
    const gpus = series(GPU, { ...quota, used: null, borrowed: null }, { ...quota, used: 10, borrowed: 6 });
    const values = quotaLayers(gpus, 'kueue', 5000).map(({ label, points }) => [label, points.map(([, y]) => y)]);
    expect(Object.fromEntries(values)).toEqual({
      'Used of its own': [null, 4, 4],
      Borrowed: [null, 6, 6],
      Quota: [4, 4, 4],
      'Limit, with borrowing': [12, 12, 12],
    });
  });

  it("draw only the bounds that a queue has, in its system's words", () => {
    const labels = (point: Partial<QuotaPoint>, system: 'kueue' | 'volcano'): string[] =>
      quotaLayers(series(GPU, point), system, 0).map(({ label }) => label);
    expect(labels({ nominal: 8, limit: 8 }, 'kueue')).toEqual(['Used', 'Quota']);
    expect(labels({ limit: 8 }, 'volcano')).toEqual(['Used', 'Capability']);
  });

  it('are in a unit that suits their largest amount', () => {
    const memory = series('memory', { used: 2 ** 29, nominal: 2 ** 36 });
    expect(unitOf(memory).name).toBe('Gi');
    expect(quotaLayers(memory, 'kueue', 0).map(({ points }) => points[0]![1])).toEqual([0.5, 64]);
    expect(unitOf(series('cpu', { used: 0.25 }))).toEqual({ name: 'm', size: 0.001 });
    expect(unitOf(series(GPU, { used: 4096 }))).toEqual({ name: '', size: 1 });
  });

  it('begin with the quota that was fullest at any time, and leave out what has neither quota nor use', () => {
    const all = [
      series('pods', { used: 3 }),
      series('idle'),
      series('cpu', { nominal: 10 }),
      series('amd.com/gpu', { nominal: 10 }),
      series('memory', { nominal: 10, used: 5 }),
      series(GPU, { nominal: 8, used: 8 }, { nominal: 8 }),
    ];
    expect(tellingSeries(all).map(({ resource }) => resource)).toEqual([GPU, 'memory', 'amd.com/gpu', 'cpu', 'pods']);
  });

  it('tint a stop until the queue that stopped opens or is deleted', () => {
    const change = (second: number, state: QueueChange['state'], localQueue: string | null = null): QueueChange =>
      ({ at: at(second), state, localQueue }) as QueueChange;
    const changes = [
      change(0, 'Open'),
      change(1, 'Held', 'ml/main'),
      change(2, 'Open'),
      change(3, 'Held', 'ml/main'),
      change(4, 'Draining', 'ml/main'),
      change(5, 'Closed'),
      change(6, null, 'ml/main'),
    ];
    expect(stopStretches(changes, 9000).map(({ label, fromMs, toMs }) => [label, fromMs, toMs])).toEqual([
      ['LocalQueue stopped', 1000, 6000],
      ['Queue stopped', 5000, 9000],
    ]);
  });
});

describe('who waited', () => {
  const wait = (more: Partial<QueueWait>): QueueWait =>
    ({ queuedAt: at(10), seconds: 30, queueSeconds: 30, stoppedSeconds: 0, reason: 'Quota', ...more }) as QueueWait;

  it('is drawn in two parts if it was admitted before it had nodes', () => {
    const parts = (one: QueueWait) => waitStretches(one).map((part) => [part.label, secondsOf(part)]);
    expect(parts(wait({}))).toEqual([['Waiting', 30]]);
    expect(parts(wait({ queueSeconds: 5 }))).toEqual([
      ['Waiting', 5],
      ['Admitted, no nodes', 25],
    ]);
  });

  it('does not blame the quota for the time in which the queue was stopped', () => {
    expect(waitReason(wait({}))).toBe('Quota');
    expect(waitReason(wait({ stoppedSeconds: 5 }))).toMatch(/^Quota; queue stopped for 5/);
    expect(waitReason(wait({ stoppedSeconds: 25 }))).toMatch(/^Queue stopped for 25/);
  });

  it("has the queue's own count only where that differs", () => {
    const groups = { waiting: 3, held: 1, unplaced: 0, running: 0 };
    expect([null, 2, 0].map((pending) => otherCount({ pending, groups }))).toEqual([undefined, undefined, 0]);
  });
});

describe('the bar of a quota that was short', () => {
  const holder = (amount: number, queue = 'own'): QuotaHolder => ({
    ...{ id: queue, namespace: 'ml', name: 'holder', queue },
    ...{ count: 1, amount, borrowing: false },
  });
  const shortfall = (more: Partial<QuotaShortfall>): QuotaShortfall => ({
    ...{ queue: 'own', cohort: null, flavor: null, resource: GPU, holders: [] },
    ...{ requested: 8, quota: 8, limit: 8, used: 0, short: 8, most: null, ...more },
  });

  it('keeps its proportions and stays within its width', () => {
    const amount = fc.integer({ min: 1, max: 512 });
    const holds = fc.property(fc.array(amount), fc.nat(64), amount, (amounts, free, short) => {
      const held = amounts.reduce((sum, each) => sum + each, 0);
      const asked = { holders: amounts.map((each) => holder(each)), used: held, requested: free + short, short };
      const { heldPercent, fitsPercent, shortPercent, nodePercent } = quotaRoomOf(shortfall(asked)).shape!;
      expect(heldPercent + fitsPercent + shortPercent).toBeLessThan(100.001);
      expect(heldPercent + fitsPercent).toBeCloseTo(nodePercent);
      expect(heldPercent / shortPercent).toBeCloseTo(held / short);
      expect(fitsPercent / shortPercent).toBeCloseTo(free / short);
    });
    fc.assert(holds, { seed: 1 });
  });

  it("shows the use of its own queue that no holder accounts for, whatever its cohort's groups hold", () => {
    const { shares } = quotaRoomOf(shortfall({ used: 6, holders: [holder(4), holder(8, 'guest')] }));
    expect(shares.map(({ holder, amount }) => [holder?.queue, amount])).toEqual([
      ['own', 4],
      ['guest', 8],
      [undefined, 2],
    ]);
  });

  it('blames nobody for a request that could never fit, and draws no request whose size is unknown', () => {
    const tooBig = quotaRoomOf(shortfall({ requested: 16, most: 8, used: 4, holders: [holder(4)] }));
    expect(tooBig).toMatchObject({ shares: [], shape: { heldPercent: 0, fitsPercent: 50, shortPercent: 50 } });
    expect(quotaRoomOf(shortfall({ requested: null })).shape).toBeUndefined();
  });
});

it("offers the stretches of a group's wait that lasted, each by an instant within it", () => {
  const spans = [0.2, 20, 0.5, 60].map((seconds, index) => ({ from: at(100 * index), seconds }) as GroupCauseSpan);
  expect(lastingCauses(spans).map(({ middle }) => toMs(middle))).toEqual([110_000, 330_000]);
});

it('searches for a queue by a bare name or by its kind, and not for a name of another kind', () => {
  const texts = ['Team-A', 'cq/team-a', 'clusterqueue team-a', 'queue.scheduling.volcano.sh/team-a', 'job/team-a', ''];
  expect(texts.map(queueSought)).toEqual(['team-a', 'team-a', 'team-a', 'team-a', undefined, undefined]);
  expect(texts.map(isForQueues)).toEqual([false, true, true, true, false, false]);
});

it('does not round lost hours to none', () => {
  expect([0, 0.001, 0.036].map(formatHours)).toEqual(['0', '<0.01', '0.04']);
});

it('does not call members that succeeded running, nor a wait whose end was not seen a wait of no time', () => {
  expect(memberNote({ live: 1, running: 3, succeeded: 2 })).toBe('1 live, 1 running, 2 succeeded');
  expect(formatGroupWait({ queueLatencySeconds: 0, boundAt: null, estimated: ['queueLatencySeconds'] })).toBe(
    'unknown',
  );
});

it("shortens only a uid at the end of a group's name", () => {
  expect(shortName('train-796120f2-b82b-4663-99c8-b10977d4963c')).toBe('train-796120f2…');
  expect(shortName('job-train-4cbdf')).toBe('job-train-4cbdf');
});
