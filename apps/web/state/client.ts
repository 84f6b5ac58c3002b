import { QueryCache, QueryClient } from '@tanstack/react-query';
import { type Client, createClient, ProblemError } from '../../../libs/client/api.js';
import { currentToken, renewNow } from '../sign-in/renewal.js';
import { HOME_URL } from './home.js';

export const INFO_KEY = ['info'];

const api = createClient({ server: HOME_URL, token: currentToken });

export const client: Client = {
  ...api,
  // The server cuts a download off when its token runs out, so one starts with all the time that a token can give.
  download: (...args) => renewNow().then(() => api.download(...args)),
};

export const hasStatus = (error: unknown, ...statuses: number[]): boolean =>
  error instanceof ProblemError && statuses.includes(error.status);

export const queries: QueryClient = new QueryClient({
  defaultOptions: {
    queries: {
      // The server is often on loopback, where it answers whether or not the browser is online.
      networkMode: 'always',
      refetchOnWindowFocus: false,
      // A heavy question is refused with 429 while those of other people run.
      retry: (failures, error) =>
        failures < 1 && error instanceof ProblemError && (error.status >= 500 || error.status === 429),
    },
  },
  queryCache: new QueryCache({
    onError(error, { queryKey }) {
      // The token has run out, and asking who we are brings the sign-in form back.
      if (hasStatus(error, 401) && queryKey[0] !== INFO_KEY[0])
        void queries.invalidateQueries({ queryKey: INFO_KEY }, { cancelRefetch: false });
    },
  }),
});
