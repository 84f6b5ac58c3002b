// Reads the groups that shared a queue or its cohort at an instant.
import { groupBy } from '../../domain/collections.js';
import { distinct } from '../../domain/explanation/terms.js';
import { totalOf } from '../../domain/gang/quota.js';
import type { Contender, Occupant } from '../../domain/gang/rivals.js';
import type { GroupEntry } from '../../domain/group/model.js';
import type { Group } from '../../domain/group/responses.js';
import type { Resources } from '../../domain/observation.js';
import type { QueueStatus } from '../../domain/queue/model.js';
import { queueStatusOf } from '../../domain/queue/status.js';
import { addSeconds, type Instant } from '../../domain/time.js';
import { Generations } from '../../db/entities.js';
import type { Select } from '../../db/select.js';
import type { Sql } from '../../db/sql.js';
import { objectsAt } from '../../projections/objects/read.js';
import { podOwnership, visible } from '../access.js';
import type { QueryContext } from '../query.js';
import { versionsById } from './wait.js';

const MAX_OCCUPANTS = 2000;
const MAX_WAITING = 20_000;
/** In seconds. A group that has ended keeps its quota while its Pods terminate. */
const LINGERS = 600;

type Place = Pick<Group, 'cluster' | 'system'>;

const RUNNING = `
  SELECT ge.group_id AS id, p.summary -> 'requests' AS requests, count(*) AS count
  FROM group_entries ge JOIN pods p ON p.subject = ge.pod
  WHERE ge.group_id = ANY($1::uuid[]) AND ge.kind = 'Created' AND p.bound_at <= $2::timestamptz
    AND coalesce(p.ended_at, 'infinity') > $2::timestamptz
  GROUP BY 1, 2`;

/** `where` is about the generations `w`. Every group counts, and those that the caller may not see are marked. */
function contenders<Row extends Contender>(
  { sql, access }: QueryContext,
  { cluster, system }: Place,
  queues: readonly string[],
  more: (qb: Select) => { columns?: string; where: string; order: string },
): Promise<Row[]> {
  const qb = sql.select<Row>(Generations, 'w').equals('w.cluster', cluster).among('w.queue', queues, 'text');
  const { columns = '', where, order } = more(qb);
  return qb.rows(`
    SELECT g.id, g.namespace, g.name, g.summary -> 'job' AS job, w.queue,
      ${visible(qb, access, podOwnership('g'))} AS visible, w.priority,
      g.created_at AS "createdAt", w.queued_at AS "queuedAt", w.state, w.ended_at AS "endedAt", w.ending,
      (SELECT ending ->> 'cause' FROM group_generations WHERE group_id = g.id AND generation = w.generation - 1) AS "requeuedFor"
      ${columns}
    FROM group_generations w JOIN groups g ON g.id = w.group_id
    WHERE ${qb.whereSql} AND g.system = ${qb.bind(system)} AND ${where} ORDER BY ${order}`);
}

export function waitingIn(context: QueryContext, place: Place, queue: string, at: Instant): Promise<Contender[]> {
  return contenders(context, place, [queue], (qb) => {
    const then = qb.bind(at, 'timestamptz');
    return {
      where: `w.queued_at <= ${then} AND coalesce(least(w.admitted_at, w.wait_ended_at, w.ended_at), 'infinity') > ${then}`,
      order: `w.queued_at, g.id LIMIT ${MAX_WAITING}`,
    };
  });
}

export async function occupantsOf(
  context: QueryContext,
  place: Place,
  queues: readonly string[],
  at: Instant,
): Promise<Occupant[]> {
  const { sql } = context;
  const rows = await contenders<Contender & { entry: GroupEntry | null }>(context, place, queues, (qb) => {
    const then = qb.bind(at, 'timestamptz');
    return {
      columns: `, (SELECT entry FROM group_entries WHERE group_id = g.id AND at <= ${then}
        AND kind IN ('GroupCreated', 'GroupUpdated', 'GroupDeleted') ORDER BY at DESC, place DESC LIMIT 1) AS entry`,
      where: `w.queued_at <= ${then} AND least(w.admitted_at, w.bound_at) <= ${then}
        AND coalesce(w.ended_at, 'infinity') >= ${qb.bind(addSeconds(at, -LINGERS), 'timestamptz')}`,
      order: `w.ended_at DESC, g.id LIMIT ${MAX_OCCUPANTS}`,
    };
  });
  // Of a group's generations, the latest speaks.
  const latest = [...groupBy(rows, ({ id }) => id).values()].map(([row]) => row!);
  const cited = ({ entry }: (typeof rows)[number]): string | undefined =>
    entry?.kind === 'GroupDeleted' ? undefined : entry?.observations[0];
  const versions = await versionsById(sql, distinct(latest.map(cited)));
  const ids = place.system === 'kueue' ? [] : latest.map(({ id }) => id);
  const batches = await sql.query<{ id: string; requests?: Resources; count: number }>(RUNNING, [ids, at]);
  const running = groupBy(batches, ({ id }) => id);
  return latest.map((row) => {
    const { entry, ...contender } = row;
    const own = (running.get(row.id) ?? []).map(({ count, requests }) => ({ count, requests: requests ?? {} }));
    return { ...contender, version: versions.get(cited(row) ?? ''), running: totalOf(own) };
  });
}

/** The ClusterQueues under the same root as a cohort. A later state's use says nothing of that time. */
export async function queuesOfCohort(sql: Sql, cluster: string, cohort: string, at: Instant): Promise<QueueStatus[]> {
  const moment = { at, rv: null };
  const cohorts = await objectsAt(sql, { cluster, type: 'cohort' }, moment);
  const parents = new Map(cohorts.map(({ object }) => [object.name, object.parent]));
  const rootOf = (name: string): string => {
    // Cohorts can be written to form a cycle.
    const passed = new Set([name]);
    for (const each of passed) passed.add(parents.get(each) ?? each);
    return [...passed].at(-1)!;
  };
  const queues = await objectsAt(sql, { cluster, type: 'clusterQueue' }, moment);
  return queues
    .map(({ object, standsIn }) => queueStatusOf(standsIn ? { ...object, usage: undefined } : object))
    .filter(({ parent }) => parent && rootOf(parent) === rootOf(cohort));
}
