import type { KubeConfig } from '@kubernetes/client-node';
import http from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { LRUCache } from 'lru-cache';
import { messageOf, PodtrailError } from '../../domain/errors.js';
import { impersonationOf } from './kubeconfig.js';

/** As often as client-go rereads a token file. */
const REUSE_MS = 60_000;
const TCP_KEEP_ALIVE_MS = 15_000;
const TUNNEL_TIMEOUT_MS = 30_000;

/** Request options that prove who we are, from a kubeconfig whose tokens and certificates may rotate. */
export class Credentials {
  private config: KubeConfig | undefined;
  private readonly cache = new LRUCache<'options', Promise<RequestOptions>>({
    max: 1,
    ttl: REUSE_MS,
    memoMethod: () => {
      const options = this.build();
      options.catch(() => this.forget(options));
      return options;
    },
  });
  private pool: { agent: http.Agent; identity: string } | undefined;

  constructor(
    first: KubeConfig,
    private readonly reload: () => Promise<KubeConfig>,
  ) {
    this.config = first;
  }

  /** Shared for a while, so that many requests run a plugin once, and one that states no expiry is not run for each. */
  get(): Promise<RequestOptions> {
    return this.cache.memo('options');
  }

  /** Has the next request read everything again, unless that has happened since `refused` was handed out. */
  forget(refused: Promise<RequestOptions>): void {
    if (this.cache.peek('options', { allowStale: true }) !== refused) return;
    this.cache.clear();
    this.config = undefined;
  }

  close(): void {
    this.pool?.agent.destroy();
  }

  private async build(): Promise<RequestOptions> {
    const config = (this.config ??= await this.reload());
    const cluster = config.getCurrentCluster();
    // Go trusts whatever is in the file, and OpenSSL by default only a root. A cluster's CA may be an intermediate.
    const options: RequestOptions = { allowPartialTrustChain: true };
    // The agent for SOCKS has a deadline of its own, and would apply this one to a quiet watch too.
    if (cluster?.proxyUrl?.startsWith('http')) options.timeout = TUNNEL_TIMEOUT_MS;
    try {
      await config.applyToHTTPSOptions(options);
    } catch (error) {
      const cause = messageOf(error).trim() || 'its plugin failed';
      const message = `No credentials for the context "${config.currentContext}": ${cause}. Check that kubectl works.`;
      throw new PodtrailError('UNAVAILABLE', message, { cause: error });
    }
    const headers: Record<string, string | string[]> = { ...(options.headers as object), ...impersonationOf(config) };
    // A token file often ends in a newline, which no header may hold.
    if (typeof headers.Authorization === 'string') headers.Authorization = headers.Authorization.trim();
    if (cluster?.proxyUrl) return { ...options, headers };
    return { ...options, headers, agent: this.agentFor(options, cluster?.server.startsWith('http:') ? http : https) };
  }

  /** The library's own agent is new each time and keeps no connection, which would cost a handshake a request. */
  private agentFor({ ca, cert }: RequestOptions, { Agent }: { Agent: typeof http.Agent }): http.Agent {
    const identity = JSON.stringify([ca, cert]);
    if (this.pool?.identity !== identity) {
      this.pool = { identity, agent: new Agent({ keepAlive: true, keepAliveMsecs: TCP_KEEP_ALIVE_MS }) };
    }
    return this.pool.agent;
  }
}
