import { execFileSync } from 'node:child_process';
import { chownSync, existsSync, readdirSync, renameSync, rmSync } from 'node:fs';
import path from 'node:path';
import { installDebianPackage } from './debian.js';
import { condaTool, run } from './install.js';
import { childrenOf, freePort, LOOPBACK, scratchDirectory, startService, type Service } from './process.js';

const DEBIAN_HOME = '/usr/lib/postgresql';
const isRoot = process.getuid?.() === 0;

function debianPrograms(): string | undefined {
  const versions = existsSync(DEBIAN_HOME) ? readdirSync(DEBIAN_HOME) : [];
  return versions
    .sort((a, b) => Number(b) - Number(a))
    .map((version) => path.join(DEBIAN_HOME, version, 'bin'))
    .find((folder) => existsSync(path.join(folder, 'initdb')));
}

/** The folder of PostgreSQL's programs: Debian's if it has them or can be given them, else conda-forge's. */
export async function installPostgres(): Promise<string> {
  if (isRoot && existsSync('/usr/bin/apt-get')) await installDebianPackage('postgresql', () => !!debianPrograms());
  return debianPrograms() ?? path.dirname(await condaTool('postgresql', 'initdb'));
}

export interface Postgres {
  /** Of the superuser and the database `postgres`. */
  url: string;
  /** The postmaster's. */
  readonly pid: number;
  /** `kill -9` of all its processes. */
  kill(): Promise<void>;
  /** Starts it again after `kill`, with the same data and port. */
  start(): Promise<void>;
  /** Takes a base backup. The function that it gives fails over to it: to a replica that has lagged ever since. */
  replicate(): Promise<() => Promise<void>>;
  /** Ends it and removes its data. */
  stop(): Promise<void>;
}

/** PostgreSQL refuses to run as root. */
export function unprivilegedUser(): { uid: number; gid: number } | undefined {
  const idOf = (flag: string) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  return isRoot ? { uid: idOf('-u'), gid: idOf('-g') } : undefined;
}

/** `settings` are server parameters. Without `durable` it never syncs, which suits tests that crash nothing. */
export async function startPostgres({
  durable = true,
  settings = {},
}: { durable?: boolean; settings?: Record<string, string | number> } = {}): Promise<Postgres> {
  const programs = await installPostgres();
  const scratch = scratchDirectory('postgres');
  const user = unprivilegedUser();
  if (user) chownSync(scratch.path, user.uid, user.gid);
  const port = await freePort();
  const initArgs = ['-D', 'data', '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--locale=C', '--no-sync'];
  await run(path.join(programs, 'initdb'), initArgs, { ...user, cwd: scratch.path });

  const parameters = Object.entries({
    listen_addresses: LOOPBACK,
    port,
    unix_socket_directories: '',
    fsync: durable ? 'on' : 'off',
    ...settings,
  }).flatMap(([name, value]) => ['-c', `${name}=${value}`]);
  const launch = (): Promise<Service> =>
    startService(path.join(programs, 'postgres'), ['-D', 'data', ...parameters], {
      ...user,
      directory: scratch.path,
      isReady: () => run(path.join(programs, 'pg_isready'), ['-h', LOOPBACK, '-p', String(port)]).then(() => true),
    });

  let service = await launch();
  const postgres: Postgres = {
    url: `postgres://postgres@${LOOPBACK}:${port}/postgres`,
    get pid() {
      return service.pid;
    },
    async kill() {
      // Frozen, the postmaster can neither start new children nor reap the listed ones, whose pids so stay theirs.
      process.kill(service.pid, 'SIGSTOP');
      for (const child of childrenOf(service.pid)) process.kill(child, 'SIGKILL');
      await service.stop();
    },
    async start() {
      service = await launch();
    },
    async replicate() {
      const backup = ['-h', LOOPBACK, '-p', String(port), '-U', 'postgres', '-D', 'replica', '-c', 'fast', '--no-sync'];
      await run(path.join(programs, 'pg_basebackup'), backup, { ...user, cwd: scratch.path });
      return async () => {
        await postgres.kill();
        rmSync(path.join(scratch.path, 'data'), { recursive: true });
        renameSync(path.join(scratch.path, 'replica'), path.join(scratch.path, 'data'));
        await postgres.start();
      };
    },
    async stop() {
      await service.stop('SIGQUIT');
      await scratch.remove();
    },
  };
  return postgres;
}
