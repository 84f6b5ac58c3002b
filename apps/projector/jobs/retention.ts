import { Inject, Injectable } from '@nestjs/common';
import type { Database } from '../../../libs/db/sql.js';
import { writeTransaction } from '../../../libs/db/write-transaction.js';
import { PodtrailError } from '../../../libs/domain/errors.js';
import { addSeconds, earlier, fromMillis, type Instant } from '../../../libs/domain/time.js';
import { recordEverywhere } from '../../../libs/projections/own-records.js';
import { CheckpointSigner } from '../../../libs/evidence/checkpoint-signer.js';
import { expectedOrigin } from '../../../libs/evidence/expected-origin.js';
import { finishErasures } from '../../../libs/retention/aftermath.js';
import { DEFAULT_KEEP_IDS_SECONDS } from '../../../libs/retention/forget.js';
import { prune } from '../../../libs/retention/prune.js';
import { DATABASE, LOGGER } from '../../../libs/runtime/tokens.js';
import type { Logger } from '../../../libs/telemetry/logger.js';
import { PROJECTOR_OPTIONS, type ProjectorOptions } from '../options.js';
import { Job } from './job.js';

const WATCHED_NOW = `
  SELECT max(now) AS now FROM clusters c
  WHERE EXISTS (SELECT FROM coverage_spans s WHERE s.cluster = c.name AND s.state = 'Watched')`;

/** So the store holds at most a twentieth more than the retention asks for. */
const restSeconds = (retentionSeconds: number): number => Math.min(3600, Math.max(1, retentionSeconds / 20));

/**
 * Puts the retention on record, prunes the histories that have outlived it, and later forgets their ids. It also
 * finishes an erasure that a crash cut short.
 */
@Injectable()
export class RetentionJob extends Job {
  protected override readonly isEvidence = true;

  constructor(
    @Inject(DATABASE) private readonly db: Database,
    @Inject(CheckpointSigner) private readonly signer: CheckpointSigner,
    @Inject(PROJECTOR_OPTIONS) private readonly options: ProjectorOptions,
    @Inject(LOGGER) logger: Logger,
  ) {
    super('prune', options.retentionSeconds && restSeconds(options.retentionSeconds), logger);
  }

  protected async run(): Promise<void> {
    await finishErasures(this.db);
    const { retentionSeconds: seconds } = this.options;
    if (seconds !== undefined) await this.refuseUnlessContinuous();
    await writeTransaction(this.db, (tx) => recordEverywhere(tx, 'retention', seconds ? { seconds } : null));
    if (seconds === undefined) return;
    const keepIdsSeconds = this.options.keepIdsSeconds ?? Math.min(seconds, DEFAULT_KEEP_IDS_SECONDS);
    const { signal } = this.stop;
    const report = await prune(this.db, { before: addSeconds(await this.now(), -seconds), keepIdsSeconds, signal });
    if (report.observations + report.forgotten > 0) this.logger.info(report, 'Pruned ended histories.');
  }

  /** Coverage heartbeats follow their API server's clock, so this machine's alone cannot bring a prune forward. */
  private async now(): Promise<Instant> {
    const own = fromMillis(Date.now());
    return earlier(own, (await this.db.query<{ now: Instant | null }>(WATCHED_NOW))[0]?.now ?? own);
  }

  /** A database that was rolled back or refilled may have lost a legal hold. The signer refuses the former. */
  private async refuseUnlessContinuous(): Promise<void> {
    const { origin } = (await this.signer.sign()).status;
    if (origin === ((await expectedOrigin(this.db, this.options.keyFile)) ?? origin)) return;
    throw new PodtrailError(
      'FAILED',
      'Retention waits, since this database holds another ledger than before. Place its legal holds again, and then ' +
        'run "podtrail checkpoint --new-origin".',
    );
  }
}
