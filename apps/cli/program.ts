import path from 'node:path';
import { Command, CommanderError, Option } from 'commander';
import { PodtrailError } from '../../libs/domain/errors.js';
import { VERSION } from '../../libs/runtime/version.js';
import { listCommands, statsCommands, storyCommands } from './commands/ask.js';
import { evidenceCommands } from './commands/evidence.js';
import { guardCommands } from './commands/guard.js';
import { policyCommands } from './commands/policy.js';
import { recordCommands } from './commands/record.js';
import { rolloutCommands } from './commands/rollout.js';
import { toolCommands } from './commands/tools.js';
import { readEnvironment } from './environment.js';
import { inCommandersForm } from './kubectl/flags.js';
import { withKubectl } from './kubectl/plugin.js';
import { EXIT, EXIT_OF_ERROR, print, printError } from './terminal.js';
import { chosen } from './zone.js';

// Each command loads its handler only when it runs, which keeps --help and queries to a server quick.

const runAs = (): string => path.basename(process.argv[1] ?? '');
const isPlugin = (): boolean => /^kubectl[-_]/.test(runAs());

/** The program reads it wherever it stands, and so before any command's `--since`. */
function withTimezone(program: Command): Command {
  const help = 'read and print times in this zone, such as Europe/Berlin or local, not in UTC';
  return program
    .addOption(new Option('--timezone <zone>', help).env('PODTRAIL_TIMEZONE'))
    .configureHelp({ showGlobalOptions: true })
    .hook('preSubcommand', async () => {
      const { timezone } = program.opts<{ timezone?: string }>();
      const source = program.getOptionValueSource('timezone') === 'env' ? 'PODTRAIL_TIMEZONE' : '--timezone';
      chosen.zone = timezone ? await (await import('../../libs/text/zone.js')).zoneNamed(timezone, source) : undefined;
    });
}

export function createProgram(): Command {
  const program = withTimezone(new Command(isPlugin() ? 'kubectl podtrail' : 'podtrail'))
    .description('Remembers why Kubernetes placed each Pod.')
    .version(VERSION)
    .exitOverride()
    .showHelpAfterError('(Add --help to see how it is used.)')
    .addHelpText(
      'after',
      '\nMost flags can be given as environment variables: --database-url is PODTRAIL_DATABASE_URL.\n' +
        'PODTRAIL_NAMESPACE says what to record, and never narrows an answer.\n' +
        'Exit codes: 0 yes, 1 no or failed, 2 wrong usage or unreadable input, 3 not enough evidence.',
    )
    .hook('preAction', (_program, command) => readEnvironment(command));
  for (const register of [
    recordCommands,
    storyCommands,
    listCommands,
    statsCommands,
    rolloutCommands,
    policyCommands,
    evidenceCommands,
    guardCommands,
    toolCommands,
  ])
    register(program);
  return isPlugin() ? withKubectl(program) : program;
}

export async function runProgram(args: readonly string[]): Promise<void> {
  // A reader such as `head` may leave before the answer ends.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
    process.exit();
  });
  // What a shell asks while the user types is no command line yet. kubectl asks through a name of its own.
  const typed = runAs().startsWith('kubectl_complete-') ? args : args[0] === '__complete' && args.slice(1);
  if (typed) return print((await import('./completion/complete.js')).completions(createProgram(), typed));
  try {
    await createProgram().parseAsync(isPlugin() ? inCommandersForm(args) : args, { from: 'user' });
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? EXIT.yes : EXIT.usage;
    } else if (error instanceof PodtrailError) {
      printError(error.message);
      process.exitCode = EXIT_OF_ERROR[error.code];
    } else {
      throw error;
    }
  }
}
