import net from 'node:net';
import pg from 'pg';
import { Client, SESSION_SETTINGS } from './client.js';

// A frozen process must not hold its locks for long: every other writer would wait behind it.
const TIMEOUTS = ['statement_timeout=60s', 'idle_in_transaction_session_timeout=20s'];

const setAll = (scope: 'SESSION' | 'LOCAL'): string =>
  [...SESSION_SETTINGS, ...TIMEOUTS].map((setting) => `SET ${scope} ${setting.replace('=', " = '")}'`).join('; ');

const OWN_SESSION = `${setAll('SESSION')}; SET default_transaction_isolation = 'read committed'`;
const POOLED_START = `START TRANSACTION ISOLATION LEVEL READ COMMITTED; ${setAll('LOCAL')}`;

const CANCEL_REQUEST = 80877102;
const CANCEL_TIMEOUT_MS = 5000;

/**
 * A connection to a server, with podtrail's settings. They are not start-up options, which poolers refuse or drop.
 * Behind a pooler each transaction may get another session, which others use too, so there every statement runs in a
 * transaction that sets them for itself.
 */
export class ServerClient extends Client {
  declare private readonly processID: number;
  declare private readonly secretKey: number;
  private isPooled = false;

  // The pool's form of it. The pool's own hook would not be under its deadline.
  override connect = ((done: (error?: unknown) => void): void => {
    pg.Client.prototype.connect.call(this, (error: Error | null) => {
      if (error) return done(error);
      // The pool listens only once this is done, and a broken connection fails the statement as well.
      const ignore = (): void => undefined;
      this.on('error', ignore);
      this.prepare()
        .then(() => done())
        .catch((fault: unknown) => {
          this.connection.stream.destroy();
          done(fault);
        });
    });
  }) as pg.Client['connect'];

  /** Asks the server to stop the statement that is running. It may stop a later one instead, so end the connection. */
  interrupt(): void {
    const request = Buffer.alloc(16);
    [request.length, CANCEL_REQUEST, this.processID, this.secretKey].forEach((word, index) =>
      request.writeInt32BE(word, 4 * index),
    );
    const { host, port } = this;
    // The name may stand for several poolers, of which only this one knows the key.
    const { remoteAddress = host } = this.connection.stream as net.Socket;
    const socket = host.startsWith('/') ? net.connect(`${host}/.s.PGSQL.${port}`) : net.connect(port, remoteAddress);
    // If it does not arrive, the statement runs to its end or its timeout.
    socket.on('error', () => undefined).setTimeout(CANCEL_TIMEOUT_MS, () => socket.destroy());
    socket.unref().resume().write(request);
  }

  protected override run(text: string, values?: unknown): Promise<pg.QueryResult> {
    if (!this.isPooled || this.getTransactionStatus() !== 'I') return super.run(text, values);
    return text === 'START TRANSACTION' ? super.run(POOLED_START) : this.runAlone(text, values);
  }

  private async prepare(): Promise<void> {
    // A pooler makes up the process id that it greets its clients with.
    const { rows } = (await super.run('SELECT pg_backend_pid() AS pid')) as pg.QueryResult<{ pid: number }>;
    this.isPooled = rows[0]?.pid !== this.processID;
    if (!this.isPooled) await super.run(OWN_SESSION);
  }

  private async runAlone(text: string, values: unknown): Promise<pg.QueryResult> {
    try {
      await super.run(POOLED_START);
      const result = await super.run(text, values);
      await super.run('COMMIT');
      return result;
    } catch (error) {
      await super.run('ROLLBACK').catch(() => undefined);
      throw error;
    }
  }
}
