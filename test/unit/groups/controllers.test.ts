// Each story writes what the controller writes, in the order in which it does.
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { type AnyQueue, queueGistOf, queueStepsOf } from '../../../libs/domain/group/queues.js';
import type { GroupVersion, Recorded } from '../../../libs/domain/observation.js';
import { foldPod } from '../../../libs/domain/pod/fold.js';
import { preemptorAmong } from '../../../libs/domain/related/nominees.js';
import { subjectKey, subjectOf } from '../../../libs/domain/subject.js';
import { at, second } from '../../support/builders.js';
import { foldAll, Script, statesOf } from '../../support/gangs.js';

const JOB = { kind: 'Job', name: 'job', uid: 'job' };

class Story extends Script {
  private conditions: Record<string, object> = {};

  constructor(system: GroupVersion['system']) {
    super('default', { system, name: 'train' });
  }

  made(names: string, owner = JOB) {
    return this.join(names, { owners: [owner] });
  }

  runs(names: string, owner = JOB) {
    return this.made(names, owner).bind(names).start(names);
  }

  /** Each condition as `Type=Status:Reason:message`. */
  says(fields: Partial<GroupVersion>, ...said: string[]) {
    for (const [type, status, reason, message] of said.map((each) =>
      each.split(/[=:]/, 3).concat(each.split(':').slice(2).join(':')),
    ))
      this.conditions[type] = { type, status, reason, message, at: second(this.seconds) };
    return this.group({ ...fields, conditions: Object.values(this.conditions) as never });
  }

  admit() {
    return this.says(
      { admission: 'Admitted', evicted: undefined },
      'QuotaReserved=True:QuotaReserved',
      'Evicted=False:QuotaReserved',
    );
  }

  evict(reason: string, message = '') {
    const preempted = reason === 'Preempted' ? ({ evicted: 'Preempted', preemptorUid: 'high' } as const) : {};
    return this.says({ admission: 'Queued', evicted: 'Evicted', ...preempted }, `Evicted=True:${reason}:${message}`);
  }

  release(requeued = 'True:Preempted') {
    return this.says({}, 'QuotaReserved=False:Pending', `Requeued=${requeued}`);
  }

  job(fields: object = {}, type?: string, reason?: string) {
    const conditions = type && [{ type, status: 'True', reason, at: second(this.seconds) }];
    const writers = { spec: { manager: 'test', at: second(this.seconds) } };
    return this.write('job', 'job', { uid: 'job', desired: 2, conditions, writers, ...fields });
  }

  vcjob(phase: string, fields: object = {}) {
    return this.write('volcanoJob', 'job', {
      uid: 'job',
      maxRetry: 3,
      phase,
      phaseAt: second(this.seconds),
      ...fields,
    });
  }

  podGroup() {
    return this.group({ minCount: 2, queue: 'q', owners: [JOB], ownerApiGroup: 'batch.volcano.sh' });
  }

  queue(type: string, fields: object) {
    return this.write(type, 'q', { writers: { spec: { manager: 'test', at: second(this.seconds) } }, ...fields });
  }
}

function fold(records: readonly Recorded[]) {
  const versions = [...new Set(records)].filter(queueGistOf) as Recorded<AnyQueue>[];
  versions.sort((a, b) => Number(a.observation.rv) - Number(b.observation.rv));
  const queues = new Map(
    versions.slice(0, 1).map(({ observation }) => [subjectKey(subjectOf(observation)), queueStepsOf(versions)]),
  );
  return foldAll(records, { queues })[0];
}

const workload = (minCount = 2) =>
  new Story('kueue').job().group({ minCount, queue: 'q', owners: [JOB], admission: 'Queued' });
const kueue = () => workload().admit().runs('ab');
const enqueued = () => new Story('volcano').vcjob('Pending').podGroup().group({ admission: 'Admitted' });
const volcano = (job: object = {}) => enqueued().runs('ab').vcjob('Running', job);
const refused = (message: string, queue: object = {}) =>
  new Story('volcano')
    .queue('volcanoQueue', queue)
    .podGroup()
    .group({ admission: 'Queued' })
    .event('group', 'train', 'Unschedulable', message);
const plain = (job: object = {}) => new Story('coscheduling').job(job).group({ minCount: 2 }).runs('ab');

const OVER_CAPABILITY = 'queue resource quota insufficient: insufficient nvidia.com/gpu';
const GPU_LIMIT = { quotas: [{ resource: 'nvidia.com/gpu', limit: 8 }] };
const SET = { kind: 'ReplicaSet', name: 'serve-1', uid: 'set' };
const NEXT = { kind: 'Job', name: 'next', uid: 'next' };

