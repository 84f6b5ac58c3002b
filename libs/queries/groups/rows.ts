import type { Access, ClusterQuery } from '../../domain/responses.js';
import type { Coverage } from '../../domain/coverage/model.js';
import { PodtrailError } from '../../domain/errors.js';
import type { Group } from '../../domain/group/responses.js';
import { groupAt } from '../../domain/group/figures.js';
import type { Instant } from '../../domain/time.js';
import type { Select } from '../../db/select.js';
import type { RowOf } from '../../db/entity.js';
import { Groups } from '../../db/entities.js';
import { POD_RESOURCES, type Scope, scopeOf } from '../coverage.js';
import { GROUP_LOST_AT } from '../../projections/last-seen.js';
import type { Database, Sql } from '../../db/sql.js';
import type { Order } from '../paging.js';
import { selectVisible } from '../access.js';

const ID = /^[0-9a-f]{32}$/;

/** Of `group_entries ge`. */
export const inOrder = (list: string): Order => ({
  list,
  keys: { 'ge.at': 'timestamptz', 'ge.place': 'bigint' },
});

type GroupRow = RowOf<typeof Groups> & { lostAt: Instant | null };

// Victims are counted when asked for, since one can be recorded long after the group last changed.
// Kueue's are Workloads, and their Pods do not count besides.
const CAUSED = `
  WITH preemptor AS (
    SELECT g.id, g.cluster, unnest(g.object_uids) AS uid, g.system = 'kueue' AS whole FROM groups g WHERE g.id = ANY($1::uuid[])
    UNION ALL
    SELECT g.id, g.cluster, m.uid, false FROM groups g JOIN group_members m ON m.subject = g.subject AND m.group_id = g.id
    WHERE g.id = ANY($1::uuid[])
  ), victim AS (
    SELECT p.id, e.subject FROM preemptor p
    JOIN entries e ON e.kind = 'Preempted' AND e.detail ->> 'preemptorUid' = p.uid AND e.cluster = p.cluster
    WHERE NOT p.whole
    UNION
    SELECT p.id, ge.id FROM preemptor p
    JOIN group_entries ge ON ge.entry ? 'preemptorUid' AND ge.entry ->> 'preemptorUid' = p.uid
    JOIN groups evicted ON evicted.id = ge.group_id AND evicted.cluster = p.cluster
  )
  SELECT id, count(*) AS victims FROM victim GROUP BY id`;

export async function groupsOf(sql: Sql, scope: Scope, rows: readonly GroupRow[]): Promise<Group[]> {
  const ids = rows.map(({ id }) => id);
  const counts = rows.length ? await sql.query<{ id: string; victims: number }>(CAUSED, [ids]) : [];
  const caused = new Map(counts.map(({ id, victims }) => [id, victims]));
  return rows.map(({ id, summary, figures, lostAt }) =>
    groupAt(summary, figures, scope.nowOf(summary.cluster), caused.get(id) ?? 0, lostAt),
  );
}

export function visibleGroups(sql: Sql, access: Access, cluster?: string): Select<GroupRow> {
  return selectVisible<GroupRow>(sql, access, [Groups, 'g'], { cluster }).addSelect(GROUP_LOST_AT, 'lostAt');
}

type Found = { scope: Scope; row: GroupRow & RowOf<typeof Groups, 'progress'>; coverage: Coverage };

export async function findGroup(sql: Sql, access: Access, query: ClusterQuery & { id: string }): Promise<Found> {
  const scope = await scopeOf(sql, access, query);
  const group = visibleGroups(sql, access, query.cluster)
    .addSelect('g.progress', 'progress')
    .equals('g.id', query.id, 'uuid');
  const [row] = ID.test(query.id) ? await group.rows<Found['row']>() : [];
  if (!row) {
    throw new PodtrailError(
      'NOT_FOUND',
      `No group with the id ${JSON.stringify(query.id)} is on record. List the groups to find its id.`,
    );
  }
  const { cluster, namespace, createdAt: since, endedAt } = row.summary;
  const resources = [...POD_RESOURCES, row.resource];
  const coverage = scope.coverage({ cluster, namespace, resources, since, until: endedAt ?? undefined, kept: true });
  return { scope, row, coverage };
}

export const inSnapshot = <T>(db: Database, read: (sql: Sql) => Promise<T>): Promise<T> =>
  db.transaction(read, { snapshot: true });

/** Many at once, in the order asked. */
export function groupsById(db: Database, access: Access, ids: readonly string[]): Promise<(Group | null)[]> {
  return inSnapshot(db, async (sql) => {
    const wellFormed = ids.filter((id) => ID.test(id));
    const rows = await visibleGroups(sql, access).among('g.id', wellFormed).rows();
    const found = new Map((await groupsOf(sql, await scopeOf(sql, access), rows)).map((group) => [group.id, group]));
    return ids.map((id) => found.get(id) ?? null);
  });
}
