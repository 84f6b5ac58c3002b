import { SourceFilter } from '../audit/source.js';
import { type Batch, NamedForm, type ReadOptions, UnknownForm } from './accumulator.js';
import { containerOf } from './archives/member.js';
import { type Bytes, contentOf, Expansion, headText, peek } from './bytes.js';
import { HEAD_BYTES, marksOf, type Reading, readPlain } from './file.js';
import { nameAtSight, nameOfText, refusal } from './refused.js';
import { ScrubbedUids } from './scrubbed.js';

export type { Batch, ReadOptions } from './accumulator.js';
export type { Problem } from './sink.js';

export interface OnDisk {
  /** The file that the bytes are those of. A zip is then read where it lies, and may be of any size. */
  path?: string;
}

async function* readAlone(head: Buffer, content: Bytes, reading: Reading): AsyncGenerator<Batch, void> {
  const text = await headText(head);
  const unusable = nameAtSight(head, text);
  if (unusable) throw refusal(unusable);
  try {
    const marks = marksOf([yield* readPlain(content, reading)], reading);
    reading.sources.requireMatch();
    if (marks.envelopes.length > 0) yield marks;
  } catch (error) {
    const name = error instanceof UnknownForm && !(error instanceof NamedForm) && nameOfText(text);
    throw name ? refusal(name) : error;
  }
}

/**
 * Reads a watch stream, kubectl's output, an audit log, or an archive that has some, in flat memory. A damaged record
 * becomes a problem, and the others are kept. The last envelopes are coverage marks. Throws `BAD_INPUT` for a file of no
 * known form.
 */
export async function* readFile(source: Bytes & OnDisk, options: ReadOptions): AsyncGenerator<Batch, void> {
  const { sources = new SourceFilter(), uids = new ScrubbedUids() } = options;
  const reading: Reading = { ...options, sources, uids, expansion: new Expansion() };
  const content = contentOf(source, reading.expansion);
  try {
    const { head, all } = await peek(content, HEAD_BYTES);
    const container = containerOf(head);
    if (!container) return yield* readAlone(head, all, reading);
    const { ArchiveReader } = await import('./archives/reader.js');
    const wasGzipped = reading.expansion.unpacked > 0;
    yield* new ArchiveReader(reading).read(container, all, wasGzipped ? undefined : source.path);
  } finally {
    await content.return(undefined);
  }
}
