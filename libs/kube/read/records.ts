import { PodtrailError } from '../../domain/errors.js';
import { parseTimestamp } from '../../domain/time.js';
import { auditEventOf } from '../audit/forms.js';
import { auditObservations } from '../audit/request.js';
import { MixedClusters, type ClusterLabel, type SourceFilter } from '../audit/source.js';
import { MAX_UNTYPED_BYTES, MAX_WRAPPINGS } from '../limits.js';
import { recordedResource } from '../kinds/index.js';
import { beginsPrinted, PrintedSplitter } from '../printed/index.js';
import { fields, isRaw, items, text, type Raw } from '../slim/values.js';
import { WRAPPED_TOO_OFTEN, type Expansion } from './bytes.js';
import type { ImportAccumulator } from './accumulator.js';
import { itemTypeOf, kindByShape, kindInClusterDump, type ObjectReader, type ObjectType } from './objects.js';
import { isAuditEntry, isEmptyFrame, isEvent, isFrame, isList, isObject, listIn, seemsKnown } from './shapes.js';
import type { Place, RecordSink, Splitter } from './sink.js';
import { both, labelsOn, unwrap, type Unwrapped } from './unwrap.js';

const KIND_TOO_LATE = `This list has more than ${MAX_UNTYPED_BYTES / 2 ** 20} MiB of items that name no kind. Put its own kind before its items.`;
const NOTHING_IN_THE_LOG =
  'It is a log, and none of its records holds a whole Event, object or audit entry. Export them as JSON, with the message as it was logged.';

interface Context {
  place: Place;
  type: ObjectType;
  depth: number;
  /** What the log around it says of its cluster. */
  labels: readonly ClusterLabel[];
  /** It is an item of a log's list, where other programs' records are no fault. */
  logged?: boolean;
}

/** A list that comes an item at a time. Its own fields may follow its items, and some items wait for those. */
interface OpenList extends Pick<Context, 'type' | 'labels' | 'logged'> {
  /** It is only a field of an object. */
  passedOver: boolean;
  /** It is a log's, and has not named a cluster yet. */
  awaitsCluster: boolean;
  /** There were too many items to wait for that. */
  readUnnamed?: boolean;
  held: { value: unknown; place: Place }[];
  heldBytes: number;
}

/** Works out what each record is, and hands it to the reader for that. Without `objects`, only audit entries count. */
export class Records implements RecordSink {
  private list?: OpenList;
  private line = 1;
  /** The line of a log's first record, for as long as nothing has been read. */
  private idleSince?: number;
  private hasRead = false;

  constructor(
    private readonly cluster: string,
    private readonly accumulator: ImportAccumulator,
    private readonly expansion: Expansion,
    private readonly sources: SourceFilter,
    private readonly objects?: ObjectReader,
  ) {}

  record(value: unknown, place: Place): void {
    const { list } = this;
    this.line = place.line;
    if (!list) return this.read(value, { place, type: {}, depth: 0, labels: [] });
    if (list.passedOver) return;
    if (!list.awaitsCluster && !mustWaitForKind(value, list.type)) return this.readItem(value, place, list);
    const fits = (list.heldBytes += place.size) <= MAX_UNTYPED_BYTES;
    if (!fits && !list.awaitsCluster) {
      const kind = kindInClusterDump(fields(value), list.type.apiVersion);
      if (!kind) return this.accumulator.problem(place.line, KIND_TOO_LATE);
      return this.readItem(value, place, { ...list, type: { ...list.type, kind } });
    }
    list.held.push({ value, place });
    if (fits) return;
    list.awaitsCluster = false;
    list.readUnnamed = true;
    this.readHeld(list);
  }

  openList(head: unknown): void {
    const { labels } = unwrap(head, this.expansion);
    const logged = isRaw(head) && !('items' in head);
    const [awaitsCluster, passedOver] = [logged && labels.length === 0, holdsNoRecords(head)];
    // One document may have several lists, and is closed once.
    const waiting = this.list ?? { held: [], heldBytes: 0 };
    this.list = { ...waiting, type: this.noteList(head), labels, logged, awaitsCluster, passedOver };
  }

  closeList(whole: unknown): void {
    const { list } = this;
    const context = { place: { line: this.line, size: 0 }, type: {}, depth: 0, labels: [] };
    this.list = undefined;
    if (holdsNoRecords(whole)) return this.read(whole, context);
    const type = this.noteList(whole);
    const { labels } = isRaw(whole) && !isList(whole) ? this.readWrapped(whole, context) : context;
    if (list?.readUnnamed) this.sources.confirm(labels);
    if (list) this.readHeld({ ...list, type, labels: both(list.labels, labels) });
  }

  damaged(line: number, message: string, text = ''): void {
    if (seemsKnown(text)) this.accumulator.recognise();
    this.accumulator.problem(line, message);
  }

  splitterFor(line: string): Splitter | undefined {
    if (!this.objects || !beginsPrinted(line) || !this.accumulator.startOver()) return undefined;
    this.idleSince = undefined;
    return new PrintedSplitter(this.accumulator, this);
  }

  /** Other programs' lines are no fault in a log, but a log of nothing else must not pass for an idle cluster. */
  end(): void {
    if (this.idleSince !== undefined && !this.hasRead) this.accumulator.problem(this.idleSince, NOTHING_IN_THE_LOG);
  }

  private readItem(value: unknown, place: Place, { type, labels, logged }: OpenList): void {
    this.read(value, { place, type, depth: 0, labels, logged });
  }

