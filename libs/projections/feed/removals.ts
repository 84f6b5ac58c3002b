// What the feed must know when observations are taken away: why things go, and whose they were.
import { groupBy } from '../../domain/collections.js';
import type { FeedType } from '../../domain/feed.js';
import type { Sql } from '../../db/sql.js';
import { ANEW, appendChanges, encodeChange, type Removal } from './changes.js';
import { type Item, itemsByKey } from './items.js';

/** What retention or an erasure takes. */
export interface Loss {
  cluster: string;
  /** The keys of subjects and the ids of groups. */
  keys: readonly string[];
  observations: readonly string[];
}

const RESTING = `digest IS NOT NULL AND (type, key) IN (
  SELECT 'node', unnest($2::uuid[])
  UNION ALL SELECT 'group', id FROM groups WHERE id = ANY($2::uuid[]) OR subject = ANY($2::uuid[])
  UNION ALL SELECT 'group', group_id FROM group_members WHERE pod = ANY($2::uuid[])
  UNION ALL SELECT 'finding', id FROM findings WHERE subject = ANY($2::uuid[])
  UNION ALL SELECT 'finding', id FROM findings, unnest(observations) AS cited
    WHERE cluster = $1 AND cited IN (SELECT unnest($3::text[])))`;

/** A finding, a group or a node, as the feed last told it. */
export type Marked = Pick<Item, 'key' | 'digest'> & { type: FeedType };

/** What rests on a loss goes in later rounds, among other changes. So it is marked now, before anything is derived again. */
export function markLoss(tx: Sql, { cluster, keys, observations }: Loss, removal: Removal): Promise<Marked[]> {
  const params = [cluster, keys, observations, removal === 'pruned'];
  return tx.query(`UPDATE feed_items SET pruned = $4 WHERE ${RESTING} RETURNING type, key, digest`, params);
}

/**
 * Withdraws those that an erasure has revised, and tells them anew: an archive keeps what was only revised. Call it as
 * the worker, once the feed has all that follows from the erasure.
 */
export async function retell(tx: Sql, marked: readonly Marked[]): Promise<void> {
  for (const [type, own] of groupBy(marked, ({ type }) => type)) {
    const before = new Map(own.map(({ key, digest }) => [key, digest]));
    const items = await itemsByKey(tx, type, [...before.keys()]);
    const encoded = items
      .filter(({ key, digest }) => digest !== null && digest !== before.get(key))
      .flatMap(({ key }) => ANEW.map((change) => encodeChange({ change, key, id: key })));
    await appendChanges(tx, type, encoded);
  }
}

/** Whose these subjects' entries are, so that the same readers can be told when they are gone. */
export function homesOf(tx: Sql, subjects: readonly string[]): Promise<Item[]> {
  return tx.query(
    `SELECT own AS key, e.cluster, e.namespace, coalesce(p.created_at, e.at) AS "bornAt", false AS pruned
     FROM unnest($1::uuid[]) AS own LEFT JOIN pods p ON p.subject = own,
       LATERAL (SELECT cluster, namespace, at FROM entries WHERE subject = own ORDER BY ordinal DESC LIMIT 1) e`,
    [subjects],
  );
}

/** Forgets what no change in the feed names any more. */
export async function trimItems(sql: Sql): Promise<void> {
  await sql.query('DELETE FROM feed_items WHERE digest IS NULL AND position <= (SELECT min(position) FROM feed)');
}
