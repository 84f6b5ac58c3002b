import type { Command } from 'commander';
import type { CopyFlags } from '../copy.js';
import type { ImportFlags } from '../import.js';
import { withKafkaFlags } from '../kafka-flags.js';
import { withLimitFlags } from '../limit-flags.js';
import { type BackendFlags, withKeyFlag, withoutServer, withServerFlags, withStoreFlags } from '../options.js';
import { type ServeFlags, withListenFlags, withServeFlags } from '../serve/flags.js';
import { clusterName } from '../values.js';

export function recordCommands(program: Command): void {
  withServeFlags(program.command('serve').description('record a cluster, and answer questions about it')).action(
    async (flags: ServeFlags) => (await import('../serve/serve.js')).serve(flags),
  );

  withListenFlags(program.command('demo').description('serve a bundled recording from a temporary store')).action(
    async (flags: ServeFlags) => (await import('../serve/demo.js')).serveDemo(flags),
  );

  const importing = program
    .command('import')
    .description('read watch streams, kubectl output or audit logs; the form is detected')
    .argument('<file...>', 'a file, a folder, or a tar, gzip or zip archive; - is standard input')
    .option(
      '--cluster <name>',
      'the cluster that they come from (default: the store\'s only one, or "default")',
      clusterName,
    )
    .option('--source-cluster <name>', 'the cluster to take from a log that holds several')
    .option('--allow-short-retention', 'let --kafka-retention be under a day');
  withKafkaFlags(withLimitFlags(withServerFlags(withKeyFlag(withStoreFlags(importing))))).action(
    async (files: string[], flags: ImportFlags) =>
      (await import('../import.js')).runImport(files, {
        ...flags,
        named: importing.getOptionValueSource('cluster') === 'cli',
      }),
  );

  withServerFlags(withStoreFlags(program.command('rebuild')))
    .description('derive all timelines again from the observations')
    .action(async (flags: BackendFlags) => (await import('../rebuild.js')).runRebuild(flags));

  withoutServer(program.command('copy'))
    .description('copy the embedded store into an empty Postgres database')
    .option('--data <dir>', 'the embedded store (default: ~/.local/share/podtrail)')
    .option('--to <url>', 'the Postgres database')
    .action(async (flags: CopyFlags) => (await import('../copy.js')).runCopy(flags));
}
