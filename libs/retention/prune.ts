import type { PruneReport } from '../domain/admin.js';
import { earlier, fromMillis, type Instant } from '../domain/time.js';
import { clustersOnRecord } from '../projections/clusters.js';
import { announceAll } from '../projections/feed/announce.js';
import { trimItems } from '../projections/feed/removals.js';
import type { Database } from '../db/sql.js';
import { pruneAccessRecords } from './access-records.js';
import { pruneFingerprints, pruneListSnapshots, pruneHeartbeats } from './cluster-records.js';
import { forgetPruned } from './forget.js';
import { pruneHistories } from './histories.js';
import { listHolds } from './holds.js';
import { pruneNotices } from './notices.js';
import { pruneOrphans } from './orphans.js';
import { type PruneOptions, PruneRun } from './run.js';
import { dropTiles } from './tiles.js';

/** The last row stays, so that the feed can tell a cursor that is too old from one that is up to date. */
const TRIM_FEED = `
  WITH passed AS (DELETE FROM feed_ages WHERE at < $1 RETURNING position)
  DELETE FROM feed WHERE position < (SELECT max(position) FROM passed) AND position < (SELECT max(position) FROM feed)`;

/** Each key's last from before the cutoff stays: it says how large the ledger was then. */
const TRIM_CHECKPOINTS = `
  DELETE FROM checkpoints c USING (SELECT key, max(size) AS size FROM checkpoints WHERE signed_at < $1 GROUP BY key) last
  WHERE c.key = last.key AND c.size < last.size`;

async function trimBookkeeping(db: Database, before: Instant): Promise<void> {
  await db.query(TRIM_FEED, [before]);
  await trimItems(db);
  await db.query('INSERT INTO feed_ages SELECT feed_size, $1 FROM head ON CONFLICT DO NOTHING', [
    fromMillis(Date.now()),
  ]);
  await db.query(TRIM_CHECKPOINTS, [before]);
}

/** Removes the histories that ended before a time. It can be stopped anywhere and run again. */
export async function prune(db: Database, options: PruneOptions): Promise<PruneReport> {
  const { cluster, dryRun = false } = options;
  const before = earlier(options.before, fromMillis(Date.now()));
  const clusters = await clustersOnRecord(db, cluster);
  const run = new PruneRun(db, { ...options, before });

  await run.drain();
  // Only what the feed has is marked as pruned. What a projector announced a moment later would go as withdrawn.
  if (!dryRun) await announceAll(db);
  // First, so that a dry run sees the same prunes on record as a real one.
  let forgotten = 0;
  for (const name of clusters) forgotten += await forgetPruned(run, name);
  for (const name of clusters) await pruneHistories(run, name);
  const cited = await pruneOrphans(run, clusters);
  for (const name of clusters) {
    // A stopped run has not seen all that cites a list snapshot.
    if (run.stopped) break;
    await pruneListSnapshots(run, name, cited);
    await pruneFingerprints(run, name);
    await pruneHeartbeats(run, name);
  }
  await run.drain();
  if (!dryRun) await announceAll(db);
  if (!dryRun) await pruneNotices(db, clusters, before);
  if (!dryRun && cluster === undefined) {
    await trimBookkeeping(db, before);
    await dropTiles(db, before, options.signal);
  }
  const accessRecords = cluster === undefined ? await pruneAccessRecords(run) : 0;
  return { before, dryRun, ...run.counts, accessRecords, forgotten, holds: (await listHolds(db, cluster)).length };
}
