import type { Range } from './proofs.js';

/** Ledger positions as ascending runs that neither overlap nor touch. `hi` is outside its run. */
export type Runs = readonly Range[];

/** The runs that hold just what these ranges hold, in whatever order they come. */
export function joinRuns(ranges: readonly Range[]): Runs {
  const runs: Range[] = [];
  for (const { lo, hi } of ranges.toSorted((a, b) => a.lo - b.lo)) {
    const last = runs.at(-1);
    if (last && lo <= last.hi) last.hi = Math.max(last.hi, hi);
    else runs.push({ lo, hi });
  }
  return runs;
}

export const runsOf = (positions: readonly number[]): Runs => joinRuns(positions.map((lo) => ({ lo, hi: lo + 1 })));

export const countPositions = (runs: Runs): number => runs.reduce((sum, { lo, hi }) => sum + hi - lo, 0);

/** The index of the first run that ends after this position. */
function firstAfter(runs: Runs, position: number): number {
  let [low, high] = [0, runs.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (runs[middle]!.hi > position) high = middle;
    else low = middle + 1;
  }
  return low;
}

export function covers(runs: Runs, lo: number, hi = lo + 1): boolean {
  const run = runs[firstAfter(runs, lo)];
  return run !== undefined && run.lo <= lo && run.hi >= hi;
}

export function clipRuns(runs: Runs, { lo, hi }: Range): Runs {
  return runs
    .slice(firstAfter(runs, lo), firstAfter(runs, hi) + 1)
    .map((run) => ({ lo: Math.max(lo, run.lo), hi: Math.min(hi, run.hi) }))
    .filter((run) => run.lo < run.hi);
}

/**
 * Each run is its distance from the end of the one before and, if it holds several positions, `+` and how many more:
 * 3, 4, 5, 9 is `3+2,3`.
 */
export function formatRuns(runs: Runs): string {
  return runs.map(({ lo, hi }, i) => `${lo - (runs[i - 1]?.hi ?? 0)}${hi - lo > 1 ? `+${hi - lo - 1}` : ''}`).join(',');
}

/** Stops at `limit`, and at anything that is not a run. */
export function parseRuns(text: string, limit: number): Runs {
  const runs: Range[] = [];
  for (const run of text.split(',')) {
    const parts = /^(\d+)(?:\+(\d+))?$/.exec(run);
    const lo = (runs.at(-1)?.hi ?? 0) + Number(parts?.[1]);
    if (!parts || lo >= limit) break;
    runs.push({ lo, hi: Math.min(limit, lo + Number(parts[2] ?? 0) + 1) });
  }
  return joinRuns(runs);
}
