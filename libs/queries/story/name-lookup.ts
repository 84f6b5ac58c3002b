import type { Access } from '../../domain/responses.js';
import type { EntryFields } from '../../domain/entry.js';
import type { NameLookup, Character } from '../../domain/story/name-lookup.js';
import type { Preemption } from '../../domain/story/preemptions.js';
import type { Select } from '../../db/select.js';
import { Entries, Groups } from '../../db/entities.js';
import { podsAmong } from '../pods.js';
import type { Sql } from '../../db/sql.js';
import { selectVisible } from '../access.js';

export const MAX_PREEMPTIONS = 1000;

type Mention = EntryFields | Preemption | string;

function uidsIn(mention: Mention): (string | null | undefined)[] {
  if (typeof mention === 'string') return [mention];
  return [mention.preemptorUid, 'victimUid' in mention ? mention.victimUid : mention.displacedByUid];
}

/** The only way in which a story learns another Pod's or group's name, so that it names none that the caller may not see. */
export async function nameLookupOf(
  sql: Sql,
  access: Access,
  clusters: readonly string[],
  mentions: readonly Mention[],
): Promise<NameLookup> {
  const uids = [...new Set(mentions.flatMap(uidsIn).flatMap((uid) => uid ?? []))];
  const nameLookup = new Map<string, Character>();
  if (uids.length === 0) return nameLookup;
  const refs = clusters.flatMap((cluster) => uids.map((uid) => ({ cluster, uid })));
  for (const { uid, namespace, name, priority, workload } of await podsAmong(sql, access, refs).rows()) {
    nameLookup.set(uid, { type: 'pod', id: uid, namespace, name, priority, workload });
  }
  if (nameLookup.size === uids.length) return nameLookup;
  const rest = uids.filter((uid) => !nameLookup.has(uid));
  const groups = await selectVisible<Character & { uid: string }>(sql, access, [Groups, 'g'])
    .select(
      `'group' AS type, g.id, g.namespace, g.name, g.summary -> 'priority' AS priority, g.summary -> 'job' AS job,
        unnest(g.object_uids) AS uid`,
    )
    .when(rest, (list) => `g.object_uids && ${list}`, 'text[]')
    .among('g.cluster', clusters, 'text')
    .rows();
  for (const { uid, ...group } of groups) nameLookup.set(uid, group);
  return nameLookup;
}

/** Oldest first. `qb` is on `entries e` and the victims, `pods p`. */
export function preemptionsWhere(qb: Select): Promise<Preemption[]> {
  return qb.rows<Preemption>(
    `SELECT e.detail ->> 'preemptorUid' AS "preemptorUid", p.uid AS "victimUid", e.node, e.at
     FROM entries e JOIN pods p ON p.subject = e.subject
     WHERE e.kind = 'Preempted' AND ${qb.whereSql} ORDER BY e.at, p.uid LIMIT ${MAX_PREEMPTIONS}`,
  );
}

/** Whoever may see a preemptor may know the uids of its victims. `uids` is SQL for the preemptors', bound in `qb`. */
export function victimsOf(qb: Select, cluster: string, uids: string): Promise<Preemption[]> {
  const entries = qb.part(Entries, 'e').equals('e.cluster', cluster);
  return preemptionsWhere(entries.andWhere(`e.detail ->> 'preemptorUid' IN (${uids})`));
}
