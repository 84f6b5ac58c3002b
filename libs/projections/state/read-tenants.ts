import type { TenantShape } from '../../domain/replay/model.js';
import type { Individual, TenancyRole } from '../../domain/state/model.js';
import type { Change } from '../../domain/state/moment.js';
import type { KnownShape, Stay } from '../../domain/state/node-history.js';
import type { Instant } from '../../domain/time.js';
import { type Sql, storedInstant } from '../../db/sql.js';
import type { Reach } from './reach.js';
import { type Exemplar, shapeFrom } from './tenancies.js';

/** The Pods that must be read one by one, though they do not change. */
export interface SingledOut {
  keys: string[];
  /** Those that have one of these individual labels, or mount one of these claims. */
  labels: string[];
  claims: string[];
}

/** Pods of one shape that held their nodes all through a stretch. */
export interface Crowd {
  shape: KnownShape;
  terminating: boolean;
  seenAt: Instant | null;
  /** Once for each Pod. */
  nodes: string[];
}

/** These are in the index `tenancies_by_length`. The last class has all that are longer, or have no end. */
const LENGTHS = '{60,300,1200,3600,14400,57600,230400,921600,3686400}';
const LENGTH_CLASS = `coalesce(width_bucket(extract(epoch FROM to_at - from_at), '${LENGTHS}'::numeric[]), 9)`;

// In these fragments $1 is the cluster, $2 to $5 a Reach, and $6 to $8 the Pods that are singled out.
const OVERLAPPING = `
  SELECT t.* FROM unnest('${LENGTHS}'::integer[] || NULL::integer) WITH ORDINALITY AS class (longest, number), LATERAL (
    SELECT * FROM tenancies
    WHERE cluster = $1 AND ${LENGTH_CLASS} = number::integer - 1
      AND from_at >= coalesce($2::timestamptz - longest * interval '1 second', '-infinity') AND from_at <= $3::timestamptz
      AND (to_at IS NULL OR to_at >= $2) OFFSET 0) t
  UNION ALL SELECT * FROM tenancies
  WHERE cluster = $1 AND to_loose AND to_rv >= $4::numeric AND to_at < $2 AND (from_loose OR from_rv IS NULL OR from_rv <= $5::numeric)`;

export const STEADY = `(
  role = 'bound' AND shape IS NOT NULL AND from_at < $2::timestamptz
  AND (to_at IS NULL OR to_at > $3::timestamptz)
  AND (terminating_at IS NULL OR terminating_at NOT BETWEEN $2 AND $3)
  AND NOT coalesce(from_loose AND from_rv >= $4::numeric OR to_loose AND to_rv <= $5::numeric, false)
  AND (seen_at IS NULL OR seen_at NOT BETWEEN $2 AND $3)
  AND subject <> ALL($6::uuid[])
  AND NOT coalesce(individual -> 'labels' ?| $7::text[] OR individual -> 'claims' ?| $8::text[], false))`;

/**
 * One row for each shape, with the nodes of its steady Pods and the whole rows of the others. A Pod that has no shape is
 * alone in its row. Any one Pod says what the shape stands for.
 */
const TENANTS = `
  SELECT g.shape, g.terminating, g."seenAt", g.nodes, g.stays, t.detail, json_build_object(
    'namespace', p.namespace, 'workload', p.workload, 'priority', p.priority,
    'labels', p.summary -> 'labels', 'requests', p.summary -> 'requests', 'owner', p.summary -> 'owner') AS pod
  FROM (
    SELECT shape, coalesce(terminating_at < $2, false) AS terminating, (array_agg(subject))[1] AS subject,
      max(seen_at) FILTER (WHERE steady) AS "seenAt",
      array_to_json(array_agg(node) FILTER (WHERE steady)) AS nodes,
      json_agg(json_build_array(replace(subject::text, '-', ''), ordinal, node, role, from_at, from_rv::text, from_loose,
        to_at, to_rv::text, to_loose, terminating_at, terminating_rv::text, seen_at, individual)) FILTER (WHERE NOT steady) AS stays
    FROM (SELECT *, ${STEADY} AS steady FROM (${OVERLAPPING}) t OFFSET 0) t
    GROUP BY shape, 2, seen_at > $3, CASE WHEN shape IS NULL THEN subject END) g,
  LATERAL (SELECT detail FROM tenancies WHERE subject = g.subject AND shape IS NOT DISTINCT FROM g.shape LIMIT 1) t,
  LATERAL (SELECT * FROM pods WHERE subject = g.subject OFFSET 0) p`;

type Time = string | null;
type Version = string | null;
type StayRow = [
  key: string,
  ordinal: number,
  node: string,
  role: TenancyRole,
  fromAt: string,
  fromRv: Version,
  fromLoose: boolean,
  toAt: Time,
  toRv: Version,
  toLoose: boolean,
  terminatingAt: Time,
  terminatingRv: Version,
  seenAt: Time,
  individual: Individual | null,
];

interface Row extends Pick<Crowd, 'terminating' | 'seenAt'> {
  shape: string | null;
  nodes: string[] | null;
  stays: StayRow[] | null;
  detail: Partial<TenantShape> | null;
  pod: Exemplar;
}

export type PlacedStay = Stay & { node: string; ordinal: number };

const changeOf = (at: Time, rv: Version, loose = false): Change | null =>
  at === null ? null : { at: storedInstant(at), rv, loose };

function stayOf(row: StayRow, shared: KnownShape, singled: SingledOut): PlacedStay {
  const [key, ordinal, node, role, fromAt, fromRv, fromLoose, toAt, toRv, toLoose, endingAt, endingRv, seenAt, own] =
    row;
  const isRead = singled.labels.some((label) => own?.labels?.[label] !== undefined);
  return {
    key,
    ordinal,
    node,
    role,
    from: changeOf(fromAt, fromRv, fromLoose)!,
    to: changeOf(toAt, toRv, toLoose),
    terminating: changeOf(endingAt, endingRv),
    seenAt: seenAt && storedInstant(seenAt),
    shape: isRead ? { ...shared, labels: { ...shared.labels, ...own?.labels } } : shared,
    claims: own?.claims?.some((claim) => singled.claims.includes(claim)) ? own.claims : undefined,
  };
}

/** Who held or was nominated to a node at some time of a stretch. */
export async function readTenants(
  sql: Sql,
  cluster: string,
  { from, to, fromRv, toRv }: Reach,
  singled: SingledOut,
): Promise<{ crowds: Crowd[]; stays: PlacedStay[] }> {
  const { keys, labels, claims } = singled;
  const rows = await sql.query<Row>(TENANTS, [cluster, from, to, fromRv, toRv, keys, labels, claims]);
  const shapes = new Map<string, KnownShape>();
  const [crowds, stays]: [Crowd[], PlacedStay[]] = [[], []];
  for (const { terminating, seenAt, nodes, pod, detail, ...row } of rows) {
    const id = row.shape ?? `unseen ${pod.namespace}`;
    const shape = shapes.get(id) ?? Object.assign(shapeFrom(pod, detail), { id });
    if (row.shape === null) Object.assign(shape, { unseen: true, hostPorts: null });
    shapes.set(id, shape);
    if (nodes) crowds.push({ shape, terminating, seenAt, nodes });
    for (const stay of row.stays ?? []) stays.push(stayOf(stay, shape, singled));
  }
  return { crowds, stays };
}
