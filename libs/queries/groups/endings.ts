import type { GroupMember } from '../../domain/group/responses.js';
import type { MemberEntry } from '../../domain/group/member.js';
import { endingOf } from '../../domain/group/member-set.js';
import { Entries } from '../../db/entities.js';
import type { Sql } from '../../db/sql.js';

type Row = Pick<MemberEntry, 'kind' | 'at' | 'phase'> & { subject: string };

/** The first ending of each of these Pods, as their group counts it, by the Pod's subject. */
export async function endingsOf(
  sql: Sql,
  pods: readonly { subject: string }[],
): Promise<Map<string, GroupMember['ending']>> {
  const subjects = pods.map(({ subject }) => subject);
  const rows = await sql
    .select<Row>(Entries, 'e')
    .select(`subject, kind, at, detail ->> 'phase' AS phase`)
    .among('e.subject', subjects)
    .andWhere(`kind <> 'FilterFailed'`)
    .orderBy('ordinal')
    .rows();
  const endings = new Map<string, GroupMember['ending']>();
  for (const row of rows) {
    const reason = endingOf(row);
    if (reason && !endings.has(row.subject)) endings.set(row.subject, { reason, at: row.at });
  }
  return endings;
}
