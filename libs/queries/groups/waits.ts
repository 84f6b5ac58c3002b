// A queue holds a job before it has Pods, so counting Pods misses the longest waits of a batch cluster.
import type { Access, Window } from '../../domain/responses.js';
import type { GroupCounts } from '../../domain/stats/responses.js';
import { PROMPT } from '../../domain/wait/model.js';
import { Groups } from '../../db/entities.js';
import type { Select } from '../../db/select.js';
import type { Sql } from '../../db/sql.js';
import { type Place, selectVisible } from '../access.js';
import { GROUP_LOST_AT } from '../../projections/last-seen.js';

/**
 * The waits of groups that touch the window and were not over at once, as a subquery for a statement of `qb`. Each has its
 * `group_id` and `generation`, `queued_at`, whether it `lasts`, and as `empty_until` when it first had a Pod or was over.
 */
export function groupWaits(sql: Sql, access: Access, place: Place, window: Window): { qb: Select; waits: string } {
  const qb = selectVisible(sql, access, [Groups, 'g'], place)
    .within('w.queued_at', { until: window.until })
    .within(`coalesce(w.wait_ended_at, 'infinity')`, { since: window.since })
    .andWhere(`coalesce(w.wait_ended_at, 'infinity') >= w.queued_at + interval '${PROMPT} seconds'`);
  const waits = `(
    SELECT w.group_id, w.generation, w.queued_at, w.wait_ended_at IS NULL AND sight.lost_at IS NULL AS lasts,
      least(coalesce(w.wait_ended_at, sight.lost_at, c.now), (
        SELECT min(at) FROM group_entries WHERE group_id = g.id AND generation = w.generation AND kind = 'Created')) AS empty_until
    FROM groups g JOIN group_generations w ON w.group_id = g.id JOIN clusters c ON c.name = g.cluster,
      LATERAL (SELECT CASE WHEN w.wait_ended_at IS NULL THEN ${GROUP_LOST_AT} END AS lost_at OFFSET 0) sight
    WHERE ${qb.whereSql} OFFSET 0)`;
  return { qb, waits };
}

/** Of a row of `groupWaits`. */
export const WAS_EMPTY = `empty_until >= queued_at + interval '${PROMPT} seconds'`;

export async function countGroupWaits(sql: Sql, access: Access, place: Place, window: Window): Promise<GroupCounts> {
  const { qb, waits } = groupWaits(sql, access, place, window);
  const since = qb.bind(window.since ?? '-infinity', 'timestamptz');
  const groups = (condition: string): string => `count(DISTINCT group_id) FILTER (WHERE ${condition})`;
  const [counts] = await qb.rows<GroupCounts>(
    `SELECT ${groups('true')} AS total, ${groups(`${WAS_EMPTY} AND empty_until >= ${since}`)} AS "withoutPods",
       ${groups('lasts')} AS waiting FROM ${waits} wait`,
  );
  return counts!;
}
