import {
  type CanActivate,
  createParamDecorator,
  type ExecutionContext,
  Inject,
  Injectable,
  UnauthorizedException,
} from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { hash, timingSafeEqual } from 'node:crypto';
import { PodtrailError } from '../../../libs/domain/errors.js';
import { hangUpOf } from '../http/hang-up.js';
import { API_OPTIONS, type ApiOptions } from '../options.js';
import { auditor, AUTHENTICATOR, type Authenticator, type Caller, tenant, type Visit } from './caller.js';
import { type Audience, POLICY, type Policy } from './policy.js';
import { AccessRecorder } from './recorder.js';
import { tokenOf, webhookTokenOf } from './tokens.js';

/** Fastify's request, or the context of a GraphQL operation. */
export interface Carrier {
  headers: FastifyRequest['headers'];
  ip: string;
  visit?: Visit;
  /** The fields of one GraphQL operation share it. */
  hungUp?: AbortSignal;
}

const carrierOf = (context: ExecutionContext): Carrier => context.getArgByIndex(context.getType() === 'http' ? 0 : 2);

/** Mercurius puts the reply in an operation's context. A subscription's is a stand-in, with no response. */
const responseOf = (context: ExecutionContext): FastifyReply['raw'] | undefined =>
  context.getType() === 'http'
    ? context.getArgByIndex<FastifyReply>(1).raw
    : context.getArgByIndex<{ reply?: Partial<FastifyReply> }>(2).reply?.raw;

/** A handler's parameter: the visit that the guard admitted. */
export const Admitted = createParamDecorator((_: unknown, context) => carrierOf(context).visit);

/** The one check before every route, GraphQL field and subscription. */
@Injectable()
export class AccessGuard implements CanActivate {
  constructor(
    @Inject(API_OPTIONS) private readonly options: ApiOptions,
    @Inject(AUTHENTICATOR) private readonly authenticator: Authenticator | null,
    @Inject(AccessRecorder) private readonly recorder: AccessRecorder,
    @Inject(Reflector) private readonly reflector: Reflector,
  ) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const targets = [context.getHandler(), context.getClass()];
    const policy = this.reflector.getAllAndOverride<Policy | 'open' | undefined>(POLICY, targets);
    if (policy === undefined || policy === 'open') return policy === 'open';
    const carrier = carrierOf(context);
    const address = carrier.ip;
    const renew = (): Promise<Caller> => this.admit(policy, carrier.headers.authorization, address);
    const response = responseOf(context);
    const hungUp = (carrier.hungUp ??= response && hangUpOf(response));
    carrier.visit = { caller: await renew(), address, hungUp, renew };
    return true;
  }

  async identify(authorization: string | undefined): Promise<Caller> {
    return this.authenticator ? this.authenticator.identify(tokenOf(authorization)) : auditor(null, true);
  }

  private async admit({ name, audience }: Policy, authorization: string | undefined, address: string): Promise<Caller> {
    let caller: Caller | undefined;
    try {
      if (audience === 'webhook') return this.webhook(authorization);
      caller = await this.identify(authorization);
      this.checkRole(name, audience, caller);
      return caller;
    } catch (error) {
      this.recorder.refused(name, caller?.user ?? null, address, error);
      await this.recorder.flush();
      throw error;
    }
  }

  private checkRole(name: string, audience: Exclude<Audience, 'webhook'>, caller: Caller): void {
    if (audience === 'reader') return;
    const role = audience === 'auditor' || audience === 'storeAuditor' ? 'auditor' : 'admin';
    if (audience === role && !caller[role])
      throw new PodtrailError('FORBIDDEN', `Only an ${role} may use ${name}. Ask for the ${role} role.`);
    // A cluster's own admin matches every RBAC rule, and is one of those whom the record is about.
    if (audience !== role && !(caller[role] && caller.access === 'all'))
      throw new PodtrailError(
        'FORBIDDEN',
        `Only a member of the server's --${role}-group may use ${name}. Ask to join.`,
      );
    if (audience === 'storeAdmin' && !this.authenticator && !this.options.anonymousAdmin) {
      throw new PodtrailError(
        'FORBIDDEN',
        `Nobody signs in to this server, so it refuses ${name}. Work on the store itself, with --data or ` +
          '--database-url; or start the server with --auth and --admin-group, or with --anonymous-admin.',
      );
    }
  }

  private webhook(authorization: string | undefined): Caller {
    const { auditToken } = this.options;
    if (!auditToken)
      throw new PodtrailError('NOT_FOUND', 'The audit webhook is off. Start the server with an audit token.');
    if (!timingSafeEqual(hash('sha256', webhookTokenOf(authorization), 'buffer'), hash('sha256', auditToken, 'buffer')))
      throw new UnauthorizedException("That is not this server's audit token.");
    return tenant(null, []);
  }
}
