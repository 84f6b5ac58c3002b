import { addressOf } from '../../../libs/db/address.js';
import { dataOf } from '../options.js';
import { print } from '../terminal.js';
import type { ServeConfig } from './config.js';
import type { ServeFlags } from './flags.js';

export function announceAddress(url: string, hasApi: boolean): void {
  print(`Listening on ${url}  (${hasApi ? 'REST at /api/v1, GraphQL at /graphql' : 'health and metrics only'})`);
}

export function announce(flags: ServeFlags, { collector, api, kafka, hasStore }: ServeConfig, url: string): void {
  if (collector) {
    const { cluster, connection } = collector;
    const scope = flags.namespace ? `, namespaces ${flags.namespace.join(', ')}` : '';
    print(`Recording cluster "${cluster}" at ${connection.server} (context ${connection.contextName}${scope}).`);
  }
  if (kafka) print(`Log:      Kafka topic ${kafka.topic}`);
  const database = flags.databaseUrl && `Postgres database ${addressOf(flags.databaseUrl).url.pathname.slice(1)}`;
  if (hasStore) print(`Store:    ${database || dataOf(flags)}`);
  announceAddress(url, api !== undefined);
}
