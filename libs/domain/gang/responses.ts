import type { Coverage } from '../coverage/model.js';
import type { Actor } from '../entry.js';
import type { Explanation, Turn } from '../explanation/responses.js';
import type { GroupJob } from '../group/model.js';
import type { GroupTimeline } from '../group/responses.js';
import type { Story, StoryLine } from '../story/responses.js';
import type { Instant } from '../time.js';
import type { GroupCause } from './causes.js';

/** A stretch of a wait that had one cause. Its `message` names no other group. */
export interface GroupCauseSpan extends GroupCause {
  from: Instant;
  /** Null while it lasts. */
  to: Instant | null;
  seconds: number;
}

/** Another group. Those that the caller may not see, and any beyond the first 20, are one, with no id, names or queue. */
export interface Rival {
  id: string | null;
  namespace: string | null;
  name: string | null;
  job: GroupJob | null;
  queue: string | null;
  /** How many groups it stands for. */
  count: number;
}

/** A group that held some of a quota. */
export interface QuotaHolder extends Rival {
  amount: number;
  /** All of that was borrowed. */
  borrowing: boolean;
  /** How much its queue had borrowed, if that is another of the cohort. Null for those that are not named. */
  queueBorrowed: number | null;
  /** It came to the same queue later, with no higher priority. */
  overtook: boolean;
}

/** One resource of one flavor that kept a group out. What is not on record is null. */
export interface QuotaShortfall {
  queue: string | null;
  cohort: string | null;
  /** Null in a system that has no flavors. */
  flavor: string | null;
  resource: string;
  requested: number | null;
  /** The queue's own quota, and how much its groups held, with what they had borrowed. */
  quota: number | null;
  used: number | null;
  /** The most that the queue may use, with what it borrows. Null if it sets no such limit itself. */
  limit: number | null;
  /** How much more had to be free. */
  short: number | null;
  /** Set only if the request is more than this, the most that the queue could ever give. */
  most: number | null;
  /** In its queue and its cohort, largest first. */
  holders: QuotaHolder[];
}

/** A queue that admitted nothing. */
export interface ShutQueue {
  /** As Kubernetes spells it: `LocalQueue`, `ClusterQueue` or `Queue`. */
  kind: string;
  name: string;
  /** `Missing`, or its system's word: `Hold`, `HoldAndDrain`, `Inactive`, `Closing` or `Closed`. */
  state: string;
  since: Instant | null;
  actor: Actor | null;
}

/** The members, placed in turn on the nodes as they were. */
export interface GangPlacement {
  minCount: number | null;
  /** How many the nodes could take, with those that were on a node already. Null if the replay cannot tell. */
  fitting: number | null;
  /** Those of them that were on a node already. */
  placed: number;
  /** The first that got no node, and why, among the members before it. */
  member: { uid: string; name: string };
  next: Explanation;
}

/** Why a group waited: its queue and quota, or the room for its members. */
export interface GroupExplanation {
  at: Instant;
  generation: number;
  /** Null if it did not wait then. */
  cause: GroupCause | null;
  /** How long that cause held in that generation. */
  seconds: number;
  /** It is only the few seconds that controllers take to admit a group, make its Pods and bind them. */
  routine: boolean;
  /** All of that generation's wait, in order; of a long one, the latest 100 stretches. */
  causes: GroupCauseSpan[];
  /** The one that came closest first. */
  shortfalls: QuotaShortfall[];
  /** The groups that waited before it in its queue, the first first. */
  ahead: Rival[];
  shutQueue: ShutQueue | null;
  placement: GangPlacement | null;
  /** Set if Kueue admitted fewer Pods than it asked for. */
  partial: { admitted: number; asked: number } | null;
  /** What its system said of that cause. */
  said: string | null;
  /** What ended that cause. */
  ended: Turn | null;
  /** What was not on record: `queues`, or `requests` if an older release recorded the group. */
  lacks: ('queues' | 'requests')[];
  /** All of this in words. */
  story: Story;
  coverage: Coverage;
}

/** A group's timeline, and the same in sentences. */
export interface GroupStory extends GroupTimeline {
  story: Story;
  /** Of its current generation. */
  explanation: GroupExplanation;
  /** One for each of `generations`: how it ended, unless it succeeded or still lasts. */
  endings: (StoryLine | null)[];
  /** One for each of `entries`, in the same order. A member's does not name the member. */
  sentences: string[];
}
