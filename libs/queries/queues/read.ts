import { admits, type OneOrMore } from '../../domain/collections.js';
import type { Coverage } from '../../domain/coverage/model.js';
import { objectKindOf } from '../../domain/group/resources.js';
import { resourceOfType } from '../../domain/kinds/index.js';
import { resourceName } from '../../domain/kinds/kind.js';
import { bornAt } from '../../domain/objects/lives.js';
import type { ObjectHistory } from '../../domain/objects/model.js';
import { type LocalQueue, stopsOf } from '../../domain/queue/changes.js';
import { QUEUE_SYSTEMS, QUEUE_TYPES, type QueueSystem, queueResourceOf } from '../../domain/queue/model.js';
import type { Passage } from '../../domain/queue/passage.js';
import type { QueueName } from '../../domain/queue/queue.js';
import type { Access, Window } from '../../domain/responses.js';
import type { Instant } from '../../domain/time.js';
import type { Sql } from '../../db/sql.js';
import { historiesAround } from '../../projections/objects/read.js';
import { withWitnesses } from '../../projections/objects/witnesses.js';
import { grantedNamespaces, podOwnership, selectVisible, visible } from '../access.js';
import { type CoverageAsk, POD_RESOURCES, type Scope } from '../coverage.js';
import { GROUP_LOST_AT } from '../../projections/last-seen.js';
import * as param from '../parameters.js';

export const queueSystem = param.choice(QUEUE_SYSTEMS, 'Only the queues of this system.').optional();

/** Stands for "now", since a watch delivers changes before a heartbeat moves the cluster's clock. */
export const LATEST: Instant = '2199-12-31T23:59:59.000000Z';

export type QueuedPassage = Passage & { queue: string };

/** The generations of one system's queues that lasted into a window, with those that the caller may not see. */
export async function passagesOf(
  sql: Sql,
  access: Access,
  { cluster, system, name }: Omit<QueueName, 'name'> & { name?: string },
  { since, until }: Window,
): Promise<QueuedPassage[]> {
  const qb = sql
    .select<Omit<QueuedPassage, 'holds'> & { tenant: string }>('group_generations', 'w')
    .andWhere('w.queue IS NOT NULL')
    .equals('w.cluster', cluster)
    .equals('w.queue', name)
    .equals('g.system', system)
    .when(since, (time) => `coalesce(w.ended_at, 'infinity') >= ${time}`, 'timestamptz')
    .when(until, (time) => `w.queued_at <= ${time}`, 'timestamptz');
  const rows = await qb.rows(`
    SELECT g.id, g.namespace, g.name, w.queue, w.generation, w.priority, w.tenant, w.queued_at AS "queuedAt",
      w.contended_from AS "from", w.contended_to AS "to", w.admitted_at AS "admittedAt", w.bound_at AS "boundAt",
      w.wait_ended_at AS "waitEndedAt", w.ended_at AS "endedAt", 'queueLatencySeconds' = ANY(w.estimated) AS estimated,
      coalesce(CASE WHEN w.wait_ended_at IS NULL THEN ${GROUP_LOST_AT} END, c.now, w.queued_at) AS "seenTo",
      ${visible(qb, access, podOwnership('g'))} AS visible
    FROM group_generations w JOIN groups g ON g.id = w.group_id LEFT JOIN clusters c ON c.name = w.cluster
    WHERE ${qb.whereSql}`);
  const names = system === 'kueue' ? [...new Set(rows.map(({ tenant }) => tenant))] : [];
  const local = await withWitnesses(
    sql,
    cluster,
    await historiesAround(sql, { cluster, type: 'localQueue', names }, {}),
  );
  const holds = new Map(local.map((each) => [`${each.namespace}/${each.name}`, stopsOf(each.versions)]));
  return rows.map(({ tenant, ...row }) => ({ ...row, holds: holds.get(`${row.namespace}/${tenant}`) ?? [] }));
}

