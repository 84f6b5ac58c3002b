import { addressOf } from '../../../libs/db/address.js';
import { dataOf } from '../options.js';
import { print } from '../terminal.js';
import type { ServeConfig } from './config.js';
import type { ServeFlags } from './flags.js';

export function announceAddress(url: string, hasApi: boolean): void {
  print(`Listening on ${url}  (${hasApi ? 'REST at /api/v1, GraphQL at /graphql' : 'health and metrics only'})`);
}

/** Where links in alerts lead. A server on every address is most often reached through a forwarded port. */
export function pageOf(
  { publicUrl, basePath = '' }: ServeFlags,
  { api }: ServeConfig,
  url: string,
): string | undefined {
  return publicUrl ?? (api && url.replace(/\/\/(0\.0\.0\.0|\[::\]):/, '//localhost:') + basePath);
}

export function announce(flags: ServeFlags, config: ServeConfig, url: string): void {
  const { collector, api, kafka, hasStore, notify } = config;
  if (collector) {
    const { cluster, connection } = collector;
    const scope = flags.namespace ? `, namespaces ${flags.namespace.join(', ')}` : '';
    print(`Recording cluster "${cluster}" at ${connection.server} (context ${connection.contextName}${scope}).`);
  }
  if (kafka) print(`Log:      Kafka topic ${kafka.topic}`);
  const database = flags.databaseUrl && `Postgres database ${addressOf(flags.databaseUrl).url.pathname.slice(1)}`;
  if (hasStore) print(`Store:    ${database || dataOf(flags)}`);
  if (notify) print(`Alerts:   ${notify.targets.map(({ name, type }) => `${name} (${type})`).join(', ')}`);
  if (notify?.ownSecretFile) print(`Secret:   ${notify.ownSecretFile}  (give it to the webhook, to verify alerts)`);
  announceAddress(url, api !== undefined);
}
