import { mkdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { ROOT } from '../deployment.js';
import { installEnvironment, run } from './install.js';

/** Builds a commit of this repository, which must have its history, and gives the path of its command. */
export async function installRelease(commit: string): Promise<string> {
  const checkout = await installEnvironment(`podtrail-${commit}`, async (cwd) => {
    mkdirSync(cwd);
    await run('git', ['archive', '--output', path.join(cwd, 'source.tar'), commit], { cwd: ROOT });
    await run('tar', ['-xf', 'source.tar'], { cwd });
    await run('npm', ['ci', '--ignore-scripts', '--include=dev', '--no-audit'], { cwd });
    await run(process.execPath, ['scripts/build.js'], { cwd });
  });
  return path.join(checkout, JSON.parse(readFileSync(path.join(checkout, 'package.json'), 'utf8')).bin.podtrail);
}
