import { BlockList, isIP } from 'node:net';
import { PodtrailError } from '../../domain/errors.js';

export type Environment = Readonly<Record<string, string | undefined>>;

const NEVER_PROXIED = ['localhost', '127.0.0.0/8', '::1'];
const SCHEMES = /^(https?|socks5h?):$/;

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 6 ? 'ipv6' : 'ipv4');
const unbracketed = (host: string): string => host.replace(/^\[(.*)\]$/, '$1');

function isInNetwork(host: string, network: string): boolean {
  const [address = '', written] = network.split('/');
  const most = isIP(address) === 6 ? 128 : 32;
  const bits = written === undefined ? most : Number(/^\d+$/.exec(written)?.[0]);
  if (!isIP(address) || !(bits <= most)) return false;
  const list = new BlockList();
  list.addSubnet(address, bits, familyOf(address));
  return list.check(host, familyOf(host));
}

function exempts(rule: string, host: string, port: string): boolean {
  if (rule === '*') return true;
  const [, named = rule, onlyPort = port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(rule) ?? [];
  if (!named || onlyPort !== port) return false;
  if (isIP(host)) return isInNetwork(host, unbracketed(named));
  const domain = named.replace(/^\*\./, '.');
  return domain.startsWith('.') ? host.endsWith(domain) : `.${host}`.endsWith(`.${domain}`);
}

/**
 * The proxy that the environment names for a URL, by the rules of Go, and so of kubectl. npm's libraries for this know
 * no networks, such as `10.0.0.0/8`, which is how a cluster's own addresses are usually exempted.
 */
export function proxyFor(url: URL, environment: Environment): URL | undefined {
  const read = (name: string): string => environment[name] || environment[name.toLowerCase()] || '';
  const secure = url.protocol === 'https:';
  const variable = secure ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const text = read(variable).trim();
  if (!text) return undefined;
  const rules = [...NEVER_PROXIED, ...read('NO_PROXY').toLowerCase().split(',')];
  const port = url.port || (secure ? '443' : '80');
  if (rules.some((rule) => exempts(rule.trim(), unbracketed(url.hostname), port))) return undefined;
  const address = text.includes('://') ? text : `http://${text}`;
  if (URL.canParse(address) && SCHEMES.test(new URL(address).protocol)) return new URL(address);
  // Its value may hold a password.
  throw new PodtrailError(
    'BAD_INPUT',
    `${variable} must look like http://HOST:PORT, or the same with https or socks5. Correct it, or add ${url.hostname} to NO_PROXY.`,
  );
}
