import type { OneOrMore } from '../domain/collections.js';
import type { Access, ClusterQuery, Window } from '../domain/responses.js';
import type { Coverage } from '../domain/coverage/model.js';
import { NODE_WRITES, POD_WRITES, type Unaudited, withUnaudited } from '../domain/unaudited.js';
import { checkedWindow } from '../domain/window.js';
import { Entries } from '../db/entities.js';
import { isOneOf, type Sql } from '../db/sql.js';
import { podOwnership, visible, wholeClusters } from './access.js';
import type { Scope } from './coverage.js';

export interface AuditAsk extends ClusterQuery, Window {
  namespace?: OneOrMore<string>;
  node?: OneOrMore<string>;
  podUid?: OneOrMore<string>;
  /** Of entries. */
  only?: OneOrMore<string>;
  /** It is about who made and deleted Pods too, and not only who bound them. */
  ofLives?: boolean;
  /** It is about what users did to nodes too. */
  ofNodes?: boolean;
  /** It is about nodes alone. */
  withoutPods?: boolean;
  /** It is about whether each binder was a scheduler too. */
  ofBinders?: boolean;
}

/** A Pod that only Events tell of was made at no known time, so nothing shows that the log should have it. */
const LIVES = `${isOneOf('e.kind', POD_WRITES)} AND (e.kind = 'Bound' OR e.detail -> 'inferred' IS NULL)`;
const UNKNOWN_BINDER = `e.kind = 'Bound' AND e.detail ->> 'via' = 'unknown' AND e.detail -> 'actor' ->> 'user' IS NOT NULL`;
const NODE_EDITS = isOneOf(`e.entry ->> 'kind'`, NODE_WRITES);

/** That deliveries kept coming does not show that they held everything. A write without a user shows that they did not. */
export async function checkAudited(
  sql: Sql,
  access: Access,
  scope: Scope,
  ask: AuditAsk,
  coverage: Coverage,
): Promise<Coverage> {
  if (coverage.gaps.some(({ resource }) => resource === 'audit')) return coverage;
  // Without its entry, a write has only the cluster's time, which is cut to the second.
  const since = ask.since && `${checkedWindow(ask).since?.slice(0, 19)}Z`;
  const qb = sql.select(Entries, 'e').andWhere('e.cluster = c.name AND e.at >= c.since');
  qb.within('e.at', { since }).within('e.at', { until: ask.until ?? coverage.asOf ?? undefined });
  const writes = qb
    .clone()
    .filterBy(ask, 'namespace', 'node')
    .equals('p.uid', ask.podUid)
    .equals('e.kind', ask.only)
    .andWhere(ask.withoutPods ? 'false' : ask.ofLives ? LIVES : `e.kind = 'Bound'`);
  const whole = ask.ofNodes ? wholeClusters(access, scope.names) : [];
  const edits = qb.clone().equals('e.name', ask.node).equals(`e.entry ->> 'kind'`, ask.only);
  const ofPods = `FROM entries e JOIN pods p ON p.subject = e.subject
    WHERE ${writes.whereSql} AND ${visible(qb, access, podOwnership('p'))}`;
  const rows = await qb.rows<Unaudited>(
    `SELECT c.name AS cluster, w.reason, min(w.at) AS first, max(w.at) AS last FROM clusters c, LATERAL (
       SELECT e.at, 'NotAudited' AS reason ${ofPods} AND e.detail -> 'actor' ->> 'user' IS NULL
       UNION ALL SELECT e.at, 'UnknownBinder' ${ofPods} AND ${ask.ofBinders ? UNKNOWN_BINDER : 'false'}
       UNION ALL SELECT e.at, 'NotAudited' FROM node_entries e
       WHERE c.name = ANY(${qb.bind(whole, 'text[]')}) AND ${NODE_EDITS} AND e.entry -> 'actor' ->> 'user' IS NULL
         AND ${edits.whereSql}) w
     WHERE c.name = ANY(${qb.bind(scope.names, 'text[]')}) GROUP BY c.name, w.reason`,
  );
  return withUnaudited(coverage, rows, ask.until);
}
