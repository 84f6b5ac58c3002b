import type { Access } from '../../domain/responses.js';
import { groupBy } from '../../domain/collections.js';
import {
  DEFAULT_WAIT_THRESHOLD,
  type PhaseTime,
  WAIT_DIMENSIONS,
  type WaitDimension,
  type WaitFigures,
  type WaitGroup,
  type WaitStats,
  type WaitStatsWindow,
} from '../../domain/stats/responses.js';
import { proportion, type Side, waitDifferences } from '../../domain/stats/inference.js';
import type { Percentiles } from '../../domain/stats/percentiles.js';
import type { BlockerCount, CauseCount } from '../../domain/wait/model.js';
import { checkedWindow } from '../../domain/window.js';
import type { Select } from '../../db/select.js';
import { CAUSE_COUNTS, CAUSE_GROUP, causeColumns, causeWithin, HAS_CAUSES, keepCausedBy } from '../causes.js';
import { POD_RESOURCES, type Scope, scopeOf } from '../coverage.js';
import { POD_LOST_AT } from '../../projections/last-seen.js';
import * as param from '../parameters.js';
import { ownedBy, visiblePods } from '../pod-filters.js';
import { defineQuery, type ParametersOf } from '../query.js';
import { POD_COUNTS, blockerColumns, blockerWithin, EVER_FAILED, exactPhases, type PodValue } from '../waits.js';
import type { PodRow } from '../../projections/rows.js';
import type { Sql } from '../../db/sql.js';
import {
  comparedWindow,
  keyOf,
  medianIntervalIn,
  OWNER_KEY,
  percentilesIn,
  POD_KEYS,
  seconds,
  sorted,
  SPAN_END,
  spansIn,
  splitTotal,
  totalAndGroups,
} from './figures.js';
import { likenessIn, likenessOfWaits } from './likeness.js';
import { joinPoolAtBind, POOL_AT_BIND } from './pools.js';

const KEYS: Record<Exclude<WaitDimension, 'blocker' | 'cause'>, string> = {
  ...POD_KEYS,
  owner: OWNER_KEY,
  pool: POOL_AT_BIND,
};

/** Of `pods p` in `clusters c`, ended or not. It is a lower bound where the wait is unknown. */
export const WAITED = `greatest(0, ${seconds('p.created_at', `coalesce(p.wait_ended_at, ${POD_LOST_AT}, c.now)`)})`;

/** A Pod that has waited less than the threshold is on neither side, unless it is bound and that was all of its wait. */
export const countsAgainst = (threshold: string): string =>
  `count(*) FILTER (WHERE outcome = 'Bound' AND wait_known AND waited <= ${threshold}) AS within,
   count(*) FILTER (WHERE waited > ${threshold}) AS beyond`;

async function podsAsked(sql: Sql, access: Access, scope: Scope, query: WaitStatsQuery): Promise<Select<PodRow>> {
  const qb = visiblePods(sql, access, query).within('p.created_at', query);
  ownedBy(qb, query.owner);
  await keepCausedBy(sql, scope, qb, query.cause, query);
  return qb;
}

/** What every statement about one window is made of. */
interface Asked {
  pods: Select;
  query: WaitStatsQuery;
  blocker: PodValue;
  cause: PodValue;
  phases: PodValue;
}

/** SQL for what a Pod is grouped by. */
function groupOf({ pods: qb, query: { groupBy: dimension }, blocker, cause }: Asked): string | undefined {
  if (dimension === 'blocker') return `${blocker(qb)} ->> 'category'`;
  return dimension === 'cause' ? `${cause(qb)} ->> 'kind'` : dimension && KEYS[dimension];
}

function statementOn(asked: Asked): { qb: Select; key: string; from: string } {
  const { pods: qb, query } = asked;
  const pools = query.groupBy === 'pool' ? joinPoolAtBind(qb, query.poolLabel) : '';
  const from = `pods p JOIN clusters c ON c.name = p.cluster ${pools}`;
  return { qb, key: keyOf(groupOf(asked)), from };
}

type Row = Omit<WaitGroup, Exclude<keyof Percentiles, 'count'> | 'shareWithin' | 'phases' | 'blockers' | 'causes'> & {
  waits: Percentiles;
};

