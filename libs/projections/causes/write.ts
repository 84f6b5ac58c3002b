import { isDeepStrictEqual } from 'node:util';
import { causesOf, type Diagnoses } from '../../domain/wait/cause-spans.js';
import { type Columns, rowSet } from '../../db/bulk.js';
import type { Sql } from '../../db/sql.js';
import { canonicalJson } from '../../ledger/canonical.js';
import type { ChangeSet } from '../change-set.js';
import { type KnownPod, knownPods, lockPods, type RecentPods } from '../inline/known-pods.js';
import { summaryOf } from '../rows.js';

interface Update {
  subject: string;
  known: KnownPod;
  /** Its context as JSON. */
  stored: string;
}

const COLUMNS: Columns<Update> = {
  subject: ['uuid', ({ subject }) => subject],
  summary: ['jsonb', ({ known }) => JSON.stringify(summaryOf(known.pod))],
  context: ['jsonb', ({ known, stored }) => known.context && stored],
};

const UPDATE = (select: string): string => `
  UPDATE pods p SET summary = given.summary, context = given.context FROM (${select}) given WHERE p.subject = given.subject
  RETURNING p.subject, p.xmin::text AS writer`;

/**
 * Lays each update over the Pod's context, and sets its causes as its next fold will. No entry depends on a cause, so
 * nothing is folded again and the feed hears nothing.
 */
export async function writeCauses(
  tx: Sql,
  updates: ReadonlyMap<string, Diagnoses>,
  changeSet: ChangeSet,
  recent?: RecentPods,
): Promise<void> {
  if (updates.size === 0) return;
  const subjects = [...updates.keys()];
  const changed = new Map<string, Update>();
  for (const [subject, known] of await knownPods(tx, subjects, await lockPods(tx, subjects), recent)) {
    const context = { ...known.context, ...updates.get(subject) };
    const stored = canonicalJson(context);
    if (stored === canonicalJson(known.context ?? {})) continue;
    const pod = { ...known.pod, ...causesOf(known.pod, context) };
    changed.set(subject, { subject, stored, known: { ...known, pod, context: stored === '{}' ? null : context } });
    // Only its workload's findings rest on a Pod's cause.
    if (pod.owner && !isDeepStrictEqual(known.pod.causes, pod.causes))
      changeSet.diagnosed.push({ key: subject, cluster: pod.cluster, uid: pod.uid, kinds: [], heldUp: true });
  }
  if (changed.size === 0) return;
  const { select, params } = rowSet(COLUMNS, [...changed.values()]);
  for (const { subject, writer } of await tx.query<{ subject: string; writer: string }>(UPDATE(select), params)) {
    const { known } = changed.get(subject)!;
    // A Pod that has failed will be tried again soon.
    if (known.history) recent?.set(subject, { ...known, writer });
  }
}
