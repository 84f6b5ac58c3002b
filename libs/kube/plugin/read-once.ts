import { setMaxListeners } from 'node:events';
import { recordedTimes } from '../../domain/clocks.js';
import { type CoverageSpan, OTHER_NAMESPACES, READ_ONCE, UNDATED } from '../../domain/coverage/model.js';
import { messageOf, PodtrailError } from '../../domain/errors.js';
import { type Envelope, OBSERVATION_VERSION, type Seen } from '../../domain/observation.js';
import { earlier, fromMillis, type Instant } from '../../domain/time.js';
import { slim } from '../kinds/index.js';
import type { ClusterConnection } from '../watch/connection.js';
import { Discovery } from '../watch/discovery.js';
import { hasStatus } from '../watch/http.js';
import { listPages } from '../watch/list.js';
import { locate, pathOf, type Target, targetsFor } from '../watch/targets.js';

export const MAX_OBJECTS_READ_ONCE = 200_000;

export interface ReadOnceOptions {
  cluster: string;
  /** What to read of a resource that the user may not list in the whole cluster. */
  namespaces: readonly string[];
  onProgress?(objects: number): void;
}

/** A resource that was not read in the whole cluster. */
export interface Shortfall {
  resource: string;
  /** The namespaces in which it was read. */
  readIn: string[];
  /** Left out if the user may not list it. */
  failure?: string;
}

/** Lists each watched kind once. The result is taken as a dump of the cluster is, but it knows its time and what it lacks. */
export class OneReading {
  readonly envelopes: Envelope[] = [];
  readonly shortfalls: Shortfall[] = [];
  private readonly spans: Omit<CoverageSpan, 'from' | 'to'>[] = [{ resource: READ_ONCE, state: 'Imported' }];
  private readonly stop = new AbortController();
  private objects = 0;

  private constructor(
    private readonly connection: ClusterConnection,
    private readonly options: ReadOnceOptions,
  ) {}

  static async of(connection: ClusterConnection, options: ReadOnceOptions): Promise<OneReading> {
    const reading = new OneReading(connection, options);
    setMaxListeners(0, reading.stop.signal);
    const discovery = new Discovery(connection, reading.stop.signal);
    // This also checks the clock, before anything is dated by it.
    await connection.json('GET', '/api');
    await Promise.all(targetsFor([]).map((target) => reading.read(target, discovery))).finally(() =>
      reading.stop.abort(),
    );
    reading.mark();
    return reading;
  }

  private get seen(): Seen {
    return { at: fromMillis(this.connection.clock.now()), via: 'file', by: 'kubectl podtrail' };
  }

  private async read(target: Target, discovery: Discovery): Promise<void> {
    const { resource, need } = target;
    try {
      const apiVersion = await locate(target, discovery);
      if (!apiVersion || (await this.list(target, apiVersion))) return;
      const readIn: string[] = [];
      for (const own of targetsFor(this.options.namespaces)) {
        if (own.resource === resource && own.namespace && (await this.list(own, apiVersion)))
          readIn.push(own.namespace);
      }
      this.shortfalls.push({ resource, readIn });
      this.spans.push({ resource, state: 'Forbidden', ...(readIn.length > 0 && { namespace: OTHER_NAMESPACES }) });
    } catch (error) {
      if (need === 'required' || this.objects > MAX_OBJECTS_READ_ONCE) throw error;
      // The cluster is too old for this kind.
      if (hasStatus(error, 404)) return;
      this.shortfalls.push({ resource, readIn: [], failure: messageOf(error) });
      this.spans.push({ resource, state: 'Disconnected' });
    }
  }

  /** False if the user may not. */
  private async list(target: Target, apiVersion: string): Promise<boolean> {
    const { resource, namespace, api } = target;
    const source = { cluster: this.options.cluster, kind: api.kind, apiVersion };
    try {
      for await (const { items } of listPages(this.connection, pathOf(target, apiVersion), this.stop.signal)) {
        if ((this.objects += items.length) > MAX_OBJECTS_READ_ONCE) {
          const tooMany = `The cluster has over ${MAX_OBJECTS_READ_ONCE} objects, too many to read for one answer.`;
          throw new PodtrailError('FAILED', `${tooMany} Install podtrail's chart`);
        }
        const { seen } = this;
        for (const observation of items.flatMap((item) => slim(item, source)))
          this.envelopes.push({ observation, seen });
        this.options.onProgress?.(this.objects);
      }
    } catch (error) {
      if (hasStatus(error, 403)) return false;
      throw error;
    }
    this.spans.push({ resource, state: 'Imported', ...(namespace && { namespace }) });
    return true;
  }

  private mark(): void {
    const { seen } = this;
    const from = this.envelopes
      .flatMap(({ observation }): Instant[] => recordedTimes(observation, seen.at).controlPlane)
      .filter((at) => at > UNDATED)
      .reduce(earlier, seen.at);
    const spans = this.spans.map((span) => ({ ...span, from, to: seen.at }));
    const { cluster } = this.options;
    this.envelopes.push({ observation: { v: OBSERVATION_VERSION, type: 'mark', cluster, at: seen.at, spans }, seen });
  }
}
