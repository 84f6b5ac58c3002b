import { RULES_VERSION } from '../domain/pod/model.js';
import { LOCKS } from '../db/locks.js';
import type { Database, Sql } from '../db/sql.js';
import { ChangeSet } from './change-set.js';
import { announceAll } from './feed/announce.js';
import {
  analyzeStaging,
  createStaging,
  DERIVED_TABLES,
  DROP_BOOKKEEPING,
  fillStaging,
  realSchema,
  drainStaging,
} from './staging.js';

export interface Difference {
  table: string;
  /** What was done to the stored table, if the observations are right. */
  change: 'changed' | 'removed' | 'inserted';
  key: string;
}

/** How many of one table's differences are named. */
const MAX_DIFFERENCES = 100;
const UNHURRIED = 'SET LOCAL statement_timeout = 0';

interface Shape {
  key: string[];
  /** All but `checkpoint`, which depends on how a history was split into batches. */
  compared: string[];
}

async function shapeOf(tx: Sql, table: string, ignored = 'checkpoint'): Promise<Shape> {
  const columns = await tx.query<{ name: string; keyed: boolean }>(
    `SELECT quote_ident(attname) AS name, attnum = ANY(indkey) AS keyed FROM pg_attribute JOIN pg_index ON indrelid = attrelid AND indisprimary
     WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum`,
    [`pg_temp.${table}`],
  );
  const names = columns.map(({ name }) => name);
  return {
    key: columns.filter(({ keyed }) => keyed).map(({ name }) => name),
    compared: names.filter((name) => name !== ignored),
  };
}

// In these fragments `s` is the stored row and `d` the one derived again. Text compares columns of any type.
const sameKey = ({ key }: Shape): string => key.map((name) => `s.${name} = d.${name}`).join(' AND ');
const rowText = (alias: string, { compared }: Shape): string =>
  `ROW(${compared.map((name) => `${alias}.${name}`).join(', ')})::text`;
const sameRow = (shape: Shape): string => `${sameKey(shape)} AND ${rowText('s', shape)} = ${rowText('d', shape)}`;

/** The rows of an object that cannot be derived have nothing to be compared with. Its gap says that they may be wrong. */
function isUnderived(table: string, { compared }: Shape): string {
  const own = (column: string): string => `coalesce(d.${column}, s.${column})`;
  const match =
    table.startsWith('node') && table !== 'node_writes'
      ? `u.namespace = '' AND (u.cluster, u.name) = (${own('cluster')}, ${own('name')})`
      : compared.includes('subject') && `right(u.key, 32) = replace(${own('subject')}::text, '-', '')`;
  return match ? `EXISTS (SELECT FROM pg_temp.underived u WHERE ${match})` : 'false';
}

async function differences(tx: Sql, table: string, stored: string): Promise<Difference[]> {
  const shape = await shapeOf(tx, table);
  const [first] = shape.key;
  const label =
    table === 'pods' ? ['namespace', 'name', 'uid'] : table === 'entries' ? ['namespace', 'kind', 'id'] : shape.key;
  return tx.query<Difference>(
    `SELECT '${table}' AS "table", concat_ws('/', ${label.map((name) => `coalesce(d.${name}, s.${name})`).join(', ')}) AS key,
       CASE WHEN s.${first} IS NULL THEN 'removed' WHEN d.${first} IS NULL THEN 'inserted' ELSE 'changed' END AS change
     FROM ${stored} s FULL JOIN pg_temp.${table} d ON ${sameKey(shape)}
     WHERE ${rowText('s', shape)} <> ${rowText('d', shape)} AND NOT ${isUnderived(table, shape)}
     ORDER BY 2 LIMIT ${MAX_DIFFERENCES}`,
  );
}

/** A live store's work queue is seldom empty, so a copy of the tables is first brought up to date. */
async function drainedTables(tx: Sql, schema: string): Promise<(table: string) => string> {
  if ((await tx.query('SELECT FROM dirty LIMIT 1')).length === 0) return (table) => `${schema}.${table}`;
  await createStaging(tx, schema);
  for (const table of DERIVED_TABLES) await tx.query(`INSERT INTO pg_temp.${table} SELECT * FROM ${schema}.${table}`);
  await tx.query(`INSERT INTO pg_temp.dirty (weight, changes) SELECT weight, changes FROM ${schema}.dirty ORDER BY id`);
  await analyzeStaging(tx);
  await drainStaging(tx);
  for (const table of DERIVED_TABLES) await tx.query(`ALTER TABLE pg_temp.${table} RENAME TO drained_${table}`);
  await tx.query(DROP_BOOKKEEPING);
  return (table) => `pg_temp.drained_${table}`;
}

