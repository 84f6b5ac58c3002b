import { type Limits, limitSettings } from '../../../libs/domain/limit-settings.js';
import type { Printed } from '../../../libs/domain/printed/model.js';
import { sinkOf } from '../../../libs/kube/read/import.js';
import { NamedPods } from '../../../libs/kube/read/named-pods.js';
import { openStore } from '../../../libs/projections/store.js';
import { type StoreApi, storeApi } from '../../api/local/store-api.js';
import { checkFiles, readFiles } from '../files.js';
import { keyFileOf } from '../options.js';
import { EXIT, printError } from '../terminal.js';
import type { QueryFlags } from './flags.js';

const BY_NAME_ALONE =
  'Some Pods are known only from Events without a usable uid, so two that had the same name may be told as one.';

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
    const named = new NamedPods();
    const sink = sinkOf({ cluster, printed }, (envelopes) => {
      named.note(envelopes);
      return store.writeAndReport(envelopes);
    });
    const exitCode = await readFiles(files, sink);
    process.exitCode = exitCode;
    if (exitCode === EXIT.usage) return;
    const births = named.births();
    if (births.length > 0) printError(BY_NAME_ALONE);
    await store.append([...births, ...limitSettings(flags, [cluster], Date.now())]);
    await store.drain();
    await work(api);
  } finally {
    await store.close();
  }
}
