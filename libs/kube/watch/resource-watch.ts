import type { CoverageSpan } from '../../domain/coverage/model.js';
import { messageOf, PodtrailError } from '../../domain/errors.js';
import type { Json, Observation, Seen } from '../../domain/observation.js';
import { WatchCursor, type Loss, type Probe } from './cursor.js';
import type { ClusterClock } from './clock.js';
import { envelopesOf, type ReadContext } from './context.js';
import { DISCOVERY_REUSE_MS, REFUSAL_REUSE_MS, type Discovery } from './discovery.js';
import { ApiError, hasStatus } from './http.js';
import { ObjectHandler, type ObjectObserver } from './object-handler.js';
import { listPages, readPage } from './list.js';
import { pause, retryDelayMs } from './pace.js';
import { WatchFreshness } from './freshness.js';
import { readWatch, UnreadableFrame, type Frame } from './stream.js';
import { locate, missingRule, pathOf, watchName, type Target } from './targets.js';

/** After a break one short watch shows quickly whether the position still holds. */
const SHORT_WATCH_SECONDS = 2;
const LONGEST_GRACE_MS = 10_000;
/** How often one message may be unreadable before the watch gives up its position to get past it. */
const UNREADABLE_ATTEMPTS = 3;

export interface WatchOptions {
  target: Target;
  saved: Json | undefined;
  discovery: Discovery;
  observer?: ObjectObserver;
  /** Its coverage has changed in kind, so a mark is due. */
  onChange(): void;
}

/** Lists and watches one resource in one scope until the signal fires, whatever goes wrong. */
export class ResourceWatch {
  readonly target: Target;
  readonly handler: ObjectHandler;
  /** It has listed, resumed, or found nothing to watch, at least once. */
  synced = false;
  /** What is wrong now, in words for the user. */
  problem: string | undefined;

  private readonly cursor: WatchCursor;
  private readonly clock: ClusterClock;
  private served = false;
  private observerPrimed = false;
  /** Nothing has been missed or held up since the last list or clean end. */
  private current = false;
  private failures = 0;
  private unreadable = { rv: '', times: 0 };

  constructor(
    private readonly context: ReadContext,
    private readonly options: WatchOptions,
  ) {
    this.clock = context.connection.clock;
    const { resource, namespace } = (this.target = options.target);
    this.cursor = new WatchCursor({ resource, ...(namespace && { namespace }) }, options.saved, this.clock.now());
    this.handler = new ObjectHandler(context, this.target, options.observer);
  }

  /** The reason of the gap that is open now, if it is one to raise an alarm for. */
  get gap(): CoverageSpan['state'] | undefined {
    return this.target.need === 'optional' ? undefined : this.cursor.trouble;
  }

  takeSpans(now: number): CoverageSpan[] {
    this.cursor.capAt(now);
    return this.cursor.takeSpans(now);
  }

  async run(): Promise<void> {
    const { signal } = this.context;
    while (!signal.aborted) {
      try {
        await this.step();
      } catch (error) {
        if (!signal.aborted) await pause(this.failed(error), signal);
      }
    }
    if (this.cursor.begun) this.cursor.trouble ??= 'Disconnected';
  }

  private async step(): Promise<void> {
    const { connection, signal } = this.context;
    const { discovery } = this.options;
    const { checked } = this.clock;
    const at = this.clock.now();
    if (checked) this.cursor.capAt(at);
    let apiVersion = await locate(this.target, discovery);
    // Its absence would be recorded as the end of all its objects, so discovery's word is not enough.
    if (!apiVersion && this.target.snapshots && this.cursor.rv !== null) {
      apiVersion = await discovery.answeringVersionOf(this.target.api, (version) => pathOf(this.target, version));
    }
    this.served = apiVersion !== undefined;
    // Any answer will do to check the clock. The next step is then dated by it.
    if (!checked) return void (await discovery.clusterUid());
    if (!apiVersion) return this.awaitResource(at - DISCOVERY_REUSE_MS);

    const path = pathOf(this.target, apiVersion);
    const [{ rv }, clusterUid] = await Promise.all([
      readPage(connection, path, { limit: 1 }, signal),
      discovery.clusterUid(),
    ]);
    const probe = { rv, at, clusterUid };
    if (this.cursor.belongsElsewhere(probe)) this.lose('ClusterReplaced', 'another cluster answers under this name');
    this.cursor.identify(clusterUid);
    if (this.cursor.rv === null || this.cursor.lost) return this.list(path, apiVersion);
    if (this.mayBeLost()) await this.listBeside(path, apiVersion);
    await this.primeObserver(path);
    await this.follow(path, apiVersion, probe, this.cursor.rv);
  }

