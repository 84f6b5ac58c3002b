import { type FileHandle, open, readdir, realpath, stat } from 'node:fs/promises';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { pack, type Pack } from 'tar-stream';
import { messageOf, PodtrailError } from '../../libs/domain/errors.js';
import { isContainerLog } from '../../libs/kube/read/archives/layouts.js';
import type { Problem } from '../../libs/kube/read/index.js';

type OnFault = (name: string, error: unknown) => void;

/** A link within the folder adds nothing, and one to another folder could lead round in a circle, or over the whole disk. */
async function leadsToOutsideFile(root: string, name: string): Promise<boolean> {
  const target = await realpath(path.join(root, name)).catch(() => undefined);
  return !!target && !target.startsWith(path.join(root, path.sep)) && (await stat(target)).isFile();
}

/** In a fixed order. Hidden folders, such as `.git` and podtrail's own, are not entered. */
async function* filesUnder(root: string, folder: string, onFault: OnFault): AsyncGenerator<string> {
  const entries = await readdir(path.join(root, folder), { withFileTypes: true }).catch((error) =>
    onFault(folder, error),
  );
  for (const entry of entries?.sort((a, b) => (a.name < b.name ? -1 : 1)) ?? []) {
    const name = path.posix.join(folder, entry.name);
    if (entry.isDirectory() && !entry.name.startsWith('.')) yield* filesUnder(root, name, onFault);
    else if (entry.isFile() || (entry.isSymbolicLink() && (await leadsToOutsideFile(root, name)))) yield name;
  }
}

async function add(tar: Pack, name: string, file: FileHandle, top: string): Promise<void> {
  // A log is only counted, so it need not be sent. A file that is still being written is read as far as it has come.
  const size = isContainerLog(`${top}/${name}`) ? 0 : (await file.stat()).size;
  const bytes = size === 0 ? [] : file.createReadStream({ end: size - 1, autoClose: false });
  await pipeline(bytes, tar.entry({ name, size }) as unknown as NodeJS.WritableStream);
}

async function fill(tar: Pack, folder: string, onFault: OnFault): Promise<void> {
  const root = await realpath(folder);
  // Without an entry, there would be nothing to know it for a tar by.
  tar.entry({ name: '.', type: 'directory' });
  for await (const name of filesUnder(root, '', onFault)) {
    const file = await open(path.join(root, name)).catch((error) => onFault(name, error));
    try {
      if (file) await add(tar, name, file, path.basename(root));
    } catch (error) {
      throw new PodtrailError(
        'BAD_INPUT',
        `${name} could not be read to its end: ${messageOf(error)}. Run this again.`,
      );
    } finally {
      await file?.close();
    }
  }
  tar.finalize();
}

/** A folder as a tar stream, so that a store, a server and a data directory's holder all read it as they do an archive. */
export async function* packed(folder: string, onProblem: (problem: Problem) => void): AsyncGenerator<Buffer> {
  const tar = pack();
  const onFault: OnFault = (file, error) =>
    onProblem({ file, line: 0, message: `It cannot be read: ${messageOf(error)}.` });
  const filling = fill(tar, folder, onFault);
  filling.catch((error: Error) => tar.destroy(error));
  try {
    yield* tar as AsyncIterable<Buffer>;
  } catch (error) {
    await filling;
    throw error;
  }
}
