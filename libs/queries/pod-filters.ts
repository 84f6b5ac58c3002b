import { listOf, type OneOrMore } from '../domain/collections.js';
import type { Access, Window } from '../domain/responses.js';
import { REASON_CATEGORIES } from '../domain/entry.js';
import { PodtrailError } from '../domain/errors.js';
import { OUTCOMES } from '../domain/pod/model.js';
import { PROMPT } from '../domain/wait/model.js';
import { podSuffixOf } from '../domain/related/kin.js';
import { checkedTime, checkedWindow } from '../domain/window.js';
import { RUN_SUFFIX } from '../domain/workload/names.js';
import type { Sql } from '../db/sql.js';
import type { Select } from '../db/select.js';
import { Pods } from '../db/entities.js';
import { type Place, selectVisible } from './access.js';
import type { PodRow } from '../projections/rows.js';
import { POD_LOST_AT, POD_NOW, SEEN_POD_COLUMNS } from '../projections/last-seen.js';
import * as param from './parameters.js';
import { selectLabels } from './selector.js';

// Every condition here is on `pods p`. The expressions match those of its indexes.

/** A builder on the Pods that the caller may see, as `p`. */
export function visiblePods(
  sql: Sql,
  access: Access,
  query: Place & { scheduler?: OneOrMore<string> } = {},
): Select<PodRow> {
  return selectVisible<PodRow>(sql, access, [Pods, 'p'], query).select(SEEN_POD_COLUMNS).filterBy(query, 'scheduler');
}

/** Null while the Pod waits. */
export const ENDED_WAIT = 'extract(epoch FROM p.wait_ended_at - p.created_at)';

/** Later than any time while the record follows a Pod that waits. */
const WAIT_END = `coalesce(p.wait_ended_at, ${POD_LOST_AT}, 'infinity')`;

/** The wait of a Pod that still waits, as far as it is known but no further than `limit`. */
export function runningWait(limit = 'NULL'): string {
  const now = `least(${POD_NOW}, ${limit})`;
  return `greatest(0, extract(epoch FROM ${now} - p.created_at))`;
}

/** Ranks Pods as `waitWithin` measures them. A wait that still runs goes no further than `limit`. */
export function waitInWindow(qb: Select, { since, until }: Window, limit = 'NULL'): string {
  const [start, end] = [since, until].map((edge) => (edge ? qb.bind(edge, 'timestamptz') : 'NULL'));
  const last = `least(coalesce(p.wait_ended_at, least(${POD_NOW}, ${limit})), ${end})`;
  return `greatest(0, extract(epoch FROM ${last} - greatest(p.created_at, ${start})))`;
}

const LONG_WAIT_SECONDS = 600;

/** Some of the Pod's wait, however short, lies in the window. */
export function waitTouches(qb: Select, { since, until }: Window): string {
  const touching = qb.part(Pods, 'p').when(until, (end) => `p.created_at < ${end}`, 'timestamptz');
  if (since === undefined) return touching.whereSql;
  const start = qb.bind(since, 'timestamptz');
  touching.andWhere(`p.created_at >= ${start} OR coalesce(p.wait_ended_at, ${POD_NOW}) > ${start}`);
  // This follows from the above. Each alternative has an index, so a short range does not read all that came before.
  const recent = `p.created_at >= ${start} - interval '${LONG_WAIT_SECONDS} seconds'`;
  return touching.andWhere(`${recent} OR ${ENDED_WAIT} >= ${LONG_WAIT_SECONDS} OR p.outcome = 'Pending'`).whereSql;
}

/** The same, for a Pod that was not placed at once. */
export function waitedIn(qb: Select, window: Window): string {
  const held = `p.reasons IS NOT NULL OR coalesce(${ENDED_WAIT}, ${runningWait()}) >= ${PROMPT}`;
  return `${waitTouches(qb, window)} AND (${held})`;
}

/** The Pod had not been deleted by `time`. */
export function existsAfter(time: string): string {
  return `coalesce(p.deleted_at, 'infinity') >= ${time}`;
}

