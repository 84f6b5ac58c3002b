import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Limits } from '../../../libs/domain/limit-settings.js';
import { type KafkaFlags, withKafkaFlags } from '../kafka-flags.js';
import { withLimitFlags } from '../limit-flags.js';
import { type StoreFlags, withKeyFlag, withStoreFlags } from '../options.js';
import { atLeastASecond, clusterName, integer, list } from '../values.js';
import { grantList, groupList } from './group-list.js';

const ROLES = ['collector', 'projector', 'api'] as const;
export type Role = (typeof ROLES)[number];

export interface ServeFlags extends StoreFlags, KafkaFlags, Limits {
  kubeconfig?: string;
  context?: string;
  inCluster?: boolean;
  cluster?: string;
  watch: boolean;
  namespace?: string[];
  schedulerMetrics?: string[];
  kubeletMetrics?: string[];
  staleAfter?: number;
  markInterval?: number;
  poolLabel?: string;
  /** False for `--no-policy`. */
  policy?: string[] | boolean;
  roles?: Role[];
  kafkaGroup?: string;
  host: string;
  port: number;
  allowedHost?: string[];
  basePath?: string;
  tlsCert?: string;
  tlsKey?: string;
  auth?: 'none' | 'kubernetes' | 'oidc';
  auditorGroup?: string[];
  adminGroup?: string[];
  anonymousAdmin?: boolean;
  oidcIssuer?: string;
  oidcAudience?: string;
  oidcGroupsClaim?: string;
  oidcUserClaim?: string;
  oidcGrant?: string[];
  oidcClientId?: string;
  oidcScopes?: string[];
  oidcAuthParam?: string[];
  auditToken?: string;
  auditTokenFile?: string;
  checkpointDir?: string;
  retention?: number | 'forever';
  keepIds?: number;
  notify?: string[];
  notifyConfig?: string;
  notifySecret?: string;
  notifySecretFile?: string;
  publicUrl?: string;
  otlpEndpoint?: string;
  logLevel: 'debug' | 'info' | 'warn' | 'error' | 'silent';
}

/** The last of `--policy` and `--no-policy` holds. */
const policyFiles = (text: string, before?: string[] | false): string[] => list(text, before || []);

function roles(text: string, before?: string[]): string[] {
  const given = list(text, before);
  if (given.length > 0 && given.every((role) => ROLES.includes(role as Role))) return given;
  throw new InvalidArgumentError(`Choose among ${ROLES.join(', ')}.`);
}

export const logLevelOption = (): Option =>
  new Option('--log-level <level>', 'of the JSON log on standard error')
    .choices(['debug', 'info', 'warn', 'error', 'silent'])
    .default('info');

const scopes = (text: string, before?: string[]): string[] => list(text.replace(/\s/g, ','), before);

function basePath(text: string): string {
  const path = text.replace(/\/$/, '');
  if (!/^(\/[\w~-][\w.~-]*)*$/.test(path)) throw new InvalidArgumentError('Give a path such as /podtrail.');
  if (/^\/(api|assets|graphql|healthz|readyz|metrics)(\/|$)/.test(path))
    throw new InvalidArgumentError('podtrail has routes of its own there. Give a path such as /podtrail.');
  return path;
}

/** A URL may hold commas. It is checked later, since commander's refusal would print it. */
const another = (text: string, before: string[] = []): string[] => [...before, text];

