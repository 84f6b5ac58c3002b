// What the schemas of observations are built from.
import { z } from 'zod';
import { parseTimestamp } from '../time.js';

export const text = z.string();
export const name = text.max(512);
export const flag = z.literal(true);
export const number = z.number();
export const int = z.int32();
export const texts = z.array(text);
export const labels = z.record(text, text);
export const amounts = z.record(text, number);
export const json = z.custom<z.core.util.JSONType>((value) => value !== undefined);
/** `resourceVersion` as a decimal integer; "0" if the source had none. */
export const rv = text.regex(/^\d{1,20}$/);
const utc = text.refine((value) => parseTimestamp(value) === value, 'Expected a UTC time with 0 or 6 decimals');
/** A JSON Schema cannot hold the function above, so it gets a pattern. */
const inForm = (decimals: string): z.GlobalMeta => ({
  format: 'date-time',
  pattern: `^[0-9-]{10}T[0-9:]{8}${decimals}Z$`,
});
export const time = utc.meta(inForm('(\\.[0-9]{6})?'));
export const instant = utc.length(27).meta(inForm('\\.[0-9]{6}'));

/** An object with the first fields, and perhaps the second. Unlisted fields pass: a later release may add some. */
export function shape<Required extends z.ZodRawShape, Optional extends z.ZodRawShape>(
  required: Required,
  optional: Optional,
): z.ZodObject<
  z.util.Extend<{ -readonly [Key in keyof Optional]: z.ZodOptional<Optional[Key]> }, z.util.Writeable<Required>>
> {
  return z.object(optional).partial().extend(required);
}

/** The controller comes first. */
export const owners = z.array(z.object({ kind: name, name, uid: name.optional() }));

/** `at` is its `lastTransitionTime`. */
export const condition = shape({ status: text }, { reason: text, message: text, at: time });

/** A `managedFields` entry. `at` is that manager's latest write to any of its fields. */
export const writer = z.object({ manager: text, at: time.optional() });

export function writers<Role extends string>(): z.ZodType<Partial<Record<Role, z.infer<typeof writer>>>> {
  return z.record(text, writer) as z.ZodType<Record<Role, z.infer<typeof writer>>>;
}

/** The newest write to an object's spec, and the newest to its status. */
export const objectWriters = writers<'spec' | 'status'>();

/** What every observation has. */
export const base = { v: z.literal(1), cluster: name.min(1) };

/** What every version of every object has. */
export const objectVersion = z.object({
  ...base,
  name: name.min(1),
  uid: name.min(1),
  rv,
  created: time.optional(),
  /** This is the object's last state, and it is gone. */
  removed: flag.optional(),
});

export function versionOf<Type extends string>(type: Type): typeof objectVersion.shape & { type: z.ZodLiteral<Type> } {
  return { ...objectVersion.shape, type: z.literal(type) };
}
