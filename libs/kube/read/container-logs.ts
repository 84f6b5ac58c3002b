import type { RecordSink, Splitter } from './sink.js';

export const LOG_START = '==== START logs for container ';
const CUT_SHORT = "The dump is cut short in this container's log, so whatever followed is missing. Save it again.";

/**
 * Leaves out the container logs that `kubectl cluster-info dump` prints between its lists. A container may print
 * anything, Kubernetes objects too, so nothing counts until the line that ends that same container's log.
 */
export class WithoutContainerLogs implements Splitter {
  private log?: { line: number; end: string };
  /** The end of the current line so far. A log that lacks a last newline has kubectl's words on its own last line. */
  private tail = '';
  private line = 0;

  constructor(
    private readonly splitter: Splitter,
    private readonly sink: RecordSink,
  ) {}

  push(piece: string, line: number, ends: boolean): void {
    const begins = line !== this.line;
    this.line = line;
    if (this.log) {
      this.tail = ((begins ? '' : this.tail) + piece.trimEnd()).slice(-this.log.end.length);
      if (ends && this.tail === this.log.end) this.log = undefined;
    } else if (begins && ends && piece.startsWith(LOG_START)) {
      this.log = { line, end: piece.trimEnd().replace('START', 'END') };
    } else {
      this.splitter.push(piece, line, ends);
    }
  }

  end(): void {
    this.splitter.end();
    if (this.log) this.sink.damaged(this.log.line, CUT_SHORT);
  }
}
