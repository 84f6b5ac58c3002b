import { listOf } from '../domain/collections.js';
import { ALL_RESOURCES, type Coverage } from '../domain/coverage/model.js';
import { coverageOf } from './coverage.js';
import * as param from './parameters.js';
import { defineQuery } from './query.js';

export const coverageQuery = defineQuery({
  name: 'coverage',
  path: '/coverage',
  summary: 'What was not seen',
  rows: 'gaps',
  parameters: {
    ...param.window,
    namespace: param.namespaces,
    resource: param.several(param.text('Such as `pods` or `audit`; Pods, Events and Nodes by default.')),
  },
  handler: ({ sql, access }, { resource, ...query }): Promise<Coverage> =>
    coverageOf(sql, access, { ...query, resources: resource === undefined ? ALL_RESOURCES : listOf(resource) }),
});
