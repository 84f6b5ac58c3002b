// Where the troubles of workloads come from: their Pods, their controllers' Events and their own conditions.
import { groupBy } from '../../domain/collections.js';
import { refusalsOf } from '../../domain/related/refusals.js';
import { type Subject, subjectKey } from '../../domain/subject.js';
import type { Instant } from '../../domain/time.js';
import { conditionHoldups, refusalHoldup } from '../../domain/workload/controller-holdups.js';
import { endingsIn, endingsReported } from '../../domain/workload/endings.js';
import { HOLDUP_ENTRIES, podHoldups } from '../../domain/workload/holdups.js';
import { workloadOfOwner } from '../../domain/workload/names.js';
import { Entries, Pods } from '../../db/entities.js';
import { isOneOf, type Sql } from '../../db/sql.js';
import { observationsOf } from '../../eventstore/observations.js';
import { historiesOf } from '../objects/read.js';
import { entryOf, type EntryRow, podOf, type PodRow } from '../rows.js';
import { type Trouble, troubleOf, workloadHistory } from './troubles.js';

const TELLING_ENTRIES = `
  SELECT subject, ${Entries.select()} FROM entries
  WHERE subject = ANY($1::uuid[]) AND ${isOneOf('kind', HOLDUP_ENTRIES)} ORDER BY subject, ordinal`;

/** `until` is soon after the first record that follows the last trouble; null if there is none. */
const TROUBLED_OBJECTS = `
  SELECT t.subject, t.type, t.since, (SELECT min(at) FROM object_records r WHERE r.subject = t.subject AND r.at > t.last)
    + interval '30 minutes' AS until
  FROM (SELECT subject, type, min(at) AS since, max(at) AS last FROM object_records
    WHERE troubled AND subject = ANY($1::uuid[]) GROUP BY 1, 2) t`;

export async function troublesOfPods(tx: Sql, subjects: readonly string[]): Promise<Trouble[]> {
  const pods = await tx.query<PodRow>(`SELECT ${Pods.select()} FROM pods WHERE subject = ANY($1::uuid[])`, [subjects]);
  const rows = await tx.query<EntryRow & { subject: string }>(TELLING_ENTRIES, [subjects]);
  const entries = groupBy(rows, ({ subject }) => subject);
  return pods.flatMap((row) => {
    const { subject, cluster, namespace, workload, createdAt } = row;
    const whose = { subject, cluster, namespace, owner: workload!, bornAt: createdAt };
    return podHoldups(podOf(row), (entries.get(subject) ?? []).map(entryOf)).map((holdup) => troubleOf(whose, holdup));
  });
}

function failure({ cluster, namespace, name }: Subject, subject: string, at: Instant): Trouble {
  return { subject, cluster, namespace, owner: `Job/${name}`, bornAt: at, fromAt: at, toAt: at, holdup: null };
}

async function reported(tx: Sql, subjects: ReadonlyMap<string, Subject>): Promise<Trouble[]> {
  const keys = [...subjects].flatMap(([key, { kind }]) => (kind === 'owner' ? key : []));
  return [...(await observationsOf(tx, keys))].flatMap(([subject, records]) => {
    const own = subjects.get(subject)!;
    const { cluster, namespace } = own;
    const refusals = refusalsOf(records).map((entry) => {
      const whose = { subject, cluster, namespace, owner: workloadOfOwner(entry.owner), bornAt: entry.at };
      return troubleOf(whose, refusalHoldup(entry));
    });
    const events = records.flatMap(({ observation }) => (observation.type === 'event' ? observation : []));
    return [...refusals, ...endingsReported(events).map(({ at }) => failure(own, subject, at))];
  });
}

async function stated(tx: Sql, subjects: ReadonlyMap<string, Subject>): Promise<Trouble[]> {
  type Row = { subject: string; type: string; since: Instant; until: Instant | null };
  const rows = await tx.query<Row>(TROUBLED_OBJECTS, [[...subjects.keys()]]);
  const troubles: Trouble[] = [];
  for (const { subject, since, until } of rows.filter(({ type }) => type === 'deployment')) {
    const { cluster, namespace, name } = subjects.get(subject)!;
    const workload = { cluster, namespace, kind: 'Deployment', name };
    for (const holdup of conditionHoldups(await workloadHistory(tx, workload, { since, until: until ?? undefined })))
      troubles.push(
        troubleOf({ subject, cluster, namespace, owner: `Deployment/${name}`, bornAt: holdup.from }, holdup),
      );
  }
  const jobs = rows.flatMap(({ subject, type }) => (type === 'job' ? subjects.get(subject)! : []));
  for (const same of groupBy(jobs, ({ cluster, namespace }) => `${cluster} ${namespace}`).values()) {
    const { cluster, namespace } = same[0]!;
    const names = same.map(({ name }) => name);
    for (const { name, versions } of await historiesOf(tx, { cluster, type: 'job', namespace, names })) {
      const job: Subject = { cluster, kind: 'owner', namespace, name };
      for (const { at, failed } of endingsIn(versions)) if (failed) troubles.push(failure(job, subjectKey(job), at));
    }
  }
  return troubles;
}

/** `subjects` are by key. */
export async function troublesOfControllers(tx: Sql, subjects: ReadonlyMap<string, Subject>): Promise<Trouble[]> {
  return [...(await reported(tx, subjects)), ...(await stated(tx, subjects))];
}
