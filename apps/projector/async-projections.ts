import { Inject, Injectable } from '@nestjs/common';
import { metrics } from '@opentelemetry/api';
import { announceAll, announceWritten } from '../../libs/projections/feed/announce.js';
import type { Backlog, Store } from '../../libs/projections/store.js';
import { LOGGER, STORE } from '../../libs/runtime/tokens.js';
import type { Logger } from '../../libs/telemetry/logger.js';
import type { Readiness, ReportsReadiness } from '../../libs/telemetry/readiness.js';
import { inSpan } from '../../libs/telemetry/span.js';
import { Worker } from './worker.js';

/** Changes gather meanwhile, so that a busy group is derived once for many of them. */
const PAUSE_MS = 250;
/** A gang is folded whole for any change, so a slow round earns a longer rest: three times its length, up to this. */
const MAX_PAUSE_MS = 5000;
/** With more changes than this waiting two rounds running, there is no rest. */
const LARGE_BACKLOG = 5000;
/** A collector's silence opens a gap without any write, so the feed is looked over this often. */
const LOOK_OVER_MS = 10_000;
/** Looking reads every finding that can wait, so the next look is this many times its length away. */
const LOOK_OVER_REST = 30;
const MAX_LOOK_OVER_MS = 30_000;

/** Derives groups, nodes and related Pods. Every projector runs this; the store lets one work at a time. */
@Injectable()
export class AsyncProjections extends Worker implements ReportsReadiness {
  private backlog = 0;
  private lastLook = { times: '', at: -Infinity, rest: 0 };

  constructor(
    @Inject(STORE) private readonly store: Store,
    @Inject(LOGGER) logger: Logger,
  ) {
    super('Deriving groups, nodes and findings', logger.child({ role: 'projector' }));
    metrics
      .getMeter('podtrail')
      .createObservableGauge('podtrail_derive_backlog', { description: 'Changes that wait for the second stage.' })
      .addCallback((result) => result.observe(this.backlog));
  }

  readiness(): Readiness {
    return { ready: !this.trouble, detail: this.trouble ?? 'Deriving.' };
  }

  private async announce({ unannounced, times }: Backlog): Promise<void> {
    const started = performance.now();
    const { at, rest } = this.lastLook;
    if (started - at < Math.max(rest, times === this.lastLook.times ? LOOK_OVER_MS : 0))
      return unannounced ? announceWritten(this.store.db) : undefined;
    await announceWritten(this.store.db);
    const looking = performance.now();
    // A look that fails earns its rest too, or one that always timed out would stop all deriving.
    let least = LOOK_OVER_MS;
    try {
      await announceAll(this.store.db);
      least = 0;
    } finally {
      const ended = performance.now();
      const earned = Math.min(LOOK_OVER_REST * (ended - looking), MAX_LOOK_OVER_MS);
      this.lastLook = { times, at: ended, rest: Math.max(least, earned) };
    }
  }

  protected async work(): Promise<void> {
    const before = this.backlog;
    const backlog = await this.store.backlog();
    this.backlog = backlog.waiting;
    await this.announce(backlog);
    const writes = this.store.writes;
    const started = performance.now();
    const worked = this.backlog > 0 && (await inSpan('derive', { root: true }, () => this.store.derive()));
    this.trouble = undefined;
    const catchingUp = worked && Math.min(before, this.backlog) > LARGE_BACKLOG;
    // With nothing coming in, a rest would gather nothing.
    const earned = writes === this.store.writes ? 0 : 3 * (performance.now() - started);
    const rest = Math.min(MAX_PAUSE_MS, Math.max(PAUSE_MS, earned));
    if (!catchingUp) await this.pause(rest);
  }
}