/** The final states that it went through, then its last state if that is none of them. */
const STORIES: [string, Story, ...string[]][] = [
  ['Kueue preempts it', kueue().evict('Preempted').remove('ab'), 'Failed/Preempted'],
  ['Kueue requeues it', kueue().evict('Preempted').release(), 'Failed/Preempted', 'WaitingCapacity/Queued#2'],
  [
    'Kueue preempts it before it is bound',
    workload().admit().made('ab').evict('Preempted').remove('ab').release(),
    'WaitingCapacity/Queued#2',
  ],
  [
    'Kueue preempts plain Pods before they are bound',
    new Story('kueue')
      .group({ minCount: 1, owners: [{ kind: 'Pod', name: 'a' }] })
      .admit()
      .join('a')
      .evict('Preempted')
      .remove('a')
      .release(),
    'Cancelled/Preempted',
  ],
  [
    'it sits out a backoff',
    workload().admit().made('ab').evict('PodsReadyTimeout').remove('ab').release('False:PodsReadyTimeout'),
    'WaitingCapacity/Queued',
  ],
  [
    'it is requeued between waves',
    kueue().job({ completions: 6 }).finish('ab').runs('cd').evict('Preempted').remove('cd').release(),
    'Failed/Preempted',
    'WaitingCapacity/Queued#2',
  ],
  [
    'it runs for too long',
    kueue()
      .group({ deactivated: true })
      .evict('DeactivatedDueToMaximumExecutionTimeExceeded', 'due to exceeding the maximum execution time')
      .remove('ab')
      .release('False:Deactivated'),
    'Failed/DeadlineExceeded',
  ],
  [
    'it is deactivated and reactivated while it waits',
    workload().group({ deactivated: true }).evict('Deactivated').group({ deactivated: undefined }),
    'Cancelled/Deactivated',
    'WaitingCapacity/Queued#2',
  ],
  [
    'its Job passes its deadline',
    kueue().job({}, 'FailureTarget', 'DeadlineExceeded').remove('ab'),
    'Failed/DeadlineExceeded',
  ],
  [
    'only its Workload tells of the deadline',
    kueue().remove('ab').says({}, 'Finished=True:Failed:Job was active longer than specified deadline'),
    'Failed/DeadlineExceeded',
  ],
  [
    'its Job succeeds in spite of a failed Pod',
    kueue().finish('a', 'Failed').finish('b').job({}, 'Complete'),
    'Succeeded',
  ],
  [
    'its Job fails before it is bound',
    workload().admit().made('b').runs('a').finish('a', 'Failed').job({}, 'Failed', 'BackoffLimitExceeded'),
    'Failed/MemberFailed',
  ],
  ['the first of its stages is done', workload(3).admit().runs('a').finish('a'), 'PendingGroup/TooFewMembers'],
  [
    'Kueue calls a half failed Pod group a success',
    workload().admit().says({}, 'Finished=True:Succeeded:Pods succeeded: 1/2.'),
    'Failed/MemberFailed',
  ],
  [
    'its Workload is out of date',
    workload().says({}, 'Finished=True:OutOfSync').job({}, 'Complete'),
    'Cancelled/Deleted',
  ],
  [
    'its StatefulSet is scaled to zero',
    kueue().remove('ab').says({ admission: 'Queued' }, 'QuotaReserved=False:OnHold'),
    'Cancelled/Deactivated',
  ],
  [
    'no topology domain fits',
    workload().says({}, 'QuotaReserved=False:Pending:topology "racks" allows to fit only 1 out of 2 pod(s)'),
    'WaitingCapacity/InsufficientResource',
  ],

  ['Volcano has not taken it up', new Story('volcano').podGroup(), 'WaitingCapacity/Queued'],
  ['its queue is at its capability', refused(OVER_CAPABILITY, GPU_LIMIT), 'WaitingCapacity/Quota'],
  ['its queue has no capability', refused(OVER_CAPABILITY), 'WaitingCapacity/InsufficientResource'],
  [
    'its ResourceQuota is used up',
    refused('resource quota insufficient, requested: map[cpu:4]'),
    'WaitingCapacity/Quota',
  ],
  [
    'its queue is closed',
    refused(OVER_CAPABILITY, GPU_LIMIT).queue('volcanoQueue', { phase: 'Closing' }),
    'WaitingCapacity/Queued',
  ],
  [
    'its queue is opened again',
    refused(OVER_CAPABILITY, { ...GPU_LIMIT, phase: 'Closed' }).queue('volcanoQueue', { phase: 'Open' }),
    'WaitingCapacity/Quota',
  ],
  [
    'Volcano has tried none of its members',
    enqueued().made('ab').refuse('ab', 'pod group is not ready, 2 Pending, 2 minAvailable'),
    'WaitingCapacity/Queued',
  ],
  [
    'its first new Pod seems older than the removal of its PodGroup',
    volcano()
      .finish('a', 'Failed')
      .remove('ab')
      .vcjob('Restarting', { retries: 1 })
      .made('c')
      .removeGroup()
      .podGroup()
      .group({ admission: 'Admitted' })
      .made('d')
      .bind('cd'),
    'Failed/MemberFailed',
    'Bound#2',
  ],
  ['it is aborted', volcano().remove('ab').vcjob('Aborting').removeGroup(), 'Cancelled/Deactivated'],
  ['it is aborted while it waits', enqueued().vcjob('Aborting').removeGroup(), 'Cancelled/Deactivated'],
  [
    'it is aborted for a preemption',
    volcano().disrupt('ab').group({ admission: 'Queued' }).remove('ab').vcjob('Aborting').removeGroup(),
    'Failed/Preempted',
  ],
  [
    'it is terminated for a failed Pod',
    volcano().finish('a', 'Failed').remove('b').vcjob('Terminating').removeGroup(),
    'Failed/MemberFailed',
  ],
  [
    'enough of its Pods have succeeded',
    volcano().finish('a', 'Failed').finish('b').vcjob('Completed').removeGroup(),
    'Succeeded',
  ],
  [
    'it is being restarted',
    volcano()
      .disrupt('ab')
      .group({ admission: 'Queued' })
      .remove('ab')
      .vcjob('Restarting', { retries: 1 })
      .removeGroup(),
    'Failed/Preempted',
    'PendingGroup/GroupMissing#2',
  ],
  [
    'it is deleted during a restart',
    volcano()
      .disrupt('ab')
      .group({ admission: 'Queued' })
      .remove('ab')
      .vcjob('Restarting', { retries: 1 })
      .vcjob('Restarting', { removed: true })
      .removeGroup(),
    'Failed/Preempted',
    'Cancelled/Deleted#2',
  ],
  [
    'a restart replaces its replacement Pod too',
    volcano()
      .disrupt('a')
      .remove('a')
      .made('c')
      .remove('bc')
      .vcjob('Restarting', { retries: 1 })
      .removeGroup()
      .podGroup()
      .runs('de'),
    'Failed/Preempted',
    'Running#2',
  ],
  [
    'it restarts because a Pod was deleted',
    volcano({ onEviction: ['RestartJob'] })
      .remove('ab')
      .vcjob('Restarting', { retries: 1 }),
    'Failed/Deleted',
  ],
  [
    'it is restarted by a command',
    volcano().remove('ab').vcjob('Restarting', { retries: 1 }).removeGroup().podGroup(),
    'Cancelled/Deactivated',
    'WaitingCapacity/Queued#2',
  ],
  [
    'it is restarted while its Pods are pending',
    enqueued().made('ab').remove('ab').vcjob('Restarting', { retries: 1 }).removeGroup().podGroup(),
    'WaitingCapacity/Queued#2',
  ],
  [
    'it has no retries left',
    volcano()
      .finish('a', 'Failed')
      .remove('b')
      .vcjob('Restarting', { retries: 3 })
      .removeGroup()
      .podGroup()
      .vcjob('Failed')
      .removeGroup(),
    'Failed/MemberFailed',
  ],
  [
    'a rollout replaces its ReplicaSet',
    new Story('volcano')
      .group({ minCount: 1, owners: [SET] })
      .runs('abc', SET)
      .disrupt('c')
      .remove('abc'),
    'Succeeded',
  ],

  ['a Job is between two waves', plain({ completions: 4 }).finish('ab'), 'Running'],
  [
    'a Job that is not on record has a second wave',
    new Story('native').group({ minCount: 2 }).runs('ab').finish('ab').runs('cd').finish('cd'),
    'Succeeded',
  ],
  [
    'a Job is deleted between two waves',
    plain({ completions: 4 }).finish('ab').job({ removed: true }),
    'Failed/Deleted',
  ],
  [
    'a Job is suspended and resumed',
    plain().job({ suspended: true }).remove('ab').job({ suspended: undefined }),
    'Cancelled/Deactivated',
    'PendingGroup/TooFewMembers#2',
  ],
  [
    'the next Job waits under the same object',
    plain().finish('ab').job({}, 'Complete').made('cd', NEXT),
    'Succeeded',
    'WaitingCapacity/Queued#2',
  ],
  ['only its phase is left', new Story('coscheduling').group({ minCount: 2, phase: 'Finished' }), 'Succeeded'],
  [
    "KAI's group for one Pod of a Job that fails later",
    new Story('kai')
      .job({ completions: 4 })
      .group({ owners: [JOB] })
      .runs('a')
      .finish('a')
      .wait(99)
      .job({}, 'Failed'),
    'Succeeded',
  ],
];

