import { messageOf, PodtrailError } from '../domain/errors.js';
import { type Address, addressOf, type Environment, type Protection } from './address.js';
import { open } from './connect.js';
import { ServerClient } from './server-client.js';
import type { Database } from './sql.js';

export interface ServerOptions {
  /** For `PGSSLMODE` and its like. */
  environment?: Environment;
  /** Told if the connection is less protected than it could be. */
  onWarning?: (message: string) => void;
}

/** For each of two pools: one for questions, and one for everything else. */
const POOL = { max: 10, keepAlive: true, keepAliveInitialDelayMillis: 10_000, connectionTimeoutMillis: 30_000 };

const codeOf = (error: unknown): string => (error as { code?: string }).code ?? '';
const isDistrusted = (error: unknown): boolean => /CERT|^UNABLE_TO_/.test(codeOf(error));
const hasNoTls = (error: unknown): boolean => messageOf(error) === 'The server does not support SSL connections';

/** pg_hba.conf may admit a user only with TLS, or only without. The second is how PgBouncer says so. */
const wantsOtherEncryption = (error: unknown): boolean =>
  codeOf(error) === '28000' || messageOf(error) === 'SSL required';

function refusalOf(error: unknown, { label }: Address): PodtrailError {
  if (error instanceof PodtrailError) return error;
  // A wrong password, a missing database or a missing right does not pass with time.
  const lasting = /^(28|3D|42)/.test(codeOf(error));
  const remedy = isDistrusted(error)
    ? 'Name its certificate authority with sslrootcert=FILE in --database-url, and use a host name that its certificate has'
    : /statement pooling/.test(messageOf(error))
      ? 'Put the pooler in transaction or session mode'
      : 'Check --database-url, and that Postgres is running';
  const message = `Cannot open the database at ${label}: ${messageOf(error)}. ${remedy}.`;
  return new PodtrailError(lasting ? 'FAILED' : 'UNAVAILABLE', message);
}

function openWith({ url, sslnegotiation }: Address, { ssl }: Protection): Promise<Database> {
  const config = { ...POOL, connectionString: url.href, ssl, sslnegotiation, Client: ServerClient };
  return open('server', config as Parameters<typeof open>[1]);
}

const warningOf = ({ label, sslmode }: Address, lack: string, fault: unknown): string =>
  `For the database at ${label}, ${lack}: ${messageOf(fault).trim()}. ` +
  `${sslmode ? `sslmode=${sslmode}` : 'A URL without sslmode'} allows that, as in psql. ` +
  'To rule out an impostor, use sslmode=verify-full with sslrootcert=FILE.';

/** The first protection that works holds from then on, so no later connection can be talked into a weaker one. */
export async function connectServer(url: string, { environment, onWarning }: ServerOptions = {}): Promise<Database> {
  const address = addressOf(url, environment);
  let fault: unknown;
  for (const protection of address.protections) {
    const { ssl, lack } = protection;
    // To check less of the certificate helps only if that was the trouble.
    if (ssl && lack && !isDistrusted(fault)) continue;
    const warning = lack && warningOf(address, lack, fault);
    try {
      const db = await openWith(address, protection);
      if (warning) onWarning?.(warning);
      return { ...db, place: address.place };
    } catch (error) {
      // An impostor can take the password and then refuse it.
      if (warning && !isDistrusted(error)) onWarning?.(warning);
      // That the server has no TLS says less than why it refused a connection without.
      if (!fault || !hasNoTls(error)) fault = error;
      if (!isDistrusted(error) && !hasNoTls(error) && !wantsOtherEncryption(error)) break;
    }
  }
  throw refusalOf(fault, address);
}
