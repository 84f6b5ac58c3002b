import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import type { Store } from '../../libs/projections/store.js';
import { type ExpectedGroup, groupMismatches } from '../support/expected.js';
import { handlersOf } from '../support/handlers.js';
import { importFiles } from '../support/import.js';
import { openTestStore } from '../support/store.js';

let store: Store;
beforeAll(async () => void (store = await openTestStore()));
afterAll(() => store.close());

async function timelineOf(cluster: string, namespace: string, nameContains: string) {
  const ask = handlersOf(store.db);
  const { items } = await ask.groups('all', { cluster, namespace, nameContains });
  expect(items).toHaveLength(1);
  const timeline = await ask.groupTimeline('all', { id: items[0].id, limit: 1000 });
  return { ...timeline, findings: (await ask.findings('all', { groupId: items[0].id })).items };
}

/** Ids are made from the cluster's name. */
const withoutIds = (answer: unknown): unknown =>
  JSON.parse(JSON.stringify(answer, (key, value) => (/^(id|cluster|observations)$/.test(key) ? undefined : value)));

describe.each(['kueue', 'volcano'])('the real %s', (system) => {
  const folder = path.resolve('../shared/recordings', system);
  const expected: ExpectedGroup[] = JSON.parse(readFileSync(path.join(folder, 'expected.json'), 'utf8'));
  const files = readdirSync(folder).flatMap((name) => (name.endsWith('.gz') ? path.join(folder, name) : []));

  it('is told as it happened, from the files in either order', { timeout: 240_000 }, async () => {
    const told = [];
    for (const [cluster, order] of [
      [system, files],
      [`${system}-reversed`, files.toReversed()],
    ] as const) {
      for (const file of order) await importFiles(store, [file], cluster);
      const timelines = [];
      for (const { namespace, name } of expected) timelines.push(await timelineOf(cluster, namespace, name));
      expect(expected.flatMap((wanted, index) => groupMismatches(wanted, timelines[index]))).toEqual([]);
      told.push(timelines.map(({ group, entries, generations }) => withoutIds({ group, entries, generations })));
    }
    expect(told[1]).toEqual(told[0]);
  });
});

it("counts a preempted Job's second wait and its lost work, and names the preemptor on it and on its Pods", async () => {
  const [low, high] = [await timelineOf('kueue', 'preempt', 'low'), await timelineOf('kueue', 'preempt', 'high')];
  const preemptedBy = { uid: high.group.uid, inferred: false };
  expect(low.group).toMatchObject({ preemptedBy, job: { kind: 'Job', apiGroup: 'batch', name: 'low' } });
  expect(low.group.lost.gpuHours * 3600).toBeCloseTo(16 * 8, -1);
  const [, { queuedAt, admittedAt }] = low.generations;
  expect(Date.parse(admittedAt!) - Date.parse(queuedAt)).toBe(29_000);
  const victims = low.entries.filter(({ kind }) => kind === 'Preempted');
  expect(victims.map(({ preemptorUid }) => preemptorUid)).toEqual([preemptedBy.uid, preemptedBy.uid]);
});

it('finds the ClusterQueue of a Workload that was never admitted', async () => {
  const { items } = await handlersOf(store.db).groups('all', { cluster: 'kueue', queue: 'strict-fifo-cq' });
  expect(items.map(({ job }) => job?.name).sort()).toEqual(['big', 'holder', 'small']);
});

it("infers Volcano's preemptor from its nomination", async () => {
  const low = await timelineOf('volcano', 'half-preempted', 'low');
  const high = await timelineOf('volcano', 'half-preempted', 'high');
  const uid = high.entries.find(({ kind }) => kind === 'Nominated')!.podUid;
  expect(low.group.preemptedBy).toEqual({ uid, inferred: true });
  expect(low.entries.filter(({ kind }) => kind === 'Preempted')).toMatchObject([
    { preemptorUid: uid, preemptorInferred: true },
  ]);
});

