import type { Filter } from '../filter.js';
import { repels } from '../tolerations.js';

export const cordon: Filter = {
  plugin: 'NodeUnschedulable',
  prepare(pod) {
    if (!repels(pod)('node.kubernetes.io/unschedulable:NoSchedule')) return {};
    return { obstacles: ({ cordoned }) => (cordoned ? [{ category: 'NodeUnschedulable', resource: null }] : []) };
  },
};
