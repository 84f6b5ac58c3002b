// The responses' schemas say exactly what this release sends. These say the same in the forms that generators of clients
// can read, and leave room for what a later release may send.
import type { JsonSchema } from '../parse.js';
import { capital } from './graphql.js';
import { definitionName } from './responses.js';

type Definitions = Record<string, JsonSchema>;

/** Lists a string's known values. With `enum`, a generated client would raise on the first new one. */
export const KNOWN_VALUES = 'x-extensible-enum';

/** Generators cannot follow a union that holds itself. */
const ANY_VALUE = 'Json';

const singular = (name: string): string => name.replace(/ies$/, 'y').replace(/(?<!s)s$/, '');

class Models {
  readonly declared: Definitions = {};

  constructor(private readonly definitions: Definitions) {
    for (const [name, schema] of Object.entries(definitions))
      this.declared[name] = name === ANY_VALUE ? { description: schema.description } : this.body(schema, name);
  }

  /** The strings that a schema allows, if it allows nothing else. */
  private valuesOf(schema: JsonSchema): unknown[] | undefined {
    const target = definitionName(schema);
    if (target) return target === ANY_VALUE ? undefined : this.valuesOf(this.definitions[target]!);
    if (!schema.anyOf) return schema.type !== 'string' ? undefined : 'const' in schema ? [schema.const] : schema.enum;
    const forms = schema.anyOf.map((form) => this.valuesOf(form));
    return forms.every((values) => values !== undefined) ? [...new Set(forms.flat())] : undefined;
  }

  private body(schema: JsonSchema, name: string): JsonSchema {
    const { description, anyOf, properties, items, additionalProperties } = schema;
    if (schema.$ref) return schema;
    const values = this.valuesOf(schema);
    if (values) {
      const known = `Known values: ${values.map((value) => `\`${String(value)}\``).join(', ')}. More may be added.`;
      return { type: 'string', description: description ? `${description} ${known}` : known, [KNOWN_VALUES]: values };
    }
    if (schema.enum?.includes(null)) {
      const present = { type: 'string' as const, enum: schema.enum.filter((value) => value !== null), description };
      return { ...this.body(present, name), type: ['string', 'null'] as never };
    }
    if (anyOf?.every((form) => form.properties)) {
      const all = Object.assign({}, ...anyOf.map((form) => form.properties)) as Definitions;
      const required = Object.keys(all).filter((field) => anyOf.every((form) => form.required?.includes(field)));
      return this.body(
        { type: 'object', description, properties: all, ...(required.length > 0 && { required }) },
        name,
      );
    }
    const fields = Object.entries((properties ?? {}) as Definitions).map(([field, inner]) => [
      field,
      this.part(inner, name + capital(field), `\`${field}\` of \`${name}\``),
    ]);
    return {
      ...schema,
      ...(properties && { properties: Object.fromEntries(fields) as Definitions }),
      ...(items && { items: this.part(items as JsonSchema, `${name}Item`, `\`${name}\``) }),
      ...(typeof additionalProperties === 'object' && {
        additionalProperties: this.part(additionalProperties, singular(name) + 'Value', `\`${name}\``),
      }),
    };
  }

  /** An object that was written in place gets a name, or each generator would make up its own. */
  private part(schema: JsonSchema, name: string, place: string): JsonSchema {
    const { description, anyOf, items } = schema;
    if (anyOf && !this.valuesOf(schema)) return { ...schema, anyOf: anyOf.map((form) => this.part(form, name, place)) };
    if (items) return { ...schema, items: this.part(items as JsonSchema, singular(name), `an item in ${place}`) };
    if (schema.type !== 'object') return this.body(schema, name);
    if (name in this.definitions || name in this.declared)
      throw new Error(`The type of ${place} would be called ${name}, which is taken. Give it a name of its own.`);
    this.declared[name] = this.body({ ...schema, description: description ?? `The form of ${place}.` }, name);
    return { $ref: `#/definitions/${name}`, ...(description && { description }) };
  }
}

export function modelsOf(definitions: Definitions): Definitions {
  const { declared } = new Models(definitions);
  return Object.fromEntries(
    Object.keys(declared)
      .sort()
      .map((name) => [name, declared[name]!]),
  );
}
