import type { Labels } from '../observation.js';
import type { Candidate, NodeInfo } from './model.js';
import { fieldsOf, isFields, objectsOf, requiredOf, textOf, textsOf } from './rules.js';

/** One condition of a selector. */
export interface Expression {
  key: string;
  /** `In`, `NotIn`, `Exists`, `DoesNotExist`, `Gt` or `Lt`. Nothing meets any other. */
  operator: string;
  values: string[];
  /** It is about the node's name, not a label. */
  isField?: boolean;
}

/** All must hold. An empty one matches everything, and null, for a selector that was left out, matches nothing. */
export type Selector = readonly Expression[] | null;

/** What a Pod or a volume asks of a node: all of `always`, and all of one of the `terms`, unless those are null. */
export interface NodeSelector {
  always: Expression[];
  terms: Expression[][] | null;
}

/** An expression that a node does not meet, as the facts of an obstacle. A selector with no terms has none to give. */
export interface Unmet {
  key?: string;
  wanted?: string;
  found?: string | null;
}

type Named = Pick<NodeInfo, 'name' | 'labels'>;

const INTEGER = /^[+-]?\d{1,63}$/;

export function labelOf(labels: Labels | undefined, key: string): string | null {
  // A label may be called `constructor`.
  const value = labels?.[key];
  return typeof value === 'string' ? value : null;
}

/** Compares as 64-bit integers. What is not one is neither greater nor less. */
export function isGreater(left: string, right: string): boolean {
  if (!INTEGER.test(left) || !INTEGER.test(right)) return false;
  const [a, b] = [BigInt(left), BigInt(right)];
  return a > b && a === BigInt.asIntN(64, a) && b === BigInt.asIntN(64, b);
}

export function meets({ operator, values }: Expression, found: string | null): boolean {
  if (found === null) return operator === 'NotIn' || operator === 'DoesNotExist';
  switch (operator) {
    case 'In':
      return values.includes(found);
    case 'NotIn':
      return !values.includes(found);
    case 'Gt':
      return values.length === 1 && isGreater(found, values[0]!);
    case 'Lt':
      return values.length === 1 && isGreater(values[0]!, found);
    default:
      return operator === 'Exists';
  }
}

export function matches(selector: Selector, labels: Labels | undefined): boolean {
  return selector !== null && selector.every((expression) => meets(expression, labelOf(labels, expression.key)));
}

/** As `kubectl -l` takes it. */
export function expressionText({ key, operator, values }: Expression): string {
  const list = values.join(',');
  switch (operator) {
    case 'In':
      return values.length === 1 ? `${key}=${list}` : `${key} in (${list})`;
    case 'NotIn':
      return values.length === 1 ? `${key}!=${list}` : `${key} notin (${list})`;
    case 'Exists':
      return key;
    case 'DoesNotExist':
      return `!${key}`;
    case 'Gt':
      return `${key}>${list}`;
    case 'Lt':
      return `${key}<${list}`;
    default:
      return `${key} ${operator} (${list})`;
  }
}

/** Empty for a selector that matches everything, and `<none>` for one that matches nothing, as kubectl has it. */
export function selectorText(selector: Selector): string {
  return selector ? [...new Set(selector.map(expressionText))].join(',') : '<none>';
}

function expressionsOf(list: unknown): Expression[] {
  return objectsOf(list).map(({ key, operator, values }) => ({
    key: textOf(key),
    operator: textOf(operator),
    values: textsOf(values),
  }));
}

/** Sorted, since a store does not keep the order of an object's keys. */
function equalities(labels: unknown): Expression[] {
  const map = fieldsOf(labels);
  return Object.keys(map)
    .sort()
    .map((key) => ({ key, operator: 'In', values: [textOf(map[key])] }));
}

/** Reads `{matchLabels, matchExpressions}`. */
export function labelSelectorOf(raw: unknown): Selector {
  return isFields(raw) ? [...equalities(raw.matchLabels), ...expressionsOf(raw.matchExpressions)] : null;
}

/** Adds `matchLabelKeys`: the Pod's own values for those of the keys that it has. */
export function withOwnLabels(selector: Selector, keys: unknown, labels?: Labels): Selector {
  const more = textsOf(keys).flatMap((key) => {
    const value = labelOf(labels, key);
    return value === null ? [] : [{ key, operator: 'In', values: [value] }];
  });
  return selector && [...selector, ...more];
}

/** Reads `{nodeSelectorTerms}`. An empty term matches no node, so it is left out. */
export function nodeSelectorOf(raw: unknown): NodeSelector {
  if (!isFields(raw)) return { always: [], terms: null };
  const terms = objectsOf(raw.nodeSelectorTerms).map(({ matchExpressions, matchFields }) => [
    ...expressionsOf(matchFields).map((expression) => ({ ...expression, isField: true })),
    ...expressionsOf(matchExpressions),
  ]);
  return { always: [], terms: terms.filter((term) => term.length > 0) };
}

/** Reads a storage class's `allowedTopologies`. */
export function topologySelectorOf(raw: unknown): NodeSelector {
  const terms = objectsOf(raw).map(({ matchLabelExpressions }) =>
    expressionsOf(matchLabelExpressions).map((expression) => ({ ...expression, operator: 'In' })),
  );
  return { always: [], terms: terms.length > 0 ? terms.filter((term) => term.length > 0) : null };
}

/** A Pod's `nodeSelector` together with its required node affinity. */
export function requiredNodesOf(pod: Pick<Candidate, 'nodeSelector' | 'affinity'>): NodeSelector {
  const { terms } = nodeSelectorOf(requiredOf(pod.affinity, 'nodeAffinity'));
  return { always: equalities(pod.nodeSelector), terms };
}

function foundOn(node: Named, { key, isField }: Expression): string | null {
  return isField ? node.name : labelOf(node.labels, key);
}

export function selectsNode({ always, terms }: NodeSelector, node: Named): boolean {
  const holds = (expression: Expression): boolean => meets(expression, foundOn(node, expression));
  return always.every(holds) && (terms === null || terms.some((term) => term.every(holds)));
}

/** Empty if the node is selected. Of several terms it takes the first of those that the node misses by least. */
export function unmetBy(selector: NodeSelector, node: Named): Unmet[] {
  if (selectsNode(selector, node)) return [];
  const unmet = (expressions: Expression[]): Unmet[] =>
    expressions
      .filter((expression) => !meets(expression, foundOn(node, expression)))
      .map((expression) => ({
        key: expression.key,
        wanted: expressionText(expression),
        found: foundOn(node, expression),
      }));
  const always = unmet(selector.always);
  if (selector.terms === null) return always;
  let nearest: Unmet[] | undefined;
  for (const missed of selector.terms.map(unmet)) if (!nearest || missed.length < nearest.length) nearest = missed;
  return [...always, ...(nearest ?? [{}]).filter(({ wanted }) => !always.some((same) => same.wanted === wanted))];
}
