import type { Window } from '../../domain/responses.js';
import type { ReasonCategory } from '../../domain/entry.js';
import type { PodCounts } from '../../domain/story/responses.js';
import { MASKING } from '../../domain/story/blockers.js';
import type { OutcomeCounts } from '../../domain/story/outcome-counts.js';
import { isTelling } from '../../domain/wait/model.js';
import type { Select } from '../../db/select.js';
import { causeWithin, countCauses, tells } from '../causes.js';
import type { Scope } from '../coverage.js';
import { POD_LOST_AT } from '../../projections/last-seen.js';
import { waitInWindow } from '../pod-filters.js';
import { podsWithin } from '../pods.js';
import { blockerWithin, countBlockers } from '../waits.js';
import { type PodRow } from '../../projections/rows.js';
import type { Sql } from '../../db/sql.js';

const MAX_COUNTED = 8;
const MAX_SLOWEST = 5;

const having = (outcome: string): string => `count(*) FILTER (WHERE p.outcome = '${outcome}')`;

const besideAffinity = (from: string): string =>
  `SELECT DISTINCT jsonb_array_elements_text(p.reasons) AS category ${from} AND p.summary -> 'blockers' @> '[{"category": "${MASKING.blocker}"}]'`;

/** `qb` holds only Pods whose wait touches the window. */
export async function outcomeCountsOf(
  sql: Sql,
  scope: Scope,
  qb: Select<PodRow>,
  window: Window = {},
): Promise<OutcomeCounts> {
  const from = `FROM pods p WHERE ${qb.whereSql}`;
  const [counted] = await qb.rows<PodCounts & Pick<OutcomeCounts, 'unseen' | 'lost'>>(
    `SELECT count(*) AS total, ${having('Bound')} AS bound, ${having('Pending')} AS pending,
       ${having('Cancelled')} AS cancelled, ${having('Unknown')} AS unknown,
       count(*) FILTER (WHERE p.scheduler IS NULL) AS unseen,
       count(CASE WHEN p.outcome = 'Pending' THEN ${POD_LOST_AT} END) AS lost ${from}`,
  );
  const { unseen, lost, ...counts } = counted!;
  const cause = await causeWithin(sql, scope, qb, window);
  const causes = (await countCauses(qb, cause)).filter(isTelling);
  const unexplained = qb.clone().andWhere(`NOT ${tells(cause(qb))}`);
  const blockers = await countBlockers(unexplained, await blockerWithin(sql, scope, unexplained, window));
  const ranked = qb.clone().orderBy(waitInWindow(qb, window), 'DESC').addOrderBy('p.namespace, p.name');
  const slowest = await ranked.limit(MAX_SLOWEST).rows();
  const onAffinity = blockers.some(({ category }) => category === MASKING.blocker);
  const besides = onAffinity ? await qb.rows<{ category: ReasonCategory }>(besideAffinity(from)) : [];
  return {
    counts,
    unseen,
    lost,
    causes: causes.slice(0, MAX_COUNTED),
    blockers: blockers.slice(0, MAX_COUNTED),
    besideAffinity: besides.map(({ category }) => category),
    slowest: await podsWithin(sql, scope, slowest, window),
    window,
  };
}
