import { type BeforeApplicationShutdown, Inject, Injectable } from '@nestjs/common';
import type { z } from 'zod';
import type { Receipt } from '../../../libs/client/responses.js';
import { messageOf, PodtrailError } from '../../../libs/domain/errors.js';
import type { ObservationLog } from '../../../libs/domain/log.js';
import { addTooOld, type TooOld } from '../../../libs/domain/replay-cutoff.js';
import type { Seen, Envelope } from '../../../libs/domain/observation.js';
import { fromMillis } from '../../../libs/domain/time.js';
import { readAuditDelivery } from '../../../libs/kube/audit/index.js';
import { SourceFilter } from '../../../libs/kube/audit/source.js';
import { type Batch, readFile } from '../../../libs/kube/read/index.js';
import { Tally } from '../../../libs/kube/read/tally.js';
import { importCheck } from '../../../libs/projections/ingest/import-check.js';
import type { Store } from '../../../libs/projections/store.js';
import { clustersQuery } from '../../../libs/queries/clusters.js';
import { KAFKA_LOG, LOG, LOGGER, STORE } from '../../../libs/runtime/tokens.js';
import type { Logger } from '../../../libs/telemetry/logger.js';
import { MAX_IMPORT_PROBLEMS } from '../limits.js';
import { API_OPTIONS, type ApiOptions } from '../options.js';
import { AuditCoverage } from './audit-coverage.js';
import type { importParameters } from './parameters.js';

/** Puts what is sent to the API into the log. */
@Injectable()
export class UploadService implements BeforeApplicationShutdown {
  private readonly coverage = new AuditCoverage();

  constructor(
    @Inject(API_OPTIONS) private readonly options: ApiOptions,
    @Inject(LOG) private readonly log: ObservationLog,
    @Inject(KAFKA_LOG) private readonly kafkaLog: ObservationLog | null,
    @Inject(STORE) private readonly store: Store,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {}

  async audit(body: Buffer, named: string | undefined): Promise<Receipt> {
    const cluster = named ?? this.options.defaultCluster ?? (await this.onlyCluster());
    const now = Date.now();
    const batch = await readAuditDelivery(body, {
      cluster,
      seen: { at: fromMillis(now), via: 'webhook', by: 'webhook' },
    });
    const receipt = await this.receive(cluster, [batch]);
    const [problem] = receipt.problems;
    // An API server never reads the answer.
    if (problem)
      this.logger.warn(`${receipt.problemCount} audit entries were unreadable. The first: ${problem.message}`);
    if (problem && receipt.observations === 0) return receipt;
    const times = batch.envelopes
      .flatMap(({ observation }) => (observation.type === 'request' ? Date.parse(observation.receivedAt) : []))
      .sort((a, b) => a - b);
    if (this.coverage.isCurrent(cluster, now, batch.lastAudited ? Date.parse(batch.lastAudited) : times.at(-1)))
      await this.mark(this.coverage.delivered(cluster, now, times[0] ?? now));
    return receipt;
  }

  /** An API server gives up on a batch after a few tries, so the time around a failed delivery is not vouched for. */
  missedAudit(named: string | undefined): void {
    void this.mark(this.coverage.interrupt(named ?? this.options.defaultCluster));
  }

  async import(
    body: AsyncIterable<Uint8Array>,
    granted: string | undefined,
    query: z.infer<typeof importParameters>,
  ): Promise<Receipt> {
    const cluster = granted ?? (await this.onlyCluster());
    const seen: Seen = { at: fromMillis(Date.now()), via: 'file', by: query.name ?? 'upload' };
    const batches = readFile(body, { cluster, seen, sources: new SourceFilter(query.sourceCluster) });
    const into = { cluster, named: query.cluster !== undefined };
    const tally = new Tally();
    const receipt = await this.receive(cluster, importCheck(this.store.db)(batches, into), tally);
    // Without Kafka the answer can wait until everything is projected.
    if (!this.kafkaLog) await this.store.drain();
    return { ...receipt, found: tally.found };
  }

  beforeApplicationShutdown(): Promise<void> {
    return this.mark(this.coverage.end());
  }

  private async receive(
    cluster: string,
    batches: AsyncIterable<Batch> | Iterable<Batch>,
    tally?: Tally,
  ): Promise<Receipt> {
    const receipt: Receipt = { cluster, observations: 0, problemCount: 0, problems: [] };
    for await (const { envelopes, problems, files } of batches) {
      tally?.add(envelopes);
      if (files) receipt.files = files;
      if (envelopes.length > 0) receipt.tooOld = addTooOld(receipt.tooOld, await this.append(envelopes));
      receipt.observations += envelopes.length;
      receipt.problemCount += problems.length;
      // The last one is always kept, since it says whether the rest of the file was read.
      for (const problem of problems)
        receipt.problems[Math.min(receipt.problems.length, MAX_IMPORT_PROBLEMS - 1)] = problem;
    }
    return receipt;
  }

  private async append(envelopes: Envelope[]): Promise<TooOld | void> {
    try {
      return await this.log.append(envelopes);
    } catch (error) {
      this.logger.warn(`An upload could not be stored: ${messageOf(error)}`);
      throw new PodtrailError(
        'UNAVAILABLE',
        'The store did not take the data. Send it again: nothing is stored twice.',
      );
    }
  }

  /** A lost mark only makes a gap look longer, so it fails no delivery. */
  private async mark(marks: Envelope[]): Promise<void> {
    if (marks.length > 0) await this.append(marks).catch(() => undefined);
  }

  private async onlyCluster(): Promise<string> {
    // Not through `Queries`, or a delivery would wait among the questions.
    const [first, second] = (await clustersQuery.handler({ sql: this.store.db, access: 'all' }, {})).items;
    if (second)
      throw new PodtrailError('BAD_INPUT', 'The store holds several clusters. Name one with the parameter "cluster".');
    return first?.name ?? this.options.defaultCluster ?? 'default';
  }
}
