import { type ListedEntry, MAX_PAGE_SIZE, type Window } from '../../domain/responses.js';
import { joinCoverage } from '../../domain/coverage/gaps.js';
import type { Report } from '../../domain/story/responses.js';
import type { NodeFold } from '../../domain/story/folds.js';
import { reportMarkdown } from '../../domain/story/markdown.js';
import { JUST_BEFORE, type ReportFacts, reportStory } from '../../domain/story/report.js';
import { addSeconds, fromMillis, later } from '../../domain/time.js';
import { checkedWindow } from '../../domain/window.js';
import { Entries, GroupEntries, Groups, Pods } from '../../db/entities.js';
import { findingsQuery } from '../findings.js';
import { groupCoverage } from '../groups/stats.js';
import * as param from '../parameters.js';
import { defineQuery, type ParametersOf, type QueryContext } from '../query.js';
import { foldedNodeChanges } from './node-folds.js';
import { REFUSAL_OWNERSHIP, selectVisible } from '../access.js';
import { ALL_RESOURCES, scopeOf } from '../coverage.js';
import { LISTED_ENTRY_COLUMNS, listedEntryOf, type ListedEntryRow } from '../entries.js';
import { filteredPods, waitTouches } from '../pod-filters.js';
import { nameLookupOf, MAX_PREEMPTIONS, preemptionsWhere } from './name-lookup.js';
import { outcomeCountsOf } from './outcome-counts.js';
import { foldsWhere } from './folds.js';

/** Of nodes' changes, of groups' and of refusals, each. */
const MAX_LINES = 60;

function nodeFolds({ sql, access }: QueryContext, clusters: readonly string[], window: Window): Promise<NodeFold[]> {
  const since = window.since && later(addSeconds(window.since, -JUST_BEFORE), fromMillis(1000));
  return foldedNodeChanges(sql, access, clusters, { since, until: window.until }, MAX_LINES + 1);
}

function groupChanges({ sql, access }: QueryContext, query: ReportQuery): Promise<ReportFacts['groups'][number][]> {
  return selectVisible<ReportFacts['groups'][number]>(sql, access, [Groups, 'g'], query)
    .select('g.id, g.namespace, g.name, ge.entry')
    .innerJoin(GroupEntries.name, 'ge', `ge.group_id = g.id AND ge.kind = 'StateChanged'`)
    .within('ge.at', query)
    .when(query.since, (time) => `g.ended_at IS NULL OR g.ended_at >= ${time}`, 'timestamptz')
    .orderBy('ge.at, g.id, ge.place')
    .limit(MAX_LINES + 1)
    .rows();
}

/** One entry stands for a run of refusals, which may have begun before the window. */
async function refusalsIn({ sql, access }: QueryContext, query: ReportQuery): Promise<ListedEntry[]> {
  const rows = await selectVisible<ListedEntryRow>(sql, access, [Entries, 'e', REFUSAL_OWNERSHIP], query)
    .select(LISTED_ENTRY_COLUMNS)
    .leftJoin(Pods.name, 'p', 'false')
    .andWhere(`e.kind = 'CreateRefused'`)
    .within('e.at', { until: query.until })
    .within(`coalesce((e.detail ->> 'lastAt')::timestamptz, e.at)`, { since: query.since })
    .orderBy('e.at, e.subject, e.ordinal, e.id')
    .limit(MAX_LINES + 1)
    .rows();
  return rows.map(listedEntryOf);
}

export const reportQuery = defineQuery({
  name: 'report',
  path: '/report',
  summary: 'A postmortem of a stretch of time',
  parameters: { ...param.window, namespace: param.namespace },
  async handler(context, asked): Promise<Report> {
    const { sql, access } = context;
    const query = { cluster: asked.cluster, namespace: asked.namespace, ...checkedWindow(asked) };
    const scope = await scopeOf(sql, access, query);
    const clusters = scope.names;
    const pods = filteredPods(sql, access, query);
    const waited = pods.clone().andWhere(waitTouches(pods, query));
    const entries = pods.clone().within('e.at', query);
    const [outcomeCounts, { folds, cut }, nodes, groups, refusals, preemptions, findings] = await Promise.all([
      outcomeCountsOf(sql, scope, waited, checkedWindow(asked)),
      foldsWhere(entries),
      nodeFolds(context, clusters, query),
      groupChanges(context, query),
      refusalsIn(context, query),
      preemptionsWhere(entries),
      findingsQuery.handler(context, { ...query, limit: MAX_PAGE_SIZE }),
    ]);
    const coverage = joinCoverage([
      scope.coverage({ ...query, resources: ALL_RESOURCES, withNodeEvents: true }),
      await groupCoverage(sql, scope, query),
    ]);
    const story = reportStory({
      since: query.since ?? null,
      outcomeCounts,
      folds,
      nodes: nodes.slice(0, MAX_LINES),
      groups: groups.slice(0, MAX_LINES),
      refusals: refusals.slice(0, MAX_LINES),
      preemptions,
      nameLookup: await nameLookupOf(sql, access, clusters, [...folds.map(({ entry }) => entry), ...preemptions]),
      findings: findings.items,
      cut: {
        timeline: cut || Math.max(nodes.length, groups.length, refusals.length) > MAX_LINES,
        preemptions: preemptions.length === MAX_PREEMPTIONS,
        findings: findings.nextCursor !== null,
      },
      coverage,
    });
    const edges = scope.clusters
      .flatMap((cluster) => [cluster.since, cluster.now].flatMap((time) => time ?? []))
      .sort();
    const span = { since: query.since ?? edges[0] ?? null, until: query.until ?? edges.at(-1) ?? null };
    const markdown = reportMarkdown({ ...span, story }, query);
    return { ...span, counts: outcomeCounts.counts, incidents: [], story, markdown, coverage };
  },
});

type ReportQuery = ParametersOf<typeof reportQuery>;
