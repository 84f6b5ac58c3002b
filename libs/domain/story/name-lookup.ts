import type { GroupJob } from '../group/model.js';
import { link, type Phrase, say } from './words.js';

export interface Character {
  type: 'pod' | 'group';
  id: string;
  namespace: string;
  name: string;
  priority: number | null;
  /** Of a Pod, as `Kind/name`. */
  workload?: string | null;
  /** Of a group. */
  job?: GroupJob | null;
}

/** By uid, the Pods and groups that a story may name. One that the caller may not see is absent. */
export type NameLookup = ReadonlyMap<string, Character>;

export const podLink = (pod: { uid: string; namespace: string; name: string }): Phrase =>
  link('pod', pod.uid, `${pod.namespace}/${pod.name}`);

export const groupLink = (group: { id: string; namespace: string; name: string }): Phrase =>
  link('group', group.id, `${group.namespace}/${group.name}`);

export function nameOf(nameLookup: NameLookup, uid: string): Phrase {
  const known = nameLookup.get(uid);
  if (!known) return say`uid ${uid}`;
  return known.type === 'pod' ? podLink({ ...known, uid }) : say`group ${groupLink(known)}`;
}

export function rankedNameOf(nameLookup: NameLookup, uid: string): Phrase {
  const priority = nameLookup.get(uid)?.priority ?? null;
  return say`${nameOf(nameLookup, uid)}${priority !== null && ` (priority ${priority})`}`;
}
