import { fields, items } from '../slim/values.js';
import { CUT_SHORT, RecordText, type RecordSink, type Splitter } from './sink.js';
import { indentOf, isChatter } from './chatter.js';
import { parseYaml } from './yaml-record.js';

const BORDER = /^(?:---|\.\.\.)(?:\s|$)/;
const LIST_FIELD = /^(apiVersion|kind|metadata|items):(?:\s|$)/;
const ITEMS = /^items:\s*(?:#.*)?$/;

interface Part {
  line: number;
  text: RecordText;
}

/** Splits YAML into documents, and a list into its items, by indentation alone. Each is then parsed by itself. */
export class YamlSplitter implements Splitter {
  /** The document, less its list's items. */
  private document?: Part;
  private item?: Part;
  private state: 'fields' | 'items' | 'afterItems' = 'fields';
  private itemIndent?: number;
  private readonly seenFields = new Set<string>();
  /** Where the pieces of the current line go. */
  private target?: Part;
  private line = 0;

  constructor(private readonly sink: RecordSink) {}

  push(piece: string, line: number, ends: boolean): void {
    if (line !== this.line) {
      this.line = line;
      this.target = this.beginLine(piece);
    }
    this.target?.text.add(ends ? `${piece}\n` : piece);
  }

  end(): void {
    const { document, item, state, seenFields } = this;
    // YAML that is cut short still parses. kubectl writes `kind` after the items, so its absence gives the cut away.
    if (state === 'items' && seenFields.has('apiVersion') && !seenFields.has('kind')) {
      this.sink.damaged(item?.line ?? this.line, CUT_SHORT, document?.text.toString());
      this.item = undefined;
    }
    this.endItem();
    const value = document && this.parse(document);
    if (state !== 'fields') this.sink.closeList({ ...fields(value), items: [] });
    else if (document && value != null) this.sink.record(value, { line: document.line, size: document.text.size });
    this.document = this.itemIndent = undefined;
    this.state = 'fields';
    seenFields.clear();
  }

  private beginLine(piece: string): Part | undefined {
    const indent = indentOf(piece);
    const first = piece[indent];
    if (first === undefined || first === '#') return this.state === 'items' ? this.item : this.document;
    if (indent === 0) {
      if (BORDER.test(piece)) {
        this.end();
        return /^---\s+[^\s#]/.test(piece) ? this.openDocument() : undefined;
      }
      if (isChatter(piece)) return undefined;
      const field = LIST_FIELD.exec(piece)?.[1];
      if (field) return this.beginField(field, piece);
    }
    const isItem = first === '-' && (piece[indent + 1] ?? ' ') === ' ';
    if (isItem && !this.document && this.state === 'fields') this.openList();
    if (this.state !== 'items') return this.openDocument();
    if (isItem && indent <= (this.itemIndent ??= indent)) this.endItem();
    return (this.item ??= { line: this.line, text: new RecordText() });
  }

  private beginField(field: string, piece: string): Part | undefined {
    // Dumps that were appended to one file have no `---` between them.
    if (this.seenFields.has(field)) this.end();
    this.seenFields.add(field);
    if (this.state === 'items') {
      this.endItem();
      this.state = 'afterItems';
    }
    if (!ITEMS.test(piece)) return this.openDocument();
    this.openList();
    return undefined;
  }

  private openDocument(): Part {
    return (this.document ??= { line: this.line, text: new RecordText() });
  }

  private openList(): void {
    this.state = 'items';
    this.sink.openList({ ...fields(this.document && parseYaml(this.document.text).value), items: [] });
  }

  private endItem(): void {
    const { item } = this;
    if (!item) return;
    this.item = undefined;
    const parsed = this.parse(item);
    if (parsed === undefined) return;
    const [value = parsed] = items(parsed);
    this.sink.record(value, { line: item.line, size: item.text.size });
  }

  private parse({ line, text }: Part): unknown {
    const { value, fault } = parseYaml(text);
    if (fault) this.sink.damaged(line, fault, text.toString());
    return value;
  }
}
