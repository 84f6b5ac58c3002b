import { SourceFilter } from '../audit/source.js';
import { BrokenStream, contentOf, decoded, Expansion, type Bytes } from './bytes.js';
import { WithoutContainerLogs } from './container-logs.js';
import { DetectingSplitter } from './detect.js';
import { TooDamaged, type Batch, type ImportAccumulator, type ReadOptions } from './accumulator.js';
import { Lines } from './lines.js';
import type { ObjectReader } from './objects.js';
import { Records } from './records.js';
import type { RecordSink } from './sink.js';

async function* readLines(
  text: AsyncIterable<string>,
  lines: Lines,
  accumulator: ImportAccumulator,
): AsyncGenerator<Batch> {
  try {
    for await (const chunk of text) {
      lines.write(chunk);
      yield* accumulator.take();
    }
  } catch (error) {
    if (!(error instanceof BrokenStream)) throw error;
    accumulator.problem(lines.line, error.message);
  }
  lines.end();
}

/** Splits unpacked bytes into records for `sink`, and yields what the accumulator has gathered after each chunk. */
export async function* readContent(
  content: Bytes,
  sink: RecordSink,
  accumulator: ImportAccumulator,
): AsyncGenerator<Batch> {
  const lines = new Lines(new WithoutContainerLogs(new DetectingSplitter(sink), sink));
  try {
    yield* readLines(decoded(content), lines, accumulator);
  } catch (error) {
    if (!(error instanceof TooDamaged)) throw error;
  }
}

/** Takes bytes that are no archive through every stage. */
export async function* readStream(
  source: Bytes,
  { cluster, sources = new SourceFilter() }: ReadOptions,
  accumulator: ImportAccumulator,
  objects?: ObjectReader,
): AsyncGenerator<Batch> {
  const expansion = new Expansion();
  const records = new Records(cluster, accumulator, expansion, sources, objects);
  yield* readContent(contentOf(source, expansion), records, accumulator);
  sources.requireMatch();
  accumulator.requireKnownForm();
  yield* accumulator.take();
}
