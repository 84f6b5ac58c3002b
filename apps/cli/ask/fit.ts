import { createReadStream } from 'node:fs';
import { PodtrailError } from '../../../libs/domain/errors.js';
import type { FitAnswer } from '../../../libs/domain/explanation/responses.js';
import { MAX_PAGE_SIZE } from '../../../libs/domain/responses.js';
import { readProposal, slimmedText } from '../../../libs/kube/proposal.js';
import { checkFiles } from '../files.js';
import { EXIT, print } from '../terminal.js';
import { nodeTable } from './explanation.js';
import { queryOf } from './flags.js';
import { storyText } from './text.js';
import { ask, type StoryFlags } from './why.js';

/** A rendered chart can have megabytes of CRDs. Only what slimming leaves is sent. */
const MAX_FILE_BYTES = 32 * 2 ** 20;

export interface FitFlags extends StoryFlags {
  /** As a kubectl plugin: for the objects that name no namespace. */
  contextNamespace?: string;
}

async function slimmedManifest(file: string, { namespace, contextNamespace }: FitFlags): Promise<string> {
  checkFiles([file]);
  try {
    return slimmedText(
      await readProposal(
        file === '-' ? process.stdin : createReadStream(file),
        MAX_FILE_BYTES,
        namespace,
        contextNamespace,
      ),
    );
  } catch (error) {
    if (!(error instanceof PodtrailError)) throw error;
    throw new PodtrailError(error.code, `${file === '-' ? 'standard input' : file}: ${error.message}`);
  }
}

/** `-f` takes every word that follows it, so a manifest after the files arrives as the last of them. */
function separate(given: string | undefined, files: string[] | undefined): [string, string[] | undefined] {
  if (given) return [given, files];
  if (files && files.length > 1) return [files.at(-1)!, files.slice(0, -1)];
  const usage = '"podtrail fit deploy.yaml". -f names saved files of the cluster, not the manifest';
  throw new PodtrailError('BAD_INPUT', `Name a manifest, as in ${usage}.`);
}

export async function runFit(given: string | undefined, flags: FitFlags): Promise<void> {
  const [file, filename] = separate(given, flags.filename);
  if (file === '-' && filename?.includes('-'))
    throw new PodtrailError(
      'BAD_INPUT',
      'Standard input cannot be both the manifest and a saved file. Name a file for one.',
    );
  const { cluster, namespace, at } = queryOf(flags);
  const manifest = await slimmedManifest(file, { ...flags, namespace });
  await ask({ ...flags, filename }, async (source) => {
    const page = (cursor?: string): Promise<FitAnswer> =>
      source.fit({ manifest, cluster, at, cursor, limit: flags.nodes ? MAX_PAGE_SIZE : undefined });
    const { fits, items } = await page();
    while (flags.nodes && items[0]!.nextCursor) {
      for (const [index, { nodes, nextCursor }] of (await page(items[0]!.nextCursor)).items.entries())
        Object.assign(items[index]!, { nodes: [...items[index]!.nodes, ...nodes], nextCursor });
    }
    process.exitCode = fits === null ? EXIT.unknown : fits ? EXIT.yes : EXIT.no;
    if (flags.output) return print(JSON.stringify(items.length > 1 ? items : items[0], null, 2));
    const told = items.flatMap((item) => [storyText(item), ...(flags.nodes ? [nodeTable(item)] : [])]);
    print(told.join('\n\n'));
  });
}
