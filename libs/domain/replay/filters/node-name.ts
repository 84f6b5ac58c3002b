import type { Filter } from '../filter.js';

export const nodeName: Filter = {
  plugin: 'NodeName',
  prepare({ node: wanted }) {
    if (wanted === undefined) return {};
    return {
      obstacles: ({ name }) => (name === wanted ? [] : [{ category: 'NodeName', resource: null, wanted, found: name }]),
    };
  },
};
