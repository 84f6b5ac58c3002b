import type { Reason } from '../entry.js';
import type { PodCause } from '../explanation/model.js';
import type { Instant } from '../time.js';

/** What tells one blocker from another. */
export type BlockerKind = Pick<Reason, 'category' | 'resource'>;

/** A stretch of a wait in which the latest failure had this blocker, whatever was being done about it. */
export interface BlockerSpan extends Reason {
  from: Instant;
  /** Null while it lasts. */
  to: Instant | null;
  /** It sums several stretches from the middle of a long wait: its length is exact, but not its place. */
  regrouped?: boolean;
  /** It was seen in only a part of this time, and is assumed for the rest. */
  inferred?: boolean;
}

/** Pods by their main blocker. */
export interface BlockerCount extends BlockerKind {
  pods: number;
  /** Those of them that still wait. */
  pending: number;
}

/** What tells one cause from another. The closest node and the amounts may change while it lasts. */
export type CauseIdentity = Pick<PodCause, 'kind' | 'resource' | 'key' | 'claim'>;

/** A stretch of a wait that had this cause. */
export interface CauseSpan extends PodCause {
  /** The instant that its words are about. */
  at: Instant;
  from: Instant;
  /** Null while it lasts. */
  to: Instant | null;
  /** It sums several stretches from the middle of a long wait: its length is exact, but not its place. */
  regrouped?: boolean;
  /** It was found for only a part of this time, and is assumed for the rest. */
  inferred?: boolean;
}

/** What the replay found for one run of failures. */
export interface DiagnosedRun {
  /** The id of its entry. */
  entry: string;
  /** A hash of the attempts that were replayed. */
  basis: string;
  /** Its blocker's key. */
  blocker: string;
  at: Instant;
  cause: PodCause | null;
  /** Its last attempt, `at`, had another cause. The first no longer held `from` then on. */
  later?: { from: Instant; at: Instant; cause: PodCause };
}

/** Pods by their main cause. `claim` is set only if they all have the same. */
export interface CauseCount extends CauseIdentity {
  pods: number;
  /** Those of them that still wait. */
  pending: number;
}

/** A wait with no failure that is shorter than this, in seconds, is no wait: the Pod was placed at once. */
export const PROMPT = 2;

export const blockerKey = ({ category, resource }: BlockerKind): string => `${category} ${resource ?? ''}`;

/** Only their words tell two of the kind `Other` apart. */
export const causeKey = ({ kind, resource, key, claim, message }: CauseIdentity & { message?: string }): string =>
  [kind, resource, key, claim, kind === 'Other' ? message : ''].join(' ');

/** `Other` says no more than the blocker does. */
export const isTelling = <Cause extends CauseIdentity>(cause: Cause | null | undefined): cause is Cause =>
  !!cause && cause.kind !== 'Other';

export const isSameBlocker = (a: BlockerKind, b: BlockerKind): boolean => blockerKey(a) === blockerKey(b);
