import { groupBy } from '../collections.js';
import { compareText, compareVersions } from '../order.js';
import { type Instant, later, secondsBetween } from '../time.js';
import { sameMap } from '../node/edits.js';
import type { Tenancy } from './model.js';
import { type Change, knownVersion } from './moment.js';

/** A stretch of a cluster's past that now reads differently, so that what was worked out from it may be outdated. */
export interface Revision {
  cluster: string;
  from: Instant;
  /** Null if it has no end. */
  to: Instant | null;
  /** Where an end is only loosely dated, it reaches at least as far as these versions. */
  fromRv?: string;
  toRv?: string;
  /** It concerns only Pods that have claims. */
  ofClaims?: true;
  /** It concerns only which queues share a quota, and so no Pod. */
  ofQueues?: true;
}

const MAX_REVISIONS = 16;

export function revision(cluster: string, from: Change, to: Change | null = null): Revision {
  const revised: Revision = { cluster, from: from.at, to: to?.at ?? null };
  if (from.loose && from.rv) revised.fromRv = from.rv;
  if (to?.loose && to.rv) revised.toRv = to.rv;
  return revised;
}

/** A tenancy, with the hash of its shape. */
export type Extent = Omit<Tenancy, 'shape'> & { shape: string | null };

const isSameChange = (a: Change | null, b: Change | null): boolean =>
  a?.at === b?.at && a?.rv === b?.rv && !a?.loose === !b?.loose;

const beginsAlike = (a: Extent, b: Extent): boolean =>
  isSameChange(a.from, b.from) &&
  (['node', 'role', 'shape', 'seenAt'] as const).every((field) => a[field] === b[field]) &&
  sameMap(a.individual?.labels, b.individual?.labels) &&
  a.individual?.claims?.join() === b.individual?.claims?.join();

/** A Pod that leaves its node revises only the time from then on, however long it was there. */
export function revisedByTenancy(cluster: string, before?: Extent, after?: Extent): Revision[] {
  if (!before || !after || !beginsAlike(before, after))
    return [before, after].flatMap((extent) => (extent ? revision(cluster, extent.from, extent.to) : []));
  return (['terminating', 'to'] as const)
    .filter((end) => !isSameChange(before[end], after[end]))
    .flatMap((end) => [before[end], after[end]].flatMap((change) => (change ? revision(cluster, change) : [])));
}

/** The beginning of one of a node's states. */
export interface NodeTurn {
  at: Instant;
  rv: string;
  estimated: boolean;
  removed: boolean;
  /** It was not seen, and the next stands in for it. */
  unseen?: boolean;
  /** It is among both the old and the new. */
  kept: boolean;
}

const changeAt = ({ at, rv, estimated }: NodeTurn): Change => ({ at, rv: knownVersion(rv), loose: estimated });

/** Of a node whose last states were `before`, and now are `after`. Each that differs revises the time until the next. */
export function revisedByNode(cluster: string, before: readonly NodeTurn[], after: readonly NodeTurn[]): Revision[] {
  return [before, after].flatMap((turns) =>
    turns.flatMap((turn, index) => {
      if (turn.kept) return [];
      const previous = turns[index - 1];
      // A node that is pruned whole was not there after its removal either.
      const next = turns[index + 1] ?? (turn.removed && previous && after.length === 0 ? turn : undefined);
      return revision(cluster, changeAt(previous?.unseen ? previous : turn), next ? changeAt(next) : null);
    }),
  );
}

const inOrder = (...versions: (string | undefined)[]): string[] =>
  versions.filter((rv) => rv !== undefined).sort(compareVersions);

/** Joins those of a sorted list that are at most so many seconds apart. */
function joinWithin(sorted: readonly Revision[], seconds: number): Revision[] {
  const joined: Revision[] = [];
  for (const next of sorted) {
    const last = joined.at(-1);
    if (!last || (last.to !== null && secondsBetween(last.to, next.from) > seconds)) {
      joined.push({ ...next });
      continue;
    }
    last.to = last.to && next.to && later(last.to, next.to);
    if (next.fromRv) last.fromRv = inOrder(last.fromRv, next.fromRv)[0];
    if (next.toRv) last.toRv = inOrder(last.toRv, next.toRv).at(-1);
  }
  return joined;
}

/** A few that cover them all. One would do, but a prune of last year and a bind just now would then span the year. */
export function condensed(revisions: readonly Revision[]): Revision[] {
  return [
    ...groupBy(revisions, ({ cluster, ofClaims, ofQueues }) => `${ofClaims} ${ofQueues} ${cluster}`).values(),
  ].flatMap((own) => {
    let joined = joinWithin(
      own.sort((a, b) => compareText(a.from, b.from)),
      1,
    );
    for (let seconds = 8; joined.length > MAX_REVISIONS; seconds *= 8) joined = joinWithin(joined, seconds);
    return joined;
  });
}
