import { readFileSync } from 'node:fs';
import type { JsonSchema } from '../parse.js';
import type { AnyQuery } from '../queries/store.js';

/** Programs read CSV by position, so the fields that a row gained after its release come last, in this order. */
const ADDED_COLUMNS = ['cause', 'causes', 'budget', 'finalizers'];

/** The JSON Schemas that scripts/schema.js generates from the responses' TypeScript types. */
export interface ResponseSchemas {
  /** By query. */
  responses: Record<string, JsonSchema>;
  definitions: Record<string, JsonSchema>;
}

export const MESSAGE_SCHEMA_FILE = 'kafka-message.schema.json';

export function readGenerated(
  file: 'responses.json' | 'openapi.json' | 'schema.graphql' | typeof MESSAGE_SCHEMA_FILE,
): string {
  return readFileSync(new URL(`../schema/${file}`, import.meta.url), 'utf8');
}

export function definitionName(schema: JsonSchema): string | undefined {
  return schema.$ref?.split('/').at(-1);
}

export function resolve(schemas: ResponseSchemas, schema: JsonSchema | undefined): JsonSchema {
  const name = schema && definitionName(schema);
  return name ? resolve(schemas, schemas.definitions[name]) : (schema ?? {});
}

export function fieldsOf(schemas: ResponseSchemas, schema: JsonSchema | undefined): Record<string, JsonSchema> {
  const { properties, anyOf = [] } = resolve(schemas, schema);
  return Object.assign({}, properties, ...anyOf.map((one) => fieldsOf(schemas, one))) as Record<string, JsonSchema>;
}

/** From the type and not from the rows, since the header is sent before most rows are read. */
export function columnsOf(schemas: ResponseSchemas, { name, rows = '' }: Pick<AnyQuery, 'name' | 'rows'>): string[] {
  const list = resolve(schemas, fieldsOf(schemas, schemas.responses[name])[rows]);
  const fields = Object.keys(fieldsOf(schemas, list.items as JsonSchema | undefined));
  return fields.sort((a, b) => ADDED_COLUMNS.indexOf(a) - ADDED_COLUMNS.indexOf(b));
}
