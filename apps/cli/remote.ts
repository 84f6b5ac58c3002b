import { once } from 'node:events';
import http from 'node:http';
import path from 'node:path';
import { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import type { RequestInit } from 'undici';
import { type ClientOptions, createClient, ProblemError } from '../../libs/client/api.js';
import { ADMIN_PATHS, ROUTES } from '../../libs/client/routes.js';
import type { DirectoryHeld } from '../../libs/db/embedded/holder.js';
import { type ErrorCode, PodtrailError } from '../../libs/domain/errors.js';
import { type Found, foundInBoth } from '../../libs/domain/imports.js';
import type { FileResult, FileSink } from '../../libs/kube/read/import.js';
import type { Problem } from '../../libs/kube/read/index.js';
import type { StoreApi, StoreApiOptions } from '../api/local/store-api.js';
import { type ServerFlags, serverRefused, tokenOf } from './options.js';

/** These mean that the input is at fault. Any other status is a failure. */
const CODES: Record<number, ErrorCode> = { 400: 'BAD_INPUT', 413: 'TOO_LARGE', 422: 'TOO_NEW' };

/** A server's refusal, as the error that a store would give. */
export function localError(error: unknown): unknown {
  if (!(error instanceof ProblemError)) return error;
  const remedy = error.status === 401 ? ' Give a token in PODTRAIL_TOKEN or with --token-file.' : '';
  return new PodtrailError(CODES[error.status] ?? 'FAILED', error.message + remedy);
}

type Uploaded = FileResult & { problems: Problem[] };

function uploading(send: (bytes: AsyncIterable<Buffer>, name: string) => Promise<Uploaded>): FileSink {
  return async (bytes, name, onProblem) => {
    const result = await send(bytes, name).catch((error: unknown) => Promise.reject(localError(error) as Error));
    result.problems.forEach(onProblem);
    return result;
  };
}

/** Node's own fetch waits only five minutes for an answer, which a rebuild may outlast. */
const patientFetch: typeof fetch = async (url, init) => {
  // Loading undici would double the time that a query takes.
  if (init?.method !== 'POST') return fetch(url, init);
  const undici = await import('undici');
  const dispatcher = new undici.Agent({ headersTimeout: 0, bodyTimeout: 0 });
  return undici.fetch(url as string, { ...(init as RequestInit), dispatcher });
};

/** The server that `--server` names. */
export function serverApi(flags: ServerFlags): StoreApi {
  const { server = '' } = flags;
  if (!/^https?:\/\//.test(server) || !URL.canParse(server)) {
    throw new PodtrailError('BAD_INPUT', '--server must be a URL such as http://127.0.0.1:7480.');
  }
  return clientApi({ server, token: tokenOf(flags), fetch: patientFetch });
}

/** A server, however it is reached. */
export function clientApi(options: ClientOptions): StoreApi {
  const refused = (why: string) => () => Promise.reject(serverRefused(why));
  const client = createClient(options);
  return {
    ...client,
    importer({ cluster, named, sourceCluster }) {
      let found: Found | undefined;
      return uploading(async (bytes, name) => {
        const receipt = await client.importFile(bytes, { cluster: named ? cluster : undefined, sourceCluster, name });
        found = foundInBoth(found, receipt.found);
        return { ...receipt, damaged: receipt.problemCount, found };
      });
    },
    // A server has done so before it answers an upload, unless that goes through Kafka.
    drain: () => Promise.resolve(),
    rotateKey: refused('it rewrites the key file. Run it where that file is, with --data or --database-url.'),
    startNewOrigin: refused('a new origin voids every checkpoint. Give --data or --database-url.'),
    recordSettings: () =>
      Promise.reject(
        new PodtrailError(
          'BAD_INPUT',
          "The findings' limits and --scheduler-user cannot be sent with --server. Give them to that podtrail serve.",
        ),
      ),
  };
}

/** The process that holds a data directory, through the socket in it. */
export function holderApi(
  { directory, holder }: DirectoryHeld,
  { keyFile, keys, checkpoints }: StoreApiOptions,
): StoreApi {
  async function post<T>(route: string, body: Iterable<string> | AsyncIterable<Buffer>): Promise<T> {
    const socket = holder.connect();
    // Without this, the holder would hang up on a refused upload before the refusal had been read.
    const headers = { connection: 'keep-alive' };
    const request = http.request({ method: 'POST', path: route, headers, createConnection: () => socket });
    const source = Readable.from(body).on('error', (error) => request.destroy(error));
    try {
      const [response] = (await once(source.pipe(request), 'response')) as [http.IncomingMessage];
      const result = (await json(response)) as T & PodtrailError;
      if (response.statusCode !== 200) throw new PodtrailError(result.code, result.message);
      return result;
    } catch (error) {
      if (error instanceof PodtrailError || error === source.errored) throw error;
      throw new PodtrailError('UNAVAILABLE', `The podtrail that held ${directory} has stopped. Run this again.`);
    } finally {
      source.destroy();
      request.on('error', () => undefined);
      socket.destroy();
    }
  }
  const options = { keys, keyFile: path.resolve(keyFile), checkpoints: checkpoints?.map((file) => path.resolve(file)) };
  const names = [
    ...Object.keys({ ...ROUTES, ...ADMIN_PATHS }),
    'fit',
    'check',
    'attest',
    'rotateKey',
    'startNewOrigin',
    'recordSettings',
    'drain',
  ];
  const calls = names.map((name) => [name, (query?: object) => post(`/${name}`, [JSON.stringify({ options, query })])]);
  return {
    ...(Object.fromEntries(calls) as StoreApi),
    importer(target) {
      const query = { id: crypto.randomUUID(), target: JSON.stringify(target) };
      return uploading((body, name) => post(`/import?${new URLSearchParams({ ...query, name }).toString()}`, body));
    },
  };
}
