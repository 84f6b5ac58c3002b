// The scheduler's message can stay the same while what lies behind it changes: one full node is cordoned as another is
// uncordoned, or a taint gives way to another. So a run of failures is replayed at both of its ends.
import type { PodCause } from '../explanation/model.js';
import type { Attempt } from '../state/model.js';
import { fromMicros, type Instant, toMicros } from '../time.js';
import { causeKey, type DiagnosedRun, isTelling } from './model.js';

export interface RunEnds {
  first: Attempt;
  /** Left out if it is not on record apart from the first. */
  last?: Attempt;
}

/** Gives the cause of each attempt, in the same order. */
export type Replayer = (attempts: readonly Attempt[]) => Promise<(PodCause | null)[]>;

type Found = Pick<DiagnosedRun, 'cause' | 'later'>;

/** The first cause still held at `low`, and no longer at `high`. */
interface Search {
  found: Found;
  last: Attempt;
  lastCause: PodCause;
  low: Instant;
  high: Instant;
}

const keyOf = (cause: PodCause | null | undefined): string => (cause ? causeKey(cause) : '');

/** The roundest whole second between two instants, so that the searches of Pods that waited together ask alike. */
function between(low: Instant, high: Instant): Instant | undefined {
  const [after, before] = [toMicros(low), toMicros(high)];
  for (let step = 2 ** 30 * 1e6; step >= 1e6; step /= 2) {
    const next = (Math.floor(after / step) + 1) * step;
    if (next < before) return fromMicros(next);
  }
  return undefined;
}

/** Between two attempts the scheduler said nothing that the replay could be checked against. */
const probe = ({ last }: Search, at: Instant): Attempt => ({ ...last, moment: { at, rv: null }, failure: null });

const holdsStill = ({ found, lastCause }: Search, cause: PodCause | null | undefined): boolean =>
  isTelling(found.cause) ? keyOf(cause) === keyOf(found.cause) : keyOf(cause) !== keyOf(lastCause);

/** Narrows them all by halves, in step, until each is down to a second. */
async function narrow(searches: readonly Search[], replay: Replayer): Promise<void> {
  for (;;) {
    const open = searches.flatMap((search) => {
      const at = between(search.low, search.high);
      return at ? { search, at } : [];
    });
    if (open.length === 0) return;
    const causes = await replay(open.map(({ search, at }) => probe(search, at)));
    for (const [index, { search, at }] of open.entries())
      search[holdsStill(search, causes[index]) ? 'low' : 'high'] = at;
  }
}

/** The cause of each run's first attempt and, if its last had another, that one and since when. */
export async function causesOfRuns(runs: readonly RunEnds[], replay: Replayer): Promise<Found[]> {
  const attempts = runs.flatMap(({ first, last }) => (last ? [first, last] : [first]));
  const causes = await replay(attempts);
  const causeAt = new Map(attempts.map((attempt, index) => [attempt, causes[index] ?? null]));
  const results = runs.map(({ first }): Found => ({ cause: causeAt.get(first) ?? null }));
  const differing = runs.flatMap(({ first, last }, index): Search[] => {
    const [found, lastCause] = [results[index]!, last && causeAt.get(last)];
    if (!last || !lastCause || keyOf(lastCause) === keyOf(found.cause)) return [];
    if (!isTelling(found.cause) && !isTelling(lastCause)) return [];
    return [{ found, last, lastCause, low: first.moment.at, high: last.moment.at }];
  });
  // A last attempt that only failed its check, by a race, is no sign of a change.
  const unchecked = await replay(differing.map((search) => probe(search, search.high)));
  const searches = differing.filter(
    (search, index) => isTelling(search.lastCause) || !holdsStill(search, unchecked[index]),
  );
  await narrow(searches, replay);
  for (const { found, last, lastCause: cause, high: from } of searches)
    found.later = { from, at: last.moment.at, cause };
  return results;
}
