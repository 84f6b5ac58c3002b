import { once } from 'node:events';
import { MAX_PAGE_SIZE, type Page, type PageQuery } from '../../../libs/domain/responses.js';
import { joinCoverage } from '../../../libs/domain/coverage/gaps.js';
import type { Coverage } from '../../../libs/domain/coverage/model.js';
import { gapLines } from '../../../libs/domain/story/caveats.js';
import { printable } from '../../../libs/domain/text.js';
import { printError } from '../terminal.js';
import { type ListName, LISTS } from '../../../libs/text/columns.js';
import { type QueryFlags, queryOf } from './flags.js';
import { type Format, json, pagedTable, saved } from './formats.js';
import { withBackend } from '../backend.js';

export interface ListFlags extends QueryFlags {
  namespace?: string | string[];
  selector?: string;
  limit?: number;
  watch?: boolean;
  output?: 'wide' | 'json' | 'ndjson' | 'csv';
}

function formatOf(name: ListName, output: ListFlags['output']): Format {
  if (output === 'csv' || output === 'ndjson') return saved(output, name);
  if (output === 'json') return json;
  return pagedTable({ ...LISTS[name].columns, ...(output && LISTS[name].wide) });
}

/** A watch has no end, and so no one answer to print. */
const jsonRows: Format = ({ items }) => items.map((item) => `${printable(JSON.stringify(item, null, 2))}\n`).join('');

const STALLED_AFTER_MS = 2000;

/** Whether the reader of standard output has taken what was written, before `signal` aborts. */
async function readerCaughtUp(signal?: AbortSignal): Promise<boolean> {
  if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain', { signal }).catch(() => undefined);
  return !process.stdout.writableNeedDrain;
}

export async function runList(name: ListName, flags: ListFlags): Promise<void> {
  const { selector: labelSelector, limit = Infinity, watch, ...filters } = queryOf(flags);
  const query = { ...filters, labelSelector };
  const format = formatOf(name, flags.output);
  if (watch) {
    const options = { query, limit, wide: flags.output !== undefined, format: format === json ? jsonRows : format };
    return (await import('./watch.js')).watchList(name, flags, options);
  }
  // The namespace may be the context's, which the user did not type.
  const place = flags.source && query.namespace ? ` in namespace ${String(query.namespace)}` : '';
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
      if (first && page.items.length === 0 && flags.output !== 'json') printError(`No ${name} found${place}.`);
      for (const { text } of gapLines(coverage)) printError(`Not seen: ${text}`);
    } while (cursor && (await readerCaughtUp(AbortSignal.timeout(STALLED_AFTER_MS))));
  };
  // The store is closed while the reader stalls: it may be waiting for another command on the same data directory.
  do await withBackend(flags, (backend) => printPages(backend[name]));
  while (cursor && (await readerCaughtUp()));
}
