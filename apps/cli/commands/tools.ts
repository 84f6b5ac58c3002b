import { Argument, type Command } from 'commander';
import type { StoryFlags } from '../ask/why.js';
import type { Shell } from '../completion/scripts.js';
import { asQuestion } from '../kubectl/flags.js';
import { withSchedulersOfFiles } from '../limit-flags.js';
import { withServerFlags, withStoreFlags } from '../options.js';
import { clusterName } from '../values.js';

const COMPLETION_HELP = `
To load it in every shell:
  bash   echo 'source <(podtrail completion bash)' >> ~/.bashrc
  zsh    echo 'source <(podtrail completion zsh)' >> ~/.zshrc
  fish   podtrail completion fish > ~/.config/fish/completions/podtrail.fish`;

/** The commands that other programs run. */
export function toolCommands(program: Command): void {
  const mcp = program
    .command('mcp')
    .description("answer an assistant's questions, as an MCP server on standard input and output")
    .option('--cluster <name>', 'the cluster of the questions that name none', clusterName);
  withSchedulersOfFiles(withServerFlags(withStoreFlags(asQuestion(mcp))))
    .option('-f, --filename <file...>', 'answer from saved files, with no store')
    .action(async (flags: StoryFlags) => (await import('../mcp.js')).runMcp(flags));

  program
    .command('completion')
    .description('print the script that completes commands, flags and their values in a shell')
    .addArgument(new Argument('<shell>', 'the shell').choices(['bash', 'zsh', 'fish'] satisfies Shell[]))
    .addHelpText('after', COMPLETION_HELP)
    .action(
      async (shell: Shell) => void process.stdout.write((await import('../completion/scripts.js')).SCRIPTS[shell]),
    );
}
