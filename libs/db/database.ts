import path from 'node:path';
import type { DirectoryOptions } from './embedded/directory.js';
import type { ServerOptions } from './server.js';
import type { Database } from './sql.js';

export interface StoreLocation extends DirectoryOptions, ServerOptions {
  /** A directory for the embedded database. */
  data?: string;
  /** A Postgres server. It outranks `data`. */
  databaseUrl?: string;
}

/** With neither a directory nor a server, the database lives in memory. Drivers load only when they are needed. */
export async function openDatabase(location: StoreLocation): Promise<Database> {
  const { databaseUrl, data } = location;
  if (databaseUrl) return (await import('./server.js')).connectServer(databaseUrl, location);
  if (data) {
    const db = await (await import('./embedded/directory.js')).openDirectory(data, location);
    return { ...db, place: path.resolve(data) };
  }
  return (await import('./embedded/engine.js')).startEngine(undefined, location.onFault);
}
