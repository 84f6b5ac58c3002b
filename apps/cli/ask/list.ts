import { once } from 'node:events';
import { MAX_PAGE_SIZE, type Page, type PageQuery } from '../../../libs/domain/responses.js';
import { joinCoverage } from '../../../libs/domain/coverage/gaps.js';
import type { Coverage } from '../../../libs/domain/coverage/model.js';
import { gapLines } from '../../../libs/domain/story/caveats.js';
import { printError } from '../terminal.js';
import { type ListName, LISTS } from '../../../libs/text/columns.js';
import { type QueryFlags, queryOf } from './flags.js';
import { type Format, json, pagedTable, saved } from './formats.js';
import { withBackend } from '../backend.js';

export interface ListFlags extends QueryFlags {
  selector?: string;
  limit?: number;
  output?: 'wide' | 'json' | 'ndjson' | 'csv';
}

function formatOf(name: ListName, output: ListFlags['output']): Format {
  if (output === 'csv' || output === 'ndjson') return saved(output, name);
  if (output === 'json') return json;
  return pagedTable({ ...LISTS[name].columns, ...(output && LISTS[name].wide) });
}

const STALLED_AFTER_MS = 2000;

/** Whether the reader of standard output has taken what was written, before `signal` aborts. */
async function readerCaughtUp(signal?: AbortSignal): Promise<boolean> {
  if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain', { signal }).catch(() => undefined);
  return !process.stdout.writableNeedDrain;
}

export async function runList(name: ListName, flags: ListFlags): Promise<void> {
  const { selector: labelSelector, limit = Infinity, ...filters } = queryOf(flags);
  const query = { ...filters, labelSelector };
  const format = formatOf(name, flags.output);
  let room = limit;
  let cursor: string | undefined;
  let coverage: Coverage | undefined;
  const printPages = async (read: (query: PageQuery) => Promise<Page<object>>): Promise<void> => {
    do {
      const first = cursor === undefined;
      const page = await read({ ...query, cursor, limit: Math.min(room, MAX_PAGE_SIZE) });
      room -= page.items.length;
      cursor = (room > 0 && page.nextCursor) || undefined;
      // An earlier page lacks what it lacked, even if the gap has closed since.
      coverage = coverage ? joinCoverage([coverage, page.coverage]) : page.coverage;
      const whole = { ...page, coverage };
      process.stdout.write(format(whole, first, !cursor));
      if (cursor) continue;
      if (first && page.items.length === 0 && flags.output !== 'json') printError(`No ${name} found.`);
      for (const { text } of gapLines(coverage)) printError(`Not seen: ${text}`);
    } while (cursor && (await readerCaughtUp(AbortSignal.timeout(STALLED_AFTER_MS))));
  };
  // The store is closed while the reader stalls: it may be waiting for another command on the same data directory.
  do await withBackend(flags, (backend) => printPages(backend[name]));
  while (cursor && (await readerCaughtUp()));
}
