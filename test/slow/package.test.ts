import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { isolatedEnv } from '../support/cli.js';
import { expectedPods, fixture, WATCH_FILES } from '../support/recordings.js';
import { eventually } from '../support/wait.js';
import { type ControlPlane, startControlPlane } from '../stack/services/control-plane.js';
import { run } from '../stack/services/install.js';
import { freePort, LOOPBACK, scratchDirectory, type Service, startService } from '../stack/services/process.js';
import { installKubectl, installNode24 } from '../stack/services/tools.js';

const ROOT = path.resolve(import.meta.dirname, '../..');
const INSTALL_LIMIT_MS = 20 * 60_000;
const exec = promisify(execFile);
const readJson = (file: string) => JSON.parse(readFileSync(file, 'utf8'));

const scratch = scratchDirectory('package');
const at = (...names: string[]) => path.join(scratch.path, ...names);

/** `project` is a folder from which `podtrail` resolves. */
const WAYS = {
  'npm pack': { bin: at('global/bin'), project: at('global/lib') },
  'a git URL': { bin: at('project/node_modules/.bin'), project: at('project') },
};

const CONSUMER = `
import { createClient } from 'podtrail/client';

const client = createClient({ server: process.argv[2] });
const { items } = await client.pods({ cluster: 'live' });
// @ts-expect-error Were the types missing, anything would pass.
items[0]?.noSuchField;
console.log(JSON.stringify(items.map((pod) => pod.uid)));
`;

/** Without what an enclosing `npm run` exports, which would point this npm at the checkout and its node_modules. */
function npm(cwd: string, ...args: string[]): Promise<void> {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(NODE_ENV|npm_(package|lifecycle)_.*|npm_config_(local_|global_)?prefix)$/.test(name),
  );
  const env = { ...Object.fromEntries(inherited), npm_config_prefer_offline: 'true', npm_config_audit: 'false' };
  return run('npm', args, { cwd, env });
}

