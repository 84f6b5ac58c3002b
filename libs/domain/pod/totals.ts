import { type Entry, type NominationSource, POD_ENTRY_KINDS, type Reason, type ReasonCategory } from '../entry.js';
import { later, type Instant } from '../time.js';
import { addAttempts } from '../wait/attempts.js';
import { type BlockerSpan, isSameBlocker } from '../wait/model.js';
import { enterBlocker } from '../wait/spans.js';
import { type Doubts, isUndated, noteDoubts } from './doubts.js';
import type { NominationSummary, PodTime } from './model.js';
import { enterPhase, type Phase, type Span } from './phases.js';
import { noteTenure, type Tenure } from './tenure.js';
import { isClearlyAfter } from './time-evidence.js';
import type { PendingEntry } from './state.js';

/** A Pod whose nominations keep going stale needs no finding for each. */
const MAX_STALE_NOMINATIONS = 4;

const WHILE_WAITING = POD_ENTRY_KINDS.slice(0, POD_ENTRY_KINDS.indexOf('Bound')) as readonly Entry['kind'][];

/** What the entries so far add up to. It is plain JSON of a bounded size, because a checkpoint stores it. */
export interface Totals {
  entries: number;
  /** The time of the latest entry. */
  at?: Instant;
  lastKnownAt?: Instant;
  /** The last sign that it had no node. */
  lastWaitingAt?: Instant;
  /** The last sign that it had a node and had not started. */
  lastStartingAt?: Instant;
  createdAt?: Instant;
  bound?: Entry;
  /** The time of the bind or, if that is not on record, of the last sign of waiting before it. */
  waitEndedAt?: Instant;
  cancelledAt?: Instant;
  endedAt?: Instant;
  deletedAt?: Instant;
  /** Those of these times that nothing on record gives. */
  estimated: PodTime[];
  doubts: Doubts;
  tenure: Tenure;
  blocker: Reason | null;
  reasons: ReasonCategory[];
  spans: Span[];
  blockers: BlockerSpan[];
  attempts: number;
  /** When the latest run of failures last recurred, and the run that recurred last of all. */
  failedUntil?: Instant;
  outlasting?: { blocker: Reason | null; until: Instant };
  gated?: boolean;
  /** Those that it was made with. */
  gates?: string[];
  scalingUp?: boolean;
  /** Nothing is waited for any more. */
  done?: boolean;
  standing?: NominationSource;
  nomination?: Omit<NominationSummary, 'conflicts' | 'result'>;
  /** Whether the nomination that `nomination` describes still stands. */
  counting?: boolean;
  conflicts: number;
  /** The standing nomination, if it has an expiry, and those that stood past theirs. */
  expiring?: Entry;
  stale: Entry[];
  /** The nomination that made a write war of it. */
  war?: Entry;
}

export function emptyTotals(): Totals {
  return {
    entries: 0,
    estimated: [],
    doubts: { moments: [] },
    tenure: {},
    blocker: null,
    reasons: [],
    spans: [],
    blockers: [],
    attempts: 0,
    conflicts: 0,
    stale: [],
  };
}

function phaseOf({ done, bound, gated, standing, scalingUp, blocker }: Totals): Phase | undefined {
  if (done) return undefined;
  if (bound) return { phase: 'starting' };
  if (gated) return { phase: 'gated' };
  if (standing === 'preemption') return { phase: 'victims' };
  // It has a node, and waits there for its group or for nothing that is known.
  if (standing === 'binding') return { phase: 'untried' };
  if (scalingUp) return { phase: 'autoscaler' };
  if (!blocker) return { phase: 'untried' };
  const { category, resource } = blocker;
  return category === 'Gang' ? { phase: 'group' } : { phase: 'blocked', category, ...(resource && { resource }) };
}

/** Victims and new nodes are only the remedy, so the blocker stands until the Pod has a node. */
function standingBlocker({ done, bound, gated, standing, blocker }: Totals): Reason | undefined {
  return done || bound || gated || standing === 'binding' ? undefined : (blocker ?? undefined);
}

export function endSpans(totals: Totals, at: Instant): void {
  enterPhase(totals.spans, undefined, at);
  enterBlocker(totals.blockers, undefined, at);
}

function endNomination(totals: Totals, at: Instant): void {
  const { expiring, stale } = totals;
  if (expiring && expiring.decision!.expires! < at && stale.length < MAX_STALE_NOMINATIONS) stale.push(expiring);
  totals.expiring = totals.standing = undefined;
  totals.counting = false;
}

