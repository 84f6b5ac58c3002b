import { groupBy } from '../../domain/collections.js';
import type { NodeEntry } from '../../domain/node/model.js';
import { type Outage, type Resident, RESIDENT_ENTRY_KINDS } from '../../domain/outage/model.js';
import { OUTAGE_ENTRY_KINDS, outagesOf, wholeSecond } from '../../domain/outage/outages.js';
import type { Window } from '../../domain/responses.js';
import { NEVER } from '../../domain/time.js';
import { Entries } from '../../db/entities.js';
import type { Select } from '../../db/select.js';
import { isOneOf, type Sql } from '../../db/sql.js';
import { entryOf, type EntryRow, podOf, type PodRow } from '../rows.js';

/** Of one node, on each side of the window's end. A node that flaps can have any number. */
const MAX_CHANGES = 1000;
/** Of one outage, the earliest to be bound. A kubelet takes 110 Pods unless it is told otherwise. */
const MAX_RESIDENTS = 1000;

const changes = (side: string, order: string): string => `(
  SELECT e.ordinal, e.entry FROM node_entries e
  WHERE e.cluster = $1 AND e.name = n.name AND e.at ${side} $3::timestamptz AND ${isOneOf(`e.entry ->> 'kind'`, OUTAGE_ENTRY_KINDS)}
  ORDER BY e.at ${order}, e.ordinal ${order} LIMIT ${MAX_CHANGES})`;

const CHANGES = `
  SELECT n.name, c.entry FROM unnest($2::text[]) AS n (name), LATERAL (${changes('<', 'DESC')} UNION ALL ${changes('>=', 'ASC')}) c
  ORDER BY n.name, c.ordinal`;

/** Those that touch the window, each whole, by node and then oldest first. */
export async function outagesOn(
  sql: Sql,
  cluster: string,
  names: readonly string[],
  { since = '', until }: Window = {},
): Promise<Outage[]> {
  if (names.length === 0) return [];
  const params = [cluster, [...new Set(names)], until ?? 'infinity'];
  const rows = await sql.query<{ name: string; entry: NodeEntry }>(CHANGES, params);
  return [...groupBy(rows, ({ name }) => name)]
    .flatMap(([name, own]) =>
      outagesOf(
        cluster,
        name,
        own.map(({ entry }) => entry),
      ),
    )
    .filter(({ from, to }) => (to ?? NEVER) >= since && from < (until ?? NEVER));
}

/** For each outage, the Pods that were on its node. `pods` is a builder on `pods p` that says which may be told. */
export async function residentsOf(sql: Sql, pods: Select<PodRow>, outages: readonly Outage[]): Promise<Resident[][]> {
  if (outages.length === 0) return [];
  const spans = outages.map(({ cluster, node, from, to }, place) => ({
    place,
    cluster,
    node,
    since: wholeSecond(from),
    until: to ?? 'infinity',
  }));
  const there = pods.clone().andWhere(
    `p.cluster = o.cluster AND p.node = o.node AND coalesce(p.deleted_at, 'infinity') >= o.since
     AND coalesce(p.ended_at, 'infinity') >= o.since AND p.bound_at <= o.until`,
  );
  const rows = await there.rows<PodRow & { place: number }>(
    `SELECT o.place, r.* FROM jsonb_to_recordset(${there.bind(JSON.stringify(spans), 'jsonb')})
       AS o (place integer, cluster text, node text, since timestamptz, until timestamptz),
     LATERAL (${there.orderBy('p.bound_at, p.subject').limit(MAX_RESIDENTS).getQuery()}) r`,
  );
  const entries = await sql.query<EntryRow & { subject: string }>(
    `SELECT subject, ${Entries.select()} FROM entries
     WHERE subject = ANY($1::uuid[]) AND ${isOneOf('kind', RESIDENT_ENTRY_KINDS)} ORDER BY ordinal`,
    [rows.map(({ subject }) => subject)],
  );
  const [byOutage, byPod] = [groupBy(rows, ({ place }) => place), groupBy(entries, ({ subject }) => subject)];
  return outages.map((_, place) =>
    (byOutage.get(place) ?? []).map((row) => ({
      pod: podOf(row),
      entries: (byPod.get(row.subject) ?? []).map(entryOf),
    })),
  );
}
