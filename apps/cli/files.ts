import { accessSync, constants, createReadStream, existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import path from 'node:path';
import { messageOf, PodtrailError } from '../../libs/domain/errors.js';
import { describeTooOld } from '../../libs/domain/replay-cutoff.js';
import { describePassedOver } from '../../libs/domain/imports.js';
import { plural } from '../../libs/domain/text.js';
import type { FileResult, FileSink } from '../../libs/kube/read/import.js';
import type { Problem } from '../../libs/kube/read/index.js';
import { EXIT, printError, StatusLine } from './terminal.js';

/** Few enough that reading fills the waits for the database, and that a chunk is garbage while it is still young. */
const READ_BYTES = 256 * 1024;
const MAX_PROBLEMS_SHOWN = 100;

/** Not `statSync`: after one of a pipe, Node 20 stops resolving symbolic links when it loads modules. */
export const isFolder = (file: string): boolean => file !== '-' && existsSync(`${file}/.`);

/** Before anything is opened or made, so that a mistyped name costs nothing. */
export function checkFiles(files: readonly string[], { folders = false } = {}): void {
  for (const file of files.filter((name) => name !== '-')) {
    try {
      accessSync(file, constants.R_OK);
      if (!folders && isFolder(file))
        throw new Error(`it is a directory; name its files, as in ${path.join(file, '*')}`);
    } catch (error) {
      const missing = (error as NodeJS.ErrnoException).code === 'ENOENT';
      throw new PodtrailError(
        'BAD_INPUT',
        `Cannot read ${file}: ${missing ? 'there is no such file' : messageOf(error)}.`,
      );
    }
  }
}

async function* withProgress(
  open: () => AsyncIterable<Buffer>,
  name: string,
  size: number,
  status: StatusLine,
): AsyncGenerator<Buffer> {
  let read = 0;
  for await (const chunk of open()) {
    read += chunk.length;
    status.show(
      () => `${name}: ${(read / 2 ** 20).toFixed(0)} MiB${size > 0 ? ` (${Math.floor((100 * read) / size)}%)` : ''}`,
    );
    yield chunk;
  }
}

async function bytesOf(
  file: string,
  status: StatusLine,
  onProblem: (problem: Problem) => void,
): Promise<Parameters<FileSink>[0]> {
  if (file === '-') return withProgress(() => process.stdin, file, 0, status);
  if (isFolder(file)) {
    const { packed } = await import('./folder.js');
    return withProgress(() => packed(file, onProblem), file, 0, status);
  }
  const stats = await stat(file);
  const bytes = withProgress(() => createReadStream(file, { highWaterMark: READ_BYTES }), file, stats.size, status);
  return Object.assign(bytes, { path: stats.isFile() ? file : undefined });
}

const placed = ({ file, line, message }: Problem): string =>
  [file, line > 0 && `line ${line}`, message].filter(Boolean).join(': ');

export function tellPassedOver(name: string, { files }: FileResult, tell: (line: string) => void): void {
  const passedOver = files && describePassedOver(files);
  if (passedOver) tell(`${name}: ${passedOver}`);
}

/** Reads every file, whatever is wrong with the others, and gives the exit code that the worst of them earns. */
export async function readFiles(
  files: readonly string[],
  sink: FileSink,
  onFile = (name: string, result: FileResult): void => tellPassedOver(name, result, printError),
): Promise<number> {
  const status = new StatusLine();
  let exitCode: number = EXIT.yes;
  for (const file of files) {
    const name = file === '-' ? 'standard input' : file;
    let [shown, unread, last] = [0, 0, ''];
    const show = (problem: Problem): void => {
      last = placed(problem);
      if (shown === MAX_PROBLEMS_SHOWN) return;
      shown++;
      status.clear();
      printError(`${name}: ${last}`);
    };
    try {
      const bytes = await bytesOf(file, status, (problem) => {
        unread++;
        show(problem);
      });
      const result = await sink(bytes, path.basename(file === '-' ? name : path.resolve(file)), show);
      result.damaged += unread;
      status.clear();
      if (result.damaged > shown)
        printError(`${name}: and ${plural(result.damaged - shown, 'more damaged record')}; the last is ${last}`);
      if (result.tooOld) printError(`${name}: ${describeTooOld(result.tooOld)}`);
      if (result.damaged > 0 || result.tooOld) exitCode = Math.max(exitCode, EXIT.no);
      onFile(name, result);
    } catch (error) {
      status.clear();
      if (!(error instanceof PodtrailError) || (error.code !== 'BAD_INPUT' && error.code !== 'TOO_LARGE')) throw error;
      printError(`${name}: ${error.message}`);
      exitCode = EXIT.usage;
    }
  }
  return exitCode;
}
