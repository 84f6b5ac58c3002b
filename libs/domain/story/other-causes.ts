import { groupBy } from '../collections.js';
import type { Pod } from '../responses.js';
import { addSeconds } from '../time.js';
import { secondsWithin } from '../wait/main-blocker.js';
import { causesBy } from '../wait/main-cause.js';
import { causeKey } from '../wait/model.js';
import type { StorySection } from './responses.js';
import { dated, lasting, say, section } from './words.js';

const MAX_CAUSES = 4;

/** What holds it now, if that is not its main cause, and what else held it for a second or more. */
export function otherCauses(pod: Pod): StorySection[] {
  const now = addSeconds(pod.createdAt, pod.minWaitSeconds);
  const others = causesBy(pod, now).filter((span) => pod.cause && causeKey(span) !== causeKey(pod.cause));
  const current = others.find(({ to }) => to === null);
  const past = [...groupBy(others, causeKey)]
    .filter(([key]) => !current || key !== causeKey(current))
    .map(([, same]) => ({ message: same[0]!.message, seconds: secondsWithin(same, {}, now) }))
    .filter(({ seconds }) => seconds >= 1)
    .sort((a, b) => b.seconds - a.seconds);
  return [
    ...section('blocker', 'Now', [current && say`Since ${dated(current.from)}, ${current.message}`]),
    ...section(
      'wait',
      'Also',
      past.slice(0, MAX_CAUSES).map(({ message, seconds }) => say`For ${lasting(seconds)}, ${message}`),
    ),
  ];
}
