import { isDeepStrictEqual } from 'node:util';
import { EVERY_CLUSTER } from '../domain/finding.js';
import { type GivenLimits, type LimitsAt, limitsUnder, type LimitTerm, limitTerms } from '../domain/limit-terms.js';
import type { Setting } from '../domain/observation.js';
import type { Instant } from '../domain/time.js';
import type { Sql } from '../db/sql.js';
import { clustersUnder } from './settings.js';

const bearsOnLimits = ({ name }: Setting): boolean => name === 'limits' || name === 'recording';

/** The table `settings` has the latest of each name. Of these the earlier ones count too, so each time is a name. */
export const datedCopies = (settings: readonly Setting[]): Setting[] =>
  settings.filter(bearsOnLimits).map((setting) => ({ ...setting, name: `${setting.name}/${setting.at}` }));

const GIVEN = `
  SELECT cluster, at, value, (SELECT min(at) FROM settings WHERE cluster = $1 AND name LIKE 'recording/%') AS "watchedFrom"
  FROM settings WHERE cluster IN ($1, '${EVERY_CLUSTER}') AND name LIKE 'limits/%'`;

async function termsOf(sql: Sql, cluster: string): Promise<LimitTerm[]> {
  const given = await sql.query<GivenLimits & { watchedFrom: Instant | null }>(GIVEN, [cluster]);
  return limitTerms(given, given[0]?.watchedFrom ?? null);
}

export async function limitsOf(sql: Sql, cluster: string): Promise<LimitsAt> {
  return limitsUnder(await termsOf(sql, cluster));
}

/** Gives the clusters whose limits are changed by storing these settings. A restart with the same flags changes none. */
export async function limitsChangedBy(
  tx: Sql,
  settings: readonly Setting[],
  store: () => Promise<void>,
): Promise<string[]> {
  const named = new Set(settings.filter(bearsOnLimits).map(({ cluster }) => cluster));
  const before = new Map<string, LimitTerm[]>();
  for (const cluster of await clustersUnder(tx, [...named])) before.set(cluster, await termsOf(tx, cluster));
  await store();
  const changed: string[] = [];
  for (const [cluster, terms] of before)
    if (!isDeepStrictEqual(terms, await termsOf(tx, cluster))) changed.push(cluster);
  return changed;
}
