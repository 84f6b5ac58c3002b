import type { Page } from '../../domain/responses.js';
import type { GroupMember } from '../../domain/group/responses.js';
import { GroupEntries } from '../../db/entities.js';
import { SEEN_POD_COLUMNS } from '../../projections/last-seen.js';
import * as param from '../parameters.js';
import { podAnswer } from '../pods.js';
import { defineQuery } from '../query.js';
import type { PodRow } from '../../projections/rows.js';
import { endingsOf } from './endings.js';
import { findGroup, inOrder, inSnapshot } from './rows.js';
import { readPage } from '../paging.js';

export const groupMembersQuery = defineQuery({
  name: 'groupMembers',
  path: '/groups/{id}/members',
  summary: "A group's members in the order in which they joined, with the phases of their waits",
  rows: 'items',
  parameters: { id: param.groupId, ...param.page },
  handler: ({ sql: db, access }, query): Promise<Page<GroupMember>> =>
    inSnapshot(db, async (sql) => {
      const { scope, row, coverage } = await findGroup(sql, access, query);
      const joined = sql
        .select<PodRow & { generation: number }>(GroupEntries, 'ge')
        .select('ge.generation, p.*')
        .joinLateral('inner', `(SELECT ${SEEN_POD_COLUMNS} FROM pods p WHERE subject = ge.pod OFFSET 0)`, 'p')
        .equals('ge.group_id', row.id, 'uuid')
        .andWhere(`ge.kind = 'Created'`);
      const { items, nextCursor } = await readPage(joined, inOrder('groupMembers'), query);
      const endings = await endingsOf(sql, items);
      const members = items.map((each) => {
        const { uid, name, outcome, node, blocker, cause, createdAt, boundAt, endedAt, phases } = podAnswer(
          scope,
          each,
          [],
        );
        const [generation, ending] = [each.generation, endings.get(each.subject) ?? null];
        return { uid, name, generation, outcome, node, blocker, cause, createdAt, boundAt, endedAt, ending, phases };
      });
      return { items: members, nextCursor, coverage };
    }),
});
