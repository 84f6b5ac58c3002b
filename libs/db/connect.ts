import type { Duplex } from 'node:stream';
import { Mutex } from 'async-mutex';
import pg from 'pg';
import { DataSource, type EntityManager, EntitySchema, type QueryRunner } from 'typeorm';
import { MIGRATIONS } from '../../migrations/index.js';
import { type Database, type Sql, storedInstant, type TransactionOptions } from './sql.js';
import { Client } from './client.js';
import { ENTITIES } from './entities.js';
import type { Entity } from './entity.js';
import { throwPlain } from './errors.js';
import { migrate } from './migrate.js';
import { sourceForQuestions } from './questions.js';
import { Select } from './select.js';

const { builtins } = pg.types;
const PARSERS = new Map<number, (text: string) => unknown>([
  [builtins.INT8, Number],
  [builtins.UUID, (text) => text.replaceAll('-', '')],
  [builtins.TIMESTAMPTZ, storedInstant],
]);
const types = {
  getTypeParser: (oid: number): unknown => PARSERS.get(oid) ?? pg.types.getTypeParser(oid),
};

/** On the runner's connection or, without one, on any. */
function sqlOf(source: DataSource, runner?: QueryRunner): Sql {
  return {
    async query<Row>(text: string, params?: readonly unknown[]): Promise<Row[]> {
      const own = runner ?? source.createQueryRunner();
      try {
        return (await own.query(text, params as unknown[] | undefined, true).catch(throwPlain)).records as Row[];
      } finally {
        if (!runner) await own.release();
      }
    },
    select: <Row>(from: Entity | string, alias: string) => new Select<Row>(source, runner).of(from, alias),
  };
}

function statementsOf(source: DataSource, kind: Database['kind']): Sql & Pick<Database, 'transaction'> {
  return {
    ...sqlOf(source),
    transaction<T>(work: (tx: Sql) => Promise<T>, options?: TransactionOptions) {
      let workFailed = false;
      const run = ({ queryRunner }: EntityManager): Promise<T> =>
        work(sqlOf(source, queryRunner)).catch((error: unknown) => {
          workFailed = true;
          throw error;
        });
      // Naming a level costs a round trip, and on the embedded database's one connection nothing can commit meanwhile.
      const isolated = options?.snapshot && kind === 'server';
      const runner = source.createQueryRunner();
      const { manager } = runner;
      const begun = isolated ? manager.transaction('REPEATABLE READ', run) : manager.transaction(run);
      const done = begun.finally(() => runner.release());
      // What `work` throws is not the database's fault.
      return done.catch((error: unknown) => (workFailed ? done : throwPlain(error)));
    },
  };
}

function databaseOf(source: DataSource, kind: Database['kind']): Database {
  const turns = kind === 'embedded' ? new Mutex() : undefined;
  return {
    ...statementsOf(source, kind),
    kind,
    forQuestions(signal) {
      return { ...this, ...statementsOf(sourceForQuestions(source, turns, signal), kind) };
    },
    close: () => source.destroy(),
  };
}

export async function open(kind: Database['kind'], extra: pg.PoolConfig): Promise<Database> {
  const source = new DataSource({
    type: 'postgres',
    driver: pg,
    // TypeORM's way to have two pools. Both lead to the same server.
    ...(kind === 'server' && { replication: { master: {}, slaves: [{}], defaultMode: 'master' } }),
    applicationName: 'podtrail',
    installExtensions: false,
    migrations: MIGRATIONS,
    entities: ENTITIES.map(({ schema }) => new EntitySchema(schema)),
    // Puts each condition in parentheses. Without it, an OR in a filter would undo the check of who may see a row.
    isolateWhereStatements: true,
    // An idle connection that breaks is replaced on the next query, which reports any lasting trouble.
    poolErrorHandler: () => undefined,
    extra: { Client, ...extra, types },
  });
  await source.initialize();
  try {
    await migrate(source);
  } catch (error) {
    await source.destroy();
    throw error;
  }
  return databaseOf(source, kind);
}

export function connectEmbedded(stream: () => Duplex): Promise<Database> {
  // Everything is named, so that PGHOST, PGSSLMODE and their like cannot apply.
  const identity = { host: 'embedded', user: 'postgres', password: 'unused', database: 'postgres', ssl: false };
  return open('embedded', { ...identity, stream, max: 1, idleTimeoutMillis: 0 });
}
