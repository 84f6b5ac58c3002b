import { KINDS } from '../../domain/kinds/index.js';
import { type ApiResource, resourceName, type WatchedKind } from '../../domain/kinds/kind.js';
import type { Discovery } from './discovery.js';

/** One resource in one scope. */
export interface Target extends Pick<WatchedKind, 'need' | 'snapshots' | 'discovered'> {
  /** `pods`, or `<plural>.<API group>`. */
  resource: string;
  api: ApiResource;
  namespace?: string;
}

/** Everything to watch, in the given namespaces or, with none, in the whole cluster. */
export function targetsFor(namespaces: readonly string[]): Target[] {
  const targets = (namespaced: boolean): Target[] =>
    KINDS.filter((kind) => kind.namespaced === namespaced).flatMap((kind) =>
      kind.resources.map((api) => ({ ...kind, api, resource: resourceName(api) })),
    );
  if (namespaces.length === 0) return [...targets(false), ...targets(true)];
  return [
    // Whoever records some namespaces may have no right outside them.
    ...targets(false).map((each): Target => (each.need === 'required' ? { ...each, need: 'covered' } : each)),
    ...namespaces.flatMap((namespace) => targets(true).map((each) => ({ ...each, namespace }))),
  ];
}

/** Its `apiVersion` now; undefined while there is nothing to watch. */
export async function locate({ api, discovered }: Target, discovery: Discovery): Promise<string | undefined> {
  if (discovered) return discovery.apiVersionOf(api);
  return api.group ? `${api.group}/${api.versions[0]}` : api.versions[0];
}

/** The name under which its position is saved. */
export function watchName({ resource, namespace }: Target): string {
  return namespace ? `${resource}/${namespace}` : resource;
}

export function pathOf({ api, namespace }: Target, apiVersion: string): string {
  return `/${api.group ? 'apis' : 'api'}/${apiVersion}${namespace ? `/namespaces/${namespace}` : ''}/${api.plural}`;
}

/** Names the RBAC rule whose lack gives a 403. */
export function missingRule({ api, namespace }: Pick<Target, 'api' | 'namespace'>, verbs = 'list, watch'): string {
  const rule = `{apiGroups: ["${api.group}"], resources: [${api.plural}], verbs: [${verbs}]}`;
  return `Grant ${rule} in ${namespace ? `a Role in the namespace ${namespace}` : 'a ClusterRole'}.`;
}