  /** Nothing can happen to a resource that does not exist, so one that was watched stays covered. */
  private async awaitResource(absentAt: number): Promise<void> {
    const { rv, begun } = this.cursor;
    if (rv !== null) {
      const replaced = this.cursor.lost === 'ClusterReplaced';
      this.save(this.handler.snapshotOf({ rv, at: this.clock.now(), uids: [], replaced }), 'list');
    }
    if (begun) {
      if (this.mayBeLost()) this.cursor.relisted(this.clock.now());
      this.cursor.absent(absentAt, this.current);
      this.save();
    }
    this.current = true;
    this.failures = 0;
    this.recovered();
    await pause(this.context.paceMs / 3, this.context.signal);
  }

  private mayBeLost(): boolean {
    return (this.cursor.listedAt ?? Infinity) < this.context.lostUntil();
  }

  /** Writes every object. The snapshot is left to the caller, to be saved with the position. */
  private async readList(
    path: string,
    apiVersion: string,
    handler: ObjectHandler,
  ): Promise<{ rv: string; takenBy: number; snapshot: Observation[] }> {
    const { connection, sink, signal, pageSize, logger } = this.context;
    const at = this.clock.now();
    const uids: string[] = [];
    let start = { rv: '', takenBy: at };
    for await (const { rv, items } of listPages(connection, path, signal, pageSize)) {
      if (!start.rv) start = { rv, takenBy: this.clock.now() };
      const observations: Observation[] = [];
      for (const item of items.splice(0)) {
        handler.take(observations, item, apiVersion);
        if (this.target.snapshots && item?.metadata?.uid) uids.push(item.metadata.uid);
      }
      sink.add(envelopesOf(this.context, observations, 'list'));
      await sink.flush();
    }
    const { rv } = start;
    const replaced = this.cursor.lost === 'ClusterReplaced';
    if (this.cursor.begun) handler.counts.relists++;
    logger.info({ watch: watchName(this.target), rv }, `Listed ${watchName(this.target)}.`);
    return { ...start, snapshot: handler.snapshotOf({ rv, at, uids, replaced }) };
  }

  private async list(path: string, apiVersion: string): Promise<void> {
    const { rv, takenBy, snapshot } = await this.readList(path, apiVersion, this.handler);
    this.cursor.begin(rv, takenBy);
    this.save(snapshot, 'list');
    this.observerPrimed = this.current = true;
    this.recovered();
    this.options.onChange();
  }

  /** The watch keeps its position, so a store that has lost nothing gets no gap from another's loss. */
  private async listBeside(path: string, apiVersion: string): Promise<void> {
    this.current = false;
    try {
      const { takenBy, snapshot } = await this.readList(path, apiVersion, this.handler.beside());
      this.cursor.relisted(takenBy);
      this.save(snapshot, 'list');
    } catch (error) {
      // A list's token has expired, which says nothing about the watch. The next step lists again.
      if (!hasStatus(error, 410)) throw error;
    }
  }

  /** A resumed watch shows only what changes, and an observer must know the rest too. */
  private async primeObserver(path: string): Promise<void> {
    const { observer } = this.options;
    if (!observer || this.observerPrimed) return;
    for await (const { items } of listPages(this.context.connection, path, this.context.signal)) {
      for (const item of items) observer.saw(item, false);
    }
    this.observerPrimed = true;
  }

  private async follow(path: string, apiVersion: string, probe: Probe, rv: string): Promise<void> {
    const { connection, sink, signal, paceMs } = this.context;
    await sink.room();
    const full = Math.max(SHORT_WATCH_SECONDS, Math.round(paceMs / 1000));
    const seconds = this.current ? full : SHORT_WATCH_SECONDS;
    const request = { path, rv, seconds, graceMs: Math.min(LONGEST_GRACE_MS, full * 1000) };
    const freshness = new WatchFreshness(this.clock, this.cursor, probe, seconds, this.current);
    const { endedQuietly } = await readWatch(connection, request, signal, async (frames, quietSince) => {
      freshness.arriving(quietSince);
      this.takeFrames(frames, apiVersion, freshness);
      const before = performance.now();
      await sink.room();
      freshness.waited(performance.now() - before);
    });
    const { current, drained } = freshness.ended(endedQuietly);
    // Events get no bookmarks, so a quiet position would age until etcd compacts it. A drained watch has shown that
    // nothing lies between it and the probe. That is not safe for the other resources: their cache may lag.
    if (drained && seconds === full && this.target.resource === 'events') this.cursor.advance(probe.rv);
    this.save();
    if (!drained && this.cursor.rv === rv) throw new WatchCutShort();
    this.current = current;
    this.failures = 0;
    if (current) this.recovered();
  }

