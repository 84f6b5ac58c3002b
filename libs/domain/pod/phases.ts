import { extended } from '../collections.js';
import type { ReasonCategory } from '../entry.js';
import { fromMicros, toMicros, type Instant } from '../time.js';
import type { PhaseSpan, WaitPhase } from './model.js';

/** Above the two kept ends and one span of each kind, so that compacting always shortens the list. */
const MAX_SPANS = 64;
const KEPT_AT_EACH_END = 8;

/** `untried` becomes `group` or `queued` at the end, because a Pod can join its group after it was made. */
export interface Phase {
  phase: WaitPhase | 'untried';
  category?: ReasonCategory;
}

export type Span = Phase & Pick<PhaseSpan, 'from' | 'to'>;

const isSamePhase = (a: Phase, b: Phase): boolean => a.phase === b.phase && a.category === b.category;

/** Regroups the middle of a long list into one span for each phase, end to end. Every total stays as it was. */
function compact(spans: Span[]): void {
  const middle = spans.slice(KEPT_AT_EACH_END, -KEPT_AT_EACH_END);
  const totals: { span: Span; micros: number }[] = [];
  for (const span of middle) {
    const micros = toMicros(span.to!) - toMicros(span.from);
    const total = totals.find((known) => isSamePhase(known.span, span));
    if (total) total.micros += micros;
    else totals.push({ span, micros });
  }
  let from = toMicros(middle[0]!.from);
  const regrouped = totals.map(({ span, micros }) => ({
    ...span,
    from: fromMicros(from),
    to: fromMicros((from += micros)),
  }));
  spans.splice(KEPT_AT_EACH_END, middle.length, ...regrouped);
}

/** Ends the phase that lasts, and starts the next if there is one. A phase that took no time is left out. */
export function enterPhase(spans: Span[], next: Phase | undefined, at: Instant): void {
  const open = spans.at(-1);
  if (open?.to === null) {
    if (next && isSamePhase(open, next)) return;
    if (open.from === at) spans.pop();
    else open.to = at;
  }
  if (!next) return;
  const last = spans.at(-1);
  if (last?.to === at && isSamePhase(last, next)) last.to = null;
  else if (spans.push(extended(next, { from: at, to: null })) > MAX_SPANS) compact(spans);
}

export function phasesOf(spans: readonly Span[], grouped: boolean): PhaseSpan[] {
  const phases: PhaseSpan[] = [];
  for (const span of spans) {
    const phase = span.phase === 'untried' ? (grouped ? 'group' : 'queued') : span.phase;
    const last = phases.at(-1);
    if (last?.phase === phase && last.category === span.category) last.to = span.to;
    else phases.push({ ...span, phase });
  }
  return phases;
}
