import { chunksOf, groupBy } from '../../domain/collections.js';
import type { FeedType } from '../../domain/feed.js';
import type { NodeRef } from '../../domain/node/fold.js';
import { fromMillis, type Instant } from '../../domain/time.js';
import type { Database, Sql } from '../../db/sql.js';
import { writeTransaction } from '../../db/write-transaction.js';
import { becomeWorker } from '../async/round.js';
import { nodeKey } from '../nodes/history.js';
import { clusterRecords } from '../standing.js';
import { gapNews } from './gaps.js';
import { type Item, itemsByKey, type News, newsBetween, publish } from './items.js';
import { standingFindings, standingGroups, standingNodes, turnedFindings } from './sources.js';

const AT_ONCE = 5000;

type Due = NodeRef & { type: FeedType; id: string };

const TAKE_DUE = `
  DELETE FROM feed_due WHERE ctid = ANY(ARRAY(SELECT ctid FROM feed_due LIMIT ${AT_ONCE})) RETURNING type, id, cluster, name`;

const now = (): Instant => fromMillis(Date.now());

/** The worker's lock keeps rounds, prunes and other announcers out. */
function asWorker<T>(db: Database, work: (tx: Sql) => Promise<T>): Promise<T> {
  return writeTransaction(db, async (tx) => {
    await becomeWorker(tx, true);
    return work(tx);
  });
}

async function newsOf(tx: Sql, type: FeedType, due: readonly Due[]): Promise<News[]> {
  const byKey = new Map(due.map((one) => [type === 'node' ? nodeKey(one) : one.id, one]));
  const keys = [...byKey.keys()];
  let standing: Item[];
  if (type === 'finding') standing = await standingFindings(tx, keys, await clusterRecords(tx), now());
  else standing = await (type === 'group' ? standingGroups(tx, keys) : standingNodes(tx, [...byKey.values()]));
  return newsBetween(await itemsByKey(tx, type, keys), standing);
}

async function announce(tx: Sql, due: readonly Due[]): Promise<void> {
  const news: [FeedType, News[]][] = [];
  for (const [type, own] of groupBy(due, ({ type }) => type)) news.push([type, await newsOf(tx, type, own)]);
  // Last, since it locks the head, which writers wait for.
  for (const [type, own] of news) await publish(tx, type, own);
}

/** Puts into the feed the findings, groups and nodes whose rows were written before this call. */
export async function announceWritten(db: Database): Promise<void> {
  const [{ count } = { count: 0 }] = await db.query<{ count: number }>('SELECT count(*) FROM feed_due');
  // The last batch is the first that is not full, unless writers keep filling them.
  for (let left = 2 * count; left > 0; left -= AT_ONCE) {
    const taken = await asWorker(db, async (tx) => {
      const due = await tx.query<Due>(TAKE_DUE);
      await announce(tx, due);
      return due.length;
    });
    if (taken < AT_ONCE) return;
  }
}

/** Also what coverage and the passing of time have changed: findings and gaps. It writes nothing if there is no news. */
export async function announceAll(db: Database): Promise<void> {
  await announceWritten(db);
  const records = await clusterRecords(db);
  for (const ids of chunksOf(await turnedFindings(db, records, now()), AT_ONCE)) {
    const due = ids.map((id): Due => ({ type: 'finding', id, cluster: '', name: '' }));
    await asWorker(db, (tx) => announce(tx, due));
  }
  if ((await gapNews(db, records, now())).length === 0) return;
  await asWorker(db, async (tx) => publish(tx, 'gap', await gapNews(tx, await clusterRecords(tx), now())));
}
