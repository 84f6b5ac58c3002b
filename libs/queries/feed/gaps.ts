import { admits, groupBy, listOf } from '../../domain/collections.js';
import type { Gap } from '../../domain/coverage/model.js';
import { isRemoval } from '../../domain/feed.js';
import { compareText } from '../../domain/order.js';
import { gapKey, OTHER_NAMESPACES, type View } from '../../projections/feed/gaps.js';
import { type Item, ITEM_COLUMNS } from '../../projections/feed/items.js';
import { grantedNamespaces } from '../access.js';
import type { Reading, Teller, Told } from './scan.js';

/** The views that the caller asks for and may read. A namespace without one of its own has that of all others. */
function viewsOf({ access, filter }: Reading, cluster: string, items: readonly Item[]): Set<View> {
  const granted = grantedNamespaces(access, cluster);
  if (granted === 'all' && filter.namespace === undefined) return new Set([null]);
  const asked = granted === 'all' ? listOf(filter.namespace) : granted.filter((name) => admits(filter.namespace, name));
  const known = new Set(items.map(({ namespace }) => namespace));
  return new Set(asked.map((name) => (known.has(name) ? name : OTHER_NAMESPACES)));
}

const longestFirst = (a: Gap, b: Gap): number => compareText(b.to ?? '~', a.to ?? '~');

/** A gap stands for as long as any of the caller's views has it. */
export const tellGaps: Teller = async (reading, changes) => {
  const rows = await reading.sql
    .select<Item<Gap>>('feed_items', 'i')
    .select(ITEM_COLUMNS)
    .equals('i.type', 'gap')
    .filterBy(reading.filter, 'cluster')
    .rows();
  const items = new Map(rows.map((item) => [item.key, item]));
  const byCluster = groupBy(rows, ({ cluster }) => cluster);
  const views = new Map([...byCluster].map(([cluster, own]) => [cluster, viewsOf(reading, cluster, own)]));
  return changes.flatMap((told): Told | [] => {
    const item = items.get(told.key);
    const own = item && views.get(item.cluster);
    if (!item || !own) return [];
    const removal = isRemoval(told.change);
    // The caller may have been told of it before its namespace had a view of its own.
    const inherited = removal && item.namespace === OTHER_NAMESPACES && own.size > 0 && !own.has(null);
    if (!own.has(item.namespace) && !inherited) return [];
    const [gap] = [...own]
      .flatMap((view) => items.get(gapKey(view, told.id)) ?? [])
      .flatMap(({ digest, detail }) => (digest === null ? [] : detail))
      .sort(longestFirst);
    if (gap) return { ...told, change: removal ? 'revised' : told.change, shown: { gap } };
    return removal ? { ...told, shown: {} } : [];
  });
};
