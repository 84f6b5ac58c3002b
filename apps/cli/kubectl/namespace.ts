import { NODE_CHANGE_KINDS } from '../../../libs/domain/node/model.js';
import { readingsOf } from '../../../libs/domain/story/target.js';

export interface ScopeFlags {
  namespace?: string | string[];
  allNamespaces?: boolean;
  about?: string;
  kind?: string | string[];
  podUid?: unknown;
  groupId?: unknown;
  preemptorUid?: unknown;
  sharedWith?: unknown;
}

/** A question about nodes, or about one object by its id, would be answered falsely within a namespace that nobody chose. */
export function takesContextNamespace(flags: ScopeFlags): boolean {
  const { namespace, allNamespaces, about = 'pods', kind = [] } = flags;
  const byId = flags.podUid ?? flags.groupId ?? flags.preemptorUid ?? flags.sharedWith;
  const ofNodes = about !== 'pods' || NODE_CHANGE_KINDS.some((each) => [kind].flat().includes(each));
  return namespace === undefined && !allNamespaces && byId === undefined && !ofNodes;
}

/** The namespaces that a command is about, the likeliest first. A target can name its own. */
export function namespacesAsked(target: string | undefined, given: ScopeFlags['namespace'], own: string): string[] {
  const namespaces = [given ?? own].flat();
  const named = target === undefined ? undefined : readingsOf({ target })[0]?.namespace;
  return [...new Set([named ?? [], namespaces].flat())].filter((name) => /^[a-z0-9][-a-z0-9]{0,62}$/.test(name));
}
