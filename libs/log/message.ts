import { z } from 'zod';
import { messageOf } from '../domain/errors.js';
import { instant } from '../domain/kinds/fields.js';
import { KINDS } from '../domain/kinds/index.js';
import type { Envelope } from '../domain/observation.js';
import { OWN_RECORDS } from '../domain/own-records.js';
import { logKey, subjectOf } from '../domain/subject.js';

export const MESSAGE_VERSION = 1;
/** Just under what a broker takes by default. */
export const MAX_MESSAGE_BYTES = 900_000;
export const MAX_MESSAGE_DEPTH = 64;

/** Anyone with access to the topic can write to it, so nothing reaches the store before its shape is known to be right. */
export const envelopeSchema: z.ZodType<Envelope> = z.object({
  observation: z.discriminatedUnion('type', [...OWN_RECORDS, ...KINDS.map(({ schema }) => schema)]),
  seen: z.object({ at: instant, via: z.enum(['watch', 'list', 'file', 'webhook', 'self']), by: z.string() }),
});

/** Compiling takes longer than a short command runs, and only a reader of the log gains by it. */
let compiled: typeof envelopeSchema | undefined;

export function encodeMessage({ observation, seen }: Envelope): { key: string; value: Buffer } {
  return {
    key: logKey(subjectOf(observation)),
    value: Buffer.from(JSON.stringify({ version: MESSAGE_VERSION, observation, seen })),
  };
}

function isTooDeep(value: unknown, room: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (room === 0) return true;
  for (const key in value) if (isTooDeep((value as Record<string, unknown>)[key], room - 1)) return true;
  return false;
}

/** Gives the envelope, or in words why there is none. */
export function decodeMessage(value: Buffer | null): Envelope | string {
  if (!value?.length) return 'It is empty.';
  if (value.length > MAX_MESSAGE_BYTES) return `It has ${value.length} bytes; the limit is ${MAX_MESSAGE_BYTES}.`;
  let message: (Envelope & { version?: unknown }) | null;
  try {
    message = JSON.parse(value.toString()) as typeof message;
  } catch (error) {
    // The parser's message goes on to quote the text, which may hold anything.
    return `It is not JSON (${messageOf(error)
      .replace(/[,'"].*/s, '')
      .trim()}).`;
  }
  if (typeof message?.version !== 'number') return 'It has no "version".';
  if (message.version !== MESSAGE_VERSION) {
    return `It has version ${message.version}, and this podtrail reads version ${MESSAGE_VERSION}. Upgrade the projectors.`;
  }
  if (isTooDeep(message, MAX_MESSAGE_DEPTH)) return `It is nested more than ${MAX_MESSAGE_DEPTH} deep.`;
  const valid: boolean = z.validate((compiled ??= z.compile(envelopeSchema)), message);
  const issue = valid ? undefined : envelopeSchema.safeParse(message).error?.issues[0];
  if (issue) return `${issue.path.map(String).join('.').slice(0, 200)}: ${issue.message}.`;
  const { at, via, by } = message.seen;
  return { observation: message.observation, seen: { at, via, by } };
}
