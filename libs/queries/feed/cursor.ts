import { PodtrailError } from '../../domain/errors.js';
import type { Sql } from '../../db/sql.js';

export interface Bounds {
  /** The positions of the oldest change that is kept, and of the next that will be written. */
  first: number;
  head: number;
  store: string;
  takesBare: boolean;
}

const BOUNDS = `
  SELECT coalesce((SELECT min(position) FROM feed), feed_size) AS first, feed_size AS head, store_id AS store,
    bare_cursors AS "takesBare" FROM head`;

export async function boundsOf(sql: Sql): Promise<Bounds> {
  return (await sql.query<Bounds>(BOUNDS))[0]!;
}

/** The position of the next change to read, and the store in which it is one. */
export const cursorAt = (position: number, { store }: Bounds): string => `${position}-${store}`;

export function startOf(cursor: string | undefined, { first, head, store, takesBare }: Bounds): number {
  if (cursor === undefined) return first;
  if (cursor === 'latest') return head;
  const [, digits, named] = /^(\d{1,15})(?:-([0-9a-f]{12}))?$/.exec(cursor) ?? [];
  if (digits === undefined)
    throw new PodtrailError(
      'BAD_INPUT',
      'cursor is not one that the feed gave out. Pass nextCursor unchanged, or latest.',
    );
  const remedy = 'Take a new cursor with cursor=latest, read the lists again, and then follow the feed from it.';
  const refusal = (cause: string): PodtrailError => new PodtrailError('BAD_INPUT', `cursor ${cause}. ${remedy}`);
  const start = Number(digits);
  // The beginning is the same in every store.
  if (named === undefined ? !takesBare && start > 0 : named !== store) throw refusal('comes from another store');
  if (start < first) throw refusal('is older than the feed, whose earlier changes were removed');
  if (start > head)
    throw refusal('is past the end of the feed, so it comes from another store or from before a restore');
  return start;
}
