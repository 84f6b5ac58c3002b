import { z } from 'zod';
import {
  createDocument,
  type oas31,
  type ZodOpenApiComponentsObject,
  type ZodOpenApiOperationObject,
  type ZodOpenApiOverride,
  type ZodOpenApiPathsObject,
} from 'zod-openapi';
import { fitParameters } from '../../../libs/queries/explanation/fit.js';
import { feedQuery } from '../../../libs/queries/feed.js';
import type { Audience } from '../access/policy.js';
import { type JsonSchema, parametersOf, severalBy } from '../parse.js';
import { ATTEST, CHECK, POLICY_TEXT } from '../policy/operation.js';
import type { AnyQuery } from '../queries/store.js';
import { aboutParameters } from '../rest/about.controller.js';
import { API_ROOT, restParameters } from '../rest/request.js';
import { MEDIA_TYPES } from '../rest/responder.js';
import { ADMIN_COMMANDS } from '../admin/commands.js';
import { auditParameters, importParameters } from '../uploads/parameters.js';
import { CALLERS, INTRODUCTION, PROBLEMS, tagOf, tags } from './guide.js';
import { modelsOf } from './models.js';
import type { ResponseSchemas } from './responses.js';

interface Route extends Pick<AnyQuery, 'path' | 'summary'> {
  method: 'get' | 'post';
  name: string;
  parameters: z.ZodObject;
  audience: Audience | 'anyone';
  /** What the summary leaves unsaid. */
  note?: string;
  response: JsonSchema | undefined;
  streams?: string[];
  body?: Record<string, oas31.MediaTypeObject>;
}

const ref = (name: string): { $ref: string } => ({ $ref: `#/definitions/${name}` });

/** The routes read a body whatever its content type. This is the one for bytes that every generator knows. */
const file = (description: string): Route['body'] => ({
  'application/octet-stream': { schema: { type: 'string', format: 'binary', description } },
});

const AUDIT: Route = {
  name: 'audit',
  method: 'post',
  path: '/audit',
  summary: 'The audit webhook: answers once the entries are durable',
  audience: 'webhook',
  parameters: auditParameters,
  response: ref('Receipt'),
  body: { 'application/json': { schema: { description: "An EventList, or a cloud's export of audit entries." } } },
};

const OTHER_ROUTES: Route[] = [
  {
    name: 'info',
    method: 'get',
    path: '/info',
    summary: "The server's version and auth mode, and who the caller is",
    audience: 'anyone',
    parameters: aboutParameters,
    response: ref('Info'),
  },
  {
    name: 'signIn',
    method: 'get',
    path: '/sign-in',
    summary: 'How a browser signs in at the OpenID provider',
    audience: 'anyone',
    parameters: aboutParameters,
    response: ref('SignIn'),
  },
  {
    name: 'fit',
    method: 'post',
    path: '/fit',
    summary: 'Whether the Pods of a manifest would get nodes. Nothing of it is stored',
    audience: 'reader',
    parameters: fitParameters,
    response: ref('FitAnswer'),
    body: file('Kubernetes objects, in YAML or JSON.'),
  },
  {
    ...CHECK,
    method: 'post',
    response: ref('CheckResult'),
    body: file(POLICY_TEXT),
  },
  {
    ...ATTEST,
    method: 'post',
    response: ref('Attested'),
    body: file(POLICY_TEXT),
  },
  AUDIT,
  {
    ...AUDIT,
    name: 'auditCluster',
    path: '/audit/{cluster}',
    summary: "The audit webhook for one cluster's API server, which sends no query",
    parameters: auditParameters.required({ cluster: true }),
  },
  {
    name: 'import',
    method: 'post',
    path: '/import',
    summary: 'Import a file, in any form that `podtrail import` reads',
    audience: 'admin',
    parameters: importParameters,
    response: ref('Receipt'),
    body: file('The file, as it was saved.'),
  },
];

const HOW_SEVERAL = { commas: 'Repeat it, or separate the values with commas.', repeated: 'Repeat it for several.' };

