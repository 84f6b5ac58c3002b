// The one rule for every log store: look through a record, and stop at whatever is Kubernetes' own.
import { PodtrailError } from '../../domain/errors.js';
import { cloudLabel, labelIn, labelsInTags, MAX_LABELS, type ClusterLabel } from '../audit/source.js';
import { MAX_UNWRAPPED_BYTES, MAX_WRAPPER_DEPTH, MAX_WRAPPINGS } from '../limits.js';
import { fields, isRaw, text, type Raw } from '../slim/values.js';
import { WRAPPED_TOO_OFTEN, type Expansion } from './bytes.js';
import { decoded, jsonIn } from './payload.js';
import { eventInColumns, plain } from './plain.js';
import {
  isAdmissionRequest,
  isAuditEntry,
  isEvent,
  isFrame,
  isList,
  isObject,
  NOT_A_FACT,
  wasStored,
} from './shapes.js';

/** An audit entry, a watch frame, an object or a list of them, with what the log around it says of its cluster. */
export interface Found {
  record: Raw;
  labels: readonly ClusterLabel[];
}

export interface Unwrapped {
  found: Found[];
  /** Why something in it could not be read. */
  faults: Set<string>;
  /** If nothing was found: what it says of a cluster. */
  labels: readonly ClusterLabel[];
  /** It has a time or a message near its top, as every log's record has. */
  isLog: boolean;
}

const NONE: readonly ClusterLabel[] = [];
const LOG_FIELD =
  /time|^(?:date|ts|line|msg|body|_raw|_source|_index|streams?|level|severity)$|(?:logs?|message|payload)$/i;
const LOG_FIELD_DEPTH = 3;
const TAGS_FIELD = /tags$|^labels$/i;
/** A log shipper copies a Pod's labels, and there `cluster` can mean a database's. */
const POD_LABELS = /(?:^|\.)(?:kubernetes|k8s|pod|namespace|node)[._]labels?(?:\.|$)/i;
/** In a row that has an object's fields as its columns, the parts that are the object's own. */
const OBJECT_COLUMN = /^(?:metadata|spec|status|data)\b/;
/** A column that was made of a field inside an object or an audit entry, such as `involvedObject.labels.cluster`. */
const INNER_COLUMN = /(?:^|\.)(?:metadata|spec|status|parameters|involvedObject|regarding|related|extra)\./i;
const TOO_DEEP = `This record has more than ${MAX_WRAPPER_DEPTH} levels around its content. Export it more plainly.`;
const TOO_MUCH = `This record unpacks to more than ${MAX_UNWRAPPED_BYTES / 2 ** 20} MiB. Export it in smaller parts.`;

/** What Events and audit entries have themselves. Any other field of one was added by a log shipper. */
const OWN_FIELDS = new Set([
  ...['metadata', 'involvedObject', 'regarding', 'related', 'source', 'deprecatedSource', 'series', 'message', 'note'],
  ...['user', 'impersonatedUser', 'sourceIPs', 'objectRef', 'responseStatus', 'requestObject', 'responseObject'],
  ...['annotations', 'authenticationMetadata'],
]);

/** Datadog lifts `message` out of the JSON that it parses. */
function withMessage(attributes: unknown, { message }: Raw): unknown {
  if (!isRaw(attributes) || !isEvent(attributes) || typeof message !== 'string') return attributes;
  return 'note' in attributes || message.startsWith('{') ? attributes : { message, ...attributes };
}

/** Where both have a field, the first speaks. */
export function both(a: readonly ClusterLabel[], b: readonly ClusterLabel[]): readonly ClusterLabel[] {
  if (a.length === 0 || b.length === 0) return a.length === 0 ? b.slice(0, MAX_LABELS) : a;
  return [...a, ...b.filter(({ field }) => !a.some((label) => label.field === field))].slice(0, MAX_LABELS);
}

class Search implements Unwrapped {
  readonly found: Found[] = [];
  readonly faults = new Set<string>();
  labels = NONE;
  isLog = false;
  private unpacked = 0;

  constructor(private readonly expansion: Expansion) {}

  /** Returns what the value says of a cluster, if nothing is found in it: then it is about its neighbours. */
  visit(given: unknown, path: string, depth: number, layers: number): readonly ClusterLabel[] {
    const value = plain(given);
    if (typeof value === 'string') return this.inText(value, path, depth, layers);
    if (typeof value !== 'object' || value === null) return NONE;
    if (depth > MAX_WRAPPER_DEPTH) return this.fail(TOO_DEEP);
    if (isRaw(value)) return this.stopsAt(value) ? NONE : this.inFields(value, path, depth, layers);
    // One record of a list says nothing of the next.
    let tags = NONE;
    for (const item of value as unknown[]) {
      const labels = this.visit(item, path, depth + 1, layers);
      if (typeof item === 'string' && TAGS_FIELD.test(path)) tags = both(tags, labels);
    }
    return tags;
  }

