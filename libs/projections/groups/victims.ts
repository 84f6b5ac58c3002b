// Tells the Pods that Kueue or Volcano took away by whom and why, since their own records do not say.
import { fieldsOf } from '../../db/bulk.js';
import type { Sql } from '../../db/sql.js';
import { groupBy } from '../../domain/collections.js';
import type { QueueEviction } from '../../domain/pod/model.js';
import { type Nominee, NOMINEE_REACH_SECONDS, preemptorAmong } from '../../domain/related/nominees.js';
import type { Instant } from '../../domain/time.js';
import type { PodChange } from '../async/projection.js';
import { DerivedTable } from '../derived-table.js';
import type { StoredContext } from '../inline/known-pods.js';

interface EvictionRow {
  subject: string;
  pod: string;
  eviction: QueueEviction;
}

export const EVICTIONS = new DerivedTable<EvictionRow, Pick<EvictionRow, 'pod'>>(
  'group_evictions',
  ['subject', 'pod'],
  fieldsOf({ subject: 'uuid', pod: 'uuid', eviction: 'jsonb' }),
);

/** `eviction` for each of these Pods, by subject. */
export async function evictionsOf(tx: Sql, pods: readonly string[]): Promise<Map<string, StoredContext>> {
  if (pods.length === 0) return new Map();
  const rows = await tx.query<EvictionRow>(
    'SELECT pod, eviction FROM group_evictions WHERE pod = ANY($1::uuid[]) ORDER BY subject',
    [pods],
  );
  const found = new Map(rows.map(({ pod, eviction }) => [pod, eviction]));
  return new Map(pods.map((pod) => [pod, { eviction: found.get(pod) }]));
}

const ofVolcano = (pod: string): string => `${pod}.summary -> 'groups' @> '[{"system": "volcano"}]'`;

const NEARBY = `n.kind = 'Nominated' AND v.kind = 'Preempted' AND n.node = v.node AND n.cluster = v.cluster AND n.subject <> v.subject
  AND n.at BETWEEN v.at - interval '${NOMINEE_REACH_SECONDS} seconds' AND v.at + interval '${NOMINEE_REACH_SECONDS} seconds'`;

const VICTIMS = `
  SELECT subject FROM pods p WHERE ${ofVolcano('p')} AND subject IN (
    SELECT unnest($1::uuid[])
    UNION SELECT v.subject FROM entries n JOIN entries v ON ${NEARBY} WHERE n.subject = ANY($2::uuid[])
    UNION SELECT subject FROM entries WHERE kind = 'Preempted' AND detail ->> 'preemptorUid' = ANY($3::text[]))`;

const NOMINEES = `
  SELECT v.subject, v.at AS "preemptedAt", p.uid, p.namespace || (p.summary ->> 'groups') AS "group", n.at
  FROM entries v JOIN entries n ON ${NEARBY} JOIN pods p ON p.subject = n.subject
  WHERE v.subject = ANY($1::uuid[]) AND ${ofVolcano('p')} ORDER BY v.ordinal`;

/** `preemptedFor` for each of Volcano's Pods for which that may have changed, by subject. */
export async function preemptorsOf(tx: Sql, pods: readonly PodChange[]): Promise<Map<string, StoredContext>> {
  const victims = pods.filter(({ victim, affiliated }) => victim && affiliated).map(({ key }) => key);
  const nominees = pods.filter(
    ({ kinds, nominated, scheduler }) => kinds.includes('Nominated') && (scheduler || !nominated),
  );
  if (victims.length + nominees.length === 0) return new Map();
  const params = [victims, nominees.map(({ key }) => key), nominees.map(({ uid }) => uid)];
  const subjects = (await tx.query<{ subject: string }>(VICTIMS, params)).map(({ subject }) => subject);
  if (subjects.length === 0) return new Map();
  const rows = await tx.query<Nominee & { subject: string; preemptedAt: Instant }>(NOMINEES, [subjects]);
  const near = groupBy(rows, ({ subject }) => subject);
  return new Map(
    subjects.map((subject) => {
      const own = near.get(subject);
      return [subject, { preemptedFor: own && preemptorAmong(own, own[0]!.preemptedAt) }];
    }),
  );
}
