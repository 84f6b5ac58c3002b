import { MAX_VALUE_BYTES } from '../limits.js';
import { freeText, isPlainRefusal, withoutQuotedValues } from '../slim/redact.js';
import { fields, isRaw, items, text, type Raw } from '../slim/values.js';

// What the bodies of an audited request and of its refusal say.

/** The value that a patch of any type gives to a field of the status: null if it removes it, undefined if it is silent. */
export function patchedStatus(patch: unknown, field: string): unknown {
  if (!Array.isArray(patch)) return fields(fields(patch).status)[field];
  const path = `/status/${field}`;
  const step = patch
    .map(fields)
    .findLast((each) => each.op !== 'test' && (each.path === path || text(each.path)?.startsWith(`${path}/`)));
  return step && (step.value ?? null);
}

/** A heartbeat patches only the times of conditions, and perhaps the list of images. */
export function changesNodeStatus(patch: unknown): boolean {
  const status = fields(fields(patch).status);
  return (
    (status.allocatable ?? status.nodeInfo) !== undefined ||
    items(status.conditions).some((item) => fields(item).type === 'Ready' && 'status' in fields(item))
  );
}

const NODE_PATHS = {
  cordoned: ['spec', 'unschedulable'],
  labels: ['metadata', 'labels'],
  taints: ['spec', 'taints'],
} as const;

/** Undefined unless the body is a patch that names all it changes. An applied object also removes what it leaves out. */
export function patchedNodeFields(patch: unknown): string[] | undefined {
  if (!Array.isArray(patch) && (!isRaw(patch) || 'kind' in patch)) return undefined;
  const paths = items(patch)
    .map(fields)
    .flatMap(({ op, path, from }) => (op === 'test' ? [] : op === 'move' ? [path, from] : [path]))
    .flatMap((path) => (typeof path === 'string' ? `${path}/` : []));
  const named = Object.entries(NODE_PATHS).filter(([, [part, field]]) => {
    const whole = `/${part}/${field}/`;
    if (Array.isArray(patch)) return paths.some((path) => path.startsWith(whole) || whole.startsWith(path));
    return patch[part] === null || field in fields(patch[part]) || '$patch' in fields(patch[part]);
  });
  return named.length > 0 ? named.map(([name]) => name) : ['other'];
}

/** Only a delete and an eviction have options in their body. In a patch, `dryRun` is a field that the server ignores. */
export function isDryRun(uri: unknown, verb: string, body: Raw): boolean {
  const query = typeof uri === 'string' && uri.includes('dryRun') ? /\?(.*)/s.exec(uri)?.[1] : undefined;
  if (query && new URLSearchParams(query).has('dryRun')) return true;
  return verb !== 'patch' && items(body.dryRun ?? fields(body.deleteOptions).dryRun).length > 0;
}

/** The uid that a request insisted on. */
export function intendedUid(body: Raw): string | undefined {
  const preconditions = fields(body.preconditions ?? fields(body.deleteOptions).preconditions);
  return text(preconditions.uid) ?? text(fields(body.metadata).uid);
}

/** Only the matched words are kept, since the text around them may quote the spec. */
const SCHEDULING_REFUSAL = new RegExp(
  [
    "Cannot evict pod as it would violate the pod's disruption budget\\.?",
    'This pod has more than one PodDisruptionBudget',
    'may not be set on pods that are already bound to a node',
    'cannot be set until all schedulingGates have been cleared',
    'only deletion is allowed, but found new scheduling gate',
    "node didn't have enough allocatable resources(?:[:,;] \\w+(?:: \\d+)?)*",
  ].join('|'),
);

const BUDGET_CAUSE =
  /^The disruption budget ([a-z\d.-]{1,253}) (needs \d{1,10} healthy pods and has \d{1,10} currently)?/;

/** What the status of a refused eviction says of the budget. */
export function refusingBudget(status: Raw): { budget?: string; budgetState?: string } {
  const cause = items(fields(status.details).causes)
    .map(fields)
    .find(({ reason }) => reason === 'DisruptionBudget');
  const [, budget, budgetState] = BUDGET_CAUSE.exec(freeText(cause?.message, MAX_VALUE_BYTES) ?? '') ?? [];
  return { budget, budgetState };
}

export function refusalText(code: number, value: unknown): string | undefined {
  const message = code < 400 ? undefined : freeText(value, MAX_VALUE_BYTES);
  if (message === undefined) return undefined;
  if (code === 409) return withoutQuotedValues(message);
  return code === 403 && isPlainRefusal(message) ? message : SCHEDULING_REFUSAL.exec(message)?.[0];
}