/** Kinds are matched whatever their case. `owner` is a jsonb expression for an Owner. */
export function isOwner(qb: Select, owner: string, asked: string): string {
  const [kind, name] = splitOwner(asked);
  const named = `${owner} ->> 'name' = ${qb.bind(name)}`;
  if (kind === undefined) return `(${named} OR ${owner} ->> 'uid' = ${qb.bind(name)})`;
  return `(${named} AND lower(${owner} ->> 'kind') = lower(${qb.bind(kind)}))`;
}

export function splitOwner(asked: string): [kind: string | undefined, name: string] {
  const slash = asked.indexOf('/');
  return [slash < 0 ? undefined : asked.slice(0, slash), asked.slice(slash + 1)];
}

/** `job` is an expression for a Job's name. */
export function isRunOf(qb: Select, job: string, cronJob: string): string {
  const prefix = qb.bind(`${cronJob}-`);
  return `starts_with(${job}, ${prefix}) AND substr(${job}, length(${prefix}) + 1) ~ '^${RUN_SUFFIX}$'`;
}

/** A ReplicaSet that could make no Pod is asked for by its Deployment, whose name it bears with a hash after it. */
function refusedAs(qb: Select, asked: string): string {
  const owner = `e.detail -> 'owner'`;
  const [kind = 'deployment', name] = splitOwner(asked);
  if (kind.toLowerCase() === 'cronjob')
    return `${owner} ->> 'kind' = 'Job' AND ${isRunOf(qb, `${owner} ->> 'name'`, name)}`;
  if (kind.toLowerCase() !== 'deployment') return isOwner(qb, owner, asked);
  return `${isOwner(qb, owner, asked)} OR (${owner} ->> 'kind' = 'ReplicaSet'
    AND regexp_replace(${owner} ->> 'name', '-[^-]*$', '') = ${qb.bind(name)})`;
}

const anyOf = (conditions: readonly string[]): string => conditions.map((one) => `(${one})`).join(' OR ');

/** The condition that `entries e` is about a Pod that one of these owners was refused. */
export function refusedOwner(qb: Select, owners: OneOrMore<string>): string {
  return anyOf(listOf(owners).map((owner) => refusedAs(qb, owner)));
}

/** What users did under their own name, and under another's. No row meets both, and each has its own index. */
export function actedAs(qb: Select, actor: string, users: OneOrMore<string>): string[] {
  const own = qb.isAny(`${actor} ->> 'user'`, users);
  return [own, `${qb.isAny(`${actor} ->> 'impersonatedBy'`, users)} AND NOT ${own}`];
}

/** No version of the Pod was seen, and it is named as that workload names its Pods. */
function namedAfter(qb: Select, kind: string | undefined, name: string): string {
  const suffix = podSuffixOf(kind);
  if (!suffix) return 'false';
  const prefix = qb.bind(`${name}-`);
  return `(p.scheduler IS NULL AND starts_with(p.name, ${prefix}) AND substr(p.name, length(${prefix}) + 1) ~ ${qb.bind(suffix)})`;
}

function hasOwner(qb: Select, asked: string): string {
  const [kind, name] = splitOwner(asked);
  const workloadName = `split_part(p.workload, '/', 2)`;
  if (kind?.toLowerCase() === 'cronjob') {
    // The first condition has an index.
    return `starts_with(p.name, ${qb.bind(`${name}-`)}) AND starts_with(p.workload, 'Job/') AND ${isRunOf(qb, workloadName, name)}`;
  }
  // A workload has its Pods' owner's name, or that less a suffix: this much an index can find.
  const stems = [name, name.replace(/-[^-]*$/, '')];
  const kin = namedAfter(qb, kind, name);
  const indexed = `${workloadName} = ANY(${qb.bind(stems, 'text[]')}) OR p.owner_uid = ${qb.bind(name)} OR ${kin}`;
  const workload =
    kind === undefined ? `${workloadName} = ${qb.bind(name)}` : `lower(p.workload) = lower(${qb.bind(asked)})`;
  return `(${indexed}) AND (${workload} OR ${isOwner(qb, `p.summary -> 'owner'`, asked)} OR ${kin})`;
}

/** Each is a name, `Kind/name` or a uid, of the Pod's owner or its workload. */
export function ownedBy(qb: Select, owners: OneOrMore<string> | undefined): void {
  if (owners !== undefined) qb.andWhere(anyOf(listOf(owners).map((owner) => hasOwner(qb, owner))));
}

