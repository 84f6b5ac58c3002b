import { createGunzip, createInflateRaw } from 'node:zlib';
import { DecodeStream } from 'encoding-sniffer';
import { GZIP_ALLOWANCE_BYTES, MAX_GZIP_RATIO, MAX_WRAPPINGS } from '../limits.js';

export type Bytes = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** The rest of the input cannot be read. What came before it stands. */
export class BrokenStream extends Error {}

export const EXPANDS_TOO_FAR = `The compressed data expands more than ${MAX_GZIP_RATIO} times. If you trust it, unpack it first.`;
export const WRAPPED_TOO_OFTEN = `This is packed more than ${MAX_WRAPPINGS} times over. Unpack it first.`;

/** Compares all that was unpacked, at any depth, with what was read. */
export class Expansion {
  read = 0;
  unpacked = 0;

  get excessive(): boolean {
    return this.unpacked > GZIP_ALLOWANCE_BYTES + this.read * MAX_GZIP_RATIO;
  }
}

const INFLATERS = { gzip: createGunzip, zip: createInflateRaw };
const CHUNK_BYTES = 256 * 1024;
/** Deflate expands about 1,000 times at most, so this bounds what one step holds. */
const GZIP_STEP_BYTES = 16 * 1024;
const MAGIC_BYTES = 2;
const BYTE_ORDER_MARK_BYTES = 3;

export function isGzip(bytes: Uint8Array): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b;
}

function* slices(bytes: Uint8Array, size: number): Generator<Uint8Array> {
  for (let start = 0; start < bytes.length; start += size) yield bytes.subarray(start, start + size);
}

/** Driven by hand, because a piped stream that fails throws away the output that it still holds. */
export async function* inflated(
  source: AsyncIterable<Uint8Array>,
  format: keyof typeof INFLATERS,
  expansion: Expansion,
): AsyncGenerator<Uint8Array> {
  const stream = INFLATERS[format]({ chunkSize: CHUNK_BYTES });
  const output: Buffer[] = [];
  let failed = false;
  let wake = (): void => {};
  stream.on('data', (chunk: Buffer) => output.push(chunk));
  stream.on('error', () => (failed = true)).on('close', () => wake());

  async function* step(input?: Uint8Array): AsyncGenerator<Uint8Array> {
    await new Promise<void>((resolve) => {
      wake = resolve;
      if (stream.closed) resolve();
      else if (input) stream.write(input, () => resolve());
      else stream.end();
    });
    for (const chunk of output.splice(0)) {
      expansion.unpacked += chunk.length;
      if (expansion.excessive) throw new BrokenStream(EXPANDS_TOO_FAR);
      yield chunk;
    }
    if (failed) throw new BrokenStream(`The ${format} data is damaged or cut short here. Copy the file again.`);
  }

  try {
    for await (const chunk of source) for (const input of slices(chunk, GZIP_STEP_BYTES)) yield* step(input);
    yield* step();
  } finally {
    stream.destroy();
  }
}

/** A stream whose beginning has been looked at. `all` still gives every byte. */
export interface Peeked {
  head: Buffer;
  /** The stream broke within its head. `all` throws this once it has given the head. */
  broken?: BrokenStream;
  all: AsyncGenerator<Uint8Array>;
}

/** The head is as long as `size`, unless the stream is shorter. The caller closes `source`. */
export async function peek(source: AsyncGenerator<Uint8Array>, size: number): Promise<Peeked> {
  const chunks: Uint8Array[] = [];
  let broken: BrokenStream | undefined;
  let length = 0;
  try {
    while (length < size) {
      const next = await source.next();
      if (next.done) break;
      chunks.push(next.value);
      length += next.value.length;
    }
  } catch (error) {
    if (!(error instanceof BrokenStream)) throw error;
    broken = error;
  }
  async function* all(): AsyncGenerator<Uint8Array> {
    yield* chunks.splice(0);
    if (broken) throw broken;
    yield* source;
  }
  return { head: Buffer.concat(chunks, Math.min(length, size)), broken, all: all() };
}

/** Firehose compresses what CloudWatch has already compressed, so one layer is not always the last. */
export async function* unpacked(
  source: AsyncGenerator<Uint8Array>,
  expansion: Expansion,
  layers = 0,
): AsyncGenerator<Uint8Array> {
  try {
    const { head, all } = await peek(source, MAGIC_BYTES);
    if (isGzip(head) && layers === MAX_WRAPPINGS) throw new BrokenStream(WRAPPED_TOO_OFTEN);
    yield* isGzip(head) ? unpacked(inflated(all, 'gzip', expansion), expansion, layers + 1) : all;
  } finally {
    await source.return(undefined);
  }
}

async function* counted(source: Bytes, expansion: Expansion): AsyncGenerator<Uint8Array> {
  for await (const chunk of source) {
    for (const slice of slices(chunk, CHUNK_BYTES)) {
      expansion.read += slice.length;
      yield slice;
    }
  }
}

/** What a file holds under its gzip, if it has any, in chunks of bounded size. */
export function contentOf(source: Bytes, expansion: Expansion): AsyncGenerator<Uint8Array> {
  return unpacked(counted(source, expansion), expansion);
}

/** It is UTF-8 unless a byte-order mark says otherwise. */
export async function* decoded(content: Bytes): AsyncGenerator<string> {
  // Past the mark, the library would look for an HTML page's charset. It is not piped, for `inflated`'s reason.
  const decoder = new DecodeStream({ defaultEncoding: 'utf-8', maxBytes: BYTE_ORDER_MARK_BYTES });
  for await (const chunk of content) {
    decoder.write(chunk);
    yield (decoder.read() as string | null) ?? '';
  }
  yield* decoder.end();
}

export function textOf(source: Bytes, expansion: Expansion): AsyncGenerator<string> {
  return decoded(contentOf(source, expansion));
}

export async function headText(head: Buffer): Promise<string> {
  let text = '';
  for await (const chunk of decoded([head])) text += chunk;
  return text.replace(/\r+\n?/g, '\n');
}
