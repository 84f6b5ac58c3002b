import { type Filter, gather, lacks, neverRecorded, predatesPortsAndVolumes, type Prepared } from '../filter.js';
import type { Obstacle } from '../model.js';
import { byTenants, together } from '../tenants.js';

/** One on all addresses is in the way of the same port on any. */
function clash(a: string, b: string): boolean {
  return a === b || a.startsWith(`${b}@`) || b.startsWith(`${a}@`);
}

const mayHoldPorts = byTenants((tenants) => tenants.filter(({ shape }) => shape.hostPorts?.length !== 0));

export const hostPorts: Filter = {
  plugin: 'NodePorts',
  prepare(pod, state) {
    if (!pod.hostPorts?.length) return { partial: predatesPortsAndVolumes(pod, state) };
    const ports = [...new Set(pod.hostPorts)];
    const prepared: Prepared = {
      partial: lacks(state, 'hostPorts') || neverRecorded(state, 'pods'),
      obstacles(node, nominated) {
        const holders = together(mayHoldPorts(node), nominated);
        if (holders.some(({ shape }) => shape.hostPorts === null)) prepared.partial = true;
        return gather(ports, (port): Obstacle[] => {
          const tenants = holders.filter(({ shape }) => shape.hostPorts?.some((held) => clash(held, port)));
          return tenants.length > 0 ? [{ category: 'HostPort', resource: null, port, tenants }] : [];
        });
      },
    };
    return prepared;
  },
};
