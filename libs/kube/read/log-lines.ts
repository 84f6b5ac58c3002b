// Lines of text that a log puts around JSON, or beside it.
import { NOT_A_FACT } from './shapes.js';

const MAX_PREFIX_LENGTH = 4096;
const HEAD_LENGTH = 200;

/** A time, perhaps after the name of the Pod that wrote the line, or after a syslog priority. */
const TIMED = /^(?:\[[\w./-]+\] |<\d+>\d? ?|\[|(?:time|ts)="?)?\d{4}-\d\d-\d\d[T ]\d\d:\d\d/;
const PLAIN_JSON = /^(?:\{\s*(?:["}]|$)|[\s"]|\[\s*(?:[[{"]|[\d.]+,))/;
const YAML_FIELD = /^(?:- |#|[a-z]\w*:\s)/;

/** Where JSON begins, or the quoted string that holds some, as logfmt has it. -1 if there is none. */
export function startOfJson(text: string): number {
  const start = /^"|"(?:H4sI|eyJ)|\[\s*(?:\{\s*)?"|\{\s*(\\*)"/.exec(text);
  if (!start?.[1]) return start?.index ?? -1;
  let quote = text.lastIndexOf('"', start.index);
  while (quote > 0 && text[quote - 1] === '\\') quote = text.lastIndexOf('"', quote - 1);
  return quote;
}

/** Whether these words can stand before a record. A quoted key in them shows the middle of one that was cut. */
export function mayPrecedeRecord(prefix: string): boolean {
  // Labels, such as Loki's, may have any words in them.
  return !/\\?":/.test(prefix) && !NOT_A_FACT.test(prefix.slice(-HEAD_LENGTH).replace(/\S+="[^"]*"/g, ''));
}

/** A list that is one record: a time or a tag and then the content, or pairs of a field and its value. */
export const isRow = (line: string): boolean => /^\[\s*(?:[\d"]|\{\s*"(?:field|key)")/.test(line);

/** Whether a whole line is a log's: it begins with a time, or has words and then JSON. */
export function isLogLine(line: string): boolean {
  if (PLAIN_JSON.test(line) || YAML_FIELD.test(line.slice(0, HEAD_LENGTH))) return false;
  // A record that only begins on this line is left to the splitter.
  if (TIMED.test(line.slice(0, HEAD_LENGTH))) return !line.endsWith(' {');
  const start = startOfJson(line.slice(0, MAX_PREFIX_LENGTH));
  const prefix = line.slice(0, Math.max(0, start));
  return /[\s=]$/.test(prefix) && mayPrecedeRecord(prefix) && (line[start] === '"' || line.trimEnd().endsWith('}'));
}
