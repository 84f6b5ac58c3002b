import { metrics } from '@opentelemetry/api';
import { Mutex } from 'async-mutex';
import { PodtrailError } from '../domain/errors.js';
import type { ObservationLog, WatchPosition } from '../domain/log.js';
import type { Envelope } from '../domain/observation.js';
import { addTooOld, describeTooOld, type TooOld } from '../domain/replay-cutoff.js';
import { RULES_VERSION } from '../domain/pod/model.js';
import { savePositions, watchPositions } from '../eventstore/watch-positions.js';
import { type Appended, appendHashed } from './append.js';
import { BulkWrites } from './bulk-writes.js';
import { openDatabase, type StoreLocation } from '../db/database.js';
import { countOwed } from './causes/owed.js';
import { announceAll } from './feed/announce.js';
import { rebuild } from './rebuild.js';
import { becomeWorker, deriveRound } from './async/round.js';
import { requeueUnderived } from './async/underived.js';
import { storeAroundPoison } from '../eventstore/poison.js';
import { addDirectDeadLetter, deadLetters, DIRECT, removeDeadLetter } from '../eventstore/dead-letters.js';
import type { Database, Sql } from '../db/sql.js';
import { RecentPods } from './inline/known-pods.js';
import { isPoison, writeTransaction } from '../db/write-transaction.js';
import { hashEnvelopes } from '../eventstore/hash.js';

export interface Backlog {
  /** How many changes are in the work queue. */
  waiting: number;
  /** Whether findings, groups or nodes were written that the feed has not looked at. */
  unannounced: boolean;
  /** It changes with a cluster's now, and with how far that is derived. */
  times: string;
}

const BACKLOG = `
  SELECT coalesce(sum(weight), 0) AS waiting, EXISTS (SELECT FROM feed_due) AS unannounced,
    concat(min(as_of), (SELECT string_agg(now::text, '' ORDER BY name) FROM clusters)) AS times
  FROM dirty`;

export class Store implements ObservationLog {
  /** How many batches this process has written. */
  writes = 0;
  /** One write at a time, so that this process never races with itself. */
  private readonly writing = new Mutex();
  private readonly recent = new RecentPods();
  private readonly bulk = new BulkWrites();
  private readonly stored = metrics
    .getMeter('podtrail')
    .createCounter('podtrail_stored_observations', { description: 'Observations committed that were new.' });

  constructor(
    readonly db: Database,
    private readonly onFault: (error: Error) => void,
  ) {}

  /**
   * Stores a batch, and gives how many of its observations were new. `alongside` runs first in the same transaction,
   * perhaps more than once; if it throws, nothing is stored.
   */
  async write(envelopes: readonly Envelope[], alongside?: (tx: Sql) => Promise<void>): Promise<number> {
    const { stored, tooOld } = await this.writeAndReport(envelopes, alongside);
    if (tooOld) this.onFault(new Error(describeTooOld(tooOld)));
    return stored;
  }

  /** For a caller that tells its user by itself of what was left out. */
  async writeAndReport(envelopes: readonly Envelope[], alongside?: (tx: Sql) => Promise<void>): Promise<Appended> {
    const batch = hashEnvelopes(envelopes);
    const write = (): Promise<Appended> =>
      writeTransaction(this.db, async (tx) => {
        await alongside?.(tx);
        return appendHashed(tx, batch, this.recent);
      });
    const appended = await this.bulk.during(batch.length, () => this.writing.runExclusive(write));
    appended.faults.forEach(this.onFault);
    this.writes++;
    this.stored.add(appended.stored);
    return appended;
  }

  /** `guard` runs in the transaction that saves the positions, and in each that stores a part. */
  async append(
    envelopes: readonly Envelope[],
    positions: readonly WatchPosition[] = [],
    guard?: (tx: Sql) => Promise<void>,
  ): Promise<TooOld | void> {
    const save = async (tx: Sql): Promise<void> => {
      await guard?.(tx);
      await savePositions(tx, positions);
    };
    let tooOld: TooOld | undefined;
    const whole = await storeAroundPoison(
      envelopes,
      async (part) => {
        tooOld = addTooOld(tooOld, (await this.writeAndReport(part, part === envelopes ? save : guard)).tooOld);
      },
      async (envelope, cause) => {
        await addDirectDeadLetter(this.db, envelope, cause);
        this.onFault(new Error(`An observation was put in the table set_aside. ${cause}`));
      },
    );
    if (!whole) await this.write([], save);
    if (tooOld) this.onFault(new Error(describeTooOld(tooOld)));
    return tooOld;
  }

