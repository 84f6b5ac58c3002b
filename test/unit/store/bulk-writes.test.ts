import { expect, it } from 'vitest';
import { BulkWrites } from '../../../libs/projections/bulk-writes.js';

function clocked() {
  const clock = { ms: 0 };
  return { clock, bulk: new BulkWrites(() => clock.ms) };
}

it('holds replays during a large write and just after it, even one that fails', async () => {
  const { clock, bulk } = clocked();
  expect(await bulk.during(100, async () => bulk.holdsReplays())).toBe(false);
  expect(await bulk.during(4000, async () => bulk.holdsReplays())).toBe(true);
  await expect(bulk.during(4000, () => Promise.reject(new Error('down')))).rejects.toThrow('down');
  clock.ms += 500;
  expect(bulk.holdsReplays()).toBe(true);
  clock.ms += 500;
  expect(bulk.holdsReplays()).toBe(false);
});

it('lets a round through each minute, however long the bulk lasts', async () => {
  const { clock, bulk } = clocked();
  const through = [];
  for (; clock.ms < 150_000; clock.ms += 1000)
    if (!(await bulk.during(4000, async () => bulk.holdsReplays()))) through.push(clock.ms);
  expect(through).toEqual([60_000, 121_000]);
});
