// Generates the client's routes and types, the API's schemas and the command line's filters from the queries, and the
// schema of a Kafka message from the observations'.
//   --check     change nothing, and fail if a committed file is out of date
//   --release   also freeze them as the baseline that later changes must not break
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import {
  createFormatter,
  createParser,
  createProgram,
  DEFAULT_CONFIG,
  LiteralType,
  SchemaGenerator,
  UnionType,
} from 'ts-json-schema-generator';
import { register } from 'tsx/esm/api';
import { responseTypes } from './response-types.js';
import { ROOT } from './setup.js';

const SOURCE = path.join(ROOT, 'libs/client/responses.ts');
const OTHER_TYPES = ['Info', 'SignIn', 'Receipt', 'Problem'];

// The generator brings its own TypeScript, whose nodes another version cannot read.
const ts = createRequire(import.meta.resolve('ts-json-schema-generator'))('typescript');

register({ tsconfig: path.join(ROOT, 'tsconfig.json') });
const { ALL_QUERIES } = await import('../apps/api/queries/store.ts');
const { ADMIN_COMMANDS } = await import('../apps/api/admin/commands.ts');
const { parametersOf } = await import('../apps/api/parse.ts');
const { describeRest } = await import('../apps/api/describe/openapi.ts');
const { describeGraphql } = await import('../apps/api/describe/graphql.ts');
const { describeMessage } = await import('../apps/api/describe/message.ts');
const { MESSAGE_SCHEMA_FILE } = await import('../apps/api/describe/responses.ts');
const { describeClient } = await import('../apps/api/describe/client.ts');

/** `Page<Pod>` becomes `PodPage`, a name that OpenAPI and GraphQL both allow. */
function plainName(name) {
  const words = decodeURIComponent(name).match(/[A-Za-z0-9]+/g);
  return [...words.slice(1), words[0]].join('');
}

/** Asks the compiler for `(typeof LIST)[number]`, since the generator cannot read a list that spreads another. */
function choiceParser(checker) {
  const choices = (node) => checker.getTypeFromTypeNode(node).types;
  return {
    supportsNode: (node) => ts.isIndexedAccessTypeNode(node) && choices(node)?.every((type) => type.isStringLiteral()),
    createType: (node) =>
      new UnionType(
        choices(node)
          .map(({ value }) => value)
          .sort()
          .map((value) => new LiteralType(value)),
      ),
  };
}

// Responses gain fields over time, so their schemas allow more than they list.
const config = { ...DEFAULT_CONFIG, path: SOURCE, skipTypeCheck: true, additionalProperties: true, sortProps: false };

/** The comments on the fields of each type of observation, which zod does not know of. */
function fieldNotes(program) {
  const checker = program.getTypeChecker();
  const { statements } = program.getSourceFile(path.join(ROOT, 'libs/domain/observation.ts'));
  const { types } = checker.getTypeAtLocation(statements.find(({ name }) => name?.text === 'Observation'));
  const noteOf = (field) => ts.displayPartsToString(field.getDocumentationComment(checker)).replace(/\s+/g, ' ');
  return new Map(
    types.map((type) => [
      checker.getTypeOfSymbol(type.getProperty('type')).value,
      new Map(type.getProperties().flatMap((field) => (noteOf(field) ? [[field.name, noteOf(field)]] : []))),
    ]),
  );
}

function responseSchemas(program) {
  const parser = createParser(program, config, (chain) => chain.addNodeParser(choiceParser(program.getTypeChecker())));
  const generator = new SchemaGenerator(program, parser, createFormatter(config), config);
  const declared = (name) =>
    program.getSourceFile(SOURCE).statements.find((node) => ts.isInterfaceDeclaration(node) && node.name.text === name);
  const methods = program.getTypeChecker().getTypeAtLocation(declared('Operations'));

  const found = new Map();
  const schemaOf = (node) => {
    const { $schema, definitions, ...schema } = generator.createSchemaFromNodes([node]);
    for (const [name, definition] of Object.entries(definitions)) {
      const [plain, text] = [plainName(name), JSON.stringify(definition)];
      if ((found.get(plain) ?? text) !== text) throw new Error(`Two response types are called ${plain}. Rename one.`);
      found.set(plain, text);
    }
    return schema;
  };
  const responses = {};
  for (const { name } of [...ALL_QUERIES, { name: 'fit' }, { name: 'check' }, { name: 'attest' }, ...ADMIN_COMMANDS]) {
    const promised = methods.getProperty(name).declarations[0].type.typeArguments[0];
    responses[name] = schemaOf(promised);
  }
  for (const name of OTHER_TYPES) schemaOf(declared(name));
  const definitions = Object.fromEntries([...found.keys()].sort().map((name) => [name, JSON.parse(found.get(name))]));
  definitions.Instant.format = 'date-time';
  const rename = (key, value) => (key === '$ref' ? `#/definitions/${plainName(value.split('/').at(-1))}` : value);
  return JSON.parse(JSON.stringify({ responses, definitions }), rename);
}

function write(name, text) {
  const file = path.join(ROOT, name);
  if (existsSync(file) && readFileSync(file, 'utf8') === text) return;
  if (process.argv.includes('--check')) {
    console.error(`${name} is out of date. Run: npm run schema`);
    process.exit(1);
  }
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, text);
}

let handlers, program, schemas;
try {
  handlers = responseTypes();
  // First, since the responses' schemas are read from it.
  write('libs/client/routes.ts', describeClient(ALL_QUERIES, handlers));
  program = createProgram(config);
  schemas = responseSchemas(program);
} catch (error) {
  // The generator's errors hold the whole syntax tree.
  const { file, start } = error.diagnostic ?? {};
  const place = file ? `${file.fileName}:${file.getLineAndCharacterOfPosition(start).line + 1}: ` : '';
  console.error(place + error.message);
  process.exit(1);
}
const published = {
  'openapi.json': describeRest(ALL_QUERIES, schemas, handlers.notes),
  [MESSAGE_SCHEMA_FILE]: describeMessage(fieldNotes(program)),
  'schema.graphql': describeGraphql(ALL_QUERIES, schemas),
};
const under = (folder) => Object.entries(published).map(([name, text]) => [`${folder}/${name}`, text]);
const parameters = Object.fromEntries(ALL_QUERIES.map((query) => [query.name, parametersOf(query.parameters)]));
const files = [
  ['apps/api/schema/responses.json', `${JSON.stringify(schemas, null, 2)}\n`],
  ['apps/api/schema/parameters.json', `${JSON.stringify(parameters, null, 2)}\n`],
  ...under('apps/api/schema'),
  ...(process.argv.includes('--release') ? under('test/fixtures/released') : []),
];
for (const [name, text] of files) write(name, text);
