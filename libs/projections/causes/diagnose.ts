import { groupBy } from '../../domain/collections.js';
import type { Diagnoses } from '../../domain/wait/cause-spans.js';
import type { DiagnosedRun } from '../../domain/wait/model.js';
import { causesOfRuns } from '../../domain/wait/run-causes.js';
import type { Columns } from '../../db/bulk.js';
import type { Sql } from '../../db/sql.js';
import type { Changes } from '../async/projection.js';
import type { ChangeSet } from '../change-set.js';
import { DerivedTable } from '../derived-table.js';
import type { RecentPods } from '../inline/known-pods.js';
import { replayAll } from './replays.js';
import { type Run, runsOf } from './runs.js';
import { writeCauses } from './write.js';

const COLUMNS: Columns<Run> = {
  subject: ['uuid', ({ subject }) => subject],
  entry: ['uuid', ({ entry }) => entry],
  cluster: ['text', ({ cluster }) => cluster],
  first_at: ['timestamptz', ({ first }) => first.moment.at],
  last_at: ['timestamptz', ({ first, last = first }) => last.moment.at],
  rv: ['numeric', ({ first }) => first.moment.rv],
  reads_claims: ['boolean', ({ first: { candidate } }) => !!(candidate.volumeClaims ?? candidate.claims)],
  stale: ['boolean', () => false],
};

const DIAGNOSES = new DerivedTable<Run>('diagnoses', ['subject', 'entry'], COLUMNS);

const STORED = `
  SELECT run FROM (SELECT subject, array_agg(entry) AS good FROM diagnoses WHERE subject = ANY($1::uuid[]) GROUP BY subject) d,
    jsonb_array_elements((SELECT context -> 'diagnosed' FROM pods WHERE subject = d.subject)) run
  WHERE (run ->> 'entry')::uuid = ANY(good)`;

/** By entry, what was found before and no change to the cluster's past has touched since. */
async function stillGood(tx: Sql, subjects: readonly string[]): Promise<Map<string, DiagnosedRun>> {
  const rows = await tx.query<{ run: DiagnosedRun }>(STORED, [subjects]);
  return new Map(rows.map(({ run }) => [run.entry, run]));
}

/** Replays those runs of these Pods that are new, changed or stale, and stores their causes. */
export async function diagnosePods(
  tx: Sql,
  { pods }: Changes,
  changeSet: ChangeSet,
  recent?: RecentPods,
): Promise<void> {
  const subjects = pods.map(({ key }) => key);
  const runs = await runsOf(tx, subjects, recent);
  const known = await stillGood(tx, subjects);
  const due = runs.filter(({ entry, basis }) => known.get(entry)?.basis !== basis);
  for (const [cluster, own] of groupBy(due, (run) => run.cluster)) {
    const found = await causesOfRuns(own, (attempts) => replayAll(tx, cluster, attempts));
    for (const [index, { entry, basis, blocker, first }] of own.entries())
      known.set(entry, { entry, basis, blocker, at: first.moment.at, ...found[index]! });
  }
  await DIAGNOSES.replace(tx, subjects, runs);
  const byPod = groupBy(runs, ({ subject }) => subject);
  const diagnosesOf = (subject: string): Diagnoses => ({
    diagnosed: byPod.get(subject)?.map(({ entry }) => known.get(entry)!),
  });
  await writeCauses(tx, new Map(subjects.map((subject) => [subject, diagnosesOf(subject)])), changeSet, recent);
}
