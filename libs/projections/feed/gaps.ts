// A cluster's gaps differ by who asks, so the feed keeps them for each view: the whole cluster, each namespace that has
// spans of its own, and all other namespaces together. A gap has the same id in every view.
import { groupBy } from '../../domain/collections.js';
import { gapsTouching } from '../../domain/coverage/gaps.js';
import { ALL_RESOURCES, type Gap } from '../../domain/coverage/model.js';
import { derivedId } from '../../domain/ids.js';
import { earlier, type Instant } from '../../domain/time.js';
import type { Sql } from '../../db/sql.js';
import type { ClusterRecord } from '../standing.js';
import { type Item, ITEM_COLUMNS, type News, newsBetween } from './items.js';

/** No namespace has this name, so it has no spans of its own. */
export const OTHER_NAMESPACES = '*';

/** Null is the whole cluster. */
export type View = string | null;

export const gapKey = (view: View, id: string): string => derivedId(view ?? '', id);

const idOf = ({ cluster, resource, reason, from }: Gap): string => derivedId(cluster, resource, reason, from ?? '');

function itemOf(view: View, gap: Gap): Item<Gap> {
  const [key, digest] = [gapKey(view, idOf(gap)), derivedId(gap.to ?? '')];
  return { key, cluster: gap.cluster, namespace: view, bornAt: null, kind: null, detail: gap, digest, pruned: false };
}

function newsInView(view: View, gaps: readonly Gap[], told: readonly Item<Gap>[]): News[] {
  const retained = gaps.filter(({ reason }) => reason === 'Retention');
  const isPruned = ({ resource, from }: Gap): boolean =>
    retained.some((lost) => lost.resource === resource && (lost.to === null || lost.to > (from ?? '')));
  return newsBetween(
    told.map((item) => ({ ...item, pruned: isPruned(item.detail) })),
    gaps.map((gap) => itemOf(view, gap)),
    ({ detail }) => idOf(detail),
  );
}

function newsInCluster(record: ClusterRecord, items: readonly Item<Gap>[], clock: Instant): News[] {
  const told = groupBy(items, ({ namespace }) => namespace);
  const scoped = record.spans.flatMap(({ namespace }) => namespace ?? []);
  const readAt = earlier(clock, record.readAt ?? clock);
  return [...new Set([null, OTHER_NAMESPACES, ...scoped, ...told.keys()])].flatMap((view) => {
    const gaps = gapsTouching(record, { resources: ALL_RESOURCES, namespace: view ?? undefined }, readAt);
    if (view === null || told.has(view)) return newsInView(view, gaps, told.get(view) ?? []);
    // Until now its readers had the gaps of all other namespaces. Those that it lacks go, and its own are all told.
    const inherited = (told.get(OTHER_NAMESPACES) ?? [])
      .filter(({ digest }) => digest !== null)
      .map(({ detail }) => itemOf(view, detail));
    const lacked = newsInView(view, gaps, inherited).filter(({ item }) => item.digest === null);
    return [...lacked, ...newsInView(view, gaps, [])];
  });
}

/** How the gaps in the record differ from what the feed last said. */
export async function gapNews(sql: Sql, records: readonly ClusterRecord[], clock: Instant): Promise<News[]> {
  const items = await sql.query<Item<Gap>>(`SELECT ${ITEM_COLUMNS} FROM feed_items i WHERE type = 'gap' ORDER BY key`);
  const told = groupBy(items, ({ cluster }) => cluster);
  return records.flatMap((record) => newsInCluster(record, told.get(record.cluster) ?? [], clock));
}
