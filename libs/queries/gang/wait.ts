// Reads one generation's wait, and the queues that it waited in.
import { distinct } from '../../domain/explanation/terms.js';
import type { QueueRecord } from '../../domain/gang/queues.js';
import type { GroupWait } from '../../domain/gang/stretches.js';
import { type GroupEntry, isWaiting } from '../../domain/group/model.js';
import type { Group, GroupGeneration } from '../../domain/group/responses.js';
import type { DatedObject, ObjectOf, ObjectType } from '../../domain/objects/model.js';
import type { GroupVersion } from '../../domain/observation.js';
import { QUEUE_TYPES, type QueueSystem, hasQueues } from '../../domain/queue/model.js';
import type { Window } from '../../domain/responses.js';
import { addSeconds, type Instant } from '../../domain/time.js';
import type { Sql } from '../../db/sql.js';
import { observationsById } from '../../eventstore/observations.js';
import { historiesAround, type ObjectFilter } from '../../projections/objects/read.js';
import { withWitnesses } from '../../projections/objects/witnesses.js';
import { grantedNamespaces } from '../access.js';
import type { QueryContext } from '../query.js';

const MAX_OWN_ENTRIES = 1000;
/** A busy queue changes with every job. Before its latest states, the system's own words must do. */
const MAX_QUEUE_STATES = 2000;

const OWN = `
  SELECT entry FROM group_entries WHERE group_id = $1::uuid AND pod IS NULL AND at <= $2::timestamptz
  ORDER BY at DESC, place DESC LIMIT ${MAX_OWN_ENTRIES}`;

const OLDEST_READ = `
  SELECT at FROM object_records WHERE cluster = $1 AND type = $2 AND name = ANY($3::text[]) AND at BETWEEN $4 AND $5
  ORDER BY at DESC OFFSET ${MAX_QUEUE_STATES} LIMIT 1`;

export async function versionsById(sql: Sql, ids: readonly string[]): Promise<Map<string, GroupVersion>> {
  const records = ids.length > 0 ? await observationsById(sql, [...ids]) : [];
  return new Map(records.flatMap(({ id, observation }) => (observation.type === 'group' ? [[id, observation]] : [])));
}

async function statesOf<Type extends ObjectType>(
  sql: Sql,
  filter: ObjectFilter<Type>,
  window: Window,
): Promise<Map<string, DatedObject<ObjectOf<Type>>[]>> {
  const histories = await withWitnesses(sql, filter.cluster, await historiesAround(sql, filter, window));
  return new Map(histories.map(({ name, versions }) => [name, versions]));
}

/** `named` are the queues that the group's object named. Who changed a queue is not for a tenant to see. */
export async function readQueues(
  { sql, access }: QueryContext,
  { cluster, namespace, system }: Pick<Group, 'cluster' | 'namespace'> & { system: QueueSystem },
  { named, usual }: { named: readonly string[]; usual: string | null },
  window: Required<Window>,
): Promise<QueueRecord> {
  const type = QUEUE_TYPES[system];
  const isKueue = system === 'kueue';
  const local = await statesOf(sql, { cluster, type: 'localQueue', namespace, names: isKueue ? named : [] }, window);
  const targets = [...local.values()].flat().map(({ object }) => object.clusterQueue);
  const names = distinct([usual, ...(isKueue ? targets : named)]);
  const [oldest] = await sql.query<{ at: Instant }>(OLDEST_READ, [cluster, type, names, window.since, window.until]);
  const wide = await statesOf(sql, { cluster, type, names }, { ...window, since: oldest?.at ?? window.since });
  if (grantedNamespaces(access, cluster) !== 'all')
    for (const version of [...wide.values(), ...local.values()].flat()) delete version.actor;
  const any = 'SELECT FROM object_records WHERE cluster = $1 AND type = $2 AND born <= $3 LIMIT 1';
  return { system, local, wide, recorded: (await sql.query(any, [cluster, type, window.since])).length > 0 };
}

export async function readWait(context: QueryContext, group: Group, generation: GroupGeneration): Promise<GroupWait> {
  const { sql } = context;
  const { queuedAt: from, queueLatencySeconds, state, ending, queue } = generation;
  const until = addSeconds(from, queueLatencySeconds);
  const entries = (await sql.query<{ entry: GroupEntry }>(OWN, [group.id, until])).map(({ entry }) => entry).reverse();
  const changes = entries.filter(({ kind }) => kind === 'GroupCreated' || kind === 'GroupUpdated');
  const versions = await versionsById(sql, distinct(changes.map(({ observations }) => observations[0])));
  const [row] = await sql.query<Pick<GroupWait, 'progress' | 'resource'>>(
    'SELECT progress, resource FROM groups WHERE id = $1::uuid',
    [group.id],
  );
  const { system } = group;
  const named = distinct(changes.map((entry) => entry.queue));
  const queues = hasQueues(system)
    ? await readQueues(context, { ...group, system }, { named, usual: queue }, { since: from, until })
    : undefined;
  const lasts = generation.generation === group.generation && isWaiting(state) && !ending;
  return {
    from,
    until,
    lasts,
    cancelled: state === 'Cancelled' && generation.boundAt === null,
    entries,
    versions,
    ...row!,
    queue,
    queues,
  };
}
