import { groupBy } from '../../domain/collections.js';
import { compareText } from '../../domain/order.js';
import { QUEUE_SYSTEMS, QUEUE_TYPES } from '../../domain/queue/model.js';
import { stageAt } from '../../domain/queue/passage.js';
import { queueAt, type QueueName } from '../../domain/queue/queue.js';
import type { Queue } from '../../domain/queue/responses.js';
import type { Access, Page } from '../../domain/responses.js';
import type { Instant } from '../../domain/time.js';
import type { Sql } from '../../db/sql.js';
import { objectsAt } from '../../projections/objects/read.js';
import { scopeOf } from '../coverage.js';
import { inSnapshot } from '../groups/rows.js';
import { decodeCursor, encodeCursor, pageSize } from '../paging.js';
import * as param from '../parameters.js';
import { defineQuery } from '../query.js';
import { LATEST, namesFor, passagesOf, queueCoverage, systemsIn } from './read.js';

async function queuesAt(sql: Sql, access: Access, place: Omit<QueueName, 'name'>, at: Instant): Promise<Queue[]> {
  const names = await namesFor(sql, access, place);
  const filter = { cluster: place.cluster, type: QUEUE_TYPES[place.system], names };
  const held = new Map((await objectsAt(sql, filter, { at, rv: null })).map((each) => [each.object.name, each]));
  const present = (await passagesOf(sql, access, place, { since: at, until: at })).filter(
    (passage) => stageAt(passage, at) && (names?.includes(passage.queue) ?? true),
  );
  const passages = groupBy(present, ({ queue }) => queue);
  return [...new Set([...held.keys(), ...passages.keys()])].map((name) =>
    queueAt({ ...place, name }, held.get(name), passages.get(name) ?? [], at),
  );
}

const keyOf = ({ cluster, name, system }: QueueName): string[] => [cluster, name, system];

const compareKeys = (a: readonly unknown[], b: readonly unknown[]): number => compareText(a.join('\0'), b.join('\0'));

export const queuesQuery = defineQuery({
  name: 'queues',
  path: '/queues',
  summary: 'The queues of Kueue, Volcano and KAI at an instant, with their quotas and how many groups wait',
  rows: 'items',
  parameters: {
    ...param.page,
    at: param.time("The instant; the cluster's now by default.").optional(),
    system: param.several(param.choice(QUEUE_SYSTEMS, 'Only the queues of these systems.')),
    nameContains: param.text('Only queues whose name holds this.').optional(),
  },
  handler: ({ sql: db, access }, query): Promise<Page<Queue>> =>
    inSnapshot(db, async (sql) => {
      const { at, cursor, nameContains = '' } = query;
      const after = cursor === undefined ? [] : decodeCursor('queues', ['text', 'text', 'text'], cursor);
      const scope = await scopeOf(sql, access, query);
      const systems = await systemsIn(sql, scope, query.system);
      const found = [];
      for (const place of systems) found.push(await queuesAt(sql, access, place, at ?? LATEST));
      const rest = found
        .flat()
        .filter((queue) => queue.name.includes(nameContains) && compareKeys(keyOf(queue), after) > 0)
        .sort((a, b) => compareKeys(keyOf(a), keyOf(b)));
      const items = rest.slice(0, pageSize(query));
      return {
        items,
        nextCursor: items.length < rest.length ? encodeCursor('queues', keyOf(items.at(-1)!)) : null,
        coverage: queueCoverage(scope, systems, { since: at, until: at, present: at === undefined }),
      };
    }),
});
