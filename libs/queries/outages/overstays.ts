import type { Overstay } from '../../domain/outage/model.js';
import type { Window } from '../../domain/responses.js';
import { Overstays } from '../../db/entities.js';
import { OVERSTAY_RULE } from '../../projections/outages/overstays.js';
import { type Place, selectVisible } from '../access.js';
import type { Scope } from '../coverage.js';
import type { QueryContext } from '../query.js';

export const MAX_OVERSTAYS = 2000;

const OWNERSHIP = {
  cluster: 'o.cluster',
  namespace: 'o.namespace',
  bornAt: `(o.overstay ->> 'createdAt')::timestamptz`,
};

/** With the columns by which a finding's silence is judged: a Pod whose end the record may have missed is not told. */
const AS_FINDINGS = `(SELECT *, (overstay ->> 'askedAt')::timestamptz AS quiet_from, NULL::text AS group_id, '${OVERSTAY_RULE}' AS rule FROM overstays)`;

/** The Pods that outlived their grace period within the window, oldest first. */
export async function overstaysIn(
  { sql, access }: QueryContext,
  scope: Scope,
  query: Place & Window & { node?: string; subject?: string },
): Promise<Overstay[]> {
  const qb = selectVisible<{ overstay: Overstay }>(sql, access, [Overstays, 'o', OWNERSHIP], query).through(
    AS_FINDINGS,
  );
  const rows = await qb
    .filterBy(query, 'node')
    .when(query.subject, (subject) => `o.subject = ${subject}`, 'uuid')
    .andWhere(scope.findingStands(qb, 'o'))
    .within('o.at', { until: query.until })
    .within(`coalesce(o.gone_at, 'infinity')`, { since: query.since })
    .orderBy('o.at, o.subject')
    .limit(MAX_OVERSTAYS)
    .rows();
  return rows.map(({ overstay }) => overstay);
}
