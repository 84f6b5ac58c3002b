import { addSeconds, type Instant } from '../../domain/time.js';
import type { WorkloadCause, WorkloadRef } from '../../domain/workload/model.js';
import { requestCountedBy } from '../../domain/workload/quotas.js';
import type { QuotaHolder } from '../../domain/workload/story/facts.js';
import { visiblePods } from '../pod-filters.js';
import type { QueryContext } from '../query.js';

const MAX_HOLDERS = 20;
const MAX_RESOURCES = 3;

async function holdersAt(
  { sql, access }: QueryContext,
  place: WorkloadRef,
  resource: string,
  at: Instant,
): Promise<QuotaHolder[]> {
  const qb = visiblePods(sql, access, place);
  // An Event is dated in whole seconds.
  const [start, end] = [at, addSeconds(at, 1)].map((time) => qb.bind(time, 'timestamptz'));
  const counted = requestCountedBy(resource);
  const request = counted && counted !== 'pods' && `(p.summary -> 'requests' ->> ${qb.bind(counted)})::numeric`;
  const rows = await qb.rows<Omit<QuotaHolder, 'resource'>>(
    `SELECT p.workload, count(*) AS pods, ${request ? `sum(${request})` : 'NULL'}::float8 AS amount FROM pods p
     WHERE ${qb.whereSql} AND p.created_at < ${end} AND coalesce(p.ended_at, 'infinity') > ${start} AND ${request || 1} > 0
     GROUP BY 1 ORDER BY 3 DESC, 2 DESC, 1 LIMIT ${MAX_HOLDERS}`,
  );
  return rows.map((row) => ({ ...row, resource }));
}

/** The namespace's Pods, by workload, when the quota first refused one. A quota with scopes counts only some of them. */
export async function quotaHoldersOf(
  context: QueryContext,
  place: WorkloadRef,
  cause?: WorkloadCause,
): Promise<QuotaHolder[]> {
  const uses = cause?.quotas.slice(0, MAX_RESOURCES) ?? [];
  return (await Promise.all(uses.map(({ resource }) => holdersAt(context, place, resource, cause!.from)))).flat();
}