it.each(STORIES)('tells it truly when %s', (_, { records }, ...expected) => {
  const states = statesOf(fold(records));
  expect(states.filter((state, index) => /^(Succ|Fail|Canc)/.test(state) || index === states.length - 1)).toEqual(
    expected,
  );
});

it('tells each story alike in any order, and closes every generation but the last', () => {
  const shuffled = fc
    .constantFrom(...STORIES)
    .chain(([, { records }]) =>
      fc.tuple(fc.constant(records), fc.shuffledSubarray([...records, ...records], { minLength: 2 * records.length })),
    );
  fc.assert(
    fc.property(shuffled, ([records, other]) => {
      const group = fold(records);
      expect(fold(other)).toEqual(group);
      for (const { waitEndedAt, endedAt } of group.generations.slice(0, -1))
        expect(waitEndedAt! <= endedAt!).toBe(true);
    }),
    { seed: 1, numRuns: 100 },
  );
});

describe('a preemption by Kueue', () => {
  const story = kueue().wait(3598).evict('Preempted', 'to accommodate').remove('ab').release().wait(59).admit();
  const { summary, generations, evictions } = fold(story.records);

  it('loses what its members had run for, and is followed by a wait that counts', () => {
    expect(summary).toMatchObject({ preemptedBy: { uid: 'high', inferred: false }, preemptionsSuffered: 2 });
    expect(summary.lost.gpuHours).toBeCloseTo(16, 2);
    expect(generations[1]).toMatchObject({ queuedAt: at(3610), admittedAt: at(3670), ending: null });
  });

  it("comes before the deletion in a member's own timeline, unless that had finished", () => {
    const kinds = ({ records }: Script) => {
      const own = records.filter(({ observation }) => observation.type === 'pod' && observation.name === 'a');
      return foldPod(own as never, { eviction: evictions[0].eviction })!.entries.map(
        ({ entry }) => entry.preemptorUid ?? entry.kind,
      );
    };
    expect(kinds(story).slice(3, 5)).toEqual(['high', 'Terminating']);
    expect(kinds(kueue().finish('a').remove('a'))).not.toContain('high');
  });
});

