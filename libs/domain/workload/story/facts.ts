import type { Explanation, Trigger } from '../../explanation/responses.js';
import type { Group } from '../../group/responses.js';
import type { ObservationOf } from '../../observation.js';
import type { Pod } from '../../responses.js';
import type { StoryFacts } from '../../story/caveats.js';
import type { PodFold } from '../../story/folds.js';
import type { OutcomeCounts } from '../../story/outcome-counts.js';
import type { PodFacts } from '../../story/pod-facts.js';
import type { Preemption } from '../../story/preemptions.js';
import type { Instant } from '../../time.js';
import type { CourseFacts } from '../course.js';
import type { LostPod, Shortfall, WorkloadCause, WorkloadCourse } from '../model.js';
import { overlaps } from '../runs.js';
import type { Remark } from './remarks.js';

/** What a story leads with. */
export interface Focus {
  shortfall: Shortfall | undefined;
  cause: WorkloadCause | undefined;
}

/** What one workload of a namespace had of a quota's resource. */
export interface QuotaHolder {
  resource: string;
  /** `Kind/name`; null for Pods that have none. */
  workload: string | null;
  pods: number;
  /** Null for a resource that is not recorded. */
  amount: number | null;
}

export interface WorkloadFacts extends StoryFacts, Focus, Pick<CourseFacts, 'history' | 'jobs' | 'now' | 'window'> {
  course: WorkloadCourse;
  /** By uid, the typical Pods of the main causes, with their explanations if they waited for a node. */
  typical: ReadonlyMap<string, { pod: Pod; explanation?: Explanation }>;
  /** The typical Pod of the leading cause, if only the scheduler's words tell of that. */
  unexplained?: Pick<PodFacts, 'pod' | 'entries' | 'needs'>;
  /** The Pods of other revisions that held nodes while that Pod waited. */
  serving: readonly { owner: string; pods: number }[];
  quotaHolders: readonly QuotaHolder[];
  quotaChanges: readonly Trigger[];
  /** When its newest Pod was created. */
  newestAt: Instant | undefined;
  remarks: readonly Remark[];
  lostPods: readonly LostPod[];
  outcomeCounts: OutcomeCounts;
  folds: readonly PodFold[];
  preemptions: readonly Preemption[];
  groups: readonly Group[];
  /** Of a Volcano job whose PodGroup is not on record, its own latest version. */
  volcanoJob?: ObservationOf<'volcanoJob'>;
}

/** In seconds. A Pod that was lost and replaced sooner than this, with nothing in its way, is not what to lead with. */
const BRIEF = 30;

/** The trouble that still lasts, else the longest; and of its causes, the one that held it up longest. */
export function focusOf({ shortfalls, causes }: WorkloadCourse): Focus {
  const telling = shortfalls.filter(
    (each) =>
      !each.routine && (each.to === null || each.seconds >= BRIEF || causes.some((cause) => overlaps(cause, each))),
  );
  const shortfall = telling.find(({ to }) => to === null) ?? telling.toSorted((a, b) => b.seconds - a.seconds)[0];
  if (!shortfall) return { shortfall, cause: causes[0] };
  const own = causes.filter((cause) => overlaps(cause, shortfall) || cause.from === shortfall.from);
  const lasting = shortfall.to === null ? own.find(({ to }) => to === null) : undefined;
  return { shortfall, cause: lasting ?? own.find((cause) => overlaps(cause, shortfall.standstill)) ?? own[0] };
}
