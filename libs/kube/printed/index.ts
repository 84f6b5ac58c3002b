// `kubectl describe pod` and the tables of Events, as people paste them.
import { stripVTControlCharacters } from 'node:util';
import type { Printed } from '../../domain/printed/model.js';
import { MAX_PRINTED_BYTES } from '../limits.js';
import { indentOf, isChatter } from '../read/chatter.js';
import { type ImportAccumulator, NamedForm } from '../read/accumulator.js';
import { JsonSplitter } from '../read/json.js';
import { DESCRIBED_OTHER, DESCRIBED_POD, EVENTS_TABLE, SAVE_A_DUMP } from '../read/refused.js';
import type { RecordSink, Splitter } from '../read/sink.js';
import { YamlSplitter } from '../read/yaml.js';
import { headlessRow, layoutOf, MAX_ROW_LENGTH, type Layout, type Row } from './columns.js';
import { describedPod } from './describe.js';
import { assignedPodIn, createdPodIn, eventOf, subjectOf } from './events.js';

const NAME = /^\s*Name:\s+\S+\s*$/;
const EVENTS = /^\s*Events:\s*(?:<none>\s*)?$/;
const RULE = /^[\s-]*$/;
const JSON_START = /^\{\s*(?:"|$)/;
const NAMELESS = `a table of Events in which no row names its object. ${SAVE_A_DUMP}`;
const TOO_LONG = `text that kubectl printed, and over the limit of ${MAX_PRINTED_BYTES / 2 ** 20} MiB for that. ${SAVE_A_DUMP}`;

const refusal = (what: string): NamedForm => new NamedForm('BAD_INPUT', `This is ${what}`);

/** Without what a terminal's colours, a chat's quoting and a word processor add. */
function asPrinted(line: string): string {
  const plain = stripVTControlCharacters(line).replace(/^>(?: |$)/, '');
  return plain.replaceAll('\u00a0', ' ').replace(/[‘’]/g, "'").replace(/[“”]/g, '"');
}

/** Whether the line begins a description, or a table of Events. */
export function beginsPrinted(given: string): boolean {
  const line = asPrinted(given.slice(0, MAX_ROW_LENGTH));
  return NAME.test(line) || EVENTS.test(line) || !!layoutOf(line) || !!headlessRow(line);
}

/** One description, or one table. */
interface Part {
  /** Of a description: its lines before the Events. */
  fields?: string[];
  layout?: Layout;
  rows: Row[];
}

/** The objects that rows name, in the order of their first rows. */
function objectsIn(rows: readonly Row[]): Printed[] {
  const objects = new Map<string, Printed>();
  const objectOf = (namespace: string | undefined, kind: string, name: string): Printed => {
    const key = `${namespace}/${kind}/${name}`;
    return objects.get(key) ?? objects.set(key, { kind, namespace, name, events: [] }).get(key)!;
  };
  for (const row of rows) {
    const assigned = assignedPodIn(row);
    const { kind, name = assigned?.name } = subjectOf(row)!;
    if (name === undefined) continue;
    const object = objectOf(kind === 'Node' ? undefined : row.namespace, kind, name);
    object.namespace ??= assigned?.namespace;
    const [event, created] = [eventOf(row, kind), createdPodIn(row)];
    if (event) object.events.push(event);
    if (created) objectOf(row.namespace, 'Pod', created).owner = { kind, name };
  }
  return [...objects.values()];
}

function printedIn({ fields, rows }: Part): Printed[] {
  const own = rows.filter((row) => !subjectOf(row));
  const events = own.flatMap((row) => eventOf(row, 'Pod') ?? []);
  const pod = fields
    ? describedPod(fields)
    : own.length > 0 && { kind: 'Pod', ...own.map(assignedPodIn).find(Boolean) };
  return [...(pod ? [{ ...pod, events }] : []), ...objectsIn(rows.filter((row) => subjectOf(row)))];
}

/** It makes no observations, so nothing of this text can enter a store. JSON or YAML that follows goes to `sink`. */
export class PrintedSplitter implements Splitter {
  private readonly parts: Part[] = [];
  private inEvents = false;
  /** The row on the line before, which a terminal may have wrapped. */
  private lastRow?: Row;
  private afterBreak = true;
  private size = 0;
  private line = '';
  private firstLine?: number;
  private atLineStart = true;
  private objects?: Splitter;
  private hadObjects = false;

  constructor(
    private readonly accumulator: ImportAccumulator,
    private readonly sink: RecordSink,
  ) {}

  push(piece: string, line: number, ends: boolean): void {
    this.firstLine ??= line;
    if (this.atLineStart) this.switchAt(piece);
    this.atLineStart = ends;
    if (this.objects) return this.objects.push(piece, line, ends);
    if ((this.size += piece.length + 1) > MAX_PRINTED_BYTES) throw refusal(TOO_LONG);
    this.line ||= piece;
    if (!ends) return;
    const whole = asPrinted(this.line.slice(0, MAX_ROW_LENGTH));
    this.line = '';
    this.read(whole);
  }

  end(): void {
    this.objects?.end();
    const printed = this.parts.flatMap(printedIn);
    const described = this.parts.some(({ fields }) => fields);
    if (printed.length === 0) return this.refuse(described ? DESCRIBED_OTHER : NAMELESS);
    const gathered = this.accumulator.options.printed;
    if (!gathered) return this.refuse(described ? DESCRIBED_POD : EVENTS_TABLE);
    for (const each of printed) gathered.push(each);
    this.accumulator.recognise();
  }

  /** The objects that were pasted with it still count. */
  private refuse(what: string): void {
    if (!this.hadObjects) throw refusal(what);
    this.accumulator.problem(this.firstLine!, `This is ${what}`);
  }

  private switchAt(line: string): void {
    if (!this.objects) {
      if (!this.inEvents) return;
      if (JSON_START.test(line)) this.objects = new JsonSplitter(this.sink);
      else if (line.startsWith('apiVersion:')) this.objects = new YamlSplitter(this.sink);
      this.hadObjects ||= !!this.objects;
    } else if ((this.objects instanceof JsonSplitter || indentOf(line) === 0) && beginsPrinted(line)) {
      this.objects.end();
      this.objects = undefined;
    }
  }

  private read(line: string): void {
    const { lastRow, afterBreak } = this;
    const part = this.parts.at(-1);
    this.lastRow = undefined;
    this.afterBreak = false;
    const inFields = !!part?.fields && !this.inEvents;
    // A volume has a name too.
    if (NAME.test(line) && (!inFields || (afterBreak && indentOf(line) <= indentOf(part.fields![0]!))))
      return this.begin({ fields: [line], rows: [] }, false);
    if (EVENTS.test(line)) return inFields ? void (this.inEvents = true) : this.begin({ rows: [] }, true);
    const layout = layoutOf(line);
    if (layout) {
      const belongs = part && !part.layout && part.rows.length === 0 && !/\b(?:OBJECT|KIND)\b/.test(line);
      if (!belongs) return this.begin({ layout, rows: [] }, true);
      part.layout = layout;
      this.inEvents = true;
      return;
    }
    const row = inFields ? undefined : (part?.layout?.(line) ?? headlessRow(line));
    if (row) {
      if (!part) this.begin({ rows: [] }, true);
      this.parts.at(-1)!.rows.push((this.lastRow = { ...row }));
    } else if (RULE.test(line) || isChatter(line)) this.afterBreak = true;
    else if (inFields) part.fields!.push(line);
    else if (lastRow) {
      lastRow.message = `${lastRow.message ?? ''} ${line.trim()}`;
      this.lastRow = lastRow;
    }
  }

  private begin(part: Part, inEvents: boolean): void {
    this.parts.push(part);
    this.inEvents = inEvents;
  }
}