/** Derives everything again from the observations, and says where the stored tables differ. It changes nothing. */
export function compareDerived(db: Database): Promise<Difference[]> {
  return db.transaction(
    async (tx) => {
      await tx.query(UNHURRIED);
      const schema = await realSchema(tx);
      const stored = await drainedTables(tx, schema);
      await createStaging(tx, schema);
      await fillStaging(tx, 0);
      const found: Difference[] = [];
      for (const table of DERIVED_TABLES) found.push(...(await differences(tx, table, stored(table))));
      return found;
    },
    { snapshot: true },
  );
}

/** Tells the feed's readers of every entry that the rebuild changes. */
async function announceEntries(tx: Sql, schema: string): Promise<void> {
  // An entry of an earlier release has no digest, and getting one is no news.
  const shape = await shapeOf(tx, 'entries', 'digest');
  await tx.query(DROP_BOOKKEEPING);
  await tx.query(
    `DECLARE announced CURSOR FOR SELECT coalesce(d.subject, s.subject) AS subject, coalesce(d.id, s.id) AS id,
       CASE WHEN s.id IS NULL THEN 'new' WHEN d.id IS NULL THEN 'withdrawn' ELSE 'revised' END AS change
     FROM ${schema}.entries s FULL JOIN pg_temp.entries d ON ${sameKey(shape)} WHERE ${rowText('s', shape)} <> ${rowText('d', shape)}`,
  );
  for (let more = true; more;) {
    const rows = await tx.query<{ subject: string; id: string; change: 'new' | 'revised' | 'withdrawn' }>(
      'FETCH 5000 FROM announced',
    );
    const changeSet = new ChangeSet();
    for (const { change, subject, id } of rows) changeSet.entryChanged(change, subject, id);
    await changeSet.write(tx);
    more = rows.length > 0;
  }
  await tx.query('CLOSE announced');
}

async function swapIn(tx: Sql, schema: string, table: string): Promise<number> {
  const shape = await shapeOf(tx, table);
  const count = async (statement: string): Promise<number> =>
    (await tx.query<{ rows: number }>(`WITH done AS (${statement} RETURNING 1) SELECT count(*) AS rows FROM done`))[0]
      ?.rows ?? 0;
  const dropped = await count(
    `DELETE FROM ${schema}.${table} s WHERE NOT EXISTS (SELECT FROM pg_temp.${table} d WHERE ${sameRow(shape)})`,
  );
  const added = await count(
    `INSERT INTO ${schema}.${table} SELECT * FROM pg_temp.${table} d WHERE NOT EXISTS (SELECT FROM ${schema}.${table} s WHERE ${sameKey(shape)})`,
  );
  return Math.max(dropped, added);
}

/**
 * Derives everything again and puts it in place, in one transaction: readers see the old answers until it commits, and
 * a crash changes nothing. On a server, recording pauses only for the last step. Gives the number of rows corrected.
 */
export async function rebuild(db: Database, onProgress?: (observations: number) => void): Promise<number> {
  const rows = await db.transaction(async (tx) => {
    await tx.query(`${UNHURRIED}; SELECT pg_advisory_xact_lock(${LOCKS.removing})`);
    const schema = await realSchema(tx);
    const [{ size } = { size: 0 }] = await tx.query<{ size: number }>('SELECT size FROM head');
    await createStaging(tx, schema);
    await fillStaging(tx, 0, onProgress);
    await tx.query(`SELECT pg_advisory_xact_lock(${LOCKS.writing})`);
    await fillStaging(tx, size);
    await tx.query(`DELETE FROM ${schema}.underived; INSERT INTO ${schema}.underived SELECT * FROM pg_temp.underived`);
    await announceEntries(tx, schema);
    let corrected = 0;
    for (const table of DERIVED_TABLES) corrected += await swapIn(tx, schema, table);
    await tx.query(
      `UPDATE ${schema}.pods s SET checkpoint = d.checkpoint FROM pg_temp.pods d WHERE s.subject = d.subject AND s.checkpoint::text IS DISTINCT FROM d.checkpoint::text`,
    );
    await tx.query('DELETE FROM dirty');
    await tx.query('UPDATE derivation SET rules_version = $1', [RULES_VERSION]);
    return corrected;
  });
  await announceAll(db);
  return rows;
}
