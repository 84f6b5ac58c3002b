import { coverageFrom, joinCoverage } from '../../domain/coverage/gaps.js';
import type { Coverage } from '../../domain/coverage/model.js';
import { PodtrailError } from '../../domain/errors.js';
import { resourceOfType } from '../../domain/kinds/index.js';
import type { Resources } from '../../domain/observation.js';
import type { Access } from '../../domain/responses.js';
import type { Instant } from '../../domain/time.js';
import { noDevices } from '../../domain/usage/devices.js';
import { type PodCounts, usageNotes, usageOf } from '../../domain/usage/figures.js';
import { USAGE_DIMENSIONS, USAGE_ROWS, type UsageStats, type UsageStatsWindow } from '../../domain/usage/responses.js';
import type { Sql } from '../../db/sql.js';
import { type Scope, scopeOf } from '../coverage.js';
import { inSnapshot } from '../groups/rows.js';
import { groupCoverage } from '../groups/stats.js';
import * as param from '../parameters.js';
import { defineQuery } from '../query.js';
import { comparedWindow, MAX_STATS_ITEMS, splitTotal, totalAndGroups } from '../stats/figures.js';
import { claimedDevices } from './devices.js';
import { piecesOf, type UsageAsk } from './pieces.js';

interface Row extends PodCounts {
  key: string;
  /** For each resource, the amount times the seconds. */
  requested: Resources;
  /** When the first of the hours began. */
  first: Instant | null;
  claiming: boolean | null;
}

const FLAGS = { estimated: 'estimated', assumed: 'assumed', unmeasured: 'NOT measured', poolAssumed: 'pool_assumed' };

/** The row whose key is null is the total. The sums are decimal, so the order of the rows cannot change them. */
function figuresSql(pieces: string, grouped: boolean): string {
  const { key, sets, order } = totalAndGroups(grouped);
  const flags = Object.entries(FLAGS).map(
    ([name, condition]) => `count(DISTINCT subject) FILTER (WHERE ${condition}) AS "${name}"`,
  );
  return `
    WITH piece AS (${pieces}), counted AS (
      SELECT ${key}, count(DISTINCT subject) AS pods, ${flags.join(', ')}, min(from_at) FILTER (WHERE measured) AS first,
        bool_or(claims IS NOT NULL) AS claiming
      FROM piece ${sets}
    ), summed AS (
      SELECT key, jsonb_object_agg(resource, amount::float8) AS requested FROM (
        SELECT ${key}, resource, sum(amount::numeric * seconds) AS amount
        FROM (SELECT key, requests, sum(extract(epoch FROM to_at - from_at)) AS seconds FROM piece WHERE measured GROUP BY 1, 2) alike,
          jsonb_each(requests) AS request (resource, amount)
        GROUP BY GROUPING SETS ((resource)${grouped ? ', (key, resource)' : ''})) amounts
      GROUP BY key
    )
    SELECT * FROM (
      SELECT counted.*, coalesce(requested, '{}') AS requested
      FROM counted LEFT JOIN summed ON coalesce('=' || summed.key, '') = coalesce('=' || counted.key, '')) figure
    ${order(`coalesce((requested -> 'cpu')::float8, 0)`)} LIMIT ${MAX_STATS_ITEMS + 2}`;
}

async function usageCoverage(
  sql: Sql,
  scope: Scope,
  ask: UsageAsk,
  first: Instant | null,
  claiming: ReadonlySet<string>,
): Promise<Coverage> {
  const resources = (cluster: string): string[] => [
    'pods',
    ...(ask.groupBy === 'pool' ? ['nodes'] : []),
    ...(claiming.has(cluster) ? [resourceOfType('resourceClaim')] : []),
  ];
  const parts = [scope.coverage({ ...ask, resources })];
  if (ask.groupBy === 'queue') parts.push(await groupCoverage(sql, scope, ask));
  // A Pod that was already running brings hours from before the record, of which other Pods' are missing.
  if (ask.since === undefined && first !== null) {
    const { gaps, asOf } = scope.coverage({ ...ask, since: first, resources: ['pods'] });
    const before = gaps.filter(({ reason }) => reason === 'BeforeRecording');
    parts.push(coverageFrom(before, asOf));
  }
  return joinCoverage(parts);
}

async function usageWindow(sql: Sql, access: Access, scope: Scope, ask: UsageAsk): Promise<UsageStatsWindow> {
  const { qb, pieces } = piecesOf(sql, access, ask);
  const rows = await qb.rows<Row>(figuresSql(pieces, ask.groupBy !== undefined));
  const { first, claiming } = rows[0]!;
  const devices = claiming ? await claimedDevices(sql, qb, pieces) : undefined;
  const figures = splitTotal(
    rows.map((row) => ({ key: row.key, ...usageOf(row, row.requested, devices?.byKey.get(row.key) ?? noDevices()) })),
  );
  const coverage = await usageCoverage(sql, scope, ask, first, devices?.clusters ?? new Set());
  return { ...figures, notes: usageNotes(figures.total), coverage };
}

function checkLabel({ groupBy, label }: UsageAsk): void {
  if (groupBy === 'label' && label === undefined)
    throw new PodtrailError('BAD_INPUT', 'To group by a label, give its key as "label", such as team.');
  if (groupBy !== 'label' && label !== undefined)
    throw new PodtrailError('BAD_INPUT', '"label" is the key to group by. Set "groupBy" to label, or leave it out.');
}

/** A Pod counts from its bind until it finishes or is gone. */
export const usageStatsQuery = defineQuery({
  name: 'usageStats',
  path: '/stats/usage',
  summary: 'The core-, memory- and GPU-hours that Pods requested within a window',
  rows: 'items',
  rowDefaults: USAGE_ROWS,
  parameters: {
    ...param.window,
    namespace: param.namespaces,
    labelSelector: param.labelSelector,
    groupBy: param.choice(USAGE_DIMENSIONS, 'Break the figures down by this.').optional(),
    label: param.text("The key of the Pods' label to group by.").optional(),
    poolLabel: param.poolLabel,
    ...param.compared,
  },
  async handler({ sql: db, access, poolLabel }, query): Promise<UsageStats> {
    const ask = { ...query, poolLabel: query.poolLabel ?? poolLabel };
    checkLabel(ask);
    const compared = comparedWindow(query);
    return inSnapshot(db, async (sql) => {
      const scope = await scopeOf(sql, access, query);
      const own = await usageWindow(sql, access, scope, ask);
      return { ...own, comparison: compared ? await usageWindow(sql, access, scope, { ...ask, ...compared }) : null };
    });
  },
});
