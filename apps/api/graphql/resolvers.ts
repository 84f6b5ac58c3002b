import { Inject, type Type } from '@nestjs/common';
import { Args, Context as Operation, Query, Resolver, Subscription } from '@nestjs/graphql';
import { GraphQLError } from 'graphql';
import type { FeedItem, FeedPage } from '../../../libs/domain/feed.js';
import { feedQuery } from '../../../libs/queries/feed.js';
import { LOGGER } from '../../../libs/runtime/tokens.js';
import type { Logger } from '../../../libs/telemetry/logger.js';
import type { Visit } from '../access/caller.js';
import { Admitted } from '../access/access.guard.js';
import { For } from '../access/policy.js';
import { QueryService } from '../query.service.js';
import { problemOf } from '../http/problem.js';
import { QUERIES } from '../options.js';
import { parseArguments, type Values } from '../parse.js';
import type { AnyQuery, Queries } from '../queries/store.js';
import { Streams } from '../streams.js';
import type { Context } from './context.js';
import { Loaders } from './loaders.js';

export function resolverFor(query: AnyQuery): Type {
  @Resolver()
  class QueryResolver {
    constructor(
      @Inject(QUERIES) private readonly queries: Queries,
      @Inject(QueryService) private readonly queryService: QueryService,
    ) {}

    @Query(query.name)
    @For(query)
    async resolve(@Admitted() visit: Visit, @Args() args: Values, @Operation() context: Context): Promise<Values> {
      const params = parseArguments(query.parameters, args);
      const response = await this.queryService.ask(query, visit, params);
      context.loaders ??= new Loaders(this.queries, visit.caller.access, this.queryService);
      return context.loaders.place(response, params);
    }
  }
  return QueryResolver;
}

@Resolver()
export class FeedResolver {
  constructor(
    @Inject(QUERIES) private readonly queries: Queries,
    @Inject(QueryService) private readonly queryService: QueryService,
    @Inject(LOGGER) private readonly logger: Logger,
    @Inject(Streams) private readonly streams: Streams,
  ) {}

  @Subscription('feed', { resolve: (item: FeedItem) => item })
  @For(feedQuery)
  async feed(
    @Admitted() visit: Visit,
    @Args() args: Values,
    @Operation() context: Context,
  ): Promise<AsyncIterableIterator<FeedItem>> {
    const params = parseArguments(feedQuery.parameters, args);
    const first = await this.queryService.ask(feedQuery, visit, params).catch(this.fail);
    const stream = this.streams.open(visit, context.drop);
    context.keep(stream.signal);
    const items = stream.pace(this.items(this.streams.follow(first, visit, params, stream.signal), visit, context));
    const iterator: AsyncIterableIterator<FeedItem> = {
      next: () => items.next().catch(this.fail),
      // A generator that waits for news would not see `return` until some came.
      return: () => {
        stream.close();
        return items.return(undefined);
      },
      [Symbol.asyncIterator]: () => iterator,
    };
    return iterator;
  }

  /** A subscription's own errors do not pass the error formatter, which keeps a fault's words from the caller. */
  private readonly fail = (error: unknown): never => {
    const { detail, code, status } = problemOf(error, this.logger);
    throw new GraphQLError(detail, { extensions: { code, status } });
  };

  private async *items(pages: AsyncIterable<FeedPage>, visit: Visit, context: Context): AsyncGenerator<FeedItem> {
    for await (const { items } of pages) {
      // New loaders for each page: Pods change, and so do the caller's grants.
      context.loaders = new Loaders(this.queries, visit.caller.access, this.queryService);
      yield* context.loaders.place(items, {});
    }
  }
}
