import type { FeedItem } from '../domain/feed.js';
import type { Admin } from '../domain/admin.js';
import type { Attested } from '../domain/attestation/model.js';
import type { FitAnswer } from '../domain/explanation/responses.js';
import type { CheckResult } from '../domain/policy/model.js';
import type { AnswerOf, CheckQuery, FitQuery, Info, QueryOf, Receipt, SignIn } from './responses.js';
import { follow, type FollowOptions } from './follow.js';
import { ADMIN_PATHS, type FeedQuery, ROUTES } from './routes.js';
import { type CallOptions, type ClientOptions, Transport } from './transport.js';

// This entry runs in browsers too: it uses nothing of Node's.
export type * from './types.js';
export type { FollowOptions } from './follow.js';
export { csvLine, csvRows } from './csv.js';
export { type CallOptions, type ClientOptions, ProblemError } from './transport.js';

type Routes = typeof ROUTES;
export type RouteName = keyof Routes;
export type ListName = { [Name in RouteName]: Routes[Name] extends { rows: string } ? Name : never }[RouteName];
export type RowOf<Name extends ListName> =
  AnswerOf<Name> extends Record<Routes[Name]['rows'], (infer Row)[]> ? Row : never;

/** The query may be left out if all its fields may. */
type Arguments<Name extends RouteName> =
  object extends QueryOf<Name>
    ? [query?: QueryOf<Name>, options?: CallOptions]
    : [query: QueryOf<Name>, options?: CallOptions];

/** One method for each query, such as `client.podTimeline({ uid })`. */
export type Askers = { [Name in RouteName]: (...args: Arguments<Name>) => Promise<AnswerOf<Name>> };

/** One method for each admin command, such as `client.prune({ before })`. */
export type Actors = {
  [Name in keyof Admin]: (query: Parameters<Admin[Name]>[0], options?: CallOptions) => ReturnType<Admin[Name]>;
};

export interface Client extends Askers, Actors {
  info(options?: CallOptions): Promise<Info>;
  /** How a browser signs in at the OpenID provider. */
  signIn(options?: CallOptions): Promise<SignIn>;
  /** Every page of a list. */
  pages<Name extends ListName>(name: Name, ...args: Arguments<Name>): AsyncGenerator<AnswerOf<Name>>;
  /** Every row of a list, page after page. */
  each<Name extends ListName>(name: Name, ...args: Arguments<Name>): AsyncGenerator<RowOf<Name>>;
  /** The feed, for ever: it reconnects and resumes by itself. It ends when `signal` aborts, and throws if refused. */
  follow(query?: FeedQuery, options?: FollowOptions): AsyncGenerator<FeedItem>;
  /** A whole list as a file; its body is a stream. */
  download<Name extends ListName>(name: Name, format: 'csv' | 'ndjson', ...args: Arguments<Name>): Promise<Response>;
  /** Whether the Pods of a manifest would get nodes. */
  fit(query: FitQuery, options?: CallOptions): Promise<FitAnswer>;
  /** Whether policies were kept. */
  check(query: CheckQuery, options?: CallOptions): Promise<CheckResult>;
  /** The same check, with its attestation and its signed bundle. */
  attest(query: CheckQuery, options?: CallOptions): Promise<Attested>;
  importFile(
    body: RequestInit['body'],
    query?: { cluster?: string; sourceCluster?: string; name?: string },
    options?: CallOptions,
  ): Promise<Receipt>;
}

type Body = Record<string, unknown>;

export function createClient(options: ClientOptions = {}): Client {
  const transport = new Transport(options);
  const ask = async (name: RouteName, query?: object, call?: CallOptions): Promise<Body> =>
    transport.json(transport.url(ROUTES[name].path, query), { signal: call?.signal });

  const post = async (path: string, query?: object, call?: CallOptions): Promise<Body> =>
    transport.json(transport.url(path, query), { method: 'POST', redirect: 'error', signal: call?.signal });

  async function* pages(name: ListName, query?: object, call?: CallOptions): AsyncGenerator<Body> {
    let page = await ask(name, query, call);
    yield page;
    // The feed always has a cursor.
    while (page.nextCursor && page.more !== false)
      yield (page = await ask(name, { ...query, cursor: page.nextCursor }, call));
  }

  const queries = (Object.keys(ROUTES) as RouteName[]).map((name) => [name, ask.bind(null, name)]);
  const commands = Object.entries(ADMIN_PATHS).map(([name, path]) => [name, post.bind(null, path)]);
  const untyped = {
    ...(Object.fromEntries([...queries, ...commands]) as Askers & Actors),
    pages,
    async *each(name: ListName, query?: object, call?: CallOptions) {
      for await (const page of pages(name, query, call)) yield* page[ROUTES[name].rows] as unknown[];
    },
    download: async (name: ListName, format: string, query?: object, call?: CallOptions) =>
      transport.send(transport.url(ROUTES[name].path, { ...query, format }), { signal: call?.signal }),
  };
  return {
    ...(untyped as Omit<Client, 'info' | 'signIn' | 'follow' | 'fit' | 'check' | 'attest' | 'importFile'>),
    info: (call) => transport.json(transport.url('/info'), { signal: call?.signal }),
    signIn: (call) => transport.json(transport.url('/sign-in'), { signal: call?.signal }),
    follow: (query = {}, call = {}) => follow(transport, query, call),
    fit: ({ manifest, ...query }, call) =>
      transport.json(transport.url('/fit', query), { method: 'POST', body: manifest, signal: call?.signal }),
    check: ({ policy, ...query }, call) =>
      transport.json(transport.url('/check', query), { method: 'POST', body: policy, signal: call?.signal }),
    attest: ({ policy, ...query }, call) =>
      transport.json(transport.url('/check/attestation', query), {
        method: 'POST',
        body: policy,
        signal: call?.signal,
      }),
    importFile: (body, query, call) => {
      // Without `redirect: 'error'`, fetch keeps a copy of the whole body in case it must be sent again.
      const init = { method: 'POST', body, duplex: 'half', redirect: 'error', signal: call?.signal } as const;
      return transport.json(transport.url('/import', query), init);
    },
  };
}