describe('the story of a group', () => {
  async function storyOf(cluster: string, namespace: string, name: string) {
    const { group } = await timelineOf(cluster, namespace, name);
    return handlersOf(store.db).groupStory('all', { id: group.id });
  }

  it.each([
    ['kueue', 'quota-wait', 'train', /8 GPUs short in flavor quota-wait-h100, while Job quota-wait\/holder held 8/],
    ['kueue', 'strict-fifo', 'small', /behind Job strict-fifo\/big .*StrictFIFO/],
    ['kueue', 'too-big', 'train', /asks for 16 GPUs, .* at most 8 GPUs/],
    ['kueue', 'preempt', 'low', /was preempted by Job preempt\/high, and then waited 31s: the quota/],
    ['kueue', 'reclaim', 'lender', /Job reclaim\/borrower of queue reclaim-guest had borrowed 8 GPUs/],
    ['kueue', 'no-queue', 'train', /LocalQueue main did not exist/],
    ['kueue', 'stopped-queue', 'train', /LocalQueue main was stopped \(HoldAndDrain\)/],
    ['kueue', 'half-ready', 'train', /could take 1 of 2 members; the second lacked 4 GPUs.* deactivated for good/],
    ['kueue', 'at-once', 'train', /waited 2s, then was bound, and succeeded/],
    ['volcano', 'capability', 'train', /quota of queue capability was 8 GPUs short, while Job capability\/holder/],
    ['volcano', 'closed-queue', 'train', /Queue closed-queue was closed/],
    ['volcano', 'too-big', 'train', /asks for 512 GPUs, and the whole cluster/],
    ['volcano', 'lacks-room', 'train', /could take 2 of 3 members; the third lacked 4 GPUs/],
  ])('leads with the cause of %s %s/%s', async (cluster, namespace, name, cause) => {
    expect((await storyOf(cluster, namespace, name)).story.headline).toMatch(cause);
  });

  it('says what ended the wait', async () => {
    const endOf = async (...group: [string, string, string]) => (await storyOf(...group)).explanation.ended?.message;
    expect(await endOf('kueue', 'quota-wait', 'train')).toMatch(/^Job quota-wait\/holder succeeded/);
    expect(await endOf('kueue', 'stopped-queue', 'train')).toMatch(/was opened through ops-oncall/);
    expect(await endOf('volcano', 'lacks-room', 'train')).toMatch(/lacks-room-b joined/);
  });

  it('explains another generation, or an instant', async () => {
    const { id } = (await timelineOf('kueue', 'stopped-queue', 'train')).group;
    const ask = (query: object) => handlersOf(store.db).groupExplanation('all', { id, ...query });
    expect(await ask({ generation: 1 })).toMatchObject({ shutQueue: { state: 'Hold' } });
    expect(await ask({ at: '2026-12-29T11:17:15.000000Z' })).toMatchObject({ generation: 1, cause: null });
    await expect(ask({ generation: 3 })).rejects.toThrow('Ask for one from 1 to 2');
  });

  it("gives a member its queue's cause, and checks Volcano's counts", async () => {
    const ask = handlersOf(store.db);
    const explain = async (cluster: string, namespace: string, name: string) => {
      const { items } = await ask.pods('all', { cluster, namespace, name });
      return ask.podExplanation('all', { cluster, uid: items[0].uid });
    };
    const queued = { queued: { kind: 'QuotaInUse' }, remedies: [] };
    expect(await explain('volcano', 'elastic-quota', 'train-worker-2')).toMatchObject(queued);
    expect(await explain('kueue', 'pod-group', 'train-0')).toMatchObject({ ...queued, cause: { kind: 'Gated' } });
    for (const [namespace, name] of [
      ['lacks-room', 'train-worker-2'],
      ['preempt', 'low-worker-0'],
      ['half-preempted', 'low-worker-1'],
    ])
      expect(await explain('volcano', namespace, name)).toMatchObject({ check: 'agrees', cause: { kind: 'Full' } });
  });

  it('rests on the words of Kueue where its queues are not on record, and hides the holder from a tenant', async () => {
    const saved = gunzipSync(readFileSync('../shared/recordings/kueue/kueue-workloads.watch.jsonl.gz')).toString();
    const lines = saved.split('\n').filter((each) => each.includes('"namespace":"quota-wait"'));
    const moved = lines.map((each) =>
      each.includes('job-holder') ? each.replaceAll('"quota-wait"', '"secret"') : each,
    );
    const file = path.join(mkdtempSync(path.join(tmpdir(), 'podtrail-')), 'workloads.jsonl');
    onTestFinished(() => rmSync(path.dirname(file), { recursive: true }));
    writeFileSync(file, moved.join('\n'));
    await importFiles(store, [file], 'bare');
    const { explanation, group } = await storyOf('bare', 'quota-wait', 'train');
    expect(explanation).toMatchObject({ cause: { kind: 'QuotaInUse', flavor: 'quota-wait-h100' }, lacks: ['queues'] });
    expect(explanation.shortfalls[0]).toMatchObject({ short: 8, quota: null, holders: [{ namespace: 'secret' }] });
    const own = await handlersOf(store.db).groupStory([{ cluster: 'bare', namespace: 'quota-wait' }], { id: group.id });
    expect(own.explanation.shortfalls[0].holders).toMatchObject([{ id: null, count: 1, amount: 8 }]);
    expect(JSON.stringify(own)).not.toMatch(/secret|holder\b/);
  });
});

describe('a report', () => {
  const titlesIn = async (cluster: string) =>
    (await handlersOf(store.db).incidents('all', { cluster })).items.map(({ title }) => title).sort();

  it("has Kueue's troubles, and no suspension", async () => {
    expect(await titlesIn('kueue')).toEqual(
      [
        /^Group pod-group\/train waited for quota in queue pod-group-cq$/,
        /^Job group-preempted\/high preempted group group-preempted\/low$/,
        /^Job half-ready\/train waited: the nodes could take 1 of 2/,
        /^Job job-fails\/train failed/,
        /^Job no-queue\/train waited: .*did not exist/,
        /^Job overtaken\/big waited for quota/,
        /^Job pod-retried\/train had its member \S+ fail$/,
        /^Job preempt\/high preempted Job preempt\/low$/,
        /^Job preempted-early\/high preempted Job preempted-early\/low$/,
        /^Job quota-wait\/train waited for quota/,
        /^Job reclaim\/lender reclaimed its quota from Job reclaim\/borrower$/,
        /^Job stopped-queue\/train waited: .*stopped/,
        /^Job stopped-queue\/train was evicted/,
        /^Job strict-fifo\/big and 1 other waited for quota/,
        /^Job sweep\/trials failed/,
        /^Job too-big\/train waited for more quota than/,
      ].map((title) => expect.stringMatching(title)),
    );
  });

  it("has Volcano's troubles, and no rollout, suspension or launcher's clean-up", async () => {
    expect(await titlesIn('volcano')).toEqual(
      [
        /^Job capability\/train waited for quota/,
        /^Job closed-queue\/train waited: .*closed/,
        /^Job elastic-quota\/train waited for quota/,
        /^Job half-preempted\/high preempted Job half-preempted\/low$/,
        /^Job lacks-room\/train waited: the nodes could take 2 of 3/,
        /^Job one-fails\/train failed with its member train-worker-0$/,
        /^Job preempt\/high preempted Job preempt\/low$/,
        /^Job restart\/train had its member train-worker-0 fail$/,
        /^Job too-big\/train waited: .*512 GPUs/,
      ].map((title) => expect.stringMatching(title)),
    );
  });
});
