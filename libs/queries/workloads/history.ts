// A workload's own object, as far as the caller may see it.
import { WORKLOAD_TYPES } from '../../domain/kinds/workloads.js';
import { bornAt } from '../../domain/objects/lives.js';
import type { ObjectHistory, ObjectOf, ObjectType } from '../../domain/objects/model.js';
import type { Trigger } from '../../domain/explanation/responses.js';
import type { EventVersion } from '../../domain/observation.js';
import type { Window } from '../../domain/responses.js';
import { addSeconds, instant, type Instant } from '../../domain/time.js';
import { changesIn } from '../../domain/workload/changes.js';
import { liesIn } from '../../domain/workload/course.js';
import { endingsIn, endingsReported } from '../../domain/workload/endings.js';
import type { DatedWorkload } from '../../domain/workload/levels.js';
import type { WorkloadChange, WorkloadEnding, WorkloadRef } from '../../domain/workload/model.js';
import { quotaChangesIn } from '../../domain/workload/quotas.js';
import { eventsAbout, historiesOf, type ObjectFilter } from '../../projections/objects/read.js';
import { withWitnesses } from '../../projections/objects/witnesses.js';
import { grantedNamespaces } from '../access.js';
import type { QueryContext } from '../query.js';
import { withRemovalsDated } from './removals.js';

type Place = Pick<WorkloadRef, 'cluster' | 'namespace'>;

/** The newest of a CronJob's Jobs that are read. */
const MAX_JOBS = 2000;
const [RUN_UP_SECONDS, RUN_OUT_SECONDS] = [7 * 86_400, 60];

/** From when the caller may see a namespace's objects: a namespace that was made anew does not inherit the old one's. */
async function visibleFrom({ sql, access }: QueryContext, { cluster, namespace }: Place): Promise<Instant | undefined> {
  const granted = grantedNamespaces(access, cluster);
  if (granted === 'all') return '';
  if (!granted.includes(namespace)) return undefined;
  const text = 'SELECT created_at AS at FROM namespaces WHERE cluster = $1 AND name = $2';
  return (await sql.query<{ at: Instant }>(text, [cluster, namespace]))[0]?.at ?? '';
}

export async function visibleHistories<Type extends ObjectType>(
  context: QueryContext,
  filter: ObjectFilter<Type> & Place,
  window: Window,
): Promise<ObjectHistory<ObjectOf<Type>>[]> {
  const from = await visibleFrom(context, filter);
  if (from === undefined) return [];
  const histories = await withWitnesses(context.sql, filter.cluster, await historiesOf(context.sql, filter, window));
  return (await withRemovalsDated(context.sql, filter.cluster, histories))
    .map((history) => ({ ...history, versions: history.versions.filter(({ object }) => bornAt(object) >= from) }))
    .filter(({ versions }) => versions.length > 0);
}

/** A revision is numbered a moment after it was made, and only the earlier ones tell that it is a rollback. */
const withRunUp = ({ since, until }: Window): Window => ({
  since: since && addSeconds(since, -RUN_UP_SECONDS),
  until: until && addSeconds(until, RUN_OUT_SECONDS),
});

/** It holds the window, and some time on each side. */
export async function historyOfWorkload(
  context: QueryContext,
  { cluster, namespace, kind, name }: WorkloadRef,
  window: Window,
): Promise<DatedWorkload[]> {
  const type = WORKLOAD_TYPES.get(kind);
  const [history] = type
    ? await visibleHistories(context, { cluster, namespace, type, names: [name] }, withRunUp(window))
    : [];
  return history?.versions ?? [];
}

/** The latest version, up to the window's end, of the Volcano job of this name. */
export async function volcanoJobOf(
  context: QueryContext,
  { cluster, namespace, name }: WorkloadRef,
  { until }: Window,
): Promise<ObjectOf<'volcanoJob'> | undefined> {
  const [history] = await visibleHistories(
    context,
    { cluster, namespace, type: 'volcanoJob', names: [name] },
    { until },
  );
  return history?.versions.at(-1)?.object;
}

/** Of a CronJob, by name. One that was started by hand counts if its name begins with the CronJob's. */
export async function jobsOf(
  context: QueryContext,
  { cluster, namespace, kind, name }: WorkloadRef,
  window: Window,
): Promise<Map<string, DatedWorkload[]>> {
  if (kind !== 'CronJob') return new Map();
  const rows = await context.sql.query<{ name: string }>(
    `SELECT name FROM object_records WHERE cluster = $1 AND type = 'job' AND namespace = $2 AND starts_with(name, $3)
     GROUP BY name HAVING coalesce(min(born) < $4::timestamptz, true) ORDER BY min(at) DESC, name LIMIT ${MAX_JOBS}`,
    [cluster, namespace, `${name}-`, window.until ?? 'infinity'],
  );
  const filter = { cluster, namespace, type: 'job', names: rows.map((row) => row.name) } as const;
  const isOwn = ({ object }: DatedWorkload): boolean =>
    !!object.owners?.some((owner) => owner.kind === kind && owner.name === name);
  const jobs = await visibleHistories(context, filter, window);
  return new Map(jobs.flatMap((job) => (job.versions.some(isOwn) ? [[job.name, job.versions]] : [])));
}

/** The latest state of each Event about it. */
export async function eventsOfWorkload(context: QueryContext, workload: WorkloadRef): Promise<EventVersion[]> {
  const from = WORKLOAD_TYPES.has(workload.kind) ? await visibleFrom(context, workload) : undefined;
  if (from === undefined) return [];
  const events = (await eventsAbout(context.sql, workload.cluster, workload)).map(({ observation }) => observation);
  return events.filter(({ firstAt }) => (firstAt ? instant(firstAt) : '') >= from);
}

/** What Events say of a Job's end. */
export async function reportedEndings(context: QueryContext, workload: WorkloadRef): Promise<WorkloadEnding[]> {
  return workload.kind === 'Job' ? endingsReported(await eventsOfWorkload(context, workload)) : [];
}

/** Oldest first. */
export async function changesOf(
  context: QueryContext,
  workload: WorkloadRef,
  window: Window,
): Promise<WorkloadChange[]> {
  const history = await historyOfWorkload(context, workload, window);
  return changesIn(workload, history).filter(({ at }) => liesIn(window, at));
}

export async function endingsOf(
  context: QueryContext,
  workload: WorkloadRef,
  window: Window,
): Promise<WorkloadEnding[]> {
  const history = await historyOfWorkload(context, workload, window);
  const endings = history.length > 0 ? endingsIn(history) : await reportedEndings(context, workload);
  return endings.filter(({ at }) => liesIn(window, at));
}

/** How the limits of a namespace's quotas changed, oldest first. */
export async function quotaChangesOf(
  context: QueryContext,
  { cluster, namespace }: Place,
  names: readonly string[],
  window: Window,
): Promise<Trigger[]> {
  const quotas = await visibleHistories(context, { cluster, namespace, type: 'quota', names }, window);
  return quotaChangesIn(quotas).filter(({ at }) => liesIn(window, at));
}
