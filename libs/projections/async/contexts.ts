import { chunksOf } from '../../domain/collections.js';
import { canonicalJson } from '../../ledger/canonical.js';
import type { Sql } from '../../db/sql.js';
import type { FoldRequest } from '../inline/fold.js';
import type { StoredContext } from '../inline/known-pods.js';
import type { ChangeSet } from '../change-set.js';
import { writePods } from '../inline/pods.js';
import type { Changes } from './projection.js';
import { displacementsOf } from './displacements.js';
import { launchFailuresOf } from './launches.js';
import { lifespansOf, namesInQuestion } from './lifespans.js';
import { schedulerUsersOf } from './schedulers.js';

const NAMES_AT_ONCE = 4000;

/** Lays each update over the stored context, and folds again the Pods for which that changes anything. */
export async function applyContexts(
  tx: Sql,
  updates: ReadonlyMap<string, StoredContext>,
  changeSet: ChangeSet,
): Promise<void> {
  if (updates.size === 0) return;
  const rows = await tx.query<{ subject: string; context: StoredContext | null }>(
    'SELECT subject, context FROM pods WHERE subject = ANY($1::uuid[])',
    [[...updates.keys()]],
  );
  const requests = rows.flatMap(({ subject, context }): FoldRequest[] => {
    const next = canonicalJson({ ...context, ...updates.get(subject) });
    if (next === canonicalJson(context ?? {})) return [];
    return [{ subject, context: next === '{}' ? null : (JSON.parse(next) as StoredContext) }];
  });
  await writePods(tx, requests, changeSet);
}

/** Works out what other objects tell about each Pod. The Pods that change are queued for the next round. */
export async function deriveContexts(tx: Sql, changes: Changes, changeSet: ChangeSet): Promise<void> {
  for (const names of chunksOf(await namesInQuestion(tx, changes), NAMES_AT_ONCE))
    await applyContexts(tx, await lifespansOf(tx, names), changeSet);
  await applyContexts(tx, await displacementsOf(tx, changes), changeSet);
  await applyContexts(tx, await launchFailuresOf(tx, changes), changeSet);
  for (const some of chunksOf([...(await schedulerUsersOf(tx, changes))], NAMES_AT_ONCE))
    await applyContexts(tx, new Map(some), changeSet);
}
