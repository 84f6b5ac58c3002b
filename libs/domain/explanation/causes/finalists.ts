import type { Candidate, ClusterState, NodeVerdict, Obstacle } from '../../replay/model.js';
import type { PodCause } from '../model.js';
import { distinct } from '../terms.js';

/** The nodes that reached the last step, and were all ruled out by it. */
export interface Finalists {
  pod: Candidate;
  state: ClusterState;
  /** Closest first. */
  verdicts: readonly NodeVerdict[];
  closest: string;
  /** Of each, its obstacles at that step. */
  each: readonly Obstacle[][];
  /** The closest node's first. */
  obstacle: Obstacle;
  /** Who they are, to begin the sentence: "the 3 nodes that matched pool=a". */
  who: string;
  /** The first words if they are one node, else the second. */
  by: (one: string, many: string) => string;
}

export type Told = [message: string, facts?: Partial<PodCause>];

/** Of the facts that all the nodes have, the first. */
export function shared({ each }: Finalists, pick: (obstacle: Obstacle) => string | null | undefined): string[] {
  const all = each.map((obstacles) => obstacles.map(pick));
  return distinct(all[0]!).filter((value) => all.every((own) => own.includes(value)));
}

export const ofAll = ({ each }: Finalists, pick: (obstacle: Obstacle) => string | null | undefined): string[] =>
  distinct(each.flatMap((obstacles) => obstacles.map(pick)));
