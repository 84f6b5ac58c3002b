import path from 'node:path';
import { condaTool, installEnvironment, run } from './install.js';

// The programs that check the chart, the Compose file, the package and the API's schema.

export const installHelm = (): Promise<string> => condaTool('kubernetes-helm=4', 'helm');
export const installCompose = (): Promise<string> => condaTool('docker-compose=5', 'docker-compose');
export const installPrometheus = (): Promise<string> => condaTool('prometheus', 'prometheus');
export const installKubectl = (): Promise<string> => condaTool('kubernetes-client=1.34.3', 'kubectl');
export const installNode24 = (): Promise<string> => condaTool('nodejs=24', 'node');

const SCHEMATHESIS_VERSION = '4.32.5';

export async function installSchemathesis(): Promise<string> {
  const venv = await installEnvironment(`schemathesis-${SCHEMATHESIS_VERSION}`, async (folder) => {
    await run('python3', ['-m', 'venv', folder]);
    await run(path.join(folder, 'bin/pip'), ['install', '--quiet', `schemathesis==${SCHEMATHESIS_VERSION}`]);
  });
  return path.join(venv, 'bin/schemathesis');
}

export async function installTools(): Promise<void> {
  for (const install of [
    installHelm,
    installCompose,
    installPrometheus,
    installKubectl,
    installNode24,
    installSchemathesis,
  ])
    await install();
}
