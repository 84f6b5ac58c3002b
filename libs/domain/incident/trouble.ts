import type { Finding } from '../finding.js';
import type { GroupEntry } from '../group/model.js';
import type { Move, OutageAccount } from '../outage/account.js';
import type { Overstay } from '../outage/model.js';
import type { Pod } from '../responses.js';
import type { Instant } from '../time.js';
import type { Shortfall, WorkloadCause, WorkloadCourse, WorkloadEnding } from '../workload/model.js';
import type { IncidentGroup } from './model.js';

/** Two troubles are of one incident if they have a tie with the same key at the same time. */
export interface Tie {
  key: string;
  from: Instant;
  /** Null while it lasts. */
  to: Instant | null;
}

interface Details {
  wait: { pod: Pod };
  /** A Pod was preempted, evicted or rejected. */
  loss: Move;
  outage: { account: OutageAccount };
  overstay: { overstay: Overstay };
  shortfall: { course: WorkloadCourse; shortfall: Shortfall };
  /** Its Pods could not be made, or could not start. */
  holdup: { course: WorkloadCourse; cause: WorkloadCause };
  failure: { course: WorkloadCourse; ending: WorkloadEnding };
  /** A group's changes of state from the start of a wait to its end, or the one by which it failed. */
  group: { group: IncidentGroup; entries: GroupEntry[]; said: GroupEntry | undefined };
  finding: { finding: Finding };
}

export type TroubleType = keyof Details;

export type Trouble<Type extends TroubleType = TroubleType> = {
  [Each in Type]: Details[Each] & {
    type: Each;
    /** Tells it from any other of its type. */
    id: string;
    from: Instant;
    to: Instant | null;
    ties: Tie[];
    /** Whether it would be an incident on its own. The others are told only as part of one. */
    notable: boolean;
  };
}[Type];

export function ofType<Type extends TroubleType>(troubles: readonly Trouble[], type: Type): Trouble<Type>[] {
  return troubles.filter((trouble) => trouble.type === type) as unknown as Trouble<Type>[];
}

export interface GroupFacts {
  group: IncidentGroup;
  /** `Kind/name`, of one of its members. */
  workload: string | null;
  /** Its changes of state, and the updates of its object that have a message. Both are in order. */
  states: readonly GroupEntry[];
  updates: readonly GroupEntry[];
}

/** What a report is made from, for one cluster and one window. */
export interface TroubleFacts {
  now: Instant;
  /** Whether only some namespaces are told, so that a node matters only for their Pods. */
  partial: boolean;
  /** Measured within the window. */
  waits: readonly Pod[];
  losses: readonly (Move & { groupIds: readonly string[] })[];
  outages: readonly OutageAccount[];
  overstays: readonly Overstay[];
  courses: readonly WorkloadCourse[];
  groups: readonly GroupFacts[];
  findings: readonly Finding[];
}
