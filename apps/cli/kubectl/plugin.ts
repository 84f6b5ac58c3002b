import type { Command } from 'commander';
import { isQuestion } from './flags.js';

function addFlags(command: Command): void {
  command.commands.forEach(addFlags);
  if (!isQuestion(command)) return;
  command
    .option('--kubeconfig <file>', 'as for kubectl')
    .option('--context <name>', "the kubeconfig's context (default: the current one)")
    .option('--release <namespace/name>', 'which podtrail to ask, if the cluster has several')
    .option('--once', 'ask no podtrail: read the cluster once, and tell of the present');
  const all = command.options.find(({ long }) => long === '--all-namespaces');
  if (all) all.description = "every namespace, and not the context's alone";
}

/** Has the questions follow kubectl's context. Call it last, so that the variables have been read by then. */
export function withKubectl(program: Command): Command {
  addFlags(program);
  return program.hook('preAction', async (_program, command) => {
    if (isQuestion(command)) await (await import('./context.js')).followContext(command);
  });
}
