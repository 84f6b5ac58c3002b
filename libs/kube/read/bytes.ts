import { isAscii } from 'node:buffer';
import { StringDecoder } from 'node:string_decoder';
import { createGunzip } from 'node:zlib';
import { GZIP_ALLOWANCE_BYTES, MAX_GZIP_RATIO, MAX_WRAPPINGS } from '../limits.js';

export type Bytes = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** The rest of the input cannot be read. What came before it stands. */
export class BrokenStream extends Error {}

export const EXPANDS_TOO_FAR = `The gzip data expands more than ${MAX_GZIP_RATIO} times. If you trust it, unpack it first.`;
export const WRAPPED_TOO_OFTEN = `This is packed more than ${MAX_WRAPPINGS} times over. Unpack it first.`;

/** Compares all that was unpacked, at any depth, with what was read. */
export class Expansion {
  read = 0;
  unpacked = 0;

  get excessive(): boolean {
    return this.unpacked > GZIP_ALLOWANCE_BYTES + this.read * MAX_GZIP_RATIO;
  }
}

const CHUNK_BYTES = 256 * 1024;
/** Deflate expands about 1,000 times at most, so this bounds what one step holds. */
const GZIP_STEP_BYTES = 16 * 1024;
const MAGIC_BYTES = 2;

export function isGzip(bytes: Uint8Array): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b;
}

function* slices(bytes: Uint8Array, size: number): Generator<Uint8Array> {
  for (let start = 0; start < bytes.length; start += size) yield bytes.subarray(start, start + size);
}

/** Hands the stream to the reader that its first bytes call for. */
async function* byMagic<T>(
  source: AsyncIterable<Uint8Array>,
  read: (magic: Uint8Array, all: AsyncIterable<Uint8Array>) => AsyncIterable<T>,
): AsyncGenerator<T> {
  const chunks = source[Symbol.asyncIterator]();
  try {
    let head = Buffer.alloc(0);
    while (head.length < MAGIC_BYTES) {
      const next = await chunks.next();
      if (next.done) break;
      head = Buffer.concat([head, next.value]);
    }
    const all = async function* (): AsyncGenerator<Uint8Array> {
      yield head;
      yield* { [Symbol.asyncIterator]: () => chunks };
    };
    yield* read(head, all());
  } finally {
    await chunks.return?.();
  }
}

/** Driven by hand, because a piped stream that fails throws away the output that it still holds. */
async function* gunzip(source: AsyncIterable<Uint8Array>, expansion: Expansion): AsyncGenerator<Uint8Array> {
  const stream = createGunzip({ chunkSize: CHUNK_BYTES });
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
    if (failed) throw new BrokenStream('The gzip data is damaged or cut short here. Copy the file again.');
  }

  try {
    for await (const chunk of source) for (const input of slices(chunk, GZIP_STEP_BYTES)) yield* step(input);
    yield* step();
  } finally {
    stream.destroy();
  }
}

/** Firehose compresses what CloudWatch has already compressed, so one layer is not always the last. */
function unpacked(source: AsyncIterable<Uint8Array>, expansion: Expansion, layers: number): AsyncIterable<Uint8Array> {
  return byMagic(source, (magic, all) => {
    if (!isGzip(magic)) return all;
    if (layers === MAX_WRAPPINGS) throw new BrokenStream(WRAPPED_TOO_OFTEN);
    return unpacked(gunzip(all, expansion), expansion, layers + 1);
  });
}

/** Every form begins with ASCII, so a zero byte shows UTF-16 even without a byte-order mark. */
function utf16Order([first, second]: Uint8Array): 'utf-16le' | 'utf-16be' | undefined {
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return 'utf-16be';
  return undefined;
}

async function* decoded(magic: Uint8Array, source: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const order = utf16Order(magic);
  const utf16 = order && new TextDecoder(order);
  const utf8 = new StringDecoder('utf8');
  let afterAscii = true;
  for await (const chunk of source) {
    const ascii = isAscii(chunk);
    if (utf16) yield utf16.decode(chunk, { stream: true });
    // Copying is far quicker than decoding. After other bytes, the decoder may hold a character that was cut short.
    else if (ascii && afterAscii) yield Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length).toString('latin1');
    else yield utf8.write(chunk);
    afterAscii = ascii;
  }
  yield utf16 ? utf16.decode() : utf8.end();
}

/** The text of a file, in chunks of bounded size, whatever its compression and encoding. */
export function textOf(source: Bytes, expansion: Expansion): AsyncIterable<string> {
  async function* counted(): AsyncGenerator<Uint8Array> {
    for await (const chunk of source) {
      for (const slice of slices(chunk, CHUNK_BYTES)) {
        expansion.read += slice.length;
        yield slice;
      }
    }
  }
  return byMagic(unpacked(counted(), expansion, 0), decoded);
}
