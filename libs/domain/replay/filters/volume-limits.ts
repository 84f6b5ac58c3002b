import type { Filter } from '../filter.js';

/** How many volumes a node can attach is in its CSINode, which is not recorded. */
export const volumeLimits: Filter = {
  plugin: 'NodeVolumeLimits',
  prepare: ({ volumeClaims }) => ({ partial: !!volumeClaims?.length }),
};
