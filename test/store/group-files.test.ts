import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import type { Store } from '../../libs/projections/store.js';
import { scratchDirectory } from '../stack/services/process.js';
import { statesOf } from '../support/gangs.js';
import { handlersOf } from '../support/handlers.js';
import { importFiles } from '../support/import.js';
import { openTestStore } from '../support/store.js';
import { SYSTEMS, WrittenGang } from '../support/written-gang.js';

let store: Store;
const scratch = scratchDirectory('group-files');
beforeAll(async () => void (store = await openTestStore()));
afterAll(() => Promise.all([store.close(), scratch.remove()]));

let runs = 0;
async function answerTo(streams: string[]) {
  const cluster = `written-${runs++}`;
  for (const stream of streams) {
    const file = path.join(scratch.path, 'watch.jsonl');
    writeFileSync(file, stream);
    await importFiles(store, [file], cluster);
  }
  const ask = handlersOf(store.db);
  const { items } = await ask.groups('all', { cluster });
  expect(items).toHaveLength(1);
  const timeline = await ask.groupTimeline('all', { id: items[0].id, limit: 1000 });
  const { items: findings } = await ask.findings('all', { cluster });
  const { total } = await ask.groupStats('all', { cluster });
  const { id, cluster: _, ...group } = timeline.group;
  return { ...group, states: statesOf(timeline).join(' '), findings: findings.map(({ kind }) => kind), total };
}

const gang = (system: string) => new WrittenGang(system);
const NO_ROOM = '0/3 nodes are available: 3 Insufficient cpu.';
const FITS = 'Pod ml/a can possibly be assigned to n1, once minAvailable is satisfied';
const START = 'PendingGroup/TooFewMembers WaitingCapacity/Queued';
const NO_QUOTA = { type: 'QuotaReserved', status: 'False', reason: 'Pending', message: 'insufficient unused quota' };
const ADMITTED = { conditions: [{ type: 'Admitted', status: 'True' }] };
const PREEMPTED = { conditions: [{ type: 'Evicted', status: 'True', reason: 'Preempted' }] };
const volcano = () => gang('volcano').object({ phase: 'Inqueue' }).join('ab');
const ending = (states: string) => expect.stringMatching(new RegExp(`${states}$`));

it.each<[string, WrittenGang, object]>([
  ...Object.keys(SYSTEMS).map((system): [string, WrittenGang, object] => [
    `a healthy ${system} gang`,
    // A Workload is made unadmitted. One that is first seen admitted was seen late, and its wait is an estimate.
    (system === 'kueue' ? gang(system).object().wait(-1).object(ADMITTED) : gang(system).object())
      .join('ab')
      .refuse('ab', NO_ROOM)
      .wait(4000)
      .bind('ab')
      .phase('ab', 'Running')
      .wait(4000)
      .phase('ab', 'Succeeded')
      .remove('ab')
      .removeObject(),
    {
      minCount: 2,
      states: `${system === 'kueue' ? 'WaitingCapacity/Queued ' : ''}${START} WaitingCapacity/InsufficientResource Bound Running Succeeded`,
      total: { count: 1, bound: 1, p50: 4006 },
      // Once Kueue has admitted a Job, an hour without a node is no longer a turn in a queue.
      findings: system === 'kueue' ? ['WorkloadStuck'] : [],
    },
  ]),
  [
    'a Volcano gang whose quota Event is from the second of its making',
    gang('volcano')
      .object({ phase: 'Pending' })
      .wait(-1)
      .event('train', 'Unschedulable', 'queue resource quota insufficient'),
    { states: 'WaitingCapacity/Queued WaitingCapacity/Quota' },
  ],
  [
    'a Volcano gang whose members fit by their conditions alone',
    volcano().refuse('ab', NO_ROOM).refuse('ab', FITS, 'Schedulable').bind('ab'),
    { states: ending('WaitingCapacity/InsufficientResource Feasible Bound') },
  ],
  [
    'a Volcano member that fits no longer',
    volcano().refuse('ab', NO_ROOM).refuse('ab', FITS, 'Schedulable').refuse('b', NO_ROOM),
    {
      states: ending('Feasible WaitingCapacity/InsufficientResource'),
      members: { feasible: 1 },
      holdouts: [{ pods: [{ name: 'b' }] }],
    },
  ],
  [
    'a KAI gang whose members were pipelined',
    gang('kai')
      .object()
      .join('ab')
      .event('a', 'Pipelined', 'Pod ml/a was pipelined to node n1')
      .event('b', 'Pipelined', 'Pod ml/b was pipelined to node n1'),
    { states: `${START} Feasible` },
  ],
  [
    'a KAI gang that was half preempted',
    gang('kai')
      .object()
      .join('ab')
      .bind('ab')
      .remove('a')
      .event('train', 'Evict', 'Pod ml/a was preempted by higher priority workload ml/x')
      .wait(90)
      .phase('b', 'Running'),
    { states: ending('Bound Failed/Preempted'), preemptionsSuffered: 1, findings: ['HalfPreemptedGang'] },
  ],
  [
    'a Kueue job that is preempted after one member succeeded, and admitted again',
    gang('kueue')
      .object({ conditions: [NO_QUOTA] })
      .object(ADMITTED)
      .join('ab')
      .bind('ab')
      .phase('a', 'Succeeded')
      .object(PREEMPTED)
      .remove('b')
      .object(ADMITTED)
      .join('c')
      .bind('c'),
    {
      states: `WaitingCapacity/Quota ${START} Bound Failed/Preempted WaitingCapacity/Queued#2 PendingGroup/TooFewMembers#2 WaitingCapacity/Queued#2 Bound#2`,
    },
  ],
  [
    "a gang that is deleted past its Job's deadline",
    gang('1.36').job({ activeDeadlineSeconds: 60 }).object().join('ab').wait(60).remove('ab'),
    { states: ending('Cancelled/DeadlineExceeded') },
  ],
  [
    'a partial gang',
    gang('coscheduling').object().join('ab').bind('a').wait(400).refuse('b', NO_ROOM).wait(1).join('c'),
    { findings: ['PartialGang'] },
  ],
  [
    'a member that outlives its object',
    gang('1.37').object().join('ab').removeObject().remove('a').object().wait(90).join('c'),
    { states: ending('Cancelled/Deleted PendingGroup/TooFewMembers#2'), findings: ['StaleMember'] },
  ],
])('tells, from bare watch streams in either order, of %s', async (_, { streams }, expected) => {
  const answer = await answerTo(streams);
  expect(answer).toMatchObject({ findings: [], ...expected });
  expect(await answerTo(streams.toReversed())).toEqual(answer);
});