function figureRows(asked: Asked): Promise<Row[]> {
  const { query } = asked;
  const { qb, key, from } = statementOn(asked);
  const groups = totalAndGroups(query.groupBy !== undefined);
  const assumed = query.groupBy === 'pool' ? 'placed.assumed' : 'false';
  const outcome = (name: string): string => `count(*) FILTER (WHERE outcome = '${name}')`;
  return qb.rows<Row>(
    `SELECT key, count, bound, waiting, cancelled, unknown, unmeasured, assumed AS "poolAssumed", ${percentilesIn('waits')} AS waits,
       ${medianIntervalIn('waits')} AS "medianInterval", longest AS "longestWaitingSeconds", within, beyond
     FROM (
       SELECT ${groups.key}, count(*) AS count, ${outcome('Bound')} AS bound, ${outcome('Pending')} AS waiting,
         ${outcome('Cancelled')} AS cancelled, ${outcome('Unknown')} AS unknown, ${sorted('waited', `outcome = 'Bound' AND wait_known`)} AS waits,
         count(*) FILTER (WHERE outcome = 'Bound' AND NOT wait_known) AS unmeasured, count(*) FILTER (WHERE assumed) AS assumed,
         max(waited) FILTER (WHERE outcome = 'Pending') AS longest,
         ${countsAgainst(qb.bind(query.threshold ?? DEFAULT_WAIT_THRESHOLD, 'float8'))}
       FROM (SELECT ${key} AS key, p.outcome, p.wait_known, ${WAITED} AS waited, ${assumed} AS assumed FROM ${from} WHERE ${qb.whereSql} OFFSET 0) pod
       ${groups.tail}
     ) figure ${groups.order('count')}`,
  );
}

type PhaseRow = PhaseTime & { key: string | null };

/** For the total, whose key is null, and for the given keys. */
function phaseRows(asked: Asked, keys: readonly string[]): Promise<PhaseRow[]> {
  const { qb, key, from } = statementOn(asked);
  const until = qb.bind(checkedWindow(asked.query).until ?? 'infinity', 'timestamptz');
  return qb.rows<PhaseRow>(
    `SELECT key, phase, category, sum(pods)::bigint AS pods, round(sum(spent)::numeric, 6)::float8 AS seconds
     FROM (
       SELECT ${key} AS key, own.phase, own.category, count(*) AS pods, sum(own.spent) AS spent
       FROM ${from}, LATERAL (
         SELECT span.phase, span.category, sum(${seconds('span."from"', `least(${SPAN_END}, ${until})`)}) AS spent
         FROM ${spansIn(asked.phases(qb))} WHERE span."from" < ${until} GROUP BY 1, 2) own
       WHERE ${qb.whereSql} GROUP BY 1, 2, 3
     ) phase
     GROUP BY GROUPING SETS ((phase, category), (key, phase, category))
     HAVING grouping(key) = 1 OR key = ANY(${qb.bind(keys, 'text[]')})
     ORDER BY seconds DESC, phase, category`,
  );
}

function blockerRows(asked: Asked, keys: readonly string[]): Promise<(BlockerCount & { key: string | null })[]> {
  const { qb, key, from } = statementOn(asked);
  return qb.rows(
    `SELECT key, category, resource, ${POD_COUNTS}
     FROM (SELECT ${key} AS key, ${blockerColumns(asked.blocker(qb))} FROM ${from} WHERE ${qb.whereSql} AND ${EVER_FAILED}) pod
     GROUP BY GROUPING SETS ((category, resource), (key, category, resource))
     HAVING category IS NOT NULL AND (grouping(key) = 1 OR key = ANY(${qb.bind(keys, 'text[]')}))
     ORDER BY pods DESC, category, resource`,
  );
}

function causeRows(asked: Asked, keys: readonly string[]): Promise<(CauseCount & { group: string | null })[]> {
  const { qb, key, from } = statementOn(asked);
  return qb.rows(
    `SELECT "group", ${CAUSE_COUNTS}
     FROM (SELECT ${key} AS "group", ${causeColumns(asked.cause(qb))} FROM ${from} WHERE ${qb.whereSql} AND ${HAS_CAUSES}) pod
     GROUP BY GROUPING SETS ((${CAUSE_GROUP}), ("group", ${CAUSE_GROUP}))
     HAVING kind IS NOT NULL AND (grouping("group") = 1 OR "group" = ANY(${qb.bind(keys, 'text[]')}))
     ORDER BY pods DESC, ${CAUSE_GROUP}`,
  );
}

