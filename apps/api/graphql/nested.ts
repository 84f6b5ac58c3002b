import { type GraphQLFieldResolver, type GraphQLSchema, isObjectType } from 'graphql';
import { z } from 'zod';
import type { Pod } from '../../../libs/domain/responses.js';
import type { Finding } from '../../../libs/domain/finding.js';
import { explanationQuery } from '../../../libs/queries/explanation/pod.js';
import { page } from '../../../libs/queries/parameters.js';
import { parseValues, type Values } from '../parse.js';
import type { Context } from './context.js';
import { POD_LINKS, POD_TYPES } from './links.js';

const timelineParameters = z.strictObject({ limit: page.limit });

const POD_RESOLVERS: Record<string, GraphQLFieldResolver<Pod, Context, Values>> = {
  timeline: (pod, args, { loaders }) => loaders?.timeline(pod, parseValues(timelineParameters, args).limit),
  explanation: ({ cluster, uid }, args, { loaders }) =>
    loaders?.explanation(parseValues(explanationQuery.parameters, { ...args, cluster, uid })),
  findings: (pod, _args, { loaders }) => loaders?.findings.load(pod),
  memberOf: async ({ groupIds }, _args, { loaders }) =>
    (await Promise.all(groupIds.map(async (id) => loaders?.groups.load(id)))).filter((group) => !!group),
  victims: (pod, _args, { loaders }) => loaders?.victims.load(pod),
};

export function withNestedFields(schema: GraphQLSchema): GraphQLSchema {
  for (const type of Object.values(schema.getTypeMap()).filter(isObjectType)) {
    // Its field `pod` is a query, not a link.
    if (type === schema.getQueryType()) continue;
    for (const field of Object.values(type.getFields())) {
      const uid = Object.entries(POD_LINKS).find(([, link]) => link === field.name)?.[0];
      if (POD_TYPES.includes(type.name) && Object.hasOwn(POD_RESOLVERS, field.name))
        field.resolve = POD_RESOLVERS[field.name];
      else if (type.name === 'Finding' && field.name === 'group') {
        field.resolve = ({ groupId }: Finding, _args, { loaders }: Context) => groupId && loaders?.groups.load(groupId);
      } else if (uid) {
        field.resolve = (source: Values, _args, { loaders }: Context) =>
          field.name in source ? source[field.name] : loaders?.linked(source, uid);
      }
    }
  }
  return schema;
}
