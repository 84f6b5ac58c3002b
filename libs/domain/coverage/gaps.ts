import { compareText } from '../order.js';
import { earlier, later, secondsBetween, type Instant } from '../time.js';
import { type Coverage, type CoverageSpan, type Gap, type GapReason, OTHER_NAMESPACES, READ_ONCE } from './model.js';

/** Heartbeats come every 30 s. After three missed ones the recording counts as stopped. */
export const SILENCE_SECONDS = 90;

/** All that is known of one cluster's coverage. */
export interface ClusterSpans {
  cluster: string;
  spans: readonly CoverageSpan[];
}

/** What an answer is about. */
export interface CoverageQuestion {
  resources: readonly string[];
  /** Left out for the whole cluster, which a watch of some namespaces does not cover. */
  namespace?: string;
  /** Left out for "since the record begins". */
  since?: Instant;
  /** Left out for "until now". It may equal `since`, for an instant. */
  until?: Instant;
}

type State = CoverageSpan['state'];

/** Where spans overlap, the first of these speaks. */
const PRECEDENCE: readonly State[] = [
  'Retention',
  'Erased',
  'LogExpired',
  'Watched',
  'ClusterReplaced',
  'WatchExpired',
  'Forbidden',
  'Imported',
  'Disconnected',
  'BeforeRecording',
];

/** These sort before and after every Instant. */
const DAWN = '';
const NEVER = '~';

const isHole = (state: State): boolean => state === 'Retention' || state === 'LogExpired' || state === 'Erased';

function concerns(span: CoverageSpan, resource: string, namespace: string | undefined): boolean {
  // An audit log is a source of its own: only a span that names it says that there was one.
  const wildcard = span.resource === '*' && (resource !== 'audit' || isHole(span.state));
  if (span.resource !== resource && !wildcard) return false;
  if (span.namespace === undefined || span.namespace === namespace) return true;
  return namespace === undefined && span.state !== 'Watched';
}

/**
 * Whether a second collector watches on. Each writes runs of its own, and whatever ends a run starts a span at its end.
 * So it takes a run that overlaps the one that ended last, is recent, and has no span after it.
 */
function hasLivePeer(spans: readonly CoverageSpan[], watchedTo: Instant, clock: Instant): boolean {
  const runs = spans.filter(({ state }) => state === 'Watched');
  const lastBegan = runs.reduce((at, { from, to }) => (to === watchedTo ? later(at, from) : at), DAWN);
  const starts = new Set(spans.map(({ from }) => from));
  return runs.some(
    ({ to }) => to > lastBegan && to < watchedTo && !starts.has(to) && secondsBetween(to, clock) <= SILENCE_SECONDS,
  );
}

/** What holds after the last span: the watch goes on between two heartbeats, unless it was said to have stopped. */
function continuation(
  spans: readonly CoverageSpan[],
  resource: string,
  clock: Instant,
): Pick<CoverageSpan, 'state' | 'from'> | null {
  const endOf = (some: readonly CoverageSpan[]): Instant => some.reduce((end, span) => later(end, span.to), DAWN);
  const watchedTo = endOf(spans.filter((span) => span.state === 'Watched'));
  // What the log lost leaves the present wrong until a full list, and the hole grows until then. Audit entries have none.
  const lostTo = endOf(spans.filter(({ state, from, to }) => state === 'LogExpired' && from < to));
  if (resource !== 'audit' && watchedTo !== DAWN && lostTo >= watchedTo) return { state: 'LogExpired', from: lostTo };
  const troubles = spans.filter(({ state }) => state !== 'Watched' && state !== 'Imported' && !isHole(state));
  const stops = troubles.filter((span) => span.from >= watchedTo);
  // A refusal or an expiry comes from the cluster, and is likely to meet the other collector too.
  const goesOn =
    stops.length === 0 ||
    (stops.every(({ state }) => state === 'Disconnected') && hasLivePeer(spans, watchedTo, clock));
  if (watchedTo !== DAWN && goesOn && secondsBetween(watchedTo, clock) <= SILENCE_SECONDS) {
    return { state: 'Watched', from: watchedTo };
  }
  const troubledTo = endOf(troubles);
  const forbidden = troubles.some((span) => span.state === 'Forbidden' && span.to === troubledTo);
  return forbidden && troubledTo >= watchedTo ? { state: 'Forbidden', from: troubledTo } : null;
}

/** Spans for the time that no span explains. They rank last, or lie where no other does. */
function background(spans: readonly CoverageSpan[]): Pick<CoverageSpan, 'state' | 'from' | 'to'>[] {
  const startOf = (some: readonly CoverageSpan[]): Instant => some.reduce((at, span) => earlier(at, span.from), NEVER);
  const liveFrom = startOf(spans.filter(({ state }) => state === 'Watched' || state === 'Disconnected'));
  const importedFrom = startOf(spans.filter(({ state }) => state === 'Imported'));
  return [
    { state: 'BeforeRecording', from: DAWN, to: NEVER },
    liveFrom === NEVER
      ? { state: 'Imported', from: importedFrom, to: NEVER }
      : { state: 'Disconnected', from: liveFrom, to: NEVER },
  ];
}

