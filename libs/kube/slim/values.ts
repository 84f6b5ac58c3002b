import { storableText } from '../../domain/text.js';
import type { Json, Labels } from '../../domain/observation.js';
import {
  MAX_COLLECTION_BYTES,
  MAX_NAME_BYTES,
  MAX_RULES_BYTES,
  MAX_RULES_NESTING,
  MAX_VALUE_BYTES,
} from '../limits.js';

// Readers for values of unknown type. Each gives a bounded, storable value, or undefined for a missing or empty one.

/** An object that should be a `T`. The compiler checks the names of its fields; a file may hold any value in them. */
export type Raw<T = Record<string, unknown>> = { readonly [Key in keyof T]?: unknown };

const NO_FIELDS: Raw = Object.freeze({});
const NO_ITEMS: readonly unknown[] = Object.freeze([]);
/** Anything that takes more than one byte in JSON. */
const COSTLY = /[^ !#-[\]-~]/;

export function isRaw(value: unknown): value is Raw {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function fields<T = Record<string, unknown>>(value: unknown): Raw<NoInfer<T>> {
  return isRaw(value) ? value : NO_FIELDS;
}

export function items(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : NO_ITEMS;
}

function jsonBytes(value: string): number {
  return COSTLY.test(value) ? Buffer.byteLength(JSON.stringify(value)) - 2 : value.length;
}

export function text(value: unknown, maxBytes = MAX_NAME_BYTES): string | undefined {
  if (typeof value !== 'string' || value === '') return undefined;
  if (value.length <= maxBytes && !COSTLY.test(value)) return value;
  let kept = storableText(value.slice(0, maxBytes));
  for (let bytes = jsonBytes(kept); bytes > maxBytes; bytes = jsonBytes(kept)) {
    kept = kept.slice(0, Math.floor((kept.length * maxBytes) / bytes) - 1).toWellFormed();
  }
  return kept;
}

/** Like `text`, for a place where hand-written YAML leaves a number or a boolean unquoted. */
export function scalar(value: unknown, maxBytes = MAX_VALUE_BYTES): string | undefined {
  return typeof value === 'number' || typeof value === 'boolean' ? String(value) : text(value, maxBytes);
}

export function unless(usual: string, value: unknown): string | undefined {
  return value === usual ? undefined : text(value);
}

/** Every whole number that podtrail keeps is an int32 in practice, and must fit a column of that type. */
export function integer(value: unknown): number | undefined {
  // Some log pipelines turn every number into text.
  const number = typeof value === 'string' && /^-?\d{1,10}$/.test(value) ? Number(value) : value;
  return typeof number === 'number' && (number | 0) === number ? number | 0 : undefined;
}

export function flag(holds: boolean): true | undefined {
  return holds || undefined;
}

/** A copy without the keys whose value is undefined. */
export function defined<T extends object>(value: T): T {
  const kept: Partial<T> = {};
  for (const key in value) if (value[key] !== undefined) kept[key] = value[key];
  // V8 turns an object that is given many keys one by one into a hash table. A copy of it is compact again.
  return { ...kept } as T;
}

export function unlessEmpty<T extends object>(value: T): T | undefined {
  for (const _ in value) return value;
  return undefined;
}

function put<T>(map: Record<string, T>, key: string, value: T): void {
  // Assigning to this one key would set the prototype and lose the value.
  if (key !== '__proto__') map[key] = value;
  else Object.defineProperty(map, key, { value, enumerable: true, writable: true, configurable: true });
}

const NUMBER_BYTES = 24;
const PUNCTUATION_BYTES = 6;

/** The entries that fit in `maxBytes`, less those whose value is undefined. */
export function boundedMap<T extends string | number>(
  entries: Iterable<readonly [string, T | undefined]>,
  maxBytes = MAX_COLLECTION_BYTES,
): Record<string, T> | undefined {
  let map: Record<string, T> | undefined;
  let room = maxBytes;
  for (const [rawKey, value] of entries) {
    const key = text(rawKey);
    if (key === undefined || value === undefined) continue;
    room -= jsonBytes(key) + (typeof value === 'string' ? jsonBytes(value) : NUMBER_BYTES) + PUNCTUATION_BYTES;
    if (room < 0) break;
    put((map ??= {}), key, value);
  }
  return map;
}

export function labels(value: unknown, maxBytes?: number): Labels | undefined {
  if (!isRaw(value)) return undefined;
  return boundedMap(
    Object.keys(value).map((key) => [key, scalar(value[key]) ?? ''] as const),
    maxBytes,
  );
}

/** What `read` makes of each item, as far as that fits. */
export function boundedList<T extends string | object>(
  value: unknown,
  read: (item: unknown) => T | undefined,
  maxBytes = MAX_COLLECTION_BYTES,
): T[] | undefined {
  let list: T[] | undefined;
  let room = maxBytes;
  for (const item of items(value)) {
    const kept = read(item);
    if (kept === undefined) continue;
    room -= (typeof kept === 'string' ? jsonBytes(kept) : Buffer.byteLength(JSON.stringify(kept))) + PUNCTUATION_BYTES;
    if (room < 0) break;
    (list ??= []).push(kept);
  }
  return list;
}

/** A copy of scheduling rules. Empty objects inside stay, since an empty selector matches everything. */
export function rules(value: unknown): Json | undefined {
  let room = MAX_RULES_BYTES;
  const copy = (node: unknown, depth: number): Json | undefined => {
    room -= PUNCTUATION_BYTES;
    if (typeof node === 'string') {
      const kept = text(node, MAX_VALUE_BYTES) ?? '';
      room -= jsonBytes(kept);
      return kept;
    }
    if (typeof node === 'boolean') return node;
    if (typeof node === 'number') return integer(node);
    if (typeof node !== 'object' || node === null || depth > MAX_RULES_NESTING) return undefined;
    const list: Json[] = [];
    const map: Record<string, Json> = {};
    for (const [rawKey, child] of Object.entries(node)) {
      if (room < 0) break;
      const key = text(rawKey) ?? '';
      room -= jsonBytes(key) + PUNCTUATION_BYTES;
      const kept = copy(child, depth + 1);
      if (kept === undefined) continue;
      if (Array.isArray(node)) list.push(kept);
      else put(map, key, kept);
    }
    return Array.isArray(node) ? list : map;
  };
  const kept = typeof value === 'object' ? copy(value, 0) : undefined;
  return kept && typeof kept === 'object' ? unlessEmpty(kept) : undefined;
}
