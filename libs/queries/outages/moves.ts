import { groupBy } from '../../domain/collections.js';
import type { Move } from '../../domain/outage/account.js';
import type { PodEvent } from '../../domain/outage/model.js';
import { wholeSecond } from '../../domain/outage/outages.js';
import { earlier } from '../../domain/time.js';
import { replacementsOf } from '../../domain/workload/replacements.js';
import type { PodRow } from '../../projections/rows.js';
import type { Scope } from '../coverage.js';
import { visiblePods } from '../pod-filters.js';
import { podAnswer } from '../pods.js';
import type { QueryContext } from '../query.js';

/** For each minute in which an owner lost Pods, how many of its next Pods are read beyond twice those losses. */
const SPARE_CANDIDATES = 20;

/** Each loss of one cluster with its replacement, in the same order. */
export async function movesOf(
  { sql, access }: QueryContext,
  scope: Scope,
  losses: readonly PodEvent[],
): Promise<Move[]> {
  const owned = losses.filter(({ pod }) => pod.owner?.uid);
  const batches = [...groupBy(owned, ({ pod, entry }) => `${pod.owner!.uid} ${entry.at.slice(0, 16)}`).values()].map(
    (own) => ({
      owner: own[0]!.pod.owner!.uid,
      since: wholeSecond(own.map(({ entry }) => entry.at).reduce(earlier)),
      most: 2 * own.length + SPARE_CANDIDATES,
    }),
  );
  const qb = visiblePods(sql, access, { cluster: losses[0]?.pod.cluster })
    .andWhere('p.owner_uid = b.owner AND p.created_at >= b.since')
    .orderBy('p.created_at, p.name');
  const rows =
    batches.length === 0
      ? []
      : await qb.rows<PodRow>(
          `SELECT DISTINCT ON (made.subject) made.* FROM jsonb_to_recordset(${qb.bind(JSON.stringify(batches), 'jsonb')})
             AS b (owner text, since timestamptz, most integer), LATERAL (${qb.getQuery()} LIMIT b.most) made`,
        );
  const made = new Map(rows.map((row) => [row.uid, podAnswer(scope, row, [])]));
  const pairs = replacementsOf(
    owned.map(({ pod, entry }) => ({
      pod: { ...pod, readyAt: null },
      at: entry.at,
      how: entry.kind === 'Preempted' ? 'Preempted' : 'Evicted',
    })),
    [...made.values()].map((pod) => ({ ...pod, readyAt: null })),
  );
  const next = new Map(pairs.map(({ uid, replacement }) => [uid, replacement && made.get(replacement.uid)]));
  return losses.map((loss) => ({ ...loss, replacement: next.get(loss.pod.uid) ?? null }));
}
