import { ACCESS_ACTIONS, type AccessLog, type AccessLogPage } from '../domain/access-log.js';
import { AccessRecords } from '../db/entities.js';
import { appendAccessRecords } from '../eventstore/access-log.js';
import { clusterWithin } from './access.js';
import * as param from './parameters.js';
import { defineQuery } from './query.js';
import type { Sql } from '../db/sql.js';
import { type Order, readPage, withoutKeys } from './paging.js';

const NEWEST_FIRST: Order = {
  list: 'access-log',
  keys: { 'a.at': 'timestamptz', 'a.position': 'bigint' },
  direction: 'DESC',
};

export function storeAccessLog(sql: Sql): AccessLog {
  return { append: (records) => appendAccessRecords(sql, records) };
}

export const accessLogQuery = defineQuery({
  name: 'accessLog',
  path: '/access-log',
  summary: 'Who asked what, and who was refused',
  audience: 'auditor',
  rows: 'items',
  parameters: {
    ...param.page,
    ...param.window,
    user: param.several(param.text('Only these users.'), { commas: false }),
    action: param.several(param.choice(ACCESS_ACTIONS, 'Only these actions.')),
    question: param.several(param.text('Only these questions, such as `podTimeline`.')),
  },
  async handler({ sql, access }, query): Promise<AccessLogPage> {
    const records = sql
      .select(AccessRecords, 'a')
      .filterBy(query, 'user', 'action', 'question')
      .equals('a.cluster', clusterWithin(access, query.cluster))
      .within('a.at', query);
    return withoutKeys(await readPage(records, NEWEST_FIRST, query));
  },
});
