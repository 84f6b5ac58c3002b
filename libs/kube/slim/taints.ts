import { fields, integer, isRaw, scalar, text } from './values.js';

const part = (mark: string, found: string | undefined): string => (found === undefined ? '' : mark + found);

function spell(item: unknown, sign: string, noValue?: ''): string {
  const { key, value, effect } = fields(item);
  return part('', text(key)) + part(sign, scalar(value) ?? noValue) + part(':', text(effect));
}

/** As `key=value:effect`. */
export function taint(item: unknown): string | undefined {
  return spell(item, '=') || undefined;
}

/** As `key=value:effect/seconds`, with `<` or `>` for a numeric operator. One that tolerates everything is "". */
export function toleration(item: unknown): string | undefined {
  if (!isRaw(item)) return undefined;
  const seconds = integer(item.tolerationSeconds);
  // Without `Exists`, a toleration that gives no value is for the empty value only.
  const noValue = item.operator !== 'Exists' && item.key ? '' : undefined;
  const rule = spell(item, item.operator === 'Gt' ? '>' : item.operator === 'Lt' ? '<' : '=', noValue);
  return seconds === undefined ? rule : `${rule}/${seconds}`;
}
