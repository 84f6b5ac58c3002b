// A filter with a misspelt name finds nothing, and that must not read as "it did not happen".
import type { Access } from '../domain/responses.js';
import { timelessGap } from '../domain/coverage/answer.js';
import { coverageFrom } from '../domain/coverage/gaps.js';
import type { Coverage } from '../domain/coverage/model.js';
import { PodtrailError } from '../domain/errors.js';
import { podKey } from '../domain/subject.js';
import type { Select } from '../db/select.js';
import { NodeEntries } from '../db/entities.js';
import type { Sql } from '../db/sql.js';
import { podOwnership, REFUSAL_OWNERSHIP, seesCluster, visible, wholeClusters } from './access.js';
import { actedAs, ownedBy, refusedOwner, splitOwner } from './pod-filters.js';

type Query = Readonly<Record<string, unknown>>;

/** No Kubernetes name or uid has a comma, a space or a star. */
const NAME_FILTERS = [
  'namespace',
  'node',
  'name',
  'namePrefix',
  'owner',
  'scheduler',
  'podUid',
  'preemptorUid',
  'groupId',
];

const namesIn = (value: unknown): string[] => [value].flat().filter((name) => typeof name === 'string');

/** A filter that takes several names has been split at its commas by now. */
export function checkNames(query: Query): void {
  for (const filter of NAME_FILTERS) {
    const names = namesIn(query[filter]);
    if (names.some((name) => name.includes(',')))
      throw new PodtrailError('BAD_INPUT', `"${filter}" takes one name here. Ask once for each, or leave it out.`);
    if (names.some((name) => /[*\s]/.test(name)))
      throw new PodtrailError(
        'BAD_INPUT',
        `"${filter}" takes whole names, without spaces or stars. Leave it out to get all.`,
      );
  }
}

/** Builds conditions on what the caller may see in some clusters. */
class Search {
  constructor(
    readonly qb: Select,
    private readonly access: Access,
    readonly clusters: readonly string[],
  ) {}

  /** `table` is of Pods or groups, as `p`, or of entries, as `e`. */
  has(table: 'pods' | 'groups' | 'entries', narrow: (qb: Select) => unknown): string {
    const [alias, owner] = table === 'entries' ? ['e', REFUSAL_OWNERSHIP] : ['p', podOwnership('p')];
    const own = this.qb.part(table, alias).andWhere(visible(this.qb, this.access, owner));
    narrow(own);
    return this.hasRow(own);
  }

  /** Who edits nodes is only for those who may read the whole cluster. */
  hasNodeEditor(user: string): string {
    const edits = this.qb.part(NodeEntries, 'e').andWhere(actedAs(this.qb, `entry -> 'actor'`, user).join(' OR '));
    return this.hasRow(edits, wholeClusters(this.access, this.clusters));
  }

  hasRow(own: Select, clusters = this.clusters): string {
    own.select('true').among('cluster', clusters, 'text');
    return `EXISTS (${own.getQuery()})`;
  }
}

/** What a filter names, and the conditions of which one holds if that is on record. */
type Named = readonly [what: string, found: (search: Search, name: string) => string[]];

const column = (what: string, table: 'pods' | 'groups', expression: string): Named => [
  what,
  (search, name) => [search.has(table, (qb) => qb.equals(expression, name))],
];

const hasPod = (search: Search, uid: string): string => {
  const keys = search.clusters.map((cluster) => podKey(cluster, uid));
  return search.has('pods', (qb) => qb.among('p.subject', keys));
};

