// `npm run bench [-- NAME...]`. It needs Linux, for /proc, and an otherwise idle machine.
import { cpus } from 'node:os';
import { explain } from './explain.js';
import { embedded, ingest } from './ingest.js';
import { firstList, live } from './live.js';
import { queries, startup } from './queries.js';
import { type Rig, startRig } from './rig.js';
import { routes } from './routes.js';
import { scale } from './scale.js';

const BENCHMARKS: Record<string, (rig: Rig) => Promise<void>> = {
  startup,
  ingest,
  embedded,
  live,
  list: firstList,
  scale,
  queries,
  routes,
  explain,
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);
const unknown = names.find((name) => !Object.hasOwn(BENCHMARKS, name));
if (unknown) {
  console.error(`There is no benchmark "${unknown}". Choose among ${Object.keys(BENCHMARKS).join(', ')}.`);
  process.exit(2);
}

console.log(`${cpus().length} cores (${cpus()[0]?.model}), Node ${process.version}\n`);
console.log('| what | measured | baseline |\n| --- | --- | --- |');
const rig = await startRig();
try {
  for (const name of names) await BENCHMARKS[name]!(rig);
} finally {
  await rig.stop();
}
