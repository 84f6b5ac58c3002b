import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Coverage } from '../../../libs/domain/coverage/model.js';
import { messageOf, PodtrailError } from '../../../libs/domain/errors.js';
import { MAX_PAGE_SIZE, type Page, type PageQuery, type Window } from '../../../libs/domain/responses.js';
import { ProblemError, type RowOf } from '../../../libs/client/api.js';
import { gapLines } from '../../../libs/domain/story/caveats.js';
import { addSeconds, type Instant, later } from '../../../libs/domain/time.js';
import { type Backend, type SourceFlags, withBackend } from '../backend.js';
import { printError } from '../terminal.js';
import { type Columns, type ListName, LISTS } from '../../../libs/text/columns.js';
import type { Format } from './formats.js';

const LEAST_PAUSE_MS = 2000;
/** A list that is slow to read is read less often, so that a watch takes at most a fifth of a server's time. */
const PAUSE_FACTOR = 4;
/** A longer list is not read whole again, but only for its recent past. */
export const MAX_ROWS_REREAD = 5000;
const RECENT_SECONDS = 15 * 60;

/** What makes a row the same one as before, and what to call it when it leaves. */
const ROWS: { [Name in ListName]: (row: RowOf<Name>) => [key: string, label: string] } = {
  pods: ({ cluster, uid, namespace, name }) => [`${cluster} ${uid}`, `Pod ${namespace}/${name}`],
  groups: ({ id, namespace, name }) => [id, `Group ${namespace}/${name}`],
  findings: ({ id, kind, at }) => [id, `The finding ${kind} of ${at.slice(0, 19)}Z`],
  entries: ({ id, kind, podName, owner, node }) => [id, `The entry ${kind} of ${podName ?? owner ?? node}`],
  placements: ({ cluster, podUid, namespace, podName }) => [`${cluster} ${podUid}`, `Pod ${namespace}/${podName}`],
  nodes: ({ cluster, name }) => [`${cluster} ${name}`, `Node ${name}`],
};

/** Remembers a list's rows, to tell which are news. A wait that only grows is none. */
export class KnownRows {
  private readonly rows = new Map<string, { state: string; label: string }>();
  private met = new Set<string>();
  private readonly columns: Columns<object>;

  constructor(
    private readonly name: ListName,
    wide: boolean,
  ) {
    const { WAITED, ...others } = { ...LISTS[name].columns, ...(wide && LISTS[name].wide) } as Columns<object>;
    this.columns = others;
  }

  /** Those that are new or have changed. */
  news(items: readonly object[]): object[] {
    return items.filter((item) => {
      const [key, label] = ROWS[this.name](item as never);
      const state = hash('md5', JSON.stringify(Object.values(this.columns).map((read) => read(item))), 'base64');
      const before = this.rows.get(key);
      this.met.add(key);
      this.rows.set(key, { state, label });
      return before?.state !== state;
    });
  }

  /** Ends one reading of the list. It forgets the rows that this one lacked, and names them. */
  sweep(): string[] {
    const gone = [...this.rows].filter(([key]) => !this.met.has(key));
    for (const [key] of gone) this.rows.delete(key);
    this.met = new Set();
    return gone.map(([, { label }]) => label);
  }
}

export interface WatchOptions {
  query: PageQuery & Window & { at?: Instant };
  /** Of the first rows. */
  limit: number;
  wide: boolean;
  format: Format;
}

type Read = (query: PageQuery & Window) => Promise<Page<object>>;

/** Reads a list again and again. Only the list's own query can tell which rows its filters and the caller's rights admit. */
export class ListWatch {
  private readonly known: KnownRows;
  private begun = false;
  private printed = false;
  /** Set once only the recent past is read. */
  private recentSince: Instant | undefined;
  private gaps = new Set<string>();

  constructor(
    private readonly name: ListName,
    private readonly options: WatchOptions,
    private readonly out = { write: (text: string): unknown => process.stdout.write(text), note: printError },
  ) {
    this.known = new KnownRows(name, options.wide);
  }

