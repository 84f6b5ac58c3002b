import type { Entry } from '../entry.js';
import { compareText } from '../order.js';
import { plural } from '../text.js';
import type { Instant } from '../time.js';
import type { CauseIdentity } from '../wait/model.js';
import { becauseOf } from './cause-counts.js';
import type { StoryLine } from './responses.js';
import { type NameLookup, podLink } from './name-lookup.js';
import { podDid, when } from './sentences.js';
import { isLaterSecond, line, type Part, type Phrase, say, timed } from './words.js';

/** A failure or a disruption. */
export const TROUBLE_KINDS: readonly string[] = ['FilterFailed', 'Preempted', 'Evicted', 'Rejected'];

/** Like entries of like Pods. */
export interface PodFold {
  /** The earliest of them, and its Pod. */
  entry: Entry;
  pod: { uid: string; namespace: string; name: string };
  /** `Kind/name`, else what their names begin with. */
  workload: string | null;
  stem: string;
  pods: number;
  entries: number;
  /** How often it happened. An entry that stands for a run counts as often as it says. */
  count: number;
  nodes: number;
  lastAt: Instant;
  /** Of failures, if it says more than their blocker. */
  cause: CauseIdentity | null;
  /** Whether all agree with the earliest in these. */
  same: { actor: boolean; rival: boolean; message: boolean };
}

const inPlural = ({ text, links }: Phrase): Phrase => ({ text: text.replace(/^was /, 'were '), links });

/** Only what holds for every entry of the fold. */
function common({ entry, same }: PodFold): Entry {
  const { count, lastAt, totalNodes, previousNode, decision, exitCode, gracePeriodSeconds, ...shared } = entry;
  return {
    ...shared,
    ...(!same.actor && { actor: undefined }),
    ...(!same.rival && { preemptorUid: undefined, displacedByUid: undefined }),
    ...(!same.message && { message: undefined }),
  };
}

export function podFoldLine(fold: PodFold, nameLookup: NameLookup): StoryLine {
  const { entry, pod, pods, nodes, lastAt, workload, cause } = fold;
  if (fold.entries === 1 && !cause) return line(say`${podLink(pod)} ${podDid(entry, nameLookup)}`, when(entry));
  const predicate = cause
    ? say`could not be placed because ${becauseOf(cause)}`
    : podDid(common(fold), nameLookup, nodes > 1 ? plural(nodes, 'node') : undefined);
  const last = isLaterSecond(lastAt, entry.at) && timed(lastAt, entry.at);
  const runs = entry.count !== undefined && fold.count > pods;
  const until: Part = runs
    ? say`, at least ${fold.count} times${pods > 1 && ' in all'}${last && ` until ${last}`}`
    : say`${pods === 1 && fold.count > 1 && say`, ${fold.count} times`}${last && ` (the last at ${last})`}`;
  if (pods === 1) return line(say`${podLink(pod)} ${predicate}${until}`, when(entry));
  const family = workload
    ? `of ${workload.replace('/', ` ${pod.namespace}/`)}`
    : `named ${pod.namespace}/${fold.stem}*`;
  return line(say`${pods} Pods ${family} ${inPlural(predicate)}${until}`, when(entry));
}

/** Lines of one instant keep their order. */
export function inOrder(lines: readonly StoryLine[]): StoryLine[] {
  return lines.toSorted((a, b) => compareText(a.at ?? '', b.at ?? ''));
}
