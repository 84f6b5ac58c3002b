// A group's headline, where its explanation or its attempts have more to say than its state.
import type { GroupCause } from '../gang/causes.js';
import type { GroupExplanation } from '../gang/responses.js';
import { isPlacedWithoutSize, isWaiting } from '../group/model.js';
import type { Group, GroupGeneration } from '../group/responses.js';
import { ROUTINE_SECONDS } from '../gang/stretches.js';
import { isTelling } from '../wait/model.js';
import { stillWaiting, type StoryFacts, waitingWhenLastSeen } from './caveats.js';
import { endingWords, isPause } from './generations.js';
import type { NameLookup } from './name-lookup.js';
import { lasting, type Part, type Phrase, say, timed } from './words.js';

interface Facts extends Pick<StoryFacts, 'coverage' | 'nameLookup'> {
  group: Group;
  explanation?: GroupExplanation;
  generations?: readonly GroupGeneration[];
}

/** Undefined where the group's state and its members' blockers say it as well. */
export function leadingCause(explanation: GroupExplanation | undefined): GroupCause | undefined {
  const { cause, routine, placement } = explanation ?? {};
  if (!cause || routine || cause.kind === 'Members' || cause.kind === 'Scheduler') return undefined;
  return cause.kind !== 'Nodes' || isTelling(placement?.next.cause) ? cause : undefined;
}

function because(group: Group, explanation: GroupExplanation, cause: GroupCause): Phrase {
  const { seconds, causes, at } = explanation;
  const rest = group.queueLatencySeconds - seconds;
  const now = causes.at(-1);
  const hasPassed = now?.to === null && now.from > at && now.kind !== cause.kind;
  // Of a wait whose end is not dated, the share is not known.
  const isAlone = group.estimated.includes('queueLatencySeconds') && causes.at(-1)?.kind === cause.kind;
  const link = isAlone
    ? ':'
    : rest > seconds
      ? ', partly because'
      : hasPassed || rest > Math.min(ROUTINE_SECONDS, seconds / 2)
        ? ', mostly because'
        : ':';
  return say`${link} ${cause.message}${hasPassed && `; since ${timed(now.from, at)}, ${now.message}`}`;
}

/** How a generation ended, if there is more to tell than its reason. */
function told(generation: GroupGeneration | undefined, nameLookup: NameLookup, retried: boolean): Part {
  const { ending, failedMember = null, state } = generation ?? {};
  const hasMore = ending && (ending.cause ?? ending.preemptedBy ?? failedMember ?? isWaiting(state!));
  return hasMore && endingWords(ending, failedMember, nameLookup, retried);
}

/** To come before what its state says of a group that waits again. */
export function earlierEnding({ generations = [], nameLookup }: Facts): Part {
  const before = told(generations.at(-2), nameLookup, true);
  return before && say`${before}, and `;
}

/** Follows the group's name. `held` is what its states say of a wait that is over. */
export function explainedStanding(
  { group, explanation, generations = [], coverage, nameLookup }: Facts,
  held: Part,
): Phrase | undefined {
  const { state, lastSeenAt, boundAt, queueLatencySeconds: seconds } = group;
  const [current, previous] = [generations.at(-1), generations.at(-2)];
  const cause = leadingCause(explanation);
  const isQueued = isWaiting(state) && !current?.ending;
  const [before, end] = [told(previous, nameLookup, true), told(current, nameLookup, false)];
  if (isPlacedWithoutSize(group) || (!cause && (isQueued || (!before && !end)))) return undefined;
  const about = group.estimated.includes('queueLatencySeconds') ? 'about ' : '';
  const why = cause ? because(group, explanation!, cause) : held;
  const start = before && say`${before}${isPause(previous!.ending!) && ' and resumed'}, and then `;
  const retry = !before && group.generation > 1 && ` in generation ${group.generation}`;
  const mark = group.inferred && ' (inferred)';
  if (isQueued) {
    const lead = lastSeenAt ? waitingWhenLastSeen(lastSeenAt, seconds) : stillWaiting(seconds, coverage, about);
    return say`${before && say`${before}, and `}${lead}${retry}${why}${mark}`;
  }
  const ended = current?.ending && endingWords(current.ending, current.failedMember, nameLookup);
  const after = ended ? say`later ${ended}` : state === 'Succeeded' ? 'succeeded' : state === 'Running' && 'started';
  const unbound = state === 'Cancelled' && !end ? (group.reason === 'Deleted' ? 'was deleted' : ended) : ended;
  const sequel =
    boundAt || !unbound ? say`was bound${after && say`, and ${after}`}` : say`was never bound, and ${unbound}`;
  if (seconds < 1 && boundAt) return say`${start}was bound at once${retry}${after && say`, and ${after}`}${mark}`;
  const length = about && seconds < 1 ? 'for a time that is not on record' : `${about}${lasting(seconds)}`;
  return say`${start}waited ${length}${retry}${why}; it ${boundAt && 'then '}${sequel}${mark}`;
}
