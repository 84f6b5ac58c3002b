import type { Pod, Window } from '../responses.js';
import type { ReasonCategory } from '../entry.js';
import { isOutOfSight } from '../pod/wait.js';
import { plural } from '../text.js';
import { type BlockerCount, type CauseCount, PROMPT } from '../wait/model.js';
import type { PodCounts, StoryLine } from './responses.js';
import { obstacleAmong } from './blockers.js';
import { heldFor, waitedPhrase } from './cause-counts.js';
import { podLink } from './name-lookup.js';
import { waitWords } from './waits.js';
import { joined, lasting, line, type Phrase, say } from './words.js';

/** The figures of a set of Pods. */
export interface OutcomeCounts {
  counts: PodCounts;
  /** Those of which no version is on record. */
  unseen: number;
  /** Those of the pending ones of which the record has lost sight. */
  lost: number;
  /** Those whose cause is known, the commonest first. */
  causes: readonly CauseCount[];
  /** The others, likewise. */
  blockers: readonly BlockerCount[];
  /** What else ruled out nodes for the Pods that node affinity blocked. */
  besideAffinity: readonly ReasonCategory[];
  /** Those that waited longest within the window, the longest first. */
  slowest: readonly Pod[];
  window: Window;
}

const FATES = { Bound: 'then bound', Pending: 'still pending', Cancelled: 'then deleted', Unknown: 'outcome unknown' };

const LOST = 'pending when last seen';

export function outcomes({ counts: { bound, pending, cancelled, unknown }, lost }: OutcomeCounts): Phrase {
  const parts = [
    [bound, 'bound'],
    [pending - lost, 'still pending'],
    [lost, LOST],
    [cancelled, 'deleted while waiting'],
    [unknown, 'with an unknown outcome'],
  ] as const;
  return joined(
    parts.map(([count, words]) => count > 0 && say`${count} ${words}`),
    ', ',
  );
}

/** What held how many of them, the commonest first. */
export function holdPhrases({ causes, blockers, besideAffinity }: OutcomeCounts): Phrase[] {
  const explained = causes.map((cause) => ({
    ...cause,
    words: waitedPhrase(cause.pods, cause.pending, { cause, blocker: null, reasons: [] }),
  }));
  const blocked = blockers.map((each) => ({
    ...each,
    words: say`${plural(each.pods, 'Pod')} blocked longest by ${obstacleAmong(each, besideAffinity)}${each.pending > 0 && say` (${each.pending} still pending)`}`,
  }));
  return [...explained, ...blocked].sort((a, b) => b.pods - a.pods).map(({ words }) => words);
}

export const blockerLines = (counts: OutcomeCounts): StoryLine[] => holdPhrases(counts).map((words) => line(words));

/** Creation is dated in whole seconds, so a Pod that was placed at once can seem to have waited for one. */
export function isWorthTelling({ windowWaitSeconds, minWaitSeconds, failedAttempts }: Pod): boolean {
  return windowWaitSeconds >= 1 && (minWaitSeconds >= PROMPT || failedAttempts > 0);
}

export function slowestLines({ slowest, window }: OutcomeCounts): StoryLine[] {
  return slowest.filter(isWorthTelling).map((pod) => {
    const { minWaitSeconds, windowWaitSeconds, outcome } = pod;
    const cut = minWaitSeconds - windowWaitSeconds >= 1;
    const wait = cut ? `${lasting(windowWaitSeconds)} in this time (${waitWords(pod)} in all)` : waitWords(pod);
    return line(
      say`${podLink(pod)} waited ${wait}${heldFor(pod, window)}, ${isOutOfSight(pod) ? LOST : FATES[outcome]}`,
    );
  });
}
