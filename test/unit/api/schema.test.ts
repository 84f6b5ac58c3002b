import { buildSchema, findBreakingChanges } from 'graphql';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { KNOWN_VALUES } from '../../../apps/api/describe/models.js';
import { readGenerated } from '../../../apps/api/describe/responses.js';

const openApi = JSON.parse(readGenerated('openapi.json'));
const graphqlSchema = buildSchema(readGenerated('schema.graphql'));
const released = (name: string) => readFileSync(`test/fixtures/released/${name}`, 'utf8');

/** All that a client may rely on, each as a line. A document that lacks a line of an older one breaks its clients. */
function promisesOf(document: any): Set<string> {
  const lines = new Set<string>();
  /** The alternatives of a schema, each with the names of the schemas that it is within. */
  function formsOf(schema: any, within: string[]): [any, string[]][] {
    const name = schema.$ref?.split('/').at(-1);
    if (name === 'Json' || within.includes(name)) return [];
    if (name) return formsOf(document.components.schemas[name], [...within, name]);
    return schema.anyOf?.flatMap((form: any) => formsOf(form, within)) ?? [[schema, within]];
  }
  function answer(place: string, schema: any, outer: string[]): void {
    const forms = formsOf(schema, outer);
    const types = [...new Set(forms.flatMap(([form]) => form.type ?? []))];
    if (types.length > 0) lines.add(`${place} is ${types.sort().join(' or ')}`);
    for (const [form, within] of forms) {
      for (const value of form.enum ?? form[KNOWN_VALUES] ?? [form.const ?? []].flat())
        if (value !== null) lines.add(`${place} may be ${value}`);
      for (const name of form.required ?? []) lines.add(`${place} always has ${name}`);
      for (const [name, inner] of Object.entries(form.properties ?? {})) answer(`${place}.${name}`, inner, within);
      if (form.items) answer(`${place}[]`, form.items, within);
    }
  }
  for (const [path, item] of Object.entries<any>(document.paths)) {
    for (const [method, { operationId, parameters, responses }] of Object.entries<any>(item)) {
      const route = `${method} ${path}`;
      const required = parameters.filter((one: any) => one.required).map(({ name }: any) => name);
      lines.add(`${route} is called ${operationId} and requires [${required.sort()}]`);
      for (const { name, schema, explode } of parameters) {
        // In a URL, a repeated parameter with one value is that value.
        const { enum: values = [], 'x-enum-varnames': names, ...rules } = explode ? schema.items : schema;
        lines.add(`${route}?${name} takes ${JSON.stringify(rules)}`);
        for (const value of values) lines.add(`${route}?${name} takes ${value}`);
      }
      for (const [type, { schema = {} }] of Object.entries<any>(responses[200].content)) {
        lines.add(`${route} gives ${type}`);
        answer(route, schema, []);
      }
    }
  }
  return lines;
}

function broken(before: unknown, after: unknown): string[] {
  const kept = promisesOf(after);
  return [...promisesOf(before)].filter((line) => !kept.has(line));
}

it('has committed schemas that are current', () => {
  const { status, stderr } = spawnSync(process.execPath, ['scripts/schema.js', '--check'], { encoding: 'utf8' });
  expect(status, stderr).toBe(0);
});

it('breaks nothing that was released, except that an unknown wait and an unknown state of a node are null', () => {
  const before = JSON.parse(released('openapi.json'));
  before.components.schemas.Pod.properties.waitSeconds.type = ['number', 'null'];
  const unknowns = ['allocatable', 'cordoned', 'declaredFeatures', 'labels', 'since', 'taints', 'uid'];
  for (const name of unknowns)
    before.components.schemas.NodeAt.properties[name] = openApi.components.schemas.NodeAt.properties[name];
  expect(broken(before, openApi)).toEqual([]);
  const changes = findBreakingChanges(buildSchema(released('schema.graphql')), graphqlSchema);
  expect(changes.map(({ description }) => description.split(' ')[0]).sort()).toEqual([
    ...unknowns.map((name) => `NodeAt.${name}`),
    'Pod.waitSeconds',
  ]);
});

it('closes no list of values in a response, and names every object', () => {
  const faults: string[] = [];
  for (const [name, model] of Object.entries(openApi.components.schemas))
    JSON.stringify(model, (key, schema) => {
      const closed = Array.isArray(schema?.enum) || typeof schema?.const === 'string';
      if (closed || (key && schema?.type === 'object')) faults.push(`${name}: ${key}`);
      return schema;
    });
  expect(faults).toEqual([]);
});

it('tags and describes every operation, parameter and schema', () => {
  const operations = Object.values<any>(openApi.paths).flatMap((item) => Object.values<any>(item));
  expect(new Set(operations.flatMap(({ tags }) => tags))).toEqual(new Set(openApi.tags.map(({ name }: any) => name)));
  const parts = [
    ...operations.flatMap((operation) => [{ ...operation, name: operation.operationId }, ...operation.parameters]),
    ...Object.entries<any>(openApi.components.schemas).map(([name, schema]) => ({ ...schema, name })),
  ];
  const bare = parts.filter(({ description }) => !description || description.startsWith('Known values'));
  // A schema's description is the comment on its type.
  expect(bare.map(({ name }) => name)).toEqual([]);
});

const podsOf = (document: any) => document.paths['/api/v1/pods'].get;
it.each<[string, boolean, (document: any) => unknown]>([
  ['a new field', false, ({ components }) => (components.schemas.Pod.properties.extra = { type: 'string' })],
  ['a new optional parameter', false, (document) => podsOf(document).parameters.push({ name: 'extra', schema: {} })],
  ['a lost route', true, ({ paths }) => delete paths['/api/v1/pods']],
  ['a lost parameter', true, (document) => podsOf(document).parameters.pop()],
  ['a parameter that became required', true, (document) => (podsOf(document).parameters[0].required = true)],
  ['a lost field', true, ({ components }) => delete components.schemas.Reason.properties.text],
  ['a lost value', true, ({ components }) => components.schemas.Outcome[KNOWN_VALUES].pop()],
  ['a field that became optional', true, ({ components }) => components.schemas.Pod.required.pop()],
  [
    'a field that became nullable',
    true,
    ({ components }) => (components.schemas.Pod.properties.uid.type = ['string', 'null']),
  ],
])('takes %s for a break: %s', (_what, breaks, change) => {
  const changed = structuredClone(openApi);
  change(changed);
  expect(broken(openApi, changed).length > 0).toBe(breaks);
});
