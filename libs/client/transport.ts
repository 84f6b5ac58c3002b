import type { Problem } from './responses.js';

export interface ClientOptions {
  /** Such as `http://127.0.0.1:7480`. In a page that podtrail serves, leave it out. */
  server?: string;
  /** A function is asked before every request, so that it can renew the token. */
  token?: string | (() => string | undefined | Promise<string | undefined>);
  fetch?: typeof fetch;
}

export interface CallOptions {
  signal?: AbortSignal;
}

/** The server's refusal, or status 503 and the code `UNAVAILABLE` if it could not be reached. */
export class ProblemError extends Error {
  readonly status: number;
  readonly code: string;

  constructor({ status, code, detail }: Pick<Problem, 'status' | 'code' | 'detail'>, options?: ErrorOptions) {
    super(detail, options);
    this.name = 'ProblemError';
    this.status = status;
    this.code = code;
  }
}

async function refusalOf(url: string, response: Response): Promise<ProblemError> {
  const { status } = response;
  const body = (await response.json().catch(() => null)) as Partial<Problem> | null;
  const detail = body?.detail ?? `${url.split('?')[0]} answered HTTP ${status}. Is that podtrail's address?`;
  return new ProblemError({ status, detail, code: body?.code ?? 'FAILED' });
}

export class Transport {
  constructor(private readonly options: ClientOptions) {}

  /** Fills the path's `{names}` from the query, and puts the rest after it. */
  url(path: string, query: object = {}): string {
    const values = new Map(Object.entries(query).filter(([, value]) => value !== undefined && value !== null));
    const filled = path.replace(/\{(\w+)\}/g, (_, name: string) => {
      const value = String(values.get(name) ?? '');
      // A URL cannot hold these as a segment: it would name another route.
      if (['', '.', '..'].includes(value))
        throw new ProblemError({
          status: 400,
          code: 'BAD_INPUT',
          detail: `The parameter "${name}" needs a name or an id.`,
        });
      values.delete(name);
      return encodeURIComponent(value);
    });
    // An empty list goes as an empty value, which is refused: left out, it would ask for everything.
    const pairs = [...values].flatMap(([name, value]) =>
      (Array.isArray(value) && value.length > 0 ? value : [value]).map((one): [string, string] => [name, String(one)]),
    );
    const search = new URLSearchParams(pairs).toString();
    return `${(this.options.server ?? '').replace(/\/$/, '')}/api/v1${filled}${search && `?${search}`}`;
  }

  async send(url: string, init: RequestInit): Promise<Response> {
    const { token, server = 'the server', fetch: send = fetch } = this.options;
    const headers = new Headers(init.headers);
    const bearer = typeof token === 'function' ? await token() : token;
    if (bearer) headers.set('authorization', `Bearer ${bearer}`);
    const response = await send(url, { ...init, headers }).catch((error: Error) => {
      init.signal?.throwIfAborted();
      const why = (error.cause as Error | undefined)?.message || error.message;
      const detail =
        why === 'bad port'
          ? `Cannot reach ${server}: fetch and browsers block that port. Start podtrail serve with another --port.`
          : `Cannot reach ${server} (${why}). Check the address, and that podtrail is running.`;
      throw new ProblemError({ status: 503, code: 'UNAVAILABLE', detail }, { cause: error });
    });
    if (!response.ok) throw await refusalOf(url, response);
    return response;
  }

  async json<Body>(url: string, init: RequestInit): Promise<Body> {
    const response = await this.send(url, init);
    if (!response.headers.get('content-type')?.includes('json')) throw await refusalOf(url, response);
    return (await response.json()) as Body;
  }
}
