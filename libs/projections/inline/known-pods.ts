import { LRUCache } from 'lru-cache';
import type { Recorded } from '../../domain/observation.js';
import type { PodContext, PodFold } from '../../domain/pod/model.js';
import type { RowOf } from '../../db/entity.js';
import { Pods } from '../../db/entities.js';
import { podOf } from '../rows.js';
import type { Sql } from '../../db/sql.js';
import type { KnownEntry } from './entries.js';

export interface StoredContext extends PodContext {
  /** The ids of the observations without a uid that are attributed to the Pod. */
  adopted?: string[];
}

/** A Pod as it is stored. The last three are known only of one that this process has just written. */
export interface KnownPod extends Pick<PodFold, 'pod' | 'firstRv' | 'removed' | 'checkpoint'> {
  context: StoredContext | null;
  /** Only a fold from a checkpoint asks. */
  toldToFit?: boolean;
  history?: readonly Recorded[];
  entries?: readonly KnownEntry[];
  hasFindings?: boolean;
}

interface Row extends RowOf<typeof Pods, 'firstRv' | 'removed' | 'toldToFit'> {
  context: StoredContext | null;
  checkpoint: PodFold['checkpoint'] | null;
}

/** About 45 MB: at the busiest known cluster's pace, the Pods on their way up or down, and a batch of an import. */
const MAX_WEIGHT = 48_000;

/** In observations. A Pod's summary and its entries take about as much memory as two. */
const weightOf = (pod: KnownPod): number => 2 + (pod.history?.length ?? 0);

/**
 * The Pods that were written last. A Pod's versions come in bursts, and this spares reading it back for each. Every
 * write to a Pod rewrites its row, so a memory holds only while the row's `xmin` is the transaction that left it: one
 * from a transaction that rolled back, or of a Pod that another process has written since, never matches.
 */
export class RecentPods extends LRUCache<string, KnownPod & { writer: string }> {
  constructor() {
    super({ maxSize: MAX_WEIGHT, sizeCalculation: weightOf });
  }

  /** `writer` is the `xmin` of its row. */
  recall(subject: string, writer: string | undefined): KnownPod | undefined {
    const pod = this.peek(subject);
    return pod?.writer === writer ? pod : undefined;
  }
}

/** By subject, the transaction that last wrote each Pod that this one has locked. */
export type Locks = ReadonlyMap<string, string>;

/** Locks those of the Pods that exist, in key order so that two writers queue up instead of deadlocking. */
export async function lockPods(tx: Sql, subjects: readonly string[]): Promise<Locks> {
  const locked = await tx.query<{ subject: string; writer: string }>(
    'SELECT subject, xmin::text AS writer FROM pods WHERE subject = ANY($1::uuid[]) ORDER BY subject FOR UPDATE',
    [subjects],
  );
  return new Map(locked.map(({ subject, writer }) => [subject, writer]));
}

/** Those of the Pods that are locked, from memory where that still holds. */
export async function knownPods(
  tx: Sql,
  subjects: readonly string[],
  locks: Locks,
  recent?: RecentPods,
): Promise<Map<string, KnownPod>> {
  const known = new Map<string, KnownPod>();
  for (const subject of subjects) {
    const pod = recent?.recall(subject, locks.get(subject));
    if (pod) known.set(subject, pod);
  }
  const unknown = subjects.filter((subject) => locks.has(subject) && !known.has(subject));
  if (unknown.length === 0) return known;
  const rows = await tx.query<Row>(
    `SELECT ${Pods.select('pods', 'firstRv', 'removed', 'toldToFit')}, context, checkpoint FROM pods WHERE subject = ANY($1::uuid[])`,
    [unknown],
  );
  for (const row of rows) {
    const { subject, firstRv, removed, toldToFit, context, checkpoint } = row;
    known.set(subject, { pod: podOf(row), firstRv, removed, toldToFit, context, checkpoint: checkpoint ?? undefined });
  }
  return known;
}
