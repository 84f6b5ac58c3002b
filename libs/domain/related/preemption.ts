import type { Entry } from '../entry.js';
import { compareText } from '../order.js';
import type { PodSummary } from '../pod/model.js';
import type { Instant } from '../time.js';

export interface Victim {
  uid: string;
  /** Its `Preempted` entry that names this preemptor. */
  entry: Entry;
  endedAt: Instant | null;
  scheduler: string | null;
  /** A later preemptor named it too. */
  preemptedAgain: boolean;
}

export interface Preemptor {
  pod: PodSummary;
  /** Those that it disrupted, in order. */
  victims: Victim[];
  nominatedTo: (string | undefined)[];
  /** The nodes on which another Pod took its nomination. */
  displacedFrom: (string | undefined)[];
}

/** Stands for any number of a Pod's `Nominated` or `NominationCleared` entries. */
export interface Nomination {
  kind: string;
  node: string;
  displaced: boolean;
}

export function preemptorOf(
  pod: PodSummary,
  victims: readonly Victim[],
  nominations: readonly Nomination[],
): Preemptor {
  return {
    pod,
    // A victim that was still waiting to be bound only goes back to the queue: nothing is disrupted or waited for.
    victims: victims
      .filter(({ entry }) => !entry.message?.includes('in kube-scheduler memory'))
      // No finding rests on a guess at the preemptor.
      .filter(({ entry }) => !entry.preemptorInferred)
      .sort((a, b) => compareText(a.entry.at, b.entry.at) || compareText(a.uid, b.uid)),
    nominatedTo: nominations.filter(({ kind, displaced }) => kind === 'Nominated' || displaced).map(({ node }) => node),
    displacedFrom: nominations.filter(({ displaced }) => displaced).map(({ node }) => node),
  };
}
