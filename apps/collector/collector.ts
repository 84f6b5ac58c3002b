import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { once, setMaxListeners } from 'node:events';
import { messageOf, PodtrailError } from '../../libs/domain/errors.js';
import { OBSERVATION_VERSION, type Setting } from '../../libs/domain/observation.js';
import { fromMillis } from '../../libs/domain/time.js';
import { sightingsOf, type ReadContext } from '../../libs/kube/watch/context.js';
import { Discovery } from '../../libs/kube/watch/discovery.js';
import { followGates, gateSource, type GateSource } from '../../libs/kube/watch/gates.js';
import { NodeReports, STALE_AFTER_SECONDS } from '../../libs/kube/watch/node-reports.js';
import { pause, retryDelayMs } from '../../libs/kube/watch/pace.js';
import { ResourceWatch } from '../../libs/kube/watch/resource-watch.js';
import { targetsFor, watchName } from '../../libs/kube/watch/targets.js';
import type { Readiness } from '../../libs/telemetry/readiness.js';
import { Batcher } from './batcher.js';
import { Marker } from './marker.js';
import { observeCollector } from './metrics.js';
import { COLLECTOR_OPTIONS, type CollectorOptions } from './options.js';

export const MARK_INTERVAL_MS = 30_000;
/** Well within the 30 s that Kubernetes gives a Pod to stop. */
export const DRAIN_TIMEOUT_MS = 15_000;

const NAMESPACE_NAME = /^[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?$/;

/** Records one cluster from the application's start to its end. */
@Injectable()
export class Collector implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly stopping = new AbortController();
  private readonly namespaces: string[];
  private readonly gateSources: GateSource[];
  private readonly batcher: Batcher;
  private readonly context: ReadContext;
  private readonly watches: ResourceWatch[] = [];
  private readonly marker: Marker;
  private startProblem: string | undefined;
  private running: Promise<void> | undefined;

  constructor(@Inject(COLLECTOR_OPTIONS) private readonly options: CollectorOptions) {
    const { connection, cluster, name, log, logger, pageSize, markIntervalMs: paceMs = MARK_INTERVAL_MS } = options;
    this.namespaces = [...new Set(options.namespaces)].sort();
    const wrong = this.namespaces.find((namespace) => !NAMESPACE_NAME.test(namespace));
    if (wrong !== undefined) {
      throw new PodtrailError('BAD_INPUT', `${JSON.stringify(wrong)} is no namespace name. Use a-z, 0-9 and "-".`);
    }
    this.gateSources = [
      gateSource('apiserver', '/metrics'),
      ...(options.schedulerMetrics ?? []).map((address) => gateSource('scheduler', address)),
      ...(options.kubeletMetrics ?? []).map((address) => gateSource('kubelet', address)),
    ];
    const { signal } = this.stopping;
    setMaxListeners(0, signal);
    this.batcher = new Batcher(log, logger);
    this.context = { connection, cluster, by: name, sink: this.batcher, logger, paceMs, pageSize, signal };
    this.marker = new Marker(this.context, this.watches);
  }

  /** Does not wait for the cluster or the log: the process must answer health checks while either is down. */
  onApplicationBootstrap(): void {
    this.running ??= this.run();
  }

  /** Stops reading, and waits for the log to take what has been read. */
  async onModuleDestroy(): Promise<void> {
    this.stopping.abort();
    const patience = new AbortController();
    await Promise.race([this.running, pause(this.options.drainTimeoutMs ?? DRAIN_TIMEOUT_MS, patience.signal)]);
    patience.abort();
    if (this.batcher.depth > 0) {
      const message = 'Stopped before the log took everything. The next start reads it again, or reports a gap.';
      this.context.logger.error({ waiting: this.batcher.depth }, message);
    }
    this.batcher.abandon();
  }

  /** A cluster that goes away later leaves it ready: that is a gap, and what is on record can still be served. */
  readiness(): Readiness {
    const no = (detail: string): Readiness => ({ ready: false, detail });
    if (this.stopping.signal.aborted) return no('The collector has stopped.');
    if (this.watches.length === 0) return no(this.startProblem ?? 'Reading the saved watch positions.');
    if (this.batcher.problem) return no(this.batcher.problem);
    const required = this.watches.filter(({ target }) => target.need === 'required');
    const blocked = required.find(({ problem, synced, gap }) => problem && (!synced || gap === 'Forbidden'));
    if (blocked?.problem) return no(blocked.problem);
    const waiting = this.watches.filter((watch) => !this.marker.hasRecorded(watch));
    if (waiting.length > 0) return no(`Listing ${waiting.map(({ target }) => watchName(target)).join(', ')}.`);
    const gaps = this.watches.flatMap(({ target, gap }) => (gap ? [`${watchName(target)} (${gap})`] : []));
    const detail = `Watching ${this.context.cluster}${gaps.length > 0 ? `, except ${gaps.join(', ')}` : ''}.`;
    return { ready: true, detail };
  }

  private async run(): Promise<void> {
    const { context, watches, marker } = this;
    const reports = new NodeReports(context, this.options.staleAfterSeconds);
    watches.push(...(await this.restoreWatches(reports)));
    if (context.signal.aborted) return;

    const stopObserving = observeCollector(context.cluster, watches, this.batcher);
    const marks = setInterval(() => void marker.mark(), context.paceMs);
    const nodes = watches.find(({ target }) => target.resource === 'nodes');
    this.record('started');
    await Promise.all([
      ...watches.map((watch) => watch.run()),
      ...this.gateSources.map((source) => followGates(context, source)),
      reports.run(() => !!nodes?.synced && !nodes.gap),
      once(context.signal, 'abort').then(() => {
        clearInterval(marks);
        stopObserving();
      }),
    ]);
    this.record('stopped');
    await marker.mark();
  }

  private async restoreWatches(reports: NodeReports): Promise<ResourceWatch[]> {
    const { connection, cluster, logger, signal, paceMs } = this.context;
    const discovery = new Discovery(connection, signal);
    const onChange = (): void => void this.marker.mark();
    for (let attempt = 1; !signal.aborted; attempt++) {
      try {
        const positions = new Map(
          (await this.options.log.positions(cluster)).map(({ watch, value }) => [watch, value]),
        );
        return targetsFor(this.namespaces).map((target) => {
          const observer = target.resource === 'nodes' ? reports : undefined;
          const saved = positions.get(watchName(target));
          return new ResourceWatch(this.context, { target, saved, discovery, observer, onChange });
        });
      } catch (error) {
        this.startProblem = `Nothing is being recorded: cannot read the watch positions (${messageOf(error)}).`;
        logger.error({}, this.startProblem);
        await pause(retryDelayMs(attempt, paceMs / 3), signal);
      }
    }
    return [];
  }

  private record(state: 'started' | 'stopped'): void {
    const { cluster, name, staleAfterSeconds = STALE_AFTER_SECONDS } = this.options;
    const scope = this.namespaces.length > 0 && { namespaces: this.namespaces };
    const setting: Setting = {
      v: OBSERVATION_VERSION,
      type: 'setting',
      cluster,
      name: 'recording',
      value: { state, collector: name, staleAfterSeconds, ...scope },
      at: fromMillis(Date.now()),
    };
    this.batcher.add(sightingsOf(this.context, [setting], 'self'));
  }
}
