import { it } from 'vitest';
import { expectSameAsScheduler } from '../stack/differential/compare.js';

const HOUR = 3_600_000;

it('counts as the real scheduler does, for 5,000 random Pods on random clusters', { timeout: HOUR }, async () => {
  const occurred = await expectSameAsScheduler(Number(process.env.PODTRAIL_TEST_SEED ?? 2), 5000);
  console.table(occurred);
});
