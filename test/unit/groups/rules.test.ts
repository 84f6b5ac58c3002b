import { describe, expect, it } from 'vitest';
import { linksOf } from '../../../libs/domain/group/claims.js';
import { type Contender, overtakes, waitsLong } from '../../../libs/domain/group/rivalry.js';
import { at } from '../../support/builders.js';

describe('starvation', () => {
  const common = { gang: true, priority: 5, boundAt: null, from: null, to: null };
  const wait: Contender = { ...common, groupId: 'old', queuedAt: at(0), from: at(10), to: at(100), twins: ['twin'] };
  const rival: Contender = { ...common, groupId: 'new', queuedAt: at(1), boundAt: at(10) };

  it.each<[string, Partial<Contender>, boolean]>([
    ['a younger gang of the same priority', {}, true],
    ['one of higher priority', { priority: 6 }, false],
    ['one that was queued no later', { queuedAt: at(0) }, false],
    ['one that was bound before the wait', { boundAt: at(9) }, false],
    ['one that was bound as it ended', { boundAt: at(100) }, false],
    ['a group that is no gang', { gang: false }, false],
    ['its own next generation', { groupId: 'old' }, false],
    ['the same job under another system', { groupId: 'twin' }, false],
  ])('is judged against %s', (_name, change, expected) => {
    expect(overtakes({ ...rival, ...change }, wait)).toBe(expected);
  });

  it('needs a wait past the limit, which an open one will be', () => {
    expect([waitsLong(wait, () => 89), waitsLong(wait, () => 90), waitsLong({ ...wait, to: null }, () => 90)]).toEqual([
      true,
      false,
      true,
    ]);
  });
});

describe("a Pod's Workload", () => {
  const claim = (name: string, second: number, namespace = 'ml') => ({
    uid: 'job',
    name,
    namespace,
    since: at(second),
  });
  const pod = { namespace: 'ml', createdAt: at(100), groups: [] };

  it.each([
    ['the last before it', [claim('a', 0), claim('c', 90), claim('b', 90), claim('d', 101)], ['b']],
    ['else the first after it', [claim('a', 300), claim('b', 200)], ['b']],
    ['none of another namespace or a later hour', [claim('a', 0, 'shop'), claim('b', 3701)], []],
  ])('is %s', (_name, claims, names) => {
    expect(linksOf(pod, claims).map(({ name }) => name)).toEqual(names);
  });

  it('is the one that it names, if it names one', () => {
    const groups = [{ system: 'kueue' as const, name: 'own' }];
    expect(linksOf({ ...pod, groups }, [claim('a', 0)])).toEqual(groups);
  });
});
