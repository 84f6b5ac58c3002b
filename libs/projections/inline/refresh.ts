import { type Subject, subjectKey } from '../../domain/subject.js';
import { fromMicros } from '../../domain/time.js';
import { LOCKS } from '../../db/locks.js';
import { observationPages } from '../../eventstore/observations.js';
import type { Sql } from '../../db/sql.js';
import { CLUSTER_TABLES, writeClusterRecords } from './cluster-records.js';
import { revisedByRemovals } from '../causes/revisions.js';
import { ChangeSet } from '../change-set.js';
import { NO_CHANGES } from '../async/changes.js';
import { deriveRefusals } from '../async/refusals.js';
import type { Removal } from '../feed/changes.js';
import { saveItems } from '../feed/items.js';
import { homesOf } from '../feed/removals.js';
import { dropObjectRecords } from '../objects/records.js';
import { writePods } from './pods.js';

async function refreshClusterRecords(tx: Sql, subject: Subject, changeSet: ChangeSet): Promise<void> {
  const { cluster, kind, name } = subject;
  if (kind === 'namespace') {
    await tx.query('DELETE FROM namespaces WHERE cluster = $1 AND name = $2', [cluster, name]);
  } else if (Object.hasOwn(CLUSTER_TABLES, name)) {
    const table = CLUSTER_TABLES[name as keyof typeof CLUSTER_TABLES];
    const dropped = await tx.query<{ resource: string }>(
      `WITH gone AS (DELETE FROM ${table} WHERE cluster = $1 RETURNING *) SELECT DISTINCT ${name === 'manifest' ? 'resource' : 'cluster'} FROM gone`,
      [cluster],
    );
    if (name === 'manifest')
      changeSet.lists.push(...dropped.map(({ resource }) => ({ cluster, resource, at: fromMicros(0) })));
    if (name === 'mark') await tx.query('UPDATE clusters SET since = NULL, now = NULL WHERE name = $1', [cluster]);
  }
  const revisions = changeSet.revised.length;
  for await (const page of observationPages(tx, { subject: subjectKey(subject) }))
    await writeClusterRecords(tx, page, changeSet);
  // These records were there before.
  changeSet.revised.length = revisions;
}

/** Derives subjects again from whatever observations they still have, after a prune or an erasure. */
export async function refreshSubjects(tx: Sql, subjects: readonly Subject[], removal: Removal): Promise<void> {
  await tx.query(
    `SELECT pg_advisory_xact_lock_shared(${LOCKS.removing}), pg_advisory_xact_lock_shared(${LOCKS.writing})`,
  );
  const changeSet = new ChangeSet(removal);
  const distinct = new Map(subjects.map((subject) => [subjectKey(subject), subject]));
  const pods = [...distinct].filter(([, { kind }]) => kind === 'pod').map(([subject]) => ({ subject }));
  const homes = await homesOf(tx, [...distinct.keys()]);
  await writePods(tx, pods, changeSet);
  // A later round could not tell why an owner's entries went.
  await deriveRefusals(tx, { ...NO_CHANGES, subjects: [...distinct.values()] }, changeSet);
  if (changeSet.faults[0]) throw changeSet.faults[0];
  await tx.query('SELECT FROM head FOR UPDATE');
  for (const revision of await revisedByRemovals(tx, [...distinct.keys()])) changeSet.revised.push(revision);
  await dropObjectRecords(tx, [...distinct.keys()]);
  for (const subject of distinct.values()) {
    if (subject.kind === 'cluster' || subject.kind === 'namespace') await refreshClusterRecords(tx, subject, changeSet);
    if (subject.kind !== 'pod') changeSet.subjects.push(subject);
  }
  await changeSet.write(tx);
  await saveItems(tx, 'entry', homes);
}
