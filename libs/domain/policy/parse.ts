// A policy that was misread would pass what it should not, so whatever is not understood is refused.
import { PodtrailError } from '../errors.js';
import { expressionText } from '../replay/selectors.js';
import { parseSelector } from '../selector.js';
import { editDistance } from '../edit-distance.js';
import { type Policy, POLICY_RULES, type PolicyRule } from './model.js';

export const MAX_POLICY_BYTES = 256 * 1024;
export const MAX_POLICIES = 50;
export const MAX_RULES = 16;
export const MAX_NAMESPACES = 200;

export const NAMESPACE = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;
const NAME = /^[a-z0-9]([-a-z0-9.]{0,61}[a-z0-9])?$/;
const PLAIN_WORD = /^[^\s!=(),]*$/;
const OPERATORS = ['In', 'NotIn', 'Exists', 'DoesNotExist'];

type Fields = Record<string, unknown>;

const refusal = (message: string): PodtrailError => new PodtrailError('BAD_INPUT', message);
export const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function shown(value: unknown): string {
  if (value === undefined || value === null) return value === null ? 'empty' : 'missing';
  // An alias can make a value hold itself.
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'a map';
  return JSON.stringify(value).slice(0, 80);
}

/** The nearest right word, if one is near, and else all of them. */
export function advice(word: string, known: readonly string[]): string {
  const asked = word.slice(0, 100).toLowerCase();
  const [best] = known
    .map((name) => ({ name, edits: editDistance(asked, name.toLowerCase()) }))
    .sort((a, b) => a.edits - b.edits);
  return best!.edits <= best!.name.length / 2 ? `Did you mean "${best!.name}"?` : `Use one of: ${known.join(', ')}.`;
}

function fieldsAt(place: string, value: unknown, known: readonly string[], noun = 'key'): Fields {
  if (!isFields(value)) throw refusal(`${place} is ${shown(value)}. Give a map, with keys among: ${known.join(', ')}.`);
  const odd = Object.keys(value).find((key) => !known.includes(key));
  if (odd !== undefined) throw refusal(`${place} has the unknown ${noun} ${shown(odd)}. ${advice(odd, known)}`);
  return value;
}

function listAt(place: string, value: unknown, most: number, example: string): unknown[] {
  if (!Array.isArray(value)) throw refusal(`${place} is ${shown(value)}. Give a list, such as ${example}.`);
  if (value.length > most) throw new PodtrailError('TOO_LARGE', `${place} has more than ${most} items. Split it.`);
  return value;
}

function namespacesAt(place: string, value: unknown, example: string): string[] {
  const names = listAt(place, value, MAX_NAMESPACES, example).map((name) => {
    if (typeof name === 'string' && NAMESPACE.test(name)) return name;
    const remedy = typeof name === 'string' ? 'Name each namespace in full, in lower case.' : 'Write it in quotes.';
    throw refusal(`${place} has ${shown(name)}, which is not a namespace's name. ${remedy}`);
  });
  return [...new Set(names)];
}

function wordAt(place: string, value: unknown): string {
  if (typeof value === 'string' && PLAIN_WORD.test(value)) return value;
  throw refusal(`${place} has ${shown(value)}, which is not a label's key or value. Write a plain word, in quotes.`);
}

function expressionAt(place: string, value: unknown): string {
  const { key, operator, values = [] } = fieldsAt(place, value, ['key', 'operator', 'values']);
  if (typeof operator !== 'string' || !OPERATORS.includes(operator))
    throw refusal(`${place}.operator is ${shown(operator)}. ${advice(shown(operator), OPERATORS)}`);
  const words = listAt(`${place}.values`, values, MAX_NAMESPACES, '[a, b]').map((word) => wordAt(place, word));
  if (operator.endsWith('In') === (words.length === 0))
    throw refusal(`${place} has the operator ${operator}, which takes ${words.length ? 'no ' : ''}values.`);
  return expressionText({ key: wordAt(`${place}.key`, key), operator, values: words });
}

/** A selector as a manifest has it, in the form that kubectl takes. */
function selectorText(place: string, value: Fields): string {
  const { matchLabels = {}, matchExpressions = [] } = fieldsAt(place, value, ['matchLabels', 'matchExpressions']);
  if (!isFields(matchLabels)) throw refusal(`${place}.matchLabels is ${shown(matchLabels)}. Give a map of labels.`);
  return [
    ...Object.entries(matchLabels).map((pair) => pair.map((word) => wordAt(`${place}.matchLabels`, word)).join('=')),
    ...listAt(`${place}.matchExpressions`, matchExpressions, MAX_NAMESPACES, '[{key: pci, operator: Exists}]').map(
      (item, index) => expressionAt(`${place}.matchExpressions[${index}]`, item),
    ),
  ].join(',');
}

