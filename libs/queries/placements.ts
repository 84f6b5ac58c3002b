import type { Page, Placement, Window } from '../domain/responses.js';
import { earlier, later } from '../domain/time.js';
import { checkedTime, checkedWindow } from '../domain/window.js';
import type { Select } from '../db/select.js';
import { Pods } from '../db/entities.js';
import { mayLinger, stateAt } from '../projections/nodes/rows.js';
import type { PodRow } from '../projections/rows.js';
import { PLACEMENT_RESOURCES, scopeOf } from './coverage.js';
import * as param from './parameters.js';
import { existsAfter, podsExistingFrom } from './pod-filters.js';
import { podByUid } from './pods.js';
import { defineQuery } from './query.js';
import { labelsWanted, selectLabels, selectOutside } from './selector.js';
import { type Order, readPage, withoutKeys } from './paging.js';
import { selectVisible } from './access.js';

const BY_CREATION: Order = {
  list: 'placements',
  keys: { 'p.created_at': 'timestamptz', 'p.subject': 'uuid', 's.from_at': 'timestamptz' },
};

/** The time that Pod `p` held its node, cut wherever the node's labels changed. */
const STRETCHES = `(
  SELECT cut.at AS from_at, lead(cut.at, 1, p.ended_at) OVER (ORDER BY cut.at) AS to_at, state.labels,
    coalesce(state.estimated, false) AS estimated
  FROM (
    SELECT p.bound_at AS at
    UNION SELECT n.at FROM node_states n
    WHERE n.cluster = p.cluster AND n.name = p.node AND n.relabelled
      AND n.at > p.bound_at AND n.at < coalesce(p.ended_at, 'infinity')) cut
  LEFT JOIN LATERAL ${stateAt('p.cluster', 'p.node', 'cut.at')} state
    ON NOT state.removed OR state.at = cut.at OR ${mayLinger('state')})`;

/** Keeps the stretches that reach past a time. The conditions on the Pod only spare the work of cutting. */
function reaching(qb: Select, time: string | undefined): void {
  qb.when(time, (from) => `${existsAfter(from)} AND (s.to_at IS NULL OR s.to_at > ${from})`, 'timestamptz');
}

function starting(qb: Select, comparison: '<' | '<=', time: string | undefined): void {
  const columns = ['p.created_at', 'p.bound_at', 's.from_at'];
  qb.when(time, (to) => columns.map((column) => `${column} ${comparison} ${to}`).join(' AND '), 'timestamptz');
}

/** Spares cutting the Pods of nodes that never had the labels. A negation also matches a node that is not on record. */
function onNodesThatMatched(qb: Select, selector = ''): void {
  const wanted = labelsWanted(qb, 'n.labels', selector, 'nodeSelector').join(' AND ');
  if (wanted) qb.andWhere(`p.node IN (SELECT n.name FROM node_states n WHERE ${wanted})`);
}

/** The part of a window in which a Pod held its node, or would have. */
function whileHeld(pod: PodRow, { since, until }: Window): Window {
  const from = later(since ?? '', pod.boundAt ?? pod.createdAt);
  const to = pod.endedAt && until ? earlier(pod.endedAt, until) : (pod.endedAt ?? until);
  return { since: from, until: to && later(from, to) };
}

/** In the order in which the Pods were created. */
export const placementsQuery = defineQuery({
  name: 'placements',
  path: '/placements',
  summary: 'Which Pod ran where, from when to when',
  rows: 'items',
  parameters: {
    ...param.page,
    ...param.window,
    namespace: param.namespaces,
    node: param.nodes,
    nodeSelector: param.text("A label selector on the node's labels at the time.").optional(),
    outside: param.text('Only where the node did not match this label selector, or was not on record.').optional(),
    at: param.time('Only placements that held at this instant.').optional(),
    sharedWith: param.text('Only Pods that shared a node with the Pod of this uid.').optional(),
  },
  names: { node: 'node' },
  async handler({ sql, access }, query): Promise<Page<Placement>> {
    const scope = await scopeOf(sql, access, query);
    const at = checkedTime('at', query.at);
    const window = checkedWindow(query);
    const qb = selectVisible<Placement>(sql, access, [Pods, 'p'], query)
      .select(
        `p.cluster, p.namespace, p.uid AS "podUid", p.name AS "podName", p.node, s.from_at AS "from", s.to_at AS "to",
      s.labels AS "nodeLabels", s.estimated`,
      )
      .joinLateral('inner', STRETCHES, 's')
      .andWhere('p.node IS NOT NULL AND p.bound_at IS NOT NULL')
      .filterBy(query, 'node');
    selectLabels(qb, 's.labels', query.nodeSelector, 'nodeSelector');
    onNodesThatMatched(qb, query.nodeSelector);
    selectOutside(qb, 's.labels', query.outside, 'outside');
    reaching(qb, at);
    starting(qb, '<=', at);
    reaching(qb, window.since);
    starting(qb, '<', window.until);

    const other = query.sharedWith === undefined ? undefined : await podByUid(sql, access, scope, query.sharedWith);
    if (other) {
      qb.equals('p.cluster', other.cluster).equals('p.node', other.node);
      qb.when(other.subject, (subject) => `p.subject <> ${subject}`, 'uuid');
      reaching(qb, other.boundAt ?? undefined);
      starting(qb, '<', other.endedAt ?? undefined);
    }
    // One node's Pods are found sooner by its own index, and so are a namespace's over a stretch of time.
    const from = at ?? (query.namespace === undefined ? window.since : undefined);
    if (from && !(other ?? query.node)) qb.through(podsExistingFrom(qb, from));
    const page = withoutKeys(await readPage(qb, BY_CREATION, query));
    const span = at ? { since: at, until: at } : other ? whileHeld(other, window) : window;
    return {
      ...page,
      coverage: scope.coverage({
        ...span,
        cluster: other?.cluster,
        namespace: query.namespace,
        resources: PLACEMENT_RESOURCES,
      }),
    };
  },
});
