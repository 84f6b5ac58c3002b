import type { Instant } from '../domain/time.js';
import type { Entity, RowOf } from './entity.js';
import type { Select } from './select.js';
import type { LockServer } from './embedded/holder.js';

/** Sessions are in UTC, so a `timestamptz` is "2026-01-02 03:04:05.67+00", or in JSON the same with a T and "+00:00". */
export function storedInstant(text: string): Instant {
  return `${text.slice(0, 10)}T${text.slice(11, 19)}.${text.slice(20, text.indexOf('+')).padEnd(6, '0')}Z`;
}

/** For constants of the code, which a partial index can match. Whatever comes from outside is bound instead. */
export const isOneOf = (expression: string, constants: readonly string[]): string =>
  `${expression} IN ('${constants.join("', '")}')`;

/**
 * Runs statements and gives their rows. Columns come back as the domain holds them: `timestamptz` as an Instant,
 * `bigint` as a number, `uuid` as 32 hex digits, `numeric` as text.
 */
export interface Sql {
  query<Row = Record<string, unknown>>(text: string, params?: readonly unknown[]): Promise<Row[]>;
  /** A query builder on an entity, a table, or a subquery in parentheses. */
  select<Of extends Entity>(from: Of, alias: string): Select<RowOf<Of>>;
  select<Row = unknown>(from: Entity | string, alias: string): Select<Row>;
}

export interface TransactionOptions {
  /** Every statement sees the same committed state. */
  snapshot?: boolean;
}

export interface Database extends Sql {
  /** The embedded database has one connection and no statement timeout, so keep every transaction short. */
  readonly kind: 'embedded' | 'server';
  /** The address or directory by which it was opened, without credentials. */
  readonly place?: string;
  /** Where other commands reach this process, if it holds a data directory. */
  readonly lock?: LockServer;
  /** Inside `work`, use only `tx`: a query on the database itself would wait for ever on the embedded one. */
  transaction<T>(work: (tx: Sql) => Promise<T>, options?: TransactionOptions): Promise<T>;
  /**
   * The same database for answering questions, which through it cannot take the connections that recording needs. Once
   * `signal` aborts, its statements fail with the signal's reason, and a server stops those that are running.
   */
  forQuestions(signal?: AbortSignal): Database;
  close(): Promise<void>;
}
