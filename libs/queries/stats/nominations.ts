import type { Access } from '../../domain/responses.js';
import { PodtrailError } from '../../domain/errors.js';
import {
  NOMINATION_DIMENSIONS,
  type NominationDimension,
  type NominationFigures,
  type NominationGroup,
  type NominationStats,
  type NominationStatsWindow,
} from '../../domain/stats/responses.js';
import {
  FALLBACK_RESULTS,
  fallbackRateOf,
  hitRateOf,
  nominationDifferences,
  type Side,
} from '../../domain/stats/inference.js';
import { Entries } from '../../db/entities.js';
import type { Select } from '../../db/select.js';
import { podOwnership, visible } from '../access.js';
import { POD_RESOURCES, type Scope, scopeOf } from '../coverage.js';
import * as param from '../parameters.js';
import { defineQuery, type ParametersOf } from '../query.js';
import { visiblePods } from '../pod-filters.js';
import { isOneOf, type Sql } from '../../db/sql.js';
import {
  auditedClusters,
  comparedWindow,
  keyOf,
  medianIntervalIn,
  percentilesIn,
  POD_KEYS,
  seconds,
  sorted,
  splitTotal,
  totalAndGroups,
} from './figures.js';
import { likenessIn, likenessOfWaits } from './likeness.js';

const KEYS: Record<NominationDimension, string> = { ...POD_KEYS, source: 'n.source', algorithm: 'n.algorithm' };

const NOMINATION = `jsonb_to_record(p.summary -> 'nomination') AS n(source text, algorithm text, at timestamptz,
  "firstAt" timestamptz, writes integer, clears integer, conflicts integer, failures integer, result text)`;

const FELL_BACK = isOneOf('result', FALLBACK_RESULTS);

type Row = Omit<NominationGroup, 'hitRate' | 'hitRateInterval' | 'fallbackRate'>;

function podsAsked(sql: Sql, access: Access, query: NominationStatsQuery): Select {
  const qb = visiblePods(sql, access, query);
  // Few Pods are ever nominated, and their entries have an index.
  const nominated = qb.part(Entries, 'e').andWhere(`e.kind = 'Nominated'`).within('e.at', query).whereSql;
  return qb
    .andWhere(`p.subject IN (SELECT subject FROM entries e WHERE ${nominated}) AND p.summary ? 'nomination'`)
    .equals('n.source', query.source)
    .equals('n.algorithm', query.algorithm)
    .within('n."firstAt"', query);
}

function figureRows(sql: Sql, access: Access, query: NominationStatsQuery, audited: readonly string[]): Promise<Row[]> {
  const qb = podsAsked(sql, access, query);
  const groups = totalAndGroups(query.groupBy !== undefined);
  const sum = (column: string): string => `coalesce(sum(${column}), 0)`;
  return qb.rows<Row>(
    `WITH pod AS (
       SELECT ${keyOf(query.groupBy && KEYS[query.groupBy])} AS key, p.cluster, p.uid, p.outcome, n.*,
         p.cluster = ANY(${qb.bind(audited, 'text[]')}) OR n.conflicts > 0 AS audited,
         CASE WHEN p.wait_known THEN ${seconds('p.created_at', 'p.bound_at')} END AS waited,
         CASE WHEN p.wait_known THEN ${seconds('n.at', 'p.bound_at')} END AS followed
       FROM pods p, LATERAL ${NOMINATION} WHERE ${qb.whereSql}
     ), victim AS (
       SELECT ${groups.key}, ${sorted('lasted')} AS terminations FROM (
         SELECT pod.key, greatest(0, ${seconds('e.at', 'v.ended_at')}) AS lasted
         FROM pod JOIN entries e ON e.kind = 'Preempted' AND e.cluster = pod.cluster AND e.detail ->> 'preemptorUid' = pod.uid
           JOIN pods v ON v.subject = e.subject
         WHERE v.ended_at IS NOT NULL AND v.scheduler IS NOT NULL AND ${visible(qb, access, podOwnership('v'))}
       ) ended ${groups.sets}
     ), figure AS (
       SELECT ${groups.key}, count(*) AS nominated, count(*) FILTER (WHERE result = 'hit') AS hits,
         count(*) FILTER (WHERE result = 'miss') AS misses, count(*) FILTER (WHERE clears > 0) AS cleared,
         count(*) FILTER (WHERE ${FELL_BACK}) AS fallbacks, count(*) FILTER (WHERE outcome = 'Pending') AS waiting,
         ${sum('writes')} AS writes, ${sum('clears')} AS clears, sum(conflicts) FILTER (WHERE audited) AS conflicts,
         ${sum('failures')} AS failures, ${sorted('waited')} AS waits, ${sorted('followed', FELL_BACK)} AS fell
       FROM pod ${groups.tail}
     )
     SELECT * FROM (
       SELECT figure.key, nominated, hits, misses, cleared, fallbacks, waiting, writes, clears, conflicts,
         failures AS "filterFailures", ${percentilesIn('waits')} AS "pendingToBind", ${medianIntervalIn('waits')} AS "medianInterval",
         ${percentilesIn('fell')} AS "fallbackLatency", ${percentilesIn('terminations')} AS "victimTermination"
       FROM figure LEFT JOIN victim ON coalesce('=' || victim.key, '') = coalesce('=' || figure.key, '')
     ) answer ${groups.order('nominated')}`,
  );
}

