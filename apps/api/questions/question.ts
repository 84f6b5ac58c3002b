import { z } from 'zod';
import type { QueryOf, QuestionName } from '../../../libs/client/answers.js';
import type { Audience } from '../access/policy.js';
import { text } from './parameters.js';

/** One row of the table that drives REST, OpenAPI, GraphQL and the client's routes. */
export interface Question {
  /** The method of `Queries` that answers it, whose return type is the answer's schema. Also its name in GraphQL. */
  name: QuestionName;
  /** Under /api/v1, with `{name}` for a parameter. */
  path: string;
  summary: string;
  parameters: z.ZodObject;
  audience: Audience;
  /** The answer's list that `format=csv` and `format=ndjson` stream. */
  rows?: string;
  /** Logged as an export, not a read. */
  isExport?: boolean;
}

/** A schema for every field of the query, so that none can be forgotten. `cluster` is added to all. */
export type Shape<Query> = { [Field in Exclude<keyof Query, 'cluster'>]-?: z.ZodType<Query[Field]> };

interface Definition<Name extends QuestionName>
  extends Pick<Question, 'path' | 'summary' | 'rows' | 'isExport'>, Partial<Pick<Question, 'audience'>> {
  name: Name;
  parameters: Shape<QueryOf<Name>>;
}

/** After adding or changing a question, run `node scripts/schema.js`. */
export function question<Name extends QuestionName>(definition: Definition<Name>): Question {
  const cluster = text('Only this cluster.').optional();
  const parameters = z.strictObject({ cluster, ...(definition.parameters as z.ZodRawShape) });
  return { audience: 'reader', ...definition, parameters };
}
