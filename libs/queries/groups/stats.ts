import { admits, type OneOrMore } from '../../domain/collections.js';
import type { Access, ClusterQuery, Window } from '../../domain/responses.js';
import type { Coverage } from '../../domain/coverage/model.js';
import {
  GROUP_DIMENSIONS,
  type GroupDimension,
  type GroupFigures,
  type GroupStats,
  type GroupStatsWindow,
} from '../../domain/group/responses.js';
import type { GroupSystem } from '../../domain/group/observation.js';
import { GROUP_OBJECTS, objectKindOf } from '../../domain/group/resources.js';
import { resourceOfType } from '../../domain/kinds/index.js';
import { resourceName } from '../../domain/kinds/kind.js';
import { QUEUE_SYSTEMS, queueResourceOf, type QueueSystem } from '../../domain/queue/model.js';
import { checkedTime } from '../../domain/window.js';
import { Groups } from '../../db/entities.js';
import { POD_RESOURCES, type Scope, scopeOf } from '../coverage.js';
import { GROUP_LOST_AT } from '../../projections/last-seen.js';
import * as param from '../parameters.js';
import { defineQuery, type ParametersOf } from '../query.js';
import type { Sql } from '../../db/sql.js';
import { selectVisible } from '../access.js';
import { MAX_STATS_ITEMS, splitTotal } from '../stats/figures.js';
import { inSnapshot } from './rows.js';

const IN_USE = `
  SELECT c.name, ARRAY(
    SELECT kind.resource FROM unnest($2::text[]) AS kind (resource)
    WHERE EXISTS (SELECT FROM groups g WHERE g.cluster = c.name AND g.resource = kind.resource OFFSET 0)
      OR EXISTS (SELECT FROM coverage_spans s WHERE s.cluster = c.name AND s.resource = kind.resource OFFSET 0)) AS resources
  FROM unnest($1::text[]) AS c (name)`;

const QUEUES_IN_USE = `
  SELECT c.name, ARRAY(
    SELECT kind.resource FROM unnest($2::text[], $3::text[]) AS kind (groups, resource)
    WHERE EXISTS (SELECT FROM groups g WHERE g.cluster = c.name AND g.resource = kind.groups OFFSET 0)
      AND EXISTS (SELECT FROM coverage_spans s WHERE s.cluster = c.name AND s.resource = kind.resource OFFSET 0)) AS resources
  FROM unnest($1::text[]) AS c (name)`;

interface GroupScope extends ClusterQuery, Window {
  namespace?: OneOrMore<string>;
  system?: OneOrMore<GroupSystem>;
  queue?: OneOrMore<string>;
  groupBy?: string;
  /** The answer rests on which queues share a quota. */
  ofRivals?: boolean;
}

/** Only its LocalQueue says which ClusterQueue a Workload waits in. */
function queueKindsFor({ queue, groupBy, ofRivals }: GroupScope): [system: QueueSystem, resource: string][] {
  if (!ofRivals && queue === undefined && groupBy !== 'queue') return [];
  const wide = (ofRivals ? QUEUE_SYSTEMS : []).map((system): [QueueSystem, string] => [
    system,
    queueResourceOf(system),
  ]);
  return [['kueue', resourceOfType('localQueue')], ...wide];
}

/** Of an answer about many groups. A system that a cluster never had is no gap in it. */
export async function groupCoverage(sql: Sql, scope: Scope, query: GroupScope): Promise<Coverage> {
  const { system, namespace, since, until } = query;
  const kinds = GROUP_OBJECTS.filter((kind) => admits(system, kind.system)).map(resourceName);
  const queues = queueKindsFor(query).filter(([each]) => admits(system, each));
  const found = await sql.query<{ name: string; resources: string[] }>(IN_USE, [scope.names, kinds]);
  if (queues.length > 0) {
    const groups = queues.map(([each]) => resourceName(objectKindOf(each, false)));
    const params = [scope.names, groups, queues.map(([, resource]) => resource)];
    found.push(...(await sql.query<(typeof found)[number]>(QUEUES_IN_USE, params)));
  }
  const resources = (cluster: string): string[] => [
    ...POD_RESOURCES,
    ...found.flatMap((each) => (each.name === cluster ? each.resources : [])),
  ];
  return scope.coverage({ namespace, since, until, resources });
}

const KEYS: Record<GroupDimension, string> = {
  tenant: 'w.tenant',
  queue: `coalesce(w.queue, '(none)')`,
  system: 'g.system',
  priority: 'w.priority::text',
  size: `CASE WHEN w.min_count IS NULL THEN 'unknown' WHEN w.min_count <= 1 THEN '1' WHEN w.min_count <= 8 THEN '2-8'
    WHEN w.min_count <= 64 THEN '9-64' WHEN w.min_count <= 512 THEN '65-512' ELSE '513+' END`,
};

