import { z } from 'zod';
import { PodtrailError } from '../../libs/domain/errors.js';
import { MAX_PARAMETER_LENGTH } from '../../libs/queries/parameters.js';

export type Values = Record<string, unknown>;
export type JsonSchema = z.core.JSONSchema.JSONSchema;

export interface Parameter {
  name: string;
  required: boolean;
  schema: JsonSchema;
}

const NUMBER = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i;
const described = new WeakMap<z.ZodObject, Parameter[]>();

export function parametersOf(object: z.ZodObject): Parameter[] {
  let parameters = described.get(object);
  if (!parameters) {
    const { properties = {}, required = [] } = z.toJSONSchema(object, { io: 'input' });
    parameters = Object.entries(properties as Record<string, JsonSchema>).map(([name, schema]) => {
      if (schema.format) delete schema.pattern;
      return { name, schema, required: required.includes(name) };
    });
    described.set(object, parameters);
  }
  return parameters;
}

/** How a filter takes several values, if it does: always by being repeated, and with commas if no value can hold one. */
export function severalBy(schema: JsonSchema | undefined): 'commas' | 'repeated' | undefined {
  return schema?.['x-several'] as ReturnType<typeof severalBy>;
}

function badParameter(name: string, why: string): PodtrailError {
  return new PodtrailError('BAD_INPUT', `Bad value for the parameter "${name}": ${why}.`);
}

function unknownParameter(name: string, known: readonly string[]): PodtrailError {
  const remedy = known.length > 0 ? `This route takes: ${known.join(', ')}.` : 'This route takes none.';
  return new PodtrailError('BAD_INPUT', `Unknown parameter "${name.slice(0, 100)}". ${remedy}`);
}

function checkText(name: string, value: unknown): void {
  if (Array.isArray(value)) for (const item of value) checkText(name, item);
  if (typeof value !== 'string') return;
  if (value.length > MAX_PARAMETER_LENGTH) throw badParameter(name, `it is over ${MAX_PARAMETER_LENGTH} characters`);
  if (value.includes('\0') || !value.isWellFormed()) throw badParameter(name, 'it holds a NUL or broken Unicode');
}

/** Checks typed values. Null means "not given". */
export function parseValues<Schema extends z.ZodObject>(schema: Schema, values: Values): z.output<Schema> {
  const given = Object.entries(values).filter(([, value]) => value !== null && value !== undefined);
  for (const [name, value] of given) {
    if (!Object.hasOwn(schema.shape, name)) throw unknownParameter(name, Object.keys(schema.shape));
    checkText(name, value);
  }
  const { data, error } = schema.safeParse(Object.fromEntries(given));
  if (error) {
    const [issue] = error.issues;
    const name = String(issue?.path[0]);
    if (values[name] === undefined) throw new PodtrailError('BAD_INPUT', `The parameter "${name}" is required.`);
    throw badParameter(name, issue?.message ?? 'it is not valid');
  }
  const { since, until } = data as Values;
  if (typeof since === 'string' && typeof until === 'string' && since > until)
    throw badParameter('since', 'it is later than "until"');
  return data;
}

/**
 * In GraphQL, a filter's list has an argument of its own: a variable that is declared as one value may not stand for a
 * list.
 */
export const listArgument = (filter: string): string => `${filter}In`;

/** Checks GraphQL's arguments. */
export function parseArguments<Schema extends z.ZodObject>(schema: Schema, args: Values): z.output<Schema> {
  const values = { ...args };
  for (const { name } of parametersOf(schema).filter((one) => severalBy(one.schema))) {
    const list = values[listArgument(name)];
    if (Array.isArray(list)) values[name] = [values[name] ?? [], list].flat();
    delete values[listArgument(name)];
  }
  return parseValues(schema, values);
}

function fromText(value: string, schema: JsonSchema | undefined): unknown {
  switch (schema?.type) {
    case 'integer':
    case 'number':
      return NUMBER.test(value) ? Number(value) : value;
    case 'boolean':
      return value === 'true' || value === 'false' ? value === 'true' : value;
    case 'array':
      return severalBy(schema) ? [value] : value.split(',').map((item) => fromText(item, schema.items as JsonSchema));
    default:
      return value;
  }
}

/** Checks the text of a URL's parameters. Only a list may be repeated. */
export function parseTexts<Schema extends z.ZodObject>(schema: Schema, texts: [string, string][]): z.output<Schema> {
  const parameters = parametersOf(schema);
  const values = new Map<string, unknown>();
  for (const [name, value] of texts) {
    const [before, next] = [values.get(name), fromText(value, parameters.find((one) => one.name === name)?.schema)];
    if (before !== undefined && !Array.isArray(next))
      throw badParameter(name.slice(0, 100), 'it takes one value, and is given more than once');
    values.set(name, before === undefined ? next : [before, next].flat());
  }
  return parseValues(schema, Object.fromEntries(values));
}
