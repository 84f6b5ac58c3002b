import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { type AddressInfo, connect } from 'node:net';
import path from 'node:path';
import { WebSocketServer } from 'ws';
import type { ControlPlane } from './control-plane.js';
import { LOOPBACK } from './process.js';

/** The API server needs this to call a kubelet by its address. */
export const KUBELET_BY_ADDRESS = '--kubelet-preferred-address-types=InternalIP';

export interface ForwardingKubelet {
  /** By `NAMESPACE/POD:PORT`, the port on loopback that stands for it. Any other refuses the connection. */
  ports: Map<string, number>;
  /** Every `NAMESPACE/POD:PORT` that the API server asked for. */
  asked: string[];
  /** Breaks the forwards that are open. */
  hangUp(): void;
  stop(): void;
}

/**
 * Joins a tainted node whose kubelet serves port-forwards and nothing else. It frames them as a container runtime does,
 * in `portforward/websocket.go` of Kubernetes' streaming library.
 */
export async function startForwardingKubelet(plane: ControlPlane, node: string): Promise<ForwardingKubelet> {
  const server = createServer({ cert: plane.ca, key: readFileSync(path.join(plane.directory, 'apiserver.key')) });
  const sockets = new WebSocketServer({ server, handleProtocols: () => 'v4.channel.k8s.io' });
  const [ports, asked] = [new Map<string, number>(), [] as string[]];
  sockets.on('connection', (socket, request) => {
    const { pathname, searchParams } = new URL(request.url!, 'https://kubelet');
    const port = Number(searchParams.get('port'));
    const target = `${pathname.replace('/portForward/', '')}:${port}`;
    asked.push(target);
    const send = (channel: number, bytes: Buffer) => socket.send(Buffer.concat([Buffer.of(channel), bytes]));
    const fail = () => {
      send(1, Buffer.from(`error forwarding port ${port}: connection refused`));
      socket.close();
    };
    for (const channel of [0, 1]) send(channel, Buffer.of(port % 256, port >> 8));
    socket.on('error', () => undefined);
    const local = ports.get(target);
    if (local === undefined) return fail();
    const pod = connect(local, LOOPBACK);
    pod.on('data', (bytes) => send(0, bytes)).on('error', fail);
    pod.on('end', () => socket.close());
    socket.on('message', (message: Buffer) => pod.write(message.subarray(1))).on('close', () => pod.destroy());
  });
  await once(server.listen(0, LOOPBACK), 'listening');
  await plane.kube.createNode(node, { spec: { taints: [{ key: 'system', effect: 'NoSchedule' }] } });
  await plane.kube.reportNode(node, {
    addresses: [{ type: 'InternalIP', address: LOOPBACK }],
    daemonEndpoints: { kubeletEndpoint: { Port: (server.address() as AddressInfo).port } },
  });
  const hangUp = (): void => sockets.clients.forEach((socket) => socket.terminate());
  const stop = (): void => {
    hangUp();
    server.close();
  };
  return { ports, asked, hangUp, stop };
}
