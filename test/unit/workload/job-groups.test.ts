import fc from 'fast-check';
import { expect, it } from 'vitest';
import type { Group } from '../../../libs/domain/group/responses.js';
import { leadingGroup } from '../../../libs/domain/workload/job-groups.js';
import { at } from '../../support/builders.js';

const group = (id: string, system: string, fields: object = {}): Group =>
  ({
    ...{ id, system, policy: 'gang', state: 'Running', reason: null, generation: 1, createdAt: at(0) },
    ...{ job: { kind: 'Job', name: 'train', uid: 'new' }, members: { live: 2 }, preemptedBy: null },
    ...{ queueLatencySeconds: 0, ...fields },
  }) as Group;

const WAITING = { state: 'WaitingCapacity' };

it.each([
  ['Kueue, whose quota took most of the wait', { queueLatencySeconds: 100 }, { queueLatencySeconds: 10 }, 'queued'],
  ['Volcano, which took most of it', { queueLatencySeconds: 100 }, { queueLatencySeconds: 90 }, 'placed'],
  ['Volcano, which has its Pods now', { ...WAITING, queueLatencySeconds: 900 }, WAITING, 'placed'],
  ['Kueue, which took its Pods away', WAITING, { ...WAITING, members: { live: 0 } }, 'queued'],
  ['Kueue, which preempted it', { generation: 2, queueLatencySeconds: 5 }, { queueLatencySeconds: 4 }, 'queued'],
  ['Volcano, which preempted it', { state: 'Failed', reason: 'MemberFailed' }, { preemptedBy: { uid: 'x' } }, 'placed'],
])('a job in two groups is told by %s', (_, queued, placed, id) => {
  const earlier = group('earlier', 'volcano', { createdAt: at(-60), job: { kind: 'Job', name: 'train', uid: 'old' } });
  const groups = [earlier, group('queued', 'kueue', queued), group('placed', 'volcano', placed)];
  fc.assert(
    fc.property(fc.shuffledSubarray(groups, { minLength: 3 }), (order) => leadingGroup(order)?.id === id),
    { seed: 15, numRuns: 20 },
  );
});

it('leaves a job whose Pods were placed one by one to its Pods', () => {
  expect(leadingGroup([group('a', 'kai'), group('b', 'kai')])).toBeUndefined();
  expect(leadingGroup([group('a', 'native', { policy: 'basic' })])).toBeUndefined();
  expect(leadingGroup([group('a', 'kai')])?.id).toBe('a');
});
