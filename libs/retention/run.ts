import { chunksOf } from '../domain/collections.js';
import type { PruneQuery, PruneReport } from '../domain/admin.js';
import type { Observation } from '../domain/observation.js';
import type { Subject } from '../domain/subject.js';
import { addSeconds, fromMillis, type Instant } from '../domain/time.js';
import { formatRuns, runsOf } from '../ledger/positions.js';
import { appendIn } from '../projections/append.js';
import { becomeWorker } from '../projections/async/round.js';
import { markLoss } from '../projections/feed/removals.js';
import { Store } from '../projections/store.js';
import { ownEnvelope } from '../projections/own-records.js';
import { LOCKS } from '../db/locks.js';
import { hexList } from '../db/bulk.js';
import type { Database, Sql } from '../db/sql.js';
import { refreshSubjects } from '../projections/inline/refresh.js';
import { writeTransaction } from '../db/write-transaction.js';

/** Keeps one Prune observation to a few hundred kilobytes. */
const POSITIONS_PER_RECORD = 50_000;

export interface PruneOptions extends PruneQuery {
  /** The most runs of positions that one record lists. */
  runsPerRecord?: number;
  /** Stops between two transactions. */
  signal?: AbortSignal;
}

type PruneCounts = Pick<PruneReport, 'pods' | 'groups' | 'nodes' | 'observations'>;

/** What one transaction takes away from one cluster. */
export interface Removal extends Partial<Omit<PruneCounts, 'observations'>> {
  cluster: string;
  /** All the observations of these subjects go, and those with these ids. */
  keys?: readonly string[];
  ids?: readonly string[];
  groupIds?: readonly string[];
  /** What must be derived again. */
  subjects: readonly Subject[];
  /** When the last of the histories ended. It is left out if no answer loses anything. */
  endedAt?: Instant;
  /** The only resource of which anything is lost. */
  resource?: string;
}

/** One prune: a series of short transactions, each of which removes whole histories and records that it did. */
export class PruneRun {
  readonly counts: PruneCounts = { pods: 0, groups: 0, nodes: 0, observations: 0 };
  readonly before: Instant;
  /** A dry run leaves the tables as they are, so it must remember what would be gone by now. */
  private readonly imagined = new Set<string>();

  constructor(
    readonly db: Database,
    readonly options: PruneOptions,
  ) {
    this.before = options.before;
  }

  get stopped(): boolean {
    return this.options.signal?.aborted ?? false;
  }

  /** By a subject's key, a group's id or an observation's id. */
  remains(key: string): boolean {
    return !this.imagined.has(key);
  }

  /** What belongs together is read from derived tables, so they must be up to date before each stage. */
  drain(): Promise<void> {
    return new Store(this.db, (fault) => process.emitWarning(fault)).deriveQueued();
  }

  /** A transaction that the async projections, new holds and other prunes wait for. */
  exclusively<T>(work: (tx: Sql) => Promise<T>): Promise<T> {
    return writeTransaction(this.db, async (tx) => {
      if (!this.options.dryRun) {
        await tx.query(`SELECT pg_advisory_xact_lock_shared(${LOCKS.removing})`);
        await becomeWorker(tx, true);
      }
      return work(tx);
    });
  }

  async step(choose: (tx: Sql) => Promise<Removal[]>): Promise<void> {
    const done = await this.exclusively(async (tx) => {
      // Writers do not wait. What they store from here on was not judged, and may be a new object under an old name.
      const [{ size } = { size: 0 }] = await tx.query<{ size: number }>('SELECT size FROM head');
      const results = [];
      for (const removal of await choose(tx))
        results.push({ ...removal, observations: await this.remove(tx, removal, size) });
      return results;
    });
    for (const { keys = [], ids = [], groupIds = [], ...counts } of done) {
      for (const kind of ['pods', 'groups', 'nodes', 'observations'] as const) this.counts[kind] += counts[kind] ?? 0;
      if (this.options.dryRun) for (const key of [...keys, ...ids, ...groupIds]) this.imagined.add(key);
    }
  }

  private async remove(tx: Sql, removal: Removal, size: number): Promise<number> {
    const { cluster, keys = [], ids = [], groupIds = [], subjects, endedAt, resource = '*' } = removal;
    if (keys.length + ids.length === 0) return 0;
    const chosen = 'body IS NOT NULL AND position < $3 AND (subject = ANY($1::uuid[]) OR id = ANY($2::bytea[]))';
    const params = [keys, hexList(ids, 'bytea'), size];
    if (this.options.dryRun) return (await tx.query(`SELECT FROM observations WHERE ${chosen}`, params)).length;

    await tx.query("SET LOCAL podtrail.pruning = 'on'");
    const rows = await tx.query<{ position: number; id: string }>(
      `UPDATE observations SET body = NULL WHERE ${chosen} RETURNING position, encode(id, 'hex') AS id`,
      params,
    );
    await markLoss(tx, { cluster, keys: [...keys, ...groupIds], observations: rows.map(({ id }) => id) }, 'pruned');
    await refreshSubjects(tx, subjects, 'pruned');
    const positions = rows.map(({ position }) => position).sort((a, b) => a - b);
    const at = fromMillis(Date.now());
    const records = [...chunksOf(positions, POSITIONS_PER_RECORD)].map((some): Observation => ({
      v: 1,
      type: 'prune',
      cluster,
      at,
      before: this.before,
      detail: { observations: some.length, positions: formatRuns(runsOf(some)) },
    }));
    if (endedAt) records.push(await retentionHeartbeat(tx, cluster, resource, endedAt));
    await appendIn(tx, records.map(ownEnvelope));
    return positions.length;
  }
}

/** It repeats the cluster's now, since a prune tells nothing new about the cluster. */
async function retentionHeartbeat(tx: Sql, cluster: string, resource: string, endedAt: Instant): Promise<Observation> {
  const [known] = await tx.query<{ since: Instant | null; now: Instant | null }>(
    'SELECT since, now FROM clusters WHERE name = $1',
    [cluster],
  );
  // A gap does not hold its own end.
  const to = addSeconds(endedAt, 1e-6);
  const from = known?.since ?? fromMillis(1);
  const spans = from < to ? [{ resource, state: 'Retention' as const, from, to }] : [];
  return { v: 1, type: 'mark', cluster, at: known?.now ?? to, spans };
}
