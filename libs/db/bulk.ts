import { type Column, type Entity, snakeCase } from './entity.js';
import type { Sql } from './sql.js';

/** A `bytea` is given as bytes, or as `hex`. Any other type is a cast from text. */
type ColumnType = Column['type'] | 'hex' | 'text[]';
type Cell = Buffer | string | number | boolean | null | undefined;
export type Columns<Row> = Record<string, readonly [ColumnType, (row: Row, index: number) => Cell]>;

export function textList(values: readonly string[]): string {
  return `{${values.map((value) => `"${value.replace(/["\\]/g, '\\$&')}"`).join(',')}}`;
}

function encoded<Row>(type: ColumnType, read: (row: Row) => unknown): Columns<Row>[string] {
  const encode = (type === 'text[]' ? textList : type.startsWith('json') && JSON.stringify) as
    false | ((value: unknown) => string);
  const cell = (row: Row): Cell => {
    const value = read(row) ?? null;
    return encode && value !== null ? encode(value) : (value as Cell);
  };
  return [type, cell];
}

/** For a table without an entity: columns that hold a row's own fields. */
export function fieldsOf<Row>(types: { [Field in keyof Row]?: ColumnType }): Columns<Row> {
  const fields = Object.entries(types) as [keyof Row & string, ColumnType][];
  return Object.fromEntries(fields.map(([field, type]) => [snakeCase(field), encoded<Row>(type, (row) => row[field])]));
}

/** For each field that `Source` lacks, and for any that it has in another form. A `digest` is made of the others. */
type Readers<Row, Source, Field extends PropertyKey> = Record<
  Exclude<Field, keyof Source | 'digest'>,
  (row: Row) => unknown
> &
  Partial<Record<Field, (row: Row) => unknown>>;

/** All of an entity's columns. Each is read from the field of its name in `sourceOf(row)`, unless it has a reader. */
export function columnsOf<Of extends Entity, Row, Source>(
  entity: Of,
  sourceOf: (row: Row) => Source,
  readers: NoInfer<Readers<Row, Source, keyof Of['fields']>>,
): Columns<Row> {
  const columns: Columns<Row> = {};
  for (const [field, { name, type, array }] of Object.entries(entity.columns)) {
    const read = readers[field] ?? ((row: Row) => sourceOf(row)[field as keyof Source]);
    if (field !== 'digest') columns[name] = encoded(array ? 'text[]' : type, read);
  }
  return columns;
}

const OIDS = { bytea: 17, text: 25 };

/** Up to this length, a call into Node costs more than copying the characters here. */
const SHORT_TEXT = 48;

/** No character takes more than three bytes for each of its code units. */
const roomFor = (cell: Buffer | string): number =>
  cell.length <= SHORT_TEXT ? 3 * cell.length : Buffer.byteLength(cell);

/** Gives the number of bytes written. */
function writeCell(bytes: Buffer, cell: Buffer | string, at: number): number {
  if (typeof cell !== 'string') return cell.copy(bytes, at);
  if (cell.length > SHORT_TEXT) return bytes.write(cell, at);
  for (let index = 0; index < cell.length; index++) {
    const code = cell.charCodeAt(index);
    if (code > 0x7f) return bytes.write(cell, at);
    bytes[at + index] = code;
  }
  return cell.length;
}

/** An array in Postgres' binary form, which neither side has to escape or parse. */
function binaryArray(type: keyof typeof OIDS, given: Cell[]): Buffer {
  const cells = given.map((cell) => (Buffer.isBuffer(cell) ? cell : (cell?.toString() ?? null)));
  let size = 20;
  for (const cell of cells) size += 4 + (cell === null ? 0 : roomFor(cell));
  const bytes = Buffer.allocUnsafe(size);
  let at = 0;
  // One dimension, may hold nulls, the element type, the length, the lower bound.
  for (const field of [1, 1, OIDS[type], cells.length, 1]) at = bytes.writeInt32BE(field, at);
  for (const cell of cells) {
    const length = cell === null ? 0 : writeCell(bytes, cell, at + 4);
    at = bytes.writeInt32BE(cell === null ? -1 : length, at) + length;
  }
  return bytes.subarray(0, at);
}

function cast(name: string, type: ColumnType): string {
  return type === 'hex' ? `decode(${name}, 'hex')` : `${name}::${type}`;
}

const sentAs = (type: ColumnType): keyof typeof OIDS => (type === 'bytea' ? type : 'text');

/** Any number of rows as one SELECT and its parameters. */
export function rowSet<Row>(columns: Columns<Row>, rows: readonly Row[]): { select: string; params: Buffer[] } {
  const list = Object.entries(columns);
  const outputs = list.map(([name, [type]]) => `${cast(name, type)} AS ${name}`);
  const inputs = list.map(([, [type]], index) => `$${index + 1}::${sentAs(type)}[]`);
  return {
    select: `SELECT ${outputs.join(', ')} FROM unnest(${inputs.join(', ')}) AS given (${Object.keys(columns).join(', ')})`,
    params: list.map(([, [type, read]]) => binaryArray(sentAs(type), rows.map(read))),
  };
}

export async function insertRows<Row>(
  tx: Sql,
  table: string,
  columns: Columns<Row>,
  rows: readonly Row[],
  onConflict = '',
): Promise<void> {
  if (rows.length === 0) return;
  const { select, params } = rowSet(columns, rows);
  await tx.query(`INSERT INTO ${table} (${Object.keys(columns).join(', ')}) ${select} ${onConflict}`, params);
}

/** The `ON CONFLICT` clause that overwrites every column but the key. */
export function overwrite<Row>(columns: Columns<Row>, key: readonly string[]): string {
  const changes = Object.keys(columns).filter((name) => !key.includes(name));
  return `ON CONFLICT (${key.join(', ')}) DO UPDATE SET ${changes.map((name) => `${name} = excluded.${name}`).join(', ')}`;
}

/** Hex strings as a parameter for `= ANY($1::uuid[])` or `= ANY($1::bytea[])`. They need no quoting. */
export function hexList(values: readonly string[], type: 'uuid' | 'bytea'): string {
  return type === 'uuid' || values.length === 0 ? `{${values.join(',')}}` : `{\\\\x${values.join(',\\\\x')}}`;
}
