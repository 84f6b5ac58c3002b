import DataLoader from 'dataloader';
import {
  type Access,
  DEFAULT_PAGE_SIZE,
  MAX_PAGE_SIZE,
  type Pod,
  type PodRef,
  type PodTimeline,
} from '../../../libs/domain/responses.js';
import type { Explanation } from '../../../libs/domain/explanation/responses.js';
import type { Finding } from '../../../libs/domain/finding.js';
import type { Group } from '../../../libs/domain/group/responses.js';
import type { Values } from '../parse.js';
import type { QueryService } from '../query.service.js';
import type { Queries } from '../queries/store.js';

type Loader<Value> = DataLoader<PodRef, Value, string>;

/** Where an object of a response belongs. An entry in a timeline does not say so itself. */
interface Place {
  cluster?: string;
  podUid?: string;
}

interface Placeable extends Place {
  pod?: PodRef;
  group?: Place;
}

/** Batches the nested fields of one operation, always with its caller's access. */
export class Loaders {
  private readonly places = new WeakMap<object, Place>();
  private readonly timelines = new Map<number, Loader<PodTimeline | null>>();
  private explaining: Promise<unknown> = Promise.resolve();
  private clusters: Promise<string[]> | undefined;
  readonly pods: Loader<Pod | null> = this.loader('Pod', (refs) => this.queries.podsByRef(this.access, refs));
  readonly findings: Loader<Finding[]> = this.loader('Pod.findings', (refs) =>
    this.queries.findingsByRef(this.access, refs),
  );
  readonly groups = new DataLoader<string, Group | null>(
    async (ids) =>
      this.place(await this.queryService.measure('Group', () => this.queries.groupsById(this.access, ids)), {}),
    { maxBatchSize: MAX_PAGE_SIZE },
  );
  readonly victims: Loader<Pod[]> = this.loader('Pod.victims', async (refs) => {
    const uids: string[][] = [];
    // One after the other, so that a page of Pods cannot take every connection of the store.
    for (const { cluster, uid } of refs) {
      const { items } = await this.queries.entries(this.access, { cluster, preemptorUid: uid, limit: MAX_PAGE_SIZE });
      uids.push([...new Set(items.flatMap(({ podUid }) => podUid ?? []))]);
    }
    const victimsOf = async ({ cluster }: PodRef, index: number): Promise<Pod[]> =>
      (await Promise.all((uids[index] ?? []).map((uid) => this.pods.load({ cluster, uid })))).filter((pod) => !!pod);
    return Promise.all(refs.map(victimsOf));
  });

  constructor(
    private readonly queries: Queries,
    private readonly access: Access,
    private readonly queryService: QueryService,
  ) {}

  /** Notes the place of every object in a response, for the fields that lead on from it. */
  place<Value>(response: Value, outer: Place): Value {
    if (typeof response !== 'object' || response === null) return response;
    const { cluster, podUid, pod, group } = response as Placeable;
    const place = {
      cluster: cluster ?? pod?.cluster ?? group?.cluster ?? outer.cluster,
      podUid: podUid === undefined ? (pod?.uid ?? outer.podUid) : podUid,
    };
    this.places.set(response, place);
    for (const value of Object.values(response)) this.place(value, place);
    return response;
  }

  async timeline(pod: PodRef, limit = DEFAULT_PAGE_SIZE): Promise<PodTimeline | null> {
    const loader =
      this.timelines.get(limit) ??
      this.loader('Pod.timeline', (refs) => this.queries.timelinesByRef(this.access, refs, limit));
    this.timelines.set(limit, loader);
    return loader.load(pod);
  }

  /** One after the other, so that a page of Pods cannot take every connection of the store. */
  explanation(query: Values): Promise<Explanation> {
    const explain = (): Promise<Explanation> => this.queries.podExplanation(this.access, query as never);
    const next = this.explaining.then(() => this.queryService.measure('Pod.explanation', explain));
    this.explaining = next.catch(() => undefined);
    return next;
  }

  /** The Pod whose uid is in a field of `source`. */
  async linked(source: Record<string, unknown>, field: string): Promise<Pod | null> {
    const { cluster, podUid } = this.places.get(source) ?? {};
    const uid = field === 'podUid' ? podUid : source[field];
    if (typeof uid !== 'string') return null;
    const clusters = cluster ? [cluster] : await (this.clusters ??= this.clusterNames());
    const pods = await Promise.all(clusters.map((name) => this.pods.load({ cluster: name, uid })));
    return pods.find((pod) => pod !== null) ?? null;
  }

  private async clusterNames(): Promise<string[]> {
    return (await this.queries.clusters(this.access, {})).items.map(({ name }) => name);
  }

  private loader<Value>(name: string, load: (refs: PodRef[]) => Promise<Value[]>): Loader<Value> {
    const batch = async (keys: readonly PodRef[]): Promise<Value[]> => {
      const refs = keys.map(({ cluster, uid }) => ({ cluster, uid }));
      return this.place(await this.queryService.measure(name, () => load(refs)), {});
    };
    return new DataLoader(batch, {
      cacheKeyFn: ({ cluster, uid }) => `${cluster}\0${uid}`,
      maxBatchSize: MAX_PAGE_SIZE,
    });
  }
}
