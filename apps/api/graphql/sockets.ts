import type { Duplex } from 'node:stream';
import { MAX_IDLE_SOCKETS } from '../limits.js';

/**
 * A WebSocket is opened before its caller signs in, so a limit that turned new ones away would let anybody lock all
 * others out. The oldest idle one makes room instead. One with a subscription counts among the open streams.
 */
export class Sockets {
  /** In order of age. */
  private readonly idle = new Set<Duplex>();
  private readonly subscriptions = new WeakMap<Duplex, number>();

  admit(socket: Duplex): void {
    socket.once('close', () => this.idle.delete(socket));
    this.count(socket, 0);
  }

  /** Keeps the socket from being closed for room, until the signal aborts. */
  keep(socket: Duplex, signal: AbortSignal): void {
    this.count(socket, 1);
    signal.addEventListener('abort', () => this.count(socket, -1));
  }

  private count(socket: Duplex, change: number): void {
    const open = (this.subscriptions.get(socket) ?? 0) + change;
    this.subscriptions.set(socket, open);
    if (open > 0 || socket.destroyed) this.idle.delete(socket);
    else this.idle.add(socket);
    for (const oldest of this.idle) {
      if (this.idle.size <= MAX_IDLE_SOCKETS) break;
      this.idle.delete(oldest);
      oldest.destroy();
    }
  }
}
