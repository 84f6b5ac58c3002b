import { groupBy } from '../../domain/collections.js';
import type { GroupEntry } from '../../domain/group/model.js';
import { type GroupFacts, NOTABLE_SECONDS } from '../../domain/incident/trouble.js';
import type { Window } from '../../domain/responses.js';
import { Groups } from '../../db/entities.js';
import { type Place, selectVisible } from '../access.js';
import { groupsById } from '../groups/rows.js';
import { generationsOf } from '../groups/timeline.js';
import type { QueryContext } from '../query.js';

export const MAX_GROUPS = 200;
/** Of one group and one kind, on each side of the window's end. */
const MAX_ENTRIES = 50;

const WORKLOAD = `(SELECT min(p.workload) FROM group_members m JOIN pods p ON p.subject = m.pod WHERE m.subject = g.subject AND m.group_id = g.id)`;

const nearest = (which: string): string[] =>
  [
    ['<', 'DESC'],
    ['>=', 'ASC'],
  ].map(
    ([side, order]) => `(SELECT entry, at, place FROM group_entries WHERE group_id = given.id::uuid AND ${which}
      AND at ${side} $2::timestamptz ORDER BY at ${order}, place ${order} LIMIT ${MAX_ENTRIES})`,
  );

const PARTS = [`kind = 'StateChanged'`, `kind = 'GroupUpdated' AND entry ? 'message'`].flatMap(nearest);

const GROUP_ENTRIES = `
  SELECT given.id, e.entry FROM unnest($1::text[]) AS given (id), LATERAL (${PARTS.join(' UNION ALL ')}) e ORDER BY e.at, e.place`;

/** The newest of those that waited or were cut short. */
export async function groupsIn({ sql, access }: QueryContext, asked: Place & Window): Promise<GroupFacts[]> {
  const qb = selectVisible<{ id: string } & Pick<GroupFacts, 'workload'>>(sql, access, [Groups, 'g'], asked)
    .select(`g.id, ${WORKLOAD} AS workload`)
    .within('g.created_at', { until: asked.until })
    .within(`coalesce(g.ended_at, 'infinity')`, { since: asked.since });
  const waited = `coalesce(w.wait_ended_at, 'infinity')`;
  const troubled = qb
    .part('group_generations', 'w')
    .select('true')
    .andWhere('w.group_id = g.id')
    .andWhere(`w.ending IS NOT NULL OR ${waited} >= w.queued_at + interval '${NOTABLE_SECONDS} seconds'`);
  const groups = await qb
    .andWhere(`EXISTS (${troubled.getQuery()})`)
    .orderBy('g.created_at DESC, g.id')
    .limit(MAX_GROUPS)
    .rows();
  const ids = groups.map(({ id }) => id);
  if (ids.length === 0) return [];
  const rows = await sql.query<{ id: string; entry: GroupEntry }>(GROUP_ENTRIES, [ids, asked.until ?? 'infinity']);
  const entries = groupBy(rows, ({ id, entry }) => `${id} ${entry.kind}`);
  const facts: GroupFacts[] = [];
  for (const [index, group] of (await groupsById(sql, access, ids)).entries()) {
    if (!group) continue;
    const own = (kind: string): GroupEntry[] => (entries.get(`${group.id} ${kind}`) ?? []).map(({ entry }) => entry);
    const { workload } = groups[index]!;
    const generations = await generationsOf(sql, group);
    facts.push({ group, workload, generations, states: own('StateChanged'), updates: own('GroupUpdated') });
  }
  return facts;
}
