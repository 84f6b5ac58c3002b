import { groupBy } from '../collections.js';
import type { Resources } from '../observation.js';
import { compareText } from '../order.js';
import { amountOf, unitsHeldBy } from '../replay/amounts.js';
import type { PodRef, Tenant, TenantShape } from '../replay/model.js';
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

/** Tenants of one shape that the caller sees alike. */
interface Batch {
  first: Tenant;
  count: number;
  terminating: number;
  nominated: number;
  pods: PodRef[];
}

/** A whole cluster's tenants may come here, so each costs one look-up. A Pod without a workload is a batch by itself. */
function batchesOf(tenants: readonly Tenant[], { sees }: Viewpoint, nominated: ReadonlySet<Tenant>): Batch[] {
  const [seen, hidden] = [new Map<object, Batch>(), new Map<object, Batch>()];
  for (const tenant of tenants) {
    const batches = sees(tenant) ? seen : hidden;
    const key = tenant.shape.workload === null ? tenant : tenant.shape;
    let batch = batches.get(key);
    if (!batch) batches.set(key, (batch = { first: tenant, count: 0, terminating: 0, nominated: 0, pods: [] }));
    batch.count++;
    if (tenant.terminating) batch.terminating++;
    if (nominated.size > 0 && nominated.has(tenant)) batch.nominated++;
    if (tenant.pod && batches === seen) batch.pods.push(tenant.pod);
  }
  return [...seen.values(), ...hidden.values()];
}

function requestsOf(batches: readonly Batch[]): Resources {
  const units = new Map<string, number>();
  for (const { first, count } of batches) {
    const { requests = {} } = first.shape;
    for (const resource of Object.keys(requests))
      units.set(resource, (units.get(resource) ?? 0) + count * unitsHeldBy([first], resource));
  }
  return Object.fromEntries(
    [...units.keys()].sort().map((resource) => [resource, amountOf(units.get(resource)!, resource)]),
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
  const groups = groupBy(batchesOf(tenants, viewpoint, nominated), ({ first }) => {
    if (first.onTrial) return 'on trial';
    const { namespace, workload, replicaSet } = identityOf(first, viewpoint);
    return namespace && `${namespace} ${workload ?? first.pod?.uid} ${replicaSet}`;
  });
  const ranked = [...groups.values()].map((same) => {
    const sum = (field: 'count' | 'terminating' | 'nominated'): number =>
      same.reduce((all, batch) => all + batch[field], 0);
    const { namespace, workload, replicaSet } = identityOf(same[0]!.first, viewpoint);
    const holder: Holder = {
      namespace,
      workload,
      replicaSet,
      count: sum('count'),
      terminating: sum('terminating'),
      nominated: sum('nominated'),
      ...(same[0]!.first.onTrial && { onTrial: true }),
      pods: same
        .flatMap(({ pods }) => pods)
        .sort((a, b) => compareText(a.name, b.name))
        .slice(0, MAX_PODS_NAMED)
        .map((pod) => ({ uid: pod.uid, namespace: pod.namespace, name: pod.name })),
      requests: requestsOf(same),
    };
    return { holder, share: shareOf(holder, resource), label: labelOf(holder) };
  });
  return ranked.sort((a, b) => b.share - a.share || compareText(a.label, b.label)).map(({ holder }) => holder);
}

/** "Deployment shop/api". */
export const ownerWords = ({ namespace, workload }: Pick<Holder, 'namespace' | 'workload'>): string =>
  workload!.replace('/', ` ${namespace}/`);
