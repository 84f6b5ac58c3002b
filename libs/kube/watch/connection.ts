import type { Configuration } from '@kubernetes/client-node';
import type { IncomingMessage } from 'node:http';
import type { RequestOptions } from 'node:https';
import { rootCertificates } from 'node:tls';
import { messageOf, PodtrailError } from '../../domain/errors.js';
import { ClusterClock } from './clock.js';
import { Credentials } from './credentials.js';
import { ApiError, hasStatus, readBody, send, withDeadline } from './http.js';
import { loadKubeconfig, type ConnectOptions } from './kubeconfig.js';

export const MAX_ANSWER_BYTES = 64 * 1024 * 1024;
/** A little more than the API server gives a request. */
export const REQUEST_TIMEOUT_MS = 70_000;

const USER_AGENT = 'podtrail';
const TLS_FAULT = /CERT|SSL|TLS|EPROTO|UNABLE_TO_VERIFY/;

export interface RequestInit {
  /** JSON text. */
  body?: string;
  /** Of the body. A patch needs one; the default is plain JSON. */
  contentType?: string;
  accept?: string;
  signal?: AbortSignal;
}

export interface ClusterConnection {
  /** The cluster's name in the kubeconfig; `default` in a Pod. */
  readonly clusterName: string;
  readonly contextName: string;
  /** The context's, if it names one. */
  readonly namespace: string | undefined;
  readonly server: string;
  /** Every answer of the API server keeps it right. */
  readonly clock: ClusterClock;
  /** The unread body of a 2xx answer, with no deadline. Any other status is thrown as an `ApiError`. */
  request(method: string, path: string, init?: RequestInit): Promise<IncomingMessage>;
  /** The same, parsed, and bounded in time and size. */
  json<T = unknown>(method: string, path: string, signal?: AbortSignal): Promise<T>;
  /** The credentials, trust and proxy of a request, for what is not plain HTTP. Send them only to `server`. */
  requestOptions(): Promise<RequestOptions>;
  /** For the library's typed APIs, whose requests then share this connection's credentials, sockets and errors. */
  configuration(timeoutMs: number): Configuration;
  /** Reads another component of the cluster. Credentials go only over TLS, and its certificate is always verified. */
  requestComponent(url: URL, signal: AbortSignal): Promise<IncomingMessage>;
  close(): void;
}

/** Reads the configuration and checks it. The cluster is not contacted until the first request. */
export async function connect(options: ConnectOptions): Promise<ClusterConnection> {
  const config = await loadKubeconfig(options);
  const { name = '', server = '', proxyUrl = '' } = config.getCurrentCluster() ?? {};
  const contextName = config.currentContext;
  // The context is pinned, so that `kubectl config use-context` cannot turn a recording to another cluster.
  const again = options.inCluster ? options : { ...options, context: contextName };
  let address = server;
  const clock = new ClusterClock();
  const credentials = new Credentials(config, async () => {
    const reloaded = await loadKubeconfig(again);
    // A local cluster that is made again keeps its name but moves to another port.
    address = reloaded.getCurrentCluster()?.server ?? address;
    return reloaded;
  });

  async function attempt(method: string, path: string, init: RequestInit): Promise<IncomingMessage> {
    const used = credentials.get();
    const base = await used;
    const { body } = init;
    const headers = {
      ...(base.headers as Record<string, string>),
      accept: init.accept ?? 'application/json',
      'user-agent': USER_AGENT,
      // Node sends a DELETE's body without a length, and the API server would then ignore its preconditions.
      ...(body && {
        'content-type': init.contentType ?? 'application/json',
        'content-length': Buffer.byteLength(body),
      }),
    };
    try {
      return await send(new URL(address + path), { ...base, method, headers, signal: init.signal }, body, clock.ask());
    } catch (error) {
      const { code = '' } = error as NodeJS.ErrnoException;
      if (hasStatus(error, 401) || code === 'ECONNREFUSED' || TLS_FAULT.test(code)) credentials.forget(used);
      // Else a proxy that is down or refuses would read as a fault of the cluster.
      if (URL.canParse(proxyUrl) && error instanceof Error && !(error instanceof ApiError) && !init.signal?.aborted)
        error.message = `${messageOf(error)} (through the proxy ${new URL(proxyUrl).host})`;
      throw error;
    }
  }

  async function request(method: string, path: string, init: RequestInit = {}): Promise<IncomingMessage> {
    // Anything else could change the host that the credentials go to.
    if (!path.startsWith('/')) throw new PodtrailError('BAD_INPUT', `The API path "${path}" must start with "/".`);
    try {
      return await attempt(method, path, init);
    } catch (error) {
      if (!hasStatus(error, 401)) throw error;
      return attempt(method, path, init);
    }
  }

  function text(method: string, path: string, init: RequestInit, timeoutMs: number): Promise<string> {
    return withDeadline(timeoutMs, init.signal, async (signal) =>
      readBody(await request(method, path, { ...init, signal }), MAX_ANSWER_BYTES),
    );
  }

  // Loaded late, for `loadKubeconfig`'s reason.
  const kube = await import('@kubernetes/client-node');

  return {
    clusterName: options.inCluster ? 'default' : name,
    contextName,
    namespace: config.getContextObject(contextName)?.namespace,
    clock,
    get server() {
      return address;
    },
    request,
    requestOptions: () => credentials.get(),
    json: async <T>(method: string, path: string, signal?: AbortSignal) =>
      JSON.parse(await text(method, path, { signal }, REQUEST_TIMEOUT_MS)) as T,
    configuration: (timeoutMs) =>
      kube.createConfiguration({
        baseServer: new kube.ServerConfiguration(new URL(server).origin, {}),
        httpApi: kube.wrapHttpLibrary({
          async send(call) {
            const { pathname, search } = new URL(call.getUrl());
            const init = { body: call.getBody() as string | undefined, contentType: call.getHeaders()['Content-Type'] };
            const answer = await text(call.getHttpMethod(), pathname + search, init, timeoutMs);
            const body = new kube.SelfDecodingBody(Promise.resolve(Buffer.from(answer)));
            return new kube.ResponseContext(200, { 'content-type': 'application/json' }, body);
          },
        }),
      }),
    async requestComponent(url, signal) {
      const plain: RequestOptions = { method: 'GET', agent: false, signal };
      if (url.protocol !== 'https:') return send(url, plain);
      const { ca = [], cert, key, headers } = await credentials.get();
      const trusted = [...rootCertificates, ca].flat();
      const verified = { ca: trusted, allowPartialTrustChain: true, rejectUnauthorized: true };
      return send(url, { ...plain, ...verified, cert, key, headers });
    },
    close: () => credentials.close(),
  };
}
