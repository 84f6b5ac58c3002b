import { type Limits, limitSettings } from '../../../libs/domain/limit-settings.js';
import type { Printed } from '../../../libs/domain/printed/model.js';
import { openStore } from '../../../libs/projections/store.js';
import { type StoreApi, storeApi } from '../../api/local/store-api.js';
import { checkFiles, readFiles } from '../files.js';
import { keyFileOf } from '../options.js';
import { EXIT } from '../terminal.js';
import type { QueryFlags } from './flags.js';

/** Answers from files, through a store in memory. A damaged record is skipped; a file of no known form gives no answer. */
export async function withFiles(
  files: readonly string[],
  flags: QueryFlags & Limits,
  work: (source: StoreApi) => Promise<void>,
  printed?: Printed[],
): Promise<void> {
  checkFiles(files, { folders: true });
  const store = await openStore({});
  try {
    const api = storeApi(store, { keyFile: keyFileOf(flags) });
    const cluster = flags.cluster ?? 'default';
    const exitCode = await readFiles(files, await api.importer({ cluster, printed }));
    process.exitCode = exitCode;
    if (exitCode === EXIT.usage) return;
    await store.append(limitSettings(flags, [cluster], Date.now()));
    await store.drain();
    await work(api);
  } finally {
    await store.close();
  }
}
