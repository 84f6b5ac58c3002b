// An erasure reaches the feed and the alerts only after later rounds. What it owes them is stored, to outlast a crash.
import type { Database, Sql } from '../db/sql.js';
import { writeTransaction } from '../db/write-transaction.js';
import type { Subject } from '../domain/subject.js';
import { becomeWorker } from '../projections/async/round.js';
import { announceAll } from '../projections/feed/announce.js';
import { type Marked, retell } from '../projections/feed/removals.js';
import { Store } from '../projections/store.js';
import { blankNotices, rewordNotices } from './notices.js';

interface Unfinished {
  id: string;
  cluster: string;
  namespace: string | null;
}

/** Call it in the transaction that erases the observation `id`. */
export async function beginAftermath(tx: Sql, id: string, subject: Subject, marked: readonly Marked[]): Promise<void> {
  const findings = marked.filter(({ type }) => type === 'finding').map(({ key }) => key);
  await blankNotices(tx, id, findings);
  await tx.query('INSERT INTO unfinished_erasures VALUES ($1, $2, $3, $4)', [
    id,
    subject.cluster,
    subject.namespace || null,
    JSON.stringify(marked),
  ]);
}

/** It can be stopped anywhere, and run by several processes at once. */
export async function finishErasures(db: Database): Promise<void> {
  const unfinished = await db.query<Unfinished>('SELECT id, cluster, namespace FROM unfinished_erasures');
  if (unfinished.length === 0) return;
  await new Store(db, (fault) => process.emitWarning(fault)).deriveQueued();
  for (const { cluster, namespace } of unfinished) await rewordNotices(db, cluster, namespace);
  await announceAll(db);
  await writeTransaction(db, async (tx) => {
    await becomeWorker(tx, true);
    const taken = await tx.query<{ marked: Marked[] }>(
      'DELETE FROM unfinished_erasures WHERE id = ANY($1::text[]) RETURNING marked',
      [unfinished.map(({ id }) => id)],
    );
    for (const { marked } of taken) await retell(tx, marked);
  });
}
