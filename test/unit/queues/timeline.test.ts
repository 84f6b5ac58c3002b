import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import type { DatedObject } from '../../../libs/domain/objects/model.js';
import { countsAt, type Passage } from '../../../libs/domain/queue/passage.js';
import { countSeriesOf, thinned } from '../../../libs/domain/queue/series.js';
import { type QueueSources, queueTimelineOf } from '../../../libs/domain/queue/timeline.js';
import { at } from '../../support/builders.js';
import { clusterQueue, using } from './objects.js';

const version = (seconds: number, object: object, change: DatedObject['change'] = 'spec'): any => ({
  ...{ object, change, changed: [], removed: change === 'removed', rv: null, observations: [] },
  ...{ at: at(seconds), timeSource: 'cluster', actor: { user: 'ops' } },
});

const time = (seconds?: number) => (seconds === undefined ? null : at(seconds));

function passage(name: string, queued: number, admitted?: number, bound?: number, ended?: number): Passage {
  return {
    ...{ id: name, namespace: 'ml', name, generation: 1, priority: 0, holds: [], estimated: false, visible: true },
    ...{ queuedAt: at(queued), from: at(queued), to: time(bound ?? ended), waitEndedAt: time(bound ?? ended) },
    ...{ admittedAt: time(admitted), boundAt: time(bound), endedAt: time(ended), seenTo: at(100) },
  };
}

const told = (sources: Partial<QueueSources>, turns = []) =>
  queueTimelineOf(
    {
      ...{ queue: { cluster: 'c', system: 'kueue', name: 'q' }, window: [at(0), at(100)], showsActors: true },
      ...{ versions: [], localQueues: [], passages: [], ...sources },
    },
    () => turns,
  );

describe("a queue's history", () => {
  const versions = [
    version(0, clusterQueue({ nominalQuota: 8 }), 'created'),
    version(10, clusterQueue({ nominalQuota: 8 }, {}, using(8, 1)), 'status'),
    version(20, clusterQueue({ nominalQuota: 4 }, { stopPolicy: 'Hold' }, using(8, 1))),
    version(40, clusterQueue({ nominalQuota: 4 }, { cohortName: 'all' }, using(8, 1))),
    version(60, clusterQueue({ nominalQuota: 4 }, { cohortName: 'all' }, using(8, 1)), 'removed'),
  ];

  it('tells each change once, and none of use', () => {
    expect(told({ versions }).changes.map(({ text }) => text)).toEqual([
      'The queue was created.',
      'The queue is on hold: it admits nothing.',
      'The quota of nvidia.com/gpu in h100 went from 8 to 4.',
      'The queue is open again.',
      'It joined the cohort all.',
      'The queue was deleted.',
    ]);
  });

  it('opens a window with the state that held, and ends a series with the queue', () => {
    const { series, changes, queue } = told({ versions, window: [at(30), at(100)] });
    expect(series[0].points).toEqual([
      { at: at(30), nominal: 4, limit: 4, used: 8, borrowed: 0 },
      { at: at(40), nominal: 4, limit: null, used: 8, borrowed: 4 },
      { at: at(60), nominal: null, limit: null, used: null, borrowed: null },
    ]);
    expect([changes.length, queue.state]).toEqual([3, null]);
  });

  it('counts a stop of both queues once, and gives the reason that lasted', () => {
    const passages = [{ ...passage('a', 5, 50, 52), holds: [[at(15), at(30)] as const] }];
    const turns = [
      { at: at(5), reason: 'Queued' },
      { at: at(6), reason: 'Quota' },
      { at: at(50), reason: 'TooFewMembers' },
    ];
    expect(told({ versions, passages }, turns).waits).toMatchObject([
      { seconds: 47, queueSeconds: 45, stoppedSeconds: 25, reason: 'Quota', outcome: 'Bound' },
    ]);
  });

  it('does not take the use of a later state for that of the time asked about', () => {
    const found = version(90, { ...clusterQueue({ nominalQuota: 8 }, {}, using(8, 3)), created: at(0) }, 'found');
    const { queue, series } = told({ versions: [found], window: [at(0), at(50)] });
    expect(queue).toMatchObject({ inferred: true, pending: null, quotas: [{ nominal: 8, used: null }] });
    expect(series).toEqual([]);
  });
});

it('counts at each instant of the series what it counts at that instant alone', () => {
  const steps = fc.array(fc.nat(9), { minLength: 1, maxLength: 4 });
  fc.assert(
    fc.property(fc.array(steps, { maxLength: 12 }), fc.nat(20), (all, since) => {
      const passages = all.map((gaps, index) => {
        const [queued, ...rest] = gaps.map((_, place) => gaps.slice(0, place + 1).reduce((a, b) => a + b));
        return { ...passage(`g${index}`, queued, ...rest), holds: [[at(index), at(index + 4)] as const] };
      });
      const points = countSeriesOf(passages, [], [at(since), at(100)]);
      for (let second = since; second < 40; second++)
        expect(points.findLast((point) => point.at <= at(second))).toMatchObject(countsAt(passages, at(second)));
    }),
    { seed: 15, numRuns: 60 },
  );
});

it('thins a series to 300 points, and keeps its ends and its peak', () => {
  fc.assert(
    fc.property(fc.array(fc.nat(1e6), { minLength: 290, maxLength: 900, size: 'max' }), (heights) => {
      const points = heights.map((height, index) => ({ at: at(index * index), height }));
      const kept = thinned(points, ({ height }) => height);
      expect(kept.length).toBeLessThanOrEqual(300);
      expect([kept[0], kept.at(-1)]).toEqual([points[0], points.at(-1)]);
      expect(Math.max(...kept.map(({ height }) => height))).toBe(Math.max(...heights));
      expect(kept.map(({ at }) => at)).toEqual([...new Set(kept.map(({ at }) => at))].sort());
    }),
    { seed: 15, numRuns: 15 },
  );
});
