import { groupBy } from '../collections.js';
import type { Resources } from '../observation.js';
import { compareText } from '../order.js';
import { amountOf, unitsHeldBy } from '../replay/amounts.js';
import type { Tenant, TenantShape } from '../replay/model.js';
import type { Instant } from '../time.js';
import { topOwner } from '../workload/names.js';
import type { Holder } from './responses.js';

const MAX_PODS_NAMED = 5;

/** From whose side the holders are seen. */
export interface Viewpoint {
  /** The Pod that is explained. */
  own: Pick<TenantShape, 'namespace' | 'workload' | 'owner'>;
  /** Whether the caller may know of that Pod. */
  sees: (tenant: Tenant) => boolean;
  at: Instant;
}

type Identity = Pick<Holder, 'namespace' | 'workload' | 'replicaSet'>;

const HIDDEN: Identity = { namespace: null, workload: null, replicaSet: null };

function identityOf(tenant: Tenant, { own, sees, at }: Viewpoint): Identity {
  if (!sees(tenant)) return HIDDEN;
  const { namespace, workload, owner } = tenant.shape;
  const isOwn = namespace === own.namespace && workload === own.workload;
  const ofOtherRevision = isOwn && workload?.startsWith('Deployment/') && owner !== own.owner;
  return {
    namespace,
    workload: workload && topOwner(workload, at),
    replicaSet: ofOtherRevision ? owner : null,
  };
}

function requestsOf(tenants: readonly Tenant[]): Resources {
  const resources = new Set(
    [...new Set(tenants.map(({ shape }) => shape))].flatMap(({ requests }) => Object.keys(requests ?? {})),
  );
  return Object.fromEntries(
    [...resources].sort().map((resource) => [resource, amountOf(unitsHeldBy(tenants, resource), resource)]),
  );
}

/** How much of a resource a holder has. Without one, and for `pods`, how many Pods it is. */
export const shareOf = ({ count, requests }: Holder, resource: string | null): number =>
  resource === null || resource === 'pods' ? count : (requests[resource] ?? 0);

const labelOf = ({ namespace, workload, replicaSet, pods }: Holder): string =>
  [namespace ?? '~', workload ?? pods[0]?.name, replicaSet].join('/');

/** Pods by workload, with the largest share of `resource` first. `nominated` are those of them that were not yet bound. */
export function holdersOf(
  tenants: readonly Tenant[],
  viewpoint: Viewpoint,
  resource: string | null,
  nominated: ReadonlySet<Tenant> = new Set(),
): Holder[] {
  const groups = groupBy(tenants, (tenant) => {
    const { namespace, workload, replicaSet } = identityOf(tenant, viewpoint);
    return namespace && `${namespace} ${workload ?? tenant.pod?.uid} ${replicaSet}`;
  });
  const holders = [...groups].map(([key, same]): Holder => {
    const pods = key === null ? [] : same.flatMap(({ pod }) => pod ?? []);
    return {
      ...identityOf(same[0]!, viewpoint),
      count: same.length,
      terminating: same.filter(({ terminating }) => terminating).length,
      nominated: same.filter((tenant) => nominated.has(tenant)).length,
      pods: pods
        .sort((a, b) => compareText(a.name, b.name))
        .slice(0, MAX_PODS_NAMED)
        .map(({ uid, namespace, name }) => ({ uid, namespace, name })),
      requests: requestsOf(same),
    };
  });
  return holders.sort((a, b) => shareOf(b, resource) - shareOf(a, resource) || compareText(labelOf(a), labelOf(b)));
}

/** "Deployment shop/api". */
export const ownerWords = ({ namespace, workload }: Pick<Holder, 'namespace' | 'workload'>): string =>
  workload!.replace('/', ` ${namespace}/`);
