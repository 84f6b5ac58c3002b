// The stored form of the feed: 33 bytes for each change, in rows of one type.
import type { FeedChange, FeedType } from '../../domain/feed.js';
import type { Sql } from '../../db/sql.js';

export const CHANGE_BYTES = 33;

const CHANGES: readonly FeedChange[] = ['new', 'revised', 'withdrawn', 'pruned'];

/** Why observations were taken away. */
export type Removal = 'pruned' | 'erased';

/** What an erasure makes of a revision, so that a follower drops every earlier version. */
export const ANEW = ['withdrawn', 'new'] as const;

export interface Change {
  change: FeedChange;
  /** An entry's subject, or else a key of `feed_items`. */
  key: string;
  id: string;
}

/** As hex. A change is stored as its first letter. */
export const encodeChange = ({ change, key, id }: Change): string => change.charCodeAt(0).toString(16) + key + id;

export function decodeChanges(bytes: Buffer): Change[] {
  return Array.from({ length: bytes.length / CHANGE_BYTES }, (_, index) => {
    const at = index * CHANGE_BYTES;
    return {
      change: CHANGES.find((change) => change.charCodeAt(0) === bytes[at]) ?? 'revised',
      key: bytes.toString('hex', at + 1, at + 17),
      id: bytes.toString('hex', at + 17, at + CHANGE_BYTES),
    };
  });
}

/** Locks the head row if there are any, so that positions commit in order. */
export async function appendChanges(tx: Sql, type: FeedType, encoded: readonly string[]): Promise<void> {
  if (encoded.length === 0) return;
  await tx.query(
    `WITH moved AS (UPDATE head SET feed_size = feed_size + $1 RETURNING feed_size - $1 AS position)
     INSERT INTO feed (position, changes, type) SELECT position, $2, $3 FROM moved`,
    [encoded.length, Buffer.from(encoded.join(''), 'hex'), type],
  );
}
