import { groupBy } from '../../domain/collections.js';
import { MAX_PAGE_SIZE } from '../../domain/responses.js';
import type { Group } from '../../domain/group/responses.js';
import { kindByName } from '../../domain/related/kin.js';
import type { Lookup, LookupMatch, NameMatch } from '../../domain/story/responses.js';
import { soughtBy } from '../../domain/story/search.js';
import { nearest, type Reading, readingsOf } from '../../domain/story/target.js';
import { leadingGroup } from '../../domain/workload/job-groups.js';
import { Groups } from '../../db/entities.js';
import { scopeOf } from '../coverage.js';
import { entriesQuery } from '../entries.js';
import { groupsById } from '../groups/rows.js';
import * as param from '../parameters.js';
import { ownedBy, visiblePods } from '../pod-filters.js';
import { podsAmong } from '../pods.js';
import { defineQuery, type ParametersOf, type QueryContext } from '../query.js';
import { findContaining } from './name-parts.js';
import { findRecorded } from '../workloads/find.js';
import { groupsOfJob, isVolcanoJobs } from '../workloads/groups.js';
import { findTraces } from './traces.js';
import { type Place, selectVisible } from '../access.js';

type Asked = Reading & Place;

const MAX_MATCHES = 50;
const MAX_CANDIDATES = 500;

const POD = `'pod' AS type, p.cluster, p.namespace, 'Pod' AS kind, p.name, p.uid AS id`;
const GROUP = `'group' AS type, p.cluster, p.namespace, p.system AS kind, p.name, replace(p.id::text, '-', '') AS id`;
const WORKLOAD = `'workload' AS type, p.cluster, p.namespace, split_part(p.workload, '/', 1) AS kind,
  split_part(p.workload, '/', 2) AS name, NULL AS id`;

function findPods({ sql, access }: QueryContext, { cluster, namespace, name }: Asked): Promise<LookupMatch[]> {
  const named = visiblePods(sql, access, { cluster, namespace }).equals('p.name', name);
  return named.rows(
    `SELECT DISTINCT ON (p.namespace, p.cluster) ${POD} FROM pods p WHERE ${named.whereSql}
     ORDER BY p.namespace, p.cluster, p.created_at DESC, p.first_rv DESC NULLS LAST LIMIT ${MAX_MATCHES}`,
  );
}

const JOB = `'workload' AS type, p.cluster, p.namespace, p.job_kind AS kind, p.job_name AS name, NULL AS id`;

function groupMatch({ cluster, namespace, name, system, id }: Group): LookupMatch {
  return { type: 'group', cluster, namespace, kind: system, name, id };
}

/** For each namespace that has a job of the name, the group that held it. */
function leadingAmong(groups: readonly Group[]): LookupMatch[] {
  const byPlace = groupBy(groups, ({ cluster, namespace }) => `${cluster} ${namespace}`);
  return [...byPlace.values()].flatMap((own) => leadingGroup(own) ?? []).map(groupMatch);
}

function findGroups({ sql, access }: QueryContext, { cluster, namespace, name }: Asked): Promise<LookupMatch[]> {
  return selectVisible<LookupMatch>(sql, access, [Groups, 'p'], { cluster, namespace })
    .select(GROUP)
    .equals('p.object_name', name.split('/')[0])
    .equals('p.name', name.includes('/') ? name : undefined)
    .orderBy('p.namespace, p.name, p.id')
    .limit(MAX_MATCHES)
    .rows();
}

/** Those that are on record themselves, have Pods or a group on record, or were refused Pods. */
export async function findWorkloads(context: QueryContext, reading: Asked): Promise<LookupMatch[]> {
  const { cluster, namespace, kind, name } = reading;
  if (name.includes('/')) return [];
  const owner = kind ? `${kind}/${name}` : name;
  const qb = visiblePods(context.sql, context.access, { cluster, namespace });
  ownedBy(qb, owner);
  type Row = { cluster: string; namespace: string; workload?: string; owner: string | null; pod: string };
  const owners = await qb.rows<Row>(
    `SELECT p.cluster, p.namespace, p.workload, p.summary -> 'owner' ->> 'kind' AS owner, min(p.name) AS pod FROM pods p
     WHERE ${qb.whereSql} GROUP BY 1, 2, 3, 4 ORDER BY 2, 1, 3 LIMIT ${MAX_MATCHES}`,
  );
  const refusals = { cluster, namespace, owner, kind: 'CreateRefused', limit: MAX_PAGE_SIZE } as const;
  const refused = await entriesQuery.handler(context, refusals);
  const kindIn = (named: string | null | undefined): string | undefined =>
    kind === 'CronJob' ? kind : named?.endsWith(`/${name}`) ? named.split('/')[0] : undefined;
  const found = [
    ...(await findRecorded(context, reading, MAX_MATCHES)),
    ...(await groupsOfJob(context, reading)).map((group) => ({ ...group, kind: group.job!.kind })),
    ...owners.flatMap((row) => {
      if (row.owner) return { ...row, kind: kindIn(row.workload) ?? row.owner };
      // Only its name suggests whose it is, and a Pod that says so itself knows better.
      const known = owners.some(
        (other) => other.owner && other.cluster === row.cluster && other.namespace === row.namespace,
      );
      const suggested = !known && (kind ?? kindByName(name, row.pod));
      return suggested ? { ...row, kind: suggested } : [];
    }),
    // A refusal under another name is that of a Deployment's ReplicaSet.
    ...refused.items.map((row) => ({ ...row, kind: kindIn(row.owner) ?? 'Deployment' })),
  ].map(({ cluster, namespace, kind }): LookupMatch => ({
    type: 'workload',
    cluster,
    namespace,
    kind,
    name,
    id: null,
  }));
  return [...new Map(found.map((match) => [JSON.stringify(match), match])).values()].slice(0, MAX_MATCHES);
}

