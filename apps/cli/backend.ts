import type { Store } from '../../libs/projections/store.js';
import type { StoreApi, StoreApiOptions } from '../api/local/store-api.js';
import { existingLocationOf, keyFileOf, locationOf, type BackendFlags } from './options.js';
import { holderApi, localError, serverApi } from './remote.js';

/** `store` is there if this process has opened it. */
export type Backend = StoreApi & { store?: Store; close?(): Promise<void> | void };

export interface SourceFlags extends BackendFlags {
  /** As a kubectl plugin: what the context leads to, in place of a server or a store. */
  source?: () => Backend | Promise<Backend>;
}

interface Options extends Omit<StoreApiOptions, 'keyFile'> {
  /** Make the store if it is missing. */
  create?: boolean;
}

/** The store's code loads only here, so that a bundle is verified, and a server asked, without it. */
async function open(flags: SourceFlags, { create, ...rest }: Options): Promise<Backend> {
  if (flags.source) return flags.source();
  if (flags.server) return serverApi(flags);
  const location = (create ? locationOf : existingLocationOf)(flags);
  const options = { ...rest, keyFile: keyFileOf(flags) };
  const { openStore } = await import('../../libs/projections/store.js');
  const { DirectoryHeld } = await import('../../libs/db/embedded/holder.js');
  try {
    const store = await openStore({ ...location, asGuest: true });
    (await import('../api/local/host.js')).hostGuests(store, 'command');
    return {
      ...(await import('../api/local/store-api.js')).storeApi(store, options),
      store,
      close: () => store.close(),
    };
  } catch (error) {
    if (error instanceof DirectoryHeld) return { ...holderApi(error, options), close: error.holder.leave };
    throw error;
  }
}

/** Works with the server that `--server` names, else with the store, or with the process that holds its directory. */
export async function withBackend<T>(
  flags: SourceFlags,
  work: (backend: Backend) => Promise<T>,
  options: Options = {},
): Promise<T> {
  const backend = await open(flags, options);
  try {
    return await work(backend);
  } catch (error) {
    throw localError(error);
  } finally {
    await backend.close?.();
  }
}