const node: Named = [
  'node',
  (search, name) => [
    search.hasRow(search.qb.part('nodes', 'n').equals('name', name)),
    search.has('entries', (qb) => qb.equals('e.node', name)),
  ],
];
const owner: Named = [
  'owner',
  (search, name) => [
    search.has('pods', (qb) => ownedBy(qb, name)),
    search.has('entries', (qb) => qb.andWhere(`e.kind = 'CreateRefused'`).andWhere(refusedOwner(qb, name))),
    // A job that is queued has no Pods.
    search.has('groups', (qb) => {
      const [kind, job] = splitOwner(name);
      qb.equals('p.job_name', job).equals('lower(p.job_kind)', kind?.toLowerCase());
    }),
  ],
];
const user: Named = [
  'user',
  (search, name) => [
    search.has('entries', (qb) => qb.andWhere(actedAs(qb, `e.detail -> 'actor'`, name).join(' OR '))),
    search.hasNodeEditor(name),
  ],
];
const podUid: Named = ['Pod', (search, uid) => [hasPod(search, uid)]];
const preemptorUid: Named = [
  'preemptor',
  (search, uid) => [
    hasPod(search, uid),
    search.has('groups', (qb) => qb.when([uid], (uids) => `p.object_uids && ${uids}`, 'text[]')),
    search.has('entries', (qb) => qb.andWhere(`e.kind = 'Preempted'`).equals(`e.detail ->> 'preemptorUid'`, uid)),
  ],
];
const groupName: Named = [
  'group',
  (search, name) => [search.has('groups', (qb) => qb.equals('p.object_name', name.split('/')[0]))],
];

/** `namespace` is not here: every scope looks that up. */
const NAMED = {
  node,
  owner,
  user,
  podUid,
  preemptorUid,
  groupName,
  pod: column('Pod', 'pods', 'p.name'),
  groupId: column('group', 'groups', `replace(p.id::text, '-', '')`),
  scheduler: column('scheduler', 'pods', 'p.scheduler'),
  tenant: column('tenant', 'groups', 'p.tenant'),
  algorithm: column('algorithm', 'pods', `p.summary -> 'nomination' ->> 'algorithm'`),
};

/** The parameters of a list that name something, and what each names. */
export type NameFilters = Readonly<Record<string, keyof typeof NAMED>>;

interface Listing {
  items: readonly unknown[];
  coverage: Coverage;
  comparison?: Listing | null;
}

/**
 * Adds a gap for each name in the query that was never on record. Items show that a lone name is on record, so only an
 * answer without any pays for looking, or a filter with several names.
 */
export async function withUnknownNames(
  sql: Sql,
  access: Access,
  filters: NameFilters,
  query: Query,
  answer: Listing,
): Promise<Listing> {
  const filled = query.cursor || [answer, answer.comparison ?? answer].every(({ items }) => items.length > 0);
  const asked = Object.entries(filters).flatMap(([filter, named]) => {
    const [names, [what, found]] = [namesIn(query[filter]), NAMED[named]];
    return filled && names.length === 1 ? [] : names.map((name) => ({ filter, what, found, name }));
  });
  // Where part of the record is hidden or not derived, nothing can be said of what it never held.
  const partial = answer.coverage.gaps.some(({ reason }) => reason === 'Restricted' || reason === 'NotDerived');
  if (asked.length === 0 || partial) return answer;

  const clusters = (await sql.query<{ name: string }>('SELECT name FROM clusters'))
    .map(({ name }) => name)
    .filter((name) => name === (query.cluster ?? name) && seesCluster(access, name));
  const search = new Search(sql.select('clusters', 'c'), access, clusters);
  const conditions = asked.map(({ found, name }) => found(search, name).join(' OR '));
  const [row] = await search.qb.rows<{ found: boolean[] }>(`SELECT to_json(ARRAY[${conditions.join(', ')}]) AS found`);
  const unknown = asked.filter((_, index) => !row?.found[index]);
  const marked = (side: Listing, names: typeof unknown): Listing => {
    const gaps = names.flatMap(({ what, name }) =>
      clusters.map((cluster) => timelessGap(cluster, '*', 'NeverRecorded', `${what} ${name}`)),
    );
    return gaps.length === 0
      ? side
      : { ...side, coverage: coverageFrom([...side.coverage.gaps, ...gaps], side.coverage.asOf) };
  };
  const except = (other: string): typeof unknown => unknown.filter(({ filter }) => filter !== other);
  const compared = query.compareAlgorithm === undefined ? unknown : except('algorithm');
  return {
    ...marked(answer, except('compareAlgorithm')),
    ...(answer.comparison && { comparison: marked(answer.comparison, compared) }),
  };
}
