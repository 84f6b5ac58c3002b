import type { V1ObjectMeta } from '@kubernetes/client-node';
import { PodtrailError } from '../../domain/errors.js';
import { MARKS } from '../../domain/guard/marks.js';
import { GUARD } from '../../domain/guard/model.js';
import { OBSERVATION_VERSION, type Condition, type ObjectVersion, type Owner } from '../../domain/observation.js';
import { parseTimestamp } from '../../domain/time.js';
import type { SlimOptions } from './options.js';
import { freeText } from './redact.js';
import { boundedList, defined, fields, flag, items, scalar, text, type Raw } from './values.js';

export function required(value: unknown, kind: string, path: string): string {
  const found = scalar(typeof value === 'number' ? value : text(value));
  if (found !== undefined) return found;
  throw new PodtrailError(
    'BAD_INPUT',
    `This ${kind} has no ${path}. Save objects as the cluster returns them, not the manifests that made them.`,
  );
}

export function resourceVersion(value: unknown): string | undefined {
  const digits = scalar(value);
  return digits !== undefined && /^\d{1,20}$/.test(digits) ? digits.replace(/^0+(?=\d)/, '') : undefined;
}

/** To YAML, a uid that was replaced by `[REDACTED]` is a list. */
function uidIn(value: unknown): unknown {
  return Array.isArray(value) && typeof value[0] === 'string' ? `[${value[0]}]` : value;
}

/** What every version of every object has. */
export function identity(kind: string, metadata: Raw<V1ObjectMeta>, { cluster, removed }: SlimOptions): ObjectVersion {
  return {
    v: OBSERVATION_VERSION,
    cluster,
    name: required(metadata.name, kind, 'metadata.name'),
    uid: required(uidIn(metadata.uid), kind, 'metadata.uid'),
    rv: resourceVersion(metadata.resourceVersion) ?? '0',
    created: parseTimestamp(metadata.creationTimestamp),
    removed: flag(!!removed),
  };
}

export function owners(metadata: Raw<V1ObjectMeta>): Owner[] | undefined {
  const references = items(metadata.ownerReferences).map(fields);
  references.sort((a, b) => Number(b.controller === true) - Number(a.controller === true));
  return boundedList(references, (item) => {
    const reference = fields(item);
    const kind = text(reference.kind);
    const name = text(reference.name);
    return kind && name ? defined({ kind, name, uid: text(reference.uid) }) : undefined;
  });
}

/** The `identity` of an object that lives in a namespace and may have owners. */
export function ownedIdentity(
  kind: string,
  metadata: Raw<V1ObjectMeta>,
  options: SlimOptions,
): ObjectVersion & { namespace: string; owners?: Owner[] } {
  const namespace = text(metadata.namespace) ?? 'default';
  return { ...identity(kind, metadata, options), namespace, owners: owners(metadata) };
}

/** kubectl leaves `managedFields` out of a dump, and then there is no telling. */
function guardWroteMarks({ managedFields }: Raw<V1ObjectMeta>): boolean {
  const entries = items(managedFields).map(fields);
  const ownsMarks = ({ manager, fieldsV1 }: Raw): boolean =>
    manager === GUARD && `f:${MARKS}` in fields(fields(fields(fieldsV1)['f:metadata'])['f:annotations']);
  return entries.length === 0 || entries.some(ownsMarks);
}

/** Those that begin with `podtrail/`, less marks that the guard did not write. They are not bounded, so not to be stored. */
export function guardAnnotations(metadata: Raw<V1ObjectMeta>): Record<string, string> {
  const own = Object.entries(fields(metadata.annotations)).filter(
    (entry): entry is [string, string] => entry[0].startsWith('podtrail/') && typeof entry[1] === 'string',
  );
  return Object.fromEntries(own.filter(([key]) => key !== MARKS || guardWroteMarks(metadata)));
}

export function condition(status: Raw, type: string): Condition | undefined {
  const found = fields(items(status.conditions).find((item) => fields(item).type === type));
  // Unquoted in hand-written YAML, True and False are booleans.
  const value = typeof found.status === 'boolean' ? (found.status ? 'True' : 'False') : text(found.status);
  if (value === undefined) return undefined;
  return defined({
    status: value,
    reason: text(found.reason),
    message: freeText(found.message),
    at: parseTimestamp(found.lastTransitionTime),
  });
}

/** The API group of an `apiVersion`; the core group is "". */
export function apiGroupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
}
