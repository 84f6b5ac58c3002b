// Left alone, V8 lets a busy heap grow to four times what is live, and Node 24 lets the young generation reach 128 MB.
// Memory would then follow the length of a run, not what the run holds.

/** How far the old generation may grow past what was live at the last collection. */
const GROWTH_PERCENT = 50;
/** Both halves. Node 20 stops here by itself. */
const MAX_YOUNG_BYTES = 30 * 2 ** 20;
const CHECK_EVERY_MS = 100;

/** The V8 flags for a heap whose young generation has this size, less those about which Node's own `options` speak. */
export function heapFlags(youngBytes: number, options: string): string[] {
  const flags: string[] = [];
  if (!/heap[-_]growing|old[-_]space|heap[-_]size/.test(options))
    flags.push(`--heap-growing-percent=${GROWTH_PERCENT}`);
  // Its maximum is fixed before any code runs, but its growth can be stopped, and allowed again once it has shrunk.
  if (!/semi[-_]space/.test(options)) flags.push(`--semi-space-growth-factor=${youngBytes < MAX_YOUNG_BYTES ? 2 : 1}`);
  return flags;
}

/** Keeps the heap near what is live. A command that is over at once pays nothing for it. */
export function boundHeap(): void {
  const options = [...process.execArgv, process.env.NODE_OPTIONS].join(' ');
  let applied = '';
  setInterval(() => {
    const v8 = process.getBuiltinModule('node:v8');
    const young = v8.getHeapSpaceStatistics().find(({ space_name }) => space_name === 'new_space');
    const flags = heapFlags(young?.space_size ?? 0, options).join(' ');
    if (flags !== applied) v8.setFlagsFromString((applied = flags));
  }, CHECK_EVERY_MS).unref();
}