function publicUrl(text: string): string {
  if (/^https?:\/\/[^\s?#@]+$/i.test(text) && URL.canParse(text)) return new URL(text).href.replace(/\/$/, '');
  throw new InvalidArgumentError('Give the address of the page, such as https://podtrail.example.com.');
}

export function withListenFlags(command: Command): Command {
  return command
    .optionsGroup('Listening:')
    .option('--host <address>', 'any but loopback needs --auth', '127.0.0.1')
    .option('--port <n>', '0 takes any free port', integer(0, 65_535), 7480)
    .option('--allowed-host <list>', "names besides loopback's by which the server is reached", list)
    .addOption(new Option('--auth <mode>', 'how callers sign in').choices(['kubernetes', 'oidc', 'none']))
    .addOption(logLevelOption());
}

export function withServeFlags(command: Command): Command {
  command
    .optionsGroup('The cluster:')
    .option('--kubeconfig <file>', 'default: $KUBECONFIG, else ~/.kube/config')
    .option('--context <name>', 'default: the current one')
    .option('--in-cluster', "use the Pod's ServiceAccount")
    .option('--cluster <name>', 'the name to record it under (default: the one in its kubeconfig)', clusterName)
    .option('--no-watch', 'watch nothing; serve what is on record')
    .option('-n, --namespace <list>', 'watch only these namespaces', list)
    .option('--scheduler-metrics <urls>', "where to read schedulers' feature gates", list)
    .option('--kubelet-metrics <urls>', "where to read kubelets' feature gates", list)
    .option('--stale-after <duration>', "when a node's report counts as stale", atLeastASecond)
    .option('--mark-interval <duration>', 'between coverage marks (default: 30s)', atLeastASecond);
  withKeyFlag(withStoreFlags(command.optionsGroup('The store:')))
    .option('--roles <list>', 'of collector, projector and api (default: all)', roles)
    .option('--checkpoint-dir <dir>', 'save every signed checkpoint here too')
    .option(
      '--retention <duration>',
      'remove histories that ended longer ago, such as 12mo (default: forever)',
      (text) => (text === 'forever' ? text : atLeastASecond(text)),
    )
    .option(
      '--keep-ids <duration>',
      'keep their ids this much longer (default: the retention, up to 30d)',
      atLeastASecond,
    )
    .option('--allow-short-retention', 'let those, or --kafka-retention, be under a day');
  withListenFlags(command)
    .option('--base-path <path>', 'where a proxy serves the page, such as /podtrail', basePath)
    .option('--tls-cert <file>', 'serve HTTPS with this certificate')
    .option('--tls-key <file>', "that certificate's key")
    .option('--otlp-endpoint <url>', 'send traces here (default: $OTEL_EXPORTER_OTLP_ENDPOINT, else nowhere)')
    .option('--pool-label <key>', "the node label that names a node's pool (default: the well-known ones)")
    .optionsGroup('Access:')
    .option('--auditor-group <list>', 'groups that read everything', groupList)
    .option('--admin-group <list>', 'groups that may also import, hold, prune, erase and rebuild', groupList)
    .option('--anonymous-admin', 'without sign-in, let every caller prune, erase, rebuild and release holds')
    .option('--oidc-issuer <url>', 'for --auth oidc')
    .option('--oidc-audience <name>', 'for --auth oidc')
    .option('--oidc-groups-claim <name>', 'a name, or a path such as realm_access.roles (default: groups)')
    .option('--oidc-user-claim <name>', 'default: sub')
    .option('--oidc-grant <list>', 'GROUP=CLUSTER/NAMESPACE, or GROUP=CLUSTER/* for a whole cluster', grantList)
    .option('--oidc-client-id <id>', 'the public client as which the page signs in (default: the audience)')
    .option('--oidc-scopes <list>', 'what the page asks for (default: the useful ones that the provider lists)', scopes)
    .option('--oidc-auth-param <list>', "NAME=VALUE to add to the page's authorization request", list)
    .option(
      '--audit-token <token>',
      'turns the audit webhook on; others can read a command line, so prefer the variable',
    )
    .option('--audit-token-file <file>', 'a file that holds that token');
  withLimitFlags(command)
    .option('--policy <file>', 'raise PolicyViolated for its policies from now on; repeat it for more', policyFiles)
    .option('--no-policy', 'end the policies that are on record')
    .optionsGroup('Alerts:')
    .option('--notify <url>', 'post each new or withdrawn warning to this webhook; repeat it for more', another)
    .option('--notify-config <file>', 'webhook, Slack and Alertmanager targets, with their routes')
    .option('--notify-secret <secret>', 'signs webhooks; prefer the variable (default: one made under --data)')
    .option('--notify-secret-file <file>', 'a file that holds that secret')
    .option('--public-url <url>', "the page's address, for links in alerts (default: where it listens)", publicUrl);
  return withKafkaFlags(command).option(
    '--kafka-group <id>',
    "the projectors' consumer group (default: one for this store)",
  );
}
