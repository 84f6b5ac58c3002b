import { existsSync } from 'node:fs';
import { hostname } from 'node:os';
import { fileURLToPath } from 'node:url';
import { PodtrailError } from '../../../libs/domain/errors.js';
import type { Policy } from '../../../libs/domain/policy/model.js';
import { refuseShortRetention } from '../../../libs/domain/retention.js';
import type { ClusterConnection } from '../../../libs/kube/watch/connection.js';
import type { KafkaOptions } from '../../../libs/log/client.js';
import type { Logger } from '../../../libs/telemetry/logger.js';
import { VERSION } from '../../../libs/runtime/version.js';
import type { ApiOptions, ListenOptions } from '../../api/options.js';
import type { CollectorConfig } from '../../collector/collector.module.js';
import type { ProjectorOptions } from '../../projector/options.js';
import { kafkaOptionsOf } from '../kafka-flags.js';
import { keyFileOf } from '../options.js';
import { auditTokenOf, authOf, checkAccess, tlsOf } from './access.js';
import { connectCluster } from './cluster.js';
import type { Role, ServeFlags } from './flags.js';
import type { NotifyConfig } from './notify.js';
import { policiesOf } from './policies.js';

const WEB_ROOT = fileURLToPath(new URL('../../web', import.meta.url));

/** What `serve` was asked to do, checked. A role that the process does not have is left out. */
export interface ServeConfig {
  listen: ListenOptions;
  tracesUrl?: string;
  kafka?: KafkaOptions;
  hasStore: boolean;
  /** It contacts nobody until its first request. */
  connection?: ClusterConnection;
  /** The name of this process's own cluster. */
  cluster?: string;
  /** To put on record. */
  policies?: Policy[];
  collector?: CollectorConfig;
  projector?: ProjectorOptions;
  notify?: NotifyConfig;
  api?: ApiOptions;
}

function rolesOf(flags: ServeFlags): Set<Role> {
  const roles = new Set<Role>(flags.roles ?? ['collector', 'projector', 'api']);
  if (!flags.watch) roles.delete('collector');
  if (roles.size === 0)
    throw new PodtrailError('BAD_INPUT', '--no-watch leaves a collector nothing to do. Drop one of the two.');
  if (
    flags.roles &&
    !flags.databaseUrl &&
    !(roles.has('projector') && roles.has('api')) &&
    !(flags.kafkaBrokers && roles.size === 1 && roles.has('collector'))
  ) {
    throw new PodtrailError(
      'BAD_INPUT',
      'Roles that run apart must share a Postgres server. Give --database-url; a collector alone may have --kafka-brokers instead.',
    );
  }
  return roles;
}

function tracesUrlOf(flags: ServeFlags): string | undefined {
  const { OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: whole, OTEL_EXPORTER_OTLP_ENDPOINT: usual } = process.env;
  const base = flags.otlpEndpoint ?? (whole ? undefined : usual);
  const url = base ? `${base.replace(/\/(v1\/traces)?$/, '')}/v1/traces` : whole;
  if (url && !/^https?:\/\//.test(url))
    throw new PodtrailError('BAD_INPUT', '--otlp-endpoint must be a URL such as http://HOST:4318.');
  return url;
}

function collectorOf(flags: ServeFlags, connection: ClusterConnection): CollectorConfig {
  return {
    connection,
    cluster: flags.cluster ?? connection.clusterName,
    name: hostname(),
    namespaces: flags.namespace,
    schedulerMetrics: flags.schedulerMetrics,
    kubeletMetrics: flags.kubeletMetrics,
    staleAfterSeconds: flags.staleAfter,
    markIntervalMs: flags.markInterval && flags.markInterval * 1000,
  };
}

function projectorOf(flags: ServeFlags): ProjectorOptions {
  const retentionSeconds = flags.retention === 'forever' ? undefined : flags.retention;
  if (!flags.allowShortRetention) {
    refuseShortRetention('--retention', retentionSeconds, '--allow-short-retention');
    refuseShortRetention('--keep-ids', flags.keepIds, '--allow-short-retention');
  }
  return {
    consumer: flags.kafkaBrokers && { group: flags.kafkaGroup },
    keyFile: keyFileOf(flags),
    checkpointDir: flags.checkpointDir,
    retentionSeconds,
    keepIdsSeconds: flags.keepIds,
  };
}

function apiOf(flags: ServeFlags, connection: ClusterConnection | undefined, cluster: string | undefined): ApiOptions {
  return {
    keyFile: keyFileOf(flags),
    poolLabel: flags.poolLabel,
    auth: authOf(flags, connection),
    anonymousAdmin: flags.anonymousAdmin,
    auditToken: auditTokenOf(flags),
    defaultCluster: cluster,
    webRoot: existsSync(WEB_ROOT) ? WEB_ROOT : undefined,
    basePath: flags.basePath,
    version: VERSION,
  };
}

async function notifyIn(flags: ServeFlags, roles: Set<Role>, logger: Logger): Promise<NotifyConfig | undefined> {
  if (!flags.notify && flags.notifyConfig === undefined) return undefined;
  if (!roles.has('projector')) {
    logger.warn('--notify and --notify-config do nothing here: give them to a process with the projector role.');
    return undefined;
  }
  const notify = await (await import('./notify.js')).notifyOf(flags);
  if (notify.ownSecretFile && flags.databaseUrl)
    logger.warn('This process made its own secret for alerts. Give all replicas the same, in PODTRAIL_NOTIFY_SECRET.');
  if (!roles.has('api') && !flags.publicUrl)
    logger.warn('Alerts will have no link, since this process serves no page. Give its address with --public-url.');
  return notify;
}

/** Refuses wrong flags before a store is made or opened for nothing. */
export async function configOf(flags: ServeFlags, logger: Logger): Promise<ServeConfig> {
  const roles = rolesOf(flags);
  if (roles.has('api')) checkAccess(flags);
  const { host, port, basePath } = flags;
  const listen = { host, port, basePath, tls: tlsOf(flags), allowedHosts: flags.allowedHost };
  const projector = projectorOf(flags);
  if ((projector.retentionSeconds ?? projector.checkpointDir) && !roles.has('projector'))
    logger.warn('--retention and --checkpoint-dir do nothing here: give them to a process with the projector role.');
  const tracesUrl = tracesUrlOf(flags);
  const kafka = kafkaOptionsOf(flags, (message) => logger.warn(message));
  const policies = await policiesOf(flags);
  const notify = await notifyIn(flags, roles, logger);
  const reviewsTokens = roles.has('api') && flags.auth === 'kubernetes';
  const connection = roles.has('collector') || reviewsTokens ? await connectCluster(flags) : undefined;
  const cluster = flags.cluster ?? connection?.clusterName;
  return {
    listen,
    tracesUrl,
    kafka,
    hasStore: !kafka || roles.has('projector') || roles.has('api'),
    connection,
    cluster,
    policies,
    collector: roles.has('collector') && connection ? collectorOf(flags, connection) : undefined,
    projector: roles.has('projector') ? projector : undefined,
    notify,
    api: roles.has('api') ? apiOf(flags, connection, cluster) : undefined,
  };
}