function selectorAt(place: string, value: unknown): string {
  const isManifests = isFields(value) && Object.keys(value).some((key) => key.startsWith('match'));
  const text = isManifests ? selectorText(place, value) : value;
  if (typeof text !== 'string') throw refusal(`${place} is ${shown(value)}. Write a selector, such as pci=true.`);
  if (parseSelector(text, place).length === 0) throw refusal(`${place} is empty. Write a selector, such as pci=true.`);
  return text.trim();
}

function ruleAt(place: string, value: unknown): PolicyRule {
  // A rule that takes no argument is easily written as a bare word.
  const fields = fieldsAt(place, typeof value === 'string' ? { [value]: null } : value, POLICY_RULES, 'rule');
  const [name, ...more] = Object.keys(fields);
  if (name === undefined) throw refusal(`${place} is empty. Give one of: ${POLICY_RULES.join(', ')}.`);
  if (more.length > 0) throw refusal(`${place} has several rules. Begin each with a dash of its own.`);
  const [within, argument] = [`${place}.${name}`, fields[name]];
  if (name === 'runsOnlyOn') return { runsOnlyOn: selectorAt(within, argument) };
  if (name === 'sharesNodesOnlyWith')
    return { sharesNodesOnlyWith: namespacesAt(within, argument, '[kube-system], or [] for none') };
  if (argument === true) return { placedOnlyByScheduler: true };
  throw refusal(`${within} is ${shown(argument)}. Write "${name}: true", or leave the rule out.`);
}

function specOf(value: unknown): Policy['spec'] {
  const spec = fieldsAt('spec', value, ['namespaces', 'labelSelector', 'rules']);
  const namespaces = namespacesAt('spec.namespaces', spec.namespaces, '[payments]');
  if (namespaces.length === 0) throw refusal('spec.namespaces is empty. Name at least one namespace.');
  const rules = listAt('spec.rules', spec.rules, MAX_RULES, '[{runsOnlyOn: pci=true}]');
  if (rules.length === 0) throw refusal(`spec.rules is empty. Give at least one of: ${POLICY_RULES.join(', ')}.`);
  return {
    namespaces,
    ...('labelSelector' in spec && { labelSelector: selectorAt('spec.labelSelector', spec.labelSelector) }),
    rules: rules.map((rule, index) => ruleAt(`spec.rules[${index}]`, rule)),
  };
}

/** Puts the place of a fault, such as its file, before its message. */
export function placed(place: string, error: unknown): unknown {
  return error instanceof PodtrailError ? new PodtrailError(error.code, `${place}: ${error.message}`) : error;
}

/** Checks a document. What it gives is read back as the same. */
export function policyOf(document: unknown): Policy {
  // Another kind's keys are all unknown, which would hide the real fault.
  if (isFields(document) && document.kind !== undefined && document.kind !== 'Policy')
    throw refusal(`kind is ${shown(document.kind)}. A policy has "kind: Policy".`);
  const { apiVersion, kind, metadata, spec } = fieldsAt('The policy', document, [
    'apiVersion',
    'kind',
    'metadata',
    'spec',
  ]);
  if (apiVersion !== 'podtrail/v1') throw refusal(`apiVersion is ${shown(apiVersion)}. Write "podtrail/v1".`);
  if (kind === undefined) throw refusal('kind is missing. A policy has "kind: Policy".');
  const { name } = fieldsAt('metadata', metadata, ['name', 'labels', 'annotations']);
  if (typeof name !== 'string' || !NAME.test(name))
    throw refusal(`metadata.name is ${shown(name)}. Give up to 63 lower-case letters, digits, dots and dashes.`);
  try {
    return { apiVersion, kind: 'Policy', metadata: { name }, spec: specOf(spec) };
  } catch (error) {
    throw placed(`policy ${name}`, error);
  }
}

/** The policies of one check, from however many files. */
export function checkedTogether(policies: Policy[]): Policy[] {
  if (policies.length === 0) throw refusal('This holds no policy. Give a document with "kind: Policy".');
  if (policies.length > MAX_POLICIES || new Set(policies.flatMap(({ spec }) => spec.namespaces)).size > MAX_NAMESPACES)
    throw new PodtrailError(
      'TOO_LARGE',
      `One check takes ${MAX_POLICIES} policies and ${MAX_NAMESPACES} namespaces in all. Split it.`,
    );
  const names = policies.map(({ metadata }) => metadata.name);
  const twice = names.find((name, index) => names.indexOf(name) < index);
  if (twice) throw refusal(`Two policies are named ${twice}. Rename one.`);
  return policies;
}
