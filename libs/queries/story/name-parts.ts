import type { ClusterQuery } from '../../domain/responses.js';
import type { Lookup, NameMatch } from '../../domain/story/responses.js';
import { type Sought, soughtBy } from '../../domain/story/search.js';
import { customKinds } from '../../domain/story/target.js';
import { Groups } from '../../db/entities.js';
import type { Select } from '../../db/select.js';
import { seesCluster, selectVisible } from '../access.js';
import { visiblePods } from '../pod-filters.js';
import type { QueryContext } from '../query.js';

const MAX_OF_A_TYPE = 10;
const LIMIT = `LIMIT ${MAX_OF_A_TYPE + 1}`;

type Finder = (context: QueryContext, sought: Sought & { cluster?: string }) => Promise<NameMatch[]>;

const holds = (qb: Select, column: string, part: string): string => `strpos(${column}, ${qb.bind(part)}) > 0`;

/** Each value of an indexed expression on Pods, as `names(name)`. It skips through the index, so many Pods cost as one. */
function distinctNames(expression: string, present: string): string {
  const next = (after: string): string => `SELECT ${expression} FROM pods WHERE ${present} ${after} ORDER BY 1 LIMIT 1`;
  return `WITH RECURSIVE names(name) AS (
    (${next('')}) UNION ALL SELECT (${next(`AND ${expression} > names.name`)}) FROM names WHERE names.name IS NOT NULL)`;
}

const groups: Finder = ({ sql, access }, sought) => {
  const qb = selectVisible<NameMatch>(sql, access, [Groups, 'p'], sought);
  qb.select(`'group' AS type, cluster, namespace, system AS kind, name, replace(id::text, '-', '') AS id`);
  qb.andWhere(holds(qb, 'p.name', sought.name))
    .orderBy('p.created_at', 'DESC')
    .addOrderBy('p.id');
  return qb.limit(MAX_OF_A_TYPE + 1).rows();
};

/** On a `p` that has a `workload`. */
function ofKind(context: QueryContext, sought: Parameters<Finder>[1]): Select {
  const qb = visiblePods(context.sql, context.access, sought);
  // A CronJob's Pods are filed under its Jobs.
  const kinds = sought.kind && customKinds(sought.kind === 'CronJob' ? 'job' : sought.kind.toLowerCase());
  return qb.among(`lower(split_part(p.workload, '/', 1))`, kinds || undefined, 'text');
}

const withPods: Finder = (context, sought) => {
  const qb = ofKind(context, sought);
  return qb.rows(
    `${distinctNames(`split_part(workload, '/', 2)`, 'workload IS NOT NULL')}
     SELECT 'workload' AS type, found.*, names.name, NULL AS id FROM names, LATERAL (
       SELECT DISTINCT p.cluster, p.namespace, split_part(p.workload, '/', 1) AS kind FROM pods p
       WHERE p.workload IS NOT NULL AND split_part(p.workload, '/', 2) = names.name AND ${qb.whereSql} ORDER BY 1, 2, 3) found
     WHERE ${holds(qb, 'names.name', sought.name)} ${LIMIT}`,
  );
};

/** A Deployment's refusals are on record under its ReplicaSet's name. */
const refused: Finder = (context, sought) => {
  const qb = ofKind(context, sought.kind === 'Deployment' ? { ...sought, kind: 'ReplicaSet' } : sought);
  return qb.rows(
    `SELECT DISTINCT 'workload' AS type, cluster, namespace, kind, name, NULL AS id FROM (
       SELECT cluster, namespace, at AS created_at, owner.*, owner.kind || '/' || owner.name AS workload
       FROM entries e, jsonb_to_record(e.detail -> 'owner') AS owner(kind text, name text) WHERE e.kind = 'CreateRefused') p
     WHERE ${qb.whereSql} AND ${holds(qb, 'p.name', sought.name)} ORDER BY name, cluster, namespace, kind ${LIMIT}`,
  );
};

/** A job that is queued may have no Pods. */
const queued: Finder = (context, sought) => {
  const qb = ofKind(context, sought);
  return qb.rows(
    `SELECT DISTINCT 'workload' AS type, cluster, namespace, kind, name, NULL AS id FROM (
       SELECT cluster, namespace, created_at, job_kind AS kind, job_name AS name, job_kind || '/' || job_name AS workload
       FROM groups WHERE job_name IS NOT NULL) p
     WHERE ${qb.whereSql} AND ${holds(qb, 'p.name', sought.name)} ORDER BY name, cluster, namespace, kind ${LIMIT}`,
  );
};

const workloads: Finder = async (context, sought) => {
  const [found, ...others] = await Promise.all([
    withPods(context, sought),
    refused(context, sought),
    queued(context, sought),
  ]);
  const more = [...new Map(others.flat().map((match) => [JSON.stringify(match), match])).values()];
  const known = new Set(found.map(({ cluster, namespace, kind, name }) => `${cluster} ${namespace} ${kind} ${name}`));
  const isNew = ({ cluster, namespace, kind, name }: NameMatch): boolean =>
    !known.has(`${cluster} ${namespace} ${kind} ${name}`) &&
    !(kind === 'ReplicaSet' && known.has(`${cluster} ${namespace} Deployment ${name.replace(/-[^-]*$/, '')}`));
  return [...found, ...more.filter(isNew)];
};

/** Those on record themselves, and those known only from their Pods. */
const nodes: Finder = async (context, { cluster, name }) => {
  const known = (await context.sql.query<{ name: string }>('SELECT name FROM clusters')).map((one) => one.name);
  const clusters = known.filter((one) => one === (cluster ?? one) && seesCluster(context.access, one));
  const qb = visiblePods(context.sql, context.access, { cluster });
  const seen = qb.bind(clusters, 'text[]');
  return qb.rows(
    `${distinctNames('node', 'node IS NOT NULL')}
     SELECT 'node' AS type, cluster, NULL AS namespace, 'Node' AS kind, name, NULL AS id FROM (
       SELECT cluster, name COLLATE "C" FROM nodes WHERE cluster = ANY(${seen}) AND ${holds(qb, 'name', name)}
       UNION SELECT c.cluster, names.name COLLATE "C" FROM names, unnest(${seen}) AS c(cluster)
       WHERE ${holds(qb, 'names.name', name)}
         AND (SELECT true FROM pods p WHERE p.node = names.name AND p.cluster = c.cluster AND ${qb.whereSql} LIMIT 1)) found
     ORDER BY name, cluster ${LIMIT}`,
  );
};

const FINDERS: Record<NameMatch['type'], Finder> = { workload: workloads, group: groups, node: nodes };

export async function findContaining(
  context: QueryContext,
  query: ClusterQuery & { target: string; namespace?: string },
): Promise<NonNullable<Lookup['containing']>> {
  const sought = soughtBy(query.target);
  const types = (Object.keys(FINDERS) as NameMatch['type'][]).filter((type) =>
    sought.type ? type === sought.type : type !== 'node' || sought.namespace === undefined,
  );
  const asked = { ...sought, cluster: query.cluster, namespace: sought.namespace ?? query.namespace };
  const found = await Promise.all(types.map((type) => FINDERS[type](context, asked)));
  return {
    items: found.flatMap((some) => some.slice(0, MAX_OF_A_TYPE)),
    more: found.some((some) => some.length > MAX_OF_A_TYPE),
  };
}
