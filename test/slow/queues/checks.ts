import { expect, it } from 'vitest';
import type { Askers } from '../../../libs/client/api.js';
import type { KubeObject } from '../../stack/kube.js';
import type { Files } from '../../stack/recorder/tape.js';
import { groupMismatches } from '../../support/expected.js';
import { textOf } from '../../support/outages.js';
import type { Step, Truth } from './scene.js';
import type { QueueSystem } from './systems.js';

const TOLERANCE_SECONDS = 2;

/** A play, and a podtrail that watched it or imported it. */
export interface Played {
  ask: Askers;
  files: Files;
}

/** How many groups podtrail takes to wait in a queue: now, or `at` some time. Kueue leaves out those that are `held`. */
export async function waitingIn(ask: Askers, queue: string, at?: string): Promise<number | undefined> {
  const { items } = await ask.queues({ at, limit: 1000 });
  const groups = items.find(({ name }) => name === queue)?.groups;
  return groups && groups.waiting - groups.held;
}

async function faultsOf(ask: Askers, id: string, truth: Truth): Promise<string[]> {
  const { group = {}, states = [], never = [], says = [], denies, cause } = truth;
  const timeline = await ask.groupTimeline({ id, only: 'group', limit: 1000 });
  const { namespace, name } = timeline.group;
  const entries = timeline.entries.map(({ kind, state, reason, generation }) => ({ kind, state, reason, generation }));
  const expected = { namespace, name, group, states, never, findings: [] };
  const faults = groupMismatches(expected, { group: timeline.group, entries, findings: [] });
  const text = says.length > 0 || denies ? textOf((await ask.groupStory({ id, limit: 1 })).story) : '';
  for (const words of says) if (!words.test(text)) faults.push(`${name}: no ${words} in\n${text}`);
  if (denies?.test(text)) faults.push(`${name}: ${denies} in\n${text}`);
  const given = cause && (await ask.groupExplanation({ id })).cause;
  if (given?.kind !== cause) faults.push(`${name}: the cause is ${JSON.stringify(given)}, not ${cause}`);
  return faults;
}

/** Declares the tests that hold for any system, whether podtrail watched the play or read its recording. */
export function checkStories({ stories }: QueueSystem, played: () => Played): void {
  it.each(Object.entries(stories))('%s: is told as it happened', async (namespace, { truth, groups }) => {
    const { ask } = played();
    const found = (await ask.groups({ namespace })).items.toReversed();
    expect(found, truth).toHaveLength(Object.values(groups).flat().length);
    const faults: string[] = [];
    for (const [start, truths] of Object.entries(groups)) {
      const named = found.filter(({ name }) => name.startsWith(`${start}-`));
      for (const [index, wanted] of [truths].flat().entries())
        faults.push(...(await faultsOf(ask, named[index].id, wanted)));
    }
    expect(faults, truth).toEqual([]);
  });

  it('looking back, counts as many waiting groups at each step as the queue did', async () => {
    const { ask, files } = played();
    const steps = (JSON.parse(files['steps.json']) as Step[]).filter(({ story }) => !stories[story].undated);
    const counted: object[] = [];
    for (const step of steps) counted.push({ ...step, waiting: await waitingIn(ask, step.queue, step.at) });
    expect(steps.filter(({ waiting }) => waiting > 0).length).toBeGreaterThan(3);
    expect(counted).toEqual(steps);
  });
}

/** By Workload, the seconds that Kueue says it waited for each of its admissions. */
function reportedWaits(events: string): Map<string, number[]> {
  const waits = new Map<string, number[]>();
  for (const line of events.trimEnd().split('\n')) {
    const { note = '', regarding }: KubeObject = JSON.parse(line).object;
    const seconds = /^Quota reserved .* wait time since queued was (\d+)s/.exec(note)?.[1];
    const workload = `${regarding.namespace}/${regarding.name}`;
    if (seconds) waits.set(workload, [...(waits.get(workload) ?? []), Number(seconds)]);
  }
  return waits;
}

async function waitsForQuota(ask: Askers, id: string): Promise<number[]> {
  const { generations } = await ask.groupTimeline({ id, only: 'group', limit: 1 });
  const seconds: number[] = [];
  for (const [index, { generation, queue, queuedAt, admittedAt }] of generations.entries()) {
    // A generation that only replaces a failed Pod keeps the admission of the one before.
    if (!admittedAt || generations[index - 1]?.reason === 'MemberFailed') continue;
    // Kueue counts an evicted Workload's wait only from when its queue is open again.
    const waits = index > 0 ? (await ask.queueTimeline({ name: queue! })).waits : [];
    const stopped = waits.find((wait) => wait.group.id === id && wait.generation === generation)?.stoppedSeconds ?? 0;
    seconds.push((Date.parse(admittedAt) - Date.parse(queuedAt)) / 1000 - stopped);
  }
  return seconds;
}

export function checkKueueWaits(played: () => Played): void {
  it(`gives each wait for quota within ${TOLERANCE_SECONDS} s of what Kueue reports`, async () => {
    const { ask, files } = played();
    const reported = reportedWaits(files['events.watch.jsonl']);
    const faults: string[] = [];
    for (const { id, namespace, name } of (await ask.groups({ limit: 1000 })).items) {
      const ours = await waitsForQuota(ask, id);
      const theirs = reported.get(`${namespace}/${name}`) ?? [];
      const isClose = (seconds: number, index: number): boolean => Math.abs(seconds - ours[index]) <= TOLERANCE_SECONDS;
      if (ours.length !== theirs.length || !theirs.every(isClose))
        faults.push(`${namespace}/${name} waited [${theirs}] s, not [${ours}] s`);
    }
    expect([...reported.values()].flat().filter((seconds) => seconds > 2 * TOLERANCE_SECONDS).length).toBeGreaterThan(
      5,
    );
    expect(faults).toEqual([]);
  });
}
