import http, { type IncomingMessage } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { PodtrailError } from '../../domain/errors.js';
import { parseJson } from '../../domain/text.js';
import { fields } from '../slim/values.js';

const MAX_ERROR_BYTES = 64 * 1024;
const MAX_ERROR_TEXT = 500;

/** A refusal by a Kubernetes component, as an HTTP status or as an `ERROR` frame in a watch. */
export class ApiError extends PodtrailError {
  constructor(
    readonly status: number,
    detail: string,
    readonly retryAfterSeconds = 0,
  ) {
    super(status === 403 ? 'FORBIDDEN' : 'UNAVAILABLE', `HTTP ${status}: ${detail.trim().slice(0, MAX_ERROR_TEXT)}`);
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof ApiError && statuses.includes(error.status);
}

export async function readBody(response: IncomingMessage, maxBytes: number): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > maxBytes) throw new PodtrailError('TOO_LARGE', `The answer is larger than ${maxBytes} bytes.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks, size).toString();
}

export async function refusalOf(response: IncomingMessage): Promise<ApiError> {
  const body = await readBody(response, MAX_ERROR_BYTES).catch(() => '');
  // Proxies and missing API groups answer in plain text.
  const { message } = fields(parseJson(body));
  const detail = typeof message === 'string' ? message : body;
  const retryAfter = Number(response.headers['retry-after']) || 0;
  return new ApiError(response.statusCode ?? 0, detail || (response.statusMessage ?? ''), retryAfter);
}

/** Resolves with the unread body of a 2xx answer. Redirects are not followed: they could carry credentials away. */
export async function send(
  url: URL,
  options: RequestOptions,
  body?: string,
  onDate?: (date: string | undefined) => void,
): Promise<IncomingMessage> {
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    let answered = false;
    const request = (url.protocol === 'https:' ? https : http).request(url, options, resolve);
    request.once('response', () => (answered = true));
    // Node reports an abort only once there is a socket, and a proxy may never give one.
    const { signal } = options;
    const abandon = (): void => void (request.socket || reject(signal?.reason as Error));
    signal?.addEventListener('abort', abandon);
    request.once('close', () => signal?.removeEventListener('abort', abandon));
    request.on('error', (error: NodeJS.ErrnoException) => {
      // The server may close an idle connection just as it is reused.
      if (request.reusedSocket && error.code === 'ECONNRESET' && !answered && options.method === 'GET') {
        send(url, options, undefined, onDate).then(resolve, reject);
      } else reject(error);
    });
    // With a string, Node would encode the headers as UTF-8 too.
    request.end(body && Buffer.from(body));
  });
  onDate?.(response.headers.date);
  if (Math.floor((response.statusCode ?? 0) / 100) !== 2) throw await refusalOf(response);
  return response;
}

/** Runs `work` with a signal that also fires after `ms`. `AbortSignal.any` leaks on a long-lived signal in Node 20. */
export async function withDeadline<T>(
  ms: number,
  outer: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  outer?.throwIfAborted();
  const inner = new AbortController();
  const stop = (): void => inner.abort(outer?.reason);
  const expire = (): void => inner.abort(new PodtrailError('UNAVAILABLE', `No answer came in ${ms / 1000} s.`));
  const deadline = setTimeout(expire, ms);
  outer?.addEventListener('abort', stop);
  try {
    return await work(inner.signal);
  } catch (error) {
    throw inner.signal.aborted ? inner.signal.reason : error;
  } finally {
    clearTimeout(deadline);
    outer?.removeEventListener('abort', stop);
  }
}