// The row whose key is null is the total.
const figuresSql = (key: string, condition: string): string => `
  WITH attempt AS (
    SELECT ${key} AS key, w.group_id, w.state, w.reason, w.wait_ended_at IS NULL AS waiting,
      w.bound_at, CASE WHEN 'queueLatencySeconds' <> ALL (w.estimated)
        THEN extract(epoch FROM w.bound_at - w.queued_at)::float8 END AS waited,
      CASE WHEN w.wait_ended_at IS NULL
        THEN greatest(0, extract(epoch FROM coalesce(${GROUP_LOST_AT}, c.now) - w.queued_at))::float8 END AS age
    FROM group_generations w JOIN groups g ON g.id = w.group_id LEFT JOIN clusters c ON c.name = w.cluster
    WHERE ${condition}
  ), failure AS (
    SELECT key, jsonb_agg(jsonb_build_object('state', state, 'reason', reason, 'count', n) ORDER BY n DESC, state, reason) AS failures
    FROM (
      SELECT key, state, reason, count(*) AS n FROM attempt WHERE state IN ('Failed', 'Cancelled')
      GROUP BY GROUPING SETS ((state, reason), (key, state, reason))
    ) counted GROUP BY key
  ), figure AS (
    SELECT key, count(DISTINCT group_id) AS groups, count(*) AS count, count(bound_at) AS bound,
      count(*) FILTER (WHERE waiting) AS waiting, count(*) FILTER (WHERE state = 'Failed') AS failed,
      count(*) FILTER (WHERE state = 'Cancelled') AS cancelled, count(bound_at) - count(waited) AS unmeasured,
      percentile_disc(0.5) WITHIN GROUP (ORDER BY waited) AS p50, percentile_disc(0.9) WITHIN GROUP (ORDER BY waited) AS p90,
      percentile_disc(0.95) WITHIN GROUP (ORDER BY waited) AS p95, percentile_disc(0.99) WITHIN GROUP (ORDER BY waited) AS p99,
      max(waited) AS max, max(age) AS "longestWaitingSeconds"
    FROM attempt GROUP BY GROUPING SETS ((), (key))
    ORDER BY key IS NOT NULL, count(*) DESC, key COLLATE "C" LIMIT ${MAX_STATS_ITEMS + 2}
  )
  SELECT figure.*, coalesce(failure.failures, '[]') AS failures
  FROM figure LEFT JOIN failure ON coalesce('=' || failure.key, '') = coalesce('=' || figure.key, '')
  ORDER BY figure.key IS NOT NULL, figure.count DESC, figure.key COLLATE "C"`;

async function statsWindow(sql: Sql, access: Access, scope: Scope, query: GroupStatsQuery): Promise<GroupStatsWindow> {
  const qb = selectVisible(sql, access, [Groups, 'g'], { namespace: query.namespace })
    .filterBy(query, 'system')
    .equals('w.cluster', query.cluster)
    .equals('w.tenant', query.tenant)
    .equals('w.queue', query.queue)
    .within('w.queued_at', query);
  const text = figuresSql(query.groupBy ? KEYS[query.groupBy] : `''::text`, qb.whereSql);
  const figures = splitTotal(await qb.rows<GroupFigures & { key: string }>(text));
  return { ...figures, items: query.groupBy ? figures.items : [], coverage: await groupCoverage(sql, scope, query) };
}

/** A window holds the generations that began in it. */
export const groupStatsQuery = defineQuery({
  name: 'groupStats',
  path: '/stats/groups',
  summary: 'How long groups waited, and why they failed',
  rows: 'items',
  parameters: {
    ...param.window,
    namespace: param.namespaces,
    tenant: param.tenants,
    queue: param.queues,
    system: param.systems,
    groupBy: param.choice(GROUP_DIMENSIONS, 'Break the figures down by this.').optional(),
    ...param.compared,
  },
  names: { tenant: 'tenant' },
  handler: ({ sql: db, access }, query): Promise<GroupStats> =>
    inSnapshot(db, async (sql) => {
      const scope = await scopeOf(sql, access, query);
      const since = checkedTime('compareSince', query.compareSince);
      const until = checkedTime('compareUntil', query.compareUntil);
      const comparison = (since ?? until) ? await statsWindow(sql, access, scope, { ...query, since, until }) : null;
      return { ...(await statsWindow(sql, access, scope, query)), comparison };
    }),
});

type GroupStatsQuery = ParametersOf<typeof groupStatsQuery>;
