import { it } from 'vitest';
import { expectSameAsScheduler } from '../stack/differential/compare.js';

const FIRST_SEED = Number(process.env.PODTRAIL_TEST_SEED ?? 101);
const SEEDS = Array.from({ length: 5 }, (_, index) => FIRST_SEED + index);

it.for(SEEDS)('counts as the real scheduler does, for 1,000 random Pods of seed %i', { timeout: 1_800_000 }, (seed) =>
  expectSameAsScheduler(seed, 1000),
);
