import { type Command, InvalidArgumentError, Option } from 'commander';
import { withServerFlags, withStoreFlags } from '../options.js';
import { clusterName, labelKey, time } from '../values.js';

// The flags that several commands have in common.

/** One of `values`, in any case. */
export function choice(flags: string, description: string, values: readonly string[]): Option {
  return new Option(flags, description).choices(values).argParser((text) => {
    const value = values.find((each) => each.toLowerCase() === text.toLowerCase());
    if (!value) throw new InvalidArgumentError(`Give one of: ${values.join(', ')}.`);
    return value;
  });
}

export function withOutput(command: Command, formats: readonly string[] = ['json']): Command {
  return command.addOption(choice('-o, --output <format>', 'the form of the answer', formats));
}

/** The flags of every command that asks a question. */
export function withSourceFlags(command: Command): Command {
  return withServerFlags(withStoreFlags(command.option('--cluster <name>', 'only this cluster', clusterName)));
}

export function withNamespace(command: Command): Command {
  return command
    .option('-n, --namespace <name>', 'only this namespace')
    .option('-A, --all-namespaces', 'every namespace, as it is without -n');
}

export function withWindow(command: Command): Command {
  return command
    .option('--since <time>', 'from this time on: 2h, 2026-03-01 or "2026-03-01 03:12" (UTC)', time)
    .option('--until <time>', 'before this time', time);
}

export function withPoolLabel(command: Command): Command {
  return command.option(
    '--pool-label <key>',
    "the node label that names a node's pool (default: the well-known ones)",
    labelKey,
  );
}
