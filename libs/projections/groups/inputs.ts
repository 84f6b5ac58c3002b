import { Pods } from '../../db/entities.js';
import type { Sql } from '../../db/sql.js';

// That a member fits shows in its observations alone.
const FIT_RECORDS = `CASE WHEN told_to_fit
  THEN (SELECT count(*) FROM observations o WHERE o.subject = m.pod AND o.body IS NOT NULL) END`;

// A group's fold reads no cause, and is not told when one changes.
const POD_CONTENT = Pods.read
  .map((field) => (field === 'summary' ? `summary - 'cause' - 'causes'` : Pods.columns[field]!.name))
  .join(', ');

// Sums of hashes, so that order does not matter. It reads content and not revisions, so that a rebuild agrees.
const INPUTS = `
  SELECT s.subject, (SELECT min(g.inputs) FROM groups g WHERE g.subject = s.subject) AS folded,
    (SELECT coalesce(sum(hash_record_extended(ROW(o.id), 0)), 0) FROM observations o
     WHERE o.subject = s.subject AND o.body IS NOT NULL)
    + (SELECT coalesce(sum(hash_record_extended(ROW(
         m.digest,
         (SELECT hash_record_extended(ROW(${POD_CONTENT}, ${FIT_RECORDS}), 0) FROM pods WHERE subject = m.pod),
         (SELECT sum(hash_record_extended(ROW(digest), 0)) FROM entries WHERE subject = m.pod)), 0)), 0)
       FROM group_members m WHERE m.subject = s.subject) AS present
  FROM unnest($1::uuid[]) AS s (subject)`;

/**
 * Of these subjects, those whose records or members differ from what was last folded, or that are `forced`, each with
 * a hash of them. A large gang's changes come in several rounds, of which the first has already read them all.
 * Call it before reading them: what changes in between is then folded again.
 */
export async function changedInputs(
  tx: Sql,
  subjects: readonly string[],
  forced: ReadonlySet<string>,
): Promise<Map<string, string>> {
  const rows = await tx.query<{ subject: string; folded: string | null; present: string }>(INPUTS, [subjects]);
  const changed = rows.filter(({ subject, folded, present }) => folded !== present || forced.has(subject));
  return new Map(changed.map(({ subject, present }) => [subject, present]));
}
