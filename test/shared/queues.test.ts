import { readdirSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { limitSettings } from '../../libs/domain/limit-settings.js';
import { secondsBetween } from '../../libs/domain/time.js';
import type { Store } from '../../libs/projections/store.js';
import { handlersOf } from '../support/handlers.js';
import { importFiles } from '../support/import.js';
import { openTestStore } from '../support/store.js';

let store: Store;
beforeAll(async () => {
  store = await openTestStore();
  for (const cluster of ['kueue', 'volcano']) {
    const folder = path.resolve('../shared/recordings', cluster);
    const files = readdirSync(folder).filter((name) => name.endsWith('.gz'));
    await store.append(limitSettings({ starvedAfter: 5 }, [cluster], Date.now()));
    await importFiles(
      store,
      files.map((name) => path.join(folder, name)),
      cluster,
    );
  }
});
afterAll(() => store.close());

it("counts as many waiting groups as Kueue does, but for a moment's lag", async () => {
  const ask = handlersOf(store.db);
  // The files lack the Workloads of some queues, and give no time for the deletion of too-big's.
  const { items } = await ask.groupStats('all', { cluster: 'kueue', groupBy: 'queue' });
  const names = items.map(({ key }) => key).filter((name) => name !== 'too-big-cq');
  expect(names).toContain('stopped-queue-cq');
  const differing = new Set<string>();
  for (const name of names) {
    const { counts, until } = await ask.queueTimeline('all', { cluster: 'kueue', name });
    for (const [index, { at, waiting, held, pending }] of counts.entries())
      if (waiting - held !== (pending ?? 0) && secondsBetween(at, counts[index + 1]?.at ?? until) > 2)
        differing.add(name);
  }
  expect([...differing]).toEqual([]);
});

it('blames no stranger for starvation', async () => {
  const { items } = await handlersOf(store.db).findings('all', { kind: 'GroupStarved' });
  expect(items.map(({ message }) => message)).toEqual([
    expect.stringMatching(/overtaken\/job-big-.* overtaken\/job-small-.* its queue overtaken-cq/),
  ]);
});
