// The fields of a workload that bear on scheduling, each under a name and as text, so that two states compare.
import type { PodTemplate, WorkloadVersion } from '../kinds/workloads.js';
import type { Json } from '../observation.js';
import { compareText } from '../order.js';
import { amount, clipped, repeated } from '../story/words.js';
import type { FieldChange } from './model.js';

type Fields = Record<string, string | number | undefined>;

const isMap = (value: Json | undefined): value is Record<string, Json> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Keys are sorted, since their order does not survive every store. */
function written(value: Json): string {
  if (Array.isArray(value)) return `[${value.map(written).join(', ')}]`;
  if (!isMap(value)) return String(value);
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${key}: ${written(value[key]!)}`).join(', ')}}`;
}

function under<Value>(
  prefix: string,
  values: Record<string, Value> | undefined,
  write: (value: Value, key: string) => string,
): Fields {
  return Object.fromEntries(Object.entries(values ?? {}).map(([key, value]) => [prefix + key, write(value, key)]));
}

export function templateFields(template: PodTemplate = {}): Fields {
  const { affinity, spread } = template;
  return {
    ...under('requests.', template.requests, (value, resource) => amount(resource, value)),
    ...under('nodeSelector.', template.nodeSelector, String),
    ...under('affinity.', isMap(affinity) ? affinity : {}, written),
    topologySpreadConstraints: spread === undefined ? undefined : written(spread),
    tolerations: template.tolerations?.join(', '),
    schedulerName: template.scheduler,
    priorityClassName: template.priorityClass,
    schedulingGates: template.gates?.join(', '),
    hostPorts: template.hostPorts?.join(', '),
    volumeClaims: template.volumeClaims?.join(', '),
    resourceClaims: template.claims?.join(', '),
  };
}

export function strategyFields(object: WorkloadVersion): Fields {
  const { strategy, maxSurge, maxUnavailable, partition, schedule, concurrencyPolicy } = object;
  const { activeDeadlineSeconds, backoffLimit } = object;
  const ofJobs = { schedule, concurrencyPolicy, activeDeadlineSeconds, backoffLimit };
  return { strategy, maxSurge, maxUnavailable, partition, ...ofJobs };
}

const shown = (value: Fields[string]): string | null => (value === undefined ? null : clipped(String(value)));

export function fieldChanges(before: Fields, after: Fields): FieldChange[] {
  return Object.keys({ ...before, ...after })
    .filter((field) => before[field] !== after[field])
    .sort(compareText)
    .map((field) => ({ field, from: shown(before[field]), to: shown(after[field]) }));
}

/** Longer values are whole rules, which only the fields of the answer spell out. */
const MAX_VALUE_TOLD = 60;

/** "maxUnavailable from 0 to 1". */
export function fieldWords({ field, from, to }: FieldChange): string {
  if (to === null) return `${field} removed`;
  if (Math.max(to.length, from?.length ?? 0) > MAX_VALUE_TOLD) return `${field} ${from === null ? 'added' : 'changed'}`;
  return from === null ? `${field} set to ${repeated(to)}` : `${field} from ${repeated(from)} to ${repeated(to)}`;
}
