import type { CoverageSpan } from '../../libs/domain/coverage/model.js';
import { OBSERVATION_VERSION, type CoverageMark } from '../../libs/domain/observation.js';
import { earlier, fromMillis, type Instant } from '../../libs/domain/time.js';
import { sightingsOf, type ReadContext } from '../../libs/kube/watch/context.js';
import type { ResourceWatch } from '../../libs/kube/watch/resource-watch.js';

/**
 * Collectors that resume from one position inherit one run, and the store would join their spans. Cut where this
 * collector took over, the rest is its own, so its stop does not read as the stop of another.
 */
function cutAtTakeover(span: CoverageSpan, startedAt: Instant): CoverageSpan[] {
  if (span.state !== 'Watched' || span.from >= startedAt) return [span];
  const cut = earlier(startedAt, span.to);
  return [
    { ...span, to: cut },
    { ...span, from: cut },
  ];
}

/** Writes coverage marks, one at a time, so that they do not pile up while the log is down. */
export class Marker {
  /** The watches whose first sync or failure is on record. */
  private readonly recorded = new Set<ResourceWatch>();
  private readonly startedAt = fromMillis(Date.now());
  private writing: Promise<void> = Promise.resolve();
  private queued = false;

  constructor(
    private readonly context: ReadContext,
    private readonly watches: readonly ResourceWatch[],
  ) {}

  hasRecorded(watch: ResourceWatch): boolean {
    return this.recorded.has(watch);
  }

  /** Resolves once a mark made after this call is durable. */
  mark(): Promise<void> {
    if (!this.queued) this.writing = this.writing.then(() => this.write());
    this.queued = true;
    return this.writing;
  }

  private async write(): Promise<void> {
    const { cluster, sink } = this.context;
    this.queued = false;
    const now = Date.now();
    const spans = this.watches
      .flatMap((watch) => watch.takeSpans(now))
      .flatMap((span) => cutAtTakeover(span, this.startedAt));
    const known = this.watches.filter(
      ({ synced, problem, target }) => synced || (problem && target.need !== 'required'),
    );
    // A failed append may store any part of its batch, so a mark never travels with what it vouches for.
    await sink.flush();
    if (spans.length > 0) {
      const mark: CoverageMark = { v: OBSERVATION_VERSION, type: 'mark', cluster, at: fromMillis(now), spans };
      sink.add(sightingsOf(this.context, [mark], 'self', now));
      await sink.flush();
    }
    for (const watch of known) this.recorded.add(watch);
  }
}
