import type { EntryKind, PlacedEntry } from '../../domain/entry.js';
import type { RowOf } from '../../db/entity.js';
import { Entries } from '../../db/entities.js';
import { canonicalJson } from '../../ledger/canonical.js';
import { type Columns, columnsOf } from '../../db/bulk.js';
import type { Sql } from '../../db/sql.js';
import type { ChangeSet } from '../change-set.js';
import { DerivedTable, type Stored } from '../derived-table.js';

/** What it takes to tell whether an entry has changed in anything that answers show. */
export type KnownEntry = Stored<Pick<Row, 'subject' | 'id' | 'kind' | 'ordinal' | 'rv' | 'namespace'>>;

/** With its ids and its detail as text. */
interface Row extends Omit<RowOf<typeof Entries, keyof typeof Entries.fields>, 'observations' | 'detail' | 'digest'> {
  observations: string;
  detail: string | null;
}

/** A subject's entries from `firstOrdinal` on. Those before it stay as they are. */
export interface Timeline {
  subject: string;
  cluster: string;
  namespace: string;
  /** Its stored entries, if they are known without asking. */
  stored?: readonly KnownEntry[];
  firstOrdinal: number;
  entries: readonly PlacedEntry[];
}

export interface WrittenTimeline {
  entries: KnownEntry[];
  /** The kinds of those that were added, revised or withdrawn. */
  kinds: Set<EntryKind>;
}

const COLUMNS: Columns<Row> = {
  ...columnsOf(Entries, (row: Row) => row, {}),
  observations: ['hex', (row) => row.observations],
  detail: ['jsonb', (row) => row.detail],
};

const TABLE = new DerivedTable<Row, KnownEntry>('entries', ['subject', 'id'], COLUMNS, [
  'kind',
  'ordinal',
  'rv',
  'namespace',
]);

/** The condition of the index `entries_of_long_timelines`. */
const LONG_FROM = 32;

const STORED = `
  SELECT e.* FROM unnest($1::uuid[], $2::integer[]) AS t (own, first), LATERAL (
    SELECT ${TABLE.stored} FROM entries WHERE subject = own AND ordinal >= first AND first < ${LONG_FROM} UNION ALL
    SELECT ${TABLE.stored} FROM entries WHERE subject = own AND ordinal >= first AND first >= ${LONG_FROM} AND ordinal >= ${LONG_FROM}
    OFFSET 0) e`;

function rowOf({ subject, cluster, namespace }: Timeline, { entry, rv }: PlacedEntry, ordinal: number): Stored<Row> {
  const { id, kind, at, timeSource, node = null, observations: ids, ...rest } = entry;
  const text = canonicalJson(rest);
  const [detail, observations] = [text === '{}' ? null : text, ids.join('')];
  const row = { subject, id, at, ordinal, rv, cluster, namespace, kind, timeSource, node, observations, detail };
  return Object.assign(row, { digest: TABLE.digestOf(row) });
}

const readsTheSame = (row: Row, { rv, namespace, digest }: KnownEntry): boolean =>
  TABLE.digestOf({ ...row, rv, namespace }) === digest;

/** Writes only what differs from the stored entries. The result is by subject. */
export async function writeEntries(
  tx: Sql,
  timelines: readonly Timeline[],
  changeSet: ChangeSet,
): Promise<Map<string, WrittenTimeline>> {
  const unknown = timelines.filter(({ stored }) => !stored);
  const params = [unknown.map(({ subject }) => subject), unknown.map(({ firstOrdinal }) => firstOrdinal)];
  const asked = unknown.length > 0 ? await tx.query<KnownEntry>(STORED, params) : [];
  const known = timelines.flatMap(({ stored = [], firstOrdinal }) =>
    stored.filter(({ ordinal }) => ordinal >= firstOrdinal),
  );
  const written = new Map<string, WrittenTimeline>();
  const rows = timelines.flatMap((timeline) => {
    const entries = timeline.entries.map((placed, index) => rowOf(timeline, placed, timeline.firstOrdinal + index));
    written.set(timeline.subject, { entries, kinds: new Set() });
    return entries;
  });
  await TABLE.write(tx, asked.concat(known), rows, (row, old) => {
    const { subject, id, kind } = (row ?? old)!;
    written.get(subject)!.kinds.add(kind);
    if (!row || !old) changeSet.entryChanged(row ? 'new' : 'withdrawn', subject, id);
    else if (!readsTheSame(row, old)) changeSet.entryChanged('revised', subject, id);
  });
  return written;
}
