import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { buildSchema, getNamedType, type GraphQLNamedType, isEnumType, isObjectType } from 'graphql';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import WebSocket from 'ws';
import { ApiModule } from '../../apps/api/api.module.js';
import { KNOWN_VALUES } from '../../apps/api/describe/models.js';
import { readGenerated } from '../../apps/api/describe/responses.js';
import { POD_TYPES } from '../../apps/api/graphql/links.js';
import { type ApiOptions, QUERIES, type ServerOptions } from '../../apps/api/options.js';
import { listArgument } from '../../apps/api/parse.js';
import type { Queries } from '../../apps/api/queries/store.js';
import { createServer } from '../../apps/api/server.js';
import { createClient } from '../../libs/client/api.js';
import type { Store } from '../../libs/projections/store.js';
import { createLogger } from '../../libs/telemetry/logger.js';
import { lentResources } from './resources.js';

/** Clients must allow for values to come. This release must send only those that it lists, so here the lists are closed. */
export const openApi = JSON.parse(readGenerated('openapi.json'), (_, schema) => {
  const { [KNOWN_VALUES]: known, ...rest } = schema ?? {};
  return known ? { ...rest, enum: [...known, ...(rest.type.includes('null') ? [null] : [])] } : schema;
});
const exact = JSON.parse(readGenerated('responses.json'));
export const graphqlSchema = buildSchema(readGenerated('schema.graphql'));

export const BARE: ServerOptions = {
  host: '127.0.0.1',
  port: 0,
  logger: createLogger('silent'),
  imports: [],
  metrics: async () => 'up 1\n',
};

export const bearer = (token?: string): Record<string, string> => (token ? { authorization: `Bearer ${token}` } : {});

export type Api = Awaited<ReturnType<typeof startApi>>;

/** The real server on a store, in this process. */
export async function startApi(store: Store, api: Partial<ApiOptions> = {}, options: Partial<ServerOptions> = {}) {
  const folder = mkdtempSync(path.join(tmpdir(), 'podtrail-api-'));
  const keyFile = path.join(folder, 'key');
  const imports = [ApiModule.register({ version: 'test', keyFile, ...api }), lentResources(store, store)];
  const server = await createServer({ ...BARE, ...options, imports });
  return {
    url: server.url,
    app: server.app,
    queries: server.app.get<Queries>(QUERIES),
    close: () => server.close().finally(() => rmSync(folder, { recursive: true, force: true })),
    client: (token?: string) => createClient({ server: server.url, token }),
    get: (route: string, headers: Record<string, string> = {}) => fetch(`${server.url}/api/v1${route}`, { headers }),
    async graphql(query: string, variables?: object, token?: string) {
      const response = await fetch(`${server.url}/graphql`, {
        method: 'POST',
        headers: { 'content-type': 'application/json', ...bearer(token) },
        body: JSON.stringify({ query, variables }),
      });
      return { status: response.status, ...((await response.json()) as { data?: any; errors?: any[] }) };
    },
    /** `messages` fills as they come. */
    async subscribe(query: unknown, token?: string) {
      const socket = new WebSocket(`${server.url.replace('http', 'ws')}/graphql`, 'graphql-transport-ws');
      const messages: any[] = [];
      await once(socket, 'open');
      socket.send(JSON.stringify({ type: 'connection_init', payload: bearer(token) }));
      await once(socket, 'message');
      socket.on('message', (data) => messages.push(JSON.parse(String(data))));
      socket.send(JSON.stringify({ id: '1', type: 'subscribe', payload: { query } }));
      const items = () => messages.filter(({ type }) => type === 'next').map(({ payload }) => payload.data.feed);
      return { socket, messages, items };
    },
  };
}

const ajv = new Ajv2020({ strict: false });
addFormats.default(ajv);

/** How an answer departs from its schema in the OpenAPI document, or from the narrower one that its type gives. */
export function departures(operation: any, answer: unknown): unknown[] {
  const { schema } = operation.responses[200].content['application/json'];
  ajv.validate({ ...schema, components: { schemas: openApi.components.schemas } }, answer);
  if (!ajv.errors) ajv.validate({ ...exact.responses[operation.operationId], definitions: exact.definitions }, answer);
  return ajv.errors ?? [];
}

export function operations(method = 'get'): (any & { path: string })[] {
  return Object.entries<any>(openApi.paths).flatMap(([path, item]) =>
    item[method] ? [{ ...item[method], path: path.replace('/api/v1', '') }] : [],
  );
}

export function routeOf(path: string, query: Record<string, unknown>): string {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query))
    if (!path.includes(`{${name}}`)) for (const one of [value].flat()) search.append(name, String(one));
  return `${path.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(String(query[name])))}?${search}`;
}

export const argumentsOf = (name: string, query: Record<string, unknown>): string => {
  const { args } = graphqlSchema.getQueryType()!.getFields()[name];
  const given = Object.entries(query).flatMap(([parameter, value]) => {
    const argumentOf = (called: string) => args.find((arg) => arg.name === called);
    const arg = (Array.isArray(value) && argumentOf(listArgument(parameter))) || argumentOf(parameter);
    if (!arg) return [];
    const text = JSON.stringify(value);
    return `${arg.name}: ${isEnumType(getNamedType(arg.type)) ? text.replaceAll('"', '') : text}`;
  });
  return given.length > 0 ? `(${given.join(', ')})` : '';
};

const isLink = (type: GraphQLNamedType, field: string): boolean =>
  !(field in (openApi.components.schemas[type.name]?.properties ?? { [field]: true }));

/** Selects every field of a type, and follows the fields that only GraphQL has `links` times. */
export function everything(type: GraphQLNamedType, links = 0): string {
  if (!isObjectType(type)) return '';
  const fields = Object.values(type.getFields()).flatMap(({ name, type: of, args }) => {
    const left = links - Number(isLink(type, name));
    const limit = args.some((arg) => arg.name === 'limit') ? '(limit: 10)' : '';
    // Among links, an explanation would make a query too costly or too long. Its own query walks it.
    return left < 0 || (name === 'explanation' && (POD_TYPES.includes(type.name) || links > 0))
      ? []
      : `${name}${limit} ${everything(getNamedType(of), left)}`;
  });
  return `{ ${fields.join(' ')} }`;
}

export const answerType = (name: string) => getNamedType(graphqlSchema.getQueryType()!.getFields()[name].type);
