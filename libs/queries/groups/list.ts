import type { Page } from '../../domain/responses.js';
import type { Group } from '../../domain/group/responses.js';
import { GROUP_STATES } from '../../domain/group/model.js';
import { podKey } from '../../domain/subject.js';
import { checkedWindow } from '../../domain/window.js';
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

/** The window matches a group that existed at any time in it. A name is its own, or its object's. */
export const groupsQuery = defineQuery({
  name: 'groups',
  path: '/groups',
  summary: 'Gangs and other groups of Pods, newest first',
  rows: 'items',
  parameters: {
    ...param.page,
    ...param.window,
    namespace: param.namespace,
    name: param.text('Only groups of this name.').optional(),
    nameContains: param.text('Only groups whose name holds this.').optional(),
    state: param.choice(GROUP_STATES, 'Only this state.').optional(),
    tenant: param.tenant,
    queue: param.text('Only this cluster-wide queue.').optional(),
    system: param.system,
    podUid: param.text('Only the groups of this Pod.').optional(),
  },
  names: { name: 'groupName', tenant: 'tenant', podUid: 'podUid' },
  handler: ({ sql: db, access }, query): Promise<Page<Group>> =>
    inSnapshot(db, async (sql) => {
      const scope = await scopeOf(sql, access, query);
      const { since, until } = checkedWindow(query);
      const { podUid, name } = query;
      const qb = visibleGroups(sql, access, query.cluster)
        .filterBy(query, 'namespace', 'state', 'tenant', 'queue', 'system')
        .equals('g.object_name', name?.split('/')[0])
        .equals('g.name', name?.includes('/') ? name : undefined)
        .when(query.nameContains, (part) => `strpos(g.name, ${part}) > 0`)
        .when(since, (time) => `g.ended_at IS NULL OR g.ended_at >= ${time}`, 'timestamptz')
        .when(until, (time) => `g.created_at < ${time}`, 'timestamptz');
      const pods = podUid === undefined ? undefined : scope.names.map((cluster) => podKey(cluster, podUid));
      qb.when(pods, (keys) => `g.id IN (SELECT group_id FROM group_members WHERE pod = ANY(${keys}))`, 'uuid[]');
      const { items, nextCursor } = await readPage(qb, NEWEST_FIRST, query);
      return { items: await groupsOf(sql, scope, items), nextCursor, coverage: await groupCoverage(sql, scope, query) };
    }),
});
