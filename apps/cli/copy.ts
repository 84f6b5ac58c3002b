import { PodtrailError } from '../../libs/domain/errors.js';
import { plural } from '../../libs/domain/text.js';
import { copyStore } from '../../libs/projections/copy.js';
import { openDatabase } from '../../libs/db/database.js';
import { existingLocationOf, locationOf, serverRefused, type BackendFlags } from './options.js';
import { print, StatusLine } from './terminal.js';

export interface CopyFlags extends BackendFlags {
  to?: string;
}

export async function runCopy(flags: CopyFlags): Promise<void> {
  if (flags.server)
    throw serverRefused('the store must not change while it is copied. Stop the server, and give its --data.');
  if (!flags.to) throw new PodtrailError('BAD_INPUT', 'Name the Postgres database with --to postgres://HOST/DATABASE.');
  // If a server went on recording here, the two ledgers would grow apart under one name.
  const source = await openDatabase(existingLocationOf({ data: flags.data }));
  const status = new StatusLine();
  try {
    const target = await openDatabase(locationOf({ databaseUrl: flags.to }));
    const copying = copyStore(source, target, (rows) => status.show(() => `${plural(rows, 'row')} copied`));
    const observations = await copying.finally(() => target.close());
    status.clear();
    print(`Copied ${plural(observations, 'observation')}, with their ledger and timelines.`);
    print('From now on serve with --database-url, and keep --data: the signing key stays there.');
  } finally {
    await source.close();
  }
}
