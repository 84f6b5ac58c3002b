import { Controller, HttpCode, HttpException, Inject, type OnModuleInit, Post, Req } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { Receipt } from '../../../libs/client/responses.js';
import type { Visit } from '../access/caller.js';
import { Admitted } from '../access/access.guard.js';
import { For } from '../access/policy.js';
import { AccessRecorder } from '../access/recorder.js';
import { MAX_OPEN_UPLOADS } from '../limits.js';
import { API_ROOT, parseRequest } from '../rest/request.js';
import { bodyOf } from './body.js';
import { Deliveries } from './deliveries.js';
import { UploadService } from './upload.service.js';
import { auditParameters, importParameters } from './parameters.js';

const UPLOAD_ROUTES = [
  ...['audit', 'audit/*', 'import', 'fit', 'check', 'check/attestation'].map((route) => `${API_ROOT}/${route}`),
  '/mcp',
];
const UNREAD = 'application/octet-stream';

@Controller(API_ROOT)
export class UploadController implements OnModuleInit {
  private uploads = 0;
  private readonly deliveries = new Deliveries();

  constructor(
    @Inject(UploadService) private readonly uploadService: UploadService,
    @Inject(AccessRecorder) private readonly recorder: AccessRecorder,
    @Inject(HttpAdapterHost) private readonly host: HttpAdapterHost,
  ) {}

  /** An upload is left unread until the guard has admitted it, and its form is told from its bytes, not its header. */
  onModuleInit(): void {
    const fastify = this.host.httpAdapter.getInstance<FastifyInstance>();
    fastify.addContentTypeParser(UNREAD, (_request, _body, done) => done(null));
    fastify.addHook('onRequest', (request, _reply, done) => {
      if (UPLOAD_ROUTES.includes(request.routeOptions.url ?? '')) request.headers['content-type'] = UNREAD;
      done();
    });
  }

  // An API server drops the query of its webhook's URL, so it names its cluster in the path, slashes and all.
  @Post(['audit', 'audit/*'])
  @HttpCode(200)
  @For({ name: 'audit', audience: 'webhook' })
  async audit(@Req() request: FastifyRequest): Promise<Receipt> {
    const { '*': named } = request.params as { '*'?: string };
    const { cluster } = parseRequest(auditParameters, { url: request.url, params: named ? { cluster: named } : {} });
    const declared = Number(request.headers['content-length'] ?? 0);
    try {
      return await this.limited(() =>
        this.deliveries.hold(bodyOf(request), declared, (body) => this.uploadService.audit(body, cluster)),
      );
    } catch (error) {
      this.uploadService.missedAudit(cluster);
      throw error;
    }
  }

  @Post('import')
  @HttpCode(200)
  @For({ name: 'import', audience: 'admin' })
  async import(@Admitted() visit: Visit, @Req() request: FastifyRequest): Promise<Receipt> {
    const query = parseRequest(importParameters, request);
    const cluster = this.recorder.clusterFor('import', visit, query.cluster);
    await this.recorder.admittedDurably('write', 'import', visit, query);
    return this.limited(() => this.uploadService.import(bodyOf(request), cluster, query));
  }

  private limited(upload: () => Promise<Receipt>): Promise<Receipt> {
    if (this.uploads >= MAX_OPEN_UPLOADS) throw new HttpException('Too many uploads are under way. Try again.', 429);
    this.uploads += 1;
    return upload().finally(() => (this.uploads -= 1));
  }
}
