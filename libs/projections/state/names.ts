import { groupBy } from '../../domain/collections.js';
import { compareText } from '../../domain/order.js';
import type { ClusterState, NodeInfo, PodRef } from '../../domain/replay/model.js';
import type { KnownTenant } from '../../domain/state/node-history.js';
import type { Sql } from '../../db/sql.js';
import type { Reach } from './reach.js';
import { type SingledOut, STEADY } from './read-tenants.js';

/** A state, and how it was read. */
export interface StoredState extends ClusterState {
  source: { cluster: string; reach: Reach; singled: SingledOut };
}

/** The Pods' own times only narrow the search. A removal that left no time may be dated before the end of its tenancy. */
const STEADY_ON_NODES = `
  SELECT p.uid, p.namespace, p.name, p.node, t.shape, coalesce(t.terminating_at < $2, false) AS terminating
  FROM pods p, LATERAL (SELECT * FROM tenancies WHERE subject = p.subject AND ${STEADY} OFFSET 0) t
  WHERE p.cluster = $1 AND p.node = ANY($9::text[]) AND p.created_at <= $3 AND coalesce(p.deleted_at, 'infinity') >= $2::timestamptz - interval '1 hour'`;

const BY_KEY = 'SELECT subject AS key, uid, namespace, name FROM pods WHERE subject = ANY($1::uuid[])';

const kindOf = (node: string, shape: string, terminating: boolean): string => `${node} ${shape} ${terminating}`;

const tenantsOf = ({ tenants, nominated }: NodeInfo): KnownTenant[] => [...tenants, ...nominated] as KnownTenant[];

/** Fills in `pod` for the tenants of some nodes, and for the Pods nominated to them. */
export async function nameTenants(sql: Sql, state: StoredState, nodeNames: Iterable<string>): Promise<void> {
  const wanted = new Set(nodeNames);
  const nodes = state.nodes.filter((node) => wanted.has(node.name) && tenantsOf(node).some(({ pod }) => !pod));
  if (nodes.length === 0) return;
  const { cluster, reach, singled } = state.source;
  const steady = await sql.query<PodRef & { node: string; shape: string; terminating: boolean }>(STEADY_ON_NODES, [
    cluster,
    ...[reach.from, reach.to, reach.fromRv, reach.toRv],
    ...[singled.keys, singled.labels, singled.claims],
    nodes.map(({ name }) => name),
  ]);
  const keys = nodes.flatMap(tenantsOf).flatMap(({ key }) => key ?? []);
  const single = keys.length > 0 ? await sql.query<PodRef & { key: string }>(BY_KEY, [keys]) : [];
  const byKey = new Map(single.map((pod) => [pod.key, pod]));
  // Steady tenants of one shape are alike, so any of them may have any of the names.
  steady.sort((a, b) => compareText(b.name, a.name) || compareText(b.uid, a.uid));
  const byKind = groupBy(steady, ({ node, shape, terminating }) => kindOf(node, shape, terminating));
  for (const node of nodes) {
    for (const tenant of tenantsOf(node)) {
      const { key, shape, terminating } = tenant;
      const pod = key ? byKey.get(key) : byKind.get(kindOf(node.name, shape.id, terminating))?.pop();
      if (pod) tenant.pod = { uid: pod.uid, namespace: pod.namespace, name: pod.name };
    }
  }
}
