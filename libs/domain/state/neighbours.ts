// A scheduler's view is not quite the API server's at the moment of its write. It counts a Pod from when it chose a node,
// before that bind is written; its cache lags behind all else; and a preemptor's victims go before its failure is written.
import { groupBy } from '../collections.js';
import { compareText, compareVersions } from '../order.js';
import type { Turnover } from './turnovers.js';
import { hasHappened, type Moment } from './moment.js';

/** Each view costs a replay, so a large cluster gets fewer. */
const MAX_VIEWS = 32;
const MIN_VIEWS = 4;
const NODES_REPLAYED = 4000;

/** One write, which may end one of a Pod's stretches and begin the next. */
type Write = Turnover[];

const isPlacement = (write: Write): boolean =>
  write.some(({ stay, change }) => change === stay?.from && stay.role !== 'nominated');

function writesAmong(near: readonly Turnover[]): Write[] {
  const numbered = near.every(({ change }) => change.rv !== null);
  const inOrder = (a: Turnover, b: Turnover): number =>
    (numbered ? 0 : compareText(a.change.at, b.change.at)) ||
    compareVersions(a.change.rv ?? '', b.change.rv ?? '') ||
    compareText(a.owner, b.owner);
  return [...groupBy(near.toSorted(inOrder), ({ owner, change }) => `${owner} ${change.at} ${change.rv}`).values()];
}

function* likeliestFirst(past: readonly Write[], coming: readonly Write[]): Generator<Write[]> {
  const assumed = coming.filter(isPlacement);
  const unseen = past.filter((write) => !isPlacement(write));
  yield* [assumed, unseen, past.slice(0, 1), assumed.slice(0, 1), [...assumed, ...unseen]];
  const most = Math.max(past.length, coming.length);
  for (let count = 1; count < 2 * most; count += Math.ceil(count / 4)) {
    for (const writes of [unseen, assumed, past, coming]) yield writes.slice(0, count);
    yield [...assumed, ...unseen.slice(0, count)];
    yield [...assumed.slice(0, count), ...unseen.slice(0, count)];
  }
}

/**
 * The other views that a scheduler may have had at a moment, each as the changes that it would judge the other way.
 * `near` are the changes close to that moment, other than the Pod's own.
 */
export function* neighboursOf(near: readonly Turnover[], moment: Moment, nodes: number): Generator<Turnover[]> {
  const writes = writesAmong(near);
  const isMade = ([first]: Write): boolean => hasHappened(first!.change, moment, first!.previous);
  const limit = Math.min(MAX_VIEWS, Math.max(MIN_VIEWS, NODES_REPLAYED / nodes));
  const tried = new Set(['']);
  const coming = writes.filter((write) => !isMade(write));
  for (const view of likeliestFirst(writes.filter(isMade).reverse(), coming)) {
    if (tried.size > limit) return;
    const flipped = view.flat();
    if (tried.size < tried.add(keyOfView(flipped)).size) yield flipped;
  }
}

export const keyOfView = (flipped: readonly Turnover[]): string =>
  flipped
    .map(({ number }) => number)
    .sort((a, b) => a - b)
    .join();
