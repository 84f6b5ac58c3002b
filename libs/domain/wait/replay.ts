import type { Entry } from '../entry.js';
import type { PhaseSpan, PodSummary } from '../pod/model.js';
import { type Span, phasesOf } from '../pod/phases.js';
import type { PendingEntry } from '../pod/state.js';
import { countEntry, emptyTotals, endSpans, resumeOutlasting } from '../pod/totals.js';
import { earlier, later } from '../time.js';
import { causeSpans, type Diagnoses } from './cause-spans.js';
import type { BlockerSpan } from './model.js';

export type WaitSpans = Pick<PodSummary, 'phases' | 'blockers' | 'causes'>;

/** The next entry can drop the last span and extend the one before it, but touches no other. */
const UNSETTLED = 2;

/** Only the regrouped spans are replaced: the others carry doubts about the evidence, which entries alone do not show. */
function withMiddle(stored: PhaseSpan[], replayed: readonly PhaseSpan[]): PhaseSpan[] {
  const first = stored.findIndex(({ regrouped }) => regrouped);
  if (first < 0) return stored;
  const last = stored.findLastIndex(({ regrouped }) => regrouped);
  const [start, end] = [stored[first]!.from, stored[last]!.to!];
  const middle = replayed
    .map((span) => ({ ...span, from: later(span.from, start), to: earlier(span.to ?? end, end) }))
    .filter(({ from, to }) => from < to);
  return [...stored.slice(0, first), ...middle, ...stored.slice(last + 1)];
}

/** Every span of a Pod's wait in its place, however many there are, from all of its entries. */
export function replayWait(pod: PodSummary, entries: readonly Entry[], diagnoses: Diagnoses): WaitSpans {
  const totals = emptyTotals();
  const [spans, blockers]: [Span[], BlockerSpan[]] = [[], []];
  for (const entry of entries) {
    // What a pending entry adds to its entry moves no span.
    countEntry(totals, entry, {} as PendingEntry);
    spans.push(...totals.spans.splice(0, totals.spans.length - UNSETTLED));
    blockers.push(...totals.blockers.splice(0, totals.blockers.length - UNSETTLED));
  }
  resumeOutlasting(totals);
  const end = pod.phases.at(-1)?.to;
  if (end) endSpans(totals, end);
  const replayed = {
    phases: withMiddle(pod.phases, phasesOf([...spans, ...totals.spans], pod.groups.length > 0)),
    blockers: [...blockers, ...totals.blockers],
  };
  return { ...replayed, causes: causeSpans({ ...pod, ...replayed }, diagnoses) };
}
