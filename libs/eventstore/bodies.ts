// How an observation's canonical JSON lies in `observations.body`: as it is, or as a zlib stream (RFC 1950).
import { deflateSync, inflateSync } from 'node:zlib';
import { BODY_DICTIONARY } from '../../migrations/1798300000000-dictionary.js';
import { PodtrailError } from '../domain/errors.js';
import type { Observation } from '../domain/observation.js';

/** Postgres compresses larger values by itself. This also bounds what an edited body can expand to. */
const MAX_PACKED_BYTES = 2048;
const OPENING_BRACE = 0x7b;
// Setting up a window costs more than the compression, so bodies are written with a smaller one than stored ones may have.
const WINDOW = { dictionary: Buffer.from(BODY_DICTIONARY), windowBits: 13 };
const DEFLATE = { ...WINDOW, windowBits: 12, memLevel: 4, chunkSize: 512 };
const INFLATE = { ...WINDOW, chunkSize: MAX_PACKED_BYTES, maxOutputLength: MAX_PACKED_BYTES };

export function packBody(canonical: string): Buffer {
  const bytes = Buffer.from(canonical);
  return bytes.length > MAX_PACKED_BYTES ? bytes : deflateSync(bytes, DEFLATE);
}

/** Gives the canonical bytes. */
export function unpackBody(stored: Buffer): Buffer {
  if (stored[0] === OPENING_BRACE) return stored;
  try {
    return inflateSync(stored, INFLATE);
  } catch (cause) {
    throw new PodtrailError(
      'FAILED',
      'The body of an observation is damaged. Run "podtrail verify" to find it, and restore it from a backup.',
      { cause },
    );
  }
}

export const parseBody = (stored: Buffer): Observation => JSON.parse(unpackBody(stored).toString()) as Observation;
