import { it } from 'vitest';
import { expectSameAsScheduler } from './differential/compare.js';

it('counts as the real scheduler does, for 300 random Pods on random clusters', async () => {
  await expectSameAsScheduler(Number(process.env.PODTRAIL_TEST_SEED ?? 1), 300);
});
