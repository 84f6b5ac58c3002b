import { chmodSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { run } from './install.js';

/** A root, an intermediate that it signed, and a server's certificate from that, for `names` such as `IP:127.0.0.1`. */
export async function makeCertificates(directory: string, names: string) {
  const file = (name: string) => path.join(directory, name);
  const make = (name: string, issuer: string | undefined, ...extensions: string[]) =>
    run('openssl', [
      ...`req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=${name}`.split(' '),
      ...(issuer ? ['-CA', file(`${issuer}.crt`), '-CAkey', file(`${issuer}.key`)] : []),
      ...extensions.flatMap((extension) => ['-addext', extension]),
      ...['-keyout', file(`${name}.key`), '-out', file(`${name}.crt`)],
    ]);
  await make('root', undefined);
  await make('stranger', undefined);
  await make('intermediate', 'root');
  await make('server', 'intermediate', 'basicConstraints=CA:FALSE', `subjectAltName=${names}`);
  chmodSync(file('server.key'), 0o600);
  return {
    root: file('root.crt'),
    intermediate: file('intermediate.crt'),
    /** A root that signed nothing here. */
    stranger: file('stranger.crt'),
    key: file('server.key'),
    /** PEM text: the server's certificate, then the intermediate. */
    chain: readFileSync(file('server.crt'), 'utf8') + readFileSync(file('intermediate.crt'), 'utf8'),
  };
}
