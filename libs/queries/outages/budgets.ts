import { type BudgetHistory, lingerersIn } from '../../domain/outage/budgets.js';
import type { Fates, Outage } from '../../domain/outage/model.js';
import { earlier, type Instant, later } from '../../domain/time.js';
import type { Sql } from '../../db/sql.js';
import { historiesOf } from '../../projections/objects/read.js';

const MAX_NAMESPACES = 50;

/** The budgets of the namespaces whose Pods were refused or lingered. The caller may see those, since it sees the Pods. */
export async function budgetsFor(
  sql: Sql,
  cluster: string,
  told: readonly { outage: Outage; fates: Fates; until: Instant }[],
): Promise<BudgetHistory[]> {
  const windows = new Map<string, { since: Instant; until: Instant }>();
  for (const { outage, fates, until } of told) {
    for (const { pod } of [...fates.refusals, ...lingerersIn(outage, fates, until)]) {
      const known = windows.get(pod.namespace) ?? { since: outage.from, until };
      windows.set(pod.namespace, { since: earlier(known.since, outage.from), until: later(known.until, until) });
    }
  }
  const histories = [...windows]
    .slice(0, MAX_NAMESPACES)
    .map(([namespace, window]) => historiesOf(sql, { cluster, type: 'budget', namespace }, window));
  return (await Promise.all(histories)).flat();
}
