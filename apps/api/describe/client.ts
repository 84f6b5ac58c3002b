import { type JsonSchema, parametersOf, severalBy } from '../parse.js';
import type { AnyQuery } from '../queries/store.js';
import { ADMIN_COMMANDS } from '../admin/commands.js';
import { capital } from './graphql.js';

/** The TypeScript of the handlers' return types, as scripts/response-types.js finds it. */
interface ResponseTypes {
  byQuery: Map<string, string>;
  /** The module of each type. */
  imports: Map<string, string>;
  copies: Set<string>;
}

/** The parameters of `pods` are the type `PodsQuery`. These were published under other names, or find theirs taken. */
const TYPE_NAMES: Record<string, string> = {
  pod: 'PodRecordQuery',
  podTimeline: 'PodQuery',
  nodeTimeline: 'NodeQuery',
  groupMembers: 'GroupQuery',
  workloadStory: 'WorkloadQuery',
};

const BASES = {
  ClusterQuery: ['cluster'],
  PageQuery: ['limit', 'cursor'],
  Window: ['since', 'until'],
};

function typeOf(schema: JsonSchema): string {
  const { type, format, enum: values, items } = schema;
  if (severalBy(schema)) return `OneOrMore<${typeOf(items as JsonSchema)}>`;
  if (values) return values.map((value) => `'${value}'`).join(' | ');
  if (type === 'array') return `Array<${typeOf(items as JsonSchema)}>`;
  return format === 'date-time' ? 'Instant' : type === 'integer' ? 'number' : String(type);
}

function bodyOf({ parameters }: AnyQuery): string {
  const bases = Object.entries(BASES).filter(([, names]) => names.every((name) => name in parameters.shape));
  const fields = parametersOf(parameters)
    .filter(({ name }) => !bases.some(([, names]) => names.includes(name)))
    .map(
      ({ name, required, schema }) =>
        `  /** ${schema.description} */ ${name}${required ? '' : '?'}: ${typeOf(schema)};\n`,
    );
  return bases.map(([base]) => base).join(' & ') + (fields.length > 0 ? ` & {\n${fields.join('')}}` : '');
}

/** The source of libs/client/routes.ts. The client may not import the queries, which would bring SQL into the page. */
export function describeClient(queries: readonly AnyQuery[], { byQuery, imports, copies }: ResponseTypes): string {
  for (const base of Object.keys(BASES)) imports.set(base, '../domain/responses.js');
  imports.set('Access', '../domain/responses.js').set('Instant', '../domain/time.js');
  imports.set('OneOrMore', '../domain/collections.js');
  const importedFrom = (file: string): string[] => [...imports.keys()].filter((name) => imports.get(name) === file);
  const typeNameOf = ({ name }: AnyQuery): string => TYPE_NAMES[name] ?? `${capital(name)}Query`;
  return [
    '// Generated from the queries by `npm run schema`.',
    ...[...new Set(imports.values())]
      .sort()
      .map((file) => `import type { ${importedFrom(file).sort().join(', ')} } from '${file}';`),
    '\nexport const ROUTES = {',
    ...queries.map(({ name, path, rows }) => `  ${name}: { path: '${path}'${rows ? `, rows: '${rows}'` : ''} },`),
    '} as const;\n\nexport const ADMIN_PATHS = {',
    ...ADMIN_COMMANDS.map(({ name, path }) => `  ${name}: '${path}',`),
    '} as const;\n\nexport interface Questions {',
    ...queries.map(
      (one) => `  ${one.name}(access: Access, query: ${typeNameOf(one)}): Promise<${byQuery.get(one.name)}>;`,
    ),
    '}\n',
    ...queries.map((query) => `export type ${typeNameOf(query)} = ${bodyOf(query)};`),
    ...copies,
    '',
  ].join('\n');
}
