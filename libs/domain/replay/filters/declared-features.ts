import type { Filter } from '../filter.js';

export const declaredFeatures: Filter = {
  plugin: 'NodeDeclaredFeatures',
  prepare({ features }) {
    if (!features?.length) return {};
    return {
      obstacles: (node) =>
        features
          .filter((feature) => !node.declaredFeatures.includes(feature))
          .map((feature) => ({ category: 'DeclaredFeature', resource: null, feature })),
    };
  },
};
