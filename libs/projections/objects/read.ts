// These read for nobody in particular: a query must itself leave out what its caller may not see.
import { groupBy } from '../../domain/collections.js';
import { unremoved } from '../../domain/endings.js';
import { resourceOfType } from '../../domain/kinds/index.js';
import { heldAt, statesWithin } from '../../domain/objects/held.js';
import { foldObject } from '../../domain/objects/history.js';
import type { HeldObject, ObjectHistory, ObjectOf, ObjectRecord, ObjectType } from '../../domain/objects/model.js';
import type { EventVersion, Recorded } from '../../domain/observation.js';
import { compareText } from '../../domain/order.js';
import type { Window } from '../../domain/responses.js';
import type { Moment } from '../../domain/state/moment.js';
import { subjectKey, subjectOfEvents } from '../../domain/subject.js';
import type { Sql } from '../../db/sql.js';
import { findVanished } from '../../eventstore/list-snapshots.js';
import { observationsById, observationsOf } from '../../eventstore/observations.js';
import { withWitnesses } from './witnesses.js';

export interface ObjectFilter<Type extends ObjectType> {
  cluster: string;
  type: Type;
  /** Left out for all. */
  namespace?: string;
  names?: readonly string[];
}

export interface HistoryWindow extends Window {
  /** Leave out the objects that were not written to within the window. */
  changedOnly?: boolean;
}

/** How many records are read on each side of a window. A record's own time is rough, and its neighbours date it. */
const MARGIN = 64;

const RECORDS = `
  WITH named AS (
    SELECT subject, namespace, name FROM object_records
    WHERE cluster = $1 AND type = $2 AND ($3::text IS NULL OR namespace = $3) AND ($4::text[] IS NULL OR name = ANY($4))
    GROUP BY subject, namespace, name
    HAVING coalesce(min(born) <= $6::timestamptz, true)
      AND NOT coalesce(max(at) < $5::timestamptz - interval '1 minute' AND max(born) FILTER (WHERE gone) = max(born), false)
      AND (NOT $7 OR bool_or(at BETWEEN $5::timestamptz - interval '1 minute' AND $6::timestamptz)))
  SELECT n.subject, n.namespace, n.name, encode(r.observation, 'hex') AS id FROM named n, LATERAL (
    (SELECT observation FROM object_records WHERE subject = n.subject AND at < $5::timestamptz
      ORDER BY at DESC, rv DESC, observation DESC LIMIT ${MARGIN})
    UNION ALL SELECT observation FROM object_records WHERE subject = n.subject AND at BETWEEN $5::timestamptz AND $6::timestamptz
    UNION ALL (SELECT observation FROM object_records WHERE subject = n.subject AND at > $6::timestamptz
      ORDER BY at, rv, observation LIMIT ${MARGIN})) r`;

/** The states within the window, and some on each side of it. */
export async function historiesAround<Type extends ObjectType>(
  sql: Sql,
  { cluster, type, namespace, names }: ObjectFilter<Type>,
  { since = '-infinity', until = 'infinity', changedOnly = false }: HistoryWindow,
): Promise<ObjectHistory<ObjectOf<Type>>[]> {
  if (names?.length === 0) return [];
  const params = [cluster, type, namespace ?? null, names ?? null, since, until, changedOnly];
  const rows = await sql.query<Record<'subject' | 'namespace' | 'name' | 'id', string>>(RECORDS, params);
  const records = (await observationsById(
    sql,
    rows.map(({ id }) => id),
  )) as Recorded<ObjectRecord>[];
  const byId = new Map(records.map((record) => [record.id, record]));
  const vanished = await findVanished(sql, cluster, resourceOfType(type), unremoved(records));
  const histories = [...groupBy(rows, ({ subject }) => subject).values()].map((own) => {
    const versions = foldObject(
      own.flatMap(({ id }) => byId.get(id) ?? []),
      vanished,
    );
    return { type, namespace: own[0]!.namespace, name: own[0]!.name, versions } as ObjectHistory<ObjectOf<Type>>;
  });
  return histories.sort((a, b) => compareText(a.namespace, b.namespace) || compareText(a.name, b.name));
}

/**
 * For each name, the state that held as the window opened and those that began within it. It rests only on that name's
 * records and on the lists of its resource. For better times from saved watches, pass it through `withWitnesses`.
 */
export async function historiesOf<Type extends ObjectType>(
  sql: Sql,
  filter: ObjectFilter<Type>,
  window: HistoryWindow = {},
): Promise<ObjectHistory<ObjectOf<Type>>[]> {
  return (await historiesAround(sql, filter, window))
    .map((history) => ({ ...history, versions: statesWithin(history.versions, window) }))
    .filter(({ versions }) => versions.length > 0);
}

/** The objects that existed at a moment, by namespace and name. */
export async function objectsAt<Type extends ObjectType>(
  sql: Sql,
  filter: ObjectFilter<Type>,
  moment: Moment,
): Promise<HeldObject<ObjectOf<Type>>[]> {
  const found = await historiesAround(sql, filter, { since: moment.at, until: moment.at });
  const histories = moment.rv === null ? await withWitnesses(sql, filter.cluster, found) : found;
  return histories.flatMap(({ versions }) => heldAt(versions, moment) ?? []);
}

/** The latest state of each Event about the objects of a name, oldest first. `kind` is as Kubernetes spells it. */
export async function eventsAbout(
  sql: Sql,
  cluster: string,
  regarding: { kind: string; namespace: string; name: string },
): Promise<Recorded<EventVersion>[]> {
  const key = subjectKey(subjectOfEvents(cluster, regarding));
  const events = ((await observationsOf(sql, [key])).get(key) ?? [])
    .filter((record): record is Recorded<EventVersion> => record.observation.type === 'event')
    .filter(({ observation }) => observation.regarding.kind === regarding.kind)
    .sort((a, b) => (a.observation.count ?? 1) - (b.observation.count ?? 1) || compareText(a.id, b.id));
  return [...new Map(events.map((event) => [event.observation.uid, event])).values()].sort(
    (a, b) => compareText(a.observation.firstAt ?? '', b.observation.firstAt ?? '') || compareText(a.id, b.id),
  );
}
