import { reportMarkdown } from '../../domain/story/markdown.js';
import { reportStory } from '../../domain/story/report.js';
import type { Report } from '../../domain/story/responses.js';
import { checkedWindow } from '../../domain/window.js';
import { scopeOf } from '../coverage.js';
import { countGroupWaits } from '../groups/waits.js';
import { findIncidents } from '../incidents/list.js';
import * as param from '../parameters.js';
import { filteredPods, waitTouches } from '../pod-filters.js';
import { defineQuery } from '../query.js';
import { outcomeCountsOf } from './outcome-counts.js';

export const reportQuery = defineQuery({
  name: 'report',
  path: '/report',
  summary: 'A postmortem of a stretch of time: its incidents, worst first',
  parameters: { ...param.window, namespace: param.namespace },
  async handler(context, asked): Promise<Report> {
    const { sql, access } = context;
    const query = { cluster: asked.cluster, namespace: asked.namespace, ...checkedWindow(asked) };
    const scope = await scopeOf(sql, access, query);
    const pods = filteredPods(sql, access, query);
    const [outcomeCounts, groupCounts, found] = await Promise.all([
      outcomeCountsOf(sql, scope, pods.andWhere(waitTouches(pods, query)), checkedWindow(asked)),
      countGroupWaits(sql, access, query, checkedWindow(asked)),
      findIncidents(context, scope, query),
    ]);
    const { incidents, coverage } = found;
    const story = reportStory({ ...found, outcomeCounts, groupCounts });
    const edges = scope.clusters
      .flatMap((cluster) => [cluster.since, cluster.now].flatMap((time) => time ?? []))
      .sort();
    const span = { since: query.since ?? edges[0] ?? null, until: query.until ?? edges.at(-1) ?? null };
    const markdown = reportMarkdown({ ...span, incidents, story }, query);
    return { ...span, counts: outcomeCounts.counts, groupCounts, incidents, story, markdown, coverage };
  },
});
