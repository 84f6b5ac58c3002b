import type { FileCounts, Found } from '../../domain/imports.js';
import type { Envelope, Seen } from '../../domain/observation.js';
import type { Printed } from '../../domain/printed/model.js';
import type { ImportCheck } from '../../domain/related/provenance.js';
import { addTooOld, type TooOld } from '../../domain/replay-cutoff.js';
import { fromMillis } from '../../domain/time.js';
import { SourceFilter } from '../audit/source.js';
import { type OnDisk, type Problem, readFile } from './index.js';
import { ScrubbedUids } from './scrubbed.js';
import { Tally } from './tally.js';

/** A Pod is folded and written once for each batch that has news of it, so a larger one saves more than its fixed cost. */
const BATCH_SIZE = 8000;

export interface FileResult {
  observations: number;
  /** How many were new, where the destination can tell. */
  stored?: number;
  damaged: number;
  tooOld?: TooOld;
  files?: FileCounts;
  /** In this file and in those that the sink took before it. */
  found?: Found;
}

/** Takes one file's bytes. It tells of each damaged record, and throws BAD_INPUT for a file of no known form. */
export type FileSink = (
  bytes: AsyncIterable<Buffer> & OnDisk,
  name: string,
  onProblem: (problem: Problem) => void,
) => Promise<FileResult>;

export interface ImportTarget {
  cluster: string;
  /** A person chose the cluster. Otherwise a file has to show that it belongs there. */
  named?: boolean;
  /** The cluster to take from a log of several. */
  sourceCluster?: string;
  /** See `ReadOptions`. */
  printed?: Printed[];
}

/** A sink that reads files here and gives their envelopes to `write`, reading on while a batch is being written. */
export function sinkOf(
  { cluster, named = false, sourceCluster, printed }: ImportTarget,
  write: (envelopes: Envelope[]) => Promise<Pick<FileResult, 'stored' | 'tooOld'> | void>,
  check: ImportCheck = (batches) => batches,
): FileSink {
  const [sources, uids, tally] = [new SourceFilter(sourceCluster), new ScrubbedUids(), new Tally()];
  return async (bytes, by, onProblem) => {
    const result: FileResult = { observations: 0, damaged: 0 };
    let batch: Envelope[] = [];
    let writing = Promise.resolve();
    const flush = async (): Promise<void> => {
      await writing;
      const envelopes = batch;
      batch = [];
      result.observations += envelopes.filter(({ observation }) => observation.type !== 'mark').length;
      writing = write(envelopes).then((written) => {
        if (written?.stored !== undefined) result.stored = (result.stored ?? 0) + written.stored;
        result.tooOld = addTooOld(result.tooOld, written?.tooOld);
      });
      // It is awaited before the next write; until then a failure must not count as unhandled.
      writing.catch(() => undefined);
    };
    try {
      const seen: Seen = { at: fromMillis(Date.now()), via: 'file', by };
      const batches = readFile(bytes, { cluster, seen, sources, uids, printed });
      for await (const { envelopes, problems, files } of check(batches, { cluster, named })) {
        tally.add(envelopes);
        if (files) result.files = files;
        problems.forEach(onProblem);
        result.damaged += problems.length;
        for (const envelope of envelopes) if (batch.push(envelope) >= BATCH_SIZE) await flush();
      }
    } finally {
      // What was read before a refusal is kept.
      await flush();
      await writing;
    }
    return { ...result, found: tally.found };
  };
}
