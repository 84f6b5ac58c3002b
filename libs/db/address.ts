import { readFileSync } from 'node:fs';
import type { ConnectionOptions } from 'node:tls';
import { messageOf, PodtrailError } from '../domain/errors.js';

export type Environment = Readonly<Record<string, string | undefined>>;

/** One way to protect a connection. */
export interface Protection {
  ssl: ConnectionOptions | false;
  /** What it gives up, if the mode has a stronger way before it. */
  lack?: string;
}

export interface Address {
  /** For pg: with a host, and without the parameters of TLS, to which pg gives other meanings than psql. */
  url: URL;
  /** The host or the socket's directory, and the database. */
  label: string;
  /** A file beside the signing key is named after it, so it must stay the same for the same URL. */
  place: string;
  sslmode: string | undefined;
  sslnegotiation: string | undefined;
  /** To be tried in this order. */
  protections: Protection[];
}

/** psql lets a URL leave its host out even after a user or before a port, and `URL` does not. */
const NO_HOST = /^(postgres(?:ql)?:\/\/(?:[^/?]*@)?)(?=(?::\d+)?(?:[/?]|$))/;

const badInput = (message: string): PodtrailError => new PodtrailError('BAD_INPUT', message);

function pem(name: string, file: string | undefined): string | undefined {
  try {
    return file && readFileSync(file, 'utf8');
  } catch (error) {
    throw badInput(`Cannot read the database's ${name}: ${messageOf(error)}. Check the path.`);
  }
}

/** The ways that psql allows in a mode, the strongest first, so that a certificate is verified whenever it can be. */
function protectionsOf(mode: string | undefined, files: ConnectionOptions): Protection[] {
  const verified: Protection = { ssl: files };
  const anyName = { ssl: { ...files, checkServerIdentity: () => undefined }, lack: "the server's name is not checked" };
  const anyServer = { ssl: { ...files, rejectUnauthorized: false }, lack: "the server's certificate is not verified" };
  const encrypted = [verified, files.ca ? anyName : anyServer];
  switch (mode) {
    case undefined:
      return files.ca || files.cert ? [verified] : [{ ssl: false }, verified, anyServer];
    case 'disable':
      return [{ ssl: false }];
    case 'allow':
    case 'prefer':
      return [...encrypted, { ssl: false, lack: 'the connection is not encrypted' }];
    case 'require':
      return encrypted;
    // Anyone can get a certificate from a public authority, so without one's own only the name proves anything.
    case 'verify-ca':
      return files.ca ? encrypted : [verified];
    case 'verify-full':
      return [verified];
    case 'no-verify':
      return [{ ssl: anyServer.ssl }];
    default:
      throw badInput(`There is no sslmode "${mode}". Use disable, allow, prefer, require, verify-ca or verify-full.`);
  }
}

/** pg's own `ssl=`, as a mode. */
const MODE_OF_SSL: Environment = { true: 'verify-full', 1: 'verify-full', false: 'disable', 0: 'disable' };

/** Reads a URL as psql does. */
export function addressOf(text: string, environment: Environment = {}): Address {
  const whole = text.replace(NO_HOST, '$1localhost');
  const url = URL.canParse(whole) ? new URL(whole) : undefined;
  if (!url || !/^postgres(ql)?:$/.test(url.protocol))
    throw badInput('--database-url must look like postgres://USER:PASSWORD@HOST:5432/DATABASE.');
  const { searchParams: parameters, hostname, port, pathname } = url;
  const isHostless = whole !== text;
  if (isHostless && !parameters.has('host') && environment.PGHOST) parameters.set('host', environment.PGHOST);
  const take = (name: string): string | undefined => {
    const value = parameters.get(name);
    parameters.delete(name);
    return value || undefined;
  };
  const setting = (name: string): string | undefined =>
    take(name) ?? (environment[`PG${name.toUpperCase()}`] || undefined);

  const [root, cert, key, sslnegotiation] = ['sslrootcert', 'sslcert', 'sslkey', 'sslnegotiation'].map(setting);
  const [ssl, named, isKnowing] = [take('ssl'), take('sslmode'), take('uselibpqcompat') === 'true'];
  const asked = named ?? (ssl ? (MODE_OF_SSL[ssl] ?? ssl) : environment.PGSSLMODE || undefined);
  const isStrict = root === 'system' ? asked !== 'disable' : sslnegotiation === 'direct' && !asked;
  const sslmode = isStrict ? 'verify-full' : asked;
  const host = parameters.get('host') ?? url.host.replace(/%2f/gi, '/');
  const files = (): ConnectionOptions => ({
    ca: pem('sslrootcert', root === 'system' ? undefined : root),
    cert: pem('sslcert', cert),
    key: pem('sslkey', key),
  });
  // Postgres offers no TLS on a socket.
  const protections = host.startsWith('/') ? protectionsOf('disable', {}) : protectionsOf(sslmode, files());
  return {
    url,
    label: `${host}${pathname}`,
    place: `${isHostless ? '' : hostname}:${port || 5432}${pathname}`,
    sslmode,
    sslnegotiation,
    // To pg, `uselibpqcompat` gives up verification but never encryption, so the loss of that is still told.
    protections: isKnowing ? protections.map((way) => (way.ssl ? { ssl: way.ssl } : way)) : protections,
  };
}
