import { kaiPreemptionIn, kaiVictimIn } from '../messages/evictors.js';
import type { EventVersion, Recorded } from '../observation.js';
import { type Instant, instant, secondsBetween } from '../time.js';
import { FOLLOWING_SECONDS } from './member-set.js';

/** Whether the Pod of this name that was deleted at this time was preempted. */
export type Victims = (name: string, at: Instant) => boolean;

/** KAI simply deletes a victim, and says that it was preempted only in an Event on its group. */
export function victimsNamedIn(events: readonly Recorded<EventVersion>[]): Victims {
  const victims = new Map<string, Instant[]>();
  for (const { observation } of events) {
    const { reason, message, lastAt, firstAt } = observation;
    const name = reason === 'Evict' && kaiPreemptionIn(message) ? kaiVictimIn(message)?.name : undefined;
    const time = lastAt ?? firstAt;
    if (!name || !time) continue;
    if (!victims.has(name)) victims.set(name, []);
    victims.get(name)!.push(instant(time));
  }
  return (name, at) => !!victims.get(name)?.some((time) => Math.abs(secondsBetween(time, at)) <= FOLLOWING_SECONDS);
}
