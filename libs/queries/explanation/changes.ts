// The changes of nodes, workloads and storage around a wait, as far as the caller may see them.
import { distinct } from '../../domain/explanation/terms.js';
import type { ChangeOfNode, Pasts, StorageChange } from '../../domain/explanation/turns.js';
import { pastKey } from '../../domain/explanation/turns.js';
import { storageChangesIn } from '../../domain/explanation/turns-storage.js';
import type { NodeState } from '../../domain/node/model.js';
import type { ObjectHistory } from '../../domain/objects/model.js';
import type { PodSummary } from '../../domain/pod/model.js';
import type { Window } from '../../domain/responses.js';
import type { Instant } from '../../domain/time.js';
import { refOf, topOwner } from '../../domain/workload/names.js';
import { NodeStates } from '../../db/entities.js';
import { nodeStateOf, type NodeStateRow } from '../../projections/nodes/rows.js';
import { historiesOf } from '../../projections/objects/read.js';
import { withWitnesses } from '../../projections/objects/witnesses.js';
import { grantedNamespaces } from '../access.js';
import type { QueryContext } from '../query.js';
import { changesOf, endingsOf, visibleHistories } from '../workloads/history.js';

const MAX_NODE_CHANGES = 2000;
const MAX_CHANGES_OF_A_NODE = 50;
const MAX_WORKLOADS = 8;

const IS_CHANGE = `entry ->> 'kind' NOT IN ('NodeEvent', 'ReportStale', 'ReportFresh', 'VersionChanged')`;

/** The latest changes of all nodes within a window, and of some nodes however long before its end. */
const NODE_CHANGES = `
  SELECT name, entry FROM (
    (SELECT name, at, ordinal, entry FROM node_entries WHERE cluster = $1 AND at BETWEEN $2 AND $3 AND ${IS_CHANGE}
      ORDER BY at DESC, name, ordinal DESC LIMIT ${MAX_NODE_CHANGES})
    UNION SELECT e.* FROM unnest($4::text[]) AS own, LATERAL (
      SELECT name, at, ordinal, entry FROM node_entries WHERE cluster = $1 AND name = own AND at <= $3 AND ${IS_CHANGE}
      ORDER BY at DESC, ordinal DESC LIMIT ${MAX_CHANGES_OF_A_NODE}) e
  ) changes ORDER BY at, name, ordinal`;

const LAST_STATES = `
  SELECT s.* FROM unnest($2::text[]) AS own, LATERAL (
    SELECT ${NodeStates.select()} FROM node_states WHERE cluster = $1 AND name = own AND at <= $3 AND NOT removed
    ORDER BY at DESC, ordinal DESC LIMIT 1) s WHERE s.labels IS NOT NULL`;

/** Who runs the nodes and the storage is not a tenant's business. */
const seesOperators = ({ access }: QueryContext, cluster: string): boolean =>
  grantedNamespaces(access, cluster) === 'all';

export async function nodeChanges(
  context: QueryContext,
  cluster: string,
  { since, until }: Required<Window>,
  names: readonly string[],
): Promise<ChangeOfNode[]> {
  const rows = await context.sql.query<{ name: string; entry: ChangeOfNode }>(NODE_CHANGES, [
    cluster,
    since,
    until,
    names,
  ]);
  const whole = seesOperators(context, cluster);
  return rows.map(({ name, entry }) => ({ ...entry, node: name, actor: whole ? entry.actor : undefined }));
}

/** As they last were, before they were removed. */
export async function lastStates(
  { sql }: QueryContext,
  cluster: string,
  names: string[],
  at: Instant,
): Promise<NodeState[]> {
  return names.length > 0 ? (await sql.query<NodeStateRow>(LAST_STATES, [cluster, names, at])).map(nodeStateOf) : [];
}

/** Of the first few workloads that these Pods belong to, and their CronJobs. */
export async function pastsOf(
  context: QueryContext,
  cluster: string,
  pods: readonly Pick<PodSummary, 'namespace' | 'workload' | 'createdAt'>[],
  window: Window,
): Promise<Pasts> {
  const owners = pods.flatMap(({ namespace, workload, createdAt }) =>
    workload
      ? distinct([workload, topOwner(workload, createdAt)]).map((owner) => ({ namespace, workload: owner }))
      : [],
  );
  const pasts = new Map();
  for (const [key, { namespace, workload }] of [...new Map(owners.map((one) => [pastKey(one), one]))].slice(
    0,
    MAX_WORKLOADS,
  )) {
    const ref = refOf({ cluster, namespace }, workload);
    const endings = ref.kind === 'Job' ? await endingsOf(context, ref, window) : [];
    pasts.set(key, { changes: await changesOf(context, ref, window), endings });
  }
  return pasts as Pasts;
}

/** Of one claim of the Pod's, its class and its volume. */
export async function storageChanges(
  context: QueryContext,
  { cluster, namespace }: PodSummary,
  type: 'claim' | 'resourceClaim',
  name: string,
  window: Window,
): Promise<StorageChange[]> {
  const { sql } = context;
  const own = await visibleHistories(context, { cluster, namespace, type, names: [name] }, window);
  const claims = own.flatMap(({ versions }) =>
    versions.flatMap(({ object }) => (object.type === 'claim' ? object : [])),
  );
  const shared: ObjectHistory[] = [
    ...(await historiesOf(
      sql,
      { cluster, type: 'storageClass', names: distinct(claims.map((claim) => claim.storageClass)) },
      window,
    )),
    ...(await historiesOf(
      sql,
      { cluster, type: 'volume', names: distinct(claims.map((claim) => claim.volume)) },
      window,
    )),
  ];
  const whole = seesOperators(context, cluster);
  const ofCluster = storageChangesIn(await withWitnesses(sql, cluster, shared));
  return [...storageChangesIn(own), ...ofCluster.map((change) => (whole ? change : { ...change, actor: null }))];
}
