import type { Entry } from '../entry.js';
import { secondsBetween } from '../time.js';
import { isTelling, PROMPT } from '../wait/model.js';
import { becauseOf } from './cause-counts.js';
import { endingOf, isRoutineEnd } from './pod-ending.js';
import type { PodFacts } from './pod-facts.js';
import type { StoryLine } from './responses.js';
import { entryLine, repeats, when } from './sentences.js';
import { line, say, shortened } from './words.js';

const MAX_TIMELINE_LINES = 30;

/** A Pod that is stopped and exits with 0 has the phase Succeeded, and did not succeed. */
function isExitOnRequest(entry: Entry, entries: readonly Entry[]): boolean {
  return entry.kind === 'Finished' && entry.phase === 'Succeeded' && endingOf(entries) !== entry;
}

/** Where the message alone points elsewhere, a failure is told by its cause. */
function failureLine(entry: Entry, { pod }: PodFacts): StoryLine | undefined {
  const cause = pod.causes.findLast(({ from, regrouped }) => from <= entry.at && !regrouped);
  if (!isTelling(cause) || cause.kind === 'Gated' || (cause.to !== null && cause.to < entry.at)) return undefined;
  if (cause.kind === 'Full' && cause.resource === entry.blocker?.resource) return undefined;
  return line(say`Found no node because ${becauseOf(cause)}${repeats(entry)}`, when(entry));
}

/** A prompt start is one line, and so is a routine end. */
function withoutRoutine(entries: readonly Entry[]): { kept: Entry[]; readyAtOnce?: Entry } {
  const [started, ready] = ['Started', 'Ready'].map((kind) => entries.find((entry) => entry.kind === kind));
  const isPrompt =
    started && ready?.timeSource !== 'estimated' && ready && secondsBetween(started.at, ready.at) < PROMPT;
  const end = entries.some(({ kind }) => kind === 'Bound') ? endingOf(entries) : undefined;
  const last = end && isRoutineEnd(end) ? entries.indexOf(end) : Infinity;
  const kept = entries.filter(
    (entry, index) => !(isPrompt && entry === ready) && !(index > last && isRoutineEnd(entry)),
  );
  return { kept, readyAtOnce: isPrompt ? started : undefined };
}

/** `explained` is for a story that leads with the cause of the wait. */
export function timelineLines(facts: PodFacts, explained: boolean): StoryLine[] {
  const { entries, nameLookup, skippedEntries } = facts;
  const { kept, readyAtOnce } = explained ? withoutRoutine(entries) : { kept: entries };
  const lines = kept.map((entry) => {
    if (entry === readyAtOnce) return line('Started, and became ready', when(entry));
    if (isExitOnRequest(entry, entries)) return line('Stopped, with exit code 0', when(entry));
    return (explained && entry.kind === 'FilterFailed' && failureLine(entry, facts)) || entryLine(entry, nameLookup);
  });
  return shortened(lines, MAX_TIMELINE_LINES, skippedEntries);
}
