import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { groupAt, MAX_PROGRESS_POINTS } from '../../../libs/domain/group/figures.js';
import { at, NO_MEMORY, second } from '../../support/builders.js';
import { anySteps, foldAll, play, Script, statesOf } from '../../support/gangs.js';

const fold = (script, context?) => foldAll(script.records, context)[0];
const given = () => new Script();
const waiting = () => given().group({ minCount: 2 }).join('ab');
const admitted = (system: 'kueue' | 'volcano', minCount: number) =>
  new Script('default', { system, name: 'train' }).group({ minCount, admission: 'Admitted' });
const firstStage = (system: 'kueue' | 'volcano') => admitted(system, 3).join('a').bind('a').start('a').wait(400);
const GANG_TEXT = 'pod group is unschedulable, minCount (3) cannot be satisfied: 1 scheduled, 0 remaining';
const JOB = { kind: 'Job', name: 'train', uid: 'job' };

describe('the state', () => {
  it.each<[string, Script, string]>([
    ['all succeeded', given().running('ab').finish('ab'), 'Succeeded'],
    ['one succeeded and the rest were deleted', given().running('abc').finish('a').remove('bc'), 'Succeeded'],
    ['one succeeded and the rest are being deleted', given().running('abc').finish('a').remove('b'), 'Running'],
    ['a member failed', given().running('ab').finish('a', 'Failed'), 'Failed/MemberFailed'],
    [
      'one succeeded and another failed',
      given().running('ab').finish('a').finish('b', 'Failed'),
      'Failed/MemberFailed',
    ],
    ['a member was preempted, then deleted', given().running('ab').disrupt('a').remove('a'), 'Failed/Preempted'],
    ['a member was evicted', given().running('ab').disrupt('a', 'EvictionByEvictionAPI'), 'Failed/Evicted'],
    ['a member was deleted', given().running('ab').remove('a'), 'Failed/Deleted'],
    [
      'its queue preempted it',
      given().running('ab').group({ evicted: 'Preempted', admission: 'Queued' }).remove('a'),
      'Failed/Preempted',
    ],
    ['a spare member failed', given().running('abc', 2).finish('a', 'Failed'), 'Running'],
    ['its object went while it ran', given().running('ab').removeGroup(), 'Running'],
    [
      'its minCount was raised while it ran',
      given().running('ab').group({ minCount: 3 }),
      'PendingGroup/TooFewMembers',
    ],
    ['its object went while it waited', waiting().removeGroup(), 'Cancelled/Deleted'],
    [
      'a finalizer holds its deleted object',
      waiting()
        .group({ deletedAt: second(3) })
        .join('c'),
      'Cancelled/Deleted',
    ],
    ['it was deactivated', waiting().group({ deactivated: true }), 'Cancelled/Deactivated'],
    ['its last member was deleted', waiting().remove('ab'), 'Cancelled/Deleted'],
    [
      'it was deleted past its deadline',
      waiting()
        .group({ deadline: second(50) })
        .wait(60)
        .remove('ab'),
      'Cancelled/DeadlineExceeded',
    ],
    [
      'it was deleted before its deadline',
      waiting()
        .group({ deadline: second(50) })
        .remove('ab'),
      'Cancelled/Deleted',
    ],
    ['enough are bound', waiting().bind('ab').start('a'), 'Bound'],
    ['its quota is used up', given().group({ minCount: 2, admission: 'Quota' }), 'WaitingCapacity/Quota'],
    [
      'it is queued, with gated members',
      given()
        .group({ minCount: 1, admission: 'Queued' })
        .join('a', { gates: ['g'] }),
      'WaitingCapacity/Queued',
    ],
    [
      'an Event blames the quota',
      given()
        .group({ admission: 'Queued' })
        .event('group', 'train', 'Unschedulable', 'queue resource quota insufficient'),
      'WaitingCapacity/Quota',
    ],
    ['it has no object', given().join('ab'), 'PendingGroup/GroupMissing'],
    ['it has too few members', waiting().remove('a'), 'PendingGroup/TooFewMembers'],
    [
      'too few are ungated',
      given()
        .group({ minCount: 2 })
        .join('a')
        .join('b', { gates: ['g'] }),
      'PendingGroup/MembersGated',
    ],
    [
      'the rest are nominated',
      waiting()
        .bind('a')
        .pods('b', () => ({ nominated: 'node-a' })),
      'Feasible',
    ],
    [
      'the rest are said to fit',
      waiting()
        .bind('a')
        .refuse('b', 'Pod ml/b can possibly be assigned to n, once resource is released and minAvailable is satisfied'),
      'Feasible',
    ],
    [
      'one member lacks room',
      waiting().join('c').refuse('ab', GANG_TEXT).refuse('c', NO_MEMORY),
      'WaitingCapacity/InsufficientResource',
    ],
    ['no member was tried', waiting(), 'WaitingCapacity/Queued'],
    [
      'a basic group lost all but one',
      given().group({ basic: true }).join('ab').bind('ab').start('ab').disrupt('a'),
      'Running',
    ],
  ])('when %s', (_, script, state) => {
    expect(statesOf(fold(script)).at(-1)).toBe(state);
  });

  it('does not call an object missing when none of its kind was seen', () => {
    expect(statesOf(fold(given().join('a'), { objectsSeen: false }))).toEqual(['PendingGroup/GroupNotSeen']);
  });

  it("keeps its Job's deadline on record", () => {
    const script = given()
      .group({ minCount: 2 })
      .join('a', { owners: [JOB] })
      .wait(60)
      .remove('a');
    const { entries } = fold(script, { jobDeadlines: new Map([['job', at(30)]]) });
    expect(entries.at(-1)).toMatchObject({ state: 'Cancelled', reason: 'DeadlineExceeded', deadline: at(30) });
  });

  it('never shows a gated member as ready to be placed', () => {
    const script = given()
      .group({ minCount: 1 })
      .join('a', { gates: ['g'] });
    expect(statesOf(fold(script))).toEqual(['PendingGroup/TooFewMembers', 'PendingGroup/MembersGated']);
  });
});

