import { createHmac } from 'node:crypto';
import { Agent, type Dispatcher, ProxyAgent, request } from 'undici';
import { VERSION } from '../../../libs/runtime/version.js';
import type { Target } from './options.js';

export const ANSWER_SECONDS = 10;
export const MAX_RETRY_AFTER_SECONDS = 3600;

/** Its cause is in podtrail's own words: a library's message or a target's answer could repeat the URL. */
export interface Failure {
  cause: string;
  status?: number;
  retryAfterSeconds?: number;
}

/** The headers of Standard Webhooks. The time is that of the attempt, since a verifier refuses an old one. */
function signed(key: Buffer, id: string, body: string): Record<string, string> {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const signature = createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64');
  return { 'webhook-id': id, 'webhook-timestamp': timestamp, 'webhook-signature': `v1,${signature}` };
}

/** The header holds seconds or a date. */
export function retryAfterOf(header: unknown, nowMs: number): number | undefined {
  if (typeof header !== 'string') return undefined;
  const seconds = /^[\d.]+$/.test(header.trim()) ? Number(header) : (Date.parse(header) - nowMs) / 1000;
  return seconds > 0 ? Math.min(seconds, MAX_RETRY_AFTER_SECONDS) : undefined;
}

function adviceOn(status: number): string {
  if (status < 400) return ', a redirect, which is not followed. Give the final URL';
  if (status === 401 || status === 403) return '. Check its secret or token';
  return status === 404 || status === 410 ? '. Check its URL' : '';
}

function causeOf(error: unknown): string {
  const { code } = error as { code?: unknown };
  if (typeof code !== 'string' || !/^[A-Z0-9_]+$/.test(code)) return 'The request failed.';
  const advice = /CERT|VERIFY/.test(code) ? " Name its certificate's authority in NODE_EXTRA_CA_CERTS." : '';
  return `It could not be reached: ${code}.${advice}`;
}

/** Posts to one target, on connections of its own. */
export class Poster {
  private readonly dispatcher: Dispatcher;

  constructor(private readonly target: Target) {
    // The library leaves names to a SOCKS proxy anyway. Many HTTP proxies allow a tunnel only to port 443.
    const uri = target.proxy?.replace(/^socks5h:/, 'socks5:');
    this.dispatcher = uri ? new ProxyAgent({ uri, proxyTunnel: false }) : new Agent();
  }

  /** Gives nothing if the target took it. With `id`, the message is a CloudEvent, and is signed. */
  async post(message: object, stop: AbortSignal, id?: string): Promise<Failure | undefined> {
    const { url, key, authorization } = this.target;
    const body = JSON.stringify(message);
    const headers = {
      'content-type': id ? 'application/cloudevents+json; charset=utf-8' : 'application/json',
      'user-agent': `podtrail/${VERSION}`,
      ...(authorization && { authorization }),
      ...(id && key && signed(key, id, body)),
    };
    // `AbortSignal.any` would leave something on `stop` for every request.
    const patience = new AbortController();
    const giveUp = (): void => patience.abort();
    const timer = setTimeout(giveUp, ANSWER_SECONDS * 1000);
    stop.addEventListener('abort', giveUp);
    try {
      const { dispatcher } = this;
      const answer = await request(url, { method: 'POST', headers, body, dispatcher, signal: patience.signal });
      await answer.body.dump().catch(() => undefined);
      const status = answer.statusCode;
      if (status >= 200 && status < 300) return undefined;
      return {
        cause: `It answered ${status}${adviceOn(status)}.`,
        status,
        retryAfterSeconds: retryAfterOf(answer.headers['retry-after'], Date.now()),
      };
    } catch (error) {
      return { cause: patience.signal.aborted ? `It gave no answer in ${ANSWER_SECONDS} s.` : causeOf(error) };
    } finally {
      clearTimeout(timer);
      stop.removeEventListener('abort', giveUp);
    }
  }

  close(): Promise<void> {
    return this.dispatcher.destroy();
  }
}
