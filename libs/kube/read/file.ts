import type { SourceFilter } from '../audit/source.js';
import { isRaw } from '../slim/values.js';
import { type Batch, ImportAccumulator, type ReadOptions } from './accumulator.js';
import type { Bytes, Expansion } from './bytes.js';
import { ObjectReader, type ObjectType } from './objects.js';
import { Records } from './records.js';
import type { ScrubbedUids } from './scrubbed.js';
import type { RecordSink } from './sink.js';
import { readContent } from './stream.js';
import type { Stretch } from './stretch.js';

/** Enough to see what a file is, past a first object's long annotations. */
export const HEAD_BYTES = 64 * 1024;

const EXPECTED =
  'a watch stream, the output of kubectl get -o json or -o yaml, or a log of Events, objects or audit entries';

/** What the files of one archive share. */
export interface Reading extends ReadOptions {
  sources: SourceFilter;
  uids: ScrubbedUids;
  expansion: Expansion;
}

function withType(sink: RecordSink, type: ObjectType): RecordSink {
  const isUntyped = (value: unknown): value is object =>
    isRaw(value) && value.kind === undefined && isRaw(value.metadata) && !('items' in value);
  return {
    record: (value, place) => sink.record(isUntyped(value) ? { ...type, ...value } : value, place),
    openList: (head) => sink.openList(head),
    closeList: (whole) => sink.closeList(whole),
    damaged: (line, message, text) => sink.damaged(line, message, text),
    end: () => sink.end?.(),
  };
}

/**
 * Reads one file that is no archive, and returns what it tells of. `type` is that of objects that name none.
 * Throws `UnknownForm`.
 */
export async function* readPlain(content: Bytes, reading: Reading, type?: ObjectType): AsyncGenerator<Batch, Stretch> {
  const { cluster, expansion, sources } = reading;
  const accumulator = new ImportAccumulator(reading, EXPECTED);
  const records = new Records(cluster, accumulator, expansion, sources, new ObjectReader(cluster, accumulator));
  yield* readContent(content, type ? withType(records, type) : records, accumulator);
  accumulator.requireKnownForm();
  yield* accumulator.take();
  return accumulator.stretch;
}

export function marksOf(stretches: readonly Stretch[], { cluster, seen }: Reading): Batch {
  const marks = stretches.flatMap((stretch) => stretch.marks(cluster));
  return { envelopes: marks.map((observation) => ({ observation, seen })), problems: [] };
}
