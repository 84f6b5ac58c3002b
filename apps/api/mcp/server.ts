import { type CallToolResult, McpServer, type StandardSchemaWithJSON } from '@modelcontextprotocol/server';
import { messageOf, PodtrailError } from '../../../libs/domain/errors.js';
import { typedTime } from '../../../libs/text/typed-time.js';
import type { Zone } from '../../../libs/text/zone.js';
import { type JsonSchema, parametersOf, parseValues, type Values } from '../parse.js';
import { DATA_NOTICE, toolText } from './answer.js';
import { type Tool, TOOLS, type ToolSource } from './tools.js';

/** What differs between the transports. */
export interface McpOptions {
  version: string;
  /** Lends the record to one call, as far as the caller may see it. */
  withSource<T>(work: (source: ToolSource) => Promise<T>): Promise<T>;
  /** What the caller may be told of a failure. */
  explain(error: unknown): string;
  /** For calls that name none. */
  cluster?: string;
  zone?: Zone;
}

const INSTRUCTIONS =
  'podtrail records Kubernetes scheduling, and explains why Pods waited, were preempted or were lost, even after they ' +
  `are deleted. Its tools only read. ${DATA_NOTICE}`;

const READ_ONLY = { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: false };

const isTime = ({ format }: JsonSchema): boolean => format === 'date-time';

/** In plain JSON Schema, since some models' APIs refuse a keyword that they do not know. */
function propertyOf({ 'x-several': several, ...schema }: JsonSchema): JsonSchema {
  if (!isTime(schema)) return schema;
  return { type: 'string', description: `${schema.description} RFC 3339, or 2h (ago), or "yesterday 14:00".` };
}

/** The SDK only lists it. `queryOf` does the checking, so that a mistake is worded as on every other route. */
function inputSchemaOf({ parameters }: Tool): StandardSchemaWithJSON<Values> {
  const listed = (): Record<string, unknown> => {
    const all = parametersOf(parameters);
    const properties = all.map(({ name, schema }) => [name, propertyOf(schema)] as const);
    const required = all.filter((parameter) => parameter.required).map(({ name }) => name);
    return { type: 'object', properties: Object.fromEntries(properties), required, additionalProperties: false };
  };
  const validate = (value: unknown) => ({ value: value as Values });
  return { '~standard': { version: 1, vendor: 'podtrail', validate, jsonSchema: { input: listed, output: listed } } };
}

/** A model seldom knows what time it is, so times are read as the command line reads them. */
function queryOf({ parameters }: Tool, given: Values, { cluster, zone }: McpOptions): Values {
  const values: Values = { ...given, cluster: given.cluster ?? cluster };
  for (const { name, schema } of parametersOf(parameters)) {
    const value = values[name];
    if (!isTime(schema) || typeof value !== 'string') continue;
    try {
      values[name] = typedTime(value, Date.now(), zone);
    } catch (error) {
      throw new PodtrailError('BAD_INPUT', `Bad value for the parameter "${name}". ${messageOf(error)}`);
    }
  }
  return parseValues(parameters, values);
}

async function call(tool: Tool, given: Values, options: McpOptions): Promise<CallToolResult> {
  try {
    const query = queryOf(tool, given, options);
    const answer = await options.withSource((source) => tool.answer(source, query, options.zone));
    return { content: [{ type: 'text', text: toolText(answer) }] };
  } catch (error) {
    // A refusal can quote the cluster too, as when it lists similar names.
    return { isError: true, content: [{ type: 'text', text: toolText({ text: options.explain(error), gaps: [] }) }] };
  }
}

export function createMcpServer(options: McpOptions): McpServer {
  const server = new McpServer(
    { name: 'podtrail', version: options.version },
    { instructions: INSTRUCTIONS, capabilities: { tools: { listChanged: false } } },
  );
  for (const tool of TOOLS) {
    const { name, title, description } = tool;
    const listing = { title, description, inputSchema: inputSchemaOf(tool), annotations: READ_ONLY };
    server.registerTool(name, listing, (given) => call(tool, given, options));
  }
  return server;
}
