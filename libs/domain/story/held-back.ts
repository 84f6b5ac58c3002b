import type { Pod, Window } from '../responses.js';
import type { Reason, ReasonCategory } from '../entry.js';
import type { PodCause } from '../explanation/model.js';
import type { Group } from '../group/responses.js';
import { compareText } from '../order.js';
import { addSeconds, type Instant, secondsBetween } from '../time.js';
import { mainBlocker } from '../wait/main-blocker.js';
import { mainCause } from '../wait/main-cause.js';
import { PROMPT } from '../wait/model.js';
import type { StoryLine } from './responses.js';
import { heldFor } from './cause-counts.js';
import { waitWords } from './waits.js';
import { line, link, listed, type Phrase, say, timed } from './words.js';

const MAX_LINES = 5;

/** The wait of the current generation, once it is over. */
export function waitOfGroup({ queuedAt, queueLatencySeconds }: Group): Required<Window> {
  return { since: queuedAt, until: addSeconds(queuedAt, queueLatencySeconds) };
}

/** The members' main blocker in one category, as if they were one Pod. */
export function blockerOfMembers(group: Group, members: readonly Pod[], category: ReasonCategory): Reason | null {
  const window = waitOfGroup(group);
  const blockers = members.flatMap((pod) => pod.blockers.filter((span) => span.category === category));
  const wait = { createdAt: window.since, waitEndedAt: window.until, blockers, lastBlocker: null };
  return mainBlocker(wait, window, window.until);
}

/** The main cause of the members whose main blocker is in that category, likewise. */
export function causeOfMembers(group: Group, members: readonly Pod[], category: ReasonCategory): PodCause | null {
  const window = waitOfGroup(group);
  const causes = members.flatMap((pod) => (pod.blocker?.category === category ? pod.causes : []));
  return mainCause({ causes: causes.filter(({ kind }) => kind !== 'Gated') }, window, window.until);
}

/** `Gang` only says that some other member did not fit. */
const hadOwnCause = ({ blockers, phases }: Pod): boolean =>
  blockers.some(({ category }) => category !== 'Gang') || phases.some(({ phase }) => phase === 'gated');

const names = (pods: readonly Pod[]): Phrase => listed(pods.map(({ uid, name }) => link('pod', uid, name)));

/** Runs of members that were bound together, the last run first. */
function wavesOf(members: readonly Pod[], end: Instant): Pod[][] {
  const endOf = (pod: Pod): Instant => pod.boundAt ?? end;
  const waves: Pod[][] = [];
  for (const pod of members.toSorted((a, b) => compareText(endOf(b), endOf(a)) || compareText(a.name, b.name))) {
    const wave = waves.at(-1);
    if (wave && secondsBetween(endOf(pod), endOf(wave.at(-1)!)) < PROMPT) wave.push(pod);
    else waves.push([pod]);
  }
  return waves;
}

/** Of members that were bound together, the others only waited for those with a cause of their own. */
function slowestOf(wave: readonly Pod[]): Pod[] {
  const own = wave.filter(hadOwnCause);
  return own.length > 0 ? own : wave.filter(({ minWaitSeconds }) => minWaitSeconds >= PROMPT);
}

/**
 * Who held back a group whose wait is over: the members that were bound last, or never. `members` were measured within
 * that wait. `incomplete` says that most of it went by with too few members.
 */
export function heldBack(group: Group, members: readonly Pod[], incomplete: boolean): StoryLine[] {
  const window = waitOfGroup(group);
  const lines: StoryLine[] = [];
  const newest = members
    .map(({ createdAt }) => createdAt)
    .sort()
    .at(-1);
  if (incomplete && newest && group.boundAt) {
    const late = members.filter(({ createdAt }) => secondsBetween(createdAt, newest) < PROMPT);
    lines.push(line(say`Created last, at ${timed(newest, window.since)}: ${names(late)}`));
  }
  const candidates = members.filter(({ boundAt }) => (boundAt !== null) === (group.boundAt !== null));
  const waves = wavesOf(candidates, window.until);
  // Those that were bound first, or waited for a late member, held nothing back unless they had a cause of their own.
  const slowest = waves.flatMap((wave) =>
    incomplete || wave === waves.at(-1) ? wave.filter(hadOwnCause) : slowestOf(wave),
  );
  for (const pod of slowest.slice(0, MAX_LINES)) {
    const last = waves.length > 1 && waves[0]!.includes(pod);
    const end = pod.boundAt
      ? say`was bound${last && ' last,'} at ${timed(pod.boundAt, window.since)}`
      : 'was never bound';
    lines.push(
      line(say`${link('pod', pod.uid, pod.name)} waited ${waitWords(pod)}${heldFor(pod, window)}, and ${end}`),
    );
  }
  if (slowest.length > MAX_LINES) lines.push(line(say`Also held up: ${names(slowest.slice(MAX_LINES))}`));
  return lines;
}
