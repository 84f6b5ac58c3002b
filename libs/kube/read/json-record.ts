import { MAX_JSON_CONTAINERS, MAX_JSON_NESTING } from '../limits.js';
import { LIST_PATHS } from './shapes.js';
import { RecordText, TOO_LARGE, tooDeep } from './sink.js';

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const OPEN_BRACKET = 0x5b;
const CLOSE_BRACKET = 0x5d;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;
const LONGEST_LIST_FIELD = Math.max(...LIST_PATHS.map((path) => path.length));
const TOO_INTRICATE = `This record has more than ${MAX_JSON_CONTAINERS} objects and lists, the limit for one. Remove it.`;

/** One JSON object, row or string being read. It finds where that ends, and leaves the parsing to `JSON.parse`. */
export class JsonRecord {
  readonly text = new RecordText();
  /** Why `scan` last returned. */
  stop: 'more' | 'closed' | 'list' = 'more';
  private depth = 0;
  private tooDeep = false;
  private containers = 0;
  private inString = false;
  private escaped = false;
  /** The beginning of the latest string among the object's own fields, or among those of the field `outer`. */
  private field = '';
  private outer = '';

  /** `indent` is that of the line on which it begins, and `pretty` says that its brace is alone there. */
  constructor(
    readonly line: number,
    readonly indent: number,
    readonly pretty: boolean,
    private readonly mayHoldList: boolean,
  ) {}

  /** The limit that it has passed, in words. */
  get pastLimit(): string | undefined {
    if (this.text.tooLarge) return TOO_LARGE;
    if (this.tooDeep) return tooDeep(MAX_JSON_NESTING);
    return this.containers > MAX_JSON_CONTAINERS ? TOO_INTRICATE : undefined;
  }

  /** Once it has stopped at a list: what would close that, and the objects around it. */
  get closing(): string {
    return `]${'}'.repeat(this.depth - 1)}`;
  }

  /** Reads on to the object's end, the start of its list of records, or the end of the piece. Returns how far it got. */
  scan(piece: string, from: number): number {
    let at = from;
    this.stop = 'more';
    while (at < piece.length && this.stop === 'more') {
      if (this.inString) {
        at = this.skipString(piece, at);
        if (this.depth === 0 && !this.inString) this.stop = 'closed';
        continue;
      }
      const code = piece.charCodeAt(at++);
      if (code === QUOTE) {
        this.inString = true;
        if (this.depth <= 2) this.field = '';
      } else if (code === OPEN_BRACE || code === OPEN_BRACKET) {
        this.containers++;
        if (++this.depth > MAX_JSON_NESTING) this.tooDeep = true;
        if (this.mayHoldList && this.depth <= 3 && this.opensList(code) && !this.pastLimit) this.stop = 'list';
      } else if ((code === CLOSE_BRACE || code === CLOSE_BRACKET) && --this.depth === 0) {
        this.stop = 'closed';
      }
    }
    this.text.add(piece.slice(from, at));
    return at;
  }

  /** No string spans lines, so a lost quote does not turn the rest of the file inside out. */
  endLine(): void {
    this.inString = this.escaped = false;
    this.text.add('\n');
  }

  private opensList(code: number): boolean {
    if (this.depth === 2) this.outer = code === OPEN_BRACE ? this.field : '';
    return code === OPEN_BRACKET && LIST_PATHS.includes(this.depth === 2 ? this.field : `${this.outer}.${this.field}`);
  }

  private skipString(piece: string, from: number): number {
    let at = from;
    let escaped = this.escaped;
    for (; at < piece.length; at++) {
      const code = piece.charCodeAt(at);
      if (escaped) escaped = false;
      else if (code === BACKSLASH) escaped = true;
      else if (code === QUOTE) break;
    }
    this.escaped = escaped;
    if (this.mayHoldList && this.depth <= 2 && this.field.length <= LONGEST_LIST_FIELD)
      this.field += piece.slice(from, at);
    if (at === piece.length) return at;
    this.inString = false;
    return at + 1;
  }
}
