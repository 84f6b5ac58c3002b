import { groupBy, type OneOrMore } from '../../domain/collections.js';
import { NOTABLE_SECONDS, type TroubleFacts } from '../../domain/incident/trouble.js';
import type { OutageAccount } from '../../domain/outage/account.js';
import type { Overstay, PodEvent } from '../../domain/outage/model.js';
import { MAX_PAGE_SIZE, type Pod, type Window } from '../../domain/responses.js';
import { podKey } from '../../domain/subject.js';
import { Entries, NodeEntries, Pods } from '../../db/entities.js';
import type { Select } from '../../db/select.js';
import { groupIdsOf } from '../../projections/groups/membership.js';
import { outagesOn } from '../../projections/outages/read.js';
import { entryOf, type EntryRow, podOf, type PodRow } from '../../projections/rows.js';
import { grantedNamespaces } from '../access.js';
import type { Scope } from '../coverage.js';
import { shownFindings } from '../findings.js';
import { accountsOf } from '../outages/accounts.js';
import { movesOf } from '../outages/moves.js';
import { MAX_OVERSTAYS, overstaysIn } from '../outages/overstays.js';
import { filteredPods, visiblePods, waitedIn, waitInWindow } from '../pod-filters.js';
import { podsWithin } from '../pods.js';
import type { QueryContext } from '../query.js';
import { troubledWorkloads } from '../workloads/troubled.js';
import { groupsIn, MAX_GROUPS } from './groups.js';

const MAX_WAITS = 3000;
const MAX_LOSSES = 2000;
const MAX_NODES = 100;
const MAX_OUTAGES = 100;
const MAX_WORKLOADS = 50;

export interface Asked extends Window {
  cluster: string;
  namespace?: OneOrMore<string>;
}

/** Each workload's longest wait comes before any workload's second, so that a big one does not crowd out the others. */
async function waitsIn({ sql, access }: QueryContext, scope: Scope, asked: Asked): Promise<Pod[]> {
  const qb = filteredPods(sql, access, asked);
  qb.andWhere(waitedIn(qb, asked));
  const wait = waitInWindow(qb, asked);
  const rank = `row_number() OVER (PARTITION BY p.namespace, p.workload ORDER BY ${wait} DESC, p.subject)`;
  const chosen = await qb.rows<{ subject: string }>(
    `SELECT p.subject FROM pods p WHERE ${qb.whereSql}
     ORDER BY ${wait} < ${NOTABLE_SECONDS}, ${rank}, ${wait} DESC, p.subject LIMIT ${MAX_WAITS}`,
  );
  const rows = await visiblePods(sql, access)
    .among(
      'p.subject',
      chosen.map(({ subject }) => subject),
    )
    .rows();
  return podsWithin(sql, scope, rows, { since: asked.since, until: asked.until });
}

/** `qb` is on `entries e` and `pods p`. */
export async function podEventsWhere(qb: Select, order: string, limit: number): Promise<PodEvent[]> {
  const rows = await qb.rows<PodRow & EntryRow & { entryNode: string | null }>(
    `SELECT ${Entries.select('e')}, ${Pods.select('p')}, e.node AS "entryNode"
     FROM entries e JOIN pods p ON p.subject = e.subject WHERE ${qb.whereSql} ORDER BY ${order}, e.id LIMIT ${limit}`,
  );
  return rows.map((row) => ({ pod: podOf(row), entry: entryOf({ ...row, node: row.entryNode }) }));
}

/** Evictions that someone asked for are mostly routine, so they come last. */
function disruptionsIn({ sql, access }: QueryContext, asked: Asked): Promise<PodEvent[]> {
  const qb = visiblePods(sql, access, asked)
    .andWhere(`e.kind IN ('Preempted', 'Evicted', 'Rejected', 'EvictionRefused')`)
    .within('e.at', { until: asked.until })
    .within(`coalesce((e.detail ->> 'lastAt')::timestamptz, e.at)`, { since: asked.since });
  return podEventsWhere(
    qb,
    `e.detail ->> 'reason' IS NOT DISTINCT FROM 'EvictionByEvictionAPI', e.at DESC`,
    MAX_LOSSES,
  );
}

