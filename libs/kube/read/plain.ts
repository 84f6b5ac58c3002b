// Log stores have several ways to spell an object. These give the plain one.
import { parseJson } from '../../domain/text.js';
import { MAX_WRAPPER_DEPTH } from '../limits.js';
import { fields, isRaw, items, type Raw } from '../slim/values.js';

const TYPED_VALUE = /^(string|bool|int|double|bytes|array|kvlist)(?:V|_v)alue$/;
const MAX_PAIR_FIELDS = 3;

/** The type and the content of an OpenTelemetry value, such as `{"intValue": "3"}`. */
function typed(value: Raw): [type: string, content: unknown] | undefined {
  const keys = Object.keys(value);
  const type = keys.length === 1 ? TYPED_VALUE.exec(keys[0]!)?.[1] : undefined;
  return type === undefined ? undefined : [type, value[keys[0]!]];
}

/** A whole object's levels come on top of those around it, and `managedFields` has the most. */
function untyped(value: unknown, room = 2 * MAX_WRAPPER_DEPTH): unknown {
  const [type, content] = (room > 0 && typed(fields(value))) || [];
  const values = items(fields(content).values);
  if (type === 'array') return values.map((item) => untyped(item, room - 1));
  if (type === 'kvlist')
    return Object.fromEntries(values.map(fields).map(({ key, value: own }) => [keyOf(key), untyped(own, room - 1)]));
  return type === 'int' && Number.isSafeInteger(Number(keyOf(content))) ? Number(content) : (content ?? null);
}

const keyOf = (key: unknown): string => (typeof key === 'string' || typeof key === 'number' ? `${key}` : '?');

/** `[{"key": "a", "value": 1}]`, unless a key comes twice. */
function fromPairs(list: readonly unknown[]): Raw | undefined {
  const pairs = new Map<string, unknown>();
  for (const pair of list) {
    if (!isRaw(pair) || Object.keys(pair).length > MAX_PAIR_FIELDS) return undefined;
    const key = pair.key ?? pair.field ?? pair.name ?? pair.Key ?? pair.Name;
    if (typeof key !== 'string' || pairs.has(key) || !('value' in pair || 'Value' in pair)) return undefined;
    const value = pair.value ?? pair.Value;
    pairs.set(key, isRaw(value) && typed(value) ? untyped(value) : value);
  }
  return pairs.size > 0 ? Object.fromEntries(pairs) : undefined;
}

/** A table whose rows are lists, with the names of its columns beside them. */
function fromTable(table: Raw): Raw | undefined {
  const names = items(table.columns ?? table.fields).map((column) => fields(column).name ?? column);
  const field = ['rows', 'values', 'datarows'].find((name) => Array.isArray(items(table[name])[0]));
  if (!field || names.length === 0 || names.some((name) => typeof name !== 'string')) return undefined;
  const named = (row: unknown): Raw =>
    Object.fromEntries(items(row).map((cell, index) => [keyOf(names[index]), cell] as const));
  return { ...table, [field]: items(table[field]).map(named) };
}

const EVENT_FIELDS = new Map(
  [
    ...['apiVersion', 'involvedObject', 'resourceVersion', 'creationTimestamp', 'firstTimestamp', 'lastTimestamp'],
    ...['eventTime', 'lastObservedTime', 'reportingComponent', 'reportingInstance'],
  ].map((field) => [field.toLowerCase(), field]),
);

/** An Event as a log sink writes it to BigQuery, with its fields' names in small letters. */
function recased(record: Raw, nested = false): Raw {
  return Object.fromEntries(
    Object.entries(record).map(([key, value]) => [
      EVENT_FIELDS.get(key) ?? key,
      isRaw(value) && !nested ? recased(value, true) : key === 'count' && value ? Number(value) : value,
    ]),
  );
}

/** The value as JSON would usually have it. Of most, only the top level is rewritten. */
export function plain(value: unknown): unknown {
  if (Array.isArray(value)) return fromPairs(value) ?? value;
  if (!isRaw(value)) return value;
  if (isRaw(value.involvedobject)) return recased(value);
  return typed(value) ? untyped(value) : (fromTable(value) ?? value);
}

const SUBJECT_COLUMN = /(?:^|\.)(?=(?:involvedObject|regarding)(?:\.name)?$)/;
const MAX_COLUMN_JSON = 16 * 1024;

/**
 * An Event whose fields have become columns, such as `involvedObject.name`. No other kind is put together like this: a
 * query may have left out any column, and a Pod without its `nodeName` would pass for one that waits.
 */
export function eventInColumns(row: Raw): Raw | undefined {
  const subject = Object.keys(row).find((key) => SUBJECT_COLUMN.test(key));
  if (subject === undefined) return undefined;
  const start = SUBJECT_COLUMN.exec(subject)!;
  const prefix = subject.slice(0, start.index + start[0].length);
  const event = new Map<string, unknown>();
  for (const [key, cell] of Object.entries(row)) {
    const [field = '', inner, deeper] = key.startsWith(prefix) ? key.slice(prefix.length).split('.', 3) : [];
    if (!field || deeper !== undefined) continue;
    // Elasticsearch gives each field as a list.
    const value: unknown = Array.isArray(cell) && cell.length === 1 ? cell[0] : cell;
    const isJson = typeof value === 'string' && value.startsWith('{') && value.length <= MAX_COLUMN_JSON;
    if (inner === undefined) event.set(field, (isJson && parseJson(value)) || value);
    else if (Object.keys(fields(event.get(field))).length < MAX_WRAPPER_DEPTH)
      event.set(field, { ...fields(event.get(field)), [inner]: value });
  }
  // VictoriaLogs renames the message.
  return { message: prefix ? undefined : row._msg, ...Object.fromEntries(event) };
}
