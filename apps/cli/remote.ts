import { type Client, createClient, ProblemError } from '../../libs/client/api.js';
import { type ErrorCode, PodtrailError } from '../../libs/domain/errors.js';
import { type ServerFlags, tokenOf } from './options.js';
import { plainFetch } from './plain-fetch.js';

const CODES: Record<number, ErrorCode> = {
  400: 'BAD_INPUT',
  401: 'FORBIDDEN',
  403: 'FORBIDDEN',
  404: 'NOT_FOUND',
  413: 'TOO_LARGE',
  429: 'UNAVAILABLE',
  503: 'UNAVAILABLE',
};

/** Works with the server that `--server` names. Its refusals come out as the errors that a local store would give. */
export async function withClient<T>(flags: ServerFlags, work: (client: Client) => Promise<T>): Promise<T> {
  const { server = '' } = flags;
  if (!/^https?:\/\//.test(server) || !URL.canParse(server)) {
    throw new PodtrailError('BAD_INPUT', '--server must be a URL such as http://127.0.0.1:7480.');
  }
  try {
    return await work(createClient({ server, token: tokenOf(flags), fetch: plainFetch }));
  } catch (error) {
    if (!(error instanceof ProblemError)) throw error;
    const remedy = error.status === 401 ? ' Give a token in PODTRAIL_TOKEN or with --token-file.' : '';
    throw new PodtrailError(CODES[error.status] ?? 'FAILED', error.message + remedy);
  }
}
