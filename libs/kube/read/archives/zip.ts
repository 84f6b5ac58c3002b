import { crc32 } from 'node:zlib';
import { type Entry, fromBufferPromise, getFileNameLowLevel, openPromise, type ZipFile } from 'yauzl';
import { MAX_HELD_ZIP_BYTES } from '../../limits.js';
import { BrokenStream, type Expansion, inflated } from '../bytes.js';
import type { Member } from './member.js';

const DAMAGED = 'The zip archive is damaged or cut short. Copy it again.';
const UNZIP = 'Unpack it and import the folder: unzip FILE -d FOLDER';
const TOO_LARGE = `A zip that is piped, uploaded or inside an archive may be ${MAX_HELD_ZIP_BYTES / 2 ** 20} MiB long. ${UNZIP}`;
const [FILE_TYPE, SYMBOLIC_LINK] = [0o170000, 0o120000];
/** Nothing is written, so a name such as `../x` does no harm, and need not cost the whole archive. */
const OPTIONS = { decodeStrings: false, autoClose: false };

async function whole(source: AsyncIterable<Uint8Array>): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of source) {
    if ((size += chunk.length) > MAX_HELD_ZIP_BYTES) throw new BrokenStream(TOO_LARGE);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks, size);
}

/** The library neither checks a member's sum nor bounds what it expands to, so it is asked for the bytes as they lie. */
async function* contentOf(zip: ZipFile, entry: Entry, expansion: Expansion): AsyncGenerator<Uint8Array> {
  if (entry.isEncrypted()) throw new BrokenStream(`It is protected by a password. ${UNZIP}`);
  if (!entry.canDecodeFileData()) throw new BrokenStream(`It is compressed by another method than Deflate. ${UNZIP}`);
  let sum = 0;
  try {
    const raw: AsyncIterable<Uint8Array> = await zip.openReadStreamPromise(entry, { decodeFileData: false });
    const stored = entry.compressionMethod === 0;
    for await (const chunk of stored ? raw : inflated(raw, 'zip', expansion)) {
      // Many members can name the same stored bytes.
      if (stored) expansion.unpacked += chunk.length;
      sum = crc32(chunk, sum);
      yield chunk;
    }
  } catch (error) {
    throw error instanceof BrokenStream ? error : new BrokenStream(DAMAGED, { cause: error });
  }
  if (sum !== entry.crc32)
    throw new BrokenStream('This file does not match its checksum in the zip. Copy the zip again.');
}

/** `path` is the file that `source` comes from, if there is one. */
export async function* zipMembers(
  source: AsyncIterable<Uint8Array>,
  expansion: Expansion,
  path?: string,
): AsyncGenerator<Member> {
  const opening = path === undefined ? fromBufferPromise(await whole(source), OPTIONS) : openPromise(path, OPTIONS);
  let zip: ZipFile | undefined;
  try {
    const open = (zip = await opening);
    if (path !== undefined) expansion.read = zip.fileSize;
    for await (const entry of zip.eachEntry()) {
      const name = getFileNameLowLevel(entry.generalPurposeBitFlag, entry.fileNameRaw, entry.extraFields, false);
      const isFile = !name.endsWith('/') && ((entry.externalFileAttributes >>> 16) & FILE_TYPE) !== SYMBOLIC_LINK;
      yield { name, content: isFile ? () => contentOf(open, entry, expansion) : undefined };
    }
  } catch (cause) {
    throw new BrokenStream(DAMAGED, { cause });
  } finally {
    zip?.close();
  }
}
