import { buildSchema, printSchema } from 'graphql';
import { feedQuery } from '../../../libs/queries/feed.js';
import type { Query } from '../../../libs/queries/query.js';
import { NESTED_FIELDS, OWN_ENTRY, POD_LINKS } from '../graphql/links.js';
import { type JsonSchema, listArgument, parametersOf, severalBy } from '../parse.js';
import { CHECK_FIELD } from '../policy/operation.js';
import type { AnyQuery } from '../queries/store.js';
import { type ResponseSchemas, definitionName, resolve } from './responses.js';

const NAME = /^(?!__|(?:true|false|null)$)[A-Za-z_]\w*$/;
const SCALARS: Record<string, string> = { string: 'String', number: 'Float', integer: 'Int', boolean: 'Boolean' };
/** GraphQL's enums have no subtypes, so one that extends another is served under that one's name. */
const EXTENDED: Record<string, string> = { ListedKind: 'EntryKind' };

export const capital = (name: string): string => name.charAt(0).toUpperCase() + name.slice(1);
const note = (description?: string): string => (description ? `${JSON.stringify(description)}\n` : '');
const nullable = (type: string): string => type.replace(/!$/, '');
const isName = (value: unknown): boolean => typeof value === 'string' && NAME.test(value);

/** Turns JSON Schemas into GraphQL types. What GraphQL cannot say, such as a map or a union, is the scalar JSON. */
class Types {
  readonly declared = new Map<string, string>();
  private readonly entered = new Set<string>();

  constructor(private readonly schemas: ResponseSchemas) {}

  /** `name` is what the type is called if it has to be declared. */
  of(schema: JsonSchema, name: string): string {
    const target = definitionName(schema);
    if (target) return this.named(target);
    const forms = schema.anyOf ?? [schema.type].flat().map((type): JsonSchema => ({ ...schema, type }));
    const present = forms.filter((form) => form.type !== 'null');
    const types = new Set(present.map((form) => this.single(form, name, present.length > 1)));
    const type = types.size === 1 ? [...types].join() : 'JSON';
    return present.length < forms.length ? nullable(type) : type;
  }

  private named(name: string): string {
    const schema = this.schemas.definitions[name] ?? {};
    if (schema.properties) return this.object(schema, name);
    // An alias that holds itself, as Json does.
    if (this.entered.has(name)) return 'JSON';
    this.entered.add(name);
    const type = this.of(schema, name);
    this.entered.delete(name);
    return type;
  }

  private single(schema: JsonSchema, name: string, inUnion: boolean): string {
    if (inUnion) return resolve(this.schemas, schema).type === 'string' ? 'String!' : 'JSON';
    if (schema.$ref || schema.anyOf) return this.of(schema, name);
    if (schema.properties) return this.object(schema, name);
    if (schema.type === 'array') {
      const { items } = schema;
      return typeof items !== 'object' || Array.isArray(items) ? 'JSON' : `[${this.of(items, name)}]!`;
    }
    return `${this.enumOf(schema) ?? SCALARS[String(schema.type)] ?? 'JSON'}${schema.type ? '!' : ''}`;
  }

  /** Only a set of values that has a name of its own in the responses becomes an enum. */
  private enumOf({ enum: values }: JsonSchema): string | undefined {
    if (!values?.every(isName)) return undefined;
    const key = values.toSorted().join();
    const own = Object.keys(this.schemas.definitions).find(
      (one) => this.schemas.definitions[one]?.enum?.toSorted().join() === key,
    );
    if (!own) return undefined;
    const name = EXTENDED[own] ?? own;
    if (name !== own || !this.declared.has(name)) this.declared.set(name, `enum ${name} { ${values.join(' ')} }`);
    return name;
  }

  private object({ properties = {}, required = [], description }: JsonSchema, name: string): string {
    const names = Object.keys(properties);
    if (names.length === 0 || !names.every(isName)) return 'JSON!';
    if (this.declared.has(name)) return `${name}!`;
    this.declared.set(name, '');
    const fields = Object.entries(properties as Record<string, JsonSchema>).map(([field, schema]) => {
      const type = this.of(schema, name + capital(field));
      return `${note(schema.description)}${field}: ${required.includes(field) ? type : nullable(type)}`;
    });
    const links = Object.entries(POD_LINKS)
      .filter(([uid, link]) => (names.includes(uid) || name === OWN_ENTRY) && !names.includes(link))
      .map(([, link]) => `"Null if it is no Pod, or the caller may not see it." ${link}: Pod`);
    const body = [...fields, ...links, NESTED_FIELDS[name] ?? ''].join('\n');
    this.declared.set(name, `${note(description)}type ${name} {\n${body}\n}`);
    return `${name}!`;
  }
}

export function describeGraphql(queries: readonly AnyQuery[], schemas: ResponseSchemas): string {
  const types = new Types(schemas);
  const field = (
    { name, summary, parameters }: Pick<Query, 'name' | 'summary' | 'parameters'>,
    response: string,
  ): string => {
    const args = parametersOf(parameters).flatMap(({ name: own, required, schema }) => {
      const type = types.of(severalBy(schema) ? (schema.items as JsonSchema) : schema, name + capital(own));
      if (!severalBy(schema)) return `${note(schema.description)}${own}: ${required ? type : nullable(type)}`;
      return [
        `${note(`One value for \`${listArgument(own)}\`.`)}${own}: ${nullable(type)}`,
        `${note(schema.description)}${listArgument(own)}: [${type}]`,
      ];
    });
    return `${note(summary)}${name}(${args.join('\n')}): ${response}`;
  };
  // Nullable, so that one query's error leaves the others' responses standing.
  const fields = [...queries, CHECK_FIELD].map((one) =>
    field(one, nullable(types.of(schemas.responses[one.name] ?? {}, capital(one.name)))),
  );
  const roots = [`type Query {\n${fields.join('\n')}\n}`, `type Subscription { ${field(feedQuery, 'FeedItem!')} }`];
  const declared = [...types.declared.keys()].sort().map((name) => types.declared.get(name));
  const json = '"Any JSON value, such as a map of labels." scalar JSON';
  return `${printSchema(buildSchema([...roots, json, ...declared].join('\n')))}\n`;
}
