import fastifyStatic from '@fastify/static';
import { Controller, Get, Inject, type OnModuleInit, Req, Res } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { PodtrailError } from '../../../libs/domain/errors.js';
import { Open } from '../access/policy.js';
import { SignInSettings } from '../access/sign-in.js';
import { API_OPTIONS, type ApiOptions } from '../options.js';
import { contentSecurityPolicy } from './host-origin.guard.js';

/** An MCP client that was refused looks under /.well-known, and must not get the page for an answer. */
const NOT_A_VIEW = /^\/(api|assets|graphql|mcp|\.well-known)([/?]|$)/;

/** The page holds no data, so it is served before sign-in. Any path that is no file is one of its views. */
@Controller()
@Open()
export class WebController implements OnModuleInit {
  private readonly root: string | undefined;
  private page: string | undefined;

  constructor(
    @Inject(API_OPTIONS) private readonly options: ApiOptions,
    @Inject(HttpAdapterHost) private readonly host: HttpAdapterHost,
    @Inject(SignInSettings) private readonly signIn: SignInSettings,
  ) {
    const { webRoot } = options;
    this.root = webRoot && existsSync(path.join(webRoot, 'index.html')) ? path.resolve(webRoot) : undefined;
  }

  async onModuleInit(): Promise<void> {
    if (!this.root) return;
    // The page names its files from its own folder, but is served at the address of every view.
    const built = await readFile(path.join(this.root, 'index.html'), 'utf8');
    this.page = built.replace(/="\.?\//g, `="${this.options.basePath ?? ''}/`);
    await this.host.httpAdapter.getInstance<FastifyInstance>().register(fastifyStatic, {
      root: this.root,
      wildcard: false,
      globIgnore: ['index.html'],
    });
  }

  @Get('*')
  async view(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    if (!this.page || NOT_A_VIEW.test(request.url))
      throw new PodtrailError('NOT_FOUND', 'There is no such route. /api/v1/openapi.json lists them.');
    reply.header('content-security-policy', contentSecurityPolicy(await this.signIn.origins()));
    await reply.type('text/html; charset=utf-8').send(this.page);
  }
}