export const podFilters = {
  ...param.window,
  namespace: param.namespaces,
  name: param.several(param.text('Only Pods of these names.')),
  namePrefix: param.text('Only Pods whose name starts like this.').optional(),
  node: param.nodes,
  outcome: param.several(param.choice(OUTCOMES, 'Only these outcomes.')),
  reason: param.several(param.choice(REASON_CATEGORIES, 'Only Pods that failed for any of these reasons.')),
  owner: param.owners,
  labelSelector: param.labelSelector,
  scheduler: param.schedulers,
  minWait: param.seconds('Only Pods that waited at least this many seconds.').optional(),
  waitedSince: param.time('Only Pods whose wait had not ended before this instant.').optional(),
  waited: param.flag('Only Pods that waited within the window, or only the others.'),
};

export function filteredPods(sql: Sql, access: Access, query: param.ValuesOf<typeof podFilters>): Select<PodRow> {
  const { since, until } = checkedWindow(query);
  if (!Number.isFinite(query.minWait ?? 0))
    throw new PodtrailError('BAD_INPUT', 'minWait must be a number of seconds.');
  const qb = visiblePods(sql, access, query)
    .filterBy(query, 'name', 'node', 'outcome')
    .when(query.namePrefix, (prefix) => `starts_with(p.name, ${prefix})`)
    .when(query.reason && listOf(query.reason), (reasons) => `p.reasons ?| ${reasons}`, 'text[]')
    .when(since, existsAfter, 'timestamptz')
    .when(checkedTime('waitedSince', query.waitedSince), (time) => `${WAIT_END} >= ${time}`, 'timestamptz')
    .when(until, (time) => `p.created_at < ${time}`, 'timestamptz')
    .when(
      query.minWait,
      (seconds) => `${ENDED_WAIT} >= ${seconds} OR (p.outcome = 'Pending' AND ${runningWait()} >= ${seconds})`,
      'numeric',
    );
  if (query.waited !== undefined) qb.andWhere(`${query.waited ? '' : 'NOT '}(${waitedIn(qb, { since, until })})`);
  ownedBy(qb, query.owner);
  selectLabels(qb, `p.summary -> 'labels'`, query.labelSelector);
  return qb;
}

const SHORT_WAIT_SECONDS = 60;

/** A subquery for the Pods that waited at an instant. */
export function podsPendingAt(qb: Select, at: string): string {
  const time = qb.bind(at, 'timestamptz');
  // Each branch has an index. The union also keeps the planner from walking all history in search of a full page.
  const waiting = `SELECT * FROM pods p WHERE p.created_at <= ${time} AND ${WAIT_END} > ${time}`;
  const recently = `${time} - interval '${SHORT_WAIT_SECONDS} seconds'`;
  return `(${waiting} AND p.created_at > ${recently}
    UNION ALL ${waiting} AND p.created_at <= ${recently} AND (p.outcome = 'Pending' OR ${ENDED_WAIT} >= ${SHORT_WAIT_SECONDS})
    OFFSET 0)`;
}

/** In seconds: the classes of the index `pods_by_lifetime`. */
const LIFETIMES = [60, 600, 3600, 21_600, 86_400, 604_800];

/**
 * A subquery for the Pods that existed at an instant or later, oldest first. A Pod that lived at most so long was created
 * at most so long before, so each class is a short range of the index.
 */
export function podsExistingFrom(qb: Select, at: string): string {
  const time = qb.bind(at, 'timestamptz');
  const lifetime = `width_bucket(extract(epoch FROM p.deleted_at - p.created_at), '{${LIFETIMES.join()}}'::numeric[])`;
  const classes = [...LIFETIMES.map((seconds) => `${time} - interval '${seconds} seconds'`), `'-infinity'`].map(
    (earliest, index) => `p.removed AND ${lifetime} = ${index} AND p.created_at >= ${earliest}`,
  );
  const parts = ['NOT p.removed', ...classes].map(
    (part) => `SELECT * FROM pods p WHERE ${part} AND ${existsAfter(time)}`,
  );
  return `(${parts.join(' UNION ALL ')} ORDER BY created_at, subject)`;
}
