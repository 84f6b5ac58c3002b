import { parseSelector } from '../domain/selector.js';
import type { Select } from '../db/select.js';

function conditionsOf(qb: Select, labels: string, requirements: ReturnType<typeof parseSelector>): string[] {
  return requirements.map(({ key, values, negated }) => {
    const value = `${labels} ->> ${qb.bind(key)}`;
    const holds = values ? `${value} = ANY(${qb.bind(values, 'text[]')})` : `${value} IS NOT NULL`;
    return negated ? `(${holds}) IS NOT TRUE` : holds;
  });
}

/** Adds a label selector on `labels`, a jsonb expression. Null counts as no labels. */
export function selectLabels(qb: Select, labels: string, selector: string | undefined, parameter?: string): void {
  for (const condition of conditionsOf(qb, labels, parseSelector(selector ?? '', parameter))) qb.andWhere(condition);
}

/** The conditions of a selector but for its negations. */
export function labelsWanted(qb: Select, labels: string, selector: string, parameter: string): string[] {
  const wanted = parseSelector(selector, parameter).filter(({ negated }) => !negated);
  return conditionsOf(qb, labels, wanted);
}

/** Keeps all that is not known to match: no selector can say that of one with several parts, or of null. */
export function selectOutside(qb: Select, labels: string, selector: string | undefined, parameter: string): void {
  if (selector === undefined) return;
  const inside = [`${labels} IS NOT NULL`, ...conditionsOf(qb, labels, parseSelector(selector, parameter))];
  qb.andWhere(`(${inside.join(' AND ')}) IS NOT TRUE`);
}
