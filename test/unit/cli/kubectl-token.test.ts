import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { expect, it, onTestFinished } from 'vitest';
import { WebSocketServer } from 'ws';
import { installedApi } from '../../../apps/cli/kubectl/installed.js';
import type { ClusterConnection } from '../../../libs/kube/watch/connection.js';

/** A forwarded port to a podtrail that takes only the token `new`, which the context has once it has asked the cluster. */
async function asking(token?: string): Promise<{ answer: unknown; heard: string[] }> {
  const heard: string[] = [];
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 }).on('connection', (socket) => {
    socket.send(Buffer.of(0, 0, 0));
    socket.on('message', (request: Buffer) => {
      heard.push(/Bearer (\w+)/.exec(request.toString())![1]!);
      const status = heard.at(-1) === 'new' ? 200 : 401;
      socket.send(
        Buffer.from(`\0HTTP/1.1 ${status} -\r\ncontent-type: application/json\r\ncontent-length: 2\r\n\r\n{}`),
      );
    });
  });
  await once(server, 'listening');
  let current = 'expired';
  const connection = {
    server: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requestOptions: async () => ({ headers: { Authorization: `Bearer ${current}` } }),
    json: async () => (current = 'new'),
  } as unknown as ClusterConnection;
  const api = { pod: 'podtrail-0', port: 7480, auth: 'kubernetes', tls: false, ca: '' };
  const backend = installedApi(connection, { namespace: 'a', name: 'podtrail', cluster: 'prod', api }, { token });
  onTestFinished(async () => {
    await backend.close!();
    server.close();
  });
  return { answer: await backend.pods({}).catch((error: unknown) => error), heard };
}

it("renews the context's token when podtrail refuses it", async () => {
  expect(await asking()).toEqual({ answer: {}, heard: ['expired', 'new'] });
});

it("never sends the context's token in place of one that was given", async () => {
  expect(await asking('given')).toMatchObject({ answer: { status: 401 }, heard: ['given'] });
});
