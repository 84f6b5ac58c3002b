import type { Pod, Window } from '../responses.js';
import { extended } from '../collections.js';
import type { PodSummary } from '../pod/model.js';
import { waitOf } from '../pod/wait.js';
import type { Instant } from '../time.js';
import { mainBlocker, touches, waitWithin } from './main-blocker.js';
import { causesBy, mainCause } from './main-cause.js';

/**
 * A Pod's wait as every answer gives it: up to the cluster's `now`, and within the window asked about. A window that
 * misses the wait altogether says nothing about it, so the blocker and the cause are then those of the whole wait.
 */
export function measured(
  pod: PodSummary,
  groupIds: string[],
  now: Instant | null | undefined,
  window: Window = {},
): Pod {
  const { createdAt, waitEndedAt } = pod;
  const end = now ?? createdAt;
  const asked = touches({ from: createdAt, to: waitEndedAt }, window) ? window : {};
  return extended(pod, {
    blocker: mainBlocker(pod, asked, end),
    cause: mainCause(pod, asked, end),
    causes: causesBy(pod, end),
    ...waitOf(pod, now),
    groupIds,
    windowWaitSeconds: waitWithin(pod, window, end),
  });
}