  async round(read: Read): Promise<void> {
    const { format, limit } = this.options;
    const { recentSince, begun } = this;
    // A finding can be raised long after its time, and nodes have none.
    const narrows = this.name !== 'findings' && this.name !== 'nodes';
    let [room, rows] = [begun ? Infinity : limit, 0];
    let coverage: Coverage | undefined;
    let cutShort = false;
    for await (const page of this.pages(read)) {
      coverage ??= page.coverage;
      const items = this.known.news(page.items).slice(0, room);
      if (items.length > 0) this.out.write(format({ ...page, items }, !this.printed, false));
      this.printed ||= items.length > 0;
      [room, rows] = [room - items.length, rows + page.items.length];
      if ((cutShort = narrows && room === 0 && rows > MAX_ROWS_REREAD)) break;
    }
    if (!coverage) return;

    const gone = this.known.sweep();
    if (!recentSince) for (const label of gone) this.out.note(`${label} is no longer in the list.`);
    this.noteGaps(coverage);
    if (narrows && coverage.asOf && (recentSince || rows > MAX_ROWS_REREAD))
      this.recentSince = later(addSeconds(coverage.asOf, -RECENT_SECONDS), recentSince ?? '');
    this.begun = true;
    // Else the recent rows beyond the limit would pass for news.
    if (cutShort) for await (const { items } of this.pages(read)) this.known.news(items);
  }

  private async *pages(read: Read): AsyncGenerator<Page<object>> {
    const { query } = this.options;
    // A question about an instant takes no window.
    const recentSince = query.at ? undefined : this.recentSince;
    if (recentSince && query.until && query.until <= recentSince) return;
    const since = recentSince ? later(recentSince, query.since ?? '') : query.since;
    let cursor: string | undefined;
    do {
      const page = await read({ ...query, since, cursor, limit: MAX_PAGE_SIZE });
      yield page;
      cursor = page.nextCursor ?? undefined;
    } while (cursor);
  }

  /** A gap is told when it opens, and not again because its times move. */
  private noteGaps(coverage: Coverage): void {
    const keyOf = ({ cluster, resource, reason, from }: Coverage['gaps'][number]): string =>
      [cluster, resource, reason, reason !== 'NotProcessed' && from].join(' ');
    const gaps = coverage.gaps.filter((gap) => !this.gaps.has(keyOf(gap)));
    if (gaps.length > 0 || !this.begun)
      for (const { text } of gapLines({ ...coverage, gaps })) this.out.note(`Not seen: ${text}`);
    this.gaps = new Set(coverage.gaps.map(keyOf));
  }
}

const mayPass = (error: unknown): boolean =>
  error instanceof ProblemError
    ? error.status >= 500 || error.status === 429
    : // fetch throws a TypeError when an answer breaks off.
      (error instanceof PodtrailError && error.code === 'UNAVAILABLE') ||
      (error instanceof TypeError && error.cause !== undefined);

/** Prints a list, and then its rows as they appear or change, until it is interrupted. */
export async function watchList(name: ListName, flags: SourceFlags, options: WatchOptions): Promise<void> {
  const watch = new ListWatch(name, options);
  let state: 'new' | 'working' | 'failing' = 'new';
  const round = async (backend: Backend): Promise<void> => {
    try {
      await watch.round(backend[name]);
      if (state === 'failing') printError('Watching again.');
      state = 'working';
    } catch (error) {
      if (state === 'new' || !mayPass(error)) throw error;
      if (state === 'working') printError(`${messageOf(error)}\nTrying again until it answers.`);
      state = 'failing';
    }
  };
  const repeat = async (work: () => Promise<void>): Promise<void> => {
    for (;;) {
      const began = performance.now();
      await work();
      const pause = state === 'working' ? PAUSE_FACTOR * (performance.now() - began) : 0;
      await sleep(Math.max(LEAST_PAUSE_MS, pause));
    }
  };
  // A data directory is let go between rounds, so that `podtrail serve` can start or stop meanwhile.
  if (flags.server ?? flags.source ?? flags.databaseUrl) await withBackend(flags, (api) => repeat(() => round(api)));
  else await repeat(() => withBackend(flags, round));
}
