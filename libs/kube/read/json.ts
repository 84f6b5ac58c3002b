import { parseJson } from '../../domain/text.js';
import { MAX_JSON_NESTING } from '../limits.js';
import { fields } from '../slim/values.js';
import { JsonRecord } from './json-record.js';
import { CUT_SHORT, invalid, NOT_A_RECORD, type RecordSink, type Splitter } from './sink.js';
import { BASE64_GZIP, indentOf, isChatter, logPrefixLength } from './chatter.js';
import { isLogLine, isRow } from './log-lines.js';

/** A shorter line cannot pass any limit, so it may go straight to `JSON.parse`. */
const SHORT_LINE = 2 * MAX_JSON_NESTING;
const FIELD = /^"[^"]*"\s*:/;
const FIELD_LENGTH = 400;
const SEPARATORS = new Set([' ', '\t', ',']);

interface OpenList {
  line: number;
  indent: number;
  /** The object that holds the list, unless it is a bare array. */
  holder?: JsonRecord;
  /** Its items may be lists themselves, as the rows of a query's result are. */
  mayHaveRows: boolean;
  /** The indent of its latest item. */
  itemIndent?: number;
  /** The line of a problem that would explain a missing end: one since its latest good item, or on its first line. */
  blamed?: number;
}

/**
 * Splits JSON into records: objects one after another, compact or pretty-printed, and the items of a list one at a
 * time. Brackets decide where a record ends. After damage, indentation shows where the next one begins.
 */
export class JsonSplitter implements Splitter {
  private record?: JsonRecord;
  private list?: OpenList;
  /** The holder of a list whose items have all been read. */
  private holder?: JsonRecord;
  /** A record that closed further right than it opened. What follows shows whether it lost a line. */
  private doubtful?: JsonRecord;
  /** After damage, lines are skipped until a record begins at this indent or less. */
  private resumeAt?: number;
  private skipsRestOfLine = false;
  /** The current record has fields that are not indented, so indentation says nothing about it. */
  private flat = false;
  private line = 0;
  private indent = 0;

  constructor(private readonly sink: RecordSink) {}

  push(piece: string, line: number, ends: boolean): void {
    let at = 0;
    if (line !== this.line) {
      this.line = line;
      this.indent = indentOf(piece);
      this.skipsRestOfLine = this.beginLine(piece, ends);
      if (!this.record && !this.list) at = logPrefixLength(piece);
    }
    while (at < piece.length && !this.skipsRestOfLine) {
      at = this.record ? this.inRecord(this.record, piece, at) : this.betweenRecords(piece, at);
    }
    if (ends) this.record?.endLine();
  }

  end(): void {
    this.settleDoubt();
    this.abandonRecord();
    this.abandonList();
  }

  /** Returns true if that is all there is to do with the line. */
  private beginLine(piece: string, ends: boolean): boolean {
    const first = piece[this.indent];
    if (first === undefined) return ends;
    if (ends && !this.record && !this.list && !this.doubtful && isLogLine(piece)) {
      this.resumeAt = undefined;
      this.sink.record(piece, { line: this.line, size: piece.length });
      return true;
    }
    // A warning on standard error can land anywhere in a terminal's copy.
    if (this.indent === 0 && first !== '{' && first !== '"' && isChatter(piece)) return true;
    if (this.record && first === '"' && this.indent <= this.record.indent) this.flat = true;
    if (first === '{') this.resynchronise();
    if (this.resumeAt !== undefined) {
      const resumes = (first === '{' || (first === ']' && !!this.list)) && this.indent <= this.resumeAt;
      if (!resumes) return true;
      this.resumeAt = undefined;
    }
    if (this.record || this.list || this.doubtful || !ends) return false;
    const value = piece.startsWith(BASE64_GZIP)
      ? piece
      : piece.length < SHORT_LINE && (first === '{' ? piece.endsWith('}') : isRow(piece)) && parseJson(piece);
    if (value) this.sink.record(value, { line: this.line, size: piece.length });
    return !!value;
  }

  /** A brace no further right than an unfinished record began starts a new one. */
  private resynchronise(): void {
    const { record, list, indent } = this;
    if (record && (this.flat || indent > record.indent)) return;
    this.abandonRecord();
    if (list && indent <= list.indent && (record?.line === list.line || indent < (list.itemIndent ?? 0))) {
      this.settleDoubt();
      this.abandonList();
    }
  }

