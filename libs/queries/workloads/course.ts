import type { Window } from '../../domain/responses.js';
import { subjectKey } from '../../domain/subject.js';
import { type Instant, later } from '../../domain/time.js';
import { type CourseFacts, courseFrom } from '../../domain/workload/course.js';
import type { Holdup } from '../../domain/workload/holdups.js';
import type { WorkloadCourse, WorkloadRef } from '../../domain/workload/model.js';
import { ownerName } from '../../domain/workload/names.js';
import { UNDATED } from '../../domain/coverage/model.js';
import type { Select } from '../../db/select.js';
import type { PodRow } from '../../projections/rows.js';
import { holdupsIn } from '../../projections/workloads/troubles.js';
import { type Place, selectVisible } from '../access.js';
import { sightLostAfter } from '../../projections/last-seen.js';
import { existsAfter, ownedBy, visiblePods } from '../pod-filters.js';
import type { QueryContext } from '../query.js';
import { historyOfWorkload, jobsOf, reportedEndings } from './history.js';
import { levelsOfPods, lossesOf, strandingsOf } from './pods.js';

/** The latest that are read. */
const MAX_HOLDUPS = 20_000;
/** A refusal can stand long after its last Event, so it is read whenever that was. */
const MAY_LAST = `t.holdup ->> 'podUid' IS NULL AND t.holdup IS NOT NULL`;

/** A builder on the troubles that the caller may see and that may touch the window, as `t`. */
export function visibleTroubles({ sql, access }: QueryContext, place: Place, { since, until }: Window): Select {
  const ownership = { cluster: 't.cluster', namespace: 't.namespace', bornAt: 't.born_at' };
  return selectVisible(sql, access, ['workload_troubles', 't', ownership], place)
    .when(since, (time) => `coalesce(t.to_at, 'infinity') >= ${time} OR ${MAY_LAST}`, 'timestamptz')
    .when(until, (time) => `t.from_at < ${time}`, 'timestamptz');
}

/** A builder on its Pods that existed within the window, as `p`. */
export function podsOfWorkload({ sql, access }: QueryContext, workload: WorkloadRef, window: Window): Select<PodRow> {
  const qb = visiblePods(sql, access, workload)
    .when(window.since, existsAfter, 'timestamptz')
    .when(window.until, (time) => `p.created_at < ${time}`, 'timestamptz');
  ownedBy(qb, ownerName(workload));
  return qb;
}

async function holdupsOf(context: QueryContext, workload: WorkloadRef, own: Select, window: Window): Promise<Holdup[]> {
  const qb = visibleTroubles(context, workload, window);
  const { kind, name } = workload;
  const stem = name.replace(/-[^-]*$/, '');
  const owner = qb.bind(ownerName(workload));
  if (kind === 'Job') qb.andWhere(`t.workload IN (${owner}, ${qb.bind(`CronJob/${stem}`)}) AND t.owner = ${owner}`);
  else if (kind !== 'ReplicaSet') qb.andWhere(`t.workload = ${owner}`);
  else {
    // A Deployment's troubles are filed under it, and only its Pods say of which ReplicaSet they are.
    const subjects = await own.rows<{ subject: string }>(
      `SELECT p.subject FROM pods p WHERE ${own.whereSql} LIMIT ${MAX_HOLDUPS}`,
    );
    const keys = qb.bind(
      subjects.map(({ subject }) => subject),
      'uuid[]',
    );
    qb.andWhere(
      `t.workload = ${owner} OR t.subject = ANY(${keys}) OR t.subject = ${qb.bind(subjectKey({ ...workload, kind: 'owner' }), 'uuid')}`,
    );
  }
  const rows = await qb.rows<{ owner: string; holdup: Holdup }>(
    `SELECT t.owner, t.holdup FROM workload_troubles t WHERE t.holdup IS NOT NULL AND ${qb.whereSql}
     ORDER BY t.from_at DESC, t.subject, t.ordinal LIMIT ${MAX_HOLDUPS}`,
  );
  return holdupsIn(context.sql, workload, rows.reverse());
}

/** The cluster's now or, if the record lost sight of the workload after its last sign, that time. */
async function nowOf({ sql }: QueryContext, { cluster, namespace }: WorkloadRef, lastSign: Instant): Promise<Instant> {
  const [row] = await sql.query<{ now: Instant | null }>(
    `SELECT coalesce(${sightLostAfter('w')}, c.now) AS now FROM clusters c,
       (SELECT $1::text AS cluster, $2::text AS namespace, $3::timestamptz AS created_at) w WHERE c.name = $1`,
    [cluster, namespace, lastSign],
  );
  return later(row?.now ?? lastSign, lastSign);
}

export async function courseFactsOf(
  context: QueryContext,
  workload: WorkloadRef,
  window: Window,
): Promise<CourseFacts> {
  const own = podsOfWorkload(context, workload, window);
  const [history, jobs, held, stranded, losses] = await Promise.all([
    historyOfWorkload(context, workload, window),
    jobsOf(context, workload, window),
    holdupsOf(context, workload, own, window),
    strandingsOf(own),
    lossesOf(own, window),
  ]);
  const isCounted = workload.kind === 'CronJob' ? jobs.size > 0 : history.length > 0;
  const signs = [...held.map(({ from }) => from), history.at(-1)?.at ?? UNDATED];
  return {
    workload,
    window,
    now: await nowOf(context, workload, signs.reduce(later)),
    history,
    jobs,
    holdups: [...held, ...stranded],
    losses,
    levelsOfPods: isCounted ? [] : await levelsOfPods(own),
    reported: history.length > 0 ? [] : await reportedEndings(context, workload),
  };
}

/** Empty for a workload that the caller may not see, as for one that does not exist. */
export async function courseOf(context: QueryContext, workload: WorkloadRef, window: Window): Promise<WorkloadCourse> {
  return courseFrom(await courseFactsOf(context, workload, window));
}
