// Affinity, spread and selectors are recorded as they came, and a file may hold any value in any of their fields.

export type Fields = Readonly<Record<string, unknown>>;

const NO_FIELDS: Fields = {};

export const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function fieldsOf(value: unknown): Fields {
  return isFields(value) ? value : NO_FIELDS;
}

export function objectsOf(list: unknown): Fields[] {
  return Array.isArray(list) ? list.map(fieldsOf) : [];
}

/** Hand-written YAML may leave a number or a boolean unquoted. */
export function textOf(value: unknown): string {
  return typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean' ? String(value) : '';
}

export function textsOf(list: unknown): string[] {
  return Array.isArray(list) ? list.map(textOf) : [];
}

/** The part of a Pod's `affinity` that filters. The rest only ranks the nodes that are left. */
export function requiredOf(affinity: unknown, kind: 'nodeAffinity' | 'podAffinity' | 'podAntiAffinity'): unknown {
  return fieldsOf(fieldsOf(affinity)[kind])[REQUIRED];
}
