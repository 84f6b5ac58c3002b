import { subjectKey } from '../../domain/subject.js';
import type { Changes, PodChange } from './projection.js';

export const NO_CHANGES: Changes = { pods: [], subjects: [], lists: [], limits: [] };

function distinct<Item>(items: readonly Item[]): Item[] {
  return [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];
}

const both = (first: PodChange, second: PodChange): PodChange => ({
  ...first,
  ...second,
  kinds: [...new Set([...first.kinds, ...second.kinds])],
  onlyWaits: first.onlyWaits && second.onlyWaits,
});

export function merged(parts: readonly Changes[]): Changes {
  const pods = new Map<string, PodChange>();
  for (const change of parts.flatMap((part) => part.pods)) {
    const known = pods.get(change.key);
    pods.set(change.key, known ? both(known, change) : change);
  }
  return {
    pods: [...pods.values()],
    subjects: distinct(parts.flatMap((part) => part.subjects)),
    lists: distinct(parts.flatMap((part) => part.lists)),
    limits: distinct(parts.flatMap((part) => part.limits)),
    unfolded: distinct(parts.flatMap((part) => part.unfolded ?? [])),
    revised: parts.flatMap((part) => part.revised ?? []),
    causesDue: parts.some((part) => part.causesDue),
  };
}

/** The changes to one object. `key` is the same whenever that object changes. */
export interface ObjectChange {
  key: string;
  cluster: string;
  changes: Changes;
}

export const foldKey = (subject: string): string => `fold ${subject}`;

export function byObject({ pods, subjects, lists, limits, unfolded = [] }: Changes): ObjectChange[] {
  const one = (key: string, cluster: string, own: Partial<Changes>): ObjectChange => ({
    key,
    cluster,
    changes: { ...NO_CHANGES, ...own },
  });
  return [
    ...pods.map((pod) => one(pod.key, pod.cluster, { pods: [pod] })),
    ...unfolded.map((pod) => one(foldKey(pod.key), pod.cluster, { unfolded: [pod] })),
    ...subjects.map((subject) => one(subjectKey(subject), subject.cluster, { subjects: [subject] })),
    ...lists.map((list) => one(`list ${list.cluster} ${list.resource}`, list.cluster, { lists: [list] })),
    ...limits.map((cluster) => one(`limits ${cluster}`, cluster, { limits: [cluster] })),
  ];
}
