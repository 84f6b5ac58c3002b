// The table `notices` holds copies of findings, for alerts. They must not outlast what they were taken from.
import type { Sql } from '../db/sql.js';
import type { Instant } from '../domain/time.js';

const ERASED = 'Its text was removed by an erasure.';

/** Call it once the findings have followed the prune. */
export async function pruneNotices(sql: Sql, clusters: readonly string[], before: Instant): Promise<void> {
  await sql.query(
    `DELETE FROM notices n WHERE finding ->> 'cluster' = ANY($1) AND (finding ->> 'at')::timestamptz < $2
       AND NOT EXISTS (SELECT FROM findings f WHERE f.id = n.finding_id)`,
    [clusters, before],
  );
}

/** For the erasure's own transaction: a running projector may announce a withdrawal before `rewordNotices` has run. */
export async function blankNotices(tx: Sql, observation: string, findings: readonly string[]): Promise<void> {
  await tx.query(
    `UPDATE notices SET finding = finding || jsonb_build_object('message', $3::text)
     WHERE finding -> 'observations' ? $1 OR finding_id = ANY($2::uuid[])`,
    [observation, findings, ERASED],
  );
}

/** Call it once the findings have followed the erasure. Any copy that could have quoted the body takes today's words. */
export async function rewordNotices(sql: Sql, cluster: string, namespace: string | null): Promise<void> {
  await sql.query(
    `UPDATE notices n SET finding = finding || jsonb_build_object('message',
       coalesce((SELECT message FROM findings f WHERE f.id = n.finding_id), $3))
     WHERE finding ->> 'cluster' = $1 AND coalesce(finding ->> 'namespace' = $2, true)`,
    [cluster, namespace, ERASED],
  );
}