/** Whole, since they change seldom, and only those that the caller may see. */
export async function localQueuesOf(sql: Sql, access: Access, cluster: string): Promise<ObjectHistory<LocalQueue>[]> {
  const ownership = { cluster: 'r.cluster', namespace: 'r.namespace', bornAt: 'r.born' };
  const readable = await selectVisible<{ namespace: string; since: Instant | null }>(
    sql,
    access,
    ['object_records', 'r', ownership],
    { cluster },
  )
    .select('r.namespace, min(r.born) AS since')
    .andWhere(`r.type = 'localQueue'`)
    .groupBy('r.namespace')
    .rows();
  if (readable.length === 0) return [];
  const filter = { cluster, type: 'localQueue' } as const;
  if (grantedNamespaces(access, cluster) === 'all') return historiesAround(sql, filter, {});
  const found = [];
  for (const { namespace, since } of readable) {
    for (const history of await historiesAround(sql, { ...filter, namespace }, {})) {
      found.push({ ...history, versions: history.versions.filter(({ object }) => bornAt(object) >= since!) });
    }
  }
  return found;
}

/** The queues that a reader of some namespaces may see: those that its groups or its LocalQueues name. Else undefined. */
export async function namesFor(
  sql: Sql,
  access: Access,
  { cluster, system }: Omit<QueueName, 'name'>,
): Promise<string[] | undefined> {
  if (grantedNamespaces(access, cluster) === 'all') return undefined;
  const used = await selectVisible<{ queue: string }>(sql, access, ['groups', 'g'], { cluster })
    .select('DISTINCT w.queue')
    .innerJoin('group_generations', 'w', 'w.group_id = g.id AND w.queue IS NOT NULL')
    .equals('g.system', system)
    .rows();
  const local = system === 'kueue' ? await localQueuesOf(sql, access, cluster) : [];
  const fed = local.flatMap(({ versions }) => versions.flatMap(({ object }) => object.clusterQueue ?? []));
  return [...new Set([...used.map(({ queue }) => queue), ...fed])];
}

const groupResourceOf = (system: QueueSystem): string => resourceName(objectKindOf(system, false));

const IN_USE = `
  SELECT c.name AS cluster, kind.system FROM unnest($1::text[]) AS c (name),
    unnest($2::text[], $3::text[], $4::text[], $5::text[]) AS kind (system, type, resource, groups)
  WHERE EXISTS (SELECT FROM object_records r WHERE r.cluster = c.name AND r.type = kind.type OFFSET 0)
    OR EXISTS (SELECT FROM groups g WHERE g.cluster = c.name AND g.resource = kind.groups OFFSET 0)
    OR EXISTS (SELECT FROM coverage_spans s WHERE s.cluster = c.name AND s.resource = kind.resource OFFSET 0)
  ORDER BY c.name COLLATE "C", kind.system COLLATE "C"`;

/** The systems with queues that each cluster has had. */
export function systemsIn(sql: Sql, scope: Scope, only?: OneOrMore<QueueSystem>): Promise<Omit<QueueName, 'name'>[]> {
  const systems = QUEUE_SYSTEMS.filter((system) => admits(only, system));
  return sql.query(IN_USE, [
    scope.names,
    systems,
    systems.map((system) => QUEUE_TYPES[system]),
    systems.map(queueResourceOf),
    systems.map(groupResourceOf),
  ]);
}

/** Of the queues and their groups. A system that a cluster never had is no gap in it. */
export function queueCoverage(
  scope: Scope,
  systems: readonly Omit<QueueName, 'name'>[],
  window: Omit<CoverageAsk, 'resources'>,
): Coverage {
  const resources = (name: string): string[] => [
    ...POD_RESOURCES,
    ...systems
      .filter(({ cluster }) => cluster === name)
      .flatMap(({ system }) => [
        groupResourceOf(system),
        queueResourceOf(system),
        ...(system === 'kueue' ? [resourceOfType('localQueue')] : []),
      ]),
  ];
  return scope.coverage({ ...window, resources });
}
