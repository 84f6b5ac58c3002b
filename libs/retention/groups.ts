import { groupBy } from '../domain/collections.js';
import { type Contender, overtakes } from '../domain/group/rivalry.js';
import type { Subject } from '../domain/subject.js';
import type { Instant } from '../domain/time.js';
import type { Sql } from '../db/sql.js';
import { CONTENDER } from '../projections/groups/starvation.js';

// What retention asks of the groups' tables.

export interface GroupFacts {
  id: string;
  endedAt: Instant | null;
  /** What its object's versions and Events are filed under. */
  object: Subject;
  uids: string[];
}

type GroupsBy = Map<string, { id: string }[]>;

async function groupsBy(sql: Sql, text: string, params: unknown[]): Promise<GroupsBy> {
  return groupBy(await sql.query<{ key: string; id: string }>(text, params), ({ key }) => key);
}

export async function groupFacts(sql: Sql, cluster: string, ids: readonly string[]): Promise<GroupFacts[]> {
  const valid = ids.filter((id) => /^[0-9a-f]{32}$/.test(id));
  if (valid.length === 0) return [];
  const rows = await sql.query<Omit<GroupFacts, 'object'> & { namespace: string; name: string }>(
    `SELECT id, ended_at AS "endedAt", object_uids AS uids, namespace, object_name AS name
     FROM groups WHERE cluster = $1 AND id = ANY($2::uuid[])`,
    [cluster, valid],
  );
  return rows.map(({ namespace, name, ...group }) => ({
    ...group,
    object: { cluster, kind: 'group', namespace, name },
  }));
}

export async function membersOf(sql: Sql, ids: readonly string[]): Promise<{ id: string; subject: string }[]> {
  if (ids.length === 0) return [];
  return sql.query(
    `SELECT g.id, m.pod AS subject FROM groups g JOIN group_members m ON m.subject = g.subject AND m.group_id = g.id
     WHERE g.id = ANY($1::uuid[])`,
    [ids],
  );
}

export function groupsOnObjects(sql: Sql, subjects: readonly string[]): Promise<GroupsBy> {
  return groupsBy(sql, 'SELECT subject AS key, id FROM groups WHERE subject = ANY($1::uuid[])', [subjects]);
}

/** By the subject of a Job whose deadline or owner they rest on. */
export function groupsOfJobs(sql: Sql, subjects: readonly string[]): Promise<GroupsBy> {
  return groupsBy(
    sql,
    `SELECT j.subject AS key, g.id FROM group_jobs j JOIN groups g ON g.job_uids @> ARRAY[j.uid] AND g.cluster = j.cluster
     WHERE j.subject = ANY($1::uuid[])`,
    [subjects],
  );
}

/** By the subject of a queue or LocalQueue that they went through. */
export function groupsOfQueues(sql: Sql, subjects: readonly string[]): Promise<GroupsBy> {
  return groupsBy(
    sql,
    `SELECT key, g.id FROM unnest($1::text[]) AS key JOIN groups g ON g.queue_subjects @> ARRAY[key]`,
    [subjects],
  );
}

/** By a uid that their object has had. */
export async function groupsByUid(sql: Sql, cluster: string, uids: readonly string[]): Promise<GroupsBy> {
  if (uids.length === 0) return new Map();
  return groupsBy(
    sql,
    'SELECT unnest(object_uids) AS key, id FROM groups WHERE cluster = $1 AND object_uids && $2::text[]',
    [cluster, uids],
  );
}

/** Of these groups, each that overtook a gang in time to be what its `GroupStarved` finding rests on, with that gang. */
export async function starvedBy(sql: Sql, rivals: readonly string[]): Promise<{ rival: string; starved: string }[]> {
  if (rivals.length === 0) return [];
  const ids = 'w.group_id = ANY($1::uuid[]) AND w.bound_at IS NOT NULL';
  const binds = await sql.query<Contender>(`SELECT ${CONTENDER} FROM group_generations w WHERE ${ids}`, [rivals]);
  const waits = await sql.query<Contender & { at: Instant }>(
    `SELECT ${CONTENDER}, f.at FROM findings f
     JOIN (SELECT cluster, min(bound_at) AS first, max(bound_at) AS last FROM group_generations w WHERE ${ids} GROUP BY 1) r
       ON f.cluster = r.cluster AND f.rule = 'starved' AND f.quiet_from <= r.last AND f.at >= r.first
     JOIN group_generations w ON w.group_id = f.subject AND w.contended_from = f.quiet_from`,
    [rivals],
  );
  return waits.flatMap((wait) =>
    binds
      .filter((bind) => bind.boundAt! <= wait.at && overtakes(bind, wait))
      .map(({ groupId }) => ({ rival: groupId, starved: wait.groupId })),
  );
}

/** Groups that their queue preempted whole: those among `victims`, and those that name one of `preemptors`. */
export function preemptedGroups(
  sql: Sql,
  cluster: string,
  victims: readonly string[],
  preemptors: readonly string[],
): Promise<{ id: string; uid: string }[]> {
  return sql.query(
    `SELECT g.id, e.entry ->> 'preemptorUid' AS uid FROM group_entries e JOIN groups g ON g.id = e.group_id
     WHERE g.cluster = $1 AND e.entry ? 'preemptorUid'
       AND (e.group_id = ANY($2::uuid[]) OR e.entry ->> 'preemptorUid' = ANY($3::text[]))`,
    [cluster, victims, preemptors],
  );
}