describe('the generation', () => {
  it('rises once when members are replaced, and keeps the survivors', () => {
    const group = fold(given().running('abc').finish('ab', 'Failed').join('de').bind('de'));
    expect(statesOf(group).slice(-4)).toEqual([
      'Failed/MemberFailed',
      'PendingGroup/TooFewMembers#2',
      'WaitingCapacity/Queued#2',
      'Bound#2',
    ]);
    expect(group.summary.members).toMatchObject({ total: 3, bound: 3, running: 1 });
  });

  it('rises once when the queue admits it again', () => {
    const script = given().running('a').group({ admission: 'Queued', evicted: 'Evicted' }).remove('a');
    script.group({ admission: 'Admitted', evicted: undefined }).join('b').bind('b');
    expect(fold(script).generations.map(({ state, reason }) => [state, reason])).toEqual([
      ['Failed', 'Evicted'],
      ['Bound', null],
    ]);
  });

  it('rises once after a removal, and leaves the old members out', () => {
    const group = fold(given().running('ab').removeGroup().join('c').group({ minCount: 2 }));
    expect(statesOf(group).slice(-2)).toEqual(['PendingGroup/GroupMissing#2', 'PendingGroup/TooFewMembers#2']);
  });

  it('rises when another object has its name', () => {
    const group = fold(waiting().group({ uid: 'other', created: second(3) }));
    expect(statesOf(group).slice(-2)).toEqual(['Cancelled/Deleted', 'PendingGroup/TooFewMembers#2']);
    expect(group.entries.find(({ kind }) => kind === 'GroupDeleted')).toMatchObject({ inferred: true });
  });
});