  private inRecord(record: JsonRecord, piece: string, from: number): number {
    const at = record.scan(piece, from);
    if (record.stop === 'more') return at;
    this.record = undefined;
    if (record.stop === 'list') {
      const head = parseJson(`${record.text.toString()}${record.closing}`);
      const mayHaveRows = !('items' in fields(head));
      this.list = { line: this.line, indent: record.indent, holder: record, mayHaveRows };
      this.holder = record;
      this.sink.openList(head);
    } else if (record.pretty && this.indent > record.indent && at === this.indent + 1) {
      this.doubtful = record;
    } else {
      this.finish(record);
    }
    return at;
  }

  private betweenRecords(piece: string, at: number): number {
    const char = piece.charAt(at);
    if (SEPARATORS.has(char)) return at + 1;
    const { list } = this;
    const begins = char === '{' || (char === '[' && !!list?.mayHaveRows) || this.beginsLine(piece, at);
    if (!begins && char !== (list ? ']' : '[')) return this.stray(piece, at);
    this.settleDoubt();
    if (begins) {
      const pretty = at === this.indent && piece.length === at + 1;
      this.record = new JsonRecord(this.line, this.indent, pretty, !list);
      this.flat = false;
      if (list) list.itemIndent = this.indent;
      return at;
    }
    this.list = list ? undefined : { line: this.line, indent: this.indent, mayHaveRows: true };
    if (!list) this.sink.openList(undefined);
    else if (!list.holder) this.sink.closeList([]);
    this.record = list?.holder;
    // The holder reads its own closing bracket.
    return this.record ? at : at + 1;
  }

  /** A log's line as a JSON string: any in a log's own list, and elsewhere one that holds an object. */
  private beginsLine(piece: string, at: number): boolean {
    if (piece[at] !== '"') return false;
    const { holder, mayHaveRows } = this.list ?? {};
    return piece[at + 1] === '{' || (!!holder && !!mayHaveRows && !FIELD.test(piece.slice(at, at + FIELD_LENGTH)));
  }

  private stray(piece: string, at: number): number {
    const { doubtful, list } = this;
    this.doubtful = undefined;
    this.blame(doubtful?.line ?? this.line, doubtful ? invalid('JSON') : NOT_A_RECORD, piece);
    if (doubtful) {
      this.resumeAt = doubtful.indent;
    } else if (list?.line === this.line) {
      // On the one line of a compact list, the items after a `null` are still good.
      const next = piece.slice(at).search(/[{\]]/);
      return next < 0 ? piece.length : at + next;
    } else if (at === this.indent && at > 0 && piece[at] === '"') {
      // A field by itself: its record has lost its first line, and the rest of it is no news.
      this.resumeAt = list?.itemIndent ?? at - 1;
    }
    this.skipsRestOfLine = true;
    return piece.length;
  }

  private finish(record: JsonRecord): void {
    const text = record.text.toString();
    const fault = record.pastLimit;
    const value = fault ? undefined : parseJson(text);
    if (value === undefined) {
      this.blame(record.line, fault ?? invalid('JSON'), text);
      if (record.pretty) this.resumeAt = record.indent;
      // The rest of a damaged line is more of the same damage.
      this.skipsRestOfLine = !this.list && !fault;
    }
    if (record === this.holder) {
      this.holder = undefined;
      this.sink.closeList(value);
    } else if (value !== undefined) {
      if (this.list && this.list.blamed !== this.list.line) this.list.blamed = undefined;
      this.sink.record(value, { line: record.line, size: text.length });
    }
  }

  private settleDoubt(): void {
    if (this.doubtful) this.finish(this.doubtful);
    this.doubtful = undefined;
  }

  private abandonRecord(): void {
    const { record } = this;
    if (!record) return;
    this.record = undefined;
    this.blame(record.line, record.pastLimit ?? CUT_SHORT, record.text.toString());
    if (record !== this.holder) return;
    this.holder = undefined;
    this.sink.closeList(undefined);
  }

  private abandonList(): void {
    if (!this.list) return;
    if (!this.list.blamed) this.sink.damaged(this.line, 'The list is cut short here. Save it again.');
    this.list = this.holder = undefined;
    this.sink.closeList(undefined);
  }

  private blame(line: number, message: string, text: string): void {
    if (this.list) this.list.blamed = line;
    this.sink.damaged(line, message, text);
  }
}
