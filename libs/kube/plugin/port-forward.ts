import type { IncomingMessage } from 'node:http';
import { Duplex } from 'node:stream';
import { type ClientOptions, WebSocket } from 'ws';
import { PodtrailError } from '../../domain/errors.js';
import type { ClusterConnection } from '../watch/connection.js';
import { hasStatus, refusalOf } from '../watch/http.js';

/** Each message begins with its channel's number, and each channel's first two bytes repeat the port. */
const PROTOCOL = 'v4.channel.k8s.io';
const DATA = 0;
const PORT_BYTES = 2;
const MAX_MESSAGE_BYTES = 16 * 2 ** 20;
export const FORWARD_TIMEOUT_MS = 30_000;

export interface PodPort {
  namespace: string;
  pod: string;
  port: number;
}

/** The library's own `PortForward` has no back-pressure, and loses the status of a refusal. */
function streamOver(socket: WebSocket): Duplex {
  const unread = [PORT_BYTES, PORT_BYTES];
  const stream = new Duplex({
    read: () => socket.resume(),
    write: (chunk: Buffer, _encoding, done) => socket.send(Buffer.concat([Buffer.of(DATA), chunk]), done),
    destroy(error, done) {
      socket.terminate();
      done(error);
    },
  });
  socket.on('message', (message: Buffer) => {
    const channel = message[0] === DATA ? 0 : 1;
    const bytes = message.subarray(1 + unread[channel]!);
    unread[channel] = Math.max(0, unread[channel]! - Math.max(0, message.length - 1));
    if (bytes.length === 0) return;
    if (channel !== DATA) stream.destroy(new PodtrailError('UNAVAILABLE', bytes.toString()));
    else if (!stream.push(bytes)) socket.pause();
  });
  socket.on('error', (error) => stream.destroy(error)).on('close', () => stream.push(null));
  return stream;
}

async function attempt(connection: ClusterConnection, { namespace, pod, port }: PodPort): Promise<Duplex> {
  const path = `/api/v1/namespaces/${namespace}/pods/${pod}/portforward?ports=${port}`;
  const socket = new WebSocket(connection.server + path, PROTOCOL, {
    ...((await connection.requestOptions()) as ClientOptions),
    handshakeTimeout: FORWARD_TIMEOUT_MS,
    maxPayload: MAX_MESSAGE_BYTES,
    perMessageDeflate: false,
  });
  return new Promise((resolve, reject) => {
    socket.on('error', reject).once('open', () => resolve(streamOver(socket)));
    socket.once('unexpected-response', (_request, response: IncomingMessage) => {
      void refusalOf(response)
        .then(reject)
        .finally(() => socket.terminate());
    });
  });
}

/** An ordinary request renews credentials that the cluster refuses. */
export const renewCredentials = (connection: ClusterConnection): Promise<unknown> => connection.json('GET', '/api');

/** One connection to a Pod's port, through the API server. Nothing listens on this machine, so no other user can borrow it. */
export async function forwardPort(connection: ClusterConnection, to: PodPort): Promise<Duplex> {
  try {
    return await attempt(connection, to);
  } catch (error) {
    if (!hasStatus(error, 401)) throw error;
    await renewCredentials(connection);
    return attempt(connection, to);
  }
}
