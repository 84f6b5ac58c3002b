import { type Access, type Page, type Pod, POD_SORTS, type PodRef, type Window } from '../domain/responses.js';
import { REASON_CATEGORIES } from '../domain/entry.js';
import { PodtrailError } from '../domain/errors.js';
import { podKey } from '../domain/subject.js';
import type { Instant } from '../domain/time.js';
import { measured } from '../domain/wait/measure.js';
import { checkedTime, checkedWindow } from '../domain/window.js';
import type { Select } from '../db/select.js';
import { groupIdsOf } from '../projections/groups/membership.js';
import { podOf, type PodRow } from '../projections/rows.js';
import type { Sql } from '../db/sql.js';
import { keepCausedBy } from './causes.js';
import { POD_RESOURCES, scopeOf, type Scope } from './coverage.js';
import { POD_LOST_AT } from '../projections/last-seen.js';
import * as param from './parameters.js';
import {
  ENDED_WAIT,
  filteredPods,
  visiblePods,
  podFilters,
  podsPendingAt,
  runningWait,
  waitInWindow,
  waitTouches,
} from './pod-filters.js';
import { defineQuery, type ParametersOf } from './query.js';
import { decodeCursor, type Order, paged, readMerged, readPage } from './paging.js';
import { keepBlockedBy, spansForWindow } from './waits.js';

export function podAnswer(scope: Scope, row: PodRow, groupIds: string[]): Pod {
  return measured(podOf(row), groupIds, scope.nowOf(row.cluster));
}

/** Rows of `pods` in the same order, with every span that the window needs in its place, however many that makes. */
export async function podsWithin(sql: Sql, scope: Scope, rows: readonly PodRow[], window: Window): Promise<Pod[]> {
  const subjects = rows.map(({ subject }) => subject);
  const groupIds = await groupIdsOf(sql, subjects);
  const spans = await spansForWindow(sql, rows, window);
  return rows.map((row) => {
    const pod = Object.assign(podOf(row), spans.get(row.subject));
    return measured(pod, groupIds.get(row.subject) ?? [], scope.nowOf(row.cluster), window);
  });
}

/** The same as the API gives them, with the short lists of spans that the rows hold. */
export async function podsOf(sql: Sql, scope: Scope, rows: readonly PodRow[], window: Window = {}): Promise<Pod[]> {
  const pods = await podsWithin(sql, scope, rows, window);
  return pods.map((pod, index) => {
    const { phases, blockers, causes } = podAnswer(scope, rows[index]!, []);
    return Object.assign(pod, { phases, blockers, causes });
  });
}

/** A builder on those of these Pods that exist and that the caller may see. */
export function podsAmong(sql: Sql, access: Access, refs: readonly PodRef[]): Select<PodRow> {
  const keys = refs.map(({ cluster, uid }) => podKey(cluster, uid));
  return visiblePods(sql, access).among('p.subject', keys);
}

/** The one thing that a name or a uid stands for among the clusters asked. `what` names it in an error. */
export function theOnly<Found extends { cluster: string }>(found: readonly Found[], what: string): Found {
  const [first] = found;
  if (!first) throw new PodtrailError('NOT_FOUND', `No ${what} is on record. Check the spelling and the cluster.`);
  if (found.length === 1) return first;
  const clusters = found.map(({ cluster }) => cluster).sort();
  throw new PodtrailError(
    'BAD_INPUT',
    `Several clusters have a ${what}. Set cluster to one of: ${clusters.join(', ')}.`,
  );
}

export async function theOnlyPod<Row extends PodRow>(
  scope: Scope,
  uid: string,
  read: (refs: PodRef[]) => Promise<Row[]>,
): Promise<Row> {
  const refs = scope.names.map((cluster) => ({ cluster, uid }));
  return theOnly(await read(refs), `Pod with the uid ${JSON.stringify(uid)}`);
}

export function podByUid(sql: Sql, access: Access, scope: Scope, uid: string): Promise<PodRow> {
  return theOnlyPod(scope, uid, (refs) => podsAmong(sql, access, refs).rows());
}

export async function podsByRef(sql: Sql, access: Access, refs: readonly PodRef[]): Promise<(Pod | null)[]> {
  const pods = await podsOf(sql, await scopeOf(sql, access), await podsAmong(sql, access, refs).rows());
  const byKey = new Map(pods.map((pod) => [podKey(pod.cluster, pod.uid), pod]));
  return refs.map(({ cluster, uid }) => byKey.get(podKey(cluster, uid)) ?? null);
}

