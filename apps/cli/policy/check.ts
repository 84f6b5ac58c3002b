import { PodtrailError } from '../../../libs/domain/errors.js';
import type { PolicyVerdict } from '../../../libs/domain/policy/model.js';
import type { Window } from '../../../libs/domain/responses.js';
import { checkedWindow } from '../../../libs/domain/window.js';
import { ask, type StoryFlags } from '../ask/why.js';
import { EXIT, EXIT_OF_ERROR, print, printError } from '../terminal.js';
import { readPolicyFiles } from './files.js';
import { saveAttested } from './out.js';
import { reportOf } from './report.js';

export type CheckFlags = StoryFlags & Window & { out?: string };

const EXIT_CODES: Record<PolicyVerdict, number> = { pass: EXIT.yes, fail: EXIT.no, unknown: EXIT.unknown };

/** `-f` takes every word that follows it, so a policy after the saved files arrives as the last of them. */
function separate(given: string[], saved: string[] | undefined): [string[], string[] | undefined] {
  if (given.length > 0) return [given, saved];
  if (saved && saved.length > 1) return [saved.slice(-1), saved.slice(0, -1)];
  const usage = '"podtrail check policy.yaml". -f names saved files of the cluster, not the policy';
  throw new PodtrailError('BAD_INPUT', `Name a policy file, as in ${usage}.`);
}

/** Exit code 1 says that a policy was broken, so a check that could not be made is `unknown`. */
function unanswered(error: unknown): void {
  if (!(error instanceof PodtrailError) || EXIT_OF_ERROR[error.code] !== EXIT.no) throw error;
  printError(error.message);
  process.exitCode = EXIT.unknown;
}

export async function runCheck(given: string[], flags: CheckFlags): Promise<void> {
  const [files, filename] = separate(given, flags.filename);
  if (files.includes('-') && filename?.includes('-'))
    throw new PodtrailError(
      'BAD_INPUT',
      'Standard input cannot be both a policy and a saved file. Name a file for one.',
    );
  const { out } = flags;
  if (out !== undefined && filename)
    throw new PodtrailError(
      'BAD_INPUT',
      '--out needs a store, whose ledger the bundle is proven against. Run "podtrail import" on the files, and leave out -f.',
    );
  const policy = JSON.stringify(await readPolicyFiles(files));
  const query = { policy, cluster: flags.cluster, ...checkedWindow(flags, ['--since', '--until']) };
  await ask({ ...flags, filename }, async (source) => {
    const attested = out === undefined ? undefined : await source.attest(query);
    const result = attested?.result ?? (await source.check(query));
    const saved = attested && (await saveAttested(out!, attested));
    process.exitCode = EXIT_CODES[result.verdict];
    print(flags.output ? JSON.stringify(result, null, 2) : reportOf(result));
    if (saved) (flags.output ? printError : print)(saved);
  }).catch(unanswered);
}
