import { groupBy } from '../collections.js';
import { compareText } from '../order.js';
import type { PodSummary } from '../pod/model.js';
import { addSeconds, type Instant, secondsBetween } from '../time.js';
import type { LostPod } from './model.js';

export interface Sibling extends Pick<PodSummary, 'uid' | 'name' | 'node' | 'owner' | 'createdAt' | 'endedAt'> {
  readyAt: Instant | null;
}

export interface Loss extends Pick<LostPod, 'at' | 'how'> {
  pod: Sibling;
}

/** A Job's controller backs off for up to six minutes. What is made later than this replaces nothing. */
export const REPLACED_WITHIN_SECONDS = 420;

function mayReplace({ pod, at }: Loss, other: Sibling): boolean {
  // Creation is dated in whole seconds.
  if (other.uid === pod.uid || other.createdAt.slice(0, 19) < at.slice(0, 19)) return false;
  if (pod.owner?.kind === 'StatefulSet') return other.name === pod.name;
  if (pod.owner?.kind === 'DaemonSet') return other.node === pod.node;
  return pod.endedAt === null || other.createdAt <= addSeconds(pod.endedAt, REPLACED_WITHIN_SECONDS);
}

const ownerOf = ({ owner }: Sibling): string | undefined => owner?.uid ?? owner?.name;

/**
 * Pairs each loss, oldest first, with the next Pod that its controller made. `pods` are those of one namespace that were
 * made since the first loss.
 */
export function replacementsOf(losses: readonly Loss[], pods: readonly Sibling[]): LostPod[] {
  const unpaired = groupBy(
    pods.filter(ownerOf).sort((a, b) => compareText(a.createdAt, b.createdAt) || compareText(a.name, b.name)),
    ownerOf,
  );
  return losses
    .toSorted((a, b) => compareText(a.at, b.at) || compareText(a.pod.name, b.pod.name))
    .map((loss) => {
      const { pod, at, how } = loss;
      const candidates = unpaired.get(ownerOf(pod)) ?? [];
      const index = candidates.findIndex((other) => mayReplace(loss, other));
      const [next] = index < 0 ? [] : candidates.splice(index, 1);
      return {
        uid: pod.uid,
        name: pod.name,
        at,
        how,
        node: pod.node,
        replacement: next ? { uid: next.uid, name: next.name, node: next.node, readyAt: next.readyAt } : null,
        seconds: next?.readyAt ? Math.max(0, secondsBetween(at, next.readyAt)) : null,
      };
    });
}
