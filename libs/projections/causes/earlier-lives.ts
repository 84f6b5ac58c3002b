// A namespace that is made anew may have other owners. If the removal of one of its earlier Pods was not seen, that Pod
// still seems to hold its node, and a stored cause must not name it to them.
import type { Attempt } from '../../domain/state/model.js';
import type { Sql } from '../../db/sql.js';

const LINGERING = `
  SELECT asked.place FROM unnest($2::text[], $3::timestamptz[], $4::timestamptz[]) WITH ORDINALITY AS asked (namespace, created, at, place)
  WHERE EXISTS (
    SELECT FROM pods p WHERE p.cluster = $1 AND p.namespace = asked.namespace AND p.node IS NOT NULL
      AND coalesce(p.ended_at, 'infinity') >= asked.at AND p.created_at < (
        SELECT max(born) FROM object_records
        WHERE cluster = $1 AND type = 'namespace' AND name = asked.namespace AND born <= asked.created))`;

/** Those of the attempts at which a Pod from an earlier life of the namespace seemed to be there. */
export async function besideEarlierLives(sql: Sql, cluster: string, attempts: readonly Attempt[]): Promise<Attempt[]> {
  if (attempts.length === 0) return [];
  const rows = await sql.query<{ place: number }>(LINGERING, [
    cluster,
    attempts.map(({ candidate }) => candidate.namespace),
    attempts.map(({ candidate }) => candidate.created),
    attempts.map(({ moment }) => moment.at),
  ]);
  return rows.map(({ place }) => attempts[place - 1]!);
}