  /** What is inside one of Kubernetes' own records is its content, never a record in its own right. */
  private stopsAt(record: Raw): boolean {
    const object = isFrame(record) ? fields(record.object) : record;
    const own = isAuditEntry(record) || isList(record) || isEvent(object);
    if (!own && !isObject(object)) return isAdmissionRequest(record);
    if (own || wasStored(object)) this.found.push({ record, labels: NONE });
    return true;
  }

  private inFields(record: Raw, path: string, depth: number, layers: number): readonly ClusterLabel[] {
    const first = this.found.length;
    const cloud = cloudLabel(record);
    const isRow = !!text(record.kind) && !!text(record.apiVersion);
    let labels = cloud ? [cloud] : NONE;
    for (const [key, value] of Object.entries(record)) {
      this.isLog ||= depth < LOG_FIELD_DEPTH && LOG_FIELD.test(key);
      if (NOT_A_FACT.test(key) || (isRow && OBJECT_COLUMN.test(key))) continue;
      // GELF repeats a long line's beginning.
      if (key === 'short_message' && record.full_message) continue;
      const inner = `${path.slice(path.lastIndexOf('.') + 1)}.${key}`;
      const before = this.found.length;
      const said = this.visit(key === 'attributes' ? withMessage(value, record) : value, inner, depth + 1, layers);
      if (this.found.length > before || POD_LABELS.test(inner) || INNER_COLUMN.test(key)) continue;
      const label = labelIn(key, plain(value));
      labels = both(labels, label ? [label] : said);
    }
    const event = this.found.length === first ? eventInColumns(record) : undefined;
    if (event && isEvent(event)) this.found.push({ record: event, labels: NONE });
    return this.label(first, labels);
  }

  private inText(payload: string, path: string, depth: number, layers: number): readonly ClusterLabel[] {
    let whole: string;
    try {
      if (this.unpacked > MAX_UNWRAPPED_BYTES) return this.fail(TOO_MUCH);
      whole = decoded(payload, this.expansion);
    } catch (error) {
      if (!(error instanceof PodtrailError)) throw error;
      return this.fail(error.message);
    }
    if (whole !== payload) this.unpacked += whole.length;
    if (!whole.includes('"')) return TAGS_FIELD.test(path) ? labelsInTags(whole) : NONE;
    if (layers >= MAX_WRAPPINGS) return this.fail(WRAPPED_TOO_OFTEN);
    let labels = TAGS_FIELD.test(path) ? labelsInTags(whole) : NONE;
    for (const piece of jsonIn(whole)) {
      if (piece.fault !== undefined) {
        this.fail(piece.fault);
        continue;
      }
      const first = this.found.length;
      const said = this.visit(piece.value, path, depth + 1, layers + 1);
      this.label(first, labelsInTags(piece.before));
      if (TAGS_FIELD.test(path)) labels = both(labels, said);
    }
    return labels;
  }

  /** Gives the labels to all that was found from `first` on. If that is nothing, they are passed up. */
  private label(first: number, labels: readonly ClusterLabel[]): readonly ClusterLabel[] {
    if (labels.length === 0 || this.found.length === first) return labels;
    for (const found of this.found.slice(first)) found.labels = both(found.labels, labels);
    return NONE;
  }

  private fail(message: string): readonly ClusterLabel[] {
    this.faults.add(message);
    return NONE;
  }
}

/** Finds Kubernetes' records in objects, lists, pairs of keys and values, tables, and text that holds any of these. */
export function unwrap(value: unknown, expansion: Expansion): Unwrapped {
  const search = new Search(expansion);
  search.labels = search.visit(value, '', 0, 0);
  return search;
}

/** What fields that were added to one of Kubernetes' own records say of its cluster. */
export function labelsOn(record: Raw, expansion: Expansion): readonly ClusterLabel[] {
  // Other kinds have fields of any name, such as a StorageClass's `parameters`, where `clusterID` is the storage's.
  const isKnown = 'auditID' in record || isEvent(record);
  let added: Record<string, unknown> | undefined;
  for (const key in record) {
    const value = record[key];
    const mayTell = typeof value === 'object' ? isKnown && value && !OWN_FIELDS.has(key) : /cluster|tags$/i.test(key);
    if (mayTell) (added ??= Object.create(null) as Record<string, unknown>)[key] = value;
  }
  const cloud = cloudLabel(record);
  return both(cloud ? [cloud] : NONE, added ? unwrap(added, expansion).labels : NONE);
}