async function nodesDownIn({ sql }: QueryContext, asked: Asked): Promise<string[]> {
  const rows = await sql
    .select<{ name: string }>(NodeEntries, 'e')
    .select('e.name')
    .filterBy(asked, 'cluster')
    .within('e.at', asked)
    .andWhere(`e.entry ->> 'kind' = 'ReadinessChanged' AND e.entry ->> 'ready' = 'false'`)
    .groupBy('e.name')
    .orderBy('max(e.at) DESC, e.name')
    .limit(MAX_NODES + 1)
    .rows();
  return rows.map(({ name }) => name);
}

async function outagesAmong(
  context: QueryContext,
  scope: Scope,
  asked: Asked,
  nodes: readonly string[],
  overstays: readonly Overstay[],
): Promise<{ accounts: OutageAccount[]; cut: boolean }> {
  const names = nodes.slice(0, MAX_NODES);
  const found = groupBy(await outagesOn(context.sql, asked.cluster, names, asked), ({ node }) => node);
  // Each node's latest comes before any node's second, so that one that flaps does not crowd out the others.
  const ranked = names
    .flatMap((name) => (found.get(name) ?? []).toReversed().map((outage, rank) => ({ outage, rank })))
    .sort((a, b) => a.rank - b.rank);
  const outages = ranked.slice(0, MAX_OUTAGES).map(({ outage }) => outage);
  const accounts = await accountsOf(context, scope, outages, { namespace: asked.namespace, overstays });
  return { accounts, cut: nodes.length > MAX_NODES || ranked.length > MAX_OUTAGES };
}

/** `cut` names the lists that met their limits. */
export async function troubleFacts(
  context: QueryContext,
  scope: Scope,
  asked: Asked,
): Promise<{ facts: TroubleFacts; cut: string[] }> {
  const { sql, access } = context;
  const { cluster, namespace } = asked;
  const warnings = shownFindings(sql, access, scope, asked).andWhere(`f.severity <> 'info'`).within('f.at', asked);
  const [waits, disruptions, down, overstays, courses, groups, findings] = await Promise.all([
    waitsIn(context, scope, asked),
    disruptionsIn(context, asked),
    nodesDownIn(context, asked),
    overstaysIn(context, scope, asked),
    troubledWorkloads(context, asked, MAX_WORKLOADS),
    groupsIn(context, asked),
    warnings.orderBy(`f.severity <> 'critical', f.at DESC, f.id`).limit(MAX_PAGE_SIZE).rows(),
  ]);
  const implicated = [
    ...findings.map(({ kind, node }) => kind === 'DrainBlocked' && node),
    ...disruptions.map(({ pod, entry }) => entry.kind === 'EvictionRefused' && pod.node),
    ...waits.map(({ cause }) => ['NodeDown', 'Cordoned', 'Tainted'].includes(cause?.kind ?? '') && cause!.node),
    ...overstays.map(({ node }) => node),
    ...down,
    ...disruptions.map(({ pod, entry }) => entry.kind === 'Evicted' && pod.node),
  ];
  const nodes = [...new Set(implicated.flatMap((node) => node || []))];
  const { accounts, cut } = await outagesAmong(context, scope, asked, nodes, overstays);
  const known = accounts.flatMap(({ moves }) => moves);
  const told = new Set(known.map(({ entry }) => entry.id));
  const others = disruptions.filter(({ entry }) => entry.kind !== 'EvictionRefused' && !told.has(entry.id));
  const moves = [
    ...new Map(known.map((move) => [move.entry.id, move])).values(),
    ...(await movesOf(context, scope, others)),
  ];
  const groupIds = await groupIdsOf(
    sql,
    moves.map(({ pod }) => podKey(cluster, pod.uid)),
  );
  const full = {
    waits: waits.length === MAX_WAITS,
    disruptions: disruptions.length === MAX_LOSSES || overstays.length === MAX_OVERSTAYS,
    'outages of nodes': cut,
    workloads: courses.length === MAX_WORKLOADS,
    groups: groups.length === MAX_GROUPS,
    findings: findings.length === MAX_PAGE_SIZE,
  };
  return {
    facts: {
      now: scope.nowOf(cluster) ?? '',
      partial: namespace !== undefined || grantedNamespaces(access, cluster) !== 'all',
      waits,
      losses: moves.map((move) => ({ ...move, groupIds: groupIds.get(podKey(cluster, move.pod.uid)) ?? [] })),
      outages: accounts,
      overstays,
      courses,
      groups,
      findings,
    },
    cut: Object.entries(full).flatMap(([list, isFull]) => (isFull ? list : [])),
  };
}
