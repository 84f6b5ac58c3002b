import path from 'node:path';
import { condaTool, installEnvironment, run } from './install.js';

// The programs that check the chart, the Compose file, the package and the API's schema.

export const installHelm = (): Promise<string> => condaTool('kubernetes-helm=4', 'helm');
export const installCompose = (): Promise<string> => condaTool('docker-compose=5', 'docker-compose');
export const installPrometheus = (): Promise<string> => condaTool('prometheus', 'prometheus');
export const installKubectl = (): Promise<string> => condaTool('kubernetes-client=1.34.3', 'kubectl');
export const installNode24 = (): Promise<string> => condaTool('nodejs=24', 'node');

/** Gives the folder of its programs, with the Python that can import it. */
async function fromPyPi(name: string, version: string): Promise<string> {
  const venv = await installEnvironment(`${name}-${version}`, async (folder) => {
    await run('python3', ['-m', 'venv', folder]);
    await run(path.join(folder, 'bin/pip'), ['install', '--quiet', `${name}==${version}`]);
  });
  return path.join(venv, 'bin');
}

export const installSchemathesis = async (): Promise<string> =>
  path.join(await fromPyPi('schemathesis', '4.32.5'), 'schemathesis');
export const installPythonGenerator = (): Promise<string> => fromPyPi('openapi-python-client', '0.29.1');

export async function installTools(): Promise<void> {
  for (const install of [
    installHelm,
    installCompose,
    installPrometheus,
    installKubectl,
    installNode24,
    installSchemathesis,
    installPythonGenerator,
  ])
    await install();
}
