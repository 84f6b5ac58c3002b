import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { findingsOn } from '../../../libs/domain/findings/check.js';
import type { Holdup } from '../../../libs/domain/workload/holdups.js';
import { type DatedWorkload, type Level, levelsOf, missingAt, pointsOf } from '../../../libs/domain/workload/levels.js';
import { topOwner } from '../../../libs/domain/workload/names.js';
import { quotaUsesIn, refusalCause } from '../../../libs/domain/workload/refusals.js';
import { shortfallsOf } from '../../../libs/domain/workload/shortfalls.js';
import { at } from '../../support/builders.js';

const SEEDED = { seed: 14, numRuns: 200 };

describe('WorkloadStuck', () => {
  const workload = { cluster: 'c', namespace: 'shop', kind: 'Deployment', name: 'web' };
  const waits = fc.array(
    fc.record({ from: fc.nat(60), length: fc.integer({ min: 1, max: 50 }), passed: fc.boolean() }),
    { maxLength: 8 },
  );
  const holdupsOf = (given: { from: number; length: number; passed: boolean }[]): Holdup[] =>
    given.map(({ from, length, passed }, index) => ({
      ...{ kind: 'Full', key: 'cpu', message: `m${index}`, queued: false, podUid: `u${index}`, observations: [] },
      ...{ from: at(from * 10), to: at((from + length) * 10), passed },
    }));
  const judge = (holdups: Holdup[]) => findingsOn('workload', { workload, holdups });

  it('falls due at the first instant by which it was held up throughout the limit, with no Pod getting through', () => {
    fc.assert(
      fc.property(waits, (given) => {
        const isHeld = (tick: number) => given.some(({ from, length }) => from <= tick && tick < from + length);
        const isPass = (tick: number) => given.some(({ from, length, passed }) => passed && from + length === tick);
        const ticks = (start: number, count: number) => Array.from({ length: count }, (_, index) => start + index);
        const start = ticks(0, 120).find((tick) => ticks(tick, 31).every(isHeld) && !ticks(tick + 1, 30).some(isPass));
        expect(judge(holdupsOf(given))[0]?.at).toBe(start === undefined ? undefined : at(start * 10 + 300));
      }),
      SEEDED,
    );
  });

  it('does not depend on the order of the holdups', () => {
    fc.assert(
      fc.property(waits, (given) => void expect(judge(holdupsOf(given).reverse())).toEqual(judge(holdupsOf(given)))),
      SEEDED,
    );
  });
});

describe('desired against ready', () => {
  const series = (maxLength: number) =>
    fc.array(fc.tuple(fc.nat(4), fc.nat(4)), { minLength: 1, maxLength, size: 'max' }).map((pairs) =>
      pairs.map(([desired, ready], index): Level => {
        return { at: at(index), desired, ready, updated: ready, rolling: false, estimated: false };
      }),
    );

  it('is short for as long as fewer are ready than desired, within any window', () => {
    fc.assert(
      fc.property(
        series(30),
        fc.nat(15),
        fc.integer({ min: 1, max: 30 }),
        fc.nat(30),
        (levels, since, length, trouble) => {
          const span = { window: { since: at(since), until: at(since + length) }, now: at(levels.length) };
          const shortfalls = shortfallsOf(levels, [{ from: at(trouble), to: at(trouble + 9) }], false, span);
          const seconds = shortfalls.reduce((sum, { shortSeconds }) => sum + shortSeconds, 0);
          expect(seconds).toBe(levels.slice(since, since + length).filter(missingAt).length);
        },
      ),
      SEEDED,
    );
  });

  it("takes a StatefulSet's Pod that is not updated for a rollout only after a new revision", () => {
    const states = [
      ['a', 2],
      ['a', 1],
      ['a', 2],
      ['b', 0],
      ['b', 1],
      ['b', 2],
      ['b', 1],
    ] as const;
    const history = states.map(([revisionName, updated], index) => {
      const object = { type: 'statefulSet', desired: 2, current: 2, ready: 2, updated, revisionName };
      return { object, at: at(index), removed: false } as DatedWorkload;
    });
    expect(levelsOf(history).map(({ rolling }) => rolling)).toEqual([false, false, false, true, true, false, false]);
  });

  it('keeps its worst and its last state when it is thinned', () => {
    fc.assert(
      fc.property(series(3000), (levels) => {
        const points = pointsOf(levels);
        expect(points.length).toBeLessThanOrEqual(500);
        expect(Math.max(...points.map(missingAt))).toBe(Math.max(...levels.map(missingAt)));
        expect(points.at(-1)!.at).toBe(levels.at(-1)!.at);
      }),
      { ...SEEDED, numRuns: 8 },
    );
  });
});

describe('a refusal', () => {
  const forbidden = (reason: string) => `Error creating: pods "web-x" is forbidden: ${reason}`;

  it('gives each resource that a quota lacked', () => {
    const lists =
      'requested: limits.memory=2Gi,pods=1, used: limits.memory=7Gi,pods=4, limited: limits.memory=8Gi,pods=4';
    expect(quotaUsesIn(forbidden(`exceeded quota: team, ${lists}`))).toEqual([
      { quota: 'team', resource: 'limits.memory', requested: '2Gi', used: '7Gi', limit: '8Gi' },
      { quota: 'team', resource: 'pods', requested: '1', used: '4', limit: '4' },
    ]);
  });

  it.each([
    [
      forbidden('failed quota: team: must specify limits.cpu for: main'),
      'Quota',
      'quota team refused its Pods: "must specify',
    ],
    [
      'Error creating: admission webhook "a.example" denied the request: [withheld]',
      'Refused',
      'the admission webhook a.example',
    ],
    [forbidden('violates PodSecurity "restricted:latest": runAsNonRoot'), 'Refused', 'Pod Security admission refused'],
    [
      forbidden('no PriorityClass with name high was found'),
      'Refused',
      'refused its Pods: "no PriorityClass with name high',
    ],
  ])('%s', (message, kind, words) => {
    expect(refusalCause(message)).toMatchObject({ kind, message: expect.stringContaining(words) });
  });

  it('gives only whole amounts, however its message is cut', () => {
    const message = forbidden('exceeded quota: q, requested: cpu=1,pods=1, used: cpu=2,pods=2, limited: cpu=2,pods=2');
    for (let length = 0; length <= message.length; length++) {
      for (const use of quotaUsesIn(message.slice(0, length)))
        expect(use).toMatchObject({ requested: '1', used: '2', limit: '2' });
    }
  });
});

it("takes a Job for a CronJob's only if its name ends in a minute near its time", () => {
  expect(topOwner('Job/sync-29539320', at(0))).toBe('CronJob/sync');
  expect(topOwner('Job/backup-20260301', at(0))).toBe('Job/backup-20260301');
});
