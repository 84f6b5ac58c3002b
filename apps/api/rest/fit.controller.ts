import { Controller, HttpCode, Inject, Post, Req } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import type { FitAnswer } from '../../../libs/domain/explanation/responses.js';
import { fitParameters } from '../../../libs/queries/explanation/fit.js';
import { Admitted } from '../access/access.guard.js';
import type { Visit } from '../access/caller.js';
import { For } from '../access/policy.js';
import { MAX_MANIFEST_BYTES } from '../limits.js';
import { QUERIES } from '../options.js';
import type { Queries } from '../queries/store.js';
import { QueryService } from '../query.service.js';
import { wholeBody } from '../uploads/body.js';
import { API_ROOT, parseRequest } from './request.js';

const TOO_LONG = `A manifest may hold ${MAX_MANIFEST_BYTES} bytes. Split it, or send it with podtrail fit, which slims it.`;

/** A query whose subject is too long for a URL. The access log gets its parameters, and never the manifest. */
@Controller(API_ROOT)
export class FitController {
  constructor(
    @Inject(QUERIES) private readonly queries: Queries,
    @Inject(QueryService) private readonly queryService: QueryService,
  ) {}

  @Post('fit')
  @HttpCode(200)
  @For({ name: 'fit', audience: 'reader' })
  async fit(@Admitted() visit: Visit, @Req() request: FastifyRequest): Promise<FitAnswer> {
    const params = parseRequest(fitParameters, request);
    const manifest = await wholeBody(request, MAX_MANIFEST_BYTES, TOO_LONG);
    return this.queryService.logged('fit', visit, params, () =>
      this.queryService.measure(
        'fit',
        () => this.queries.fit(visit.caller.access, manifest, params, visit.hungUp),
        visit.hungUp,
      ),
    );
  }
}
