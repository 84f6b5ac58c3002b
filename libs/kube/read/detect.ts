import { JsonSplitter } from './json.js';
import { NOT_A_RECORD, type RecordSink, type Splitter } from './sink.js';
import { BASE64_GZIP, isChatter, logPrefixLength, NO_RESOURCES } from './chatter.js';
import { isLogLine, isRow } from './log-lines.js';
import { YamlSplitter } from './yaml.js';

const JSON_START = /^\s*(?:"?\{|\[\s*(?:[{[\]]|$))/;
const YAML_START = /^(?:---|\s*-(?: |$)|\s*[a-z]\w*:(?:\s|$))/;

/** Lets the first line that is JSON or YAML choose the splitter for the rest. */
export class DetectingSplitter implements Splitter {
  private chosen?: Splitter;
  private line = 0;
  /** The first line of a terminal's own text, and whether kubectl said that there was nothing to print. */
  private chatterAt?: number;
  private saidEmpty = false;
  private hasLogLines = false;

  constructor(private readonly sink: RecordSink) {}

  push(piece: string, line: number, ends: boolean): void {
    if (!this.chosen && line !== this.line) this.chosen = this.choose(piece, line, ends);
    this.line = line;
    this.chosen?.push(piece, line, ends);
  }

  end(): void {
    if (this.chosen) this.chosen.end();
    // A command that failed must not pass for an empty cluster.
    else if (this.chatterAt && !this.saidEmpty && !this.hasLogLines) this.sink.damaged(this.chatterAt, NOT_A_RECORD);
    this.sink.end?.();
  }

  private choose(piece: string, line: number, ends: boolean): Splitter | undefined {
    if (piece.trim() === '') return undefined;
    const printed = this.sink.splitterFor?.(piece);
    if (printed) return printed;
    if (ends && isLogLine(piece)) {
      if (piece.includes('{') && !isChatter(piece)) return new JsonSplitter(this.sink);
      // It may be a terminal's, with YAML to follow.
      this.hasLogLines = true;
      this.sink.record(piece, { line, size: piece.length });
      return undefined;
    }
    if (isChatter(piece)) {
      this.chatterAt ??= line;
      this.saidEmpty ||= piece.startsWith(NO_RESOURCES);
      return undefined;
    }
    if (JSON_START.test(piece) || isRow(piece) || piece.startsWith(BASE64_GZIP) || logPrefixLength(piece) > 0) {
      return new JsonSplitter(this.sink);
    }
    if (YAML_START.test(piece)) return new YamlSplitter(this.sink);
    this.sink.damaged(line, NOT_A_RECORD, piece);
    return undefined;
  }
}
