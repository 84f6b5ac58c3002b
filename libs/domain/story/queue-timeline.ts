// A queue's controllers write much and repeat it in Events. A story says each thing once.
import { isRoutine } from '../gang/refusals.js';
import { type GroupEntry, isWaiting } from '../group/model.js';
import { secondsBetween } from '../time.js';
import { PROMPT } from '../wait/model.js';
import type { NameLookup } from './name-lookup.js';
import type { StoryLine } from './responses.js';
import { did, when } from './sentences.js';
import { line, type Part, say } from './words.js';

const ROUTINE_REASONS = ['QuotaReserved', 'Admitted', 'WaitForStart', 'PodsReady', 'Started', 'Scheduled'];

/** The lines for the own entries of a group in `queue`, which are oldest first. */
export function queuedLines(entries: readonly GroupEntry[], queue: string, nameLookup: NameLookup): StoryLine[] {
  const states = entries.filter(({ kind }) => kind === 'StateChanged');
  const said = new Set<string>();
  let [admitted, generation] = [false, states[0]?.generation];

  function stateWords(entry: GroupEntry): Part {
    const isRetry = entry.generation !== generation;
    generation = entry.generation;
    if (isRetry) said.clear();
    if (!isWaiting(entry.state!)) return did(entry, nameLookup);
    if (isRetry) return `began generation ${generation}`;
    const next = states[states.indexOf(entry) + 1];
    // Why it was queued is told above the timeline.
    const isBrief = next && secondsBetween(entry.at, next.at) < PROMPT;
    return !isBrief && entry.reason !== 'Queued' && did(entry, nameLookup);
  }

  function reportWords(entry: GroupEntry): Part {
    const { kind, admission, reason = '', message, previousMinCount, preemptorUid } = entry;
    const wasAdmitted = admitted;
    if (kind === 'GroupUpdated') admitted = admission === 'Admitted';
    if (admitted && !wasAdmitted && previousMinCount === undefined) return `was admitted by queue ${queue}`;
    const isNews = message && !said.has(message) && !isRoutine(message) && !ROUTINE_REASONS.includes(reason);
    if (message) said.add(message);
    return (
      (isNews || preemptorUid || previousMinCount !== undefined || reason === 'Deactivated') && did(entry, nameLookup)
    );
  }

  return entries.flatMap((entry) => {
    const isReport = entry.kind === 'GroupUpdated' || entry.kind === 'GroupEvent';
    const words =
      entry.kind === 'StateChanged' ? stateWords(entry) : isReport ? reportWords(entry) : did(entry, nameLookup);
    return words ? [line(say`The group ${words}`, when(entry))] : [];
  });
}
