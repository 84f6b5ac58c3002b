/** By code unit, which is the same on every machine; `localeCompare` is not. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** resourceVersions are decimal integers that can pass 2^53. Compare only those of one resource in one cluster. */
export function compareVersions(a: string, b: string): number {
  return a.length - b.length || compareText(a, b);
}

/** Text by which to compare two values, whatever the order of their keys. */
export function orderedJson(value: unknown): string {
  return JSON.stringify(value ?? null, (_key, inner: unknown) =>
    typeof inner === 'object' && inner !== null && !Array.isArray(inner)
      ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => compareText(a, b)))
      : inner,
  );
}
