import { readFiles, sinkOf } from '../../apps/cli/files.js';
import type { Store } from '../../libs/store/index.js';

/** Imports undamaged files as the command does, and runs the second stage. */
export async function importFiles(store: Store, files: readonly string[], cluster: string): Promise<void> {
  const exitCode = await readFiles(
    files,
    sinkOf(cluster, (sightings) => store.writeAndReport(sightings)),
  );
  if (exitCode !== 0) throw new Error(`Importing ${files.join(', ')} gave exit code ${exitCode}.`);
  await store.settle();
}
