import { dataOf } from '../options.js';
import { print } from '../terminal.js';
import type { Role, ServeFlags } from './flags.js';
import type { Resources } from './resources.js';

export function announceAddress(url: string, hasApi: boolean): void {
  print(`Listening on ${url}  (${hasApi ? 'REST at /api/v1, GraphQL at /graphql' : 'health and metrics only'})`);
}

export function announce(flags: ServeFlags, roles: ReadonlySet<Role>, resources: Resources, url: string): void {
  const { cluster, connection, store, kafka } = resources;
  if (connection && roles.has('collector')) {
    const scope = flags.namespace ? `, namespaces ${flags.namespace.join(', ')}` : '';
    print(`Recording cluster "${cluster}" at ${connection.server} (context ${connection.contextName}${scope}).`);
  }
  if (kafka) print(`Log:      Kafka topic ${kafka.topic}`);
  const database = flags.databaseUrl && `Postgres database ${new URL(flags.databaseUrl).pathname.slice(1)}`;
  if (store) print(`Store:    ${database || dataOf(flags)}`);
  announceAddress(url, roles.has('api'));
}
