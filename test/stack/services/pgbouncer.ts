import { chmodSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { installDebianPackage } from './debian.js';
import { unprivilegedUser } from './postgres.js';
import { freePort, LOOPBACK, scratchDirectory, startService } from './process.js';

const PROGRAM = '/usr/sbin/pgbouncer';

/** In front of every database of a server, with its defaults: it takes no start-up options. */
export async function startPgBouncer(serverUrl: string, mode: 'session' | 'transaction' | 'statement') {
  await installDebianPackage('pgbouncer', () => existsSync(PROGRAM));
  const scratch = scratchDirectory('pgbouncer');
  chmodSync(scratch.path, 0o755);
  const [server, port] = [new URL(serverUrl), await freePort()];
  const lines = [
    '[databases]',
    `* = host=${server.hostname} port=${server.port} user=${server.username}`,
    '[pgbouncer]',
    `listen_addr = ${LOOPBACK}`,
    `listen_port = ${port}`,
    'unix_socket_dir =',
    'auth_type = any',
    `pool_mode = ${mode}`,
    // Else a client would mostly get its last session again, and state that it left there would seem to hold.
    'server_round_robin = 1',
  ];
  writeFileSync(path.join(scratch.path, 'pgbouncer.ini'), lines.join('\n'));
  const service = await startService(PROGRAM, ['pgbouncer.ini'], {
    ...unprivilegedUser(),
    directory: scratch.path,
    isReady: () => readFileSync(path.join(scratch.path, 'pgbouncer.log'), 'utf8').includes('process up'),
  });
  return {
    /** The same database, through it. */
    through: (url: string): string => Object.assign(new URL(url), { port }).href,
    stop: () => service.stop().finally(() => scratch.remove()),
  };
}
