import { soughtBy, targetIn } from '../../../libs/domain/story/search.js';
import { kindOf } from '../../../libs/domain/story/target.js';

/** An object's id, or else filters for the list of Pods. */
export interface Search {
  uid?: string;
  groupId?: string;
  namespace?: string;
  namePrefix?: string;
  owner?: string;
  node?: string;
}

export function parseSearch(text: string): Search {
  const target = targetIn(text);
  if (/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(target)) return { uid: target };
  if (/^[\da-f]{32}$/.test(target)) return { groupId: target };
  const { type, kind, namespace, name } = soughtBy(target);
  if (name === '') return { namespace };
  if (type === 'node') return { node: name };
  if (kind === undefined) return { namespace, namePrefix: name };
  // Only the server can tell whether a custom kind's `s` is that of a plural.
  return { namespace, owner: !kindOf(kind) && kind.endsWith('s') ? name : `${kind}/${name}` };
}

const QUEUE_KIND = /^(cq|queues?|clusterqueues?)(\.[\w.-]+)?\//;

/** Whether a search is for queues alone, as `cq/team-a` is. */
export const isForQueues = (text: string): boolean => QUEUE_KIND.test(targetIn(text));

/** The part of a queue's name that a search asks for: a bare name, or one after a queue's kind. */
export function queueSought(text: string): string | undefined {
  const name = targetIn(text).replace(QUEUE_KIND, '');
  return name === '' || name.includes('/') ? undefined : name;
}

/** The path of the view that an id leads to. */
export function pathOfId({ uid, groupId }: Search): string[] | undefined {
  return uid ? ['pods', uid] : groupId ? ['groups', groupId] : undefined;
}
