import { metrics } from '@opentelemetry/api';
import type { Database } from '../../../libs/db/sql.js';
import { chunksOf } from '../../../libs/domain/collections.js';
import { goesOn, isFiring, RENEW_SECONDS } from '../../../libs/domain/notice/firing.js';
import { alertOf, cloudEventOf, slackMessageOf } from '../../../libs/domain/notice/formats.js';
import { isRouted } from '../../../libs/domain/notice/model.js';
import { plural } from '../../../libs/domain/text.js';
import { addSeconds, fromMillis, type Instant, secondsBetween } from '../../../libs/domain/time.js';
import { retryDelayMs } from '../../../libs/kube/watch/pace.js';
import type { Logger } from '../../../libs/telemetry/logger.js';
import { takeIn } from './intake.js';
import { Lease } from './lease.js';
import type { Target } from './options.js';
import { type Backlog, KEEP_DAYS, Outbox, type StoredNotice } from './outbox.js';
import { type Failure, Poster } from './post.js';

const LONGEST_RETRY_MS = 60_000;
/** With this, the first retry comes within a second. */
const SKIPPED_STEPS = 2;
/** The target objects to this message, and may well take the next. */
const ABOUT_THE_MESSAGE = [400, 409, 413, 422];
/** After this many failures, a 500 may come from the message and not from an outage, so others get their turn. */
const CRASHES = 6;
const NOTICES_A_ROUND = 50;
const ALERTS_A_REQUEST = 200;
const EXPIRE_EVERY_MS = 3_600_000;

const now = (): Instant => fromMillis(Date.now());

/** All the work for one target, a round at a time. */
export class Sender {
  backlog: Backlog = { waiting: 0, oldest: null };
  private readonly lease: Lease;
  private readonly outbox: Outbox;
  private readonly poster: Poster;
  private failures = 0;
  private retryAtMs = 0;
  private expireAtMs = 0;
  private readonly deliveries = metrics.getMeter('podtrail').createCounter('podtrail_notify_deliveries', {
    description: 'Requests to a target that were delivered or failed, and messages that were dropped undelivered.',
  });

  constructor(
    private readonly db: Database,
    readonly target: Target,
    private readonly logger: Logger,
    private readonly stop: AbortSignal,
  ) {
    this.lease = new Lease(db, target.name);
    this.outbox = new Outbox(db, target.name);
    this.poster = new Poster(target);
    for (const outcome of ['delivered', 'failed', 'dropped'] as const) this.count(outcome, 0);
  }

  /** Says whether there is more to do at once. */
  async round(page?: string): Promise<boolean> {
    const lostPlace = (): void =>
      this.logger.warn('The feed no longer goes back to where this target was, so it may have missed findings.');
    // Any replica may do this, so a holder that hangs or has died delays only the sending.
    let more = await takeIn(this.db, this.target, lostPlace);
    if (await this.lease.isHeld()) {
      await this.expire();
      if (Date.now() >= this.retryAtMs && !(await this.outbox.isOnHold(now()))) {
        if (await this.sendWaiting(page)) more = true;
        if (this.target.type === 'alertmanager') await this.renewAlerts(page);
      }
    }
    this.backlog = await this.outbox.backlog();
    return more;
  }

  async close(): Promise<void> {
    await this.poster.close();
    await this.lease.release();
  }

  private async maySend(): Promise<boolean> {
    return Date.now() >= this.retryAtMs && (await this.lease.isHeld()) && !this.stop.aborted;
  }

  private async sendWaiting(page?: string): Promise<boolean> {
    for (let count = 0; count < NOTICES_A_ROUND; count++) {
      const notice = await this.outbox.next(now());
      if (!notice || !(await this.maySend())) return false;
      // It was stored under other routes, and the target may now be another team's.
      if (!isRouted(this.target.routes, notice.finding)) {
        await this.outbox.close(notice);
        this.count('dropped');
        continue;
      }
      const firing = this.target.type === 'alertmanager' && notice.change === 'new' && isFiring(notice, now());
      const failure = await this.settle(await this.post(notice, firing, page));
      if (failure) {
        const { status = 0 } = failure;
        if (ABOUT_THE_MESSAGE.includes(status) || (status === 500 && this.failures >= CRASHES))
          await this.outbox.refused(notice, now());
        return false;
      }
      const sent = { ...notice, firing, lasting: goesOn(notice, now()) };
      await (notice.change === 'new' ? this.outbox.sent([sent], now()) : this.outbox.close(notice));
    }
    return true;
  }

  private post(notice: StoredNotice, firing: boolean, page?: string): Promise<Failure | undefined> {
    const { poster, stop, target } = this;
    if (target.type === 'webhook') return poster.post(cloudEventOf(notice, page), stop, notice.id);
    return poster.post(
      target.type === 'slack' ? slackMessageOf(notice, page) : [alertOf(notice, firing, now(), page)],
      stop,
    );
  }

  /** Repeats the alerts that fire, and resolves those whose trouble has ended. */
  private async renewAlerts(page?: string): Promise<void> {
    const at = now();
    const due = (await this.outbox.alerts()).flatMap((alert) => {
      if (!isRouted(this.target.routes, alert.finding)) return [];
      const firing = isFiring(alert, at);
      const isStale = firing && secondsBetween(alert.renewedAt!, at) >= RENEW_SECONDS;
      return isStale || firing !== alert.firing ? { ...alert, firing } : [];
    });
    for (const some of chunksOf(due, ALERTS_A_REQUEST)) {
      if (!(await this.maySend())) return;
      const alerts = some.map((alert) => alertOf(alert, alert.firing, at, page));
      if (!(await this.settle(await this.poster.post(alerts, this.stop)))) await this.outbox.sent(some, at);
    }
  }

  /** Counts a request's outcome, and backs off after a failure. */
  private async settle(failure: Failure | undefined): Promise<Failure | undefined> {
    if (!failure) {
      if (this.failures > 0) this.logger.info('The target takes alerts again.');
      this.failures = 0;
      this.count('delivered');
    } else if (!this.stop.aborted) {
      this.count('failed');
      const { cause, retryAfterSeconds = 0 } = failure;
      const delayMs = retryDelayMs(++this.failures + SKIPPED_STEPS, LONGEST_RETRY_MS);
      this.retryAtMs = Date.now() + delayMs;
      if (retryAfterSeconds > 0) await this.outbox.holdUntil(addSeconds(now(), retryAfterSeconds));
      const retryInSeconds = Math.ceil(Math.max(delayMs / 1000, retryAfterSeconds));
      this.logger.warn({ retryInSeconds }, `An alert did not reach its target, and is kept. ${cause}`);
    }
    return failure;
  }

  private async expire(): Promise<void> {
    if (Date.now() < this.expireAtMs) return;
    const dropped = await this.outbox.expire(now());
    this.expireAtMs = Date.now() + EXPIRE_EVERY_MS;
    this.count('dropped', dropped);
    if (dropped > 0) this.logger.error(`Gave up on ${plural(dropped, 'alert')} after ${KEEP_DAYS} days.`);
  }

  private count(outcome: 'delivered' | 'failed' | 'dropped', amount = 1): void {
    this.deliveries.add(amount, { target: this.target.name, outcome });
  }
}
