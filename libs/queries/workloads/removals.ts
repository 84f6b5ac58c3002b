import { WORKLOAD_KINDS } from '../../domain/kinds/workloads.js';
import type { DatedObject, ObjectHistory, PlainObject } from '../../domain/objects/model.js';
import { earlier, type Instant } from '../../domain/time.js';
import { RUN_SUFFIX } from '../../domain/workload/names.js';
import type { Sql } from '../../db/sql.js';

/** A Pod that is deleted more than a minute after the last sign of its workload may have been left as an orphan. */
const FIRST_DELETIONS = `
  SELECT gone.place, min(e.at) AS at
  FROM unnest($2::text[], $3::text[], $4::text[], $5::timestamptz[], $6::numeric[])
    WITH ORDINALITY AS gone (namespace, kind, name, at, rv, place)
  JOIN pods p ON p.name > gone.name COLLATE "C" || '-' AND p.name < gone.name COLLATE "C" || '.'
    AND p.cluster = $1 AND p.namespace = gone.namespace COLLATE "C" AND coalesce(p.ended_at, 'infinity') >= gone.at
    AND (p.workload = gone.kind || '/' || gone.name OR gone.kind = 'CronJob'
      AND starts_with(p.workload, 'Job/' || gone.name) AND substr(p.workload, length(gone.name) + 5) ~ '^-${RUN_SUFFIX}$')
  JOIN entries e ON e.subject = p.subject AND e.kind IN ('Terminating', 'Cancelled') AND e.rv > gone.rv
    AND e.at BETWEEN gone.at AND gone.at + interval '1 minute'
  GROUP BY 1`;

const isUndated = ({ removed, loose, rv }: DatedObject): boolean => removed && !!loose && rv !== null;

/** A saved watch gives only the earliest time for a workload's removal. The garbage collector deletes its Pods at once. */
export async function withRemovalsDated<Object extends PlainObject>(
  sql: Sql,
  cluster: string,
  histories: ObjectHistory<Object>[],
): Promise<ObjectHistory<Object>[]> {
  const undated = histories.flatMap(({ type, namespace, name, versions }) =>
    WORKLOAD_KINDS.has(type)
      ? versions.filter(isUndated).map((version) => ({ namespace, kind: WORKLOAD_KINDS.get(type), name, version }))
      : [],
  );
  if (undated.length === 0) return histories;
  const rows = await sql.query<{ place: number; at: Instant }>(FIRST_DELETIONS, [
    cluster,
    ...(['namespace', 'kind', 'name'] as const).map((field) => undated.map((each) => each[field])),
    ...(['at', 'rv'] as const).map((field) => undated.map(({ version }) => version[field])),
  ]);
  const times = new Map(rows.map(({ place, at }) => [undated[place - 1]!.version, at]));
  return histories.map((history) => ({
    ...history,
    versions: history.versions.map((version, index) => {
      const at = times.get(version);
      return at ? { ...version, at: earlier(at, history.versions[index + 1]?.at ?? at) } : version;
    }),
  }));
}