function countNomination(totals: Totals, entry: Entry, pendingEntry: PendingEntry): void {
  const { at, source = 'unknown', node = '', decision } = entry;
  endNomination(totals, at);
  totals.standing = source;
  if (pendingEntry.war) totals.war ??= entry;
  if (decision?.expires) totals.expiring = entry;
  if (source === 'binding') return;
  const { firstAt = at, writes = 0, clears = 0, failures = 0 } = totals.nomination ?? {};
  totals.nomination = {
    source,
    node,
    algorithm: decision?.algorithm ?? null,
    at,
    firstAt,
    writes: writes + 1,
    clears,
    failures,
  };
  totals.counting = true;
}

/**
 * Some recorders count a message in one Event however many others come between. A run that recurred after a later one
 * had stopped is taken to be the blocker again from there. Call it once no further failure can come before that.
 */
export function resumeOutlasting(totals: Totals): void {
  const { outlasting, failedUntil, blocker } = totals;
  totals.outlasting = undefined;
  if (!outlasting?.blocker || !blocker || isSameBlocker(blocker, outlasting.blocker)) return;
  if (!standingBlocker(totals) || !isClearlyAfter(outlasting.until, failedUntil!)) return;
  const at = later(failedUntil!, totals.at!);
  totals.blocker = outlasting.blocker;
  totals.doubts.unwatchedUntil = later(at, totals.doubts.unwatchedUntil ?? at);
  enterPhase(totals.spans, phaseOf(totals), at);
  enterBlocker(totals.blockers, totals.blocker, at);
}

function countFailure(totals: Totals, { blocker = null, reasons = [], count, at, lastAt = at }: Entry): void {
  totals.blocker = blocker;
  totals.failedUntil = lastAt;
  if (lastAt >= (totals.outlasting?.until ?? '')) totals.outlasting = { blocker, until: lastAt };
  totals.attempts = addAttempts(totals.attempts, { count });
  for (const { category } of reasons) if (!totals.reasons.includes(category)) totals.reasons.push(category);
  if (totals.counting) totals.nomination!.failures = addAttempts(totals.nomination!.failures, { count });
}

export function countEntry(totals: Totals, entry: Entry, pendingEntry: PendingEntry): void {
  const { at, kind } = entry;
  const vanished = kind === 'Deleted' && entry.inferred === true;
  const note = (...times: PodTime[]): void => {
    if (isUndated(entry, pendingEntry)) totals.estimated.push(...times);
  };
  if (totals.outlasting && (at > totals.outlasting.until || kind === 'Bound')) resumeOutlasting(totals);
  totals.entries++;
  totals.at = at;
  if (!vanished) totals.lastKnownAt = later(totals.lastKnownAt ?? at, entry.lastAt ?? at);
  if (WHILE_WAITING.includes(kind)) totals.lastWaitingAt = later(totals.lastWaitingAt ?? at, entry.lastAt ?? at);
  if (kind === 'Bound' || kind === 'StartBlocked') totals.lastStartingAt = entry.lastAt ?? at;
  if (!totals.done) noteDoubts(totals.doubts, entry, pendingEntry, totals.standing);
  noteTenure(totals.tenure, entry, pendingEntry);
  switch (kind) {
    case 'Created':
      totals.createdAt = at;
      note('createdAt');
      break;
    case 'Gated':
    case 'Ungated':
      totals.gated = kind === 'Gated';
      totals.gates ??= entry.gates;
      break;
    case 'FilterFailed':
      countFailure(totals, entry);
      break;
    case 'Nominated':
      countNomination(totals, entry, pendingEntry);
      break;
    case 'NominationCleared':
      if (totals.counting) totals.nomination!.clears++;
      endNomination(totals, at);
      break;
    case 'ScaleUp':
      totals.scalingUp = entry.triggered;
      break;
    case 'Bound':
      totals.bound = entry;
      totals.waitEndedAt = isUndated(entry, pendingEntry) ? totals.lastWaitingAt : at;
      note('boundAt', 'waitEndedAt');
      endNomination(totals, at);
      break;
    case 'WriteConflict':
      if (pendingEntry.onStatus) totals.conflicts++;
      break;
    case 'Started':
    case 'Terminating':
      totals.done = true;
      break;
    case 'Cancelled':
    case 'Finished':
    case 'Rejected':
    case 'Deleted':
      if (!totals.bound && !totals.cancelledAt) note('waitEndedAt');
      if (kind !== 'Cancelled' && !totals.endedAt) note('endedAt');
      if (kind === 'Deleted') note('deletedAt');
      if (kind !== 'Cancelled') totals.endedAt ??= at;
      if (kind === 'Deleted') totals.deletedAt = at;
      if (!totals.bound && !vanished && !pendingEntry.blind) totals.cancelledAt ??= at;
      totals.done = true;
      endNomination(totals, vanished ? totals.lastKnownAt! : at);
      break;
    default:
  }
  enterPhase(totals.spans, phaseOf(totals), vanished ? totals.lastKnownAt! : at);
  enterBlocker(totals.blockers, standingBlocker(totals), vanished ? totals.lastKnownAt! : at);
}
