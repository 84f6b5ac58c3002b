// A job that is queued has no Pods, so it is found through the groups that stand for it.
import type { Group } from '../../domain/group/responses.js';
import { VOLCANO_JOBS } from '../../domain/kinds/volcano-job.js';
import type { Window } from '../../domain/responses.js';
import type { Reading } from '../../domain/story/target.js';
import { leadingGroup, runsAsJob } from '../../domain/workload/job-groups.js';
import type { DatedWorkload } from '../../domain/workload/levels.js';
import type { WorkloadRef } from '../../domain/workload/model.js';
import { Groups } from '../../db/entities.js';
import { type Place, selectVisible } from '../access.js';
import { groupsById } from '../groups/rows.js';
import type { QueryContext } from '../query.js';

/** The newest that are read. */
const MAX_GROUPS = 50;

type Job = Pick<Reading, 'kind' | 'name'> & Place;

/** The groups of the jobs of a name, newest first. */
export async function groupsOfJob({ sql, access }: QueryContext, job: Job, window: Window = {}): Promise<Group[]> {
  const rows = await selectVisible<{ id: string }>(sql, access, [Groups, 'g'], job)
    .select(`replace(g.id::text, '-', '')`, 'id')
    .equals('g.job_name', job.name)
    .equals('lower(g.job_kind)', job.kind?.toLowerCase())
    .within('g.created_at', { until: window.until })
    .within(`coalesce(g.ended_at, 'infinity')`, { since: window.since })
    .orderBy('g.created_at DESC, g.id')
    .limit(MAX_GROUPS)
    .rows();
  const ids = rows.map(({ id }) => id);
  return ids.length === 0 ? [] : (await groupsById(sql, access, ids)).filter((group) => group !== null);
}

export const isVolcanoJobs = ({ job }: Group): boolean => job?.apiGroup === VOLCANO_JOBS;

/** The group whose story is a job's own: one that stands for it or for its owner, or else that its Pods joined. */
export async function groupHolding(
  context: QueryContext,
  workload: WorkloadRef,
  known: { history: readonly DatedWorkload[]; joined: readonly Group[]; window: Window },
): Promise<Group | undefined> {
  if (!runsAsJob(workload.kind)) return undefined;
  const { history, joined, window } = known;
  const object = history.findLast(({ at }) => window.until === undefined || at < window.until)?.object;
  // A JobSet's Jobs are queued as one.
  const owners = (object?.owners ?? []).filter(({ kind }) => runsAsJob(kind));
  const jobs = [workload, ...owners.map(({ kind, name }) => ({ ...workload, kind, name }))];
  const named = await Promise.all(jobs.map((job) => groupsOfJob(context, job, window)));
  const all = [...new Map([...named.flat(), ...joined].map((group) => [group.id, group])).values()];
  const uids = object && [object.uid, ...owners.map(({ uid }) => uid)];
  const isKubernetes = !!object || all.some(({ job }) => job?.apiGroup === 'batch');
  // An earlier Job of the name, or one of Volcano's, is another job.
  const isOwn = (group: Group): boolean => {
    const { job } = group;
    if (uids && job?.uid && jobs.some(({ name }) => name === job.name)) return uids.includes(job.uid);
    return !(isKubernetes && isVolcanoJobs(group));
  };
  return leadingGroup(all.filter(isOwn));
}
