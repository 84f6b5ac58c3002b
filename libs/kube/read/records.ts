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
import { itemTypeOf, kindByShape, type ObjectReader, type ObjectType } from './objects.js';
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

/** Works out what each record is, and hands it to the reader for that. Without `objects`, only audit entries count. */
export class Records implements RecordSink {
  /** The type of the open list's items. */
  private listType?: ObjectType;
  private listLabels: readonly ClusterLabel[] = [];
  private listIsLog = false;
  private untyped: { object: Raw; place: Place }[] = [];
  private untypedBytes = 0;
  /** The open list is only a field of an object. */
  private passingOver = false;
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
    this.line = place.line;
    if (this.passingOver) return;
    const context = { place, type: this.listType ?? {}, depth: 0, labels: this.listLabels, logged: this.listIsLog };
    if (!this.mustWaitForKind(value)) this.read(value, context);
    else if ((this.untypedBytes += place.size) <= MAX_UNTYPED_BYTES) this.untyped.push({ object: value, place });
    else this.accumulator.problem(place.line, KIND_TOO_LATE);
  }

  openList(head: unknown): void {
    this.listType = this.noteList(head);
    this.listLabels = unwrap(head, this.expansion).labels;
    this.listIsLog = isRaw(head) && !('items' in head);
    this.passingOver = isRaw(head) && holdsNoRecords(head);
  }

  closeList(whole: unknown): void {
    const type = this.noteList(whole);
    const context = { place: { line: this.line, size: 0 }, type, depth: 0, labels: this.listLabels };
    for (const { object, place } of this.untyped.splice(0)) this.read(object, { ...context, place });
    if (isRaw(whole) && holdsNoRecords(whole)) this.read(whole, { ...context, type: {} });
    else if (isRaw(whole) && !isList(whole)) {
      const { labels } = this.readWrapped(whole, { ...context, type: {} });
      // A cluster that is named only after its records must still be the same as before.
      if (this.listLabels.length === 0) this.sources.admits(labels);
    }
    this.passingOver = this.listIsLog = false;
    this.listType = undefined;
    this.listLabels = [];
    this.untypedBytes = 0;
  }

  damaged(line: number, message: string, text = ''): void {
    if (seemsKnown(text)) this.accumulator.recognise();
    this.accumulator.problem(line, message);
  }

  splitterFor(line: string): Splitter | undefined {
    if (!this.objects || !beginsPrinted(line) || !this.accumulator.startOver()) return undefined;
    this.idleSince = undefined;
    return new PrintedSplitter(this.accumulator);
  }

  /** Other programs' lines are no fault in a log, but a log of nothing else must not pass for an idle cluster. */
  end(): void {
    if (this.idleSince !== undefined && !this.hasRead) this.accumulator.problem(this.idleSince, NOTHING_IN_THE_LOG);
  }

  private mustWaitForKind(value: unknown): value is Raw {
    if (!this.listType || this.listType.kind || !isRaw(value)) return false;
    return value.kind === undefined && fields(value.metadata).name !== undefined && !kindByShape(value);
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
    const isLine = typeof value === 'string' && !this.listType && context.depth === 0;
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
    if (!this.sources.admits(labels)) return true;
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

/** An object or an audit entry may have a field that is named like a log's list of records. */
function holdsNoRecords(head: Raw): boolean {
  const kind = text(head.kind);
  return isAuditEntry(head) || (!!kind && !kind.endsWith('List') && isObject(head));
}
