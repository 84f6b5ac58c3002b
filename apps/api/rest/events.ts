import type { FastifyReply } from 'fastify';
import type { FeedPage } from '../../../libs/domain/feed.js';
import { problemOf } from '../http/problem.js';
import { FEED_HEARTBEAT_MS } from '../limits.js';

export async function* serverSentEvents(pages: AsyncIterable<FeedPage>, reply: FastifyReply): AsyncGenerator<string> {
  let sentAt = -Infinity;
  try {
    for await (const { items, nextCursor } of pages) {
      if (items.length === 0 && performance.now() - sentAt < FEED_HEARTBEAT_MS) continue;
      sentAt = performance.now();
      const events = items.map((item) => `id: ${item.cursor}\ndata: ${JSON.stringify(item)}\n\n`);
      // An id alone is no event. It keeps the connection alive, and gives `latest` a place to resume from.
      yield events.length > 0 ? events.join('') : `id: ${nextCursor}\n\n`;
    }
  } catch (error) {
    yield `event: problem\ndata: ${JSON.stringify(problemOf(error, reply.log))}\n\n`;
  }
}
