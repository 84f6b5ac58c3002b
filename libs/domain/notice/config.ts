// A misread route would silence an alert, so whatever is not understood is refused. No refusal quotes a URL or a secret.
import { PodtrailError } from '../errors.js';
import { FINDING_KINDS } from '../finding.js';
import { advice, isFields, NAMESPACE, placed } from '../policy/parse.js';
import { type Route, TARGET_TYPES, type TargetType } from './model.js';

export const MAX_CONFIG_BYTES = 256 * 1024;
export const MAX_TARGETS = 50;

const NAME = /^[A-Za-z0-9][\w.-]{0,62}$/;
const SEVERITIES = ['info', 'warning', 'critical'] as const;
const KEYS = ['name', 'type', 'url', 'urlFile', 'secretFile', 'tokenFile', 'routes'];

/** A target as its file gives it. It has `url` or `urlFile`. */
export interface TargetConfig {
  name: string;
  type: TargetType;
  url?: string;
  urlFile?: string;
  secretFile?: string;
  tokenFile?: string;
  routes: Route[];
}

const refusal = (message: string): PodtrailError => new PodtrailError('BAD_INPUT', message);

/** A slip of the keyboard can turn a URL into a key or a choice, so only a short, plain word is repeated. */
const shown = (word: string): string => (/^[\w .*-]{1,30}$/.test(word) ? ` "${word}"` : '');

function within<T>(place: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw placed(place, error);
  }
}

function fieldsOf(value: unknown, known: readonly string[]): Record<string, unknown> {
  if (!isFields(value)) throw refusal(`Give a map, with keys among: ${known.join(', ')}.`);
  const odd = Object.keys(value).find((key) => !known.includes(key));
  if (odd !== undefined) throw refusal(`The key${shown(odd)} is unknown. ${advice(odd, known)}`);
  return value;
}

function textOf(key: string, value: unknown): string {
  if (typeof value === 'string' && value.trim() !== '') return value.trim();
  const isScalar = typeof value === 'number' || typeof value === 'boolean';
  throw refusal(isScalar ? `Put the value of ${key} in quotes.` : `Give ${key} as text.`);
}

function choiceOf<Choice extends string>(key: string, value: unknown, known: readonly Choice[]): Choice {
  if (typeof value !== 'string') throw refusal(`Give ${key}, one of: ${known.join(', ')}.`);
  const choice = known.find((each) => each.toLowerCase() === value.trim().toLowerCase());
  if (choice === undefined) throw refusal(`The ${key}${shown(value)} is unknown. ${advice(value, known)}`);
  return choice;
}

/** One value stands for a list of one. */
function listOf<Item>(key: string, value: unknown, read: (item: unknown, index: number) => Item): Item[] | undefined {
  if (value === undefined) return undefined;
  const items: unknown[] = Array.isArray(value) ? value : value === null ? [] : [value];
  if (items.length === 0) throw refusal(`${key} is empty, so nothing would be sent. Fill it, or leave it out.`);
  return items.map(read);
}

function namespaceOf(value: unknown): string {
  const name = textOf('a namespace', value);
  if (NAMESPACE.test(name)) return name;
  throw refusal(`The namespace${shown(name)} cannot exist. List whole names, or leave out namespaces to get all.`);
}

function routeOf(value: unknown): Route {
  const { clusters, namespaces, kinds, severities } = fieldsOf(value, [
    'clusters',
    'namespaces',
    'kinds',
    'severities',
  ]);
  return {
    clusters: listOf('clusters', clusters, (item) => textOf('a cluster', item)),
    namespaces: listOf('namespaces', namespaces, namespaceOf),
    kinds: listOf('kinds', kinds, (item) => choiceOf('kind', item, FINDING_KINDS)),
    severities: listOf('severities', severities, (item) => choiceOf('severity', item, SEVERITIES)),
  };
}

function targetOf(value: unknown): TargetConfig {
  const fields = fieldsOf(value, KEYS);
  const name = textOf('name', fields.name);
  if (!NAME.test(name)) throw refusal('Give a name of up to 63 letters, digits, dots, dashes and underscores.');
  const type = choiceOf('type', fields.type, TARGET_TYPES);
  const [url, urlFile, secretFile, tokenFile] = ['url', 'urlFile', 'secretFile', 'tokenFile'].map((key) =>
    key in fields ? textOf(key, fields[key]) : undefined,
  );
  if ((url === undefined) === (urlFile === undefined)) throw refusal('Give either url or urlFile.');
  if (secretFile && type !== 'webhook') throw refusal('Only a webhook is signed. Leave out secretFile.');
  const routes = listOf('routes', fields.routes, (item, index) => within(`route ${index + 1}`, () => routeOf(item)));
  return { name, type, url, urlFile, secretFile, tokenFile, routes: routes ?? [{}] };
}

/** The targets of all of a file's documents. */
export function targetsIn(documents: readonly unknown[]): TargetConfig[] {
  const given = documents.flatMap((document) => fieldsOf(document, ['targets']).targets ?? []);
  if (given.length === 0) throw refusal('This holds no target. List them under "targets:".');
  return given.map((value, index) => within(`target ${index + 1}`, () => targetOf(value)));
}

/** A target's name is what its place in the feed is kept under. */
export function checkTogether(targets: readonly TargetConfig[]): void {
  if (targets.length > MAX_TARGETS)
    throw new PodtrailError('TOO_LARGE', `There may be ${MAX_TARGETS} targets. Let Alertmanager route to the rest.`);
  const names = targets.map(({ name }) => name);
  const twice = names.find((name, index) => names.indexOf(name) < index);
  if (twice) throw refusal(`Two targets are named ${twice}. Rename one.`);
}
