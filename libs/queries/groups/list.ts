import { listOf } from '../../domain/collections.js';
import type { Page } from '../../domain/responses.js';
import type { Group } from '../../domain/group/responses.js';
import { GROUP_STATES } from '../../domain/group/model.js';
import { podKey } from '../../domain/subject.js';
import { checkedWindow } from '../../domain/window.js';
import type { Select } from '../../db/select.js';
import { scopeOf } from '../coverage.js';
import * as param from '../parameters.js';
import { defineQuery } from '../query.js';
import { groupsOf, inSnapshot, visibleGroups } from './rows.js';
import { groupCoverage } from './stats.js';
import { type Order, readPage } from '../paging.js';

const NEWEST_FIRST: Order = {
  list: 'groups',
  keys: { 'g.created_at': 'timestamptz', 'g.id': 'uuid' },
  direction: 'DESC',
};

/** A name with a slash is of one group among those of an object. */
function keepNamed(qb: Select, names: readonly string[]): void {
  const objects = names.map((name) => name.split('/')[0]);
  qb.equals('g.object_name', objects).andWhere(`${qb.isAny('g.object_name', names)} OR ${qb.isAny('g.name', names)}`);
}

/** The window matches a group that existed at any time in it. A name is its own, or its object's. */
export const groupsQuery = defineQuery({
  name: 'groups',
  path: '/groups',
  summary: 'Gangs and other groups of Pods, newest first',
  rows: 'items',
  parameters: {
    ...param.page,
    ...param.window,
    namespace: param.namespaces,
    name: param.several(param.text('Only groups of these names.')),
    nameContains: param.text('Only groups whose name holds this.').optional(),
    state: param.several(param.choice(GROUP_STATES, 'Only these states.')),
    tenant: param.tenants,
    queue: param.queues,
    system: param.systems,
    podUid: param.several(param.text('Only the groups of these Pods.')),
  },
  names: { name: 'groupName', tenant: 'tenant', podUid: 'podUid' },
  handler: ({ sql: db, access }, query): Promise<Page<Group>> =>
    inSnapshot(db, async (sql) => {
      const scope = await scopeOf(sql, access, query);
      const { since, until } = checkedWindow(query);
      const { podUid, name } = query;
      const qb = visibleGroups(sql, access, query.cluster)
        .filterBy(query, 'namespace', 'state', 'tenant', 'queue', 'system')
        .when(query.nameContains, (part) => `strpos(g.name, ${part}) > 0`)
        .when(since, (time) => `g.ended_at IS NULL OR g.ended_at >= ${time}`, 'timestamptz')
        .when(until, (time) => `g.created_at < ${time}`, 'timestamptz');
      if (name !== undefined) keepNamed(qb, listOf(name));
      const pods = podUid && listOf(podUid).flatMap((uid) => scope.names.map((cluster) => podKey(cluster, uid)));
      qb.when(pods, (keys) => `g.id IN (SELECT group_id FROM group_members WHERE pod = ANY(${keys}))`, 'uuid[]');
      const { items, nextCursor } = await readPage(qb, NEWEST_FIRST, query);
      return { items: await groupsOf(sql, scope, items), nextCursor, coverage: await groupCoverage(sql, scope, query) };
    }),
});
