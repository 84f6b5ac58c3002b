// Which quota a waiting gang was refused, and which a bound one took.
import type { Sql } from '../../db/sql.js';
import { groupBy } from '../../domain/collections.js';
import { type Refusal, refusalIn } from '../../domain/gang/refusals.js';
import type { Claim } from '../../domain/group/rivalry.js';
import type { Instant } from '../../domain/time.js';
import { observationsById } from '../../eventstore/observations.js';

/** An Event that recurs lies where it first occurred, which may be in an earlier generation. */
const MESSAGES = `
  SELECT group_id AS id, at, entry ->> 'message' AS message FROM group_entries
  WHERE group_id = ANY($1::uuid[]) AND pod IS NULL AND entry ->> 'message' ~ 'quota|borrowing limit' ORDER BY at, place`;

/** Gives what a group's queue had last said of its quota at a time. */
export async function refusalsOf(
  sql: Sql,
  ids: readonly string[],
): Promise<(id: string, at: Instant) => Refusal | undefined> {
  const rows = await sql.query<{ id: string; at: Instant; message: string }>(MESSAGES, [ids]);
  const said = groupBy(
    rows.map((row) => ({ ...row, refusal: refusalIn(row.message) })).filter(({ refusal }) => refusal),
    ({ id }) => id,
  );
  return (id, at) => said.get(id)?.findLast((each) => each.at <= at)?.refusal;
}

const CLAIMS = `
  SELECT ARRAY(
      SELECT DISTINCT jsonb_object_keys(p.summary -> 'requests') FROM group_members m JOIN pods p ON p.subject = m.pod
      WHERE m.subject = g.subject AND m.group_id = g.id AND p.created_at <= coalesce(asked.at, 'infinity')) AS resources,
    (SELECT entry -> 'observations' ->> 0 FROM group_entries
      WHERE group_id = g.id AND at <= asked.at AND entry ->> 'admission' = 'Admitted' ORDER BY at DESC, place DESC LIMIT 1) AS admission
  FROM unnest($1::uuid[], $2::timestamptz[]) WITH ORDINALITY AS asked (id, at, place)
  JOIN groups g ON g.id = asked.id ORDER BY asked.place`;

/** What Kueue had reserved for each when it was bound. Else what its members ask for, in flavors that are not known. */
export async function claimsOf<Party extends { id: string; boundAt: Instant | null }>(
  sql: Sql,
  parties: readonly Party[],
): Promise<Map<Party, Claim[]>> {
  const rows = await sql.query<{ resources: string[]; admission: string | null }>(CLAIMS, [
    parties.map(({ id }) => id),
    parties.map(({ boundAt }) => boundAt),
  ]);
  const records = await observationsById(
    sql,
    rows.flatMap(({ admission }) => admission ?? []),
  );
  const reserved = new Map(
    records.map(({ id, observation }) => [id, observation.type === 'group' ? observation.reserved : undefined]),
  );
  return new Map(
    rows.map(({ resources, admission }, index) => [
      parties[index]!,
      reserved
        .get(admission ?? '')
        ?.flatMap(({ flavors = {} }) => Object.entries(flavors).map(([resource, flavor]) => ({ resource, flavor }))) ??
        resources.map((resource) => ({ resource, flavor: null })),
    ]),
  );
}