  /** Stores those of a source's dead letters that can be read and taken by now, as after an upgrade. Gives their number. */
  async retryDeadLetters(source: string, decode: (value: Buffer | null) => Envelope | string): Promise<number> {
    let recovered = 0;
    for await (const letter of deadLetters(this.db, source)) {
      const content = decode(letter.value);
      if (typeof content === 'string') continue;
      try {
        await this.write([content], (tx) => removeDeadLetter(tx, letter));
        recovered++;
      } catch (error) {
        if (!isPoison(error)) throw error;
      }
    }
    return recovered;
  }

  /** Retries the dead letters that came without Kafka, and queues the objects that could not be derived. */
  async retry(): Promise<number> {
    const recovered = await this.retryDeadLetters(DIRECT, (value) => JSON.parse(String(value)) as Envelope);
    await requeueUnderived(this.db);
    return recovered;
  }

  positions(cluster: string): Promise<WatchPosition[]> {
    return watchPositions(this.db, cluster);
  }

  /** Remembered Pods are checked by transaction id, and a database that has gone back gives those ids out again. */
  forgetRecent(): void {
    this.recent.clear();
  }

  async backlog(): Promise<Backlog> {
    return (await this.db.query<Backlog>(BACKLOG))[0]!;
  }

  /**
   * Runs one round of the work queue, and says whether it did anything. Without `wait` it yields to another worker, and
   * puts off replays while history arrives in bulk.
   */
  async derive(wait = false): Promise<boolean> {
    const holdReplays = !wait && this.bulk.holdsReplays();
    const faults = await writeTransaction(this.db, async (tx) =>
      (await becomeWorker(tx, wait)) ? deriveRound(tx, { holdReplays, recent: this.recent }) : undefined,
    );
    faults?.forEach(this.onFault);
    return faults !== undefined;
  }

  /** Derives all that was stored before this call, and puts it into the feed. */
  async drain(): Promise<void> {
    const { waiting, unannounced } = await this.backlog();
    // A command that only asks a question should not pay for looking.
    if (waiting === 0 && !unannounced && this.writes === 0) return;
    await this.deriveQueued();
    await announceAll(this.db);
  }

  /** Runs the async projections until all that was stored before this call is derived, however busy other writers are. */
  async deriveQueued(): Promise<void> {
    // A round can leave work for the next, but such a chain is short.
    for (let [chain, owed] = [0, 0]; chain < 8; chain++) {
      const [newest] = await this.db.query<{ id: number }>('SELECT id FROM dirty ORDER BY id DESC LIMIT 1');
      if (!newest) return;
      while ((await this.db.query('SELECT FROM dirty WHERE id <= $1 LIMIT 1', [newest.id])).length > 0)
        await this.derive(true);
      // Causes take as many rounds as they need, so long as fewer are left each time.
      const left = await countOwed(this.db);
      if (left < owed) chain--;
      owed = left;
    }
  }

  async close(): Promise<void> {
    await this.writing.runExclusive(() => undefined);
    await this.db.close();
  }
}

async function applyRules(db: Database): Promise<void> {
  const read = async (): Promise<number | null> =>
    (await db.query<{ rules_version: number | null }>('SELECT rules_version FROM derivation'))[0]!.rules_version;
  // Only a new store is written to, so that a replica opens too.
  if ((await read()) === null)
    await db.query('UPDATE derivation SET rules_version = $1 WHERE rules_version IS NULL', [RULES_VERSION]);
  const version = (await read())!;
  if (version > RULES_VERSION) {
    throw new PodtrailError(
      'TOO_NEW',
      `This store's timelines follow newer rules (version ${version}). Upgrade podtrail to open it.`,
    );
  }
  if (version < RULES_VERSION) await rebuild(db);
}

/** Opens a store for writing. One whose timelines follow older rules is rebuilt first. */
export async function openStore(location: StoreLocation): Promise<Store> {
  const db = await openDatabase(location);
  try {
    await applyRules(db);
  } catch (error) {
    await db.close();
    throw error;
  }
  return new Store(db, location.onFault ?? ((error) => process.emitWarning(error)));
}