/** A repository that holds the working tree as it is, committed or not. */
async function copyWorkingTree(folder: string): Promise<void> {
  const listing = await exec('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], { cwd: ROOT });
  for (const file of listing.stdout.split('\0')) {
    if (file && existsSync(path.join(ROOT, file))) cpSync(path.join(ROOT, file), path.join(folder, file));
  }
  // For the install that npm makes in its clone before it runs `prepare`, which no flag of ours reaches.
  writeFileSync(path.join(folder, '.npmrc'), 'ignore-scripts=true\n', { flag: 'a' });
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@podtrail.invalid'];
  for (const args of [['init'], ['add', '.'], [...author, 'commit', '-m', 'The working tree']])
    await run('git', args, { cwd: folder, env: isolatedEnv() });
}

async function installFromTarball(source: string): Promise<void> {
  mkdirSync(at('packed'));
  await npm(source, 'pack', '--ignore-scripts=false', '--pack-destination', at('packed'));
  const tarball = at('packed', readdirSync(at('packed'))[0]!);
  await npm(scratch.path, 'install', '--global', '--prefix', at('global'), '--ignore-scripts', tarball);
}

async function installFromGit(source: string): Promise<void> {
  // --ignore-scripts would stop podtrail's own `prepare` too, so each dependency's script is denied by name.
  const denied = Object.entries<any>(readJson(path.join(ROOT, 'package-lock.json')).packages)
    .filter(([place, { hasInstallScript }]) => place && hasInstallScript)
    .map(([place]) => [place.split('node_modules/').at(-1), false]);
  mkdirSync(at('project'));
  writeFileSync(at('project/package.json'), JSON.stringify({ allowScripts: Object.fromEntries(denied) }));
  await npm(at('project'), 'install', `git+${pathToFileURL(source)}`);
}

let plane: ControlPlane;

beforeAll(async () => {
  await copyWorkingTree(at('source'));
  await Promise.all([installFromTarball(at('source')), installFromGit(at('source'))]);
  plane = await startControlPlane({ cluster: 'live' });
  await plane.kube.createNode('node-a');
}, INSTALL_LIMIT_MS);

afterAll(async () => {
  await plane?.stop();
  await scratch.remove();
});

it('npm start serves the demo where there is no kubeconfig, and SIGTERM to npm leaves nothing behind', async () => {
  const temporary = at('temporary');
  mkdirSync(temporary);
  const stores = () => readdirSync(temporary).filter((name) => name.startsWith('podtrail-demo-'));
  const port = String(await freePort());
  const info = async (): Promise<any> => (await fetch(`http://${LOOPBACK}:${port}/api/v1/info`)).json();
  const npmStart = await startService('npm', ['start', '--no-update-notifier', '--', '--port', port], {
    directory: at('source'),
    env: isolatedEnv({ TMPDIR: temporary }),
    isReady: async () => (await info()).demo,
  });
  expect(stores()).toHaveLength(1);
  await npmStart.stop('SIGTERM');
  await eventually(() => expect(stores()).toEqual([]));
  await expect(info()).rejects.toThrow('fetch failed');
});

describe.each(Object.entries(WAYS))('installed from %s', (_way, { bin, project }) => {
  beforeAll(() => writeFileSync(path.join(project, 'consumer.mts'), CONSUMER));

  it('holds the licence and the chart, and neither tests nor tools for building', () => {
    const home = path.join(project, 'node_modules/podtrail');
    const has = (name: string) => existsSync(path.join(home, name));
    expect(['LICENSE', 'deploy/helm/podtrail/Chart.yaml'].filter((name) => !has(name))).toEqual([]);
    expect(['test', 'apps', 'node_modules/vite', '../vite'].filter(has)).toEqual([]);
  });

  it.each(['openapi.json', 'kafka-message.schema.json'])('exports podtrail/%s', (name) => {
    const shipped = createRequire(path.join(project, 'consumer.mjs')).resolve(`podtrail/${name}`);
    expect(readFileSync(shipped, 'utf8')).toBe(readFileSync(path.join(ROOT, 'apps/api/schema', name), 'utf8'));
  });

  it('gives podtrail/client its types', async () => {
    const typeRoots = path.join(ROOT, 'node_modules/@types');
    const flags = ['--strict', '--skipLibCheck', '--module', 'nodenext', '--types', 'node', '--typeRoots', typeRoots];
    const tsc = path.join(ROOT, 'node_modules/typescript/bin/tsc');
    await run(process.execPath, [tsc, ...flags, 'consumer.mts'], { cwd: project });
    expect(existsSync(path.join(project, 'consumer.mjs'))).toBe(true);
  });

  describe.each([
    [`Node ${process.versions.node}`, async () => process.execPath],
    ["conda-forge's Node 24", installNode24],
  ])('on %s', (_node, findNode) => {
    const known = expectedPods().find((pod) => pod.outcome === 'Bound')!;
    let env: NodeJS.ProcessEnv;
    let server: Service;
    let url: string;
    let directory: string;
    const get = async (route: string): Promise<any> => (await fetch(`${url}/api/v1${route}`)).json();

    beforeAll(async () => {
      directory = scratchDirectory('installed').path;
      // These two folders alone, so that the command's `env node` can find no other Node.
      env = isolatedEnv({ PATH: [bin, path.dirname(await findNode())].join(path.delimiter) });
      const files = WATCH_FILES.map(fixture);
      await run('podtrail', ['import', '--data', 'data', '--cluster', 'saved', ...files], { cwd: directory, env });
      const port = String(await freePort());
      url = `http://${LOOPBACK}:${port}`;
      const args = ['serve', '--data', 'data', '--kubeconfig', plane.kubeconfig, '--port', port];
      const isReady = async () => (await fetch(`${url}/readyz`)).ok;
      server = await startService('podtrail', args, { directory, env, isReady });
    });
    afterAll(() => server?.stop('SIGTERM'));

    it('answers from the recording that it imported', async () => {
      expect((await get(`/pods/${known.uid}/timeline?cluster=saved`)).pod).toMatchObject({ outcome: 'Bound' });
    });

    it('serves the page and its scripts', async () => {
      const page = await (await fetch(url)).text();
      const script = /<script[^>]+src="([^"]+)"/.exec(page)?.[1];
      expect(script, page).toBeDefined();
      const answer = await fetch(new URL(script!, url));
      expect([answer.status, answer.headers.get('content-type')]).toEqual([200, expect.stringContaining('javascript')]);
    });

    it('watches a cluster, and tells podtrail/client about it', async () => {
      const { uid } = (await plane.kube.createPod('default', `pod-${server.pid}`)).metadata;
      await eventually(async () => expect((await get(`/pods/${uid}/timeline?cluster=live`)).pod.node).toBe('node-a'));
      const { stdout } = await exec('node', ['consumer.mjs', url], { cwd: project, env });
      expect(JSON.parse(stdout)).toContain(uid);
    });

    it('runs as a kubectl plugin', async () => {
      const args = ['podtrail', 'key', 'show', '--server', url];
      const { stdout, stderr } = await exec(await installKubectl(), args, { cwd: directory, env });
      expect([stdout.trim(), stderr]).toEqual([(await get('/ledger')).key, '']);
    });
  });
});
