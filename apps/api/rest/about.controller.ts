import { Controller, Get, Header, Inject, Req, UnauthorizedException } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import type { Info, SignIn } from '../../../libs/client/responses.js';
import { text } from '../../../libs/queries/parameters.js';
import { AccessGuard } from '../access/access.guard.js';
import { Open } from '../access/policy.js';
import { AccessRecorder } from '../access/recorder.js';
import { SignInSettings } from '../access/sign-in.js';
import { MESSAGE_SCHEMA_FILE, readGenerated } from '../describe/responses.js';
import { API_OPTIONS, type ApiOptions } from '../options.js';
import { API_ROOT, parseRequest } from './request.js';

export const aboutParameters = z.strictObject({ cluster: text('Ignored here.').optional() });

/** What a client needs to know before it signs in. */
@Controller(API_ROOT)
@Open()
export class AboutController {
  private readonly description = readGenerated('openapi.json');
  private readonly message = readGenerated(MESSAGE_SCHEMA_FILE);

  constructor(
    @Inject(API_OPTIONS) private readonly options: ApiOptions,
    @Inject(AccessGuard) private readonly guard: AccessGuard,
    @Inject(AccessRecorder) private readonly recorder: AccessRecorder,
    @Inject(SignInSettings) private readonly settings: SignInSettings,
  ) {}

  @Get('info')
  async info(@Req() request: FastifyRequest): Promise<Info> {
    parseRequest(aboutParameters, request);
    const { version, auth, demo = false } = this.options;
    const { authorization } = request.headers;
    const caller = await this.guard.identify(authorization).then(
      ({ user, auditor, admin }) => ({ user, auditor, admin }),
      (error: unknown) => {
        if (authorization) this.recorder.refused('info', null, request.ip, error);
        if (error instanceof UnauthorizedException) return null;
        throw error;
      },
    );
    return { version, auth: auth?.mode ?? 'none', demo, caller };
  }

  @Get('sign-in')
  signIn(@Req() request: FastifyRequest): Promise<SignIn> {
    parseRequest(aboutParameters, request);
    return this.settings.read();
  }

  @Get('openapi.json')
  @Header('content-type', 'application/json')
  openApi(@Req() request: FastifyRequest): string {
    parseRequest(aboutParameters, request);
    return this.description;
  }

  @Get(MESSAGE_SCHEMA_FILE)
  @Header('content-type', 'application/schema+json')
  messageSchema(@Req() request: FastifyRequest): string {
    parseRequest(aboutParameters, request);
    return this.message;
  }
}
