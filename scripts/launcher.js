import { chmodSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { build } from 'esbuild';
import { ROOT } from './setup.js';

const CLI = path.join(ROOT, 'dist/apps/cli');
const SHARED = [path.join(ROOT, 'dist/libs/domain/errors.js'), path.join(CLI, 'zone.js')];

/** Handlers stay as they are, loaded when they run. So do the error class and the zone, which they share. */
const onlyTheFront = {
  name: 'only-the-front',
  setup({ onResolve }) {
    onResolve({ filter: /^\./ }, ({ path: name, kind, resolveDir }) => {
      if (kind !== 'dynamic-import' && !SHARED.includes(path.join(resolveDir, name))) return undefined;
      return { external: true, path: `./${path.relative(CLI, path.join(resolveDir, name)).replaceAll(path.sep, '/')}` };
    });
  },
};

/** Joins the thirty small modules that define the commands into one file: loading them apart was a third of the start. */
export async function buildLauncher() {
  const outfile = path.join(CLI, 'podtrail.js');
  const entryPoints = [path.join(CLI, 'main.js')];
  await build({
    entryPoints,
    outfile,
    bundle: true,
    format: 'esm',
    platform: 'node',
    packages: 'external',
    plugins: [onlyTheFront],
    logLevel: 'warning',
  });
  chmodSync(outfile, 0o755);
  // It tells by its file's name what it is run as, and some package managers link a command through a script of theirs.
  for (const name of ['kubectl-podtrail', 'kubectl_complete-podtrail'])
    writeFileSync(path.join(CLI, `${name}.js`), "#!/usr/bin/env node\nimport './podtrail.js';\n", { mode: 0o755 });
}
