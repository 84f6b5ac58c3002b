import { VOLCANO_JOBS } from '../kinds/volcano-job.js';
import type { GroupVersion, Owner } from '../observation.js';
import { type JobCourse, jobOf, jobOfObject } from './jobs.js';
import type { GroupJob } from './model.js';
import type { Reported } from './outlook.js';
import type { Standing } from './member-set.js';

/** One run of one job under a group's name. It lasts through restarts, and through the objects that they replace. */
export class Run {
  /** Its end was reported, so nothing more is tried. */
  finished = false;
  suspended = false;
  deleted = false;
  succeeded = 0;
  /** The last member that failed, or was preempted or evicted, since the gang was last bound. */
  casualty: Standing | null = null;
  /** Its last restart since then. */
  restart: Reported | null = null;
  private named: GroupJob | undefined;
  private system: GroupVersion['system'] | undefined;
  private ownedByPods = false;
  private readonly owners = new Map<string, Owner>();
  private ownerless = false;
  private joined = 0;

  constructor(private readonly courses: ReadonlyMap<string, JobCourse>) {}

  /** That of its object, else the owner that all its members share. */
  get job(): GroupJob | null {
    const shared = this.owners.size === 1 && !this.ownerless ? [...this.owners.values()][0] : undefined;
    const job = this.named ?? (shared && jobOf(shared));
    return job ? { ...job, apiGroup: job.apiGroup ?? this.courses.get(job.uid ?? '')?.apiGroup ?? null } : null;
  }

  /** Nothing is known that would make its Pods again. */
  get bare(): boolean {
    return !this.named && (this.system === 'kueue' ? this.ownedByPods : this.owners.size === 0);
  }

  /** Its Pods serve until they are replaced, so their deletion is how it ends. */
  get serves(): boolean {
    return this.job?.kind === 'ReplicaSet' || this.job?.kind === 'Deployment';
  }

  /** Volcano's job gets no Pods until its group is admitted, and always reports its end. */
  get isVolcanoJob(): boolean {
    return this.job?.apiGroup === VOLCANO_JOBS;
  }

  /** KAI makes a group for each Pod of a Job. */
  get isPartOfJob(): boolean {
    return this.system === 'kai' && this.job?.apiGroup === 'batch' && this.joined <= 1;
  }

  get course(): JobCourse | undefined {
    return this.courses.get(this.job?.uid ?? '');
  }

  get hasWavesLeft(): boolean {
    return !this.isPartOfJob && this.succeeded < (this.course?.completions ?? 0);
  }

  noteObject(version: GroupVersion): void {
    this.system = version.system;
    // Deleting a job can take it from among the owners.
    this.named = jobOfObject(version) ?? this.named;
    this.ownedByPods ||= version.owners?.[0]?.kind === 'Pod';
  }

  noteMember(owner: Owner | null): void {
    this.joined++;
    if (owner) this.owners.set(owner.uid ?? owner.name, owner);
    else this.ownerless = true;
  }

  /** Whether a Pod of this owner continues it. */
  includes(owner: Owner | null): boolean {
    return (!!this.named && !this.finished) || this.system === 'kueue' || this.hasOwner(owner);
  }

  /** Whether a new object was made for the same job. */
  goesOnIn(version: GroupVersion | undefined): boolean {
    const uid = version && jobOfObject(version)?.uid;
    return !!uid && uid === this.job?.uid;
  }

  /** Kueue itself suspends and resumes its Jobs, and its Workload says why. */
  heeds({ job, what }: Reported): boolean {
    if (job === undefined) return true;
    if (this.system === 'kueue' && (what === 'suspended' || what === 'resumed')) return false;
    return job === this.job?.uid && !(what === 'succeeded' && this.isPartOfJob);
  }

  hasOwner(owner: Owner | null): boolean {
    return !!owner && this.owners.has(owner.uid ?? owner.name);
  }
}
