import type { Splitter } from './sink.js';

/** A list saved from the API is one line of any length. Cutting at fixed places keeps the result free of chunk borders. */
const PIECE_LENGTH = 1024 * 1024;
const BYTE_ORDER_MARK = 0xfeff;
/** CRLF, a lone CR, and the CR CR LF of output that passed through two terminals. */
const OTHER_LINE_ENDS = /\r\r?\n|\r/g;

/** Cuts text into lines for a splitter. */
export class Lines {
  /** The number of the line being read. */
  line = 1;
  private rest = '';
  private midLine = false;
  /** The CRs that ended the last chunk, whose LF may begin the next. */
  private returns = '';

  constructor(private readonly splitter: Splitter) {}

  write(chunk: string): void {
    const text = this.returns + chunk;
    this.returns = /\r*$/.exec(text.slice(-2))![0];
    this.cut(text.slice(0, text.length - this.returns.length));
  }

  end(): void {
    this.cut(this.returns);
    if (this.rest !== '') this.endLine();
    this.splitter.end();
  }

  private cut(chunk: string): void {
    const text = chunk.includes('\r') ? chunk.replace(OTHER_LINE_ENDS, '\n') : chunk;
    let start = 0;
    for (let end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', start)) {
      this.hold(text.slice(start, end));
      this.endLine();
      this.line++;
      start = end + 1;
    }
    this.hold(text.slice(start));
  }

  private hold(text: string): void {
    this.rest += text;
    while (this.rest.length > PIECE_LENGTH) {
      this.push(this.rest.slice(0, PIECE_LENGTH), false);
      this.rest = this.rest.slice(PIECE_LENGTH);
    }
  }

  private endLine(): void {
    this.push(this.rest, true);
    this.rest = '';
  }

  private push(piece: string, ends: boolean): void {
    // Files that were joined have a mark at the start of each.
    const marked = !this.midLine && piece.charCodeAt(0) === BYTE_ORDER_MARK;
    this.splitter.push(marked ? piece.slice(1) : piece, this.line, ends);
    this.midLine = !ends;
  }
}
