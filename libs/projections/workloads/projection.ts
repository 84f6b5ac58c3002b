import { chunksOf, groupBy } from '../../domain/collections.js';
import { findingsOn } from '../../domain/findings/check.js';
import { derivedId } from '../../domain/ids.js';
import { WORKLOADS } from '../../domain/kinds/workloads.js';
import { resourceName } from '../../domain/kinds/kind.js';
import { type Subject, subjectKey } from '../../domain/subject.js';
import type { Holdup } from '../../domain/workload/holdups.js';
import { refOf } from '../../domain/workload/names.js';
import type { Sql } from '../../db/sql.js';
import type { Projection } from '../async/apart.js';
import type { Changes } from '../async/projection.js';
import { type FindingsOfSubject, replaceFindings } from '../findings.js';
import { limitsOf } from '../limits.js';
import { troublesOfControllers, troublesOfPods } from './sources.js';
import { holdupsIn, replaceTroubles, type Troubled, TROUBLES } from './troubles.js';

export const WORKLOAD_RULE = 'workload';

const AT_ONCE = 2000;
const RESOURCES = WORKLOADS.map(({ resources }) => resourceName(resources[0]));
const KIND_OF_SUBJECT = new Map<string, string>(
  WORKLOADS.map(({ subject, resources }) => [subject, resources[0].kind]),
);

/** Those whose length rests on the object. */
const OF_CONTROLLER = `(holdup ->> 'podUid' IS NULL OR holdup ->> 'kind' = 'Terminating')`;

const HOLDUPS = `
  SELECT t.namespace, t.workload, t.owner, t.holdup FROM unnest($2::text[], $3::text[]) AS given (namespace, workload)
  JOIN workload_troubles t ON t.cluster = $1 AND t.namespace = given.namespace COLLATE "C" AND t.workload = given.workload
  WHERE t.holdup IS NOT NULL ORDER BY t.subject, t.ordinal`;

const RESTING_ON_OBJECTS = `
  SELECT DISTINCT t.cluster, t.namespace, t.workload
  FROM unnest($1::text[], $2::text[], $3::text[], $4::text[]) AS given (cluster, namespace, owner, parent)
  JOIN workload_troubles t ON t.cluster = given.cluster AND t.namespace = given.namespace COLLATE "C"
    AND t.workload IN (given.owner, given.parent) AND t.owner = given.owner
  WHERE t.holdup IS NOT NULL AND ${OF_CONTROLLER}`;

/** The subject of a workload's findings. */
export const workloadKey = ({ cluster, namespace, workload }: Troubled): string =>
  derivedId(cluster, 'workload', namespace, workload);

/** A list can show that an object has gone, which ends what held it up. */
async function listedSubjects(tx: Sql, { lists }: Changes): Promise<Subject[]> {
  const clusters = lists.flatMap(({ cluster, resource }) => (RESOURCES.includes(resource) ? cluster : []));
  if (clusters.length === 0) return [];
  const rows = await tx.query<Omit<Troubled, 'workload'> & { owner: string }>(
    `SELECT DISTINCT cluster, namespace, owner FROM workload_troubles WHERE cluster = ANY($1) AND holdup IS NOT NULL AND ${OF_CONTROLLER}`,
    [clusters],
  );
  return rows.flatMap((row) => {
    const { kind, ...named } = refOf(row, row.owner);
    const watched = WORKLOADS.find(({ resources }) => resources[0].kind === kind);
    return watched ? { ...named, kind: watched.subject } : [];
  });
}

async function touchedControllers(tx: Sql, subjects: readonly Subject[]): Promise<Troubled[]> {
  const byKey = new Map(subjects.map((subject) => [subjectKey(subject), subject]));
  const changed = await replaceTroubles(tx, [...byKey.keys()], await troublesOfControllers(tx, byKey));
  const resting = await tx.query<Troubled>(RESTING_ON_OBJECTS, [
    subjects.map(({ cluster }) => cluster),
    subjects.map(({ namespace }) => namespace),
    subjects.map(({ kind, name }) => `${KIND_OF_SUBJECT.get(kind)}/${name}`),
    subjects.map(({ name }) => `CronJob/${name.replace(/-[^-]*$/, '')}`),
  ]);
  return [...changed, ...resting];
}

async function judge(tx: Sql, cluster: string, workloads: readonly Troubled[]): Promise<void> {
  const limits = await limitsOf(tx, cluster);
  const rows = await tx.query<Omit<Troubled, 'cluster'> & { owner: string; holdup: Holdup }>(HOLDUPS, [
    cluster,
    workloads.map(({ namespace }) => namespace),
    workloads.map(({ workload }) => workload),
  ]);
  const byWorkload = groupBy(rows, ({ namespace, workload }) => `${namespace} ${workload}`);
  const judged: FindingsOfSubject[] = [];
  for (const each of workloads) {
    const holdups = await holdupsIn(tx, each, byWorkload.get(`${each.namespace} ${each.workload}`) ?? []);
    const findings = findingsOn('workload', { workload: refOf(each, each.workload), holdups }, limits);
    judged.push({ subject: workloadKey(each), bornAt: null, findings });
  }
  await replaceFindings(tx, WORKLOAD_RULE, judged);
}

/** Keeps what held each workload up, and raises `WorkloadStuck`. A round of ordinary Pods runs no statement here. */
export const workloadProjection: Projection = {
  tables: [TROUBLES.name],
  async derive(tx, changes) {
    const touched: Troubled[][] = [];
    const pods = changes.pods.flatMap(({ key, heldUp }) => (heldUp ? key : []));
    for (const keys of chunksOf(pods, AT_ONCE))
      touched.push(await replaceTroubles(tx, keys, await troublesOfPods(tx, keys)));
    const controllers = changes.subjects.filter(({ kind }) => KIND_OF_SUBJECT.has(kind));
    for (const subjects of chunksOf([...controllers, ...(await listedSubjects(tx, changes))], AT_ONCE))
      touched.push(await touchedControllers(tx, subjects));
    if (changes.limits.length > 0) {
      const all = 'SELECT DISTINCT cluster, namespace, workload FROM workload_troubles WHERE cluster = ANY($1)';
      touched.push(await tx.query<Troubled>(all, [changes.limits]));
    }
    const distinct = new Map(
      touched.flat().map((each) => [`${each.cluster} ${each.namespace} ${each.workload}`, each]),
    );
    for (const [cluster, own] of groupBy(distinct.values(), (each) => each.cluster))
      for (const some of chunksOf(own, AT_ONCE)) await judge(tx, cluster, some);
  },
};
