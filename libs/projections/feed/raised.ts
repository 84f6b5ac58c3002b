import type { Finding } from '../../domain/finding.js';
import type { Instant } from '../../domain/time.js';
import type { Sql } from '../../db/sql.js';

/** Of a row of `findings`. */
export const raisedAtOf = (alias: string): string =>
  `(SELECT raised_at FROM feed_items WHERE type = 'finding' AND key = ${alias}.id)`;

const RAISE = `
  INSERT INTO feed_items (type, key, cluster, position, raised_at)
  SELECT 'finding', id, cluster, (SELECT feed_size + 1 FROM head), now() FROM findings
  WHERE id = ANY($1::uuid[]) ORDER BY id ON CONFLICT DO NOTHING`;

/** A replica cannot write, and a snapshot fails if the projector gets there first. An upgraded finding has its row. */
const MAY_RAISE = `
  SELECT FROM unnest($1::uuid[]) AS f (id)
  WHERE current_setting('transaction_read_only') = 'off' AND current_setting('transaction_isolation') = 'read committed'
    AND NOT EXISTS (SELECT FROM feed_items WHERE type = 'finding' AND key = f.id) LIMIT 1`;

/** A query can show a finding a moment before the feed has it. That raises it, so every answer has the same time. */
export async function raised(sql: Sql, findings: Finding[]): Promise<Finding[]> {
  const ids = findings.filter(({ raisedAt }) => raisedAt === null).map(({ id }) => id);
  if (ids.length === 0) return findings;
  if ((await sql.query(MAY_RAISE, [ids])).length > 0) await sql.query(RAISE, [ids]);
  const rows = await sql.query<{ id: string; at: Instant | null }>(
    `SELECT id, ${raisedAtOf('f')} AS at FROM unnest($1::uuid[]) AS f (id)`,
    [ids],
  );
  const times = new Map(rows.map(({ id, at }) => [id, at]));
  return findings.map((finding) => ({ ...finding, raisedAt: finding.raisedAt ?? times.get(finding.id) ?? null }));
}
