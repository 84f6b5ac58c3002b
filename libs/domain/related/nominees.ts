// Volcano never names a preemptor. But in the cycle in which it evicts, it nominates the preemptor to the victim's node.
import { compareText } from '../order.js';
import { type Instant, secondsBetween } from '../time.js';

/** The two writes go through different queues. */
export const NOMINEE_REACH_SECONDS = 30;
/** Times are cut to seconds, and a cycle takes one. */
const SAME_CYCLE_SECONDS = 2;

export interface Nominee {
  uid: string;
  /** Tells its group from others. */
  group: string;
  at: Instant;
}

/** The Pod that was nominated to its node nearest to a victim's preemption, unless another group's was as near. */
export function preemptorAmong(nominees: readonly Nominee[], preemptedAt: Instant): string | undefined {
  const near = nominees
    .map((nominee) => ({ ...nominee, apart: Math.abs(secondsBetween(preemptedAt, nominee.at)) }))
    .filter(({ apart }) => apart <= NOMINEE_REACH_SECONDS)
    .sort((a, b) => a.apart - b.apart || compareText(a.uid, b.uid));
  const [first] = near;
  const contested = near.some(
    ({ group, apart }) => group !== first!.group && apart - first!.apart <= SAME_CYCLE_SECONDS,
  );
  return contested ? undefined : first?.uid;
}