/** Every gap of one resource, over all time, in order. A gap holds its `from` and not its `to`. */
export function gapsOf(record: ClusterSpans, resource: string, namespace: string | undefined, clock: Instant): Gap[] {
  const once = record.spans.some((span) => span.resource === READ_ONCE) && { detail: READ_ONCE };
  const unread =
    once && namespace && !record.spans.some((span) => span.resource === resource && span.namespace === namespace);
  const spans = record.spans.filter((span) => concerns(span, resource, unread ? OTHER_NAMESPACES : namespace));
  const next = continuation(spans, resource, clock);
  const edges = [...spans, ...background(spans), ...(next ? [{ ...next, to: NEVER }] : [])]
    .filter(({ from, to }) => from < to)
    .flatMap(({ state, from, to }) => [
      { at: from, state, step: 1 },
      { at: to, state, step: -1 },
    ])
    .sort((a, b) => compareText(a.at, b.at));

  const gaps: Gap[] = [];
  const depth = new Map<State, number>();
  let current: State = 'Watched';
  for (const [index, { at, state, step }] of edges.entries()) {
    depth.set(state, (depth.get(state) ?? 0) + step);
    if (at === NEVER || edges[index + 1]?.at === at) continue;
    const speaking: State = PRECEDENCE.find((candidate) => depth.get(candidate)) ?? 'BeforeRecording';
    if (speaking === current) continue;
    const open = gaps.at(-1);
    if (open && current !== 'Watched') open.to = at;
    if (speaking !== 'Watched') {
      const from = at === DAWN ? null : at;
      gaps.push({ cluster: record.cluster, resource, from, to: null, reason: speaking, ...once });
    }
    current = speaking;
  }
  return gaps;
}

/** How far a watch that goes on has vouched for a resource. Null if none goes on. */
export function vouchedTo(
  record: ClusterSpans,
  resource: string,
  namespace: string | undefined,
  clock: Instant,
): Instant | null {
  const next = continuation(
    record.spans.filter((span) => concerns(span, resource, namespace)),
    resource,
    clock,
  );
  return next?.state === 'Watched' ? next.from : null;
}

function touches({ from, to }: Gap, since: Instant, until: Instant): boolean {
  const start = from ?? DAWN;
  return (to ?? NEVER) > since && (start < until || start <= since);
}

export function touching(gaps: readonly Gap[], { since, until }: Pick<CoverageQuestion, 'since' | 'until'>): Gap[] {
  return gaps.filter((gap) => touches(gap, since ?? DAWN, until ?? NEVER));
}

/** The gaps that touch a question, each at its full length. */
export function gapsTouching(record: ClusterSpans, question: CoverageQuestion, clock: Instant): Gap[] {
  const { resources, namespace, since, until = NEVER } = question;
  const begins = record.spans.reduce((at, span) => (isHole(span.state) ? at : earlier(at, span.from)), NEVER);
  // Watches start moments apart, and a question about the whole record does not ask what came before it.
  const precedesRecord = ({ reason, to }: Gap): boolean =>
    reason === 'BeforeRecording' &&
    to !== null &&
    until > to &&
    (begins === NEVER || secondsBetween(begins, to) <= SILENCE_SECONDS);
  return resources
    .flatMap((resource) => gapsOf(record, resource, namespace, clock))
    .filter((gap) => touches(gap, since ?? DAWN, until) && (since !== undefined || !precedesRecord(gap)));
}

/** The gaps across which nothing may be concluded from silence. Files are taken at their word. */
export function blindGaps(record: ClusterSpans, namespace: string | undefined, clock: Instant): Gap[] {
  const filesOnly = record.spans.every(({ state }) => state === 'Imported' || isHole(state));
  const excused = (reason: GapReason): boolean => reason === 'Imported' || (filesOnly && reason === 'BeforeRecording');
  return gapsOf(record, 'pods', namespace, clock).filter(({ reason }) => !excused(reason));
}

export const wasReadOnce = ({ gaps }: Coverage): boolean => gaps.some(({ detail }) => detail === READ_ONCE);

/** Joins gaps from several scopes or clusters into one answer, each gap once, oldest first. */
export function coverageFrom(gaps: readonly Gap[], asOf: Instant | null): Coverage {
  const keyOf = (gap: Gap): string =>
    [gap.from ?? DAWN, gap.cluster, gap.resource, gap.to, gap.reason, gap.detail].join(' ');
  const distinct = [...new Map(gaps.map((gap) => [keyOf(gap), gap]))].sort(([a], [b]) => compareText(a, b));
  return { complete: distinct.length === 0, asOf, gaps: distinct.map(([, gap]) => gap) };
}

/** The coverage of an answer that is made of several others. Without any, nothing is proven. */
export function joinCoverage(parts: readonly Coverage[]): Coverage {
  const times = parts.flatMap(({ asOf }) => asOf ?? []);
  const joined = coverageFrom(
    parts.flatMap(({ gaps }) => gaps),
    times.length > 0 ? times.reduce(earlier) : null,
  );
  return { ...joined, complete: parts.length > 0 && parts.every(({ complete }) => complete) };
}
