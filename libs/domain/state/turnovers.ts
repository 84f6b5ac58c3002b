import { compareText, compareVersions } from '../order.js';
import { addSeconds, earlier, type Instant, later } from '../time.js';
import { anchorOf, type Change, CLOSE_SECONDS, type Moment } from './moment.js';
import type { NodeHistory, Stay } from './node-history.js';

/** A change that has no good time is near a moment if at most this many writes lie between them. */
export const CLOSE_VERSIONS = 64n;

/** A change of a node or of one of its tenants. */
export interface Turnover {
  /** Tells it from the others of its history. */
  number: number;
  /** A Pod's key, or a node's name. */
  owner: string;
  /** Its node's place in the history. */
  place: number;
  change: Change;
  previous?: Change;
  stay?: Stay;
}

export function turnoversOf(histories: readonly NodeHistory[]): Turnover[] {
  const all: Turnover[] = [];
  for (const [place, { name, versions, stays }] of histories.entries()) {
    const add = (change: Change | null, previous?: Change, stay?: Stay): unknown =>
      change && all.push({ number: all.length, owner: stay?.key ?? name, place, change, previous, stay });
    versions.forEach((change, index) => add(change, anchorOf(versions, index)));
    for (const stay of stays) {
      add(stay.from, undefined, stay);
      add(stay.terminating, stay.from, stay);
      add(stay.to, stay.from, stay);
    }
  }
  return all;
}

/** The first index from which `isPast` holds. */
function firstPast(sorted: readonly Turnover[], isPast: (change: Change) => boolean): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isPast(sorted[middle]!.change)) high = middle;
    else low = middle + 1;
  }
  return low;
}

const timed = (sorted: readonly Turnover[], from: Instant, to: Instant): Turnover[] =>
  sorted.slice(
    firstPast(sorted, ({ at }) => at >= from),
    firstPast(sorted, ({ at }) => at > to),
  );

const numbered = (sorted: readonly Turnover[], from: bigint, to: bigint): Turnover[] =>
  sorted.slice(
    firstPast(sorted, ({ rv }) => BigInt(rv!) >= from),
    firstPast(sorted, ({ rv }) => BigInt(rv!) > to),
  );

/** Finds changes by time and by version. */
export class TurnoverIndex {
  private readonly byTime: Turnover[];
  private readonly byVersion: Turnover[];
  private readonly loose: Turnover[];

  constructor(turnovers: readonly Turnover[]) {
    this.byTime = turnovers.toSorted((a, b) => compareText(a.change.at, b.change.at));
    this.byVersion = turnovers.filter(({ change }) => change.rv !== null);
    this.byVersion.sort((a, b) => compareVersions(a.change.rv!, b.change.rv!));
    this.loose = this.byVersion.filter(({ change }) => change.loose);
  }

  /** Those that are too close to a moment for their times to tell. */
  around({ at, rv }: Moment): Turnover[] {
    const [from, to] = [addSeconds(at, -CLOSE_SECONDS), addSeconds(at, CLOSE_SECONDS)];
    const loose = rv === null ? [] : numbered(this.loose, BigInt(rv) - CLOSE_VERSIONS, BigInt(rv) + CLOSE_VERSIONS);
    return timed(this.byTime, from, to).concat(loose.filter(({ change }) => change.at < from || change.at > to));
  }

  /** At least those that `hasHappened` judges differently at two moments, some of them twice. */
  between(a: Moment, b: Moment): Turnover[] {
    const [from, to] = [earlier(a.at, b.at), later(a.at, b.at)];
    const within = (before: number, after: number): Turnover[] =>
      timed(this.byTime, before ? addSeconds(from, before) : from, after ? addSeconds(to, after) : to);
    if (a.rv === null || b.rv === null) {
      const byVersion = (a.rv ?? b.rv ?? a.laterRv ?? b.laterRv) !== undefined;
      return within(-CLOSE_SECONDS, CLOSE_SECONDS).concat(byVersion ? this.loose : []);
    }
    const [low, high] = [a.rv, b.rv].sort(compareVersions).map(BigInt) as [bigint, bigint];
    // A change is judged anew when a moment passes it, and when it comes within reach or leaves it.
    // Within reach or not, a change whose time and version tell the same is judged the same.
    const [lowest, highest] = [String(low), String(high)];
    const isAtOdds = ({ change: { at, rv } }: Turnover): boolean =>
      rv !== null && (at <= from ? compareVersions(rv, lowest) >= 0 : at <= to || compareVersions(rv, highest) <= 0);
    const [leaving, coming] = [-CLOSE_SECONDS, CLOSE_SECONDS].map((shift) => within(shift, shift).filter(isAtOdds));
    return numbered(this.byVersion, low, high).concat(within(0, 0), leaving!, coming!);
  }
}
