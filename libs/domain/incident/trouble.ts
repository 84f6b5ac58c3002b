import type { Finding } from '../finding.js';
import type { GenerationEnding, GroupEntry, GroupReason } from '../group/model.js';
import type { Group, GroupGeneration } from '../group/responses.js';
import type { Move, OutageAccount } from '../outage/account.js';
import type { Overstay } from '../outage/model.js';
import type { Pod } from '../responses.js';
import type { Instant } from '../time.js';
import type { Shortfall, WorkloadCause, WorkloadCourse, WorkloadEnding } from '../workload/model.js';

/** A wait that ends sooner than this is routine: a node is getting ready, or an old Pod is leaving. */
export const NOTABLE_SECONDS = 10;

/** Two troubles are of one incident if they have a tie with the same key at the same time. */
export interface Tie {
  key: string;
  from: Instant;
  /** Null while it lasts. */
  to: Instant | null;
}

export const tied = (from: Instant, to: Instant | null, keys: readonly (string | false | null | undefined)[]): Tie[] =>
  keys.flatMap((key) => (key ? { key, from, to } : []));

interface Details {
  wait: { pod: Pod };
  /** A Pod was preempted, evicted or rejected. */
  loss: Move & { groupIds: readonly string[] };
  outage: { account: OutageAccount };
  overstay: { overstay: Overstay };
  shortfall: { course: WorkloadCourse; shortfall: Shortfall };
  /** Its Pods could not be made, or could not start. */
  holdup: { course: WorkloadCourse; cause: WorkloadCause };
  failure: { course: WorkloadCourse; ending: WorkloadEnding };
  /** A generation's wait, with the reason that lasted longest. Of a short one it is the last. */
  group: { group: Group; generation: GroupGeneration; reason: GroupReason | undefined };
  /** A generation was cut short. `retry` is the one that took its work up again. */
  stop: { group: Group; generation: GroupGeneration; ending: GenerationEnding; retry: GroupGeneration | undefined };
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
  group: Group;
  /** Oldest first. */
  generations: readonly GroupGeneration[];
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
