import type { Sql } from '../../libs/db/sql.js';
import { messageOf, PodtrailError } from '../../libs/domain/errors.js';
import { describeFound, type Found } from '../../libs/domain/imports.js';
import { type Limits, limitSettings } from '../../libs/domain/limit-settings.js';
import { plural } from '../../libs/domain/text.js';
import { type FileSink, sinkOf } from '../../libs/kube/read/import.js';
import type { KafkaOptions } from '../../libs/log/client.js';
import { inZone } from './ask/text.js';
import { type Backend, withBackend } from './backend.js';
import { checkFiles, readFiles, tellPassedOver } from './files.js';
import { type KafkaFlags, kafkaOptionsOf } from './kafka-flags.js';
import type { BackendFlags } from './options.js';
import { print, printError } from './terminal.js';

export interface ImportFlags extends BackendFlags, KafkaFlags, Limits {
  cluster?: string;
  sourceCluster?: string;
  /** `--cluster` was typed. A variable that was set for recording does not say where a file is from. */
  named: boolean;
}

function onlyCluster(names: readonly string[]): string {
  if (names.length <= 1) return names[0] ?? 'default';
  throw new PodtrailError(
    'BAD_INPUT',
    `The store holds several clusters (${names.join(', ')}). Name one with --cluster.`,
  );
}

async function run(files: readonly string[], cluster: string, sink: FileSink): Promise<void> {
  let found: Found | undefined;
  process.exitCode = await readFiles(files, sink, (name, result) => {
    const { observations, stored, damaged, tooOld } = result;
    const among = result.files ? ` in ${plural(result.files.read, 'file')}` : '';
    const news = observations > 0 && stored === 0 && !tooOld ? ', all on record already' : '';
    const skipped = damaged > 0 ? `; ${plural(damaged, 'damaged record')} skipped` : '';
    print(`${name}: ${plural(observations, 'observation')} of cluster ${cluster}${among}${news}${skipped}.`);
    tellPassedOver(name, result, print);
    found = result.found;
  });
  if (found) print(inZone(describeFound(found)));
}

async function toKafka(
  files: readonly string[],
  flags: ImportFlags,
  kafka: KafkaOptions,
  cluster: string,
  db?: Sql,
): Promise<void> {
  const log = await (await import('../../libs/log/producer.js')).KafkaLog.open(kafka);
  try {
    await log.append(limitSettings(flags, [cluster], Date.now()));
    const check = db && (await import('../../libs/projections/ingest/import-check.js')).importCheck(db);
    await run(
      files,
      cluster,
      sinkOf({ ...flags, cluster }, (envelopes) => log.append(envelopes), check),
    );
  } finally {
    await log.close();
  }
}

async function toBackend(
  files: readonly string[],
  flags: ImportFlags,
  backend: Backend,
  kafka: KafkaOptions | undefined,
): Promise<void> {
  const known = (await backend.clusters()).items.map(({ name }) => name);
  const cluster = flags.cluster ?? onlyCluster(known);
  if (kafka && backend.store) return toKafka(files, flags, kafka, cluster, backend.store.db);
  const settings = limitSettings(flags, [cluster], Date.now());
  if (settings.length > 0) await backend.recordSettings(settings);
  // A server that is told of no cluster takes its only one for granted, and then checks the file against it.
  const implied = flags.cluster === undefined || (known.length === 1 && known[0] === cluster);
  const named = flags.named || (!!flags.server && !implied);
  await run(files, cluster, await backend.importer({ cluster, named, sourceCluster: flags.sourceCluster }));
  await backend.drain();
  if (flags.server) return;
  // Until a checkpoint covers them, the new observations could be rewritten unnoticed.
  await backend.ledger().catch((error) => {
    printError(`All is stored, but no checkpoint was signed: ${messageOf(error)}`);
  });
}

export async function runImport(files: readonly string[], flags: ImportFlags): Promise<void> {
  checkFiles(files, { folders: true });
  const kafka = flags.server ? undefined : kafkaOptionsOf(flags, printError);
  if (!kafka || flags.databaseUrl)
    return withBackend(flags, (backend) => toBackend(files, flags, backend, kafka), { create: true });
  if (!flags.cluster)
    throw new PodtrailError('BAD_INPUT', 'Kafka cannot tell which clusters are on record. Name one with --cluster.');
  return toKafka(files, flags, kafka, flags.cluster);
}
