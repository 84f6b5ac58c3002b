import type { EntryKind } from '../../domain/entry.js';
import type { Sql } from '../../db/sql.js';
import type { PodChange } from '../async/projection.js';
import { judgeDrains, nodesDrainedOf } from './drains.js';
import { judgeOverstays } from './overstays.js';

const DELETION_KINDS: readonly EntryKind[] = ['Terminating', 'Cancelled', 'Deleted'];

/** Its first version, or a new time of creation, can change what is told of a deletion that was known before. */
const mayOverstay = ({ kinds, lifespan }: PodChange): boolean =>
  lifespan === true || kinds.some((kind) => DELETION_KINDS.includes(kind));

/** The findings on drains and on terminating Pods, after these nodes' histories and these Pods have changed. */
export async function judgeOutages(
  tx: Sql,
  cluster: string,
  nodes: readonly string[],
  changed: readonly PodChange[],
): Promise<void> {
  const pods = changed.filter(({ onlyWaits }) => !onlyWaits);
  await judgeDrains(tx, cluster, [...nodes, ...(await nodesDrainedOf(tx, cluster, pods))]);
  await judgeOverstays(tx, cluster, { nodes, pods: pods.filter(mayOverstay).map(({ key }) => key) });
}

/** After a limit has changed. */
export async function judgeAllOutages(tx: Sql, cluster: string): Promise<void> {
  const nodes = await tx.query<{ name: string }>('SELECT name FROM nodes WHERE cluster = $1', [cluster]);
  await judgeDrains(
    tx,
    cluster,
    nodes.map(({ name }) => name),
  );
  await judgeOverstays(tx, cluster);
}
