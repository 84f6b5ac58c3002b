import { once } from 'node:events';
import { createRequire } from 'node:module';
import { Duplex } from 'node:stream';
import { Worker } from 'node:worker_threads';
import { messageOf, PodtrailError } from '../../domain/errors.js';
import { SESSION_SETTINGS } from '../client.js';
import { connectEmbedded } from '../connect.js';
import type { Database } from '../sql.js';
import type { FromWorker, ToWorker, WorkerSetup } from './worker.js';

const TERMINATE = 'X'.charCodeAt(0);

/** Stands in for the socket that pg expects. */
class WorkerSocket extends Duplex {
  constructor(
    private readonly worker: Worker,
    private readonly failure: () => Error | undefined,
  ) {
    super();
    worker.on('message', this.receive).on('exit', this.fail);
  }

  private readonly receive = (message: FromWorker): void => {
    if (message !== 'ready') this.push(Buffer.from(message.buffer, message.byteOffset, message.length));
  };

  private readonly fail = (): void => void this.destroy(this.failure());

  connect(): void {
    process.nextTick(() => (this.failure() ? this.fail() : this.emit('connect')));
  }

  setNoDelay(): void {}
  ref(): void {}
  unref(): void {}
  override _read(): void {}

  override _writev(chunks: { chunk: Buffer }[], done: () => void): void {
    const bytes = Buffer.concat(chunks.map(({ chunk }) => chunk));
    if (bytes[0] === TERMINATE) this.destroy();
    else this.worker.postMessage(bytes satisfies ToWorker);
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.worker.off('message', this.receive).off('exit', this.fail);
    this.worker.postMessage('rollback' satisfies ToWorker);
    done(error);
  }
}

/** Starts Postgres on a directory that this process holds, or in memory. */
export async function startEngine(directory: string | undefined, onFault?: (error: Error) => void): Promise<Database> {
  const workerData: WorkerSetup = { directory, settings: SESSION_SETTINGS };
  const worker = new Worker(createRequire(import.meta.url).resolve('#embedded-worker'), { workerData, execArgv: [] });
  const exited = new Promise((resolve) => worker.once('exit', resolve));
  let failure: Error | undefined;
  worker.on('error', (error: unknown) => {
    failure = new PodtrailError(
      'FAILED',
      `The embedded database stopped (${messageOf(error)}). Check that the disk has room, then start podtrail again: all that was acknowledged is kept.`,
    );
    failure.name = 'EngineStopped';
  });
  const stop = async (): Promise<void> => {
    worker.postMessage('close' satisfies ToWorker);
    await exited;
  };
  try {
    await once(worker, 'message');
    const db = await connectEmbedded(() => new WorkerSocket(worker, () => failure));
    void exited.then(() => failure && onFault?.(failure));
    return { ...db, close: () => db.close().finally(stop) };
  } catch (error) {
    await stop();
    throw failure ?? error;
  }
}
