import { extract, type Extract } from 'tar-stream';
import { BrokenStream, EXPANDS_TOO_FAR } from '../bytes.js';
import type { Member } from './member.js';

const BLOCK_BYTES = 512;
const DAMAGED = 'The tar archive is damaged or cut short here, so the rest is missing. Copy it again.';

/** Not `pipeline`, which on a failure would throw away the members that it still holds. Resolves to that failure. */
async function feed(source: AsyncIterable<Uint8Array>, tar: Extract): Promise<unknown> {
  let wake = (): void => {};
  tar.on('drain', () => wake()).on('close', () => wake());
  let tail: Uint8Array = Buffer.alloc(0);
  try {
    for await (const chunk of source) {
      if (tar.destroying) return undefined;
      tail = Buffer.concat([tail, chunk.subarray(-BLOCK_BYTES)]).subarray(-BLOCK_BYTES);
      if (!tar.write(chunk)) await new Promise<void>((resolve) => (wake = resolve));
    }
    // The library does not miss the empty blocks at the end, and so takes a cut between two members for the end.
    return tail.some((byte) => byte !== 0) ? new BrokenStream(DAMAGED) : undefined;
  } catch (error) {
    // That the gzip around it broke matters less than what that costs.
    return error instanceof BrokenStream && error.message !== EXPANDS_TOO_FAR ? new BrokenStream(DAMAGED) : error;
  } finally {
    tar.end(undefined);
  }
}

export async function* tarMembers(source: AsyncIterable<Uint8Array>): AsyncGenerator<Member> {
  const tar = extract();
  const feeding = feed(source, tar);
  const failure = async (): Promise<unknown> => (await feeding) ?? new BrokenStream(DAMAGED);

  try {
    for await (const entry of tar) {
      const chunks = entry[Symbol.asyncIterator]() as AsyncIterator<Uint8Array>;
      // Returning the entry's own iterator would destroy the whole archive.
      async function* content(): AsyncGenerator<Uint8Array> {
        try {
          for (let next = await chunks.next(); !next.done; next = await chunks.next()) yield next.value;
        } catch {
          throw await failure();
        }
      }
      const { name, type } = entry.header;
      yield { name, content: type === 'file' || type === 'contiguous-file' ? content : undefined };
      while (!(await chunks.next()).done);
    }
  } catch {
    throw await failure();
  } finally {
    tar.destroy();
  }
  const failed = await feeding;
  if (failed) throw failed as Error;
}
