// What a story folds. There can be millions of entries, so the database groups them, by these values.
import type { Entry, EntryKind } from '../entry.js';
import { BROAD_CATEGORIES } from './blockers.js';

type Kinds = readonly EntryKind[];

/** Every Pod has these. An entry of any other kind is always told. The index of rare kinds leaves out the same. */
export const ROUTINE_KINDS: Kinds = ['Created', 'Bound', 'Started', 'Ready', 'Finished', 'Terminating', 'Deleted'];

/** The routine entries that are told. */
export const TOLD = {
  /** In these, Pods that had to wait are kept apart from those that did not. */
  always: ['Created', 'Bound'],
  ifInferred: ['Deleted'],
  /** Only a Pod's first ending: one that is stopped and exits with 0 has the phase Succeeded, and did not succeed. */
  ifFirstEnding: ['Finished', 'Terminating'],
} satisfies Record<string, Kinds>;

/** An ending is not the first if the Pod has one of `anywhere`, or one of `earlier` before it. */
export const ENDED_BY = {
  anywhere: ['Preempted', 'Evicted'],
  earlier: ['Finished', 'Terminating', 'Cancelled'],
} satisfies Record<string, Kinds>;

/** Entries of one kind fold only if they agree in these fields, and in their blocker's category and resource. */
export const LIKE_FIELDS: (keyof Entry)[] = ['reason', 'via', 'source', 'phase', 'triggered', 'gates', 'inferred'];

/** With these blockers, they must agree in the scheduler's words too. */
export const WORDED_CATEGORIES = ['Other', ...BROAD_CATEGORIES];
