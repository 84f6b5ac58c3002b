import { once } from 'node:events';
import type { Socket } from 'node:net';
import tls from 'node:tls';
import { Agent, fetch as fetchThrough, type RequestInit as ThroughInit } from 'undici';
import { messageOf, PodtrailError } from '../../../libs/domain/errors.js';
import { type Announcement, releaseOf } from '../../../libs/kube/plugin/announcement.js';
import { FORWARD_TIMEOUT_MS, forwardPort, renewCredentials } from '../../../libs/kube/plugin/port-forward.js';
import type { ClusterConnection } from '../../../libs/kube/watch/connection.js';
import { hasStatus, withDeadline } from '../../../libs/kube/watch/http.js';
import type { Backend } from '../backend.js';
import { type ServerFlags, tokenOf } from '../options.js';
import { clientApi } from '../remote.js';

type Served = Announcement & Required<Pick<Announcement, 'api'>>;

const OR_ONCE = 'For the present alone, add --once.';
const CERTIFICATE_FAULT = /CERT|SIGNATURE/;

/** By the words of the API server, the kubelet and the container runtime. */
const DOWN: [RegExp, string][] = [
  [/^HTTP 404: pods "/, 'does not exist'],
  [/does not have a host assigned/, 'has no node yet'],
  [/pod does not exist|pod not found/, 'is not running'],
  [/^error forwarding port.*connection refused/s, 'is not listening'],
];

/** The token is sent only after the Pod has shown the certificate that was announced. */
async function dial(connection: ClusterConnection, { namespace, name, api }: Served): Promise<Socket> {
  const socket = await forwardPort(connection, { namespace, ...api });
  if (!api.tls) return socket as Socket;
  // Without an authority, the API server's word that this is the announced Pod is all there is.
  const trust = api.ca ? { ca: api.ca, rejectUnauthorized: true } : { rejectUnauthorized: false };
  const secure = tls.connect({ socket, servername: `${name}.${namespace}.svc`, ...trust });
  try {
    await withDeadline(FORWARD_TIMEOUT_MS, undefined, (signal) => once(secure, 'secureConnect', { signal }));
  } catch (error) {
    socket.destroy();
    throw socket.errored ?? error;
  }
  return secure;
}

function failureOf(release: Served, error: unknown): { status: number; detail: string } {
  const { namespace, api } = release;
  const [podtrail, pod] = [`This cluster's podtrail is ${releaseOf(release)}`, `its Pod ${api.pod}`];
  const cause = messageOf(error).replace(/\.$/, '');
  if (hasStatus(error, 403)) {
    const remedy = "Ask an administrator to add a group of yours to the chart's kubectl.groups.";
    return { status: 403, detail: `${podtrail}, but you may not forward a port to ${pod}. ${remedy} ${OR_ONCE}` };
  }
  if (CERTIFICATE_FAULT.test((error as NodeJS.ErrnoException).code ?? '')) {
    const remedy = 'If the certificate was renewed, an administrator has to restart that Pod.';
    const detail = `${podtrail}, but ${pod} does not have the announced certificate (${cause}), so it got no token.`;
    return { status: 403, detail: `${detail} ${remedy}` };
  }
  if (hasStatus(error, 401))
    return { status: 403, detail: "The cluster no longer accepts your context's credentials. Sign in again." };
  const down = DOWN.find(([words]) => words.test(cause))?.[1];
  // The fault may as well be this machine's network, a proxy that takes no WebSockets, or the node.
  if (!down) return { status: 503, detail: `${podtrail}, but ${pod} cannot be reached: ${cause}. ${OR_ONCE}` };
  const remedy = `An administrator can see why with "kubectl -n ${namespace} get pods".`;
  return { status: 503, detail: `${podtrail}, but it is down: ${pod} ${down}. ${remedy} ${OR_ONCE}` };
}

async function contextToken(connection: ClusterConnection, { api }: Served): Promise<string> {
  const headers = new Map(
    Object.entries((await connection.requestOptions()).headers ?? {}).map(([name, value]) => [
      name.toLowerCase(),
      value,
    ]),
  );
  const token = /^Bearer (.+)$/.exec(String(headers.get('authorization')))?.[1];
  const impersonates = headers.has('impersonate-user');
  if (token && !impersonates) return token;
  const cause = impersonates
    ? 'impersonates a user, which podtrail cannot do'
    : 'has no token, and a client certificate cannot sign you in to podtrail';
  const source =
    api.auth === 'oidc'
      ? 'Set PODTRAIL_TOKEN to a token from your OpenID provider.'
      : 'Use the token of a ServiceAccount that may list the Pods:\n' +
        `  export PODTRAIL_TOKEN=$(kubectl -n ${connection.namespace || 'default'} create token ACCOUNT --audience podtrail)`;
  throw new PodtrailError('FORBIDDEN', `The context ${connection.contextName} ${cause}. ${source}\n${OR_ONCE}`);
}

/** The podtrail that the chart installed, through a forwarded port. */
export function installedApi(connection: ClusterConnection, announced: Announcement, flags: ServerFlags): Backend {
  const { api } = announced;
  if (!api) {
    const what = `podtrail ${releaseOf(announced)} only collects in this cluster, and its API runs elsewhere.`;
    throw new PodtrailError('UNAVAILABLE', `${what} Give that as --server. ${OR_ONCE}`);
  }
  const release = { ...announced, api };
  const dispatcher = new Agent({
    connect: (_options, done) =>
      void dial(connection, release).then(
        (socket) => done(null, socket),
        (error: Error) => done(error, null),
      ),
  });
  const attempt: typeof fetch = (url, init) => fetchThrough(url as string, { ...(init as ThroughInit), dispatcher });
  /** A watch or an assistant outlives the context's token, and podtrail may be the first to refuse it. */
  const renewing: typeof fetch = async (url, init) => {
    const response = await attempt(url, init);
    if (response.status !== 401 || tokenOf(flags) !== undefined) return response;
    await response.body?.cancel();
    await renewCredentials(connection);
    const headers = new Headers(init?.headers);
    headers.set('authorization', `Bearer ${await contextToken(connection, release)}`);
    return attempt(url, { ...init, headers });
  };
  const send: typeof fetch = (url, init) =>
    (api.auth === 'none' ? attempt : renewing)(url, init).catch((error: Error) => {
      const problem = failureOf(release, error instanceof TypeError ? (error.cause ?? error) : error);
      return Response.json(problem, problem);
    });
  const token = async (): Promise<string | undefined> =>
    api.auth === 'none' ? undefined : (tokenOf(flags) ?? contextToken(connection, release));
  // The address is never dialled. podtrail always answers to this name.
  return { ...clientApi({ server: 'http://localhost', token, fetch: send }), close: () => dispatcher.destroy() };
}
