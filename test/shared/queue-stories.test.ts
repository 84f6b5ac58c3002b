import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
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
