// Lays what the replay found at a few instants over the whole of a Pod's wait.
import { gatedCause, noSchedulerCause } from '../explanation/causes/before-nodes.js';
import type { PodCause } from '../explanation/model.js';
import type { PhaseSpan, PodContext, PodSummary } from '../pod/model.js';
import { type Instant, NEVER } from '../time.js';
import { mainCause } from './main-cause.js';
import { blockerKey, type BlockerSpan, causeKey, type CauseSpan, type DiagnosedRun } from './model.js';
import { enterSpan, MAX_SPANS, type SpanKeys } from './spans.js';

export type Diagnoses = Pick<PodContext, 'diagnosed' | 'unclaimed'>;
type CausedPod = Pick<PodSummary, 'phases' | 'blockers' | 'causes' | 'scheduler' | 'waitEndedAt'>;

/** From `from` on, this blocker had this cause. */
interface Turn {
  blocker: string;
  from: Instant;
  at: Instant;
  cause: PodCause;
}

function turnsOf(runs: readonly DiagnosedRun[]): Turn[] {
  return runs.flatMap(({ blocker, at, cause, later }) =>
    cause ? [{ blocker, from: at, at, cause }, ...(later ? [{ blocker, ...later }] : [])] : [],
  );
}

function overPhases(cause: PodCause, phases: readonly PhaseSpan[]): CauseSpan[] {
  return phases.map(({ from, to, inferred }) => ({ ...cause, at: from, from, to, ...(inferred && { inferred }) }));
}

export function gatedSpans(phases: readonly PhaseSpan[], gates: readonly string[]): CauseSpan[] {
  return overPhases(
    gatedCause(gates),
    phases.filter(({ phase }) => phase === 'gated'),
  );
}

/** A stretch whose own failure was not replayed is taken to have the cause that its blocker had nearest to it. */
function overBlocker(span: BlockerSpan, all: readonly Turn[]): CauseSpan[] {
  const turns = all.filter(({ blocker }) => blocker === blockerKey(span));
  const first = turns.findLast(({ from }) => from <= span.from) ?? turns[0];
  if (!first) return [];
  const { regrouped } = span;
  const within = regrouped ? [] : turns.filter(({ from }) => from > span.from && from < (span.to ?? NEVER));
  return [first, ...within].map(({ cause, at, from }, index) => ({
    ...cause,
    at,
    from: index === 0 ? span.from : from,
    to: within[index]?.from ?? span.to,
    ...(regrouped && { regrouped }),
    ...((span.inferred ?? regrouped ?? (at !== from || (index === 0 && from !== span.from))) && { inferred: true }),
  }));
}

/** Neighbours with one cause become one span, in the words of the first. */
function joinLike(spans: readonly CauseSpan[]): CauseSpan[] {
  const joined: CauseSpan[] = [];
  for (const span of spans) {
    const last = joined.at(-1);
    if (last?.to !== span.from || causeKey(last) !== causeKey(span) || last.regrouped !== span.regrouped)
      joined.push({ ...span });
    else Object.assign(last, { to: span.to }, span.inferred && { inferred: true });
  }
  return joined;
}

/** Which cause stood when. The stretches under gates are the fold's own, and are kept as they are. */
export function causeSpans(pod: CausedPod, { diagnosed, unclaimed }: Diagnoses): CauseSpan[] {
  const { phases, blockers, scheduler, waitEndedAt: end } = pod;
  const gated = pod.causes.filter(({ kind }) => kind === 'Gated');
  const untried = phases.filter(({ phase }) => phase === 'queued' || phase === 'unknown');
  if (unclaimed && scheduler) return joinLike([...gated, ...overPhases(noSchedulerCause(scheduler), untried)]);
  const turns = turnsOf(diagnosed ?? []);
  const last = turns.at(-1);
  // Its failures have the time of the end of its wait.
  if (blockers.length === 0)
    return last && end ? [...gated, { ...last.cause, at: last.at, from: end, to: end }] : gated;
  return joinLike([...gated, ...blockers.flatMap((span) => overBlocker(span, turns))]);
}

type Lasting = Omit<CauseSpan, 'from' | 'to'>;
const CAUSE_KEYS: SpanKeys<Lasting> = [causeKey];

function bounded(spans: CauseSpan[]): CauseSpan[] {
  if (spans.length <= MAX_SPANS) return spans;
  const kept: CauseSpan[] = [];
  for (const { from, to, ...cause } of spans) {
    enterSpan<Lasting>(kept, cause, from, CAUSE_KEYS);
    if (to) enterSpan<Lasting>(kept, undefined, to, CAUSE_KEYS);
  }
  return kept;
}

/** The two fields of a summary that its diagnoses give. A wait that still runs counts up to its own last sign. */
export function causesOf(
  pod: CausedPod & Pick<PodSummary, 'createdAt' | 'lastSignAt'>,
  diagnoses: Diagnoses,
): Pick<PodSummary, 'cause' | 'causes'> {
  const causes = bounded(causeSpans(pod, diagnoses));
  return { cause: mainCause({ causes }, {}, pod.waitEndedAt ?? pod.lastSignAt ?? pod.createdAt), causes };
}
