import type { Resources } from '../observation.js';
import type { NodeInfo, Tenant } from './model.js';
import { byTenants } from './tenants.js';

/** An amount as the scheduler counts it: millicores, bytes or devices. These add up exactly, which tenths of a core do not. */
export function unitsOf(resources: Resources | undefined, resource: string): number {
  const amount = resources?.[resource];
  if (typeof amount !== 'number') return 0;
  return resource === 'cpu' ? Math.round(amount * 1000) : Math.ceil(amount);
}

/** The reverse of `unitsOf`. */
export function amountOf(units: number, resource: string): number {
  return resource === 'cpu' ? units / 1000 : units;
}

/** Each tenant takes one of `pods`. */
export function unitsHeldBy(tenants: readonly Tenant[], resource: string): number {
  if (resource === 'pods') return tenants.length;
  let units = 0;
  for (const { shape } of tenants) units += unitsOf(shape.requests, resource);
  return units;
}

const heldOn = byTenants(() => new Map<string, number>());

/** Below zero on a node that is overcommitted. Nominated Pods are not counted. */
export function freeUnits(node: NodeInfo, resource: string): number {
  if (resource === 'pods') return unitsOf(node.allocatable, resource) - node.tenants.length;
  const known = heldOn(node);
  let held = known.get(resource);
  if (held === undefined) known.set(resource, (held = unitsHeldBy(node.tenants, resource)));
  return unitsOf(node.allocatable, resource) - held;
}