  private takeFrames(frames: readonly Frame[], apiVersion: string, freshness: WatchFreshness): void {
    const now = this.clock.now();
    const timely: Observation[] = [];
    const late: Observation[] = [];
    for (const { type, object, rv } of frames) {
      if (type !== 'BOOKMARK') this.handler.take(freshness.isTimely(rv, now) ? timely : late, object, apiVersion, type);
      freshness.handedOver(rv);
    }
    this.handler.counts.messages += frames.length;
    if (late.length > 0) this.context.sink.add(envelopesOf(this.context, late, 'list', now));
    this.save(timely, 'watch');
    if (freshness.caughtUp) this.recovered();
  }

  private save(observations: readonly Observation[] = [], via: Seen['via'] = 'self'): void {
    const { cluster, sink } = this.context;
    const position = { cluster, watch: watchName(this.target), value: this.cursor.position() };
    sink.add(envelopesOf(this.context, observations, via), position);
  }

  private lose(reason: Loss, why: string): void {
    const watch = watchName(this.target);
    if (this.cursor.lost === reason) return;
    this.context.logger.warn({ watch, reason }, `Changes to ${watch} were missed (${why}). Listing again.`);
    if (reason === 'ClusterReplaced') this.handler.forget();
    this.cursor.lose(reason);
    this.current = false;
    this.save();
    this.options.onChange();
  }

  private recovered(): void {
    if (this.synced && !this.problem && !this.cursor.hasNews) return;
    const watch = watchName(this.target);
    if (this.problem) this.context.logger.info({ watch }, `Reading ${watch} works again.`);
    this.synced = true;
    this.problem = undefined;
    this.options.onChange();
  }

  /** Records the failure, and says how long to wait. */
  private failed(error: unknown): number {
    const { paceMs } = this.context;
    const { rv, lost } = this.cursor;
    const delay = retryDelayMs(++this.failures, paceMs / 3, error instanceof ApiError ? error.retryAfterSeconds : 0);
    // A CRD that is removed ends its watch cleanly, and then answers 404 until discovery has caught up.
    const vanishing = hasStatus(error, 404) || error instanceof WatchCutShort;
    this.current &&= vanishing;

    if (hasStatus(error, 410) && rv !== null && !lost) {
      this.lose('WatchExpired', messageOf(error));
    } else if (hasStatus(error, 403)) {
      // An API server that is starting refuses what it will allow a moment later.
      const sudden = this.synced && this.cursor.trouble !== 'Forbidden';
      this.report('Forbidden', `${messageOf(error)}. ${missingRule(this.target)}`);
      if (sudden) return delay;
      return this.target.need === 'optional' ? REFUSAL_REUSE_MS : paceMs;
    } else if (error instanceof UnreadableFrame && rv !== null) {
      this.handler.counts.unreadable++;
      this.unreadable = { rv, times: this.unreadable.rv === rv ? this.unreadable.times + 1 : 1 };
      if (this.unreadable.times >= UNREADABLE_ATTEMPTS) this.lose('Disconnected', error.message);
    } else if (this.failures > (vanishing ? 2 : 1)) {
      this.report(lost ?? 'Disconnected', messageOf(error));
    }
    return vanishing ? delay + DISCOVERY_REUSE_MS : delay;
  }

  private report(reason: Loss | 'Forbidden', why: string): void {
    const watch = watchName(this.target);
    const problem = `Cannot read ${watch} from ${this.context.connection.server}: ${why}`;
    // A resource that the cluster may not even have is no gap, and its failure only repeats that of the Pods.
    const known = this.served || this.cursor.begun;
    const isNew = !this.problem || (known && this.cursor.trouble !== reason);
    this.problem = problem;
    this.current = false;
    if (known) this.cursor.trouble = reason;
    if (!isNew) return;
    if (known) this.context.logger[this.target.need === 'required' ? 'error' : 'warn']({ watch, reason }, problem);
    this.options.onChange();
  }
}

/** Reconnecting at once after such an end could become a storm. */
class WatchCutShort extends PodtrailError {
  constructor() {
    super('UNAVAILABLE', 'The watch ended early with nothing in it.');
  }
}
