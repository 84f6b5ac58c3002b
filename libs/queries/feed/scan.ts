import type { OneOrMore } from '../../domain/collections.js';
import type { FeedItem, FeedType } from '../../domain/feed.js';
import type { Access } from '../../domain/responses.js';
import type { Sql } from '../../db/sql.js';
import { type Change, CHANGE_BYTES, decodeChanges } from '../../projections/feed/changes.js';
import type { Place } from '../access.js';

export interface Placed extends Change {
  type: FeedType;
  position: number;
}

export interface Reading {
  sql: Sql;
  access: Access;
  filter: Place & { kind?: OneOrMore<string> };
  limit: number;
}

/** A change that the caller is told of. Without `shown` it cannot be told yet, and nor can any after it. */
export interface Told extends Placed {
  shown?: Partial<Pick<FeedItem, FeedType>>;
}

/** Of the changes of one type, at least the first `limit` that the caller is told of. */
export type Teller = (reading: Reading, changes: readonly Placed[]) => Promise<Told[]>;

/**
 * The first $3 changes of the types $2 from position $1 on, which may begin and end inside a row. `only` repeats the
 * condition of the index that passes over entries.
 */
const slices = (only: string): string => `
  WITH wanted AS (
    SELECT position, type, greatest($1::bigint - position, 0) AS skipped, octet_length(changes) / ${CHANGE_BYTES} AS size
    FROM feed WHERE position >= (SELECT max(position) FROM feed WHERE position <= $1::bigint)
      AND type = ANY($2::text[]) ${only}
    ORDER BY position LIMIT $3::integer + 1),
  counted AS (SELECT *, $3::integer - (sum(size - skipped) OVER (ORDER BY position) - (size - skipped)) AS room FROM wanted)
  SELECT position + skipped AS position, type, (
    SELECT substring(changes FROM (skipped * ${CHANGE_BYTES} + 1)::integer FOR (room * ${CHANGE_BYTES})::integer)
    FROM feed WHERE feed.position = counted.position) AS changes
  FROM counted WHERE room > 0 ORDER BY counted.position`;

export async function scan(sql: Sql, start: number, types: readonly FeedType[], most: number): Promise<Placed[]> {
  const statement = slices(types.includes('entry') ? '' : `AND type <> 'entry'`);
  const rows = await sql.query<{ position: number; type: FeedType; changes: Buffer }>(statement, [start, types, most]);
  return rows.flatMap(({ position, type, changes }) =>
    decodeChanges(changes).map((change, index) => ({ ...change, type, position: position + index })),
  );
}