it('counts a failure as lost work only once it is retried', () => {
  const failed = () => volcano().wait(3600).finish('a', 'Failed').remove('b');
  expect(fold(failed().records).summary.lost.gpuHours).toBe(0);
  expect(fold(failed().removeGroup().podGroup().records).summary.lost.gpuHours).toBeCloseTo(16, 1);
});

it("takes a waiting Workload's queue from its LocalQueue, once that exists", () => {
  expect(fold(workload().records).summary.queue).toBeNull();
  expect(fold(workload().queue('localQueue', { clusterQueue: 'gpus' }).records).summary.queue).toBe('gpus');
});

it.each<[string, string | undefined]>([
  ['a1 b20', 'a'],
  ['a1 A1', 'A'],
  ['a1 b2', undefined],
  ['a40', undefined],
])('of the nominees %s, takes %s for the preemptor', (near, uid) => {
  const nominees = near
    .split(' ')
    .map((each) => ({ uid: each[0], group: each[0].toLowerCase(), at: at(Number(each.slice(1))) }));
  expect(preemptorAmong(nominees, at(0))).toBe(uid);
});

it('does not take a queue to have lacked a capability before it was first seen', () => {
  const writers = { spec: { manager: 'test', at: second(99) } };
  const story = new Story('volcano').queue('volcanoQueue', { writers }).podGroup();
  expect(statesOf(fold(story.event('group', 'train', 'Unschedulable', OVER_CAPABILITY).records))).toContain(
    'WaitingCapacity/Quota',
  );
});

it('cites the version in which a Workload gains its quota, though its leading condition stays', () => {
  const story = workload().says({}, 'PodsReady=False:WaitForStart');
  const before = fold(story.records)!.entries.length;
  story.says({ checks: ['provision'] }, 'QuotaReserved=True:QuotaReserved');
  expect(fold(story.records)!.entries.slice(before)).toMatchObject([
    { kind: 'GroupUpdated', observations: [story.records.at(-1)!.id] },
  ]);
});
