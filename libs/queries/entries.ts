import { admits, listOf } from '../domain/collections.js';
import type { ListedEntry, Page } from '../domain/responses.js';
import { PodtrailError } from '../domain/errors.js';
import { LISTED_KINDS, NODE_CHANGE_KINDS } from '../domain/node/model.js';
import { Entries, Pods } from '../db/entities.js';
import { entryOf, type EntryRow } from '../projections/rows.js';
import { podOwnership, REFUSAL_OWNERSHIP, visible, wholeClusters } from './access.js';
import { POD_RESOURCES, scopeOf } from './coverage.js';
import * as param from './parameters.js';
import { actedAs, ownedBy, refusedOwner } from './pod-filters.js';
import { defineQuery, type ParametersOf } from './query.js';
import { checkAudited } from './unaudited.js';
import { type Order, paged, readMerged } from './paging.js';

export type ListedEntryRow = EntryRow &
  Pick<ListedEntry, 'cluster' | 'namespace' | 'podUid' | 'podName' | 'owner' | 'ordinal'>;

const OWNER = `coalesce(p.summary, e.detail) -> 'owner'`;

/** From `entries e` and `pods p`, which is null for an entry without a Pod. */
export const LISTED_ENTRY_COLUMNS = `${Entries.select('e', 'cluster', 'namespace', 'ordinal')},
  p.uid AS "podUid", p.name AS "podName", (${OWNER} ->> 'kind') || '/' || (${OWNER} ->> 'name') AS owner`;

export function listedEntryOf(row: ListedEntryRow): ListedEntry {
  const { cluster, namespace, podUid, podName, owner, ordinal } = row;
  return { ...entryOf(row), cluster, namespace, podUid, podName, owner, ordinal };
}

/** Only an audit log shows these. */
const AUDIT_ONLY_KINDS = ['WriteConflict', 'UpdateRejected', 'EvictionRefused'];

const POD_FILTERS = ['namespace', 'owner', 'preemptorUid'] as const;

const OLDEST_FIRST: Order = {
  list: 'entries',
  keys: { 'e.at': 'timestamptz', 'e.subject': 'uuid', 'e.ordinal': 'bigint', 'e.id': 'uuid' },
};

/** Nodes' changes in the shape of `entries`. */
const NODE_CHANGES = `(
  SELECT md5(cluster || '/' || name)::uuid AS subject, (entry ->> 'id')::uuid AS id, at, ordinal, cluster,
    '' COLLATE "C" AS namespace, entry ->> 'kind' AS kind, entry ->> 'timeSource' AS time_source, name AS node,
    decode(translate(entry ->> 'observations', '[]", ', ''), 'hex') AS observations, entry AS detail
  FROM node_entries)`;

/** Without `about` the list is of Pods' entries, unless it is asked what a user did, or for a kind that only nodes have. */
function subjectsOf(query: EntriesQuery): { ofPods: boolean; ofNodes: boolean } {
  const { user, kind, about } = query;
  const nodeKind = listOf(kind).find((each) => admits(NODE_CHANGE_KINDS, each));
  const podKind = listOf(kind).find((each) => !admits(NODE_CHANGE_KINDS, each));
  const podFilter = POD_FILTERS.find((filter) => query[filter] !== undefined);
  const ofPodsOnly = podFilter ? `"${podFilter}"` : podKind && `The kind ${podKind}`;
  if (about === 'nodes' && ofPodsOnly)
    throw new PodtrailError('BAD_INPUT', `${ofPodsOnly} is only for Pods' entries. Leave it out, or "about".`);
  if (about === 'pods' && nodeKind)
    throw new PodtrailError(
      'BAD_INPUT',
      `The kind ${nodeKind} is only for changes to nodes. Leave it out, or "about".`,
    );
  const wanted = kind === undefined ? (about ?? (user === undefined ? 'pods' : 'all')) !== 'pods' : !!nodeKind;
  const ofNodes = wanted && !podFilter;
  return { ofPods: about !== 'nodes' && !(ofNodes && nodeKind && !podKind), ofNodes };
}

