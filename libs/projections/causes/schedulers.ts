import type { Diagnoses } from '../../domain/wait/cause-spans.js';
import type { Sql } from '../../db/sql.js';
import type { Changes } from '../async/projection.js';

/** The second condition is that of the index `pods_by_scheduler`. */
const ITS_PODS = `cluster = $1 AND scheduler <> 'default-scheduler' AND scheduler = $2`;

/** Any bind may have been its work, whoever seems to have made it, unless the Pod came with its node. */
const ACTED = `
  SELECT FROM pods WHERE ${ITS_PODS} AND ((summary -> 'failedAttempts')::integer > 0 OR summary ? 'nomination'
    OR (outcome = 'Bound' AND summary ->> 'via' IS DISTINCT FROM 'nodeName')) LIMIT 1`;

/** Whether a scheduler tried, nominated or bound any Pod on record. */
export async function schedulerActs(sql: Sql, cluster: string, scheduler: string): Promise<boolean> {
  return (await sql.query(ACTED, [cluster, scheduler])).length > 0;
}

const UNMARKED = `SELECT subject FROM pods WHERE ${ITS_PODS} AND NOT coalesce(context ? 'unclaimed', false)`;
const MARKED = `SELECT subject FROM pods WHERE ${ITS_PODS} AND context ? 'unclaimed'`;

/** `unclaimed` for every Pod for which that has changed, by subject. */
export async function unclaimedOf(tx: Sql, { pods }: Changes): Promise<Map<string, Diagnoses>> {
  const updates = new Map<string, Diagnoses>();
  const named = new Map(
    pods.flatMap(({ cluster, scheduler }) =>
      scheduler ? [[`${cluster} ${scheduler}`, [cluster, scheduler] as const] as const] : [],
    ),
  );
  for (const [cluster, scheduler] of named.values()) {
    const acts = await schedulerActs(tx, cluster, scheduler);
    for (const { subject } of await tx.query<{ subject: string }>(acts ? MARKED : UNMARKED, [cluster, scheduler]))
      updates.set(subject, { unclaimed: acts ? undefined : true });
  }
  return updates;
}
