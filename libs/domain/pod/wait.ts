import { type Instant, later, secondsBetween } from '../time.js';
import type { Stretch } from '../wait/spans.js';
import type { PodSummary } from './model.js';

export function isWaitKnown({ estimated }: Pick<PodSummary, 'estimated'>): boolean {
  return !estimated.includes('createdAt') && !estimated.includes('waitEndedAt');
}

/** The record lost sight of it at that time, so what still lasted then is known to have lasted only that long. */
export function asLastSeen(pod: PodSummary, at: Instant): PodSummary {
  const ended = <Span extends Stretch>(span: Span): Span => ({ ...span, to: span.to ?? later(at, span.from) });
  const spans = { phases: pod.phases.map(ended), blockers: pod.blockers.map(ended), causes: pod.causes.map(ended) };
  if (pod.waitEndedAt) return { ...pod, ...spans };
  return { ...pod, ...spans, waitEndedAt: at, estimated: [...pod.estimated, 'waitEndedAt'] };
}

/** It was pending when it was last seen, and the cluster's clock has moved on since. */
export const isOutOfSight = ({ outcome, waitEndedAt }: Pick<PodSummary, 'outcome' | 'waitEndedAt'>): boolean =>
  outcome === 'Pending' && waitEndedAt !== null;

/** A wait that still runs is measured up to `now`. */
export function waitOf(
  pod: PodSummary,
  now: Instant | null | undefined,
): { waitSeconds: number | null; minWaitSeconds: number } {
  const minWaitSeconds = Math.max(0, secondsBetween(pod.createdAt, pod.waitEndedAt ?? now ?? pod.createdAt));
  return { waitSeconds: isWaitKnown(pod) ? minWaitSeconds : null, minWaitSeconds };
}
