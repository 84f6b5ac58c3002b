import type { Sql } from '../../db/sql.js';
import { ChangeSet } from '../change-set.js';
import { isPoison } from '../../db/write-transaction.js';
import { byObject, merged } from './changes.js';
import type { Changes } from './projection.js';
import { Underived } from './underived.js';

export type Step = (tx: Sql, changes: Changes, changeSet: ChangeSet) => Promise<void>;

/**
 * An async projection. Only one runs at a time, on committed data. What it leaves in the tables must depend
 * only on the set of observations, never on how they were split into rounds.
 */
export interface Projection {
  /** The tables that it alone fills. A rebuild empties them. */
  tables: readonly string[];
  /** It adds to `revised` if it changes what the scheduler's filters are replayed on. */
  derive: Step;
}

/** An error of our own code, or a row that Postgres refuses. A lost connection or a deadlock is no object's fault. */
function liesInTheData(error: unknown): boolean {
  const { code } = error as { code?: string };
  return code === undefined || isPoison(error) || /^(21|23|P0)/.test(code);
}

/** Runs a step. If it throws, halving finds the objects at fault. They go in the change set, and the rest is done. */
export async function runApart(tx: Sql, step: Step, changes: Changes, changeSet: ChangeSet): Promise<void> {
  const own = new ChangeSet();
  await tx.query('SAVEPOINT step');
  try {
    await step(tx, changes, own);
    if (own.faults[0]) throw own.faults[0].cause;
  } catch (cause) {
    if (!liesInTheData(cause)) throw cause;
    await tx.query('ROLLBACK TO step; RELEASE step');
    const objects = byObject(changes);
    const half = objects.length >> 1;
    if (!objects[0]) throw cause;
    if (half === 0) {
      const fault = own.faults.find(({ object }) => object.key === objects[0]?.key);
      const { place } = fault ?? (await Underived.ofChange(tx, objects[0], cause));
      changeSet.faults.push(new Underived(objects[0], place, cause));
      return;
    }
    for (const part of [objects.slice(0, half), objects.slice(half)]) {
      await runApart(tx, step, merged(part.map((object) => object.changes)), changeSet);
    }
    return;
  }
  await tx.query('RELEASE step');
  changeSet.absorb(own);
}