/** Where a Job of Kubernetes' own has the name too, the workload is that one, and only its group is Volcano's alone. */
async function findVolcanoJobs(context: QueryContext, reading: Asked): Promise<LookupMatch[]> {
  const [recorded, groups] = [await findRecorded(context, reading, MAX_MATCHES), await groupsOfJob(context, reading)];
  const taken = [
    ...recorded.filter(({ type }) => type === 'job'),
    ...groups.filter(({ job }) => job?.apiGroup === 'batch'),
  ];
  const isTaken = ({ cluster, namespace }: Place): boolean =>
    taken.some((job) => job.cluster === cluster && job.namespace === namespace);
  return [
    ...(await findWorkloads(context, reading)).filter((match) => !isTaken(match)),
    ...leadingAmong(groups.filter((group) => isVolcanoJobs(group) && isTaken(group))),
  ];
}

async function findById({ sql, access }: QueryContext, { target, cluster }: LookupQuery): Promise<LookupMatch[]> {
  const clusters = (await scopeOf(sql, access, { cluster })).names;
  const refs = clusters.map((name) => ({ cluster: name, uid: target }));
  const pods = await podsAmong(sql, access, refs).rows();
  const [group] = /^[0-9a-f]{32}$/.test(target) ? await groupsById(sql, access, [target]) : [];
  if (group && clusters.includes(group.cluster)) return [groupMatch(group)];
  return pods.map(({ cluster, namespace, name, uid }) => ({
    type: 'pod',
    cluster,
    namespace,
    name,
    kind: 'Pod',
    id: uid,
  }));
}

/** Names that begin alike, and the newest of the namespace. Each of these has an index. */
async function findNear(context: QueryContext, asked: Asked): Promise<LookupMatch[]> {
  const qb = visiblePods(context.sql, context.access, { cluster: asked.cluster });
  const select = (columns: string, table: string, rest: string): string =>
    `(SELECT ${columns} FROM ${table} p WHERE ${qb.whereSql} AND ${rest} LIMIT ${MAX_CANDIDATES})`;
  const conditions = [asked.name, asked.name.slice(0, Math.ceil(asked.name.length / 2))].map(
    (prefix) => `starts_with(p.name, ${qb.bind(prefix)}) ORDER BY p.name`,
  );
  conditions.push(
    `${asked.namespace ? `p.namespace = ${qb.bind(asked.namespace)}` : 'true'} ORDER BY p.created_at DESC`,
  );
  const parts = conditions.flatMap((rest) => [
    select(POD, 'pods', rest),
    select(WORKLOAD, 'pods', `p.workload IS NOT NULL AND ${rest}`),
    select(GROUP, 'groups', rest),
    select(JOB, 'groups', `p.job_name IS NOT NULL AND ${rest.replaceAll(/\bp\.name\b/g, 'p.job_name')}`),
  ]);
  return nearest(asked, await qb.rows<LookupMatch>(parts.join(' UNION ALL ')));
}

/** Any grant in a cluster shows its nodes. */
async function findNodes({ sql, access }: QueryContext, { cluster }: LookupQuery, name: string): Promise<NameMatch[]> {
  return sql
    .select<NameMatch>('nodes', 'n')
    .select(`'node' AS type, n.cluster, NULL AS namespace, 'Node' AS kind, n.name, NULL AS id`)
    .among('n.cluster', (await scopeOf(sql, access, { cluster })).names, 'text')
    .equals('n.name', name)
    .orderBy('n.cluster')
    .limit(MAX_MATCHES)
    .rows();
}

const FINDERS = { pod: findPods, group: findGroups, workload: findWorkloads };

async function lookup(context: QueryContext, query: LookupQuery): Promise<Lookup> {
  const identified = await findById(context, query);
  if (identified.length > 0) return { matches: identified, others: [], near: [] };
  const readings = readingsOf(query).map((reading) => ({ ...reading, cluster: query.cluster }));
  const found = await Promise.all(
    readings.map((reading) => (reading.volcano ? findVolcanoJobs : FINDERS[reading.type])(context, reading)),
  );
  // A Workload or a PodGroup has its job's name with a suffix that nobody remembers.
  if (readings[0]!.type === 'group' && found.flat().length === 0)
    found.push(leadingAmong(await groupsOfJob(context, readings[0]!)));
  const [matches, ...others] = found.filter((some) => some.length > 0);
  const { type, name } = soughtBy(query.target);
  const nodes =
    type === 'node' || (!matches && !query.target.includes('/')) ? await findNodes(context, query, name) : [];
  if (matches ?? nodes[0])
    return { matches: matches ?? [], others: others.flat(), near: [], ...(nodes[0] && { nodes }) };
  const pod = readings.find(({ type }) => type === 'pod');
  const traces = pod ? await findTraces(context, pod) : [];
  const near = await findNear(context, readings[0]!);
  return { matches: [], others: [], near, ...(traces.length > 0 && { traces }) };
}

export const lookupQuery = defineQuery({
  name: 'lookup',
  path: '/lookup',
  summary: 'The Pod, group, workload or node that a name or an id stands for',
  parameters: {
    target: param.text("`NAME`, `NAMESPACE/NAME`, `KIND/NAME`, `NAMESPACE/KIND/NAME`, a Pod's uid or a group's id."),
    namespace: param.namespace,
    partial: param.flag('Also list the groups, workloads and nodes whose names hold this one.'),
  },
  async handler(context, query): Promise<Lookup> {
    const found = await lookup(context, query);
    return query.partial ? { ...found, containing: await findContaining(context, query) } : found;
  },
});

type LookupQuery = ParametersOf<typeof lookupQuery>;
