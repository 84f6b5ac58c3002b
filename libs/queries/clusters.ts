import type { Sql } from '../db/sql.js';
import type { ClusterList } from '../domain/responses.js';
import { scopeOf } from './coverage.js';
import { defineQuery } from './query.js';

/** It hops through the index from one namespace to the next, instead of reading every Pod. */
const USED = `
  WITH RECURSIVE used(name) AS (
    SELECT min(namespace) FROM pods
    UNION ALL SELECT (SELECT min(namespace) FROM pods WHERE namespace > used.name) FROM used WHERE used.name IS NOT NULL)
  SELECT name FROM used WHERE (SELECT true FROM pods WHERE namespace = used.name AND cluster = $1 LIMIT 1)
  UNION SELECT name FROM namespaces WHERE cluster = $1
  UNION SELECT namespace FROM entries WHERE kind = 'CreateRefused' AND cluster = $1`;

/** A deleted namespace has no RoleBindings. It is known to be gone if the watch saw the newest of its name go. */
const NAMESPACES = `
  SELECT name FROM (${USED}) used WHERE NOT coalesce((
    SELECT gone FROM object_records WHERE cluster = $1 AND type = 'namespace' AND namespace = '' AND name = used.name COLLATE "default"
    ORDER BY born DESC NULLS LAST, rv DESC, gone DESC LIMIT 1), false)
  ORDER BY name`;

/** The namespaces on record that may still exist, for working out a caller's grants. */
export async function namespacesOf(sql: Sql, cluster: string): Promise<string[]> {
  return (await sql.query<{ name: string }>(NAMESPACES, [cluster])).map(({ name }) => name);
}

export const clustersQuery = defineQuery({
  name: 'clusters',
  path: '/clusters',
  summary: 'The clusters on record',
  rows: 'items',
  parameters: {},
  async handler({ sql, access }, { cluster }): Promise<ClusterList> {
    const { clusters } = await scopeOf(sql, access);
    return { items: clusters.filter(({ name }) => name === (cluster ?? name)), nextCursor: null };
  },
});