async function nominationWindow(
  sql: Sql,
  access: Access,
  scope: Scope,
  query: NominationStatsQuery,
): Promise<NominationStatsWindow> {
  const audited = await auditedClusters(sql, scope.names, query);
  const figures = (await figureRows(sql, access, query, audited)).map((row): NominationGroup => {
    const { value: hitRate, interval: hitRateInterval } = hitRateOf(row);
    const conflicts = row.nominated === 0 && audited.length > 0 ? 0 : row.conflicts;
    return { ...row, conflicts, hitRate, hitRateInterval, fallbackRate: fallbackRateOf(row).value };
  });
  // Without an audit log the null says so. With one, its gaps tell how far the count can be trusted.
  const resources = audited.length > 0 ? [...POD_RESOURCES, 'audit'] : POD_RESOURCES;
  return { ...splitTotal(figures), coverage: scope.coverage({ ...query, resources }) };
}

async function sideOf(
  sql: Sql,
  access: Access,
  query: NominationStatsQuery,
  total: NominationFigures,
): Promise<Side<NominationFigures>> {
  const from = `pods p, LATERAL ${NOMINATION}`;
  const hitsAgainst = (others: string): Promise<number> =>
    likenessIn(from, podsAsked(sql, access, query), `CASE WHEN result = 'hit' THEN true WHEN ${others} THEN false END`);
  const effects = {
    hitRate: await hitsAgainst(`result = 'miss'`),
    fallbackRate: await hitsAgainst(FELL_BACK),
    medianWait: await likenessOfWaits(from, podsAsked(sql, access, query), total.pendingToBind.p50),
  };
  return { ...total, effects };
}

/** A window holds the Pods that were first nominated in it. Source and algorithm are those of the last nomination. */
export const nominationStatsQuery = defineQuery({
  name: 'nominationStats',
  path: '/stats/nominations',
  summary: 'What came of the nominations first made in a window',
  rows: 'items',
  parameters: {
    ...param.window,
    namespace: param.namespaces,
    scheduler: param.schedulers,
    source: param.several(param.choice(['preemption', 'external', 'unknown'], 'Only nominations from these sources.')),
    algorithm: param.text('Only this value of `podtrail/nomination-algorithm`.').optional(),
    compareAlgorithm: param.text('Another value to compare `algorithm` with.').optional(),
    groupBy: param.choice(NOMINATION_DIMENSIONS, 'Break the figures down by this.').optional(),
    ...param.compared,
  },
  names: { scheduler: 'scheduler', algorithm: 'algorithm', compareAlgorithm: 'algorithm' },
  async handler({ sql, access }, query): Promise<NominationStats> {
    const { algorithm, compareAlgorithm } = query;
    if (compareAlgorithm !== undefined && algorithm === undefined) {
      throw new PodtrailError('BAD_INPUT', 'compareAlgorithm needs algorithm: name both versions.');
    }
    const scope = await scopeOf(sql, access, query);
    const compared = comparedWindow(query);
    const own = await nominationWindow(sql, access, scope, query);
    if (!compared && compareAlgorithm === undefined) return { ...own, comparison: null, differences: [] };
    const other = { ...query, ...compared, algorithm: compareAlgorithm ?? algorithm };
    const comparison = await nominationWindow(sql, access, scope, other);
    const ours = await sideOf(sql, access, query, own.total);
    const theirs = await sideOf(sql, access, other, comparison.total);
    return { ...own, comparison, differences: nominationDifferences(ours, theirs) };
  },
});

type NominationStatsQuery = ParametersOf<typeof nominationStatsQuery>;
