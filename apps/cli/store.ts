import type { Custody } from '../../libs/domain/custody.js';
import type { CustodyOptions } from '../../libs/store/custody.js';
import type { Database } from '../../libs/store/sql.js';
import { existingLocationOf, type ServerFlags, type StoreFlags } from './options.js';
import { withClient } from './remote.js';

// The store's code loads only here, so that a bundle is verified, and a server asked, without it.

export async function withDatabase<T>(flags: StoreFlags, work: (db: Database) => Promise<T>): Promise<T> {
  const location = existingLocationOf(flags);
  const store = await (await import('../../libs/store/index.js')).openStore(location);
  try {
    return await work(store.db);
  } finally {
    await store.close();
  }
}

/** Acts through the server that `--server` names, else on the store, for which the options are. */
export function withCustody<T>(
  flags: StoreFlags & ServerFlags,
  work: (custody: Custody) => Promise<T>,
  options: CustodyOptions = {},
): Promise<T> {
  if (flags.server) return withClient(flags, work);
  return withDatabase(flags, async (db) =>
    work((await import('../../libs/store/custody.js')).storeCustody(db, options)),
  );
}
