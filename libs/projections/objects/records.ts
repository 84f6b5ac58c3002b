import { queueGistOf } from '../../domain/group/queues.js';
import { type ObjectRecord, objectTypeOf } from '../../domain/objects/model.js';
import { roughTimeOf } from '../../domain/objects/times.js';
import type { Recorded } from '../../domain/observation.js';
import { subjectKey, subjectOf } from '../../domain/subject.js';
import { tellsOfTrouble } from '../../domain/workload/controller-holdups.js';
import { type Columns, insertRows } from '../../db/bulk.js';
import type { Sql } from '../../db/sql.js';

/** A row depends on its observation alone, so an update costs the same however long the history is. */
export const OBJECT_RECORDS = 'object_records';

const COLUMNS: Columns<Recorded<ObjectRecord>> = {
  subject: ['uuid', ({ observation }) => subjectKey(subjectOf(observation))],
  at: ['timestamptz', roughTimeOf],
  rv: ['numeric', ({ observation }) => observation.rv ?? '0'],
  observation: ['hex', ({ id }) => id],
  cluster: ['text', ({ observation }) => observation.cluster],
  type: ['text', ({ observation }) => objectTypeOf(observation)],
  namespace: ['text', ({ observation }) => subjectOf(observation).namespace],
  name: ['text', ({ observation }) => observation.name],
  born: ['timestamptz', ({ observation }) => (observation.type === 'request' ? null : observation.created)],
  gone: ['boolean', ({ observation, seen }) => 'removed' in observation && seen.via === 'watch'],
  troubled: ['boolean', ({ observation: o }) => (o.type === 'deployment' || o.type === 'job') && tellsOfTrouble(o)],
  gist: ['text', (record) => JSON.stringify(queueGistOf(record))],
};

export async function indexObjectRecords(tx: Sql, records: readonly Recorded[]): Promise<void> {
  const own = records.filter((record): record is Recorded<ObjectRecord> => !!objectTypeOf(record.observation));
  await insertRows(tx, OBJECT_RECORDS, COLUMNS, own, 'ON CONFLICT DO NOTHING');
}

/** Drops the rows of these subjects whose observations were pruned or erased. */
export async function dropObjectRecords(tx: Sql, subjects: readonly string[]): Promise<void> {
  await tx.query(
    `DELETE FROM ${OBJECT_RECORDS} r WHERE subject = ANY($1::uuid[])
     AND NOT EXISTS (SELECT FROM observations o WHERE o.id = r.observation AND o.body IS NOT NULL)`,
    [subjects],
  );
}
