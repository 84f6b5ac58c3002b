// As with blockers, a Pod's row holds the main cause of its whole wait, and the few that a window or the passing of
// time can change are worked out by the domain's functions. Every condition here is on `pods p`.
import type { OneOrMore } from '../domain/collections.js';
import type { CauseKind } from '../domain/explanation/model.js';
import type { Window } from '../domain/responses.js';
import { mainCause } from '../domain/wait/main-cause.js';
import { type CauseCount, type CauseIdentity, causeKey } from '../domain/wait/model.js';
import { checkedWindow } from '../domain/window.js';
import type { Select } from '../db/select.js';
import type { Sql } from '../db/sql.js';
import { podOf, type PodRow } from '../projections/rows.js';
import type { Scope } from './coverage.js';
import { amended, cutBy, hasSpanWith, POD_COUNTS, type PodValue, spansForWindow, STILL_WAITING } from './waits.js';

const MAX_CAUSES = 20;

export const HAS_CAUSES = `p.summary ? 'causes'`;

/** Which of its causes is the main one, or whether it has one yet, depends on how long it has waited by now. */
const UNDECIDED = `p.outcome = 'Pending' AND (p.summary -> 'causes' -> 1 IS NOT NULL OR NOT p.summary ? 'cause')`;

/** The main cause within the window. `pods` holds only Pods whose wait touches the window. */
export async function causeWithin(sql: Sql, scope: Scope, pods: Select<PodRow>, asked: Window): Promise<PodValue> {
  const window = checkedWindow(asked);
  const qb = pods.clone().andWhere(HAS_CAUSES);
  const rows = await qb.andWhere(`${cutBy(qb, window)} OR (${UNDECIDED})`).rows();
  const spans = await spansForWindow(sql, rows, window);
  const amendments = new Map<string, CauseIdentity | null>();
  for (const row of rows) {
    const pod = { ...podOf(row), ...spans.get(row.subject) };
    const main = mainCause(pod, window, scope.nowOf(pod.cluster) ?? pod.createdAt);
    if ((main && causeKey(main)) === (pod.cause && causeKey(pod.cause))) continue;
    amendments.set(row.subject, main && { kind: main.kind, resource: main.resource, key: main.key, claim: main.claim });
  }
  return amended('cause', amendments);
}

/** Narrows `pods`, whose waits must touch the window, to those whose main cause within it is of one of these kinds. */
export async function keepCausedBy(
  sql: Sql,
  scope: Scope,
  pods: Select<PodRow>,
  kinds: OneOrMore<CauseKind> | undefined,
  window: Window,
): Promise<void> {
  if (kinds === undefined) return;
  pods.andWhere(hasSpanWith(pods, 'causes', 'kind', kinds));
  const cause = await causeWithin(sql, scope, pods, window);
  pods.equals(`${cause(pods)} ->> 'kind'`, kinds);
}

/** The condition that a jsonb cause says more than the blocker does. It is never null. */
export const tells = (cause: string): string => `coalesce(${cause} ->> 'kind', 'Other') <> 'Other'`;

/** A `CauseIdentity` from a jsonb span, or null. */
export const identityOf = (span: string): string =>
  `(${span} - '{message,node,at,from,to,regrouped,inferred}'::text[])`;

export const causeColumns = (cause: string): string =>
  `${cause} ->> 'kind' AS kind, ${cause} ->> 'resource' AS resource, ${cause} ->> 'key' AS cause_key,
   ${cause} ->> 'claim' AS claim, ${STILL_WAITING} AS waiting`;

/** What `causeColumns` are grouped by. The Pods of a StatefulSet have a claim each, and count together. */
export const CAUSE_GROUP = 'kind, resource, cause_key';

/** The fields of a `CauseCount`. */
export const CAUSE_COUNTS = `kind, resource, cause_key AS "key",
  CASE WHEN count(claim) = count(*) AND min(claim) = max(claim) THEN min(claim) END AS claim, ${POD_COUNTS}`;

/** The commonest first. */
export function countCauses(pods: Select<PodRow>, cause: PodValue): Promise<CauseCount[]> {
  const qb = pods.clone().andWhere(HAS_CAUSES);
  return qb.rows<CauseCount>(
    `SELECT ${CAUSE_COUNTS} FROM (SELECT ${causeColumns(cause(qb))} FROM pods p WHERE ${qb.whereSql}) pod
     WHERE kind IS NOT NULL GROUP BY ${CAUSE_GROUP} ORDER BY pods DESC, ${CAUSE_GROUP} LIMIT ${MAX_CAUSES}`,
  );
}