  private readHeld(list: OpenList): void {
    for (const { value, place } of list.held.splice(0)) this.readItem(value, place, list);
  }

  private noteList(list: unknown): ObjectType {
    const type = itemTypeOf(list);
    if (type.kind && type.apiVersion?.startsWith('audit.k8s.io/')) this.accumulator.recognise('audit');
    else if (type.kind && this.objects) this.accumulator.recognise(recordedResource(type.kind, type.apiVersion));
    return type;
  }

  private read(value: unknown, context: Context): void {
    if (this.attempt(context, () => this.readAny(value, context))) return;
    const expected = this.objects ? 'a Kubernetes object, a watch frame or an audit entry' : 'an audit entry';
    this.accumulator.problem(context.place.line, `This record is not ${expected}. Remove it.`);
  }

  /** A fault costs only its own record. */
  private attempt({ place, depth }: Context, read: () => boolean): boolean {
    try {
      if (depth > MAX_WRAPPINGS) throw new PodtrailError('TOO_LARGE', WRAPPED_TOO_OFTEN);
      return read();
    } catch (error) {
      if (!(error instanceof PodtrailError) || error instanceof MixedClusters) throw error;
      this.accumulator.problem(place.line, error.message);
      return true;
    }
  }

  private readAny(value: unknown, context: Context): boolean {
    const record = fields(value);
    if (isEmptyFrame(record)) return this.readObject({}, { kind: 'Status' });
    const isOwn = isFrame(record) || isAuditEntry(record) || isObject(record) || isList(record);
    if (!isOwn && Array.isArray(record.items)) return this.readList(record, context);
    if (isOwn || context.type.kind) return isRaw(value) && this.readOwn(value, context);

    const { found, faults, labels, isLog } = this.readWrapped(value, context);
    if (found.length + faults.size > 0) return true;
    // What is left of an entry or an object gets the message that says what it lacks.
    if ((!isLog || auditEventOf(record)) && this.readOwn(record, context)) return true;
    const list = listIn(record);
    if (list?.length === 0) return true;
    const isLine = typeof value === 'string' && !this.list && context.depth === 0;
    if (!isLog && !list && !isLine && !context.logged) return false;
    // A stream of deliveries, or of a cloud's files, has stretches with nothing but other programs' lines.
    if (!this.objects || both(labels, context.labels).some(({ field }) => field === 'cloud'))
      this.accumulator.recognise();
    else this.idleSince ??= context.place.line;
    return true;
  }

  private readWrapped(value: unknown, context: Context): Unwrapped {
    const unwrapped = unwrap(value, this.expansion);
    if (unwrapped.found.length + unwrapped.faults.size > 0) this.recognise();
    for (const fault of unwrapped.faults) this.accumulator.problem(context.place.line, fault);
    for (const { record, labels } of unwrapped.found) {
      const inner = { ...context, type: {}, depth: context.depth + 1, labels: both(labels, context.labels) };
      this.attempt(inner, () => this.readOwn(record, inner));
    }
    return unwrapped;
  }

  private recognise(): void {
    this.hasRead = true;
    this.accumulator.recognise();
  }

  private readOwn(record: Raw, context: Context): boolean {
    const labels = both(labelsOn(record, this.expansion), context.labels);
    if (labels.length > 0 && !isOfSkippedKind(record, context.type) && !this.sources.admits(labels)) return true;
    if (isFrame(record)) return this.readObject(record.object, {}, record.type as string);

    const event = auditEventOf(record);
    if (event) {
      this.hasRead = true;
      this.accumulator.noteAudited(parseTimestamp(event.stageTimestamp));
      for (const observation of auditObservations(event, this.cluster)) this.accumulator.add(observation);
      return true;
    }
    return isList(record) ? this.readList(record, { ...context, labels }) : this.readObject(record, context.type);
  }

  /** Go writes an empty list's items as null. */
  private readList(list: Raw, context: Context): boolean {
    const inner = { ...context, type: this.noteList(list), depth: context.depth + 1 };
    for (const item of items(list.items)) this.read(item, inner);
    return true;
  }

  private readObject(object: unknown, type: ObjectType, frame?: string): boolean {
    if (!this.objects || !isRaw(object)) return false;
    const named = !!text(object.kind) && (object.apiVersion ?? object.metadata) !== undefined;
    const kind = type.kind ?? (named ? undefined : isEvent(object) ? 'Event' : kindByShape(object));
    if (!named && !kind) return false;
    this.hasRead = true;
    this.objects.read(object, { kind, apiVersion: type.apiVersion }, frame);
    return true;
  }
}

/** Nothing is kept of it, and a `clusterName` of its own, as Rancher's objects have, says nothing of where it is from. */
function isOfSkippedKind(record: Raw, type: ObjectType): boolean {
  if (isList(record) || auditEventOf(record)) return false;
  const object = isFrame(record) ? fields(record.object) : record;
  const kind = text(object.kind) ?? type.kind;
  return !!kind && !isEvent(object) && !recordedResource(kind, text(object.apiVersion) ?? type.apiVersion);
}

function mustWaitForKind(value: unknown, type: ObjectType): boolean {
  if (type.kind || !isRaw(value)) return false;
  return value.kind === undefined && fields(value.metadata).name !== undefined && !kindByShape(value);
}

/** An object or an audit entry may have a field that is named like a log's list of records. */
const holdsNoRecords = (holder: unknown): boolean =>
  isRaw(holder) && !isList(holder) && (isAuditEntry(holder) || isObject(holder));
