import { type BeforeApplicationShutdown, HttpException, Inject, Injectable } from '@nestjs/common';
import type { FeedPage } from '../../libs/domain/feed.js';
import { PodtrailError } from '../../libs/domain/errors.js';
import { pause } from '../../libs/kube/watch/pace.js';
import { feedQuery } from '../../libs/queries/feed.js';
import type { Visit } from './access/caller.js';
import { QueryService } from './query.service.js';
import { BUSY_FEED_POLL_MS, FEED_POLL_MS, MAX_OPEN_STREAMS, MAX_STREAMS_PER_USER, SLOW_READER_MS } from './limits.js';
import type { Values } from './parse.js';

/** A reader's place among the open streams. It is freed when `signal` aborts. */
export interface Stream {
  signal: AbortSignal;
  close(): void;
  /** Pages are read only as the reader takes them, so nothing piles up. One that stops taking them is dropped. */
  pace<T>(source: AsyncIterable<T>): AsyncGenerator<T>;
}

@Injectable()
export class Streams implements BeforeApplicationShutdown {
  private readonly users = new Map<AbortController, string | null>();
  private stopping = false;

  constructor(@Inject(QueryService) private readonly queryService: QueryService) {}

  /** `drop` cuts the reader's connection. */
  open({ caller: { user } }: Visit, drop: () => void): Stream {
    if (this.stopping) throw new PodtrailError('UNAVAILABLE', 'The server is stopping. Try again.');
    const own = user === null ? 0 : [...this.users.values()].filter((other) => other === user).length;
    if (this.users.size >= MAX_OPEN_STREAMS || own >= MAX_STREAMS_PER_USER)
      throw new HttpException('Too many feeds and exports are open. Close some, or try again later.', 429);

    const controller = new AbortController();
    this.users.set(controller, user);
    const close = (): void => {
      this.users.delete(controller);
      controller.abort();
    };
    async function* pace<T>(source: AsyncIterable<T>): AsyncGenerator<T> {
      let patience: NodeJS.Timeout | undefined;
      try {
        for await (const item of source) {
          patience = setTimeout(drop, SLOW_READER_MS).unref();
          yield item;
          clearTimeout(patience);
        }
      } finally {
        clearTimeout(patience);
        close();
      }
    }
    return { signal: controller.signal, close, pace };
  }

  /** Gives `first`, then every later page of the feed, empty ones included, until `signal` aborts. */
  async *follow(first: Values, visit: Visit, params: Values, signal: AbortSignal): AsyncGenerator<FeedPage> {
    let response = first;
    for (;;) {
      const page = response as unknown as FeedPage;
      yield page;
      if (!page.more) await pause(page.items.length > 0 ? BUSY_FEED_POLL_MS : FEED_POLL_MS, signal);
      if (signal.aborted) return;
      response = await this.queryService.askAgain(feedQuery, visit, { ...params, cursor: page.nextCursor });
    }
  }

  beforeApplicationShutdown(): void {
    this.stopping = true;
    for (const controller of this.users.keys()) controller.abort();
  }
}
