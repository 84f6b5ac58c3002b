import { z } from 'zod';
import type { OneOrMore } from '../domain/collections.js';
import { DEFAULT_PAGE_SIZE, MAX_FILTER_VALUES, MAX_PAGE_SIZE } from '../domain/responses.js';
import { CAUSE_KINDS } from '../domain/explanation/model.js';
import { GROUP_SYSTEMS } from '../domain/group/observation.js';
import { fromMillis, type Instant, instant, parseTimestamp } from '../domain/time.js';

// Schemas take typed values, as GraphQL has them. REST converts its text first.

/** Characters in one parameter. */
export const MAX_PARAMETER_LENGTH = 4096;

const EARLIEST = fromMillis(1000);
const LATEST = '2199-12-31T23:59:59.000000Z';
const LONGEST_SECONDS = 1e9;

export function text(description: string): z.ZodString {
  return z.string().min(1, 'it is empty').max(MAX_PARAMETER_LENGTH).describe(description);
}

export function choice<const Values extends readonly string[]>(
  values: Values,
  description: string,
): z.ZodType<Values[number]> {
  return z.enum(values).describe(description);
}

/**
 * An optional filter that takes one value or a list. Commas separate values too, so pass `commas: false` if a value can
 * hold one. A lone value reaches the handler, and the access log, as itself.
 */
export function several<Value extends string>(
  one: z.ZodType<Value>,
  { commas = true } = {},
): z.ZodOptional<z.ZodType<OneOrMore<Value>>> {
  const split = (given: unknown): unknown[] => [
    ...new Set([given].flat().flatMap((value) => (commas && typeof value === 'string' ? value.split(',') : [value]))),
  ];
  const list = z
    .array(one.meta({ description: undefined }))
    .min(1, 'it is an empty list')
    .max(MAX_FILTER_VALUES, `it has more than ${MAX_FILTER_VALUES} values`);
  return z
    .preprocess(split, list)
    .transform((values): OneOrMore<Value> => (values.length === 1 ? values[0]! : values))
    .meta({ description: one.description, 'x-several': commas ? 'commas' : 'repeated' })
    .optional();
}

export function flag(description: string): z.ZodOptional<z.ZodBoolean> {
  return z.boolean().describe(description).optional();
}

export function seconds(description: string): z.ZodNumber {
  return z.number().min(0).max(LONGEST_SECONDS).describe(description);
}

/** People write 1970 or 9999 for "no limit", so a time outside the range of the record is moved to its edge. */
function toInstant(value: string): Instant {
  const parsed = parseTimestamp(value.replace(/(\.\d{6})\d+/, '$1'));
  if (parsed) return instant(parsed);
  return value < '2000' ? EARLIEST : LATEST;
}

export function time(description: string): z.ZodType<Instant> {
  const error = 'expected an RFC 3339 time such as 2026-01-31T09:00:00Z (in a URL, write + as %2B)';
  return z.iso.datetime({ offset: true, error }).transform(toInstant).describe(description);
}

export const page = {
  limit: z.int().min(1).max(MAX_PAGE_SIZE).describe(`The size of a page; ${DEFAULT_PAGE_SIZE} by default.`).optional(),
  cursor: text("The previous page's `nextCursor`.").optional(),
};

export const window = {
  since: time('From this time on.').optional(),
  until: time('Before this time.').optional(),
};

export const compared = {
  compareSince: time('The start of a second window to compare with.').optional(),
  compareUntil: time('The end of that window.').optional(),
};

export const podUid = text("The Pod's uid.");
export const groupId = text("The group's id.");

export const cluster = text('Only this cluster.').optional();
export const namespace = text('Only this namespace.').optional();
export const namespaces = several(text('Only these namespaces.'));
export const owners = several(text('Only these owners or workloads, each a name, `Kind/name` or a uid.'));
export const schedulers = several(text("Only these schedulers' Pods."));
export const causes = several(choice(CAUSE_KINDS, 'Only Pods whose main cause within the window is of these kinds.'));
export const only = choice(['group'], "`group` leaves out the members' entries.").optional();
export const node = text('Only this node.').optional();
export const nodes = several(text('Only these nodes.'));
export const labelSelector = text('A label selector, as kubectl takes it.').optional();
export const tenants = several(text('Only these queues or, for a group that has none, these namespaces.'));
export const queues = several(text('Only these cluster-wide queues.'));
export const systems = several(choice(GROUP_SYSTEMS, 'Only the groups of these systems.'));
export const poolLabel = text(
  "The node label that names a pool; the server's, or the well-known ones, by default.",
).optional();

/** The values of some parameters, and of `cluster`, which every query takes. */
export type ValuesOf<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape & { cluster: typeof cluster }>>;
