import type { Mutex, MutexInterface } from 'async-mutex';
import type { DataSource, QueryRunner } from 'typeorm';
import { ServerClient } from './server-client.js';

/** A request to stop is lost if it overtakes its statement. */
const INTERRUPT_EVERY_MS = 500;

async function interruptibly<T>(client: ServerClient, signal: AbortSignal, statement: Promise<T>): Promise<T> {
  let again: NodeJS.Timeout | undefined;
  const interrupt = (): void => {
    client.interrupt();
    again = setTimeout(interrupt, INTERRUPT_EVERY_MS);
  };
  signal.addEventListener('abort', interrupt);
  try {
    return await statement;
  } catch (error) {
    throw signal.aborted ? signal.reason : error;
  } finally {
    signal.removeEventListener('abort', interrupt);
    clearTimeout(again);
    // The pool then drops it, so that a late request cannot stop somebody else's statement.
    if (signal.aborted) void client.end();
  }
}

function runnerOf(source: DataSource, turns: Mutex | undefined, signal: AbortSignal | undefined): QueryRunner {
  const runner = source.createQueryRunner(turns ? 'master' : 'slave');
  const query = runner.query.bind(runner) as (text: string, ...rest: unknown[]) => Promise<unknown>;
  const release = runner.release.bind(runner);
  let turn: Promise<MutexInterface.Releaser> | undefined;
  runner.query = (async (text: string, ...rest: unknown[]): Promise<unknown> => {
    // Else the connection would go back to the pool in the middle of a transaction.
    if (text === 'ROLLBACK') return query(text, ...rest);
    signal?.throwIfAborted();
    await (turn ??= turns?.acquire());
    const client: unknown = await runner.connect();
    signal?.throwIfAborted();
    const statement = query(text, ...rest);
    return signal && client instanceof ServerClient ? interruptibly(client, signal, statement) : statement;
  }) as QueryRunner['query'];
  runner.release = () => release().finally(async () => (await turn)?.());
  return runner;
}

/**
 * The data source as questions get it. On a server they have a pool of their own. The embedded database has one
 * connection, for which they take `turns`, so that a write never finds more than one of them ahead of it.
 */
export function sourceForQuestions(source: DataSource, turns: Mutex | undefined, signal?: AbortSignal): DataSource {
  return Object.create(source, { createQueryRunner: { value: () => runnerOf(source, turns, signal) } }) as DataSource;
}
