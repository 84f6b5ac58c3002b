import type { ServerFlags, StoreFlags } from './options.js';
import { withCustody } from './store.js';
import { counted, print, Progress } from './terminal.js';

export type RebuildFlags = StoreFlags & ServerFlags;

export async function runRebuild(flags: RebuildFlags): Promise<void> {
  const progress = new Progress();
  const { observations, corrected } = await withCustody(flags, (custody) => custody.rebuild({}), {
    onProgress: (count) => progress.show(() => `${counted(count, 'observation')} read`),
  }).finally(() => progress.clear());
  print(`Derived everything again from ${counted(observations, 'observation')}: ${counted(corrected, 'row')} changed.`);
}
