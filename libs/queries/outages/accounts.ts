import { groupBy, type OneOrMore } from '../../domain/collections.js';
import type { NodeEntry } from '../../domain/node/model.js';
import type { OutageAccount } from '../../domain/outage/account.js';
import { suspectsIn, vetoesOf } from '../../domain/outage/budgets.js';
import { fatesIn } from '../../domain/outage/fates.js';
import type { Outage, Overstay } from '../../domain/outage/model.js';
import { overstayedIn } from '../../domain/outage/overstays.js';
import { residentsOf } from '../../projections/outages/read.js';
import { grantedNamespaces } from '../access.js';
import type { Scope } from '../coverage.js';
import { visiblePods } from '../pod-filters.js';
import type { QueryContext } from '../query.js';
import { budgetsFor } from './budgets.js';
import { movesOf } from './moves.js';

function withoutActors(outage: Outage): Outage {
  const anonymous = ({ actor, ...entry }: NodeEntry): NodeEntry => entry;
  const impairments = outage.impairments.map(({ kind, entry, liftedBy }) => ({
    kind,
    entry: anonymous(entry),
    liftedBy: liftedBy && anonymous(liftedBy),
  }));
  return { ...outage, impairments, entries: outage.entries.map(anonymous) };
}

/** The outages are of one cluster. Who runs the nodes is not a tenant's business, nor are others' Pods. */
export async function accountsOf(
  context: QueryContext,
  scope: Scope,
  found: readonly Outage[],
  { namespace, overstays }: { namespace?: OneOrMore<string>; overstays: readonly Overstay[] },
): Promise<OutageAccount[]> {
  const { sql, access } = context;
  const cluster = found[0]?.cluster;
  if (cluster === undefined) return [];
  const outages = grantedNamespaces(access, cluster) === 'all' ? found : found.map(withoutActors);
  const residents = await residentsOf(sql, visiblePods(sql, access, { namespace }), outages);
  const now = scope.nowOf(cluster) ?? outages.at(-1)!.from;
  const told = outages.map((outage, index) => ({
    outage,
    fates: fatesIn(outage, residents[index]!),
    until: outage.to ?? now,
  }));
  const moves = await movesOf(
    context,
    scope,
    told.flatMap(({ fates }) => fates.displaced),
  );
  const byPod = new Map(moves.map((move) => [move.pod.uid, move]));
  const budgets = await budgetsFor(sql, cluster, told);
  const byNode = groupBy(overstays, ({ node }) => node);
  return told.map(({ outage, fates, until }) => ({
    outage,
    fates,
    moves: fates.displaced.map(({ pod }) => byPod.get(pod.uid)!),
    vetoes: vetoesOf(fates, budgets, until),
    suspects: suspectsIn(outage, fates, budgets, until),
    overstays: (byNode.get(outage.node) ?? []).filter((overstay) => overstayedIn(outage, overstay)),
    now,
  }));
}
