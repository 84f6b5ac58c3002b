import { listOf } from '../domain/collections.js';
import type { NodeAt, NodeHolder, Page } from '../domain/responses.js';
import type { Resources } from '../domain/observation.js';
import { checkedTime } from '../domain/window.js';
import { mayLinger, nodeStateOf, stateAt, type NodeStateRow } from '../projections/nodes/rows.js';
import { podOwnership, visible } from './access.js';
import { PLACEMENT_RESOURCES, scopeOf } from './coverage.js';
import * as param from './parameters.js';
import { existsAfter } from './pod-filters.js';
import { defineQuery } from './query.js';
import { selectLabels } from './selector.js';
import { type Order, paged, pageOf } from './paging.js';

const BY_NAME: Order = { list: 'nodes', keys: { 'n.cluster': 'text', 'n.name': 'text' } };

/** Every name that a Pod gives its node, at one step through the index for each. */
const NAMED_BY_PODS = `(
  WITH RECURSIVE named(name) AS (
    SELECT min(node) FROM pods
    UNION ALL SELECT (SELECT min(node) FROM pods WHERE node > named.name) FROM named WHERE name IS NOT NULL)
  SELECT name FROM named WHERE name IS NOT NULL)`;

const NOT_ON_RECORD = {
  onRecord: false,
  since: null,
  estimated: false,
  removed: false,
  labels: null,
  taints: null,
  cordoned: null,
  ready: null,
  allocatable: null,
  kubeletVersion: null,
  declaredFeatures: null,
  report: 'unknown',
} as const;

type Row = Omit<NodeStateRow, 'removed'> & {
  cluster: string;
  /** Null if no state holds at the instant. */
  removed: boolean | null;
  seen: boolean;
  pods: (NodeHolder & { shown: boolean })[];
};

function total(pods: readonly NodeHolder[]): Resources {
  const sums = new Map<string, number>();
  for (const [resource, amount] of pods.flatMap(({ requests }) => Object.entries(requests))) {
    sums.set(resource, (sums.get(resource) ?? 0) + amount);
  }
  // Quantities are exact to nine decimals, and sums of binary fractions are not.
  return Object.fromEntries([...sums].map(([resource, sum]) => [resource, Number(sum.toFixed(9))]));
}

function nodeAtOf(row: Row): NodeAt {
  const { cluster, name, removed, pods } = row;
  const state = row.seen
    ? { onRecord: true, ...nodeStateOf({ ...row, removed: false }), ...(removed && { since: null }) }
    : { name, uid: removed === false ? row.state.uid : null, ...NOT_ON_RECORD };
  return {
    cluster,
    ...state,
    requested: total(pods),
    requestedByOthers: total(pods.filter(({ shown }) => !shown)),
    pods: pods.flatMap(({ shown, ...pod }) => (shown ? pod : [])),
  };
}

/** The nodes that existed at an instant: those on record, and those that Pods held. */
export const nodesQuery = defineQuery({
  name: 'nodes',
  path: '/nodes',
  summary: 'Nodes at an instant, and who held them',
  rows: 'items',
  parameters: {
    ...param.page,
    at: param.time("The instant; the cluster's now by default.").optional(),
    name: param.nodes,
    nameContains: param.text('Only nodes whose name holds this.').optional(),
    labelSelector: param.labelSelector,
  },
  names: { name: 'node' },
  async handler({ sql, access }, query): Promise<Page<NodeAt>> {
    const scope = await scopeOf(sql, access, query);
    const at = checkedTime('at', query.at);
    const qb = sql.select('nodes', 'n');
    const clusters = qb.bind(scope.names, 'text[]');
    const names =
      query.name === undefined
        ? `SELECT cluster, name FROM nodes WHERE cluster = ANY(${clusters})
         UNION SELECT cluster, name FROM unnest(${clusters}) cluster, ${NAMED_BY_PODS} named ORDER BY 1, 2`
        : `SELECT cluster, name FROM unnest(${clusters}) cluster, unnest(${qb.bind(listOf(query.name), 'text[]')}) name`;
    // What was stored since the last heartbeat belongs to the present too.
    const time = qb.bind(at ?? 'infinity', 'timestamptz');
    const holders = (node: string): string => `pods p WHERE p.node = ${node}.name AND p.cluster = ${node}.cluster
    AND ${existsAfter(time)} AND p.bound_at <= ${time} AND (p.ended_at IS NULL OR p.ended_at > ${time})`;
    const shown = visible(qb, access, podOwnership('p'));
    // A removal that left no time may have come as late as the end of the record, so until then its Pods are believed.
    const lingers = `(${mayLinger('s')} AND ${time} <= (SELECT c.now FROM clusters c WHERE c.name = n.cluster))`;
    const labels = `(CASE WHEN NOT s.removed OR ${lingers} THEN s.labels END)`;
    qb.andWhere(`CASE WHEN NOT s.removed THEN true ELSE EXISTS (
    SELECT FROM ${holders('n')} AND ${shown} AND (s.at IS NULL OR p.bound_at > s.at OR ${lingers})) END`);
    qb.when(query.nameContains, (part) => `strpos(n.name, ${part}) > 0`);
    selectLabels(qb, labels, query.labelSelector);
    qb.select(`n.cluster, n.name, s.at, s.estimated, s.removed, s.labels, s.state, ${labels} IS NOT NULL AS seen`)
      .through(`(${names})`)
      .joinLateral('left', stateAt('n.cluster', 'n.name', time), 's');
    const rows = await qb.rows<Row>(
      `SELECT page.*, (
       SELECT coalesce(json_agg(json_build_object('uid', p.uid, 'namespace', p.namespace, 'name', p.name,
         'requests', coalesce(p.summary -> 'requests', '{}'), 'shown', ${shown}) ORDER BY p.namespace, p.name, p.uid), '[]')
       FROM ${holders('page')}) AS pods
     FROM (${paged(qb, BY_NAME, query).getQuery()}) page ORDER BY page.key_0, page.key_1`,
    );
    const { items, nextCursor } = pageOf(rows, BY_NAME, query);
    return {
      items: items.map(nodeAtOf),
      nextCursor,
      coverage: scope.coverage({ since: at, until: at, present: at === undefined, resources: PLACEMENT_RESOURCES }),
    };
  },
});
