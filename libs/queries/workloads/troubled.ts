import type { Window } from '../../domain/responses.js';
import type { WorkloadCourse } from '../../domain/workload/model.js';
import { refOf } from '../../domain/workload/names.js';
import type { Troubled } from '../../projections/workloads/troubles.js';
import type { Place } from '../access.js';
import type { QueryContext } from '../query.js';
import { courseOf, visibleTroubles } from './course.js';

export interface TroubleQuery extends Place, Window {
  /** Only those that failed, stalled or were refused Pods, and not those whose Pods merely waited. */
  ofControllers?: boolean;
}

/**
 * The workloads that were held up or failed within the window, a CronJob in place of its Jobs. If there are more than
 * `limit`, those that were held up longest. Each costs a handful of statements.
 */
export async function troubledWorkloads(
  context: QueryContext,
  query: TroubleQuery,
  limit: number,
): Promise<WorkloadCourse[]> {
  const { cluster, namespace, since, until } = query;
  const qb = visibleTroubles(context, { cluster, namespace }, query);
  if (query.ofControllers) qb.andWhere(`t.holdup ->> 'podUid' IS NULL`);
  const current = since ? `max(coalesce(t.to_at, 'infinity')) >= ${qb.bind(since, 'timestamptz')} DESC,` : '';
  const rows = await qb.rows<Troubled>(
    `SELECT t.cluster, t.namespace, t.workload FROM workload_troubles t JOIN clusters c ON c.name = t.cluster
     WHERE ${qb.whereSql} GROUP BY 1, 2, 3
     ORDER BY ${current} bool_or(t.holdup IS NULL) DESC, max(coalesce(t.to_at, c.now) - t.from_at) DESC, 1, 2, 3
     LIMIT ${qb.bind(limit, 'integer')}`,
  );
  const courses: WorkloadCourse[] = [];
  for (const row of rows) courses.push(await courseOf(context, refOf(row, row.workload), { since, until }));
  return courses.filter(({ causes, endings }) => causes.length > 0 || endings.some(({ failed }) => failed));
}
