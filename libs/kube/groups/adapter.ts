import type { GroupLink } from '../../domain/group/observation.js';
import type { GroupCondition, GroupVersion, ObjectVersion } from '../../domain/observation.js';
import { MAX_NAME_BYTES } from '../limits.js';
import { condition } from '../slim/metadata.js';
import { podTemplate } from '../slim/placement.js';
import { boundedList, defined, fields, integer, items, scalar, text, unlessEmpty } from '../slim/values.js';

/** Kueue has the most: about ten types. */
export const MAX_CONDITIONS = 16;
export const MAX_CONDITION_BYTES = 4096;
const MAX_POD_SETS_BYTES = 48 * 1024;

export type GroupFields = Omit<GroupVersion, keyof ObjectVersion | 'type' | 'system' | 'namespace'>;

/** All that podtrail knows of one group system. Its input is untrusted; fields that come out undefined or empty are dropped. */
export interface Adapter {
  link(pod: unknown): Omit<GroupLink, 'system'> | undefined;
  fields(object: unknown, kind: string): GroupFields;
}

export function dig(value: unknown, ...path: string[]): unknown {
  for (const key of path) value = fields(value)[key];
  return value;
}

export function label(object: unknown, key: string): string | undefined {
  return scalar(dig(object, 'metadata', 'labels', key), MAX_NAME_BYTES);
}

export function annotation(object: unknown, key: string): string | undefined {
  return scalar(dig(object, 'metadata', 'annotations', key), MAX_NAME_BYTES);
}

export function named(name: string | undefined): { name: string } | undefined {
  return name === undefined ? undefined : { name };
}

export function count(value: unknown): number | undefined {
  const number = integer(value);
  return number !== undefined && number >= 0 ? number : undefined;
}

/** All of them or none, since a part would understate what the gang asks for. */
export function podSetsOf(raw: unknown, sizeOf: (podSet: unknown) => number): GroupVersion['podSets'] {
  const kept = boundedList(
    raw,
    (each) => {
      const template = unlessEmpty(defined({ ...podTemplate(dig(each, 'template')), labels: undefined }));
      return defined({ name: text(dig(each, 'name')) ?? '', count: sizeOf(each), template });
    },
    MAX_POD_SETS_BYTES,
  );
  return kept?.length === items(raw).length ? kept : undefined;
}

export function conditionsOf(raw: unknown): GroupCondition[] {
  return items(raw)
    .slice(0, MAX_CONDITIONS)
    .flatMap((each) => {
      const type = text(dig(each, 'type'));
      const found = type === undefined ? undefined : condition({ conditions: [each] }, type);
      return type && found ? [defined({ type, ...found, message: text(found.message, MAX_CONDITION_BYTES) })] : [];
    });
}

/** The newest of them, without its time, for systems that renew the time on every write. Ties go to the last. */
export function newestOf(conditions: GroupCondition[]): GroupCondition[] {
  if (conditions.length === 0) return [];
  const { at, ...newest } = conditions.reduce((a, b) => ((b.at ?? '') >= (a.at ?? '') ? b : a));
  return [newest];
}
