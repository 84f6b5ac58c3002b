// What a group needs to know of the Job that it stands for, whether that is Kubernetes' or Volcano's.
import { groupBy } from '../collections.js';
import type { TimeSource } from '../entry.js';
import { VOLCANO_JOBS } from '../kinds/volcano-job.js';
import type { GroupVersion, JobVersion, ObservationOf, Owner, Recorded } from '../observation.js';
import { addSeconds, type Instant, instant, type Timestamp } from '../time.js';
import type { Member } from './member.js';
import type { GroupJob } from './model.js';
import type { Report } from './reports.js';
import { inVersionOrder } from './version-order.js';

type VolcanoJob = ObservationOf<'volcanoJob'>;
type AnyJob = JobVersion | VolcanoJob;
type Stamped = Report & { time?: Timestamp };

export interface JobReport extends Report {
  rv: string;
  at: Instant | null;
  timeSource: TimeSource;
  observations: string[];
}

export interface JobCourse {
  apiGroup: string;
  /** Only of a Job that runs in waves. */
  completions?: number;
  reports: JobReport[];
}

export interface JobFacts {
  uid: string;
  deadline?: Instant;
  /** An owner that a Workload could stand for. */
  ownerUid?: string;
  course?: JobCourse;
}

const MAX_REPORTS = 1000;

function endOfJob({ conditions = [] }: JobVersion): Stamped | undefined {
  const find = (type: string) => conditions.find((each) => each.type === type);
  const failure = find('FailureTarget') ?? find('Failed');
  if (!failure) return find('Complete') && { what: 'succeeded', time: find('Complete')!.at };
  const { reason: cause, message, at: time } = failure;
  return { what: 'failed', reason: cause === 'DeadlineExceeded' ? cause : undefined, cause, message, time };
}

function reportOfJob(job: JobVersion, previous?: JobVersion): Stamped | undefined {
  const end = endOfJob(job);
  if (end || !previous) return end;
  if (job.removed || job.terminating) return { what: 'deleted' };
  // An earlier release did not keep `suspended`, nor `desired`.
  if (job.suspended === previous.suspended || job.desired === undefined || previous.desired === undefined)
    return undefined;
  const time = job.writers?.spec?.at;
  return job.suspended ? { what: 'suspended', cause: 'Suspended', time } : { what: 'resumed', time };
}

const isAborted = (job?: VolcanoJob): boolean => job?.phase === 'Aborting' || job?.phase === 'Aborted';

function reportOfVolcanoJob(job: VolcanoJob, previous?: VolcanoJob): Stamped | undefined {
  const { phase, phaseAt: time, retries = 0, maxRetry = Infinity } = job;
  const acted = (action: RegExp) => ({
    time,
    onEviction: job.onEviction?.some((each) => action.test(each)) || undefined,
  });
  if (phase === 'Completing' || phase === 'Completed') return { what: 'succeeded', time };
  if (phase === 'Terminating' || phase === 'Terminated')
    return { what: 'failed', reason: 'Deactivated', cause: 'Terminated', ...acted(/^Terminate/) };
  // A restart that uses up its retries can only fail.
  if (retries >= maxRetry && (phase === 'Restarting' || (phase === 'Failed' && retries > 0)))
    return { what: 'failed', cause: 'maxRetry', message: `It has used up its retries (maxRetry is ${maxRetry})`, time };
  if (phase === 'Failed') return { what: 'failed', time };
  if (job.removed || job.terminating) return { what: 'deleted' };
  if (isAborted(job))
    return isAborted(previous) ? undefined : { what: 'suspended', cause: 'Aborted', ...acted(/^Abort/) };
  if (isAborted(previous)) return { what: 'resumed', time };
  if (!previous || retries <= (previous.retries ?? 0)) return undefined;
  return { what: 'restarted', cause: 'Restarted', ...acted(/^Restart/) };
}

/** Up to its end. `versions` are of one job, in order. */
function reportsOf(versions: readonly Recorded<AnyJob>[]): JobReport[] {
  const reports: JobReport[] = [];
  for (const [index, { id, observation: job, seen }] of versions.entries()) {
    const previous = versions[index - 1]?.observation;
    const found =
      job.type === 'job'
        ? reportOfJob(job, previous as JobVersion | undefined)
        : reportOfVolcanoJob(job, previous as VolcanoJob | undefined);
    if (!found) continue;
    const { time, ...report } = found;
    const at = time ? instant(time) : seen.via === 'watch' ? seen.at : null;
    reports.push({
      ...report,
      rv: job.rv,
      at,
      timeSource: time ? 'cluster' : at ? 'observed' : 'estimated',
      observations: [id],
    });
    if (report.what === 'succeeded' || report.what === 'failed' || report.what === 'deleted') break;
  }
  return reports.slice(-MAX_REPORTS);
}

function factsOf(uid: string, versions: readonly Recorded<AnyJob>[]): JobFacts {
  const facts: JobFacts = { uid };
  const reports = reportsOf(versions);
  let completions: number | undefined;
  for (const { observation: job } of versions) {
    if (job.type === 'volcanoJob') return { uid, course: { apiGroup: VOLCANO_JOBS, reports } };
    const { owners, startedAt, activeDeadlineSeconds: seconds } = job;
    // Suspending a Job clears its start, and deleting its owner may clear that. What was known stays on record.
    if (startedAt && seconds !== undefined) facts.deadline = addSeconds(startedAt, seconds);
    // Kueue queues a CronJob's Jobs, never the CronJob.
    facts.ownerUid = owners?.[0]?.kind === 'CronJob' ? undefined : (owners?.[0]?.uid ?? facts.ownerUid);
    completions = (job.completions ?? 0) > (job.desired ?? Infinity) ? job.completions : undefined;
  }
  return completions || reports.length > 0 ? { ...facts, course: { apiGroup: 'batch', completions, reports } } : facts;
}

/** Of the jobs that have had one name, those of which there is something to know. */
export function jobsIn(records: readonly Recorded[]): JobFacts[] {
  const versions = records
    .filter(
      (each): each is Recorded<AnyJob> => each.observation.type === 'job' || each.observation.type === 'volcanoJob',
    )
    .sort(inVersionOrder);
  return [...groupBy(versions, ({ observation }) => observation.uid)]
    .map(([uid, own]) => factsOf(uid, own))
    .filter(({ deadline, ownerUid, course }) => deadline ?? ownerUid ?? course);
}

/** These own a group's object without being what runs in it. */
const NO_JOBS = ['Pod', 'Workload', 'CompositePodGroup', 'CronJob'];

export function jobOf({ kind, name, uid }: Owner, apiGroup?: string): GroupJob {
  return { kind, apiGroup: apiGroup ?? null, name, uid: uid ?? null };
}

/** The job that a group's object was made for, if it names one. */
export function jobOfObject({ owners = [], ownerApiGroup }: GroupVersion): GroupJob | undefined {
  const owner = owners.find(({ kind }) => !NO_JOBS.includes(kind));
  return owner && jobOf(owner, owner === owners[0] ? ownerApiGroup : undefined);
}

/** The uids of the Jobs that own its object or its members. */
export function jobsOf({
  versions,
  members,
}: {
  versions: readonly Recorded<GroupVersion>[];
  members: readonly Member[];
}): string[] {
  const owners = [
    ...versions.flatMap(({ observation }) => observation.owners ?? []),
    ...members.map(({ pod }) => pod.owner),
  ];
  return [...new Set(owners.flatMap((owner) => (owner?.kind === 'Job' && owner.uid ? [owner.uid] : [])))].sort();
}
