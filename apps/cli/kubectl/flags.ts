import type { Command } from 'commander';

export interface KubectlFlags {
  kubeconfig?: string;
  context?: string;
  release?: string;
  once?: boolean;
}

const WITH_VALUE = /^(-n|--namespace|--context|--kubeconfig|--timezone)$/;
const WHOLE = /^(-A|--all-namespaces|-n.+|--(namespace|context|kubeconfig|timezone)=.*)$/;

/** kubectl takes its flags before the command too, and `-n=shop` for `-n shop`. */
export function inCommandersForm(args: readonly string[]): string[] {
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  const words = args
    .slice(0, end)
    .flatMap((word) => (/^-[nol]=/.test(word) ? [word.slice(0, 2), word.slice(3)] : word));
  let first = 0;
  while (WITH_VALUE.test(words[first] ?? '') || WHOLE.test(words[first] ?? ''))
    first += WITH_VALUE.test(words[first]!) ? 2 : 1;
  // They go before the command's own flags, so that a later one wins, as when an alias has the first.
  const flagAt = words.findIndex((word, index) => index >= first && /^-./.test(word));
  const split = flagAt < 0 ? words.length : flagAt;
  return [...words.slice(first, split), ...words.slice(0, first), ...words.slice(split), ...args.slice(end)];
}

const RECORD_FLAGS = ['server', 'data', 'databaseUrl', 'filename'];
const CLUSTER_FLAGS = ['kubeconfig', 'context', 'release', 'once'];

/** A flag outranks a variable, and then a server, a store or a file outranks a cluster. Undefined if it names neither. */
export function namesCluster(command: Command): boolean | undefined {
  for (const source of ['cli', 'env']) {
    const given = (name: string): boolean => command.getOptionValueSource(name) === source;
    if (RECORD_FLAGS.some(given)) return false;
    if (CLUSTER_FLAGS.some(given)) return true;
  }
  return undefined;
}

const questions = new WeakSet<Command>();

/** Marks a command that only asks. One that changes a store never takes that store from a kubeconfig. */
export function asQuestion(command: Command): Command {
  questions.add(command);
  return command;
}

export const isQuestion = (command: Command): boolean => questions.has(command);
