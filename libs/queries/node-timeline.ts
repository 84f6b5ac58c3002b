import { ALL_RESOURCES } from '../domain/coverage/model.js';
import type { Access, NodeTimeline, Window } from '../domain/responses.js';
import { EXPULSION_KINDS, NODE_ENTRY_KINDS, type NodeEntry, VISIT_KINDS } from '../domain/node/model.js';
import type { Select } from '../db/select.js';
import { Entries, NodeEntries, Pods } from '../db/entities.js';
import { nodeStateOf, stateAt, type NodeStateRow } from '../projections/nodes/rows.js';
import { entryOf, type EntryRow } from '../projections/rows.js';
import { isOneOf, type Sql } from '../db/sql.js';
import { grantedNamespaces, podOwnership, visible } from './access.js';
import { scopeOf, type Scope } from './coverage.js';
import * as param from './parameters.js';
import { theOnly } from './pods.js';
import { defineQuery, type QueryContext } from './query.js';
import { type Order, paged, readMerged } from './paging.js';

/** A part for the entries of the Pods that the caller may see in a cluster, as `e` and `p`. `cluster` is SQL. */
function podEntriesIn<Row>(qb: Select, access: Access, cluster: string): Select<Row> {
  return qb
    .part<Row>(Entries, 'e')
    .innerJoin(Pods.name, 'p', 'p.subject = e.subject')
    .andWhere(`e.cluster = ${cluster} AND ${visible(qb, access, podOwnership('p'))}`);
}

/** The entries that name the node, and those that put its Pods off it. */
const visiting = (name: string): string => `e.node = ${name} AND ${isOneOf('e.kind', VISIT_KINDS)}`;
const expelling = (name: string): string => `p.node = ${name} AND ${isOneOf('e.kind', EXPULSION_KINDS)}`;

type FoundNode = { cluster: string } & (NodeStateRow | { name: null });

export async function findNode(sql: Sql, access: Access, scope: Scope, asked: string): Promise<FoundNode> {
  const qb = sql.select<FoundNode>('clusters', 'c');
  const name = qb.bind(asked);
  const visited = podEntriesIn(qb, access, 'c.cluster').select('true').andWhere(visiting(name)).limit(1);
  const found = await qb
    .select('c.cluster, s.*')
    .through(`(SELECT * FROM unnest(${qb.bind(scope.names, 'text[]')}) AS cluster)`)
    .joinLateral('left', stateAt('c.cluster', name, `'infinity'`), 's')
    .andWhere(
      `s.name IS NOT NULL OR EXISTS (SELECT FROM nodes n WHERE n.cluster = c.cluster AND n.name = ${name}) OR (${visited.getQuery()})`,
    )
    .rows();
  return theOnly(found, `node named ${JSON.stringify(asked)}`);
}

type TimelineRow = { entry: NodeEntry } | (EntryRow & { entry: null; uid: string; name: string; namespace: string });

const podColumns = (node: string): string => `NULL::jsonb AS entry, e.id, e.kind, e.at, e.time_source AS "timeSource",
  ${node} AS node, e.observations, e.detail, p.uid, p.name, p.namespace`;
const ownColumns = (entry: string): string => `${entry}, NULL::uuid, NULL::text, e.at, NULL::text,
  NULL::text, NULL::bytea, NULL::jsonb, NULL::text, NULL::text, NULL::text`;

/** An autoscaler's Event can name any tenant's Pod, and who runs the nodes is not a tenant's business. */
function shownChange(changes: Select, access: Access, cluster: string): string {
  if (grantedNamespaces(access, cluster) === 'all') return 'e.entry';
  changes.andWhere(`e.entry ->> 'kind' <> 'NodeEvent'`);
  return `e.entry - 'actor'`;
}

/** The last few of a node's own changes within the window, oldest first. */
export async function latestChanges(
  { sql, access }: QueryContext,
  cluster: string,
  name: string,
  window: Window,
  limit: number,
): Promise<NodeEntry[]> {
  const qb = sql.select<{ entry: NodeEntry }>(NodeEntries, 'e').filterBy({ cluster, name }, 'cluster', 'name');
  qb.select(`${shownChange(qb, access, cluster)} AS entry`).within('e.at', window);
  const rows = await qb.orderBy('e.at DESC, e.ordinal', 'DESC').limit(limit).rows();
  return rows.map(({ entry }) => entry).reverse();
}

export const nodeTimelineParameters = {
  name: param.text("The node's name."),
  ...param.page,
  ...param.window,
  kind: param.several(param.choice(NODE_ENTRY_KINDS, 'Only these kinds.')),
  about: param.choice(['node', 'pods'], "Only the node's own changes, or only its Pods' entries.").optional(),
};

/** Oldest first. At one instant the node's own changes come before its Pods' entries. */
export const nodeTimelineQuery = defineQuery({
  name: 'nodeTimeline',
  path: '/nodes/{name}/timeline',
  summary: "A node's changes, and the Pods nominated, bound, preempted and evicted there",
  rows: 'entries',
  parameters: nodeTimelineParameters,
  async handler({ sql, access }, query): Promise<NodeTimeline> {
    const scope = await scopeOf(sql, access, query);
    const node = await findNode(sql, access, scope, query.name);
    const by = (subject: string): Order => ({
      list: `node ${query.name}`,
      keys: { 'e.at': 'timestamptz', [subject]: 'uuid', 'e.ordinal': 'bigint' },
    });
    const [ownOrder, podOrder] = [by(`'${'0'.repeat(32)}'::uuid`), by('e.subject')];
    const own = sql.select<TimelineRow>(NodeEntries, 'e');
    const [cluster, name] = [own.bind(node.cluster), own.bind(query.name)];
    const page = (part: typeof own, order: Order, about: typeof query.about, kind: string): typeof own => {
      if (about !== (query.about ?? about)) part.andWhere('false');
      return paged(part.within('e.at', query).equals(kind, query.kind), order, query);
    };
    const parts = [visiting, expelling].map((onNode) => {
      const entries = podEntriesIn<TimelineRow>(own, access, cluster).select(podColumns(name)).andWhere(onNode(name));
      return page(entries, podOrder, 'pods', 'e.kind');
    });
    own
      .select(ownColumns(shownChange(own, access, node.cluster)))
      .andWhere(`e.cluster = ${cluster} AND e.name = ${name}`);
    parts.push(page(own, ownOrder, 'node', `e.entry ->> 'kind'`));
    const { items, nextCursor } = await readMerged(parts, ownOrder, query);
    return {
      node: node.name === null ? null : nodeStateOf(node),
      entries: items.map(
        (row) =>
          row.entry ?? ({ ...entryOf(row), podUid: row.uid, podName: row.name, namespace: row.namespace } as NodeEntry),
      ),
      coverage: scope.coverage({ ...query, cluster: node.cluster, resources: ALL_RESOURCES, withNodeEvents: true }),
      nextCursor,
    };
  },
});
