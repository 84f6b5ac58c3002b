import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { type Command, Option } from 'commander';
import { messageOf, PodtrailError } from '../../libs/domain/errors.js';
import type { StoreLocation } from '../../libs/db/database.js';
import { holdsStore } from '../../libs/db/embedded/layout.js';
import { printError } from './terminal.js';

export interface StoreFlags {
  data?: string;
  databaseUrl?: string;
  signingKey?: string;
}

export interface ServerFlags {
  server?: string;
  token?: string;
  tokenFile?: string;
}

export interface BackendFlags extends StoreFlags, ServerFlags {}

export function withStoreFlags(command: Command): Command {
  return command
    .option('--data <dir>', 'the embedded store and the signing key (default: ~/.local/share/podtrail)')
    .option('--database-url <url>', 'a Postgres server, in place of the embedded store');
}

export function withKeyFlag(command: Command): Command {
  return command.option('--signing-key <file>', 'the key that signs checkpoints (default: one made under --data)');
}

export function withServerFlags(command: Command): Command {
  return command
    .option('--server <url>', 'go through a running podtrail, in place of a store')
    .option('--token <token>', 'a bearer token for --server; others can read a command line, so prefer the variable')
    .option('--token-file <file>', 'a file that holds that token');
}

/** It reads --server only to refuse it, or PODTRAIL_SERVER would be passed over for whatever store is the default. */
export function withoutServer(command: Command): Command {
  return command.addOption(new Option('--server <url>').hideHelp());
}

export function serverRefused(why: string): PodtrailError {
  return new PodtrailError('BAD_INPUT', `This cannot go through --server or PODTRAIL_SERVER: ${why}`);
}

export function dataOf({ data }: StoreFlags): string {
  return path.resolve(
    data ?? path.join(process.env.XDG_DATA_HOME || path.join(homedir(), '.local', 'share'), 'podtrail'),
  );
}

export function keyFileOf(flags: StoreFlags): string {
  return flags.signingKey ?? path.join(dataOf(flags), 'signing.key');
}

/** For a command that records: the store is made if it is missing. */
export function locationOf(flags: StoreFlags): StoreLocation {
  const onFault = (error: Error): void => printError(error.message);
  const server = { databaseUrl: flags.databaseUrl, environment: process.env, onWarning: printError };
  return { data: dataOf(flags), ...server, onFault, onWait: printError };
}

/** For any other command. A mistyped directory must not pass for an empty store. */
export function existingLocationOf(flags: StoreFlags): StoreLocation {
  const data = dataOf(flags);
  if (!flags.databaseUrl && !holdsStore(data)) {
    const what = existsSync(data) ? 'holds no podtrail store' : 'does not exist';
    throw new PodtrailError(
      'BAD_INPUT',
      `${data} ${what}. Record something with "podtrail serve" or "podtrail import", or point at a store with --data, --database-url or --server.`,
    );
  }
  return locationOf(flags);
}

export function readFlagFile(flag: string, file: string): string {
  try {
    return new TextDecoder().decode(readFileSync(file));
  } catch (error) {
    throw new PodtrailError('BAD_INPUT', `Cannot read the file given as ${flag}: ${messageOf(error)}.`);
  }
}

export function tokenOf({ token, tokenFile }: ServerFlags): string | undefined {
  return tokenFile ? readFlagFile('--token-file', tokenFile).trim() : token;
}
