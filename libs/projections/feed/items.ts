// Entries go into the feed as they are written. Whether anything else shows can also turn on coverage and on time, so
// it is compared with what the feed last said of it, which is in `feed_items`.
import type { FeedChange, FeedType } from '../../domain/feed.js';
import { compareText } from '../../domain/order.js';
import type { Instant } from '../../domain/time.js';
import { fieldsOf, rowSet } from '../../db/bulk.js';
import type { Sql } from '../../db/sql.js';
import { appendChanges, encodeChange } from './changes.js';

export interface Item<Detail = unknown> {
  key: string;
  cluster: string;
  namespace: string | null;
  bornAt: Instant | null;
  kind: string | null;
  /** What it takes to find a node again, or to tell a gap. */
  detail: Detail;
  /** Null if it does not stand. */
  digest: string | null;
  pruned: boolean;
}

export interface News {
  change: FeedChange;
  id: string;
  item: Item;
}

export const ITEM_COLUMNS =
  'i.key, i.cluster, i.namespace, i.born_at AS "bornAt", i.kind, i.detail, i.digest, i.pruned';

const COLUMNS = fieldsOf<Item>({
  key: 'uuid',
  cluster: 'text',
  namespace: 'text',
  bornAt: 'timestamptz',
  kind: 'text',
  detail: 'jsonb',
  digest: 'uuid',
  pruned: 'boolean',
});

export function itemsByKey<Detail>(sql: Sql, type: FeedType, keys: readonly string[]): Promise<Item<Detail>[]> {
  return sql.query(`SELECT ${ITEM_COLUMNS} FROM feed_items i WHERE type = $1 AND key = ANY($2::uuid[])`, [type, keys]);
}

/** What turns `told` into `standing`. Removals come first, so that a follower never holds a thing and its successor. */
export function newsBetween<Detail>(
  told: readonly Item<Detail>[],
  standing: readonly Item<Detail>[],
  idOf = ({ key }: Item<Detail>): string => key,
): News[] {
  const before = new Map(told.filter(({ digest }) => digest !== null).map((item) => [item.key, item]));
  const changed = standing.flatMap((item): News | [] => {
    const old = before.get(item.key);
    before.delete(item.key);
    if (old?.digest === item.digest) return [];
    return { change: old ? 'revised' : 'new', id: idOf(item), item: { ...item, pruned: old?.pruned ?? false } };
  });
  const removed = [...before.values()].map((item): News => ({
    change: item.pruned ? 'pruned' : 'withdrawn',
    id: idOf(item),
    item: { ...item, digest: null },
  }));
  return [...removed, ...changed];
}

/** Call it after the changes are in the feed. `raised_at` is set once, and stays. */
export async function saveItems(tx: Sql, type: FeedType, items: readonly Item[]): Promise<void> {
  if (items.length === 0) return;
  // In one order, since a reader may be adding some of them.
  const ordered = items.toSorted((a, b) => compareText(a.key, b.key));
  const { select, params } = rowSet(COLUMNS, ordered);
  const names = [...Object.keys(COLUMNS), 'position'];
  await tx.query(
    `INSERT INTO feed_items (${names.join()}, type, raised_at)
     SELECT given.*, (SELECT feed_size FROM head), '${type}', clock_timestamp() FROM (${select}) given
     ON CONFLICT (type, key) DO UPDATE SET ${names.map((name) => `${name} = excluded.${name}`).join()}`,
    params,
  );
}

export async function publish(tx: Sql, type: FeedType, news: readonly News[]): Promise<void> {
  const encoded = news.map(({ change, id, item }) => encodeChange({ change, key: item.key, id }));
  await appendChanges(tx, type, encoded);
  await saveItems(
    tx,
    type,
    news.map(({ item }) => item),
  );
}
