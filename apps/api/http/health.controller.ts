import { Controller, Get, Header, Inject, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import type { Readiness } from '../../../libs/telemetry/readiness.js';
import { Open } from '../access/policy.js';

export interface Health {
  readiness(): Promise<Readiness>;
  metrics(): Promise<string>;
}

export const HEALTH = Symbol('Health');

@Controller()
@Open()
export class HealthController {
  constructor(@Inject(HEALTH) private readonly health: Health) {}

  @Get('healthz')
  alive(): { alive: true } {
    return { alive: true };
  }

  @Get('readyz')
  async ready(@Res({ passthrough: true }) reply: FastifyReply): Promise<Readiness> {
    const readiness = await this.health.readiness().catch((error: unknown) => {
      reply.log.warn({ err: error }, 'The readiness check failed.');
      return { ready: false, detail: "The check failed. The server's log has the cause." };
    });
    reply.code(readiness.ready ? 200 : 503);
    return readiness;
  }

  @Get('metrics')
  @Header('content-type', 'text/plain; version=0.0.4; charset=utf-8')
  metrics(): Promise<string> {
    return this.health.metrics();
  }
}