function resourcesOf({ user, kind }: EntriesQuery, ofPods: boolean, ofNodes: boolean): string[] {
  const audited = user !== undefined || listOf(kind).some((each) => AUDIT_ONLY_KINDS.includes(each));
  // An Event has no user.
  const nodeEvents = user === undefined && admits(kind, 'NodeEvent') ? ['events'] : [];
  return [...(ofPods ? POD_RESOURCES : nodeEvents), ...(ofNodes ? ['nodes'] : []), ...(audited ? ['audit'] : [])];
}

/** Oldest first. */
export const entriesQuery = defineQuery({
  name: 'entries',
  path: '/entries',
  summary: 'Timeline entries across Pods, and changes across nodes',
  rows: 'items',
  parameters: {
    ...param.page,
    ...param.window,
    kind: param.several(param.choice(LISTED_KINDS, 'Only these kinds.')),
    namespace: param.namespaces,
    owner: param.owners,
    node: param.nodes,
    user: param.several(param.text('Only what these users did to Pods and nodes, according to the audit log.'), {
      commas: false,
    }),
    preemptorUid: param.several(param.text('Only the victims of these Pods or groups.')),
    about: param
      .choice(
        ['pods', 'nodes', 'all'],
        "Pods' entries, changes to nodes, or both. By default Pods', and both for a user.",
      )
      .optional(),
  },
  names: { node: 'node', owner: 'owner', user: 'user', preemptorUid: 'preemptorUid' },
  async handler({ sql, access }, query): Promise<Page<ListedEntry>> {
    const subjects = subjectsOf(query);
    const scope = await scopeOf(sql, access, query);
    const entries = sql
      .select<ListedEntryRow>(Entries, 'e')
      .select(LISTED_ENTRY_COLUMNS)
      .filterBy(query, 'cluster', 'namespace', 'kind', 'node')
      .equals(`e.detail ->> 'preemptorUid'`, query.preemptorUid)
      .within('e.at', query);
    if (query.preemptorUid !== undefined) entries.andWhere(`e.kind = 'Preempted'`);
    const ofPods = entries.clone().innerJoin(Pods.name, 'p', 'p.subject = e.subject');
    ofPods.andWhere(visible(ofPods, access, { ...podOwnership('e'), bornAt: 'p.created_at' }));
    ownedBy(ofPods, query.owner);
    const podless = entries.clone().leftJoin(Pods.name, 'p', 'false');
    const refused = podless
      .clone()
      .andWhere(visible(podless, access, REFUSAL_OWNERSHIP))
      .andWhere(`e.kind = 'CreateRefused'`);
    if (query.owner !== undefined) refused.andWhere(refusedOwner(refused, query.owner));
    const sources = subjects.ofPods ? [ofPods, refused] : [];
    const { ofNodes } = subjects;
    // Who runs the nodes, and what their Events say, is not a tenant's business.
    const whole = wholeClusters(access, scope.names);
    if (ofNodes) sources.push(podless.through(NODE_CHANGES).among('e.cluster', whole, 'text'));
    const actors = query.user === undefined ? ['true'] : actedAs(entries, `e.detail -> 'actor'`, query.user);
    const parts = sources.flatMap((source) =>
      actors.map((actor) => paged(source.clone().andWhere(actor), OLDEST_FIRST, query)),
    );
    const resources = resourcesOf(query, subjects.ofPods, ofNodes);
    let coverage = scope.coverage({ ...query, resources, withNodeEvents: ofNodes });
    const writes = { ...query, only: query.kind, ofLives: true, ofNodes, withoutPods: !subjects.ofPods };
    if (query.user !== undefined) coverage = await checkAudited(sql, access, scope, writes, coverage);
    // Last, so that they hold all that the coverage vouches for.
    const { items, nextCursor } = await readMerged(parts, OLDEST_FIRST, query);
    return { items: items.map(listedEntryOf), nextCursor, coverage };
  },
});

type EntriesQuery = ParametersOf<typeof entriesQuery>;
