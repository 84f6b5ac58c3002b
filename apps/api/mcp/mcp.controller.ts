import { All, Controller, HttpException, Inject, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { PodtrailError } from '../../../libs/domain/errors.js';
import { Admitted } from '../access/access.guard.js';
import type { Visit } from '../access/caller.js';
import { For } from '../access/policy.js';
import { problemOf } from '../http/problem.js';
import { MAX_MCP_BATCH } from '../limits.js';
import { API_OPTIONS, type ApiOptions } from '../options.js';
import type { Values } from '../parse.js';
import { ALL_QUERIES } from '../queries/store.js';
import { QueryService } from '../query.service.js';
import type { ToolSource } from './tools.js';

/** MCP's Streamable HTTP. No request leaves anything behind, so any replica can take the next. */
@Controller()
export class McpController {
  constructor(
    @Inject(API_OPTIONS) private readonly options: ApiOptions,
    @Inject(QueryService) private readonly queryService: QueryService,
  ) {}

  @All('mcp')
  @For({ name: 'mcp', audience: 'reader' })
  async serve(@Admitted() visit: Visit, @Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    const { method, body } = request;
    if (method !== 'POST') {
      reply.header('allow', 'POST');
      throw new HttpException('This is the address for MCP clients, which POST to it. It has no sessions.', 405);
    }
    if (Array.isArray(body) && body.length > MAX_MCP_BATCH)
      throw new PodtrailError('TOO_LARGE', `A batch may hold ${MAX_MCP_BATCH} messages. Send them one by one.`);

    // A server that no assistant asks never loads the SDK.
    const [{ createMcpHandler }, { createMcpServer }] = await Promise.all([
      import('@modelcontextprotocol/server'),
      import('./server.js'),
    ]);
    const handler = createMcpHandler(() =>
      createMcpServer({
        version: this.options.version,
        withSource: (work) => work(this.sourceFor(visit)),
        explain: (error) => problemOf(error, reply.log).detail,
      }),
    );
    const hungUp = new AbortController();
    reply.raw.once('close', () => hungUp.abort());
    const headers = Object.entries(request.headers).map(([name, value]): [string, string] => [name, String(value)]);
    const asked = new Request('http://localhost/mcp', { method, headers, signal: hungUp.signal });
    await reply.send(await handler.fetch(asked, { parsedBody: body }));
  }

  /** The route admits any reader, so it lends only the queries that any reader may ask. */
  private sourceFor(visit: Visit): ToolSource {
    const askers = ALL_QUERIES.filter(({ audience }) => audience === 'reader').map((query) => [
      query.name,
      (params: Values) => this.queryService.ask(query, visit, params),
    ]);
    return Object.fromEntries(askers) as ToolSource;
  }
}