function parametersIn(place: 'path' | 'query', { path, parameters }: Route): z.ZodObject {
  const here = parametersOf(parameters).filter(({ name }) => path.includes(`{${name}}`) === (place === 'path'));
  const shape = here.map(({ name, schema }) => {
    const several = severalBy(schema);
    const description = several ? `${schema.description} ${HOW_SEVERAL[several]}` : schema.description;
    const param = { description, ...(schema.type === 'array' && { explode: several !== undefined }) };
    return [name, (parameters.shape[name] as z.ZodType).meta({ param })] as const;
  });
  return z.object(Object.fromEntries(shape));
}

function descriptionOf({ summary, note, audience, parameters }: Route): string {
  const paging = 'cursor' in parameters.shape && 'For the next page, pass `nextCursor` as `cursor`.';
  return [`${summary}.`, note, paging, CALLERS[audience]].filter(Boolean).join(' ');
}

function operationOf(route: Route): ZodOpenApiOperationObject {
  const { name, summary, audience, response, streams = [], body } = route;
  const content = {
    'application/json': { schema: response as oas31.SchemaObject },
    ...Object.fromEntries(streams.map((type) => [type, {}])),
  };
  return {
    operationId: name,
    tags: [tagOf(route.path)],
    summary,
    description: descriptionOf(route),
    'x-audience': audience,
    ...(audience === 'anyone' && { security: [] }),
    requestParams: { path: parametersIn('path', route), query: parametersIn('query', route) },
    ...(body && { requestBody: { required: true, content: body } }),
    responses: {
      200: { description: summary, content },
      ...Object.fromEntries(Object.keys(PROBLEMS).map((code) => [code, { $ref: `#/components/responses/${code}` }])),
    },
  };
}

/** A parameter carries its own description, and `format` says all that zod's pattern for a time does. */
const override: ZodOpenApiOverride = ({ jsonSchema, path }) => {
  if (!path.includes('items')) delete jsonSchema.description;
  if (jsonSchema.format) delete jsonSchema.pattern;
  delete jsonSchema['x-several'];
  // A sort that begins with a minus would become a constant with a made-up name.
  const values = jsonSchema.enum?.map(String);
  if (values?.some((value) => value.startsWith('-')))
    jsonSchema['x-enum-varnames'] = values.map((value) =>
      value
        .replace(/^-(.*)/, '$1Descending')
        .replace(/[A-Z]/g, '_$&')
        .toUpperCase(),
    );
};

/** `notes` has, by query, the comment above its definition. */
export function describeRest(
  queries: readonly AnyQuery[],
  { responses, definitions }: ResponseSchemas,
  notes: ReadonlyMap<string, string>,
): string {
  const routes = queries.map((query) => ({
    ...query,
    method: 'get' as const,
    note: notes.get(query.name),
    parameters: restParameters(query),
    response: responses[query.name],
    streams: [
      ...(query.rows ? [MEDIA_TYPES.csv, MEDIA_TYPES.ndjson] : []),
      ...(query === feedQuery ? [MEDIA_TYPES.events] : []),
    ],
  }));
  const commands = ADMIN_COMMANDS.map((command) => ({
    ...command,
    method: 'post' as const,
    response: responses[command.name],
  }));
  const paths: ZodOpenApiPathsObject = {};
  for (const route of [...routes, ...OTHER_ROUTES, ...commands])
    (paths[API_ROOT + route.path] ??= {})[route.method] = operationOf(route);
  const content = { 'application/problem+json': { schema: ref('Problem') } };
  const components: ZodOpenApiComponentsObject = {
    securitySchemes: { bearer: { type: 'http', scheme: 'bearer' } },
    responses: Object.fromEntries(
      Object.entries(PROBLEMS).map(([code, description]) => [code, { description, content }]),
    ),
    schemas: modelsOf(definitions) as Record<string, oas31.SchemaObject>,
  };
  const info = { title: 'podtrail', version: '1', description: INTRODUCTION };
  // Without auth no token is needed.
  const security: oas31.SecurityRequirementObject[] = [{ bearer: [] }, {}];
  const document = createDocument({ openapi: '3.1.0', info, tags, security, paths, components }, { override });
  return `${JSON.stringify(document, null, 2).replaceAll('#/definitions/', '#/components/schemas/')}\n`;
}
