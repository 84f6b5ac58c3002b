import {
  type Group,
  type GroupGeneration,
  type GroupTimeline,
  MAX_GENERATIONS_LISTED,
} from '../../domain/group/responses.js';
import type { GroupEntry } from '../../domain/group/model.js';
import { type Instant, secondsBetween } from '../../domain/time.js';
import type { RowOf } from '../../db/entity.js';
import { Entries, GroupEntries } from '../../db/entities.js';
import type { Sql } from '../../db/sql.js';
import * as param from '../parameters.js';
import { defineQuery } from '../query.js';
import { entryOf, type EntryRow } from '../../projections/rows.js';
import { findGroup, groupsOf, inOrder, inSnapshot } from './rows.js';
import { readPage } from '../paging.js';

type TimelineRow = EntryRow & RowOf<typeof GroupEntries> & { placedAt: Instant; uid: string; name: string };

function timelineEntry(row: TimelineRow): GroupEntry {
  if (row.entry) return row.entry;
  const entry = entryOf(row);
  const { placedAt: at, generation, uid: podUid, name: podName } = row;
  const timeSource = at === entry.at ? entry.timeSource : 'estimated';
  return { ...entry, kind: entry.kind as GroupEntry['kind'], at, timeSource, podUid, podName, generation };
}

const GENERATIONS = `
  SELECT generation, state, reason, queued_at AS "queuedAt", bound_at AS "boundAt", inferred, estimated,
    queue, admitted_at AS "admittedAt", wait_ended_at AS "waitEndedAt", ended_at AS "endedAt", ending, lost,
    failure.member AS "failedMember"
  FROM (SELECT * FROM group_generations WHERE group_id = $1::uuid ORDER BY generation DESC LIMIT ${MAX_GENERATIONS_LISTED}) w
  LEFT JOIN (SELECT generation, entry -> 'failedMember' AS member FROM group_entries
    WHERE group_id = $1::uuid AND entry ? 'failedMember') failure USING (generation)
  ORDER BY generation`;

type GenerationRow = Omit<GroupGeneration, 'queueLatencySeconds'> & { waitEndedAt: Instant | null };

/** Only the current generation's wait can still last. */
export async function generationsOf(sql: Sql, group: Group): Promise<GroupGeneration[]> {
  const rows = await sql.query<GenerationRow>(GENERATIONS, [group.id]);
  return rows.map(({ waitEndedAt, ...row }) => ({
    ...row,
    queueLatencySeconds: waitEndedAt ? secondsBetween(row.queuedAt, waitEndedAt) : group.queueLatencySeconds,
  }));
}

export const groupTimelineQuery = defineQuery({
  name: 'groupTimeline',
  path: '/groups/{id}/timeline',
  summary: 'What happened to one group and its members',
  rows: 'entries',
  parameters: { id: param.groupId, ...param.page, only: param.only },
  handler: ({ sql: db, access }, query): Promise<GroupTimeline> =>
    inSnapshot(db, async (sql) => {
      const { scope, row, coverage } = await findGroup(sql, access, query);
      const entries = sql
        .select<TimelineRow>(GroupEntries, 'ge')
        .addSelect('ge.at AS "placedAt", e.*, p.uid, p.name')
        .joinLateral(
          'left',
          `(SELECT ${Entries.select()} FROM entries WHERE subject = ge.pod AND id = ge.id OFFSET 0)`,
          'e',
        )
        .joinLateral('left', '(SELECT uid, name FROM pods WHERE subject = ge.pod OFFSET 0)', 'p')
        .equals('ge.group_id', row.id, 'uuid')
        // A member's entry can have been withdrawn since the group was last folded.
        .andWhere(query.only ? 'ge.pod IS NULL' : 'ge.pod IS NULL OR e.id IS NOT NULL');
      const { items, nextCursor } = await readPage(entries, inOrder('groupTimeline'), query);
      const [group] = await groupsOf(sql, scope, [row]);
      const generations = await generationsOf(sql, group!);
      return {
        group: group!,
        entries: items.map(timelineEntry),
        progress: row.progress,
        generations,
        coverage,
        nextCursor,
      };
    }),
});
