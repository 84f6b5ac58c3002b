import { existsSync } from 'node:fs';
import type { SourceFlags } from '../backend.js';
import type { KubectlFlags } from '../kubectl/flags.js';

export interface QueryFlags extends SourceFlags, KubectlFlags {
  cluster?: string;
  output?: string;
  allNamespaces?: boolean;
}

/** Where a command's flags are named like its query's parameters, those are whatever is left. */
export function queryOf<Flags extends QueryFlags>(flags: Flags): Omit<Flags, Exclude<keyof QueryFlags, 'cluster'>> {
  const {
    data,
    databaseUrl,
    signingKey,
    server,
    token,
    tokenFile,
    output,
    allNamespaces,
    source,
    kubeconfig,
    context,
    release,
    once,
    ...query
  } = flags;
  // As in kubectl, -A outranks -n.
  return allNamespaces ? { ...query, namespace: undefined } : query;
}

/** `-f` takes every word that follows it, so a target after the files arrives as the last of them. */
export function trailingTarget(
  given: string | undefined,
  files: string[] | undefined,
): [target: string | undefined, files: string[] | undefined] {
  const last = files?.at(-1);
  const trails = !given && files && files.length > 1 && last && last !== '-' && !existsSync(last);
  return trails ? [last, files.slice(0, -1)] : [given, files];
}
