import { ALL_RESOURCES } from '../../domain/coverage/model.js';
import { joinCoverage } from '../../domain/coverage/gaps.js';
import type { Window } from '../../domain/responses.js';
import type { Overview, WaitingGroups } from '../../domain/stats/responses.js';
import { type Edges, type Grid, gridOf, seriesOf } from '../../domain/stats/overview.js';
import { checkedWindow } from '../../domain/window.js';
import type { Select } from '../../db/select.js';
import type { Place } from '../access.js';
import { causeWithin, countCauses, keepCausedBy } from '../causes.js';
import { scopeOf } from '../coverage.js';
import { groupCoverage } from '../groups/stats.js';
import { countGroupWaits, groupWaits, WAS_EMPTY } from '../groups/waits.js';
import * as param from '../parameters.js';
import { visiblePods, waitedIn, waitTouches } from '../pod-filters.js';
import { defineQuery, type QueryContext } from '../query.js';
import { blockerWithin, countBlockers, exactPhases } from '../waits.js';
import { seconds, SPAN_END, spansIn } from './figures.js';

const NO_GROUPS: WaitingGroups = { total: 0, withoutPods: 0, waiting: 0, series: [] };

/** `spans` selects `phase`, `category`, `from` and `to`, with its parameters bound in `qb`. */
function edgesOf(qb: Select, grid: Grid, spans: string): Promise<Edges[]> {
  const [start, end] = [qb.bind(grid.since, 'timestamptz'), qb.bind(grid.until, 'timestamptz')];
  // In whole microseconds, so that no rounding moves an edge into the next bucket.
  const micros = (time: string): string => `round(${seconds(start, time)} * 1e6)::bigint`;
  const step = qb.bind(Math.round(grid.bucketSeconds * 1e6), 'bigint');
  return qb.rows<Edges>(
    `SELECT phase, category, bucket, sum(opens) AS opened, sum(1 - opens) AS closed,
       sum((1 - 2 * opens) * (at - bucket * ${step}))::float8 / 1e6 AS offsets
     FROM (
       SELECT phase, category, ${micros(`greatest("from", ${start})`)} AS opening, ${micros(`least("to", ${end})`)} AS closing
       FROM (${spans}) spans OFFSET 0
     ) wait, LATERAL (VALUES (1, opening, opening / ${step}), (0, closing, (closing - 1) / ${step})) AS edge(opens, at, bucket)
     WHERE closing > opening GROUP BY 1, 2, 3`,
  );
}

async function waitingGroupsIn(
  { sql, access }: Pick<QueryContext, 'sql' | 'access'>,
  place: Place,
  grid: Grid,
  window: Window,
): Promise<WaitingGroups> {
  const counts = await countGroupWaits(sql, access, place, window);
  if (counts.withoutPods === 0) return { ...counts, series: [] };
  const { qb, waits } = groupWaits(sql, access, place, window);
  const edges = await edgesOf(
    qb,
    grid,
    `SELECT CASE WHEN quota THEN 'blocked' ELSE 'queued' END AS phase, CASE WHEN quota THEN 'Quota' END AS category,
       at AS "from", least(lead(at) OVER (PARTITION BY group_id, generation ORDER BY at, place), empty_until) AS "to"
     FROM ${waits} wait, LATERAL (
       SELECT * FROM (
         SELECT at, place, quota, lag(quota) OVER (ORDER BY at, place) AS before FROM (
           SELECT at, place, entry ->> 'reason' IS NOT DISTINCT FROM 'Quota' AS quota FROM group_entries
           WHERE group_id = wait.group_id AND generation = wait.generation AND kind = 'StateChanged' AND at < empty_until) states
       ) states WHERE quota IS DISTINCT FROM before) turn
     WHERE ${WAS_EMPTY}`,
  );
  return { ...counts, series: seriesOf(edges, grid) };
}

export const overviewQuery = defineQuery({
  name: 'overview',
  path: '/overview',
  summary: 'Pods and groups waiting over time, by reason; by default the last day on record',
  parameters: { ...param.window, namespace: param.namespaces, cause: param.causes },
  async handler({ sql, access }, query): Promise<Overview> {
    const scope = await scopeOf(sql, access, query);
    const asked = checkedWindow(query);
    const grid = gridOf(asked, scope.clusters);
    // Only a range that was asked for, or cut to a day, has a start: the whole record does not ask what came before it.
    const since =
      asked.since ??
      (scope.clusters.some(({ since }) => since && grid && since < grid.since) ? grid?.since : undefined);
    const coverage = joinCoverage([
      scope.coverage({ ...query, since, resources: ALL_RESOURCES }),
      await groupCoverage(sql, scope, { ...query, since }),
    ]);
    if (!grid)
      return {
        since: null,
        until: null,
        bucketSeconds: 0,
        buckets: [],
        series: [],
        pods: 0,
        blockers: [],
        causes: [],
        waitingGroups: NO_GROUPS,
        coverage,
      };

    const qb = visiblePods(sql, access, query);
    qb.andWhere(waitTouches(qb, grid));
    // The grid may end at the cluster's now, which is when its newest Pod was made.
    const window = { since: grid.since, until: asked.until };
    const waited = visiblePods(sql, access, query);
    waited.andWhere(waitedIn(waited, window));
    for (const pods of [qb, waited]) await keepCausedBy(sql, scope, pods, query.cause, window);
    const [counted] = await waited.clone().select('count(*)', 'pods').rows<{ pods: number }>();
    const blockers = await countBlockers(waited, await blockerWithin(sql, scope, waited, window));
    const causes = await countCauses(waited, await causeWithin(sql, scope, waited, window));
    const phases = await exactPhases(sql, qb);

    const edges = await edgesOf(
      qb,
      grid,
      `SELECT span.phase, span.category, span."from", ${SPAN_END} AS "to"
       FROM pods p JOIN clusters c ON c.name = p.cluster, LATERAL ${spansIn(phases(qb))}
       WHERE ${qb.whereSql} AND p.wait_ended_at IS DISTINCT FROM p.created_at AND span.phase <> 'starting'`,
    );
    const waitingGroups = query.cause ? NO_GROUPS : await waitingGroupsIn({ sql, access }, query, grid, window);
    const series = seriesOf(edges, grid);
    return { ...grid, series, pods: counted!.pods, blockers, causes, waitingGroups, coverage };
  },
});
