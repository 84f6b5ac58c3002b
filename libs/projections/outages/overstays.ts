import { chunksOf, groupBy } from '../../domain/collections.js';
import type { Actor, Entry } from '../../domain/entry.js';
import { findingsOn } from '../../domain/findings/check.js';
import { derivedId } from '../../domain/ids.js';
import type { Overstay } from '../../domain/outage/model.js';
import { isKeptOnPurpose, overdueAt, removerOf, stuckAt } from '../../domain/outage/overstays.js';
import { earlier, type Instant, NEVER } from '../../domain/time.js';
import { columnsOf } from '../../db/bulk.js';
import { Overstays } from '../../db/entities.js';
import type { Sql } from '../../db/sql.js';
import { DerivedTable } from '../derived-table.js';
import { replaceFindings } from '../findings.js';
import { limitsOf } from '../limits.js';
import { stateAt } from '../nodes/rows.js';
import { splitIds } from '../rows.js';

export const OVERSTAY_RULE = 'overstay';
const PODS_AT_ONCE = 4000;

interface Row {
  subject: string;
  cluster: string;
  /** What its finding is about: its node if that was down, else its workload, else itself. */
  owner: string;
  at: Instant;
  overstay: Overstay;
}

const TABLE = new DerivedTable<Row, { subject: string; owner: string }>(
  'overstays',
  ['subject'],
  columnsOf(Overstays, (row: Row) => row, {
    namespace: ({ overstay }) => overstay.namespace,
    node: ({ overstay }) => overstay.node,
    goneAt: ({ overstay }) => overstay.goneAt,
  }),
  ['owner'],
);

/**
 * Only a version shows that a Pod stayed, and of one that vanished it is not known for how long. `OFFSET 0` holds the
 * planner to one lookup for each Pod: a young store has no statistics, and a join then took a second for each round.
 */
const TERMINATING = `
  FROM pods p, LATERAL (
    SELECT * FROM (SELECT * FROM entries WHERE subject = p.subject OFFSET 0) own
    WHERE kind IN ('Terminating', 'Cancelled')) e
  WHERE p.scheduler IS NOT NULL AND e.detail -> 'inferred' IS NULL AND (p.deleted_at IS NULL OR (p.removed
    AND p.deleted_at > e.at + coalesce((e.detail ->> 'gracePeriodSeconds')::float8, 0) * interval '1 second'))`;

type Deletion = Pick<Row, 'subject' | 'at'> &
  Pick<Overstay, 'uid' | 'namespace' | 'name' | 'createdAt' | 'workload' | 'node' | 'goneAt'> & {
    detail: Partial<Entry> | null;
    ids: Buffer;
    remover: Actor | null;
  };

const DELETIONS = `
  SELECT p.subject, p.uid, p.namespace, p.name, p.created_at AS "createdAt", p.workload, p.node, p.deleted_at AS "goneAt",
    e.at, e.detail, e.observations AS ids,
    (SELECT d.detail -> 'actor' FROM entries d WHERE d.subject = p.subject AND d.kind = 'Deleted' LIMIT 1) AS remover
  ${TERMINATING} AND p.subject = ANY($1::uuid[])`;

const ON_NODES_DOWN = `
  SELECT given.subject FROM unnest($2::uuid[], $3::text[], $4::timestamptz[]) AS given (subject, node, at),
    LATERAL ${stateAt('$1', 'given.node', 'given.at')} s WHERE s.state ->> 'ready' = 'false'`;

async function rowsOf(tx: Sql, cluster: string, keys: readonly string[]): Promise<Row[]> {
  const deletions = await tx.query<Deletion>(DELETIONS, [keys]);
  if (deletions.length === 0) return [];
  const limits = await limitsOf(tx, cluster);
  const overdue = deletions
    .filter(({ detail }) => !isKeptOnPurpose(detail?.finalizers))
    .map((row) => ({
      ...row,
      stuckAfter: limits(row.at).stuckAfter,
      asked: { at: row.at, gracePeriodSeconds: row.detail?.gracePeriodSeconds },
    }))
    .filter(({ asked, goneAt, stuckAfter }) => (goneAt ?? NEVER) > overdueAt(asked, stuckAfter));
  // One that went before the limit ran out is judged by when it became overdue.
  const judgedAt = ({ asked, goneAt, stuckAfter }: (typeof overdue)[number]): Instant =>
    ((goneAt ?? NEVER) > stuckAt(asked, stuckAfter) ? stuckAt : overdueAt)(asked, stuckAfter);
  const params = [overdue.map(({ subject }) => subject), overdue.map(({ node }) => node), overdue.map(judgedAt)];
  const down = new Set(
    (await tx.query<{ subject: string }>(ON_NODES_DOWN, [cluster, ...params])).map(({ subject }) => subject),
  );
  return overdue.map(({ subject, asked, stuckAfter, at: askedAt, detail, ids, ...pod }) => {
    const nodeDown = down.has(subject);
    const owner = derivedId(
      cluster,
      OVERSTAY_RULE,
      ...(nodeDown ? [pod.node!] : [pod.namespace, pod.workload ?? pod.uid]),
    );
    const [dueAt, finalizers] = [stuckAt(asked, stuckAfter), detail?.finalizers ?? []];
    const overstay = {
      ...pod,
      remover: removerOf(pod.remover ?? undefined),
      nodeDown,
      askedAt,
      dueAt,
      finalizers,
      observations: splitIds(ids),
    };
    return { subject, cluster, owner, at: overdueAt(asked, stuckAfter), overstay };
  });
}

async function judge(tx: Sql, cluster: string, owners: readonly string[]): Promise<void> {
  if (owners.length === 0) return;
  const rows = await tx.query<Row>('SELECT owner, overstay FROM overstays WHERE owner = ANY($1::uuid[])', [owners]);
  const byOwner = groupBy(rows, ({ owner }) => owner);
  const judged = owners.map((subject) => {
    const overstays = (byOwner.get(subject) ?? []).map(({ overstay }) => overstay);
    const [first] = overstays;
    if (!first) return { subject, bornAt: null, findings: [] };
    const namespace = first.nodeDown ? undefined : first.namespace;
    const bornAt = first.nodeDown ? null : overstays.map(({ createdAt }) => createdAt).reduce(earlier);
    return { subject, bornAt, findings: findingsOn('overstayers', { cluster, namespace, overstays }) };
  });
  await replaceFindings(tx, OVERSTAY_RULE, judged);
}

/** Derives anew for these Pods and for those that overstay on these nodes; without `changed`, for the whole cluster. */
export async function judgeOverstays(
  tx: Sql,
  cluster: string,
  changed?: { pods: readonly string[]; nodes: readonly string[] },
): Promise<void> {
  const keys = new Set(changed?.pods);
  const add = async (text: string, ...params: unknown[]): Promise<void> => {
    for (const { subject } of await tx.query<{ subject: string }>(text, [cluster, ...params])) keys.add(subject);
  };
  if (!changed)
    await add(
      `SELECT p.subject ${TERMINATING} AND p.cluster = $1 UNION SELECT subject FROM overstays WHERE cluster = $1`,
    );
  else if (changed.nodes.length > 0)
    await add('SELECT subject FROM overstays WHERE cluster = $1 AND node = ANY($2::text[])', changed.nodes);
  const owners = new Set<string>();
  for (const some of chunksOf([...keys], PODS_AT_ONCE)) {
    for (const { owner } of await TABLE.replaceAndReport(tx, some, await rowsOf(tx, cluster, some))) owners.add(owner);
  }
  await judge(tx, cluster, [...owners]);
}
