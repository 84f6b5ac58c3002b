// What Kubernetes' own records look like, as against whatever a log store puts around them.
import { fields, isRaw, text, type Raw } from '../slim/values.js';

const FRAMES = new Set<unknown>(['ADDED', 'MODIFIED', 'DELETED']);
const EMPTY_FRAMES = new Set<unknown>(['BOOKMARK', 'ERROR']);

/**
 * Where Kubernetes and the log stores put long lists of records. These are read an item at a time, and so may have any
 * length. A list in any other place is read too, as a part of one record.
 */
export const LIST_PATHS = [
  ...['items', 'logEvents', 'events', 'records', 'Records', 'entries', 'value'],
  ...['results', 'hits.hits', 'data.result', 'data', 'messages', 'resourceLogs'],
];

export function listIn(record: Raw): unknown[] | undefined {
  const at = (path: string): unknown => path.split('.').reduce<unknown>((value, key) => fields(value)[key], record);
  return LIST_PATHS.map(at).find((value) => Array.isArray(value));
}

export const isEvent = (record: Raw): boolean => isRaw(record.involvedObject ?? record.regarding);

/** A row of a log store may repeat an object's `kind` and `apiVersion`, or have a `metadata` of its own. */
export function isObject(record: Raw): boolean {
  const { name, resourceVersion, creationTimestamp } = fields(record.metadata);
  if (name !== undefined && (resourceVersion ?? creationTimestamp ?? record.spec) !== undefined) return true;
  if (isEvent(record) || (isRaw(record.metadata) && isRaw(record.spec))) return true;
  return !!text(record.kind) && !!text(record.apiVersion) && Object.values(record).some(isRaw);
}

/** A manifest, a template and an object that is still being admitted all lack one of these. */
export function wasStored(object: Raw): boolean {
  const { uid, resourceVersion } = fields(object.metadata);
  return !!uid && !!resourceVersion;
}

export const isFrame = (record: Raw): boolean => FRAMES.has(record.type) && isRaw(record.object);

/** `ERROR` is a log's severity too. */
export const isEmptyFrame = (record: Raw): boolean =>
  EMPTY_FRAMES.has(record.type) && isRaw(record.object) && !isEvent(record.object);

/** A `List`, a `PodList` or the like, whose items may not have been read yet. */
export const isList = (record: Raw): boolean => 'items' in record && !!text(record.kind)?.endsWith('List');

/** Not a row that has a few of an entry's fields as its columns or labels. */
export function isAuditEntry(record: Raw): boolean {
  if ('auditID' in record || 'requestReceivedTimestamp' in record) return isRaw(record.user ?? record.objectRef);
  return isRaw(record.protoPayload ?? record.protopayload_auditlog) || ('AuditId' in record && 'Verb' in record);
}

/** What a webhook is asked. Its objects may never come to be. */
export const isAdmissionRequest = (record: Raw): boolean => 'operation' in record && 'userInfo' in record;

/** The name of a field, or the words before some JSON, that show it to be a wish or a quotation and no fact. */
export const NOT_A_FACT =
  /request.?(?:object|body|json)|(?:^|[._])request$|response.?object|annotation|last-applied|template|manifest|desired|dry.?run|^(?:patch|highlight)$/i;

/** Text that shows a damaged record to be of a known form. */
const TELLTALE = /"type": ?"(?:ADDED|MODIFIED|DELETED)"|\bapiVersion"?: ?"?[\w./-]*v\d|"auditID"|"involvedObject"/;
const TELLTALE_LENGTH = 1000;

export const seemsKnown = (damaged: string): boolean => TELLTALE.test(damaged.slice(0, TELLTALE_LENGTH));
