// How the sentences of an explanation name amounts, topologies and taints.
import { amount, clipped, isBytes, listed } from '../story/words.js';

const MEBIBYTE = 1024 ** 2;

export const distinct = <Item>(items: Iterable<Item | null | undefined>): Item[] =>
  [...new Set(items)].filter((item) => item !== null && item !== undefined);

/** "a, b and c", cut to a length that a sentence can bear. */
export const allOf = (items: readonly string[]): string => listed(items.map(clipped)).text;

/** To an amount that `exactly` can write. */
export function rounded(resource: string, value: number, round: (value: number) => number): number {
  if (isBytes(resource)) return round(value / MEBIBYTE) * MEBIBYTE;
  // Cores are fractions, and their sums are a little off.
  return resource === 'cpu' ? Math.round(value * 1000) / 1000 : value;
}

/** "500m cpu". It is never rounded, so that it can be copied into a manifest, and two that differ never look the same. */
export function exactly(resource: string, value: number): string {
  if (resource === 'pods') return `${value} Pod slot${value === 1 ? '' : 's'}`;
  const whole = !isBytes(resource) || value % (1024 * MEBIBYTE) === 0 || value < MEBIBYTE;
  const size = whole
    ? amount(resource, rounded(resource, value, Number))
    : `${Number((value / MEBIBYTE).toFixed(1))}Mi`;
  return `${size} ${resource}`;
}

/** What a person calls one domain of a topology: "zone" for `topology.kubernetes.io/zone`. */
export function domainWord(key = ''): string | undefined {
  const word = /(?:^|\/)(zone|region|hostname|rack)$/.exec(key)?.[1];
  return word === 'hostname' ? 'node' : word;
}

/** "zone eu-1c", or "pool=a". */
export function domainName(key: string, value: string): string {
  const word = domainWord(key);
  return word ? `${word} ${value}` : `${key}=${value}`;
}

/** "zones", or the label's key. */
export function domainsName(key = ''): string {
  const word = domainWord(key);
  return word ? `${word}s` : key;
}