describe('time', () => {
  const removedAt = (script) => fold(script).entries.find(({ kind }) => kind === 'GroupDeleted');

  it("gives a removal in a file the next member version's time, else the previous one's", () => {
    expect(removedAt(waiting().removeGroup().wait(50).remove('a'))).toMatchObject({
      at: at(54),
      timeSource: 'estimated',
    });
    expect(removedAt(waiting().wait(50).removeGroup())).toMatchObject({ at: at(2), timeSource: 'estimated' });
  });

  it('orders by version, and raises a time that would fall', () => {
    const { entries } = fold(waiting().wait(20).bind('a').wait(-10).bind('b'));
    expect(entries.filter(({ kind }) => kind === 'Bound')).toMatchObject([
      { podName: 'a', at: at(23), timeSource: 'cluster' },
      { podName: 'b', at: at(23), timeSource: 'estimated' },
    ]);
  });

  it('does not let a late Event on an old version delay the others', () => {
    const script = waiting()
      .refuse('a')
      .bind('b')
      .wait(600)
      .event('pod', 'a', 'TriggeredScaleUp', 'pod triggered scale-up');
    expect(fold(script).entries.find(({ kind }) => kind === 'Bound')?.at).toBe(at(4));
  });

  it('reads the wait from a snapshot that has only the last versions', () => {
    const script = waiting().wait(100).bind('ab').wait(100).start('ab').group({ phase: 'Running' });
    const group = foldAll(script.records.slice(-3))[0];
    expect(group.summary).toMatchObject({ state: 'Running', queuedAt: at(0), boundAt: at(104) });
    expect(statesOf(group)).not.toContain('PendingGroup/GroupMissing');
  });

  it('records a change of minCount, and no version that changed nothing', () => {
    const updates = fold(waiting().group().group({ minCount: 5 })).entries.filter(
      ({ kind }) => kind === 'GroupUpdated',
    );
    expect(updates).toMatchObject([{ minCount: 5, previousMinCount: 2, at: at(4) }]);
  });
});

describe('findings', () => {
  it.each<[string, Script, object[]]>([
    ['a healthy gang', waiting().refuse('ab').wait(4000).bind('ab').start('ab').finish('ab').removeGroup(), []],
    ['a partial gang', waiting().bind('a'), [{ kind: 'PartialGang', quietFrom: at(3), at: at(303) }]],
    ['a partial gang that filled up in time', waiting().bind('a').wait(290).bind('b'), []],
    ['a partial gang that filled up late', waiting().bind('a').wait(400).bind('b'), [{ kind: 'PartialGang' }]],
    ['a Kueue job in its first stage', firstStage('kueue'), []],
    ['a Kueue job that ran stage by stage', firstStage('kueue').finish('a').join('bc').bind('bc').start('bc'), []],
    [
      'a Kueue job whose next stage finds no room',
      firstStage('kueue').join('bc').refuse('bc'),
      [{ kind: 'PartialGang', quietFrom: at(404), at: at(704) }],
    ],
    ['a Volcano gang that lacks members', firstStage('volcano'), [{ kind: 'PartialGang' }]],
    ['a basic group', given().group({ basic: true }).join('abc').bind('ab').disrupt('a'), []],
    [
      'a half preemption',
      given().running('ab').disrupt('a').wait(90).remove('b'),
      [{ kind: 'HalfPreemptedGang', at: at(7) }],
    ],
    ['a whole preemption', given().running('ab').disrupt('a').wait(30).disrupt('b').join('cd'), []],
    [
      'a member left over',
      given().running('ab').removeGroup().remove('a').group(),
      [{ kind: 'StaleMember', podUid: 'b-102' }],
    ],
    ['a member that left soon after', given().running('a').removeGroup().group().wait(30).remove('a'), []],
  ])('of %s', (_, script, findings) => {
    expect(fold(script).findings).toMatchObject(findings);
  });
});

