import { WORKLOAD_KINDS } from '../../domain/kinds/workloads.js';
import type { Reading } from '../../domain/story/target.js';
import type { WorkloadRef } from '../../domain/workload/model.js';
import { type Place, selectVisible } from '../access.js';
import type { QueryContext } from '../query.js';

const KINDS = new Map<string, string>([...WORKLOAD_KINDS, ['volcanoJob', 'Job']]);

/** The workloads of a name whose own objects are on record. */
export async function findRecorded(
  { sql, access }: QueryContext,
  { cluster, namespace, kind, name }: Reading & Place,
  limit: number,
): Promise<(WorkloadRef & { type: string })[]> {
  const types = [...KINDS].flatMap(([type, each]) => (each === (kind ?? each) ? type : []));
  const ownership = { cluster: 'o.cluster', namespace: 'o.namespace', bornAt: 'o.born' };
  const qb = selectVisible(sql, access, ['object_records', 'o', ownership], { cluster, namespace })
    .among('o.type', types, 'text')
    .equals('o.name', name);
  // Naming the clusters lets the index be used. A request that was refused shows no object.
  const rows = await qb.rows<{ cluster: string; namespace: string; type: string }>(
    `SELECT DISTINCT o.namespace, o.cluster, o.type FROM object_records o
     WHERE o.cluster = ANY(ARRAY(SELECT name FROM clusters)) AND (o.born IS NOT NULL OR o.rv > 0) AND ${qb.whereSql}
     ORDER BY 1, 2, 3 LIMIT ${limit}`,
  );
  return rows.map((row) => ({ ...row, kind: KINDS.get(row.type)!, name }));
}
