import type { Actor, EntryFields, NominationDecision, NominationSource, PodEntryKind } from '../entry.js';
import type { AuditedRequest, PodVersion } from '../observation.js';
import type { Change } from '../state/moment.js';
import type { Instant } from '../time.js';
import type { TimeEvidence } from './time-evidence.js';

// All of this is plain JSON, because a checkpoint stores it. Every list has a bound, for the same reason.

/** An entry that later evidence may still improve. It gets its final time when it is published. */
export interface PendingEntry {
  id: string;
  kind: PodEntryKind;
  rv: string;
  timeEvidence?: TimeEvidence;
  observations: string[];
  fields: EntryFields;
  actor?: Actor;
  inferred?: boolean;
  /** No version of the Pod has shown it yet: it rests on Events or requests. */
  reported?: boolean;
  /** It rests on the first version seen, or on what came before, and that version is from after the Pod's beginning. */
  unwatched?: boolean;
  /** Of `Created`: the first version seen dates the first failure. */
  untriedAtFirst?: boolean;
  /** Of a run: when it last recurred, and what says so. */
  last?: { at: Instant; observation: string };
  /** A preemption in the scheduler's memory: the Pod only went back to the queue. */
  whileUnbound?: boolean;
  /** A deletion of a Pod of which nothing says whether it had a node. */
  blind?: boolean;
  /** A later version gives this nomination another writer, or this failure other causes: something was missed. */
  contested?: boolean;
  /** A removal that may have followed a grace period, and so is not the act of whoever asked for the deletion. */
  graceful?: boolean;
  /** A removal that only finalizers were holding up. It is the act of whoever took the last one off. */
  released?: boolean;
  /** A deletion whose own time was overwritten: only a request from before this can have asked for it. */
  askedBefore?: Instant;
  /** A conflict on the Pod's status. */
  onStatus?: boolean;
  /** A nomination that made it the second time that its writer overrode someone else. */
  war?: boolean;
}

export interface KnownRequest {
  id: string;
  observation: AuditedRequest;
}

/** An attempt that has shown either as an Event or as a condition, and may yet show as the other. */
export interface HalfAttempt {
  from: 'event' | 'condition';
  message: string;
  run: string;
  timeEvidence?: TimeEvidence;
}

/** A bind that was reported. It becomes an entry in its place, which is after every unbound version. */
export interface BindReport {
  node?: string;
  timeEvidence?: TimeEvidence;
  observations: string[];
  /** From a scheduler's Event. KAI's is `tentative`: it comes before the bind, which may fail. */
  event?: 'certain' | 'tentative';
  request?: AuditedRequest;
}

export interface StandingNomination {
  pendingEntry: string;
  node: string;
  source: NominationSource;
  manager?: string;
  user?: string;
  decision?: NominationDecision;
}

export interface Identity {
  cluster: string;
  namespace: string;
  name: string;
  uid: string;
}

export interface PodState extends Identity {
  /** Those that are not yet settled. */
  pendingEntries: PendingEntry[];
  /** How many entries of each kind there have been. */
  made: Partial<Record<PodEntryKind, number>>;
  rv: string;
  firstRv: string | null;
  pod?: PodVersion;
  sawUnbound?: boolean;
  /** Of the very version that the bind made. */
  boundRv?: string;
  /** When the API server learned that it had finished. */
  finishWrite?: Change;
  /** The labels and requests that it had on its node before the present ones. */
  earlierShapes?: (Pick<PodVersion, 'labels' | 'requests'> & { until: Change })[];
  /** What it was like on its node before this time is not on record. */
  shapeSeenAt?: Instant;
  /** From its context. */
  schedulerUsers?: string[];
  /** The id of the run of failures that the next like failure would join. */
  run?: string;
  halves: HalfAttempt[];
  lastAttemptAt?: Instant;
  /** Of any Event, whether it made an entry or not. */
  lastEventAt?: Instant;
  nomination?: StandingNomination;
  /** The node of the standing nomination that a bind is judged against. */
  expectedNode?: string;
  /** The standing nomination may or may not be one that was made for a binding. */
  nominationUnclear?: boolean;
  /** Outside nominators. One is `overridden` once someone else has changed or cleared its nomination. */
  nominators: { manager: string; overridden: boolean; rewrites: number }[];
  bindReport?: BindReport;
  startBlocks: string[];
  preemptors: string[];
  /** The id of the entry for the disruption that is under way. */
  disruption?: string;
  /** Requests that found no entry of theirs yet. */
  requests: KnownRequest[];
}

export function initialState({ cluster, namespace, name, uid }: Identity): PodState {
  return {
    cluster,
    namespace,
    name,
    uid,
    pendingEntries: [],
    made: {},
    rv: '0',
    firstRv: null,
    halves: [],
    nominators: [],
    startBlocks: [],
    preemptors: [],
    requests: [],
  };
}

/** Appends to a list that forgets its oldest item. */
export function remember<T>(list: T[], item: T, limit: number): void {
  if (list.push(item) > limit) list.shift();
}
