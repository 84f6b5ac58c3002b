import type { FeedItem } from '../domain/feed.js';
import type { Problem } from './responses.js';
import { readEvents } from './events.js';
import type { FeedQuery } from './routes.js';
import { type CallOptions, ProblemError, type Transport } from './transport.js';

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 10_000;
/** The server sends something every 15 s, so a connection this silent is dead. */
const SILENCE_MS = 60_000;

export interface FollowOptions extends CallOptions {
  /** Called each time the feed is connected. */
  onOpen?: () => void;
  /** Called before each wait for another try. */
  onRetry?: (error: unknown) => void;
}

function pause(ms: number, signal: AbortSignal | undefined): Promise<void> {
  if (signal?.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const done = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', done);
      resolve();
    };
    const timer = setTimeout(done, ms);
    signal?.addEventListener('abort', done);
  });
}

export async function* follow(
  transport: Transport,
  query: FeedQuery,
  options: FollowOptions,
): AsyncGenerator<FeedItem> {
  const { signal, onOpen, onRetry } = options;
  let { cursor } = query;
  let wait = FIRST_RETRY_MS;
  while (!signal?.aborted) {
    const attempt = new AbortController();
    const stop = (): void => attempt.abort();
    let silence = setTimeout(stop, SILENCE_MS);
    let opened = false;
    signal?.addEventListener('abort', stop);
    try {
      const init = { headers: { accept: 'text/event-stream' }, signal: attempt.signal };
      const { body } = await transport.send(transport.url('/feed', { ...query, cursor }), init);
      opened = true;
      onOpen?.();
      for await (const { id, event, data } of body ? readEvents(body) : []) {
        clearTimeout(silence);
        if (event === 'problem') throw new ProblemError(JSON.parse(data ?? '{}') as Problem);
        if (data) yield JSON.parse(data) as FeedItem;
        cursor = id ?? cursor;
        wait = FIRST_RETRY_MS;
        silence = setTimeout(stop, SILENCE_MS);
      }
      throw new Error('The server ended the feed.');
    } catch (error) {
      if (signal?.aborted) return;
      // A token that ran out in the middle of a stream may have a successor.
      if (!opened && error instanceof ProblemError && error.status < 500 && error.status !== 429) throw error;
      onRetry?.(error);
    } finally {
      clearTimeout(silence);
      signal?.removeEventListener('abort', stop);
    }
    await pause(wait * (0.5 + Math.random()), signal);
    wait = Math.min(wait * 2, LONGEST_RETRY_MS);
  }
}