describe('figures', () => {
  it('measure what still lasts up to now', () => {
    const { summary, figures } = fold(waiting().bind('a').refuse('b', NO_MEMORY));
    expect(groupAt(summary, figures, at(3603), 0)).toMatchObject({
      queueLatencySeconds: 3603,
      timeInState: [
        { state: 'PendingGroup', seconds: 2 },
        { state: 'WaitingCapacity', seconds: 3601 },
      ],
      idle: { gpuHours: 8, coreHours: 2 },
      holdouts: [{ reason: 'InsufficientResource', resource: 'memory', count: 1, pods: [{ name: 'b' }] }],
    });
  });

  it("hold nothing idle in a Kueue job's first stage", () => {
    const idle = (system) => {
      const { summary, figures } = fold(firstStage(system));
      return groupAt(summary, figures, at(9999), 0).idle.gpuHours;
    };
    expect(idle('kueue')).toBe(0);
    expect(idle('volcano')).toBeGreaterThan(0);
  });

  it('stop when the gang is bound', () => {
    const { summary, figures } = fold(waiting().bind('a').wait(1799).bind('b'));
    expect(groupAt(summary, figures, at(9999), 0)).toMatchObject({
      queueLatencySeconds: 1803,
      idle: { gpuHours: 4 },
      holdouts: [],
    });
  });

  it('count a scale-up once, however many members were told', () => {
    const script = waiting();
    for (const name of 'ab')
      script.event('pod', name, 'TriggeredScaleUp', 'pod triggered scale-up: [{gpu 0->2 (max: 9)}]');
    script.event('pod', 'a', 'TriggeredScaleUp', 'pod triggered scale-up: [{gpu 2->3 (max: 9)}]');
    expect(fold(script).summary.scaleUps).toBe(2);
  });

  it('thin out the progress of a large gang, and keep its end', () => {
    const names = Array.from({ length: 400 }, (_, index) => `w${index}`);
    const { progress } = fold(given().group({ minCount: 400 }).join(names).bind(names));
    expect(progress).toHaveLength(MAX_PROGRESS_POINTS);
    expect(progress.at(-1)).toMatchObject({ bound: 400, minCount: 400 });
  });
});

it('tells the gangs and replicas of a 1.35 Workload apart', () => {
  const link = (gang, replica?) => ({ groups: [{ system: 'native' as const, name: 'train', gang, replica }] });
  const script = given().group({
    gangs: [
      { name: 'driver', basic: true },
      { name: 'workers', minCount: 2 },
    ],
  });
  script.join('ab', link('workers', '0')).join('c', link('workers', '1')).join('d', link('typo')).bind('ab');
  expect(
    foldAll(script.records)
      .map(({ summary }) => [summary.name, summary.policy, summary.reason ?? summary.state])
      .sort(),
  ).toEqual([
    ['train/driver', 'basic', 'TooFewMembers'],
    ['train/typo', 'gang', 'GroupMissing'],
    ['train/workers/0', 'gang', 'Bound'],
    ['train/workers/1', 'gang', 'TooFewMembers'],
  ]);
});

it('gives one history, whatever the order and however often a record comes', () => {
  const histories = anySteps.chain((steps) => {
    const { records } = play(given(), steps);
    return fc.tuple(
      fc.constant(records),
      fc.shuffledSubarray([...records, ...records], { minLength: 2 * records.length }),
    );
  });
  fc.assert(
    fc.property(histories, ([records, shuffled]) => {
      const groups = foldAll(records);
      expect(foldAll(shuffled)).toEqual(groups);
      for (const { entries, summary } of groups) {
        const times = entries.map((entry) => entry.at);
        expect(times).toEqual(times.toSorted());
        expect(new Set(entries.map(({ id }) => id)).size).toBe(entries.length);
        expect(Math.min(...Object.values(summary.members))).toBeGreaterThanOrEqual(0);
      }
    }),
    { seed: 4, numRuns: 200 },
  );
});
