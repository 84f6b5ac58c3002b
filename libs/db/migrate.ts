import pRetry from 'p-retry';
import { type DataSource, type EntityManager, MigrationExecutor } from 'typeorm';
import { PodtrailError } from '../domain/errors.js';
import { LOCKS } from './locks.js';

/** Those that a writer takes first come first, so that writers queue up behind them and hold nothing else. */
const TABLES = `
  SELECT string_agg(t.oid::regclass::text, ', ' ORDER BY
    array_position('{derivation,log_offsets,watch_positions,head}', t.relname), t.relname) AS tables
  FROM pg_class t JOIN pg_class head ON head.oid = 'head'::regclass
  WHERE t.relkind = 'r' AND (t.relnamespace, t.relowner) = (head.relnamespace, head.relowner)`;

/** A deadlock, and a lock that was not had in time. */
const CONTENDED = ['40P01', '55P03'];

/**
 * In a rolling upgrade the old replicas are still at work. A migration that took its locks as it went would deadlock
 * with them, so all are taken at the start, where losing costs nothing. Between tries the others get their turn.
 */
async function lockTables(manager: EntityManager): Promise<void> {
  const [{ tables }] = await manager.query<[{ tables: string }]>(TABLES);
  await manager.query(`SET LOCAL lock_timeout = '5s'; SAVEPOINT locking`);
  await pRetry(() => manager.query(`ROLLBACK TO locking; LOCK TABLE ${tables}`), {
    retries: 60,
    minTimeout: 100,
    maxTimeout: 2000,
    randomize: true,
    shouldRetry: ({ error }) => CONTENDED.includes((error as { code?: string }).code ?? ''),
  });
}

/** Brings the schema up to date in one transaction. Replicas that start together take turns. */
export async function migrate(source: DataSource): Promise<void> {
  await source.transaction(async (manager) => {
    await manager.query(`SET LOCAL statement_timeout = 0; SELECT pg_advisory_xact_lock(${LOCKS.migration})`);
    const [{ server_encoding: encoding }] = await manager.query<[{ server_encoding: string }]>('SHOW server_encoding');
    if (encoding !== 'UTF8') {
      throw new PodtrailError('FAILED', `The database's encoding is ${encoding}. Create one with ENCODING 'UTF8'.`);
    }
    const executor = new MigrationExecutor(source, manager.queryRunner);
    const known = new Set(source.migrations.map(({ name }) => name));
    const executed = await executor.getExecutedMigrations();
    const unknown = executed.find(({ name }) => !known.has(name));
    if (unknown) {
      throw new PodtrailError(
        'TOO_NEW',
        `This store was written by a newer podtrail (it has the migration ${unknown.name}). Upgrade podtrail to open it.`,
      );
    }
    if (executed.length > 0 && executed.length < known.size) await lockTables(manager);
    await executor.executePendingMigrations();
  });
}
