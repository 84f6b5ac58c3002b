import { MAX_RECORD_BYTES } from '../limits.js';

export interface Problem {
  /** Its path, in a folder or an archive. */
  file?: string;
  /** Where the record begins, from 1. It is 0 if the problem is with a whole file. */
  line: number;
  message: string;
}

export interface Place {
  line: number;
  /** The length of the record's text. */
  size: number;
}

/** Takes what a splitter finds. The records between `openList` and `closeList` are that list's items. */
export interface RecordSink {
  record(value: unknown, place: Place): void;
  /** `head` holds the list's own fields that came before its items, and `whole` all of them, if they could be read. */
  openList(head: unknown): void;
  closeList(whole: unknown): void;
  /** `text` is only looked at, never shown: it may hold secrets. */
  damaged(line: number, message: string, text?: string): void;
  /** What reads the rest, if this line begins the text that kubectl prints for people. */
  splitterFor?(line: string): Splitter | undefined;
  end?(): void;
}

/** Takes a file line by line. A very long line comes in pieces, of which the last `ends` it. */
export interface Splitter {
  push(piece: string, line: number, ends: boolean): void;
  end(): void;
}

export const CUT_SHORT = 'This record is cut short. Save it again; what was already imported is not doubled.';
export const NOT_A_RECORD = 'This is not part of any record. Remove it, or save the file again.';
export const TOO_LARGE = `This record is larger than ${MAX_RECORD_BYTES / 2 ** 20} MiB, the limit for one. Remove it.`;

export function tooDeep(limit: number): string {
  return `This record is nested more than ${limit} levels deep, the limit for one. Remove it.`;
}

export function invalid(format: 'JSON' | 'YAML'): string {
  return `The record that begins here is not valid ${format}. Repair it, or save the file again.`;
}

/** The text of one record, which is dropped once it passes the limit. */
export class RecordText {
  private parts: string[] = [];
  size = 0;

  get tooLarge(): boolean {
    return this.size > MAX_RECORD_BYTES;
  }

  add(part: string): void {
    this.size += Buffer.byteLength(part);
    if (this.tooLarge) this.parts.length = 1;
    else this.parts.push(part);
  }

  toString(): string {
    return this.parts.join('');
  }
}
