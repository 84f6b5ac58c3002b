import { GROUP_OBJECTS, resourceName } from '../../domain/group/resources.js';
import type { ApiResource, Discovery } from './discovery.js';

/** One resource in one scope. */
export interface Target {
  /** `pods`, or `<plural>.<API group>`. */
  resource: string;
  api: ApiResource;
  namespace?: string;
  /** `required`: not ready without it. `covered`: its loss is a gap. `optional`: its loss is a line in the log. */
  need: 'required' | 'covered' | 'optional';
  /** Whether a complete list shows what vanished. An Event that has gone has only expired. */
  manifests: boolean;
  /** Its `apiVersion` now; undefined while there is nothing to watch. */
  locate(discovery: Discovery): Promise<string | undefined>;
}

const JOBS: ApiResource = { group: 'batch', versions: ['v1'], plural: 'jobs', kind: 'Job' };

function core(plural: string, kind: string, need: Target['need'], manifests: boolean): Target {
  const api = { group: '', versions: ['v1'], plural, kind };
  return { resource: plural, api, need, manifests, locate: () => Promise.resolve('v1') };
}

function groupObjects(api: ApiResource): Target {
  const locate: Target['locate'] = (discovery) => discovery.apiVersionOf(api);
  return { resource: resourceName(api), api, need: 'covered', manifests: true, locate };
}

/** Jobs matter only for the deadlines of groups. */
async function locateJobs(discovery: Discovery): Promise<string | undefined> {
  const served = await Promise.all(GROUP_OBJECTS.map((api) => discovery.apiVersionOf(api)));
  return served.some(Boolean) ? 'batch/v1' : undefined;
}

/** Everything to watch, in the given namespaces or, with none, in the whole cluster. */
export function targetsFor(namespaces: readonly string[]): Target[] {
  const namespaced: Target[] = [
    core('pods', 'Pod', 'required', true),
    core('events', 'Event', 'required', false),
    ...GROUP_OBJECTS.map(groupObjects),
    { resource: 'jobs.batch', api: JOBS, need: 'optional', manifests: false, locate: locateJobs },
  ];
  const whole = namespaces.length === 0;
  return [
    core('nodes', 'Node', whole ? 'required' : 'covered', true),
    core('namespaces', 'Namespace', 'optional', false),
    ...(whole ? namespaced : namespaces.flatMap((namespace) => namespaced.map((each) => ({ ...each, namespace })))),
  ];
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
