import { type Command, InvalidArgumentError, Option } from 'commander';
import { asQuestion } from '../kubectl/flags.js';
import { withServerFlags, withStoreFlags } from '../options.js';
import { clusterName } from '../values.js';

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

/** With the flags of every command that runs a query. */
export function queryCommand(parent: Command, name: string, description: string, formats?: string[]): Command {
  const command = withOutput(asQuestion(parent.command(name)).description(description), formats);
  return withServerFlags(withStoreFlags(command.option('--cluster <name>', 'only this cluster', clusterName)));
}

export function withNamespace(
  command: Command,
  option = new Option('-n, --namespace <name>', 'only this namespace'),
): Command {
  return command.addOption(option).option('-A, --all-namespaces', 'every namespace, as it is without -n');
}
