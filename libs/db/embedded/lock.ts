import { hash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import type { Server } from 'node:http';
import net from 'node:net';
import path from 'node:path';
import { messageOf, PodtrailError } from '../../domain/errors.js';

// The lock on a data directory is a listening socket in it. The kernel closes that when its process dies, however it
// dies, and keeps it open while the process is merely frozen; a pid file or a heartbeat gets one of the two wrong.
// Each contender listens first and only then looks for others, so of two that start together at most one wins.

const SOCKET = /^lock-[0-9a-f]{8}\.sock$/;

/** Opens a connection to a process that was listening a moment ago. */
type Rival = () => net.Socket;

export type Claim = { won: true; release: () => void } | { won: false; rival: Rival | undefined };

/** A socket's path may have about 100 bytes. Both calls used here read it at once, so a relative one is safe. */
function atShortPath<T>(directory: string, name: string, use: (address: string) => T): T {
  const address = path.join(directory, name);
  if (Buffer.byteLength(address) < 100) return use(address);
  const before = process.cwd();
  process.chdir(directory);
  try {
    return use(name);
  } finally {
    process.chdir(before);
  }
}

/** Not `rmSync`: it stats the socket, and after that Node 20 stops resolving symbolic links when it loads modules. */
function unlink(file: string): void {
  try {
    fs.unlinkSync(file);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
  }
}

function stop(server: Server): void {
  server.close().closeAllConnections();
}

async function reach(rival: Rival): Promise<Rival | undefined> {
  try {
    const socket = rival();
    await once(socket, 'connect');
    socket.destroy();
    return rival;
  } catch (error) {
    if (/^(ECONNREFUSED|ENOENT|ECONNRESET)$/.test((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw error;
  }
}

async function findRival(directory: string, own?: string): Promise<Rival | undefined> {
  for (const name of fs.readdirSync(directory)) {
    if (name === own || !SOCKET.test(name)) continue;
    const rival = await reach(() => atShortPath(directory, name, (address) => net.connect(address)));
    if (rival) return rival;
  }
  return undefined;
}

/** Windows has no sockets in directories, but a pipe's name is exclusive by itself. */
const pipeOf = (directory: string): string =>
  `\\\\.\\pipe\\podtrail-${hash('sha256', fs.realpathSync.native(directory))}`;

/** Whether a process has the directory open. Asking changes nothing in it. */
export async function isHeld(directory: string): Promise<boolean> {
  const rival = process.platform === 'win32' ? reach(() => net.connect(pipeOf(directory))) : findRival(directory);
  return (await rival) !== undefined;
}

async function claimPipe(directory: string, server: Server): Promise<Claim> {
  const pipe = pipeOf(directory);
  try {
    await once(server.listen(pipe), 'listening');
    return { won: true, release: () => stop(server) };
  } catch {
    return { won: false, rival: await reach(() => net.connect(pipe)) };
  }
}

async function claimSocket(directory: string, server: Server): Promise<Claim> {
  const holder = await findRival(directory);
  if (holder) return { won: false, rival: holder };
  const own = `lock-${randomBytes(4).toString('hex')}.sock`;
  await once(
    atShortPath(directory, own, (address) => server.listen(address)),
    'listening',
  );
  const release = (): void => {
    unlink(path.join(directory, own));
    stop(server);
  };
  const rival = await findRival(directory, own);
  // An earlier winner may have swept this socket away just before it listened.
  if (rival || !fs.existsSync(path.join(directory, own))) {
    release();
    return { won: false, rival };
  }
  fs.chmodSync(path.join(directory, own), 0o600);
  // Whoever is connected counts as the owner, so nobody stays from before the mode was set.
  server.closeAllConnections();
  for (const name of fs.readdirSync(directory)) {
    if (name !== own && SOCKET.test(name)) unlink(path.join(directory, name));
  }
  return { won: true, release };
}

/** Tries once. `server` listens from before the outcome is known. */
export async function claim(directory: string, server: Server): Promise<Claim> {
  try {
    return await (process.platform === 'win32' ? claimPipe : claimSocket)(directory, server.unref());
  } catch (error) {
    server.close();
    throw new PodtrailError(
      'FAILED',
      `Cannot lock ${directory}: ${messageOf(error)}. --data must be a directory of your own on a local disk.`,
    );
  }
}
