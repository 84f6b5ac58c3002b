import type { NodeInfo, Tenant, TenantShape } from './model.js';

/** Works something out once for each shape: a cluster has far fewer of them than Pods. */
export function byShape<Value extends object | boolean>(
  compute: (shape: TenantShape) => Value,
): (shape: TenantShape) => Value {
  const known = new Map<TenantShape, Value>();
  return (shape) => {
    let value = known.get(shape);
    if (value === undefined) known.set(shape, (value = compute(shape)));
    return value;
  };
}

/** Remembers something of a node's tenants. Remedies replay changed copies of a state, which share most of these lists. */
export function byTenants<Value extends object>(
  compute: (tenants: readonly Tenant[]) => Value,
): (node: Pick<NodeInfo, 'tenants'>) => Value {
  const known = new WeakMap<readonly Tenant[], Value>();
  return ({ tenants }) => {
    let value = known.get(tenants);
    if (value === undefined) known.set(tenants, (value = compute(tenants)));
    return value;
  };
}

/** The tenants of each domain of a topology, by the value of its label. */
export type Domains = Map<string, Tenant[]>;

export const NO_TENANTS: readonly Tenant[] = [];

/** The domain counts as one even if it gets no tenants. */
export function addTo(domains: Domains, value: string, tenants: readonly Tenant[]): void {
  const known = domains.get(value);
  if (!known) domains.set(value, [...tenants]);
  else for (const tenant of tenants) known.push(tenant);
}

/** Copies only if it must, so that the nodes of a zone share one list. */
export function together(tenants: readonly Tenant[] | undefined, more: readonly Tenant[]): readonly Tenant[] {
  return more.length === 0 ? (tenants ?? NO_TENANTS) : [...(tenants ?? NO_TENANTS), ...more];
}
