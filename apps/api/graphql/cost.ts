import {
  type DocumentNode,
  type FieldNode,
  getNamedType,
  getNullableType,
  type GraphQLNamedType,
  type GraphQLSchema,
  isListType,
  isObjectType,
  Kind,
  type OperationDefinitionNode,
  type SelectionSetNode,
  valueFromASTUntyped,
} from 'graphql';
import { DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE } from '../../../libs/domain/responses.js';
import { PodtrailError } from '../../../libs/domain/errors.js';
import { MAX_GRAPHQL_COST, MAX_GRAPHQL_DEPTH } from '../limits.js';
import type { Values } from '../parse.js';
import { POD_TYPES } from './links.js';

const QUERY_COST = 10_000;
/** The nested fields of a Pod that are not batched: `victims` takes a statement, and `explanation` reads a whole cluster. */
const POD_FIELD_COSTS = new Map([
  ['victims', 200],
  ['explanation', QUERY_COST],
]);
const SCHEMA_SIZE = 1000;
const UNPAGED_LIST_SIZE = 3;
const PAGED_LISTS = ['items', 'entries', 'nodes'];

interface Position {
  type: GraphQLNamedType | undefined;
  /** How many objects may stand here. */
  count: number;
  /** The page size that the field above asked for. */
  limit: number | undefined;
  depth: number;
}

/** `variables` is undefined where they are not known; a limit that comes from one then counts as the largest. */
function limitOf(field: FieldNode, operation: OperationDefinitionNode, variables: Values | undefined): number {
  let node = field.arguments?.find(({ name }) => name.value === 'limit')?.value;
  let limit: unknown;
  if (node?.kind === Kind.VARIABLE) {
    const name = node.name.value;
    limit = variables ? variables[name] : MAX_PAGE_SIZE;
    node = operation.variableDefinitions?.find(({ variable }) => variable.name.value === name)?.defaultValue;
  }
  if (limit === undefined && node) limit = valueFromASTUntyped(node);
  return typeof limit === 'number' ? Math.min(Math.max(limit, 1), MAX_PAGE_SIZE) : DEFAULT_PAGE_SIZE;
}

/** Refuses a valid document before it runs. Every field adds to the cost, so the walk itself is bounded too. */
export function checkCost(schema: GraphQLSchema, document: DocumentNode, variables: Values | undefined): void {
  const fragments = new Map(
    document.definitions
      .filter((node) => node.kind === Kind.FRAGMENT_DEFINITION)
      .map((node) => [node.name.value, node]),
  );
  let cost = 0;

  function walk(set: SelectionSetNode | undefined, at: Position, operation: OperationDefinitionNode): void {
    for (const node of set?.selections ?? []) {
      if (node.kind !== Kind.FIELD) {
        walk((node.kind === Kind.INLINE_FRAGMENT ? node : fragments.get(node.name.value))?.selectionSet, at, operation);
        continue;
      }
      const name = node.name.value;
      // Undefined for introspection, which is deep by nature and has a depth rule of its own.
      const field = isObjectType(at.type) ? at.type.getFields()[name] : undefined;
      const isQuery = at.depth === 1 && name !== '__typename';
      cost +=
        at.count *
        (isQuery ? QUERY_COST : ((POD_TYPES.includes(at.type?.name ?? '') ? POD_FIELD_COSTS.get(name) : 1) ?? 1));
      if (cost > MAX_GRAPHQL_COST)
        throw new PodtrailError(
          'TOO_LARGE',
          `The query costs more than ${MAX_GRAPHQL_COST}. Lower its limits, or ask for fewer fields.`,
        );
      if (field && at.depth > MAX_GRAPHQL_DEPTH)
        throw new PodtrailError('TOO_LARGE', `The query's depth is over ${MAX_GRAPHQL_DEPTH}. Split it.`);

      const listSize = (PAGED_LISTS.includes(name) ? at.limit : undefined) ?? UNPAGED_LIST_SIZE;
      const size = field ? (isListType(getNullableType(field.type)) ? listSize : 1) : isQuery ? SCHEMA_SIZE : 1;
      const limit = field?.args.some((arg) => arg.name === 'limit') ? limitOf(node, operation, variables) : undefined;
      walk(
        node.selectionSet,
        { type: getNamedType(field?.type), count: at.count * size, limit, depth: at.depth + 1 },
        operation,
      );
    }
  }

  for (const operation of document.definitions.filter((node) => node.kind === Kind.OPERATION_DEFINITION)) {
    const type = schema.getRootType(operation.operation) ?? undefined;
    walk(operation.selectionSet, { type, count: 1, limit: undefined, depth: 1 }, operation);
  }
}