async function askedOf(sql: Sql, access: Access, scope: Scope, query: WaitStatsQuery): Promise<Asked> {
  const pods = await podsAsked(sql, access, scope, query);
  const blocker = await blockerWithin(sql, scope, pods, query);
  const cause = await causeWithin(sql, scope, pods, query);
  return { pods, query, blocker, cause, phases: await exactPhases(sql, pods, query) };
}

/** Only the percentiles of each group. */
export async function waitPercentiles(
  sql: Sql,
  access: Access,
  scope: Scope,
  query: WaitStatsQuery,
): Promise<(Percentiles & { key: string })[]> {
  const rows = await figureRows(await askedOf(sql, access, scope, query));
  return rows.slice(1).map(({ key, waits }) => ({ key, ...waits }));
}

export async function waitWindow(
  sql: Sql,
  access: Access,
  scope: Scope,
  query: WaitStatsQuery,
): Promise<WaitStatsWindow> {
  const asked = await askedOf(sql, access, scope, query);
  const rows = await figureRows(asked);
  const keys = rows.slice(1).map(({ key }) => key);
  const phases = groupBy(await phaseRows(asked, keys), ({ key }) => key);
  const blockers = groupBy(await blockerRows(asked, keys), ({ key }) => key);
  const causes = groupBy(await causeRows(asked, keys), ({ group }) => group);
  const figures = rows.map(({ waits: { count, ...percentiles }, ...row }): WaitGroup => ({
    ...row,
    ...percentiles,
    shareWithin: proportion(row.within, row.within + row.beyond).value,
    phases: (phases.get(row.key) ?? []).map(({ key, ...phase }) => phase),
    blockers: (blockers.get(row.key) ?? []).map(({ key, ...count }) => count),
    causes: (causes.get(row.key) ?? []).map(({ group, ...count }) => count),
  }));
  const resources = query.groupBy === 'pool' ? [...POD_RESOURCES, 'nodes'] : POD_RESOURCES;
  return { ...splitTotal(figures), coverage: scope.coverage({ ...query, resources }) };
}

async function sideOf(
  sql: Sql,
  access: Access,
  scope: Scope,
  query: WaitStatsQuery,
  total: WaitFigures,
): Promise<Side<WaitFigures>> {
  const from = 'pods p JOIN clusters c ON c.name = p.cluster';
  const pods = await podsAsked(sql, access, scope, query);
  const qb = pods.clone();
  const threshold = qb.bind(query.threshold ?? DEFAULT_WAIT_THRESHOLD, 'float8');
  const within = `CASE WHEN ${WAITED} > ${threshold} THEN false WHEN p.outcome = 'Bound' AND p.wait_known THEN true END`;
  const effects = {
    shareWithin: await likenessIn(from, qb, within),
    medianWait: await likenessOfWaits(from, pods, total.p50),
  };
  return { ...total, effects };
}

/** A window holds the Pods that were created in it. */
export const waitStatsQuery = defineQuery({
  name: 'waitStats',
  path: '/stats/waits',
  summary: 'How long the Pods created in a window waited, and for what',
  rows: 'items',
  parameters: {
    ...param.window,
    namespace: param.namespaces,
    owner: param.owners,
    scheduler: param.schedulers,
    cause: param.causes,
    threshold: param
      .seconds(`The seconds that \`shareWithin\` is about; ${DEFAULT_WAIT_THRESHOLD} by default.`)
      .optional(),
    groupBy: param.choice(WAIT_DIMENSIONS, 'Break the figures down by this.').optional(),
    poolLabel: param.poolLabel,
    ...param.compared,
  },
  names: { owner: 'owner', scheduler: 'scheduler' },
  async handler({ sql, access, poolLabel }, asked): Promise<WaitStats> {
    const query = { ...asked, poolLabel: asked.poolLabel ?? poolLabel };
    const scope = await scopeOf(sql, access, query);
    const compared = comparedWindow(query);
    const { threshold = DEFAULT_WAIT_THRESHOLD } = query;
    const own = { threshold, ...(await waitWindow(sql, access, scope, query)) };
    if (!compared) return { ...own, comparison: null, differences: [] };
    const other = { ...query, ...compared };
    const comparison = await waitWindow(sql, access, scope, other);
    const ours = await sideOf(sql, access, scope, query, own.total);
    const theirs = await sideOf(sql, access, scope, other, comparison.total);
    return { ...own, comparison, differences: waitDifferences(ours, theirs) };
  },
});

type WaitStatsQuery = ParametersOf<typeof waitStatsQuery>;
