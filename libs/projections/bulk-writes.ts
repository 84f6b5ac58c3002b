/** In observations. A cluster's own pace seldom fills a batch this far; a log that is read late, or an upload, does. */
const BULK = 2000;
/** The next batch follows within this. */
const BETWEEN_BATCHES_MS = 1000;
/** A writer that never catches up still gets its causes this often. */
const LONGEST_HOLD_MS = 60_000;

/**
 * Tells whether history is arriving in bulk. Partitions and files are then read far out of step, so nearly every batch
 * revises the time of every failure before it, and a replay would only have to be done again.
 */
export class BulkWrites {
  private writing = 0;
  private lastAt = -Infinity;
  private heldSince: number | undefined;

  constructor(private readonly now: () => number = () => performance.now()) {}

  async during<T>(observations: number, write: () => Promise<T>): Promise<T> {
    if (observations < BULK) return write();
    this.writing++;
    try {
      return await write();
    } finally {
      this.writing--;
      this.lastAt = this.now();
    }
  }

  /** Asked once for each round. */
  holdsReplays(): boolean {
    const now = this.now();
    const arriving = this.writing > 0 || now - this.lastAt < BETWEEN_BATCHES_MS;
    const holds = arriving && now - (this.heldSince ??= now) < LONGEST_HOLD_MS;
    if (!holds) this.heldSince = undefined;
    return holds;
  }
}
