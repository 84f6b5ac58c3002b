import { gunzipSync } from 'node:zlib';
import { PodtrailError } from '../../domain/errors.js';
import { parseJson } from '../../domain/text.js';
import { MAX_RECORD_BYTES } from '../limits.js';
import { EXPANDS_TOO_FAR, isGzip, type Expansion } from './bytes.js';
import { BASE64_GZIP } from './chatter.js';
import { JsonRecord } from './json-record.js';
import { mayPrecedeRecord, startOfJson } from './log-lines.js';
import { seemsKnown } from './shapes.js';
import { invalid, TOO_LARGE } from './sink.js';

/** How `{"`, and a `{` alone on its line, begin in base64. */
const BASE64_JSON = /^e(?:y[IJ]|wo|w0K)/;
const CUT_IN_THE_LOG =
  "The record in this log line is cut short. Raise the log's limit on the length of a line, or export it again.";

function unpack(bytes: Buffer, expansion: Expansion): Buffer {
  if (!isGzip(bytes)) return bytes;
  if (expansion.excessive) throw new PodtrailError('TOO_LARGE', EXPANDS_TOO_FAR);
  try {
    const unpacked = gunzipSync(bytes, { maxOutputLength: MAX_RECORD_BYTES });
    expansion.unpacked += unpacked.length;
    return unpacked;
  } catch (cause) {
    if (!(cause instanceof RangeError)) {
      throw new PodtrailError('BAD_INPUT', 'The gzip data in this record is damaged. Export it again.', { cause });
    }
    expansion.unpacked += MAX_RECORD_BYTES;
    throw new PodtrailError('TOO_LARGE', TOO_LARGE, { cause });
  }
}

/** The text in base64 of JSON, which may be gzipped. Any other string is its own text. */
export function decoded(payload: string, expansion: Expansion): string {
  const encoded = payload.startsWith(BASE64_GZIP) || BASE64_JSON.test(payload);
  return encoded ? unpack(Buffer.from(payload, 'base64'), expansion).toString() : payload;
}

/** `before` is the text between it and the piece before, on its own line. */
export type Piece = { value: unknown; before: string; fault?: undefined } | { fault: string };

/** A new line begins at the margin. What is indented, or closes a bracket, goes on with a pretty-printed record. */
function endOfLine(text: string, from: number): number {
  const end = /\n(?=[^\s}\]])/g;
  end.lastIndex = from;
  return end.exec(text)?.index ?? text.length;
}

function* jsonInLine(line: string): Generator<Piece> {
  for (let rest = line, start = startOfJson(rest); start >= 0; start = startOfJson(rest)) {
    const before = rest.slice(0, start);
    if (!mayPrecedeRecord(before)) return;
    rest = rest.slice(start);
    const record = new JsonRecord(0, 0, false, false);
    const length = record.scan(rest, 0);
    const value = record.pastLimit ? undefined : parseJson(rest.slice(0, length));
    if (value === undefined) {
      if (seemsKnown(rest))
        yield { fault: record.pastLimit ?? (record.stop === 'closed' ? invalid('JSON') : CUT_IN_THE_LOG) };
      return;
    }
    yield { value, before };
    rest = rest.slice(length);
  }
}

/** The JSON in a text, whatever words stand around it. It never looks inside a record that is damaged. */
export function* jsonIn(text: string): Generator<Piece> {
  for (let from = 0, to: number; from < text.length; from = to + 1) {
    to = endOfLine(text, from);
    yield* jsonInLine(text.slice(from, to));
  }
}
