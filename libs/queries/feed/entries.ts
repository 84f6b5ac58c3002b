import { isRemoval } from '../../domain/feed.js';
import { Entries, Pods } from '../../db/entities.js';
import { visible } from '../access.js';
import { LISTED_ENTRY_COLUMNS, listedEntryOf, type ListedEntryRow } from '../entries.js';
import type { Teller, Told } from './scan.js';

const HOME = {
  cluster: 'coalesce(p.cluster, kin.cluster, i.cluster)',
  namespace: 'coalesce(p.namespace, kin.namespace, i.namespace)',
  bornAt: 'coalesce(p.created_at, e.at, i.born_at, kin.at)',
};

const KIN = `(SELECT k.cluster, k.namespace, k.at FROM entries k WHERE p.subject IS NULL AND k.subject = c.subject LIMIT 1)`;

/** A change to an entry that has gone since is left out: a later one says whether it was withdrawn or pruned. */
export const tellEntries: Teller = async ({ sql, access, filter, limit }, changes) => {
  const qb = sql.select<ListedEntryRow & { place: number }>('changes', 'c');
  const lists = [
    qb.bind(
      changes.map(({ key }) => key),
      'uuid[]',
    ),
    qb.bind(
      changes.map(({ id }) => id),
      'uuid[]',
    ),
    qb.bind(
      changes.map(({ change }) => isRemoval(change)),
      'boolean[]',
    ),
  ];
  const own = qb.clone().andWhere(visible(qb, access, HOME));
  own.equals(HOME.cluster, filter.cluster).equals(HOME.namespace, filter.namespace);
  const ofKind = qb.clone().andWhere('e.id IS NOT NULL').equals('e.kind', filter.kind);
  const rows = await qb
    .select(`c.place, ${LISTED_ENTRY_COLUMNS}`)
    .through(`(SELECT * FROM unnest(${lists.join()}) WITH ORDINALITY AS c(subject, id, removal, place))`)
    .leftJoin(Entries.name, 'e', 'e.subject = c.subject AND e.id = c.id')
    .leftJoin(Pods.name, 'p', 'p.subject = c.subject')
    .leftJoin('feed_items', 'i', `i.type = 'entry' AND i.key = c.subject`)
    .joinLateral('left', KIN, 'kin')
    // When nobody can tell whose a subject was, only those who see everything hear of it.
    .andWhere(`((${own.whereSql}) OR (${access === 'all'} AND ${HOME.cluster} IS NULL))`)
    .andWhere(`(c.removal OR (${ofKind.whereSql}))`)
    .orderBy('c.place')
    .limit(limit)
    .rows();
  return rows.map((row): Told => {
    const told = changes[row.place - 1]!;
    return { ...told, shown: isRemoval(told.change) ? {} : { entry: listedEntryOf(row) } };
  });
};
