// Findings, groups and nodes in the feed. Each is read as its own route reads it.
import { type FeedItem, type FeedNode, isRemoval } from '../../domain/feed.js';
import type { Select } from '../../db/select.js';
import { type Item, ITEM_COLUMNS } from '../../projections/feed/items.js';
import { LAST_STATES } from '../../projections/feed/sources.js';
import { nodeKey } from '../../projections/nodes/history.js';
import { nodeStateOf, type NodeStateRow } from '../../projections/nodes/rows.js';
import { visible } from '../access.js';
import { scopeOf } from '../coverage.js';
import { shownFindings } from '../findings.js';
import { groupsOf, visibleGroups } from '../groups/rows.js';
import type { Reading, Teller, Told } from './scan.js';

type Things<Type extends 'finding' | 'group' | 'node'> = [key: string, thing: FeedItem[Type]][];

const ofOwners = (qb: Select, { access }: Reading): string =>
  visible(qb, access, { cluster: 'i.cluster', namespace: 'i.namespace', bornAt: 'i.born_at' });

/** Any grant in a cluster shows its nodes' own state. */
const ofClusters = (qb: Select, { access }: Reading): string =>
  visible(qb, access === 'all' ? access : access.map(({ cluster }) => ({ cluster })), {
    cluster: 'i.cluster',
    namespace: 'NULL',
    bornAt: 'NULL',
  });

/**
 * A change to a thing that the feed has since removed is left out. If the feed says that it stands and its route does
 * not show it, the projector has yet to look. Which of them is right is not known until then, so the reader waits.
 */
function tellerOf<Type extends 'finding' | 'group' | 'node'>(
  type: Type,
  mayRead: (qb: Select, reading: Reading) => string,
  read: (reading: Reading, items: Item[]) => Promise<Things<Type>>,
): Teller {
  return async (reading, changes) => {
    const qb = reading.sql.select<Item>('feed_items', 'i');
    const rows = await qb
      .select(ITEM_COLUMNS)
      .equals('i.type', type)
      .among('i.key', [...new Set(changes.map(({ key }) => key))])
      .andWhere(mayRead(qb, reading))
      .filterBy(reading.filter, 'cluster', 'namespace', 'kind')
      .rows();
    const items = new Map(rows.map((item) => [item.key, item]));
    const told = changes
      .filter(({ key, change }) => items.has(key) && (isRemoval(change) || items.get(key)!.digest !== null))
      .slice(0, reading.limit);
    const wanted = [...new Set(told.flatMap(({ key, change }) => (isRemoval(change) ? [] : items.get(key)!)))];
    const things = new Map(wanted.length > 0 ? await read(reading, wanted) : []);
    return told.map((one): Told => {
      if (isRemoval(one.change)) return { ...one, shown: {} };
      return things.has(one.key) ? { ...one, shown: { [type]: things.get(one.key) } } : one;
    });
  };
}

const keysOf = (items: readonly Item[]): string[] => items.map(({ key }) => key);

export const tellFindings = tellerOf('finding', ofOwners, async ({ sql, access }, items) => {
  const findings = shownFindings(sql, access, await scopeOf(sql, access)).among('f.id', keysOf(items));
  return (await findings.rows()).map((finding) => [finding.id, finding]);
});

export const tellGroups = tellerOf('group', ofOwners, async ({ sql, access }, items) => {
  const rows = await visibleGroups(sql, access).among('g.id', keysOf(items)).rows();
  return (await groupsOf(sql, await scopeOf(sql, access), rows)).map((group) => [group.id, group]);
});

export const tellNodes = tellerOf('node', ofClusters, async ({ sql }, items) => {
  const rows = await sql.query<NodeStateRow & { cluster: string }>(`SELECT n.cluster, s.* FROM ${LAST_STATES}`, [
    items.map(({ cluster }) => cluster),
    items.map(({ detail }) => detail),
  ]);
  return rows.map((row): [string, FeedNode] => [nodeKey(row), { cluster: row.cluster, ...nodeStateOf(row) }]);
});
