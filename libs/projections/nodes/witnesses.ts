import type { Undated } from '../../domain/node/fold.js';
import { lastWriteIn } from '../../domain/node/lives.js';
import { ofType } from '../../domain/node/steps.js';
import type { Recorded } from '../../domain/observation.js';
import { subjectKey, subjectOf } from '../../domain/subject.js';
import { earlier, later, type Instant } from '../../domain/time.js';
import { fieldsOf, insertRows } from '../../db/bulk.js';
import type { Sql } from '../../db/sql.js';

// A saved watch gives no time for a removal. Pods and Nodes nearly always share one etcd, so whatever has a lower
// version was written earlier, and shows how late the removal must have been.

/** The time of a bind that nobody saw happen may be a kubelet's, and an audited act may bear the version before it. */
const WRITES = `(
  SELECT cluster, subject, rv, at FROM entries
  WHERE kind IN ('Created', 'Bound', 'Terminating') AND rv > 0 AND time_source <> 'estimated' AND detail -> 'inferred' IS NULL
    AND (kind <> 'Bound' OR detail ->> 'nomination' <> 'unknown') AND (kind = 'Created' OR detail -> 'actor' ->> 'user' IS NULL)
  UNION ALL SELECT cluster, subject, rv, at FROM node_writes)`;

/** One pass in the order of versions serves every node. Whatever the versions, a scheduler binds only to a node that exists. */
const LAST_WITNESSES = `
  WITH v AS (
    SELECT * FROM jsonb_to_recordset($2::text::jsonb) AS v(name text, key text, rv numeric, removed boolean,
      after timestamptz, before timestamptz)),
  ordered AS (
    SELECT name, key, after, max(mark) OVER (ORDER BY rv, name IS NULL ROWS UNBOUNDED PRECEDING) AS mark FROM (
      SELECT name, key, after, rv, NULL::text[] AS mark FROM v
      UNION ALL SELECT NULL, NULL, NULL, rv, ARRAY[to_char(at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'), subject::text] COLLATE "C"
      FROM ${WRITES} w WHERE cluster = $1 AND at >= $3::timestamptz AND rv < (SELECT max(rv) FROM v)) mixed)
  SELECT DISTINCT ON (name, key) name, key, at, subject FROM (
    SELECT name, key, after, mark[1]::timestamptz AS at, mark[2]::uuid AS subject FROM ordered WHERE name IS NOT NULL
    UNION ALL SELECT v.name, v.key, v.after, e.at, e.subject FROM v
    JOIN entries e ON v.removed AND e.node = v.name AND e.cluster = $1 AND e.kind = 'Bound' AND e.time_source <> 'estimated'
      AND e.detail ->> 'via' IN ('scheduler', 'unknown') AND e.at < coalesce(v.before, 'infinity')) found
  WHERE at >= after ORDER BY name, key, at DESC, subject DESC`;

/** An estimate lies a microsecond after its witness. */
const DATED_BY = `
  WITH changed AS MATERIALIZED (SELECT rv, at FROM ${WRITES} w WHERE subject = ANY($2::uuid[]))
  SELECT n.name FROM nodes n WHERE n.cluster = $1 AND n.witnesses IS NOT NULL AND (
    n.witnesses::uuid[] && $2::uuid[] OR n.name IN (SELECT node FROM pods WHERE subject = ANY($2::uuid[])) OR EXISTS (
      SELECT FROM node_states s JOIN changed ON changed.rv < s.rv AND changed.at >= s.at - interval '1 microsecond'
      WHERE s.cluster = n.cluster AND s.name = n.name AND s.estimated))`;

interface Write {
  subject: string;
  rv: string;
  cluster: string;
  at: Instant;
}

const COLUMNS = fieldsOf<Write>({ subject: 'uuid', rv: 'numeric', cluster: 'text', at: 'timestamptz' });

/** Notes the times in these records. `anew` has the keys of the nodes of which they are all that there is. */
export async function noteWrites(tx: Sql, records: readonly Recorded[], anew: readonly string[] = []): Promise<void> {
  if (anew.length > 0) await tx.query('DELETE FROM node_writes WHERE subject = ANY($1::uuid[])', [anew]);
  const writes = new Map<string, Write>();
  for (const { observation, seen } of ofType(records, 'node')) {
    const { cluster, rv } = observation;
    if (seen.via !== 'file' || rv === '0') continue;
    const subject = subjectKey(subjectOf(observation));
    const at = later(lastWriteIn(observation), writes.get(subject + rv)?.at ?? '');
    writes.set(subject + rv, { subject, rv, cluster, at });
  }
  const latest = 'ON CONFLICT (subject, rv) DO UPDATE SET at = greatest(node_writes.at, excluded.at)';
  await insertRows(tx, 'node_writes', COLUMNS, [...writes.values()], latest);
}

export interface Witness {
  /** Of the node that it dates. */
  name: string;
  key: string;
  at: Instant;
  /** The key of the Pod or node that was written then. */
  subject: string;
}

export async function lastWitnesses(
  tx: Sql,
  cluster: string,
  versions: readonly (Undated & { name: string })[],
): Promise<Witness[]> {
  if (versions.length === 0) return [];
  const since = versions.map(({ after }) => after).reduce(earlier);
  return tx.query<Witness>(LAST_WITNESSES, [cluster, JSON.stringify(versions), since]);
}

/** The names of the nodes whose undated versions these Pods and nodes date, or may. */
export async function namesDatedBy(tx: Sql, cluster: string, keys: readonly string[]): Promise<string[]> {
  if (keys.length === 0) return [];
  return (await tx.query<{ name: string }>(DATED_BY, [cluster, keys])).map(({ name }) => name);
}

const NEXT_WRITE = `SELECT rv FROM ${WRITES} w WHERE cluster = $1 AND at > $2 AND at < $2::timestamptz + interval '1 hour' ORDER BY at, rv LIMIT 1`;

/** The version of a write that came soon after an instant, if one is on record. */
export async function versionAfter(sql: Sql, cluster: string, at: Instant): Promise<string | undefined> {
  return (await sql.query<{ rv: string }>(NEXT_WRITE, [cluster, at]))[0]?.rv;
}
