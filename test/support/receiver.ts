import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export interface Received {
  path: string;
  headers: Record<string, string>;
  body: string;
  json: any;
  status: number;
}

/** A status with its headers, or `hang` for no answer at all. */
export type Answer = number | [number, Record<string, string>] | 'hang';

/** A target for alerts, on loopback. */
export async function startReceiver(port = 0) {
  const receiver = { requests: [] as Received[], answer: (_request: Received): Answer => 200 };
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const headers = request.headers as Record<string, string>;
    const received = { path: request.url!, headers, body, json: JSON.parse(body), status: 0 };
    receiver.requests.push(received);
    const answer = receiver.answer(received);
    if (answer === 'hang') return;
    const [status, more] = typeof answer === 'number' ? [answer, {}] : answer;
    // As many servers do, it repeats the path in an error.
    response.writeHead((received.status = status), more).end(request.url);
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return Object.assign(receiver, {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  });
}

export type Receiver = Awaited<ReturnType<typeof startReceiver>>;
