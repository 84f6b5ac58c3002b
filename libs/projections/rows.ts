import type { Entry } from '../domain/entry.js';
import type { PodSummary } from '../domain/pod/model.js';
import { asLastSeen } from '../domain/pod/wait.js';
import type { Instant } from '../domain/time.js';
import type { RowOf } from '../db/entity.js';
import { Entries, Pods } from '../db/entities.js';

/** `lostAt` comes only with `SEEN_POD_COLUMNS`. */
export type PodRow = RowOf<typeof Pods> & { lostAt?: Instant | null };
export type EntryRow = RowOf<typeof Entries>;

export function podOf(row: PodRow): PodSummary {
  const pod: PodSummary = {
    uid: row.uid,
    cluster: row.cluster,
    namespace: row.namespace,
    name: row.name,
    outcome: row.outcome,
    node: row.node,
    via: null,
    blocker: null,
    cause: null,
    reasons: [],
    createdAt: row.createdAt,
    boundAt: row.boundAt,
    waitEndedAt: row.waitEndedAt,
    endedAt: row.endedAt,
    deletedAt: row.deletedAt,
    estimated: [],
    scheduler: row.scheduler,
    priority: row.priority,
    owner: null,
    workload: row.workload,
    labels: {},
    requests: {},
    features: [],
    groups: [],
    phases: [],
    nomination: null,
    lastBlocker: null,
    blockers: [],
    causes: [],
    failedAttempts: 0,
    lastSignAt: null,
    ...row.summary,
  };
  return row.lostAt ? asLastSeen(pod, row.lostAt) : pod;
}

const OWN_COLUMN = new Set(Pods.read);

/** What goes in `pods.summary`. */
export function summaryOf(pod: PodSummary): Partial<PodSummary> {
  const summary: Record<string, unknown> = {};
  for (const field in pod) {
    const value = pod[field as keyof PodSummary];
    if (OWN_COLUMN.has(field) || value === null) continue;
    if (typeof value !== 'object' || Object.keys(value).length > 0) summary[field] = value;
  }
  return summary;
}

export function splitIds(bytes: Buffer): string[] {
  const ids: string[] = [];
  for (let at = 0; at < bytes.length; at += 32) ids.push(bytes.toString('hex', at, at + 32));
  return ids;
}

export function entryOf(row: EntryRow): Entry {
  const { owner, ...detail } = row.detail ?? {};
  return {
    id: row.id,
    kind: row.kind,
    at: row.at,
    timeSource: row.timeSource,
    ...(row.node !== null && { node: row.node }),
    ...detail,
    observations: splitIds(row.observations),
  };
}

/**
 * SQL for the entries of one row's subject. Left to itself, the planner would look for a kind that used to be rare
 * through all its entries, once for each Pod, just when an incident has made it common.
 */
export const entriesOf = (alias: string): string => `(SELECT * FROM entries WHERE subject = ${alias}.subject OFFSET 0)`;
