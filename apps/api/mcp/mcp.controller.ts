import { All, Controller, HttpException, Inject, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { PodtrailError } from '../../../libs/domain/errors.js';
import { parseJson } from '../../../libs/domain/text.js';
import { Admitted } from '../access/access.guard.js';
import type { Visit } from '../access/caller.js';
import { For } from '../access/policy.js';
import { problemOf } from '../http/problem.js';
import { MAX_MCP_BATCH, MAX_MCP_BYTES } from '../limits.js';
import { API_OPTIONS, type ApiOptions } from '../options.js';
import type { Values } from '../parse.js';
import { ALL_QUERIES } from '../queries/store.js';
import { QueryService } from '../query.service.js';
import { wholeBody } from '../uploads/body.js';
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
    const { method } = request;
    if (method !== 'POST') {
      reply.header('allow', 'POST');
      throw new HttpException('This is the address for MCP clients, which POST to it. It has no sessions.', 405);
    }
    const body = await wholeBody(request, MAX_MCP_BYTES, `A message may hold ${MAX_MCP_BYTES} bytes. Send less.`);
    const parsedBody = parseJson(body.toString());
    if (Array.isArray(parsedBody) && parsedBody.length > MAX_MCP_BATCH)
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
    // These still have the content type that was sent.
    const headers = Object.entries(request.raw.headersDistinct).map(([name, values]) => [name, String(values)]);
    const asked = new Request('http://localhost/mcp', { method, headers, body, signal: visit.hungUp });
    const response = await handler.fetch(asked, { parsedBody });
    // No exchange stays open, so each is sent whole, and under this server's own headers.
    const [type, text] = [response.headers.get('content-type'), await response.text()];
    await (type ? reply.type(type) : reply).code(response.status).send(text || undefined);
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
