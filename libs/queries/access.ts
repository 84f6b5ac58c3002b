import type { OneOrMore } from '../domain/collections.js';
import type { Access, ClusterQuery } from '../domain/responses.js';
import { concealed } from '../domain/coverage/concealing.js';
import { PodtrailError } from '../domain/errors.js';
import type { Sql } from '../db/sql.js';
import type { Select } from '../db/select.js';
import type { Entity } from '../db/entity.js';

/** SQL expressions for a row. Qualify each with its table, since they are used inside a subquery. */
export interface Ownership {
  cluster: string;
  /** A row where this is null is only for those who may see the whole cluster. */
  namespace: string;
  /** When the Pod, group or owner that the row is about was created. */
  bornAt: string;
}

export function podOwnership(alias: string): Ownership {
  return { cluster: `${alias}.cluster`, namespace: `${alias}.namespace`, bornAt: `${alias}.created_at` };
}

/** For an entry that has no Pod. */
export const REFUSAL_OWNERSHIP: Ownership = { ...podOwnership('e'), bornAt: 'e.at' };

export function findingOwnership(alias: string): Ownership {
  const bornAt = `coalesce(${alias}.born_at, ${alias}.at)`;
  return { cluster: `${alias}.cluster`, namespace: `${alias}.namespace`, bornAt };
}

/** The namespaces of a cluster that a caller may see. */
export function grantedNamespaces(access: Access, cluster: string): 'all' | string[] {
  if (access === 'all') return 'all';
  const grants = access.filter((grant) => grant.cluster === cluster);
  if (grants.some((grant) => grant.namespace === undefined)) return 'all';
  return [...new Set(grants.flatMap((grant) => grant.namespace ?? []))];
}

/** Those of the clusters of which a caller may see everything. */
export function wholeClusters(access: Access, clusters: readonly string[]): string[] {
  return clusters.filter((cluster) => grantedNamespaces(access, cluster) === 'all');
}

/** Any grant in a cluster shows its name, its coverage and its nodes' own state. */
export function seesCluster(access: Access, cluster: string): boolean {
  return access === 'all' || access.some((grant) => grant.cluster === cluster);
}

/** The cluster that an auditor or an admin is about. One whose role holds in a single cluster may name no other. */
export function clusterWithin(access: Access, named: string | undefined): string | undefined {
  if (access === 'all') return named;
  const own = access[0]?.cluster;
  if (own !== undefined && (named ?? own) === own) return own;
  throw new PodtrailError(
    'FORBIDDEN',
    `Your role holds only in the cluster "${own}". For others, ask to join the server's auditor or admin group.`,
  );
}

/** An answer, less the names of preemptors in namespaces that the caller may not read. Else the same object. */
export function shownTo<Answer>(access: Access, answer: Answer, cluster?: string): Answer {
  if (access === 'all' || access.every(({ namespace }) => namespace === undefined)) return answer;
  const seen = [...new Set(access.map((grant) => grant.cluster))];
  const mayRead = (within: string | undefined, namespace: string | undefined): boolean =>
    (within === undefined ? seen : [within]).every((name) => {
      const granted = grantedNamespaces(access, name);
      return granted === 'all' || (namespace !== undefined && granted.includes(namespace));
    });
  return concealed(answer, mayRead, cluster);
}

/**
 * The one condition that decides who sees a row. A namespace that was made anew under an old name does not inherit the
 * old one's history.
 */
export function visible(qb: Select, access: Access, row: Ownership): string {
  if (access === 'all') return 'true';
  const alternatives = [...new Set(access.map((grant) => grant.cluster))].map((cluster) => {
    const name = qb.bind(cluster);
    const namespaces = grantedNamespaces(access, cluster);
    if (namespaces === 'all') return `${row.cluster} = ${name}`;
    return `${row.cluster} = ${name} AND ${qb.isAny(row.namespace, namespaces)} AND ${row.bornAt} >= coalesce(
      (SELECT newest.created_at FROM namespaces newest
       WHERE newest.cluster = ${name} AND newest.name = ${row.namespace} COLLATE "default"), '-infinity')`;
  });
  return `(${alternatives.join(' OR ') || 'false'})`;
}

export type Place = ClusterQuery & { namespace?: OneOrMore<string> };

/** A builder on the rows that the caller may see, in the cluster and the namespaces that are asked for, if any. */
export function selectVisible<Row>(
  sql: Sql,
  access: Access,
  [from, alias, ownership = podOwnership(alias)]: [Entity | string, string, Ownership?],
  place: Place = {},
): Select<Row> {
  const qb = sql.select<Row>(from, alias);
  return qb.andWhere(visible(qb, access, ownership)).filterBy(place, 'cluster', 'namespace');
}
