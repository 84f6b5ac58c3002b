import { messageOf } from '../../domain/errors.js';
import { groupDeriver } from '../groups/deriver.js';
import { LOCKS } from '../locks.js';
import { nodeDeriver } from '../nodes/deriver.js';
import type { Sql } from '../sql.js';
import { Journal } from '../write/journal.js';
import { isPoison } from '../write/retry.js';
import { deriveContexts } from './contexts.js';
import type { Changes, Deriver, PodChange } from './deriver.js';
import { preemptionDeriver } from './preemptions.js';
import { deriveRefusals } from './refusals.js';

export const DERIVERS: readonly Deriver[] = [preemptionDeriver, nodeDeriver, groupDeriver];

/** About how many Pods and other subjects one round takes on. */
const ROUND_WEIGHT = 4000;

const TAKE_DIRTY = `
  WITH oldest AS (SELECT id, sum(weight) OVER (ORDER BY id) - weight AS before FROM (SELECT id, weight FROM dirty ORDER BY id LIMIT 2000) d)
  DELETE FROM dirty WHERE id = ANY(ARRAY(SELECT id FROM oldest WHERE before < ${ROUND_WEIGHT})) RETURNING changes`;

function distinct<Item>(items: readonly Item[]): Item[] {
  return [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];
}

function merged(parts: readonly Changes[]): Changes {
  const pods = new Map<string, PodChange>();
  for (const change of parts.flatMap((part) => part.pods)) {
    const known = pods.get(change.key);
    pods.set(
      change.key,
      known ? { ...known, ...change, kinds: [...new Set([...known.kinds, ...change.kinds])] } : change,
    );
  }
  return {
    pods: [...pods.values()],
    subjects: distinct(parts.flatMap((part) => part.subjects)),
    lists: distinct(parts.flatMap((part) => part.lists)),
    limits: distinct(parts.flatMap((part) => part.limits)),
  };
}

/** Makes this transaction the one worker of the second stage. Without `wait` it gives false if another is at work. */
export async function becomeWorker(tx: Sql, wait: boolean): Promise<boolean> {
  await tx.query(`SELECT pg_advisory_xact_lock_shared(${LOCKS.writing})`);
  return (await tx.query(`SELECT FROM derivation FOR UPDATE ${wait ? '' : 'SKIP LOCKED'}`)).length > 0;
}

/** Data that one deriver cannot digest must not stop the second stage for good, for every cluster. */
async function deriveApart(tx: Sql, deriver: Deriver, changes: Changes, journal: Journal): Promise<void> {
  await tx.query('SAVEPOINT deriver');
  try {
    await deriver.derive(tx, changes);
  } catch (cause) {
    if (!isPoison(cause)) throw cause;
    await tx.query('ROLLBACK TO deriver');
    const what = deriver.tables[0] ?? 'findings';
    journal.faults.push(
      new Error(
        `Some ${what} could not be derived (${messageOf(cause)}). Report this; once it is fixed, run "podtrail rebuild".`,
        { cause },
      ),
    );
  }
  await tx.query('RELEASE deriver');
}

/** One round of the second stage. Gives undefined if there was nothing to do, else what it could not derive. */
export async function deriveRound(tx: Sql): Promise<Error[] | undefined> {
  const taken = await tx.query<{ changes: string }>(TAKE_DIRTY);
  if (taken.length === 0) return undefined;
  const changes = merged(taken.map((row) => JSON.parse(row.changes) as Changes));
  const journal = new Journal();
  for (const deriver of DERIVERS) await deriveApart(tx, deriver, changes, journal);
  // These two come last because they lock Pods and the head, which projectors wait for.
  await deriveRefusals(tx, changes, journal);
  await deriveContexts(tx, changes, journal);
  await journal.write(tx);
  return journal.faults;
}
