import { groupBy } from '../../domain/collections.js';
import type { NodeState } from '../../domain/node/model.js';
import type { Labels } from '../../domain/observation.js';
import { knownVersion } from '../../domain/state/moment.js';
import type { NodeVersionAt } from '../../domain/state/node-history.js';
import type { Instant } from '../../domain/time.js';
import type { Sql } from '../../db/sql.js';
import type { Reach } from './reach.js';

interface Row {
  name: string;
  at: Instant;
  rv: string;
  removed: boolean;
  loose: boolean;
  unseen: boolean;
  labels: Labels;
  state: NodeState;
}

/** A node's first state is not loose: it stands for all the time since the node was made, whatever its version. */
const LOOSE = '(estimated AND rv > 0 AND NOT (relabelled AND redeclared))';

/** The last state that surely held before the stretch, and all from there on. One that was not yet seen borrows from the next. */
const STATES = `
  SELECT n.name, s.at, s.rv, s.removed, s.loose, s.labels IS NULL AS unseen,
    coalesce(s.labels, next.labels) AS labels, coalesce(next.state, s.state) AS state
  FROM nodes n
  LEFT JOIN LATERAL (
    SELECT at, ordinal, removed FROM node_states
    WHERE cluster = $1 AND name = n.name AND at < $2 AND NOT coalesce(${LOOSE} AND rv >= $4::numeric, false)
    ORDER BY at DESC, ordinal DESC LIMIT 1) base ON true,
  LATERAL (
    SELECT *, ${LOOSE} AS loose FROM node_states
    WHERE cluster = $1 AND name = n.name AND at >= coalesce(base.at, '-infinity') AND at <= $3
      AND ordinal >= coalesce(base.ordinal + base.removed::integer, 0) OFFSET 0) s
  LEFT JOIN LATERAL (
    SELECT labels, state FROM node_states
    WHERE s.labels IS NULL AND cluster = $1 AND name = n.name AND ordinal = s.ordinal + 1 OFFSET 0) next ON true
  WHERE n.cluster = $1 AND coalesce(n.first_at <= $3, true) AND (n.gone_at IS NULL OR n.gone_at >= $2 OR n.gone_rv >= $4)
  ORDER BY s.ordinal`;

function versionOf({ name, at, rv, removed, loose, unseen, labels, state }: Row): NodeVersionAt {
  const { taints, cordoned, ready, allocatable, declaredFeatures } = state;
  const node = removed ? null : { name, labels, taints, cordoned, ready, allocatable, declaredFeatures };
  return { at, rv: knownVersion(rv), loose, node, standsIn: unseen };
}

/** By name, the versions of each node that was there at some time of a stretch. */
export async function readNodes(
  sql: Sql,
  cluster: string,
  { from, to, fromRv }: Reach,
): Promise<Map<string, NodeVersionAt[]>> {
  const rows = await sql.query<Row>(STATES, [cluster, from, to, fromRv]);
  return new Map([...groupBy(rows, ({ name }) => name)].map(([name, own]) => [name, own.map(versionOf)]));
}
