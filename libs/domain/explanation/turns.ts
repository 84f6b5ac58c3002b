// What the rules for `began` and `ended` are given, and what they give.
import type { Actor, Entry, EntryBase } from '../entry.js';
import type { NodeEntry } from '../node/model.js';
import { compareText } from '../order.js';
import type { PodSummary } from '../pod/model.js';
import type { NodeVerdict } from '../replay/model.js';
import { type Phrase, stopped } from '../story/words.js';
import { addSeconds, type Instant } from '../time.js';
import type { WorkloadChange, WorkloadEnding } from '../workload/model.js';
import type { PodCause } from './model.js';
import type { Trigger, Turn } from './responses.js';

/** In seconds. A change that is older than this when a Pod fails is how things were, and not what began its wait. */
export const RECENT = 900;

/** A trigger whose words still have their links, and no full stop. */
export interface Happening extends Omit<Trigger, 'message'> {
  words: Phrase;
}

/** The one that opened or closed the wait comes first. None, if nothing on record bears on the cause. */
export type Happenings = Happening[];

export type ChangeOfNode = NodeEntry & { node: string };

export interface WorkloadPast {
  changes: readonly WorkloadChange[];
  endings: readonly WorkloadEnding[];
}

/** Another Pod. */
export interface Neighbour extends Pick<
  PodSummary,
  'uid' | 'namespace' | 'name' | 'workload' | 'node' | 'createdAt' | 'boundAt' | 'endedAt' | 'requests' | 'labels'
> {
  /** The first thing that ended it after its bind. */
  end: Entry | undefined;
  /** The caller may not see it, so only its node and times may be told. */
  hidden: boolean;
}

export interface StorageChange extends Pick<Trigger, 'at' | 'estimated' | 'actor'> {
  kind: 'claim' | 'volume' | 'StorageClass' | 'resource claim';
  name: string;
  what: 'created' | 'deleted' | 'bound';
}

export interface Wait {
  pod: PodSummary;
  entries: readonly Entry[];
  /** The instant that is explained. */
  at: Instant;
  cause: PodCause;
  /** Closest first. Empty unless the scheduler bears them out. */
  verdicts: readonly NodeVerdict[];
  /** Those of them that reached the step which left none. */
  finalists: readonly NodeVerdict[];
}

/** By `pastKey`, only of workloads that the caller may see. */
export type Pasts = ReadonlyMap<string, WorkloadPast>;

export const pastKey = ({ namespace, workload }: Pick<PodSummary, 'namespace' | 'workload'>): string =>
  `${namespace}/${workload}`;

/** Objects are dated to the second, so a cause can seem to follow its effect by that much. */
export const isBy = (at: Instant, limit: Instant): boolean => at < addSeconds(limit, 1);

export const isJustBefore = (at: Instant, limit: Instant, seconds: number): boolean =>
  isBy(at, limit) && at >= addSeconds(limit, -seconds);

/** Of those at one instant, the last in the list. */
export function latest<Item extends { at: Instant }>(items: readonly (Item | undefined)[]): Item | undefined {
  return items
    .filter((item) => item !== undefined)
    .sort((a, b) => compareText(a.at, b.at))
    .at(-1);
}

export function happening(
  kind: Trigger['kind'],
  when: Pick<EntryBase, 'at'> & { timeSource?: string; estimated?: boolean; actor?: Actor | null },
  words: Phrase,
  about: Partial<Pick<Trigger, 'node' | 'workload' | 'namespace'>> = {},
): Happening {
  const { at, timeSource, estimated = timeSource === 'estimated', actor = null } = when;
  const { node = null, workload = null, namespace = null } = about;
  return { kind, at, estimated, words, actor, node, workload, namespace };
}

const triggerOf = ({ words, ...facts }: Happening): Trigger => ({ ...facts, message: stopped(words).text });

export function turnOf([main, ...related]: Happenings): Turn | null {
  return main ? { ...triggerOf(main), related: related.map(triggerOf), inferred: true } : null;
}
