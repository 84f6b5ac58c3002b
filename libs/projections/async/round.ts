import { breachProjection } from '../breaches/projection.js';
import { HAS_POLICIES } from '../breaches/terms.js';
import { deriveCauses, type RoundOptions } from '../causes/projection.js';
import { groupProjection } from '../groups/projection.js';
import { reviseStarvation } from '../groups/starvation.js';
import { LOCKS } from '../../db/locks.js';
import { nodeProjection } from '../nodes/projection.js';
import type { Sql } from '../../db/sql.js';
import { ChangeSet } from '../change-set.js';
import { writePods } from '../inline/pods.js';
import { workloadProjection } from '../workloads/projection.js';
import { type Projection, runApart, type Step } from './apart.js';
import { type Barrier, requeueBarriers } from './barriers.js';
import { merged, NO_CHANGES } from './changes.js';
import { deriveContexts } from './contexts.js';
import type { Changes } from './projection.js';
import { preemptionProjection } from './preemptions.js';
import { deriveRefusals } from './refusals.js';
import { withOwed } from './underived.js';

/** Those that rest on no Pod's cause, and so run first. */
const EARLY: readonly Projection[] = [preemptionProjection, nodeProjection, groupProjection];

export const PROJECTIONS: readonly Projection[] = [...EARLY, workloadProjection];

/** About how many Pods and other subjects one round takes on. */
const ROUND_WEIGHT = 4000;

const TAKE_QUEUED = `
  WITH oldest AS (SELECT id, sum(weight) OVER (ORDER BY id) - weight AS before FROM (SELECT id, weight FROM dirty ORDER BY id LIMIT 2000) d)
  DELETE FROM dirty WHERE id = ANY(ARRAY(SELECT id FROM oldest WHERE before < ${ROUND_WEIGHT})) 
  RETURNING changes, cluster, as_of, requeues, ${HAS_POLICIES} AS policed`;

/** Folds Pods from their beginnings. */
export const foldAfresh: Step = (tx, { unfolded = [] }, changeSet) =>
  writePods(
    tx,
    unfolded.map(({ key }) => ({ subject: key })),
    changeSet,
  );

/** Makes this transaction the one worker of the async projections. Without `wait`, false if another is at work. */
export async function becomeWorker(tx: Sql, wait: boolean): Promise<boolean> {
  await tx.query(`SELECT pg_advisory_xact_lock_shared(${LOCKS.writing})`);
  return (await tx.query(`SELECT FROM derivation FOR UPDATE ${wait ? '' : 'SKIP LOCKED'}`)).length > 0;
}

/** One round of the async projections. Gives undefined if there was nothing to do, else what it could not derive. */
export async function deriveRound(tx: Sql, options: RoundOptions = {}): Promise<Error[] | undefined> {
  const taken = await tx.query<{ changes: string; policed: boolean } & (Barrier | { cluster: null })>(TAKE_QUEUED);
  if (taken.length === 0) return undefined;
  const queued = merged(taken.map((row) => JSON.parse(row.changes) as Changes));
  const { unfolded = [], ...changes } = await withOwed(tx, queued);
  const changeSet = new ChangeSet();
  for (const { derive } of EARLY) await runApart(tx, derive, changes, changeSet);
  // So far this round has revised only nodes.
  await reviseStarvation(tx, [...changeSet.revised, ...(changes.revised ?? []).filter(({ ofQueues }) => ofQueues)]);
  // The rest comes last because it locks Pods and the head, which projectors wait for.
  await deriveCauses(tx, changes, changeSet, options);
  const withCauses = merged([{ ...NO_CHANGES, pods: changeSet.diagnosed }, changes]);
  await runApart(tx, workloadProjection.derive, withCauses, changeSet);
  for (const step of [deriveRefusals, deriveContexts]) await runApart(tx, step, changes, changeSet);
  if (unfolded.length > 0) await runApart(tx, foldAfresh, { ...NO_CHANGES, unfolded }, changeSet);
  if (taken[0]!.policed) {
    // Only now is it known which of these Pods had vanished, and whether their binders are schedulers.
    const { pods } = merged([changes, { ...NO_CHANGES, pods: changeSet.pods }]);
    const subjects = [...changes.subjects.filter(({ kind }) => kind !== 'node'), ...changeSet.relabelled];
    await runApart(tx, breachProjection.derive, { ...changes, pods, subjects }, changeSet);
  }
  await changeSet.write(tx);
  const barriers = taken.filter((row) => row.cluster !== null);
  await requeueBarriers(tx, barriers);
  return changeSet.faults;
}
