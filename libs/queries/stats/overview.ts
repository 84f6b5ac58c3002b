import type { Overview } from '../../domain/stats/responses.js';
import { type Edges, gridOf, seriesOf } from '../../domain/stats/overview.js';
import { checkedWindow } from '../../domain/window.js';
import { causeWithin, countCauses, keepCausedBy } from '../causes.js';
import { ALL_RESOURCES, scopeOf } from '../coverage.js';
import * as param from '../parameters.js';
import { visiblePods, waitedIn, waitTouches } from '../pod-filters.js';
import { defineQuery } from '../query.js';
import { blockerWithin, countBlockers, exactPhases } from '../waits.js';
import { seconds, SPAN_END, spansIn } from './figures.js';

export const overviewQuery = defineQuery({
  name: 'overview',
  path: '/overview',
  summary: 'Pods waiting over time, by reason; by default the last day on record',
  parameters: { ...param.window, namespace: param.namespace, cause: param.cause },
  async handler({ sql, access }, query): Promise<Overview> {
    const scope = await scopeOf(sql, access, query);
    const asked = checkedWindow(query);
    const grid = gridOf(asked, scope.clusters);
    // Only a range that was asked for, or cut to a day, has a start: the whole record does not ask what came before it.
    const since =
      asked.since ??
      (scope.clusters.some(({ since }) => since && grid && since < grid.since) ? grid?.since : undefined);
    const coverage = scope.coverage({ ...query, since, resources: ALL_RESOURCES });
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

    const [start, end] = [qb.bind(grid.since, 'timestamptz'), qb.bind(grid.until, 'timestamptz')];
    // In whole microseconds, so that no rounding moves an edge into the next bucket.
    const micros = (time: string): string => `round(${seconds(start, time)} * 1e6)::bigint`;
    const step = qb.bind(Math.round(grid.bucketSeconds * 1e6), 'bigint');
    const edges = await qb.rows<Edges>(
      `SELECT phase, category, bucket, sum(opens) AS opened, sum(1 - opens) AS closed,
       sum((1 - 2 * opens) * (at - bucket * ${step}))::float8 / 1e6 AS offsets
     FROM (
       SELECT span.phase, span.category, ${micros(`greatest(span."from", ${start})`)} AS opening,
         ${micros(`least(${SPAN_END}, ${end})`)} AS closing
       FROM pods p JOIN clusters c ON c.name = p.cluster, LATERAL ${spansIn(phases(qb))}
       WHERE ${qb.whereSql} AND p.wait_ended_at IS DISTINCT FROM p.created_at AND span.phase <> 'starting' OFFSET 0
     ) wait, LATERAL (VALUES (1, opening, opening / ${step}), (0, closing, (closing - 1) / ${step})) AS edge(opens, at, bucket)
     WHERE closing > opening GROUP BY 1, 2, 3`,
    );
    return { ...grid, series: seriesOf(edges, grid), pods: counted!.pods, blockers, causes, coverage };
  },
});
