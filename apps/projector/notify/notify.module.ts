import {
  type BeforeApplicationShutdown,
  type DynamicModule,
  Inject,
  Module,
  type OnApplicationBootstrap,
  type OnModuleDestroy,
} from '@nestjs/common';
import { metrics } from '@opentelemetry/api';
import type { Database } from '../../../libs/db/sql.js';
import { fromMillis, secondsBetween } from '../../../libs/domain/time.js';
import { DATABASE, LOGGER } from '../../../libs/runtime/tokens.js';
import type { Logger } from '../../../libs/telemetry/logger.js';
import { Worker } from '../worker.js';
import { enrol } from './intake.js';
import { NOTIFY_OPTIONS, type NotifyOptions, type Target } from './options.js';
import { Sender } from './sender.js';

const POLL_MS = 1000;

/** Each target has a loop of its own, so that one which hangs holds up no other. */
class TargetWorker extends Worker {
  readonly sender: Sender;
  private readonly page: Promise<string | undefined>;

  constructor(db: Database, target: Target, page: NotifyOptions['page'], logger: Logger) {
    super('Sending alerts', logger.child({ role: 'projector', target: target.name }));
    this.sender = new Sender(db, target, this.logger, this.stop.signal);
    // A server that fails to listen never gives its address.
    this.page = new Promise((resolve) => {
      void page.then(resolve);
      this.stop.signal.addEventListener('abort', () => resolve(undefined));
    });
  }

  protected async work(): Promise<void> {
    const more = await this.sender.round(await this.page);
    this.trouble = undefined;
    if (!more) await this.pause(POLL_MS);
  }

  override async beforeApplicationShutdown(): Promise<void> {
    await super.beforeApplicationShutdown();
    // If the database is away, the lease runs out by itself.
    await this.sender.close().catch(() => undefined);
  }
}

/** Sends findings to the targets. It has no say in /readyz: a target that is down is no reason to restart podtrail. */
@Module({})
export class NotifyModule implements OnApplicationBootstrap, OnModuleDestroy, BeforeApplicationShutdown {
  private readonly workers: TargetWorker[];

  constructor(
    @Inject(NOTIFY_OPTIONS) { targets, page }: NotifyOptions,
    @Inject(DATABASE) private readonly db: Database,
    @Inject(LOGGER) logger: Logger,
  ) {
    this.workers = targets.map((target) => new TargetWorker(db, target, page, logger));
    const meter = metrics.getMeter('podtrail');
    const waiting = meter.createObservableGauge('podtrail_notify_backlog', {
      description: 'Messages that wait for a target.',
    });
    const age = meter.createObservableGauge('podtrail_notify_backlog_age_seconds', {
      description: 'How long the oldest of those has waited.',
    });
    meter.addBatchObservableCallback(
      (result) => {
        for (const { target, backlog } of this.workers.map(({ sender }) => sender)) {
          const [labels, now] = [{ target: target.name }, fromMillis(Date.now())];
          result.observe(waiting, backlog.waiting, labels);
          result.observe(age, secondsBetween(backlog.oldest ?? now, now), labels);
        }
      },
      [waiting, age],
    );
  }

  static register(options: NotifyOptions): DynamicModule {
    return { module: NotifyModule, providers: [{ provide: NOTIFY_OPTIONS, useValue: options }] };
  }

  /** Before the server listens, so that nothing which it is then given counts as history. */
  async onApplicationBootstrap(): Promise<void> {
    for (const { sender } of this.workers) await enrol(this.db, sender.target.name);
    for (const worker of this.workers) worker.onApplicationBootstrap();
  }

  onModuleDestroy(): void {
    for (const worker of this.workers) worker.onModuleDestroy();
  }

  async beforeApplicationShutdown(): Promise<void> {
    await Promise.all(this.workers.map((worker) => worker.beforeApplicationShutdown()));
  }
}
