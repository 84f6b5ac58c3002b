// Works out the cause of each Pod's failures. That rests on the whole cluster as it was, so whatever revises the past
// makes the replays of that time stale. While any are, the work queue holds a reminder, and no answer is complete.
import type { Sql } from '../../db/sql.js';
import { runApart, type Step } from '../async/apart.js';
import { NO_CHANGES } from '../async/changes.js';
import type { Changes } from '../async/projection.js';
import type { ChangeSet } from '../change-set.js';
import type { RecentPods } from '../inline/known-pods.js';
import { diagnosePods } from './diagnose.js';
import { isAnyOwed, owePods, oweRevised, takeOwed } from './owed.js';
import { revisedByCoverage, revisedByLists } from './revisions.js';
import { unclaimedOf } from './schedulers.js';
import { writeCauses } from './write.js';

export const CAUSE_TABLES = ['diagnoses', 'diagnosed_spans'];

/** With more changes than this still queued, an import is under way, and what is replayed now would be revised. */
const BACKLOG = 2000;

const IS_BUSY = `SELECT FROM (SELECT weight FROM dirty LIMIT ${BACKLOG + 1}) queued HAVING sum(weight) > ${BACKLOG}`;

export interface RoundOptions {
  /** Leaves the replays owed. */
  holdReplays?: boolean;
  recent?: RecentPods;
}

const REMINDER = JSON.stringify({ ...NO_CHANGES, causesDue: true } satisfies Changes);

const markUnclaimed: Step = async (tx, changes, changeSet) =>
  writeCauses(tx, await unclaimedOf(tx, changes), changeSet);

/** It comes after the nodes are derived, and takes the revisions that this round has made so far. */
export async function deriveCauses(
  tx: Sql,
  changes: Changes,
  changeSet: ChangeSet,
  { holdReplays, recent }: RoundOptions,
): Promise<void> {
  const reminded = !changes.causesDue && (await isAnyOwed(tx));
  const queued = (changes.revised ?? []).filter(({ ofQueues }) => !ofQueues);
  const revised = [queued, changeSet.revised.splice(0), revisedByLists(changes)].flat();
  await oweRevised(tx, revised.concat(await revisedByCoverage(tx, changes)));
  await owePods(
    tx,
    changes.pods.filter(({ failed }) => failed),
  );
  let owed = await isAnyOwed(tx);
  // The reminder reaches the front of the queue however busy that stays. What is queued before it may revise the same time.
  if (owed && !holdReplays && (changes.causesDue || (!reminded && (await tx.query(IS_BUSY)).length === 0))) {
    const diagnose: Step = (...step) => diagnosePods(...step, recent);
    await runApart(tx, diagnose, { ...NO_CHANGES, pods: await takeOwed(tx) }, changeSet);
    owed = await isAnyOwed(tx);
  }
  if (owed && !reminded) await tx.query('INSERT INTO dirty (weight, changes) VALUES (1, $1)', [REMINDER]);
  if (changes.pods.some(({ scheduler }) => scheduler)) await runApart(tx, markUnclaimed, changes, changeSet);
}
