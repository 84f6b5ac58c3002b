import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { scratchDirectory, startService, type Service } from '../stack/services/process.js';
import { QUICK_START } from './quick-start.js';
import { eventually } from './wait.js';

export const CLI = path.resolve(import.meta.dirname, '../../dist/apps/cli/podtrail.js');

let home: string | undefined;

/** An environment in which podtrail can find no kubeconfig and no store of the person who runs the tests. */
export function isolatedEnv(more: NodeJS.ProcessEnv = {}): NodeJS.ProcessEnv {
  home ??= scratchDirectory('home').path;
  return { PATH: process.env.PATH, HOME: home, ...more };
}

export interface RunOptions {
  input?: string | Buffer;
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  /** Another build's command. */
  cli?: string;
}

/** Runs the built command to its end. */
export async function runCli(args: readonly string[], { input, env, cwd, cli = CLI }: RunOptions = {}) {
  const child = spawn(process.execPath, [...QUICK_START, cli, ...args], { env: isolatedEnv(env), cwd });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const)
    child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  // A command that refuses its input stops reading it.
  child.stdin.on('error', () => undefined).end(input);
  const [code] = await once(child, 'close');
  return { code: code as number | null, ...output };
}

export interface TestServer extends Service {
  url: string;
  /** The JSON of a route under /api/v1. Any status but 200 throws. */
  get(route: string, init?: RequestInit): Promise<any>;
  /** SIGTERM unless another signal is given. */
  stop(signal?: NodeJS.Signals): Promise<void>;
}

/** Runs `podtrail serve` on a free port until it is ready, or with `ready: false` until it listens. */
export async function startServer(
  args: readonly string[],
  { env, cli = CLI, ready = true, command = 'serve' }: RunOptions & { ready?: boolean; command?: string } = {},
): Promise<TestServer> {
  const scratch = scratchDirectory('server');
  const port = args.includes('--port') ? [] : ['--port', '0'];
  const service = await startService(process.execPath, [...QUICK_START, cli, command, ...args, ...port], {
    directory: scratch.path,
    env: isolatedEnv(env),
    isReady: () => true,
  });
  const ended = new AbortController();
  const url = await eventually(
    async () => {
      if (/^podtrail: |^Node\.js v|^error: /m.test(service.log()))
        ended.abort(new Error(`podtrail did not start:\n${service.log()}`));
      const address = /Listening on (\S+)/.exec(service.log())?.[1];
      if (!address || !ready) return address ?? null;
      const response = await fetch(`${address}/readyz`);
      const detail = await response.text();
      if (!response.ok) throw new Error(detail);
      return address;
    },
    { what: 'podtrail to start', signal: ended.signal },
  ).catch(async (error: unknown) => {
    await service.stop();
    throw error;
  });
  return {
    ...service,
    url,
    stop: (signal = 'SIGTERM') => service.stop(signal),
    async get(route, init) {
      const response = await fetch(`${url}/api/v1${route}`, init);
      if (response.status !== 200) throw new Error(`${route} answered ${response.status}: ${await response.text()}`);
      return response.json();
    },
  };
}