/** A wait that still runs grows between two pages, so the cursor holds the time at which the first page ranked it. */
function rankedAt(scope: Scope, list: string, cursor: string | undefined): Instant {
  if (cursor !== undefined) return String(decodeCursor(list, ['numeric', 'uuid', 'timestamptz'], cursor)[2]);
  const nows = scope.clusters.flatMap(({ now }) => now ?? []);
  return nows.sort().at(-1) ?? '2000-01-01T00:00:00.000000Z';
}

// Creation is dated in whole seconds, so the version tells which of two Pods of one name is the newer.
const BY_AGE = { 'p.created_at': 'timestamptz', 'coalesce(p.first_rv, 0)': 'numeric', 'p.subject': 'uuid' } as const;
const BY_NAME = { 'p.name': 'text', 'p.namespace': 'text', ...BY_AGE } as const;

function readSorted(scope: Scope, pods: Select<PodRow>, query: PodsQuery): Promise<Omit<Page<PodRow>, 'coverage'>> {
  const { sort = '-createdAt' } = query;
  const list = `pods ${sort}`;
  const direction = sort.startsWith('-') ? 'DESC' : 'ASC';
  const by = (keys: Order['keys']): Order => ({ list, keys, direction });
  if (!sort.endsWith('Seconds')) return readPage(pods, by(sort.endsWith('name') ? BY_NAME : BY_AGE), query);
  const time = pods.bind(rankedAt(scope, list, query.cursor), 'timestamptz');
  const byWait = (wait: string): Order => by({ [wait]: 'numeric', 'p.subject': 'uuid', [time]: 'timestamptz' });
  if (sort.endsWith('windowWaitSeconds'))
    return readPage(pods, byWait(waitInWindow(pods, checkedWindow(query), time)), query);
  const part = (wait: string, condition: string): Select<PodRow> =>
    paged(pods.clone().andWhere(condition), byWait(wait), query);
  const open = `p.wait_known AND p.outcome = 'Pending' AND p.wait_ended_at IS NULL`;
  // Unknown waits come last in both directions, ranked by as much of them as is on record.
  const behind = `coalesce(${ENDED_WAIT}, ${runningWait(time)}) ${direction === 'ASC' ? '+' : '-'} 1e12`;
  const parts = [
    part(ENDED_WAIT, 'p.wait_known AND p.wait_ended_at IS NOT NULL'),
    part(runningWait(time), `${open} AND ${POD_LOST_AT} IS NULL`),
    part(behind, 'NOT p.wait_known'),
    part(behind, `${open} AND ${POD_LOST_AT} IS NOT NULL`),
  ];
  return readMerged(parts, byWait(ENDED_WAIT), query);
}

/** The window matches a Pod that existed at any time in it. */
export const podsQuery = defineQuery({
  name: 'pods',
  path: '/pods',
  summary: 'Pods, with how their wait ended',
  rows: 'items',
  parameters: {
    ...param.page,
    ...podFilters,
    waitedFor: param.several(param.choice(REASON_CATEGORIES, 'Only Pods that any of these blocked within the window.')),
    cause: param.causes,
    pendingAt: param.time('Only Pods that were waiting at this instant.').optional(),
    sort: param.choice(POD_SORTS, 'The order; `-createdAt` by default.').optional(),
  },
  names: { name: 'pod', node: 'node', owner: 'owner', scheduler: 'scheduler' },
  async handler({ sql, access }, query): Promise<Page<Pod>> {
    const scope = await scopeOf(sql, access, query);
    const pendingAt = checkedTime('pendingAt', query.pendingAt);
    const pods = filteredPods(sql, access, query);
    const window = checkedWindow(query);
    if (query.waitedFor) await keepBlockedBy(sql, pods.andWhere(waitTouches(pods, window)), query.waitedFor, window);
    if (pendingAt) pods.through(podsPendingAt(pods, pendingAt));
    const span = pendingAt && { since: pendingAt, until: pendingAt };
    if (query.cause && !span) pods.andWhere(waitTouches(pods, window));
    await keepCausedBy(sql, scope, pods, query.cause, span || window);
    const { items, nextCursor } = await readSorted(scope, pods, query);
    const coverage = scope.coverage({ ...query, ...span, resources: POD_RESOURCES });
    return { items: await podsOf(sql, scope, items, span || window), nextCursor, coverage };
  },
});

type PodsQuery = ParametersOf<typeof podsQuery>;
