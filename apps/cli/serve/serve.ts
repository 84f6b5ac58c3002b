import { once } from 'node:events';
import type { DynamicModule } from '@nestjs/common';
import { PodtrailError } from '../../../libs/domain/errors.js';
import { EVERY_CLUSTER } from '../../../libs/domain/finding.js';
import { limitSettings } from '../../../libs/domain/limit-settings.js';
import type { ObservationLog } from '../../../libs/domain/log.js';
import type { Envelope } from '../../../libs/domain/observation.js';
import type { Store } from '../../../libs/projections/store.js';
import { ResourcesModule, type ResourcesOptions } from '../../../libs/runtime/resources.module.js';
import { Teardown } from '../../../libs/runtime/teardown.js';
import { createLogger } from '../../../libs/telemetry/logger.js';
import { startTelemetry } from '../../../libs/telemetry/sdk.js';
import { VERSION } from '../../../libs/runtime/version.js';
import type { Server } from '../../api/options.js';
import { createServer } from '../../api/server.js';
import { locationOf } from '../options.js';
import { stopSwitch } from '../stop-switch.js';
import { EXIT } from '../terminal.js';
import { announce, pageOf } from './announce.js';
import { configOf, type ServeConfig } from './config.js';
import type { ServeFlags } from './flags.js';
import { policyRecorder } from './policies.js';

export interface Demo {
  fill(store: Store): Promise<void>;
  announce(url: string): void;
}

/** A process without a cluster of its own speaks for all of its store's, those still to come included. */
async function recordSettings(
  flags: ServeFlags,
  { cluster, policies }: ServeConfig,
  store: Store | null,
  log: ObservationLog,
): Promise<void> {
  const ofPolicies = await policyRecorder(policies, store);
  const settingsOf = (names: string[]): Envelope[] => [
    ...limitSettings(flags, names, Date.now()),
    ...ofPolicies(names),
  ];
  let clusters = cluster ? [cluster] : [];
  if (!cluster && store) {
    await store.append(settingsOf([EVERY_CLUSTER]));
    clusters = (await store.db.query<{ name: string }>('SELECT name FROM clusters')).map(({ name }) => name);
  }
  const settings = settingsOf(clusters);
  if (settings.length > 0) await log.append(settings);
}

/** Each role's code loads only in a process that has the role. Nest stops them last to first. */
async function modulesOf(
  { collector, projector, notify, api }: ServeConfig,
  demo: boolean,
  page: Promise<string | undefined>,
): Promise<DynamicModule[]> {
  return [
    collector && (await import('../../collector/collector.module.js')).CollectorModule.register(collector),
    projector && (await (await import('../../projector/projector.module.js')).ProjectorModule.register(projector)),
    notify && (await import('../../projector/notify/notify.module.js')).NotifyModule.register({ ...notify, page }),
    api && (await import('../../api/api.module.js')).ApiModule.register({ ...api, demo }),
  ].filter((module) => module !== undefined);
}

export async function serve(flags: ServeFlags, demo?: Demo): Promise<void> {
  const stop = stopSwitch();
  const stopped = once(stop.signal, 'abort');
  const logger = createLogger(flags.logLevel);
  const config = await configOf(flags, logger);
  const { connection } = config;
  const failedToStop = (err: unknown): void => {
    logger.error({ err }, 'Could not stop cleanly');
    process.exitCode = EXIT.no;
  };
  // Only a new start brings back an embedded database that has died.
  const onFault = (err: Error): void =>
    err.name === 'EngineStopped' ? stop.abort(err) : logger.error({ err }, 'The store has a fault');
  const onWait = (message: string): void => logger.info(message);
  const onWarning = (message: string): void => logger.warn(message);
  const resources: ResourcesOptions = {
    store: config.hasStore ? { ...locationOf(flags), onFault, onWait, onWarning } : undefined,
    kafka: config.kafka,
    now: connection && (() => connection.clock.now()),
    async prepare(store, log) {
      if (store) await demo?.fill(store);
      await recordSettings(flags, config, store, log);
      if (store?.db.lock) (await import('../../api/local/host.js')).hostGuests(store, 'server');
    },
  };
  const teardown = new Teardown(failedToStop);
  const { metrics } = teardown.add(await startTelemetry({ version: VERSION, tracesUrl: config.tracesUrl }));
  if (connection) teardown.add(connection);
  let server: Server | undefined;
  let setPage: (url?: string) => void = () => undefined;
  const page = new Promise<string | undefined>((resolve) => (setPage = resolve));
  try {
    const imports = [...(await modulesOf(config, !!demo, page)), ResourcesModule.register(resources, logger, teardown)];
    server = await createServer({ ...config.listen, imports, logger, metrics });
    setPage(pageOf(flags, config, server.url));
    if (demo) demo.announce(server.url);
    else announce(flags, config, server.url);
    await stopped;
    if (stop.signal.reason instanceof PodtrailError) throw stop.signal.reason;
    logger.info('Stopping');
  } finally {
    stop.abort();
    await server?.close().catch(failedToStop);
    await teardown.close();
  }
}
