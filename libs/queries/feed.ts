import { z } from 'zod';
import { admits, groupBy, listOf, type OneOrMore } from '../domain/collections.js';
import { PodtrailError } from '../domain/errors.js';
import { FEED_TYPES, type FeedItem, type FeedPage, type FeedType } from '../domain/feed.js';
import { FINDING_KINDS } from '../domain/finding.js';
import { LISTED_KINDS, NODE_CHANGE_KINDS } from '../domain/node/model.js';
import { scopeOf } from './coverage.js';
import { boundsOf, cursorAt, startOf } from './feed/cursor.js';
import { tellEntries } from './feed/entries.js';
import { tellGaps } from './feed/gaps.js';
import { tellFindings, tellGroups, tellNodes } from './feed/items.js';
import { type Reading, scan, type Teller, type Told } from './feed/scan.js';
import * as param from './parameters.js';
import { defineQuery } from './query.js';
import { pageSize } from './paging.js';

/** How many changes of the types asked for one call looks at, however few of them match. */
export const MAX_FEED_SCAN = 4000;

const TELLERS: Record<FeedType, Teller> = {
  entry: tellEntries,
  finding: tellFindings,
  group: tellGroups,
  node: tellNodes,
  gap: tellGaps,
};

const NOTHING = { entry: null, finding: null, group: null, node: null, gap: null };

const ENTRY_KINDS = LISTED_KINDS.filter((kind) => !admits(NODE_CHANGE_KINDS, kind));

/** The types that can match. A kind of a type that is not asked for would give a feed that is silent for ever. */
function typesOf(types: readonly FeedType[], kinds: OneOrMore<string> | undefined): readonly FeedType[] {
  if (kinds === undefined) return types;
  return listOf(kinds).map((kind) => {
    const type = admits(FINDING_KINDS, kind) ? 'finding' : 'entry';
    if (types.includes(type)) return type;
    throw new PodtrailError('BAD_INPUT', `The kind ${kind} is of the type ${type}. Add ${type} to "types".`);
  });
}

async function readPage(reading: Reading, types: readonly FeedType[], cursor: string | undefined): Promise<FeedPage> {
  const { sql, access, filter, limit } = reading;
  const bounds = await boundsOf(sql);
  const start = startOf(cursor, bounds);
  const filtered = access !== 'all' || (filter.cluster ?? filter.namespace ?? filter.kind) !== undefined;
  const most = filtered || types.some((type) => type !== 'entry') ? MAX_FEED_SCAN : limit;
  const changes = await scan(sql, start, types, most);

  const parts: Told[][] = [];
  for (const [type, own] of groupBy(changes, ({ type }) => type)) parts.push(await TELLERS[type](reading, own));
  const told = parts
    .flat()
    .sort((a, b) => a.position - b.position)
    .slice(0, limit);
  const waiting = told.find(({ shown }) => !shown);
  const last = told.length === limit ? told.at(-1) : changes[most - 1];
  const next = waiting?.position ?? (last ? last.position + 1 : bounds.head);
  const items = told
    .filter(({ position }) => position < next)
    .map(({ position, change, id, type, shown }): FeedItem => {
      return { cursor: cursorAt(position + 1, bounds), change, id, type, ...NOTHING, ...shown };
    });
  return { items, nextCursor: cursorAt(next, bounds), more: !waiting && next < bounds.head };
}

/** One cursor serves all types, and no change is skipped. With `Accept: text/event-stream` it is a stream. */
export const feedQuery = defineQuery({
  name: 'feed',
  path: '/feed',
  summary: 'Every change to entries, findings, groups, nodes or gaps from a cursor on',
  rows: 'items',
  parameters: {
    ...param.page,
    cursor: param.text('Resume after this cursor; `latest` skips the past.').optional(),
    namespace: param.namespaces,
    types: z.array(z.enum(FEED_TYPES)).min(1).describe('What to follow; only `entry` by default.').optional(),
    kind: param.several(param.choice([...ENTRY_KINDS, ...FINDING_KINDS], 'Only entries and findings of these kinds.')),
  },
  async handler({ sql: db, access }, query): Promise<FeedPage> {
    const types = typesOf(query.types ?? ['entry'], query.kind);
    if (query.cluster !== undefined) await scopeOf(db, access, { cluster: query.cluster });
    // Most calls find nothing new, and need no transaction.
    const bounds = await boundsOf(db);
    const start = startOf(query.cursor, bounds);
    if (start === bounds.head) return { items: [], nextCursor: cursorAt(start, bounds), more: false };
    const reading = { access, filter: query, limit: pageSize(query) };
    return db.transaction((sql) => readPage({ ...reading, sql }, types, query.cursor), { snapshot: true });
  },
});
