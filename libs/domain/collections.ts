/** The value of a filter. Several stand for any of them. */
export type OneOrMore<Value> = Value | readonly Value[];

/** Empty for a filter that was not given. */
export function listOf<Value extends string>(values: OneOrMore<Value> | undefined): readonly Value[] {
  return typeof values === 'string' ? [values] : (values ?? []);
}

/** A filter that was not given lets every value pass. */
export function admits(filter: OneOrMore<string> | undefined, value: string): boolean {
  return filter === undefined || listOf(filter).includes(value);
}

export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function* chunksOf<Item>(items: readonly Item[], size: number): Generator<Item[]> {
  for (let at = 0; at < items.length; at += size) yield items.slice(at, at + size);
}

/**
 * `{ ...base, ...more }` for a hot path. Node 20 gives a literal that begins with a spread and adds a key a hidden class
 * of its own each time, which takes ten times as long and is freed only by a full collection.
 */
export function extended<Base extends object, More extends object>(
  base: Base,
  more: More,
): Omit<Base, keyof More> & More {
  return Object.assign({}, base, more);
}
