import { buffer } from 'node:stream/consumers';
import { crc32, deflateRawSync } from 'node:zlib';
import { pack } from 'tar-stream';
import { sinkOf } from '../../../libs/kube/read/import.js';

export type Files = Record<string, string | Buffer>;

export function tar(files: Files): Promise<Buffer> {
  const archive = pack();
  for (const [name, content] of Object.entries(files)) archive.entry({ name }, content);
  archive.finalize();
  return buffer(archive as never);
}

/** Little-endian fields, as pairs of a width and a value. */
function packed(...fields: [number, number][]): Buffer {
  return Buffer.concat(fields.map(([width, value]) => Buffer.from(new Uint32Array([value]).buffer, 0, width)));
}

/** `copies` lists each file that many times in the index, over the same bytes. */
export function zip(files: Files, { method = 8, flags = 0, copies = 1 } = {}): Buffer {
  const [bodies, index]: Buffer[][] = [[], []];
  let offset = 0;
  for (const [path, content] of Object.entries(files)) {
    const [name, bytes] = [Buffer.from(path), Buffer.from(content)];
    const data = method === 8 ? deflateRawSync(bytes) : bytes;
    const sizes = packed([4, crc32(bytes)], [4, data.length], [4, bytes.length], [2, name.length], [2, 0]);
    const common = Buffer.concat([packed([2, 20], [2, flags], [2, method], [4, 0]), sizes]);
    const rest = packed([2, 0], [4, 0], [4, 0], [4, offset]);
    index.push(...Array(copies).fill(Buffer.concat([packed([4, 0x02014b50], [2, 20]), common, rest, name])));
    bodies.push(Buffer.concat([packed([4, 0x04034b50]), common, name, data]));
    offset += bodies.at(-1).length;
  }
  const [listed, count] = [Buffer.concat(index), index.length];
  const end = packed([4, 0x06054b50], [4, 0], [2, count], [2, count], [4, listed.length], [4, offset], [2, 0]);
  return Buffer.concat([...bodies, listed, end]);
}

/** One import, without a store. The result is that of its last file. */
export async function imported(...inputs: (string | Buffer | AsyncIterable<Buffer>)[]) {
  const [all, marks, problems]: any[][] = [[], [], []];
  const sink = sinkOf({ cluster: 'c' }, async (envelopes) => {
    for (const { observation } of envelopes) (observation.type === 'mark' ? marks : all).push(observation);
  });
  let result;
  for (const input of inputs) {
    const bytes = typeof input === 'string' || Buffer.isBuffer(input) ? inChunks(Buffer.from(input)) : input;
    result = await sink(bytes, 'file', (problem) => problems.push(problem));
  }
  return { ...result, all, marks, problems, names: all.map(({ name }) => name).join('') };
}

export async function* inChunks(bytes: Buffer, size = Infinity): AsyncGenerator<Buffer> {
  for (let start = 0; start < bytes.length; start += size) yield bytes.subarray(start, start + size);
}
