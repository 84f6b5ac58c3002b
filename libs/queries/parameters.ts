import { z } from 'zod';
import { DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE } from '../domain/responses.js';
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
export const owner = text('A name, `Kind/name` or a uid, of the owner or the workload.').optional();
export const scheduler = text("Only this scheduler's Pods.").optional();
export const cause = choice(CAUSE_KINDS, 'Only Pods whose main cause within the window is of this kind.').optional();
export const only = choice(['group'], "`group` leaves out the members' entries.").optional();
export const node = text('Only this node.').optional();
export const labelSelector = text('A label selector, as kubectl takes it.').optional();
export const tenant = text('Only this queue or, for a group that has none, this namespace.').optional();
export const system = choice(GROUP_SYSTEMS, 'Only the groups of this system.').optional();
export const poolLabel = text(
  "The node label that names a pool; the server's, or the well-known ones, by default.",
).optional();

/** The values of some parameters, and of `cluster`, which every query takes. */
export type ValuesOf<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape & { cluster: typeof cluster }>>;
