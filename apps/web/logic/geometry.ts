import type { Gap, Group, GroupEntry, GroupMember, PhaseSpan, Pod } from '../../../libs/client/api.js';
import { isTelling } from '../../../libs/domain/wait/model.js';
import { lookOfBlocker, lookOfCause } from './blockers.js';
import { words } from './format.js';
import { isStretch } from './gaps.js';
import { GROUP_STATES, type Look, lookOf } from './palette.js';
import { type Range, toMs, UNIT_MS } from './time.js';

export type Stretch = Range & Look;

export interface Bar {
  leftPercent: number;
  widthPercent: number;
}

const NARROWEST_ZOOM_MS = UNIT_MS.s;

function clip(span: Range, view: Range): Range | undefined {
  if (span.toMs < view.fromMs || span.fromMs > view.toMs) return undefined;
  return { fromMs: Math.max(span.fromMs, view.fromMs), toMs: Math.min(span.toMs, view.toMs) };
}

export function barOf(span: Range, view: Range): Bar | undefined {
  const seen = clip(span, view);
  const percent = (ms: number): number => (100 * ms) / Math.max(view.toMs - view.fromMs, 1);
  return seen && { leftPercent: percent(seen.fromMs - view.fromMs), widthPercent: percent(seen.toMs - seen.fromMs) };
}

export function secondsOf({ fromMs, toMs }: Range): number {
  return (toMs - fromMs) / 1000;
}

/** A dragged range, widened to whole seconds so that it can be read and typed. */
export function zoomRange(aMs: number, bMs: number): Range {
  const fromMs = Math.floor(Math.min(aMs, bMs) / 1000) * 1000;
  return { fromMs, toMs: Math.max(Math.ceil(Math.max(aMs, bMs) / 1000) * 1000, fromMs + NARROWEST_ZOOM_MS) };
}

export function zoomBy({ fromMs, toMs }: Range, factor: number): Range {
  const marginMs = ((toMs - fromMs) * (factor - 1)) / 2;
  return zoomRange(Math.max(fromMs - marginMs, 0), toMs + marginMs);
}

function stretch(look: Look, from: string, to: string | number): Stretch {
  return { ...look, fromMs: toMs(from), toMs: Math.max(toMs(from), toMs(to)) };
}

/** Cuts a stretch where causes begin and end, and names each piece by the cause that stood in it, if one did. */
function byCause(whole: Stretch, causes: readonly Stretch[]): Stretch[] {
  const cuts = causes
    .flatMap(({ fromMs, toMs }) => [fromMs, toMs])
    .filter((ms) => ms > whole.fromMs && ms < whole.toMs);
  const starts = [...new Set([whole.fromMs, ...cuts])].sort((a, b) => a - b);
  return starts.map((fromMs, index) => ({
    ...(causes.find((cause) => cause.fromMs <= fromMs && fromMs < cause.toMs) ?? whole),
    fromMs,
    toMs: starts[index + 1] ?? whole.toMs,
  }));
}

/** A blocked stretch goes by its root cause where that is known, since the scheduler's message can mislead. */
export function phaseStretches(phases: readonly PhaseSpan[], nowMs: number, causes: Pod['causes'] = []): Stretch[] {
  const known = causes
    .filter((span) => !span.regrouped && isTelling(span))
    .map((span) => stretch(lookOfCause(span), span.from, span.to ?? nowMs));
  return phases.flatMap((span) => {
    const { phase, category, resource, from, to, regrouped } = span;
    if (phase !== 'blocked' || !category) return stretch(lookOf(span), from, to ?? nowMs);
    return byCause(stretch(lookOfBlocker({ category, resource }), from, to ?? nowMs), regrouped ? [] : known);
  });
}

/** A member's waits, then the time that it held its node. */
export function laneOf({ phases, boundAt, endedAt }: GroupMember, nowMs: number): Stretch[] {
  const last = phases.at(-1);
  const started = boundAt && (last?.phase === 'starting' ? last.to : boundAt);
  const holding = started ? [stretch(lookOf({ phase: 'holding' }), started, endedAt ?? nowMs)] : [];
  return [...phaseStretches(phases, nowMs), ...holding];
}

export function stateStretches(entries: readonly GroupEntry[], nowMs: number): Stretch[] {
  const changes = entries.flatMap(({ kind, state, ...entry }) =>
    kind === 'StateChanged' && state ? [{ ...entry, ...GROUP_STATES[state] }] : [],
  );
  return changes.map(({ label, colour, reason, at }, index) =>
    stretch({ label: reason ? `${label}: ${words(reason)}` : label, colour }, at, changes[index + 1]?.at ?? nowMs),
  );
}

/** Up to a little past its last change, so that days of quiet running do not squeeze the wait out of sight. */
export function groupRange(group: Group, lastChange: string | undefined, nowMs: number): Range {
  const fromMs = toMs(group.createdAt);
  const waits = ['PendingGroup', 'WaitingCapacity', 'Feasible'].includes(group.state);
  const endMs = Math.max(toMs(group.stateSince), toMs(lastChange ?? 0), waits ? nowMs : 0);
  return { fromMs, toMs: endMs + Math.max((endMs - fromMs) * 0.08, UNIT_MS.s / 2) };
}

/** The time under each label, in the order in which they first occur. */
export function totalsOf(stretches: readonly Stretch[]): (Look & { seconds: number })[] {
  const totals = new Map<string, Look & { seconds: number }>();
  for (const { label, colour, ...span } of stretches)
    totals.set(label, { label, colour, seconds: (totals.get(label)?.seconds ?? 0) + secondsOf(span) });
  return [...totals.values()];
}

/** Where the record has holes, merged across resources. */
export function gapRanges(gaps: readonly Gap[], view: Range): Range[] {
  const spans = gaps
    .filter(isStretch)
    .flatMap(({ from, to }) => clip({ fromMs: toMs(from ?? -Infinity), toMs: toMs(to ?? Infinity) }, view) ?? [])
    .filter((span) => span.toMs > span.fromMs)
    .sort((a, b) => a.fromMs - b.fromMs);
  const merged: Range[] = [];
  for (const span of spans) {
    const last = merged.at(-1);
    if (last && span.fromMs <= last.toMs) last.toMs = Math.max(last.toMs, span.toMs);
    else merged.push(span);
  }
  return merged;
}
