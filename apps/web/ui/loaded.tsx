import type { ReactNode } from 'react';
import { Link, useLocation } from 'react-router';
import { ProblemError } from '../../../libs/client/api.js';
import { inPageWords } from '../logic/problems.js';
import type { Loading, Paged } from '../state/queries.js';
import { useCluster } from '../state/scope.js';
import { Heading } from './layout.js';
import { Go } from './links.js';

const TITLES = new Map([
  [400, 'That cannot be asked'],
  [403, 'You may not see this'],
  [404, 'Not on record'],
  [503, 'The server is not answering'],
]);

const statusOf = (error: Error): number => (error instanceof ProblemError ? error.status : 500);

export function Failure({ error, retry }: { error: Error; retry: () => unknown }): ReactNode {
  const status = statusOf(error);
  const { pathname } = useLocation();
  const cluster = useCluster()?.name ?? '';
  return (
    <div className="empty failure" role="alert">
      <strong>{TITLES.get(status) ?? 'Something went wrong'}</strong>
      <p>{inPageWords(error.message)}</p>
      {status === 400 && <Link to={`${pathname}?${new URLSearchParams({ cluster })}`}>Clear the filters</Link>}
      {status === 404 &&
        (pathname.startsWith('/queues/') ? (
          <Go to={['queues']}>List the queues</Go>
        ) : (
          <Go to={['pods']}>Search the Pods</Go>
        ))}
      {(status >= 500 || status === 429) && <button onClick={() => void retry()}>Try again</button>}
    </div>
  );
}

interface LoadedProps<Data> {
  from: Loading<Data>;
  /** The view's heading until there is an answer to take one from. */
  title?: string;
  children: (data: Data) => ReactNode;
}

/** While the server is away the last answer stays on screen, and says so. */
export function Loaded<Data>({ from, title, children }: LoadedProps<Data>): ReactNode {
  const { data, error, isPlaceholderData, refetch } = from;
  if (data !== undefined && (!error || statusOf(error) >= 429))
    return (
      <div className="stack" aria-busy={isPlaceholderData}>
        {error && <p className="notice waiting">This may be out of date. {inPageWords(error.message)}</p>}
        {children(data)}
      </div>
    );
  return (
    <>
      {title && <Heading title={title} />}
      {error ? (
        <Failure error={error} retry={refetch} />
      ) : (
        <p className="loading" role="status" aria-busy>
          Loading…
        </p>
      )}
    </>
  );
}

export function More({ of }: { of: Paged<unknown> }): ReactNode {
  return (
    of.more && (
      <button className="more" onClick={of.more}>
        Show more
      </button>
    )
  );
}
