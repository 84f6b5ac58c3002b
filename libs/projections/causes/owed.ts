// Which replays are owed. A mark is a flag on a row, so however often a stretch is revised before the replays get
// their turn, each is done once.
import { UNDATED } from '../../domain/coverage/model.js';
import { CLOSE_SECONDS } from '../../domain/state/moment.js';
import { CLOSE_VERSIONS } from '../../domain/state/turnovers.js';
import { condensed, type Revision } from '../../domain/state/revision.js';
import type { Sql } from '../../db/sql.js';
import type { PodChange } from '../async/projection.js';
import { STRETCH_SECONDS } from './replays.js';

const PODS_A_ROUND = 2000;
/** Each costs a reading of the whole cluster. */
const STRETCHES_A_ROUND = 20;

const CLOSE = `interval '${CLOSE_SECONDS} seconds'`;

const MARK = `
  UPDATE diagnoses SET stale = true, digest = NULL
  WHERE cluster = $1 AND NOT stale AND (reads_claims OR NOT $6::boolean)
    AND (last_at >= $2::timestamptz - ${CLOSE} OR rv >= $4::numeric - ${CLOSE_VERSIONS})
    AND ($3::timestamptz IS NULL OR first_at <= $3::timestamptz + ${CLOSE} OR rv <= $5::numeric + ${CLOSE_VERSIONS})`;

export async function oweRevised(tx: Sql, revisions: readonly Revision[]): Promise<void> {
  for (const { cluster, from, to, fromRv = null, toRv = null, ofClaims = false } of condensed(revisions))
    await tx.query(MARK, [cluster, from, to, fromRv, toRv, ofClaims]);
}

/** Dated at their creation, near their first attempts: Pods that wait until today may have begun weeks apart. */
const MARK_PODS = `
  INSERT INTO diagnoses (subject, entry, cluster, first_at, last_at, stale)
  SELECT subject, '${'0'.repeat(32)}', changed.cluster, at, at, true
  FROM unnest($1::uuid[], $2::text[]) AS changed (subject, cluster) LEFT JOIN pods p USING (subject),
    coalesce(p.created_at, '${UNDATED}') AS at
  ON CONFLICT DO NOTHING`;

export async function owePods(tx: Sql, pods: readonly PodChange[]): Promise<void> {
  if (pods.length > 0) await tx.query(MARK_PODS, [pods.map(({ key }) => key), pods.map(({ cluster }) => cluster)]);
}

export async function isAnyOwed(sql: Sql): Promise<boolean> {
  return (await sql.query('SELECT FROM diagnoses WHERE stale LIMIT 1')).length > 0;
}

export async function countOwed(sql: Sql): Promise<number> {
  return (await sql.query<{ owed: number }>('SELECT count(*) AS owed FROM diagnoses WHERE stale'))[0]!.owed;
}

const TAKE = `
  WITH next AS (
    SELECT subject, dense_rank() OVER (ORDER BY cluster, floor(date_part('epoch', first_at) / ${STRETCH_SECONDS})) AS stretch
    FROM (SELECT * FROM diagnoses WHERE stale ORDER BY cluster, first_at LIMIT ${PODS_A_ROUND}) earliest),
  taken AS (
    DELETE FROM diagnoses WHERE stale AND subject = ANY(ARRAY(SELECT subject FROM next WHERE stretch <= ${STRETCHES_A_ROUND}))
    RETURNING subject, cluster)
  SELECT DISTINCT subject AS key, cluster FROM taken`;

/** Some Pods whose replays lie close together. Their stale rows go, so those that are left of them can be trusted. */
export async function takeOwed(tx: Sql): Promise<PodChange[]> {
  const rows = await tx.query<Pick<PodChange, 'key' | 'cluster'>>(TAKE);
  return rows.map((row) => ({ ...row, uid: '', kinds: [], failed: true }));
}
